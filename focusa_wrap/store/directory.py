"""The index of threads and sessions, for finding a thread without loading any.

The clock can jump, so what came first is decided by the places of events in the log.
"""

import bisect
import sqlite3
from typing import NamedTuple

from focusa_wrap.core import stack
from focusa_wrap.core.state import Session, Thread
from focusa_wrap.store import runs


class ThreadRow(NamedTuple):
    id: str
    project: str
    name: str
    title: str  # empty until something has been said or pushed
    created: float
    used: float
    turns: int
    archived: bool
    task_updates: int


class SessionRow(NamedTuple):
    id: str
    thread: str
    run: str
    attended: bool
    open: bool
    started: float


def thread_row(thread_id: str, thread: Thread) -> ThreadRow:
    frame = thread.frame or stack.resting(thread) or next(reversed(thread.frames.values()), None)
    prepared = thread.named or (not thread.sessions and thread.version > 1)  # by commands alone
    title = frame.title if frame else "(empty)" * (prepared or bool(thread.bound))
    turns = len(thread.turns) + thread.forgotten_turns
    return ThreadRow(
        thread_id,
        thread.project,
        thread.name,
        title,
        thread.created,
        thread.used,
        turns,
        thread.archived,
        len(thread.task_updates),
    )


def session_row(thread_id: str, session: Session) -> SessionRow:
    return SessionRow(
        session.id, thread_id, session.run, session.attended, session.open, session.started
    )


def is_live(session: Session | SessionRow) -> bool:
    return session.open and runs.is_alive(session.run)


class Directory:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def update(self, thread_id: str, before: Thread, after: Thread) -> None:
        row = thread_row(thread_id, after)
        if row != thread_row(thread_id, before):
            self._db.execute("REPLACE INTO threads VALUES (?,?,?,?,?,?,?,?,?)", row)
        for session in after.sessions.values():
            old = before.sessions.get(session.id)
            new = session_row(thread_id, session)
            if not old or new != session_row(thread_id, old):
                self._db.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?)", new)

    def _threads(self, where: str, *values: object) -> list[ThreadRow]:
        rows = self._db.execute(f"SELECT * FROM threads WHERE {where}", values)
        return [ThreadRow(*row) for row in rows]

    def _sessions(self, where: str, *values: object) -> list[SessionRow]:
        rows = self._db.execute(f"SELECT sessions.* FROM sessions {where}", values)
        return [SessionRow(*row) for row in rows]

    def threads(self, project: str, limit: int = -1, archived: bool = False) -> list[ThreadRow]:
        """Those that hold something: the ones a person used first, then the newest."""
        # `bound` is the place of a thread's last event, or its first if nobody used it.
        rows = self._db.execute(
            "SELECT *, (SELECT id FROM events WHERE thread = threads.id AND version <="
            " CASE WHEN used THEN 1 << 62 ELSE 1 END ORDER BY version DESC LIMIT 1) AS bound"
            " FROM threads WHERE project = ? AND title != '' AND archived <= ?"
            " ORDER BY used = 0, bound DESC",
            (project, archived),
        ).fetchall()
        ranked: list[tuple[tuple[bool, int], ThreadRow]] = []
        for *fields, bound in rows:
            row, bound = ThreadRow(*fields), bound or 0
            if 0 < limit <= len(ranked) and ranked[limit - 1][0] < (not row.used, -bound):
                break
            place = self._place(row.id, row.used) if row.used and len(rows) > 1 else bound
            bisect.insort(ranked, ((not row.used, -place), row))
        return [row for _, row in ranked[: limit if limit >= 0 else None]]

    def _place(self, thread_id: str, at: float) -> int:
        """Where in the whole log the thread's event of that time is."""
        query = "SELECT id FROM events WHERE thread = ? AND at = ? ORDER BY version DESC LIMIT 1"
        return next((place for (place,) in self._db.execute(query, (thread_id, at))), 0)

    def latest(self, moments: list[tuple[str, float]]) -> str:
        """Of threads, each with the time of one of its events, the one whose event came last."""
        if len({thread_id for thread_id, _ in moments}) == 1:
            return moments[0][0]
        return max(moments, key=lambda moment: self._place(*moment))[0]

    def projects(self) -> list[str]:
        return [project for (project,) in self._db.execute("SELECT DISTINCT project FROM threads")]

    def with_task_updates(self, project: str) -> list[str]:
        return [row.id for row in self._threads("project = ? AND task_updates", project)]

    def thread(self, thread_id: str) -> ThreadRow | None:
        return next(iter(self._threads("id = ?", thread_id)), None)

    def named(self, project: str, name: str) -> ThreadRow | None:
        return next(iter(self._threads("project = ? AND ? IN (name, id)", project, name)), None)

    def session(self, session_id: str) -> SessionRow | None:
        rows = {row.thread: row for row in self._sessions("WHERE id = ?", session_id)}
        return rows[self.latest([(r.thread, r.started) for r in rows.values()])] if rows else None

    def of_run(self, run: str) -> list[SessionRow]:
        return self._sessions("WHERE open AND run = ? ORDER BY started DESC", run)

    def live(self, project: str) -> list[SessionRow]:
        """Newest first."""
        join = "CROSS JOIN threads ON threads.id = thread WHERE open AND project = ?"
        return list(filter(is_live, self._sessions(f"{join} ORDER BY started DESC", project)))
