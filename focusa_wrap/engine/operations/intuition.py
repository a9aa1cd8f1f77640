from focusa_wrap.context import intuition
from focusa_wrap.core import events as ev
from focusa_wrap.core import gate
from focusa_wrap.core.state import Advice, Signal
from focusa_wrap.engine.operations import Caller, Param, Result, operation, performing, shapes
from focusa_wrap.engine.operations.paging import PAGING
from focusa_wrap.store.schema import ABOUT_THE_GATE

_KINDS = ("warning", "error", "repeated_pattern", "user_input")


def _shape(signal: Signal) -> Result:
    about = {"kinds": signal.kinds, "summary": signal.summary, "frame": signal.frame or None}
    return about | {"fingerprint": signal.fingerprint}


@operation("intuition signals", "read", *PAGING)
def signals(caller: Caller, limit: int = 30, cursor: int = 0) -> Result:
    """List what was noticed, oldest first."""
    thread_id, where = caller.thread_id(), f"{ABOUT_THE_GATE} AND kind = 'SignalObserved'"
    records, older = caller.store.newest(thread_id, where, limit, cursor, "gate_events")
    found = [
        {"version": version, "at": at, **_shape(event.signal)}
        for version, (event, at, _) in records
        if isinstance(event, ev.SignalObserved)
    ]
    return {"thread": thread_id or None, "signals": found, "next_cursor": older or None}


@operation("intuition patterns", "read")
def patterns(caller: Caller) -> Result:
    """List what was noticed again and again, the most frequent first."""
    thread_id, thread = caller.read()
    repeated = sorted((c for c in thread.candidates if c.times > 1), key=lambda c: -c.times)
    found = [
        {"candidate": c.id, "times": c.times, "at": c.at, **_shape(c.signal)} for c in repeated
    ]
    return {"thread": thread_id or None, "patterns": found}


@operation(
    "intuition submit",
    "free",
    Param("summary", "words"),
    Param("kind", "option", "How much it weighs; a warning by default.", _KINDS),
)
def submit(caller: Caller, summary: str, kind: str) -> Result:
    """Tell the gate of something. Alike signals add up, and none changes the focus."""
    said = f"{summary} (the agent says)" if caller.agent else summary
    with performing.changing(caller) as draft:
        draft.wake()
        advice: Advice = "fix_error" if kind == "error" else "push_frame"
        intuition.observe(draft, f"submitted {said.casefold()}", (kind or _KINDS[0],), advice, said)
    shape = shapes.of_candidate(draft.thread, draft.thread.candidates[-1], draft.at)
    message = "{id} is {state} at {pressure}: {label}".format_map(shape)
    return shape | {"message": message, "threshold": gate.THRESHOLD}
