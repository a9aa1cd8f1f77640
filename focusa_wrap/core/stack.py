"""The focus stack. Frames form a tree, and the stack is the path to the active one."""

from focusa_wrap.core import checkpoint
from focusa_wrap.core.errors import Invalid, NotFound
from focusa_wrap.core.events import FramePushed
from focusa_wrap.core.state import SESSION_ENDED, SLOTS, Frame, Retired, Thread

MOST_OPEN = 100
MOST_CLOSED = 10


def push(thread: Thread, event: FramePushed, at: float) -> Thread:
    if sum(frame.status != "completed" for frame in thread.frames.values()) >= MOST_OPEN:
        raise Invalid(f"{MOST_OPEN} frames are open already; pop one first")
    frame = Frame(
        id=event.frame,
        parent=thread.active,
        title=event.title,
        task=event.task,
        automatic=event.automatic,
        status="paused",
        slots=dict.fromkeys(SLOTS, ()),
        older_files={},
        opened=at,
        source=event.source,
        first_turn=thread.head,
    )
    return _activate(thread.counting(frame.id).with_frame(frame), frame.id)


def complete(thread: Thread, frame_id: str, reason: str, news: int) -> Thread:
    frame = _active(thread, frame_id)
    if reason == SESSION_ENDED:  # it is only resting, and keeps everything for a resume
        closed = frame._replace(status="completed", reason=reason)
        return thread.with_frame(closed)._replace(active="")
    thread = _activate(thread, frame.parent)
    inherited = {entry.key for outer in thread.stack for entry in outer.entries()}
    for entry in frame.slots["constraints"]:
        if entry.key not in inherited:
            thread = checkpoint.retire(thread, Retired(entry, frame.id, "frame closed", 0, news))
    thread = thread.with_frame(frame._replace(status="completed", reason=reason))
    popped = [f.id for f in thread.frames.values() if f.reason not in ("", SESSION_ENDED)]
    frames = {
        other.id: other._replace(parent=frame.parent) if other.parent == frame.id else other
        for other in thread.frames.values()
        if other.id not in popped[:-MOST_CLOSED]
    }
    return thread._replace(frames=frames)


def suspend(thread: Thread, frame_id: str) -> Thread:
    return _activate(thread, _active(thread, frame_id).parent)


def resume(thread: Thread, frame_id: str) -> Thread:
    frame = thread.frames.get(frame_id)
    if not frame:
        raise NotFound(f"no frame {frame_id!r}; `focusa frame list` shows the ids")
    if frame.status == "completed" and frame.reason != SESSION_ENDED:
        raise Invalid(f"frame {frame_id} was closed as {frame.reason}; push a new one")
    if frame.parent:
        thread = resume(thread, frame.parent)
    return _activate(thread, frame_id)


def resting(thread: Thread) -> Frame | None:
    """The automatic frame that closed with its session, if nothing has taken its place."""
    closed = [frame for frame in thread.frames.values() if frame.reason == SESSION_ENDED]
    return closed[-1] if closed and not thread.active else None


def as_resumed(thread: Thread) -> Thread:
    """The thread as a session that resumed it now would find it."""
    frame = resting(thread)
    return resume(thread, frame.id) if frame else thread


def _active(thread: Thread, frame_id: str) -> Frame:
    if not thread.frame or thread.active != frame_id:
        raise Invalid(f"frame {frame_id} is not the active one")
    return thread.frame


def _activate(thread: Thread, frame_id: str) -> Thread:
    if thread.frame:
        thread = thread.with_frame(thread.frame._replace(status="paused"))
    if frame_id:
        thread = thread.with_frame(thread.frames[frame_id]._replace(status="active", reason=""))
    return thread._replace(active=frame_id)
