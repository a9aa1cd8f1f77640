"""The catalog and the gate as a person reads them."""

from collections.abc import Callable, Iterator

from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces.text import allowed, when

_ADVICE = {
    "suggest_fix_error": "It may need a different approach, or a task of its own.",
    "suggest_push_frame": "It may be a task of its own.",
    "suggest_resume_frame": "It may be time to go back to an earlier task.",
    "suggest_check_artifact": "It may be worth a look.",
    "suggest_pin_memory": "It may be worth remembering.",
}


def _foci(result: Result) -> Iterator[str]:
    for focus in result["foci"]:
        about = (
            "(retired)" if focus["retired"] else focus["problem"] or focus["name"] + allowed(focus)
        )
        yield f"{'*' if focus['bound'] else ' '} {focus['id']:<24} {about}"
    if not result["foci"]:
        yield "The catalog is empty; `focusa focus new NAME` starts it."


def _candidate(each: Result) -> str:
    state = "pinned" if each["pinned"] else each["state"]
    return f"{each['id']:<4} {state:<10} {each['pressure']:5.2f}  {each['label']}"


def _candidates(result: Result) -> Iterator[str]:
    yield from map(_candidate, result["candidates"])
    if result["candidates"]:
        yield "`gate explain ID` says why; then `gate resolve`, `suppress`, `pin` or `promote` it."
    else:
        yield "Nothing has surfaced." + f" `--all` shows {result['hidden']} more." * bool(
            result["hidden"]
        )


def _explanation(result: Result) -> Iterator[str]:
    yield _candidate(result)
    for step in result["signals"]:
        if "verdict" in step:
            yield f"  {when(step['at'])}  {step['verdict']}"
            continue
        formula = "{base:g} × {alignment:g} + {recency:g} recency + {risk:g} risk".format_map(step)
        added = f"{' and '.join(step['kinds'])}: {formula}" if step["kinds"] else "counted only"
        yield f"  {when(step['at'])}  {added} → {step['pressure']:.2f}"
    yield f"It surfaces at {result['threshold']}, and loses 2% every 30 s."
    yield _ADVICE[result["kind"]]


def _policy(result: Result) -> Iterator[str]:
    yield "A signal adds base × alignment + recency + risk."
    yield from (f"  {weight:>4}  {kind}" for kind, weight in result["base"].items())
    aligned = "{active} on the active frame, {stack} on the stack, else {other}"
    yield f"Alignment is {aligned.format_map(result['alignment'])}."
    yield "Recency is {recency}, and risk {risk} for errors and warnings.".format_map(result)
    decays = (
        "Pressure is multiplied by {decay} every {tick_seconds} s, and surfaces at {threshold}."
    )
    yield decays.format_map(result)


def _signals(result: Result) -> Iterator[str]:
    for each in result["signals"]:
        yield f"{when(each['at'])}  {'+'.join(each['kinds']) or 'counted':<18} {each['summary']}"
    if not result["signals"]:
        yield "Nothing has been noticed. Failures, repeats and long tasks give signals."


def _patterns(result: Result) -> Iterator[str]:
    yield from (
        "{candidate:<4} {times:>3} times  {summary}".format_map(p) for p in result["patterns"]
    )
    if not result["patterns"]:
        yield "Nothing that is still open has been noticed twice."


VIEWS: dict[str, Callable[[Result], Iterator[str]]] = {
    "focus list": _foci,
    "gate list": _candidates,
    "gate scores": _candidates,
    "gate policy": _policy,
    "intuition signals": _signals,
    "intuition patterns": _patterns,
    "gate explain": _explanation,
}
