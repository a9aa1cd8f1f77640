import re

from focusa_wrap.context import intuition
from focusa_wrap.context.excerpts import one_line
from focusa_wrap.core import events as ev
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.errors import Invalid
from focusa_wrap.core.state import POP_REASONS, Action, Frame, TaskUpdate
from focusa_wrap.engine.operations import Caller, Param, Result, operation, shapes

LONGEST_TITLE = 200


@operation(
    "frame push",
    "command",
    Param("title"),
    Param("goal", "option", "What done looks like."),
    Param("task", "option", "Link this task instead of making one."),
)
def push(draft: Draft, title: str, goal: str, task: str) -> Result:
    """Start a task, inside the current one."""
    if len(title) > LONGEST_TITLE:
        raise Invalid(f"a title has at most {LONGEST_TITLE} characters; put the rest in --goal")
    frame = draft.push(one_line(title, LONGEST_TITLE), goal, task)
    if not task:
        _track(draft, frame, "create", goal)
    _track(draft, frame, "status", "in_progress")
    if goal:
        draft.add("intent", goal, draft.voice, "command")
    intuition.after_switch(draft, pushed=True)
    message = f"Pushed {frame.id}: {frame.title}"
    return {"message": message, "frame": shapes.of_frame(draft.frame())}


def _track(draft: Draft, frame: Frame, action: Action, text: str) -> None:
    """A frame that was pushed before the project took up Beads has no issue to update."""
    queued = any(update.task == frame.task for update in draft.thread.task_updates)
    in_ledger = re.fullmatch(rf"fx-[0-9a-f]{{6}}\.{frame.id[1:]}", frame.task) and not queued
    if draft.has_tracker and (action == "create" or not in_ledger):
        draft.emit(ev.TaskUpdateQueued(TaskUpdate(action, frame.id, frame.task, text, frame.title)))


def _pushed(draft: Draft) -> Frame:
    frame = draft.thread.frame
    if not frame or frame.automatic:
        raise Invalid("no pushed frame is active; `focusa frame push TITLE` starts one")
    return frame


def _now(draft: Draft) -> str:
    frame = draft.thread.frame
    return f" Back in {frame.id}: {frame.title}" if frame and not frame.automatic else ""


@operation(
    "frame pop",
    "command",
    Param("reason", "option", "How it ended.", POP_REASONS, "How did it end?"),
)
def pop(draft: Draft, reason: str) -> Result:
    """Close the current task for a reason. Its rules retire, and its parent gets its files."""
    frame = _pushed(draft)
    draft.emit(ev.FrameCompleted(frame.id, reason))
    if reason in ("blocked", "error"):
        _track(draft, frame, "status", "blocked")
    else:
        _track(draft, frame, "close", reason)
    files = frame.older_files | {entry.text: entry.origin for entry in frame.slots["artifacts"]}
    if draft.thread.frame or files:
        slot = "failures" if reason in ("blocked", "error") else "recent_results"
        outcome = f'The task "{frame.title}" is closed: {reason.replace("_", " ")}.'
        draft.add(slot, outcome, "user", "frame")
        for path, how in files.items():
            draft.add("artifacts", path, "observed", how, key=path)
    held = {entry.key for outer in draft.thread.stack for entry in outer.entries()}
    retired = [rule for rule in frame.slots["constraints"] if rule.key not in held]
    lines = [f"Closed {frame.id} ({reason}): {frame.title}.{_now(draft)}"]
    lines += [f"Retired {rule.id}: {rule.text}" for rule in retired]
    return {
        "message": "\n".join(lines),
        "frame": shapes.of_frame(frame._replace(status="completed", reason=reason)),
        "retired": [shapes.of_entry(rule, frame.id) for rule in retired],
    }


@operation("frame suspend", "command")
def suspend(draft: Draft) -> Result:
    """Set the current task aside, with its rules, until it is resumed."""
    frame = _pushed(draft)
    draft.emit(ev.FrameSuspended(frame.id))
    intuition.after_switch(draft, pushed=False)
    _track(draft, frame, "status", "deferred")
    message = f"Suspended {frame.id}: {frame.title}.{_now(draft)}"
    return {"message": message, "frame": shapes.of_frame(draft.thread.frames[frame.id])}


@operation("frame resume", "command", Param("id"))
def resume(draft: Draft, id: str) -> Result:
    """Make a paused task the current one."""
    draft.emit(ev.FrameResumed(id))
    intuition.after_switch(draft, pushed=False)
    frame = draft.frame()
    _track(draft, frame, "status", "in_progress")
    return {"message": f"Resumed {frame.id}: {frame.title}", "frame": shapes.of_frame(frame)}


@operation("frame list", "read")
def list_frames(caller: Caller) -> Result:
    """List the thread's open frames and the last few closed ones."""
    thread_id, thread = caller.read()
    frames = [shapes.of_frame(frame) for frame in thread.frames.values()]
    return {"thread": thread_id or None, "frames": frames}
