"""The record of each command and each denial of the HTTP API."""

from typing import NamedTuple

from focusa_wrap.store.log import Store

DENIED = "denied"
SAME_DENIAL_SECONDS = 60


class Row(NamedTuple):
    id: int
    at: float
    token: str  # empty if none was known
    project: str
    action: str
    status: str  # started, succeeded, pending, failed or denied
    message: str = ""
    thread: str = ""
    given: str = ""  # an excerpt of its arguments
    reason: str = ""
    proposal: str = ""
    first: int = 0  # the versions of the events that it wrote
    last: int = 0
    times: int = 1


def save(store: Store, row: Row) -> Row:
    """A row without an id gets one."""
    query = f"REPLACE INTO audit VALUES ({','.join('?' * len(row))})"
    saved = store.db.execute(query, (row.id or None, *row[1:]))
    return row._replace(id=saved.lastrowid or 0)


def deny(store: Store, row: Row) -> None:
    """Alike ones are counted, so that a client in a loop does not fill the disk."""
    alike = (row.token, row.project, row.action, DENIED, row.message)
    counted = store.db.execute(
        "UPDATE audit SET times = times + ? WHERE id > (SELECT max(id) - 100 FROM audit)"
        " AND (token, project, action, status, message) = (?, ?, ?, ?, ?) AND at > ?",
        (row.times, *alike, row.at - SAME_DENIAL_SECONDS),
    )
    if not counted.rowcount:
        save(store, row)


def newest(store: Store, project: str, count: int, last: int) -> list[Row]:
    """Newest first. A 0 sets no bound."""
    query = "SELECT * FROM audit WHERE project IN (?, '') AND id <= ? ORDER BY id DESC LIMIT ?"
    return [Row(*row) for row in store.db.execute(query, (project, last or 2**62, count or -1))]


def forget_words(store: Store, thread_id: str) -> None:
    query = "UPDATE audit SET message = '', given = '', reason = '' WHERE thread = ?"
    store.db.execute(query, (thread_id,))


def follow_writes(store: Store) -> None:
    """A temporary trigger sees this connection's events alone, and a rollback undoes it too."""
    store.db.execute("CREATE TEMP TABLE IF NOT EXISTS written (thread, version)")
    store.db.execute("DELETE FROM written")
    store.db.execute(
        "CREATE TEMP TRIGGER IF NOT EXISTS note AFTER INSERT ON main.events"
        " BEGIN INSERT INTO written VALUES (new.thread, new.version); END"
    )


def with_writes(store: Store, row: Row) -> Row:
    query = "SELECT thread, min(version), max(version) FROM written GROUP BY thread"
    for thread_id, first, last in store.db.execute(query):
        row = row._replace(thread=thread_id, first=first, last=last)
    return row
