import os
import re

from focusa_wrap.context.secrets import clean
from focusa_wrap.core import events as ev
from focusa_wrap.core.errors import Conflict, Invalid, NotFound, Refused
from focusa_wrap.core.state import PROXY
from focusa_wrap.engine import addressing
from focusa_wrap.engine.operations import Caller, Param, Result, operation, status
from focusa_wrap.engine.operations.paging import PAGING, page
from focusa_wrap.store import erasure
from focusa_wrap.store.directory import is_live
from focusa_wrap.store.home import SET_ASIDE, home

_WHICH = Param("name", "optional")


def _which(caller: Caller, name: str) -> str:
    directory = caller.store.directory
    thread_id = addressing.named(directory, caller.project, name) if name else caller.thread_id()
    if not thread_id:
        raise Invalid("this project has no thread yet")
    return thread_id


def _change(caller: Caller, thread_id: str, did: str, *events: ev.Event) -> Result:
    with caller.store.write(thread_id) as draft:
        for event in events:
            if isinstance(event, ev.ThreadRenamed):
                _refuse_name(caller, thread_id, event.name)
            draft.emit(event)
    name = draft.thread.name
    return {
        "message": did.replace("NAME", name),
        "thread": thread_id,
        "id": thread_id,
        "name": name,
    }


def _refuse_name(caller: Caller, thread_id: str, name: str) -> None:
    if not re.fullmatch(r"\w[\w ./+-]{0,59}", name) or name in ("last", "") or clean(name) != name:
        raise Invalid("a name has up to 60 letters, digits, spaces and ./+-, and is not `last`")
    taken = caller.store.directory.named(caller.project, name)
    if taken and taken.id != thread_id:
        raise Conflict(f"there is a thread {name!r} already")


def _refuse_live(caller: Caller, thread_id: str) -> None:
    sessions = caller.store.read(thread_id).sessions.values()
    if any(is_live(session) and not session.run.startswith(PROXY) for session in sessions):
        raise Refused("a session is live on that thread; end it first")


@operation("thread list", "read", Param("all", "flag", "Also the archived ones."), *PAGING)
def list_threads(caller: Caller, all: bool = False, limit: int = 0, cursor: int = 0) -> Result:
    """List this project's threads, the current one first."""
    directory = caller.store.directory
    live = {row.thread for row in directory.live(caller.project)}
    rows = directory.threads(caller.project, archived=all)
    unlisted = (directory.thread(thread_id) for thread_id in live - {row.id for row in rows})
    current = caller.thread_id()
    rows = sorted([*filter(None, unlisted), *rows], key=lambda row: row.id != current)
    shown, paging = page(rows[::-1], limit, cursor)
    rows = list(shown[::-1])
    marks = (
        {"current": r.id == current, "live": r.id in live, "archived": bool(r.archived)}
        for r in rows
    )
    threads = [row._asdict() | mark for row, mark in zip(rows, marks, strict=True)]
    for thread in threads:
        del thread["place"]
    return {"threads": threads, **paging}


@operation("thread show", "read", _WHICH)
def show(caller: Caller, name: str = "") -> Result:
    """Show a thread's status."""
    return status.status(caller._replace(thread=_which(caller, name)))


@operation("thread new", "owner", _WHICH)
def new(caller: Caller, name: str = "") -> Result:
    """Start an empty thread, which the next session joins."""
    with caller.store.transaction():
        thread_id = caller.store.new_thread(caller.project)
        did = "Started thread NAME. The next session joins it."
        return _change(caller, thread_id, did, ev.ThreadRenamed(name or thread_id), ev.ThreadUsed())


@operation("thread use", "owner", Param("name"))
def use(caller: Caller, name: str) -> Result:
    """Make a thread the current one, taking it out of the archive if it is there."""
    did = "Thread NAME is current. `focusa wrap --thread last HARNESS` goes on with it."
    thread_id = _which(caller, name)
    did = "Taken out of the archive. " * caller.store.read(thread_id).archived + did
    return _change(caller, thread_id, did, ev.ThreadUsed())


@operation("thread save", "owner", _WHICH)
def save(caller: Caller, name: str = "") -> Result:
    """Mark the present point of thread NAME, or of the current one, to fork from later."""
    thread_id = _which(caller, name)
    thread = caller.store.read(thread_id)
    addressing.refuse_archived(thread)
    unchanged = thread.saved == thread.version
    point = f"v{thread.version + (not unchanged)}"
    did = f"Saved NAME at {point}. `focusa thread fork NAME --at {point}` goes back to it."
    return _change(caller, thread_id, did, *[ev.ThreadSaved(point)] * (not unchanged)) | {
        "at": point
    }


@operation("thread rename", "owner", Param("name"), Param("new_name", "optional"))
def rename(caller: Caller, name: str, new_name: str = "") -> Result:
    """Rename a thread. With one name, that is the current thread's new one."""
    thread_id = _which(caller, name if new_name else "")
    return _change(caller, thread_id, "Renamed to NAME.", ev.ThreadRenamed(new_name or name))


@operation(
    "thread fork",
    "owner",
    _WHICH,
    Param("as_name", "option", "The copy's name."),
    Param("at", "option", "Copy up to this turn or saved point, as `focusa lineage` names it."),
)
def fork(caller: Caller, name: str = "", as_name: str = "", at: str = "") -> Result:
    """Copy a thread. The copy becomes current, and the two go their own ways."""
    with caller.store.transaction():
        original = _which(caller, name)
        version = (
            _version_after(caller, original, at) if at else caller.store.read(original).version
        )
        thread_id = caller.store.new_thread(caller.project, original, version)
        did = "Forked into NAME. The next session joins it."
        return _change(
            caller, thread_id, did, ev.ThreadRenamed(as_name or thread_id), ev.ThreadUsed()
        )


def _version_after(caller: Caller, thread_id: str, node: str) -> int:
    reached, version = False, 0
    for version, (event, _, _) in enumerate(caller.store.records(thread_id), 1):
        if isinstance(event, ev.ThreadSaved) and event.point == node:
            return version
        if isinstance(event, ev.TurnStarted):
            if reached:
                return version - 1
            reached = node == f"t{event.turn.number}"
    if not reached:
        raise NotFound(f"no turn or saved point {node!r}; `focusa lineage` lists them")
    return version


@operation("thread archive", "owner", _WHICH)
def archive(caller: Caller, name: str = "") -> Result:
    """Freeze a thread and leave it out of lists. `thread use` brings it back."""
    thread_id = _which(caller, name)
    _refuse_live(caller, thread_id)
    return _change(caller, thread_id, "Archived NAME.", ev.ThreadArchived())


@operation(
    "thread delete",
    "owner",
    Param("name"),
    Param("yes", "flag", "Do not ask.", ask="Delete it for good?"),
)
def delete(caller: Caller, name: str, yes: bool = False) -> Result:
    """Delete a thread and all that it holds. Its forks stay whole."""
    thread_id = _which(caller, name)
    _refuse_live(caller, thread_id)
    wiped = erasure.delete_thread(caller.store, thread_id)
    later = "" if wiped else " A reader holds old pages of the store; they go when it ends."
    if os.path.isdir(aside := os.path.join(home(), SET_ASIDE)):
        later += f" A store in {aside} may still hold it."
    return {"message": f"Deleted thread {name}.{later}", "thread": thread_id}
