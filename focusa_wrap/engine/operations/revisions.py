"""How the state came to be as it is."""

from focusa_wrap.core import events as ev
from focusa_wrap.core import stack
from focusa_wrap.core.codec import encode
from focusa_wrap.core.errors import Invalid, NotFound
from focusa_wrap.core.state import Thread
from focusa_wrap.engine.operations import Caller, Param, Result, operation
from focusa_wrap.engine.operations.paging import PAGING

_CHANGES = "(kind GLOB 'Entry*' OR kind GLOB 'Frame*')"


def _change(event: ev.Event) -> Result:
    what = type(event).__name__.removeprefix("Entry").removeprefix("Frame").lower()
    match event:
        case ev.EntryAdded(_, entry):
            return {"what": what, "id": entry.id, "slot": entry.slot, "text": entry.text}
        case ev.EntryPinned(name, pinned):
            return {"what": "un" * (not pinned) + what, "id": name, "slot": None, "text": ""}
    fields = [*encode(event).values(), ""]  # each of the others has its subject, then its words
    return {"what": what, "id": fields[0], "slot": None, "text": fields[1]}


@operation("state history", "read", *PAGING)
def history(caller: Caller, limit: int = 30, cursor: int = 0) -> Result:
    """List the changes to entries and frames, each with the version that it made."""
    thread_id = caller.thread_id()
    records, older = caller.store.newest(thread_id, _CHANGES, limit, cursor)
    changes = [{"version": n, "at": record.at} | _change(record.event) for n, record in records]
    return {"thread": thread_id or None, "changes": changes, "next_cursor": older or None}


def _version(caller: Caller, point: str, newest: int) -> int:
    if not point.removeprefix("v").isdecimal():
        from focusa_wrap.engine.operations import lineage  # `state add` must not pay for it

        return lineage.find(lineage.tree_of(caller), point).version - 1
    if len(point) > 20 or int(point.removeprefix("v")) > newest:
        raise NotFound(f"no version {point[:40]}; the thread has {newest}")
    return int(point.removeprefix("v"))


def _facts(thread: Thread) -> dict[str, Result]:
    thread = stack.as_resumed(thread)
    facts = {f.id: {"id": f.id, "slot": "stack", "text": f.title} for f in thread.stack}
    for frame in thread.stack:
        facts |= {e.id: {"id": e.id, "slot": e.slot, "text": e.text} for e in frame.entries()}
    return facts


@operation("state diff", "read", Param("old", "optional"), Param("new", "optional"))
def diff(caller: Caller, old: str = "", new: str = "") -> Result:
    """Compare the state at two versions or nodes; by default, before the last turn and now."""
    store, thread_id = caller.store, caller.thread_id()
    now = store.read(thread_id)
    first = _version(caller, old or (f"t{now.head}" if now.head else "0"), now.version)
    last = _version(caller, new, now.version) if new else now.version
    if last < first:
        raise Invalid(f"{new} comes before {old or 'the last turn'}; give the older one first")
    before = store.read_at(thread_id, first)
    after = now if last == now.version else store.read_at(thread_id, last)
    was, has = _facts(before), _facts(after)
    return {
        "thread": thread_id or None,
        "old": first,
        "new": last,
        "removed": [fact for name, fact in was.items() if has.get(name) != fact],
        "added": [fact for name, fact in has.items() if was.get(name) != fact],
    }
