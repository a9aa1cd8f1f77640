import time
from typing import TYPE_CHECKING

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.core import gate
from focusa_wrap.core.state import Thread
from focusa_wrap.engine.operations import Caller, Param, Result, operation, shapes
from focusa_wrap.engine.remembering import Recollection
from focusa_wrap.store.directory import is_live

if TYPE_CHECKING:
    from focusa_wrap.context.panel import View

RECENT_TROUBLE = 600  # seconds


def _with_memory(caller: Caller) -> tuple[str, Thread]:
    thread_id, thread = caller.read()
    return thread_id, Recollection(caller.store, caller.project).applied(thread_id, thread)


def _catalog_changes(thread: Thread) -> list[str]:
    if not thread.bound:
        return []
    from focusa_wrap.store import catalog

    return catalog.changes(thread)


def _icon(thread: Thread, now: float) -> str:
    """All that the tray and a browser's tab show."""
    live = any(map(is_live, thread.sessions.values()))
    if live and any(now - trouble.at < RECENT_TROUBLE for trouble in thread.troubles):
        return "error"
    if gate.surfaced(thread, now):
        return "candidates"
    return "focused" if thread.frame and (live or not thread.frame.automatic) else "idle"


def _panel_view(caller: Caller) -> "View":
    from focusa_wrap.context.panel import view
    from focusa_wrap.engine.activity import published

    _, thread = _with_memory(caller)
    live = {session.id: session for session in thread.sessions.values() if is_live(session)}
    reports = [published(session.run) for session in live.values()]
    running, deaf = (
        [each for tools, _ in reports for each in tools],
        max((why for _, why in reports), default=""),
    )
    return view(
        thread._replace(sessions=live), time.time(), running, deaf, _catalog_changes(thread)
    )


@operation(
    "status",
    "read",
    Param("line", "flag", "One line, for tmux or a prompt."),
    Param("watch", "flag", "Keep showing the panel, as in a second pane."),
)
def status(caller: Caller, line: bool = False, watch: bool = False) -> Result:
    """Show the stack, goal, rules, next steps and sessions on one screen."""
    if line or watch:
        shown = _panel_view(caller)
        label, text, tag = shown.line
        said = one_line(f"{label} {text}" + f" [{tag}]" * bool(tag), 200) * bool(caller.thread_id())
        rows = [row._asdict() for row in shown.rows]
        return {"message": said, "rows": rows, "line": shown.line._asdict()}
    thread_id, thread = _with_memory(caller)
    frames, frame = thread.stack, thread.frame
    now, binding = time.time(), thread.bindings.get("")
    steps = [shapes.of_entry(step, frame.id) for step in frame.slots["next_steps"]] if frame else []
    degraded = [{"at": trouble.at, "detail": trouble.detail} for trouble in thread.troubles]
    if thread.left_out:
        degraded.append(
            {"at": None, "detail": f"the last block left out {', '.join(thread.left_out)}"}
        )
    if thread.task_updates:
        waiting = f"updates waiting for Beads: {len(thread.task_updates)}; see `focusa doctor`"
        degraded.append({"at": None, "detail": waiting})
    return {
        "name": thread.name or None,
        "archived": thread.archived,
        "project": caller.project,
        "thread": thread_id or None,
        "stack": [shapes.of_frame(each) for each in frames],
        "goal": thread.goal or None,
        "constraints": shapes.of_rules(frames),
        "remembered": [
            {"id": item.id, "text": item.text, "checks": shapes.of_checks(item.checks)}
            for item in thread.remembered
        ],
        "focus": shapes.of_declared(thread.declared),
        "bound": binding and shapes.of_binding(binding),
        "catalog_changes": _catalog_changes(thread),
        "hyperfocus": thread.recall.at(now).tags,
        "candidates": [shapes.of_candidate(thread, c, now) for c in gate.surfaced(thread, now)],
        "next_steps": steps,
        "sessions": [
            {"id": s.id, "harness": s.harness, "live": is_live(s), "started": s.started}
            for s in thread.sessions.values()
        ],
        "turns": len(thread.turns) + thread.forgotten_turns,
        "compactions": thread.compactions,
        "proposals": sum(proposal.status == "pending" for proposal in thread.proposals),
        "degraded": degraded,
        "icon": _icon(thread, now),
    }


@operation("context", "read")
def context(caller: Caller) -> Result:
    """Print exactly the block that a compaction would bring now."""
    from focusa_wrap.context.block import block  # `status` must not pay for loading it

    thread_id, thread = _with_memory(caller)
    text, left_out = block(thread, caller.viewer(thread), caller.config.context_budget)
    return {"thread": thread_id or None, "text": text, "size": len(text), "left_out": left_out}
