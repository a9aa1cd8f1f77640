"""The log and the lineage as a person reads them."""

import json
from collections.abc import Callable, Iterator

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.engine.operations import Result
from focusa_wrap.store.database import REPAIR
from focusa_wrap.surfaces.text import WIDTH, when


def events(result: Result) -> Iterator[str]:
    for event in result["events"]:
        data = json.dumps(event["data"], ensure_ascii=False)
        data = data if result["whole"] else one_line(data, WIDTH)
        yield f"{event['version']:>5}  {when(event['at'])}  {event['kind']:<19}{data}"


def _lineage(result: Result) -> Iterator[str]:
    for node in result["nodes"]:
        marks = [node["status"]] * (node["status"] not in ("", "answered"))
        marks += ["abandoned"] * (not node["live"])
        marks += [f"all of it: focusa rehydrate {node['handle']}"] * bool(node["handle"])
        words = node["text"] if node["type"] == "interaction" else f"-- {node['text']} --"
        indented = words.replace("\n", "\n      ")
        yield f"{node['id']:<5} {indented}" + (f"  ({', '.join(marks)})" if marks else "")
    if not result["nodes"]:
        yield "There are none."
    elif result["node"]:
        yield f"\nThe agent replied: {result['nodes'][-1]['reply'] or '(nothing was recorded)'}"
        children = ", ".join(child["id"] for child in result["children"])
        yield f"Next from here: {children or 'nothing'}"


def _verdict(result: Result) -> Iterator[str]:
    yield from result["problems"]
    outcome = "the replay equals the stored state" if result["ok"] else f"it is damaged; {REPAIR}"
    yield f"Threads: {result['threads']}, events: {result['events']}; {outcome}."


def _timeline(result: Result) -> Iterator[str]:
    for stretch in result["stretches"]:
        if hidden := stretch["turns"] - len(stretch["requests"]):
            yield f"      and {hidden} turns before these"
        yield from (f"{r['id']:<5} {one_line(r['text'], WIDTH - 6)}" for r in stretch["requests"])
        if number := stretch["compaction"]:
            yield f"      -- compaction {number}: focusa compact show {number} --"


_LISTS = ("", " tree", " path", " node", " head", " children", " summaries")
VIEWS: dict[str, Callable[[Result], Iterator[str]]] = {
    "events": events,
    **{f"lineage{action}": _lineage for action in _LISTS},
    "lineage timeline": _timeline,
    "verify": _verdict,
}
