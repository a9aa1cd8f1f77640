from focusa_wrap.core.errors import NotFound
from focusa_wrap.engine import addressing
from focusa_wrap.engine.operations import Caller, Param, Result, operation, shapes
from focusa_wrap.engine.operations.paging import PAGING


@operation("events", "read", Param("event", "optional"), *PAGING)
def events(caller: Caller, event: str = "", limit: int = 50, cursor: int = 0) -> Result:
    """Show the thread's newest events, or one EVENT in full, as NUMBER or THREAD:NUMBER."""
    name, _, wanted = event.rpartition(":")
    store = caller.store
    thread_id = (
        addressing.named(store.directory, caller.project, name) if name else caller.thread_id()
    )
    total = store.version(thread_id)
    if event:
        if not (wanted.isdecimal() and len(wanted) < 20 and 0 < int(wanted) <= total):
            raise NotFound(f"no event {event[:40]!r}; the thread has {total}")
        cursor, limit = int(wanted), 1
    last = min(cursor or total, total)
    older = max(0, last - limit) if limit else 0
    records = store.numbered(thread_id, older, "version <= ?", last)
    return {
        "thread": thread_id or None,
        "whole": bool(event),
        "events": [shapes.of_event(*each) for each in records],
        "total": total,
        "next_cursor": older or None,
    }
