"""Threads, frames and entries as a person reads them."""

import json
from collections.abc import Callable, Iterator

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces.text import NOTHING_YET, WIDTH, allowed, denied, when

MOST_IN_STATUS = 8


def _labelled(label: str, lines: list[str], more: str = "") -> Iterator[str]:
    """With `more`, a long list is cut to fit one screen, and `more` says where the rest is."""
    if more and len(lines) > MOST_IN_STATUS:
        hidden = len(lines) - MOST_IN_STATUS + 1
        lines = [*lines[: MOST_IN_STATUS - 1], f"and {hidden} more: {more}"]
    for number, line in enumerate(lines):
        yield f"{'' if number else label:<12}{line}"


def _declared(focus: Result) -> str:
    labels = {"goal": "", "now": "now: ", "then": "then: "}
    parts = [label + focus[name] for name, label in labels.items() if focus[name]]
    return "; ".join(parts + [focus["state"]] * (focus["state"] != "active"))


def _entry(entry: Result, width: int = 10_000) -> str:
    marks = [entry["source"]] * (entry["source"] == "agent") + ["pinned"] * entry["pinned"]
    marks += [entry["origin"]] * (entry["origin"] in ("changed", "read", "deleted"))
    marks += [f"turn {entry['turn']}"] * (entry["origin"] == "quote")
    marks += denied(entry)
    suffix = f"  ({', '.join(marks)})" if marks else ""
    return f"{entry['id']:<4} {one_line(entry['text'], max(30, width - len(suffix)))}{suffix}"


def _frame(frame: Result) -> str:
    kind = "  (automatic)" if frame["automatic"] else ""
    return f"{frame['id']:<4} {one_line(frame['title'], WIDTH - 30)}{kind}"


def _status(result: Result) -> Iterator[str]:
    if not result["thread"]:
        yield NOTHING_YET
        return
    width, everything = WIDTH - 20, "`focusa state show`"
    live = [session["harness"] for session in result["sessions"] if session["live"]]
    ended = len(result["sessions"]) - len(live)
    sessions = [f"{len(live)} live ({', '.join(live)})" if live else "none live"]
    name = result["name"] + " (archived)" * result["archived"]
    goal = result["goal"] or "none declared; `focusa frame push TITLE` declares one"
    yield from _labelled(
        "Thread",
        [f"{name} in {one_line(result['project'], width)}"],
    )
    stack = [_frame(frame) for frame in reversed(result["stack"])]
    yield from _labelled("Stack", stack, "`focusa frame list`")
    yield from _labelled("Goal", [one_line(goal, 2 * width)])
    if bound := result["bound"]:
        yield from _labelled("Focus", [f"{bound['id']}: {bound['name']}{allowed(bound)}"])
    yield from _labelled("Catalog", result["catalog_changes"])
    yield from _labelled("Agent", [_declared(result["focus"])] if result["focus"] else [])
    rules = [_entry(rule, width) for rule in result["constraints"]]
    yield from _labelled("Rules", rules or ["none"], everything)
    remembered = [
        f"{item['id']:<4} {one_line(item['text'], width)}" for item in result["remembered"]
    ]
    yield from _labelled("Remembered", remembered, "`focusa memory list`")
    yield from _labelled("Next", [_entry(step, width) for step in result["next_steps"]], everything)
    yield from _labelled("Sessions", [", ".join(sessions + [f"{ended} ended"] * bool(ended))])
    counts = f"turns: {result['turns']}, compactions survived: {result['compactions']}"
    yield from _labelled("History", [counts])
    raised = [f"{c['id']:<4} {one_line(c['label'], width)}" for c in result["candidates"]]
    yield from _labelled("Gate", raised, "`focusa gate list`")
    if result["hyperfocus"]:
        yield from _labelled("Recall", [f"in hyperfocus on {', '.join(result['hyperfocus'])}"])
    if result["proposals"]:
        yield from _labelled(
            "Proposals", [f"{result['proposals']} waiting: `focusa proposal list`"]
        )
    troubles = [
        f"{when(trouble['at'])}  {trouble['detail']}" if trouble["at"] else trouble["detail"]
        for trouble in result["degraded"]
    ]
    yield from _labelled("Degraded", troubles)


def _state(result: Result) -> Iterator[str]:
    if not result["frame"]:
        yield "No frame is open." if result["thread"] else NOTHING_YET
        return
    yield _frame(result["frame"])
    gone = [f"{one_line(old['text'], 2000)}  ({old['why']})" for old in result["no_longer_applies"]]
    groups = {slot: list(map(_entry, entries)) for slot, entries in result["slots"].items()}
    groups["no longer applies"] = gone
    groups["declared focus, newest last"] = [
        f"{when(t['at'])}  {_declared(t)}" for t in result["transitions"]
    ]
    groups["earlier"] = [
        f"{_entry(entry)}  [{entry['slot']}]" for entry in result.get("earlier", ())
    ]
    for heading, lines in groups.items():
        if lines:
            yield f"\n{heading}"
            yield from (f"  {line}" for line in lines)


def _frames(result: Result) -> Iterator[str]:
    depths: dict[str | None, int] = {}
    for frame in result["frames"]:
        depths[frame["id"]] = depth = depths.get(frame["parent"], -1) + 1
        yield f"{frame['reason'] or frame['status']:<14}{'  ' * depth}{_frame(frame)}"
    if not depths:
        yield "No frames yet."


def _threads(result: Result) -> Iterator[str]:
    for thread in result["threads"]:
        used = when(thread["used"] or thread["created"])
        state = (
            f"turns: {thread['turns']}"
            + ", live" * thread["live"]
            + ", archived" * thread["archived"]
        )
        mark = "*" if thread["current"] else " "
        yield f"{mark} {thread['name']}  {used}  {state:<18} {one_line(thread['title'], 60)}"
    if not result["threads"]:
        yield NOTHING_YET


def _tasks(result: Result) -> Iterator[str]:
    for task in result["tasks"]:
        yield f"{task['id']:<14} {task['status']:<12} {one_line(task['title'], 70)}"
    if not result["tasks"]:
        yield "No tasks yet."


def _proposals(result: Result) -> Iterator[str]:
    for proposal in result["proposals"]:
        score = f"{proposal['score']:.2f}" if proposal["score"] else ""
        yield "{id:<4} {status:<11}{source:<9}{0:<5}{summary}".format(score, **proposal)
    if not result["proposals"]:
        yield "No proposals are waiting."


def _history(result: Result) -> Iterator[str]:
    for each in result["changes"]:
        about = f"{each['what']:<9} {each['id']:<4} {one_line(each['text'], WIDTH - 40)}"
        yield f"{each['version']:>6}  {when(each['at'])}  {about}".rstrip()
    if not result["changes"]:
        yield NOTHING_YET


def _diff(result: Result) -> Iterator[str]:
    same = not (result["removed"] or result["added"])
    yield "From version {old} to {new}".format_map(result) + (": no change." if same else ":")
    for sign, facts in (("-", result["removed"]), ("+", result["added"])):
        for fact in facts:
            yield f"{sign} {fact['id']:<4} {fact['slot']}: {one_line(fact['text'], 2000)}"


VIEWS: dict[str, Callable[[Result], Iterator[str]]] = {
    "status": _status,
    "state show": _state,
    "frame list": _frames,
    "thread list": _threads,
    "thread show": _status,
    "task list": _tasks,
    "task export": lambda result: (
        json.dumps(issue, ensure_ascii=False) for issue in result["issues"]
    ),
    "proposal list": _proposals,
    "state history": _history,
    "state diff": _diff,
    "context": lambda result: iter([result["text"]]),
}
