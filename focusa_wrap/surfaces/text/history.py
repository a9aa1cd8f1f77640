"""Recall, artifacts and memory as a person or a model reads them."""

from collections.abc import Callable, Iterator

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.context.secrets import printable
from focusa_wrap.context.wording import handle
from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces.text import denied, when

_WHO = {
    "user": "the user",
    "agent": "the agent",
    "call": "a tool call",
    "artifact": "stored",
    "failure": "a failed call",
    "entry": "entry",
    "memory": "memory",
    "summary": "a consolidation",
}


def size(count: int) -> str:
    return f"{count / 2**20:.1f} MB" if count >= 2**20 else f"{count / 1024:.1f} KB"


def _recall(result: Result) -> Iterator[str]:
    if result["tags"]:
        yield f"In hyperfocus: only what also has {', '.join(result['tags'])}."
    for number, hit in enumerate(result["hits"], 1):
        place = [f"thread {hit['thread_name']}"] * bool(result["project"] and hit["thread"])
        place += [f"turn {hit['turn']}"] * bool(hit["turn"])
        place += [f"{_WHO[hit['kind']]} {hit['entry'] or ''}".strip()]
        if about := hit["artifact"]:
            place += [
                handle(about["kind"], hit["handle"], one_line(about["label"], 60), about["cut"])
            ]
        place += [f"lines {hit['lines']}"] * bool(hit["lines"])
        marks = [hit["mark"]] * bool(hit["mark"]) + ["partial match"] * (hit["match"] == "partial")
        yield f"{number}. {', '.join(place)}" + (f" ({'; '.join(marks)})" if marks else "")
        yield from (f"   | {line}" for line in hit["excerpt"].split("\n"))
    if not result["hits"]:
        yield "Nothing matches." + " `--project` searches the other threads too." * (
            not result["project"]
        )
    if not result["complete"]:
        yield "The index has not caught up with the newest or largest outputs yet."


def _artifacts(result: Result) -> Iterator[str]:
    for each in result["artifacts"]:
        marks = [mark for mark in ("pinned", "superseded") if each[mark]]
        marks += ["cut by the harness"] * each["cut"] + ["previewed"] * bool(each["preview_size"])
        suffix = f"  ({', '.join(marks)})" if marks else ""
        about = f"{each['kind']:<13} {size(each['size']):>9}  turn {each['turn']:<4}"
        yield f"{each['id']}  {about} {one_line(each['label'], 50)}{suffix}"
    hidden = result["count"] - len(result["artifacts"])
    total = f"Artifacts: {result['count']}, {size(result['bytes'])}"
    total += f"; previews spared the model {size(result['bytes_saved'])}" * bool(
        result["bytes_saved"]
    )
    yield total + f"; `--limit 0` shows the {hidden} older ones" * bool(hidden) + "."


def _artifact(result: Result) -> Iterator[str]:
    yield handle(result["kind"], result["id"], result["label"], result["cut"])
    pinned = ", pinned" * result["pinned"]
    yield f"{size(result['size'])}, turn {result['turn']}, {when(result['at'])}{pinned}"
    yield result["path"]
    if "preview" in result:
        yield f"\n{printable(result['preview'])}"


def _memory(result: Result) -> Iterator[str]:
    for item in result["items"]:
        marks = ["pinned"] * item["pinned"] + ["disabled"] * (not item["enabled"]) + denied(item)
        if item["expires"]:
            marks.append(f"{'expired' if item['expired'] else 'until'} {when(item['expires'])}")
        weight = "fact" if item["key"] else f"{item['weight']:.2f}"
        text = one_line(f"{item['key']}: {item['text']}" if item["key"] else item["text"], 600)
        suffix = f"  ({', '.join(marks)})" if marks else ""
        told = "*" if item["told"] else " "
        yield f"{told} {item['id']:<4} {item['scope']:<8}{weight}  {text}{suffix}"
    yield (
        "* is told to the model."
        if result["items"]
        else "Nothing is remembered here; `focusa memory add RULE` starts."
    )


def _suggestions(result: Result) -> Iterator[str]:
    for each in result["suggestions"]:
        yield f"{each['id']}  {one_line(each['text'], 500)}  (in {len(each['threads'])} threads)"
    how = "`focusa memory keep ID` keeps one for this project; `dismiss ID` turns it down."
    yield how if result["suggestions"] else "Nothing has come up in several threads."


VIEWS: dict[str, Callable[[Result], Iterator[str]]] = {
    "recall": _recall,
    "rehydrate": lambda result: filter(
        None, [printable(result["content"]).removesuffix("\n"), result["note"]]
    ),
    "artifact list": _artifacts,
    "artifact show": _artifact,
    "artifact meta": _artifact,
    "artifact trace": lambda result: (
        f"{when(use['at'])}  {use['what']}" for use in result["uses"]
    ),
    "memory list": _memory,
    "memory suggestions": _suggestions,
}
