"""The index of threads and sessions, for finding a thread without loading any.

The clock can jump, so what came first is decided by the places of events in the log.
"""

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
    place: float = 0  # in the log, of its last use or else its start


class SessionRow(NamedTuple):
    id: str
    thread: str
    run: str
    attended: bool
    open: bool
    started: float
    place: float = 0  # in the log, of its start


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

    def update(self, thread_id: str, before: Thread, after: Thread, place: int) -> None:
        """`place` is the id of the event that it was last changed by."""
        row, old_row = thread_row(thread_id, after), thread_row(thread_id, before)
        if row != old_row:
            moved = (row.used, row.created) != (old_row.used, old_row.created)
            self._db.execute(
                "REPLACE INTO threads VALUES (?1, ?, ?, ?, ?, ?, ?, ?, ?,"
                " coalesce(?, (SELECT place FROM threads WHERE id = ?1), ?))",
                (*row[:-1], place if moved else None, place),
            )
        for session in after.sessions.values():
            old = before.sessions.get(session.id)
            new = session_row(thread_id, session)
            if not old or new != session_row(thread_id, old):
                moved = not old or old.started != session.started
                self._db.execute(
                    "REPLACE INTO sessions VALUES (?1, ?2, ?, ?, ?, ?,"
                    " coalesce(?, (SELECT place FROM sessions WHERE id = ?1 AND thread = ?2), ?))",
                    (*new[:-1], place if moved else None, place),
                )

    def _threads(self, where: str, *values: object) -> list[ThreadRow]:
        rows = self._db.execute(f"SELECT * FROM threads WHERE {where}", values)
        return [ThreadRow(*row) for row in rows]

    def _sessions(self, where: str, *values: object) -> list[SessionRow]:
        rows = self._db.execute(f"SELECT sessions.* FROM sessions {where}", values)
        return [SessionRow(*row) for row in rows]

    def threads(self, project: str, limit: int = -1, archived: bool = False) -> list[ThreadRow]:
        """Those that hold something: the ones a person used first, then the newest."""
        order = "ORDER BY used > 0 DESC, place DESC LIMIT ?"
        return self._threads(
            f"project = ? AND title != '' AND archived <= ? {order}", project, archived, limit
        )

    def projects(self) -> list[str]:
        return [project for (project,) in self._db.execute("SELECT DISTINCT project FROM threads")]

    def with_task_updates(self, project: str) -> list[str]:
        return [row.id for row in self._threads("project = ? AND task_updates", project)]

    def thread(self, thread_id: str) -> ThreadRow | None:
        return next(iter(self._threads("id = ?", thread_id)), None)

    def named(self, project: str, name: str) -> ThreadRow | None:
        return next(iter(self._threads("project = ? AND ? IN (name, id)", project, name)), None)

    def session(self, session_id: str) -> SessionRow | None:
        return next(iter(self._sessions("WHERE id = ? ORDER BY place DESC", session_id)), None)

    def of_run(self, run: str) -> list[SessionRow]:
        return self._sessions("WHERE open AND run = ? ORDER BY place DESC", run)

    def live(self, project: str) -> list[SessionRow]:
        """Newest first."""
        join = "CROSS JOIN threads ON threads.id = thread WHERE open AND project = ?"
        return list(
            filter(is_live, self._sessions(f"{join} ORDER BY sessions.place DESC", project))
        )
