"""Going on with a thread's events after some were lost."""

from focusa_wrap.core import events as ev
from focusa_wrap.core.reducer import reduce
from focusa_wrap.core.state import Thread


def steps(
    thread_id: str, thread: Thread, record: ev.Record, project: str
) -> list[tuple[ev.Record, Thread]]:
    """The event, after stand-ins for the lost ones that it builds on, each with its state."""
    event, before = record.event, list[ev.Event]()
    if not (thread.version or isinstance(event, ev.ThreadStarted)):
        before.append(ev.ThreadStarted(thread_id, project))
    if isinstance(event, ev.EntryAdded | ev.FrameRenamed | ev.FrameCompleted | ev.FrameSuspended):
        frame = thread.frames.get(event.frame)
        if not frame:
            task = f"fx-{thread_id}.{event.frame[1:]}"
            before.append(ev.FramePushed(event.frame, "Recovered work", task))
        elif frame.status == "completed" or (
            frame.id != thread.active and isinstance(event, ev.FrameCompleted | ev.FrameSuspended)
        ):
            before.append(ev.FrameResumed(frame.id))
    if isinstance(event, ev.EntryAdded) and event.frame in thread.frames:
        # A twin under another id was dropped, and would take this one's place for good.
        held = thread.frames[event.frame].slots[event.entry.slot]
        twins = (old.id for old in held if old.key == event.entry.key and old.id != event.entry.id)
        before += [ev.EntryDropped(twin, "replaced") for twin in twins]
    records = [*(ev.Record(each, record.at) for each in before), record]
    return [(each, thread := reduce(thread, each)) for each in records]
