from focusa_wrap.context import reliability
from focusa_wrap.core import events as ev
from focusa_wrap.engine.operations import Caller, Param, Result, governing, operation, performing
from focusa_wrap.engine.operations.paging import PAGING
from focusa_wrap.governance.metrics import mean

LEVELS = ("R0", "R1", "R2", "R3")
_EFFECTS = (
    "Replies are checked, and a finding raises it to R1.",
    "Findings are shown in the panel.",
    "A reply that fails a check is sent back once, which spends tokens.",
    "A reply that fails a check is sent back once; the proxy asks for two more and picks the best.",
)


@operation("reliability status", "read")
def status(caller: Caller) -> Result:
    """Show the frame's level, its integrity score, and what the validators found."""
    thread_id, thread = caller.read()
    limits = reliability.Limits(caller.config.reliability_level, caller.config.reliability_most)
    level, frame = reliability.level(thread, limits), thread.frame
    return {
        "thread": thread_id or None,
        "frame": frame and frame.id,
        "level": LEVELS[level],
        "effect": _EFFECTS[level],
        "integrity": reliability.integrity_of(frame) if frame and thread.turns else None,
        "violations": frame.violations if frame else 0,
        "findings": [finding._asdict() for finding in frame.findings] if frame else [],
    }


@operation("reliability explain", "read", governing.PROJECT, *PAGING)
def explain(caller: Caller, project: bool = False, limit: int = 20, cursor: int = 0) -> Result:
    """List every finding with its event."""
    tasks = governing.evidence(caller, project).tasks
    citations = [
        cite._replace(what=f"{found.validator}, turn {found.turn}: {found.reason}")
        for task in tasks
        for found, cite in task.findings
    ]
    formula = "the mean over frames of the share of files still known, less 0.05 a finding"
    about = {
        "name": "integrity",
        "value": mean(t.integrity for t in tasks if t.turns),
        "formula": formula,
    }
    return about | governing.cited(citations, limit, cursor)


@operation("reliability set", "owner", Param("level", choices=LEVELS))
def set_level(caller: Caller, level: str) -> Result:
    """Set the least level for this frame and those inside it. R2 and R3 spend your tokens."""
    with performing.changing(caller) as draft:
        draft.wake()
        draft.emit(ev.ReliabilitySet(draft.frame().id, LEVELS.index(level)))
    effect = _EFFECTS[LEVELS.index(level)]
    return {"message": f"{draft.thread.active} is at {level}. {effect}", "thread": draft.thread_id}
