import time

from focusa_wrap.context import durations
from focusa_wrap.context.excerpts import one_line
from focusa_wrap.core import events as ev
from focusa_wrap.core import gate
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.errors import Invalid
from focusa_wrap.core.gate_history import GateHistory
from focusa_wrap.engine.operations import Caller, Param, Result, frames, operation, shapes
from focusa_wrap.store import folds
from focusa_wrap.store.schema import ABOUT_THE_GATE


@operation("gate list", "read", Param("all", "flag", "Also latent, suppressed and resolved ones."))
def list_candidates(caller: Caller, all: bool = False) -> Result:
    """List what may deserve your attention, the most pressing first."""
    thread_id, thread = caller.read()
    found = [shapes.of_candidate(thread, each, time.time()) for each in thread.candidates]
    found.sort(key=lambda each: (each["state"] != "surfaced", -each["pressure"], -each["at"]))
    shown = [each for each in found if all or each["state"] == "surfaced"]
    about = {"hidden": len(found) - len(shown), "threshold": gate.THRESHOLD}
    return {"thread": thread_id or None, "candidates": shown, **about}


@operation("gate explain", "read", Param("id", "optional"))
def explain(caller: Caller, id: str = "") -> Result:
    """Show the signals behind a candidate, and the sum; by default, for the most pressing."""
    thread_id, thread = caller.read()
    first = list_candidates(caller, all=True)["candidates"][:1]
    if not (id or first):
        return {"message": "The gate has had no signal.", "signals": []}
    candidate = gate.find(thread, id or first[0]["id"])
    history = folds.folded(caller.store, thread_id, "gate", GateHistory, _take)
    shape = shapes.of_candidate(thread, candidate, time.time())
    return shape | {"signals": history.steps.get(candidate.id, []), "threshold": gate.THRESHOLD}


def _take(history: GateHistory, new: folds.Stretch) -> None:
    history.take(new.records(ABOUT_THE_GATE, "gate_events"))


@operation("gate scores", "read")
def scores(caller: Caller) -> Result:
    """List every candidate with its pressure."""
    return list_candidates(caller, all=True)


@operation("gate policy", "read")
def policy(caller: Caller) -> Result:
    """Show the weights that make pressure, and where it surfaces."""
    return {
        "base": gate.BASE,
        "alignment": {"active": gate.ON_ACTIVE, "stack": gate.ON_STACK, "other": gate.ELSEWHERE},
        "recency": gate.RECENCY,
        "risk": gate.RISK,
        "decay": gate.DECAY,
        "tick_seconds": gate.TICK_SECONDS,
        "threshold": gate.THRESHOLD,
    }


def _judge(draft: Draft, event: ev.CandidateJudged) -> Result:
    draft.emit(event)
    candidate = gate.find(draft.thread, event.candidate)
    message = f"{event.verdict.capitalize()} {candidate.id}: {candidate.signal.summary}"
    return shapes.of_candidate(draft.thread, candidate, draft.at) | {"message": message}


@operation("gate pin", "command", Param("id"))
def pin(draft: Draft, id: str) -> Result:
    """Keep a candidate surfaced."""
    return _judge(draft, ev.CandidateJudged(id, "pinned"))


@operation("gate unpin", "command", Param("id"))
def unpin(draft: Draft, id: str) -> Result:
    """Let its pressure decay again."""
    return _judge(draft, ev.CandidateJudged(id, "unpinned"))


@operation(
    "gate suppress",
    "command",
    Param("id"),
    Param("for_name", "option", "A duration such as 2h, or `session`; for good by default."),
)
def suppress(draft: Draft, id: str, for_name: str) -> Result:
    """Keep a candidate quiet, whatever else happens."""
    if for_name.lower() == "session":
        live = [session for session in draft.thread.sessions.values() if session.open]
        if not live:
            raise Invalid("no session is live on this thread")
        return _judge(draft, ev.CandidateJudged(id, "suppressed", session=live[-1].id))
    until = draft.at + durations.seconds(for_name) if for_name else gate.FOR_GOOD
    return _judge(draft, ev.CandidateJudged(id, "suppressed", until))


@operation("gate resolve", "command", Param("id"))
def resolve(draft: Draft, id: str) -> Result:
    """Mark a candidate as dealt with. If it happens again, it starts from nothing."""
    return _judge(draft, ev.CandidateJudged(id, "resolved"))


@operation("gate promote", "command", Param("id"))
def promote(draft: Draft, id: str) -> Result:
    """Make a candidate the current task, or go back to the task that it is about."""
    signal = gate.find(draft.thread, id).signal
    draft.emit(ev.CandidateJudged(id, "promoted"))
    about = draft.thread.frames.get(signal.frame)
    if (
        signal.advice == "resume_frame"
        and about
        and about.status == "paused"
        and not about.automatic
    ):
        return frames.resume(draft, about.id)
    return frames.push(
        draft, one_line(f"Look into: {signal.summary}", frames.LONGEST_TITLE), "", ""
    )
