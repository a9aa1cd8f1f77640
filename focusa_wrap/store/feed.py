"""The events of all threads, in the one order in which they were written."""

import json
from typing import NamedTuple

from focusa_wrap.store.log import Store

POLL_SECONDS = 0.05
WINDOW = 250


class Position(NamedTuple):
    head: int  # the id of the newest event
    rest: tuple[int, ...]  # moves with what is no thread's event, such as memory


class Feed:
    def __init__(self, store: Store) -> None:
        self._db = store.db
        self._seen = 0
        self.position = Position(0, ())
        self.poll()

    def poll(self) -> bool:
        """Whether another connection has moved the position. If none wrote, it reads no page."""
        (seen,) = self._db.execute("PRAGMA data_version").fetchone()
        if seen == self._seen:
            return False
        head, *rest = self._db.execute(
            "SELECT (SELECT seq FROM sqlite_sequence WHERE name = 'events'),"
            " (SELECT max(id) FROM memory), (SELECT max(id) FROM decrees),"
            " (SELECT count(*) FROM threads)"
        ).fetchone()
        before, self.position, self._seen = self.position, Position(head or 0, tuple(rest)), seen
        return self.position != before

    def after(
        self, event_id: int, project: str, thread_id: str
    ) -> tuple[int, list[tuple[int, str]]]:
        """How far it has looked, and the id and JSON of each event there. The work is bounded."""
        last = min(self.position.head, event_id + WINDOW)
        rows = self._db.execute(
            "SELECT events.id, thread, version, at, nullif(session, ''), kind, body"
            " FROM events NOT INDEXED CROSS JOIN threads ON threads.id = thread"
            " WHERE events.id > ? AND events.id <= ? AND project = ? AND ? IN ('', thread)"
            " ORDER BY events.id",
            (event_id, last, project, thread_id),
        )
        names = ("id", "thread", "version", "at", "session", "kind")
        return last, [
            (about[0], f'{json.dumps(dict(zip(names, about, strict=True)))[:-1]}, "data": {body}}}')
            for *about, body in rows
        ]
