"""The audit of the HTTP API."""

from focusa_wrap.core.errors import NotFound
from focusa_wrap.engine.operations import Caller, Param, Result, operation, shapes
from focusa_wrap.engine.operations.paging import PAGING
from focusa_wrap.store import audit, tokens

MOST_EVENTS = 200


def _status(caller: Caller, row: audit.Row) -> str:
    """That of its proposal, if it made one."""
    if row.status != "pending":
        return row.status
    known = caller.store.directory.thread(row.thread)
    proposals = caller.store.read(row.thread).proposals if known else ()
    return next((each.status for each in proposals if each.id == row.proposal), "settled")


def _shape(caller: Caller, row: audit.Row) -> Result:
    token = tokens.with_id(caller.store, row.token)
    fields = ("id", "at", "action", "message", "given", "reason", "times")
    return {name: getattr(row, name) for name in fields} | {
        "status": _status(caller, row),
        "token": token and {"id": token.id, "kind": token.kind, "name": token.name},
        "thread": row.thread or None,
        "proposal": row.proposal or None,
    }


def _find(caller: Caller, given: str) -> audit.Row:
    number = int(given) if given.isdecimal() and len(given) < 16 else 0
    for row in audit.newest(caller.store, caller.project, 1, number):
        if row.id == number:
            return row
    raise NotFound(f"no command {given[:40]!r}; `focusa commands list` shows the ids")


@operation("commands list", "read", *PAGING)
def list_commands(caller: Caller, limit: int = 30, cursor: int = 0) -> Result:
    """List the commands that came through the HTTP API, and the requests that it denied."""
    rows = audit.newest(caller.store, caller.project, limit and limit + 1, cursor)
    older = rows.pop().id if 0 < limit < len(rows) else None
    return {"commands": [_shape(caller, row) for row in reversed(rows)], "next_cursor": older}


@operation("commands status", "read", Param("id"))
def status(caller: Caller, id: str) -> Result:
    """Show how a command ended, or what became of its proposal."""
    return {"command": _shape(caller, _find(caller, id))}


@operation("commands log", "read", Param("id"))
def log(caller: Caller, id: str) -> Result:
    """Show a command with the events that it wrote."""
    row = _find(caller, id)
    after = max(row.first - 1, row.last - MOST_EVENTS)
    records = caller.store.numbered(row.thread, after, "version <= ?", row.last)
    return {"command": _shape(caller, row), "events": [shapes.of_event(*each) for each in records]}
