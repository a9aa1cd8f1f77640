"""Replays the whole log and compares the result with everything that was stored beside it."""

from collections.abc import Iterator
from typing import NamedTuple

from focusa_wrap.core.errors import FocusaError, describe
from focusa_wrap.core.reducer import reduce
from focusa_wrap.core.state import EMPTY
from focusa_wrap.store import blobs, decrees, memory
from focusa_wrap.store.directory import session_row, thread_row
from focusa_wrap.store.log import Store
from focusa_wrap.store.snapshots import SHAPE

# What an event whose fields are damaged makes the reducer raise.
UNSOUND = (LookupError, TypeError, ValueError, AttributeError)


class Verdict(NamedTuple):
    threads: int
    events: int
    problems: list[str]


def verify(store: Store) -> Verdict:
    with store.db:
        store.db.execute("BEGIN")  # one view of the store, while live sessions go on writing
        checks = store.db.execute("PRAGMA integrity_check").fetchall()
        problems = [f"SQLite: {finding}" for (finding,) in checks if finding != "ok"]
        counts = store.db.execute(
            "SELECT thread, count(version), coalesce(max(version), 0) FROM"
            " (SELECT thread, version FROM events UNION ALL SELECT id, NULL FROM threads)"
            " GROUP BY thread"
        ).fetchall()
        for thread_id, count, last in counts:
            found = [f"{last - count} of its events are missing"] if count != last else []
            try:
                found += _differences(store, thread_id)
            except (FocusaError, *UNSOUND) as error:
                found.append(describe(error))
            problems += [f"thread {thread_id}: {problem}" for problem in found]
        try:
            memory.everything(store)
        except (FocusaError, LookupError) as error:
            problems.append(f"memory: {describe(error)}")
        for project in decrees.projects(store):
            try:
                decrees.read(store, project)
            except FocusaError as error:
                problems.append(describe(error))
    return Verdict(len(counts), sum(count for _, count, _ in counts), problems)


def _differences(store: Store, thread_id: str) -> Iterator[str]:
    snapshot = store.snapshots.newest(thread_id)
    query = "SELECT version FROM waypoints WHERE thread = ? AND shape = ?"
    waypoints = {version for (version,) in store.db.execute(query, (thread_id, SHAPE))}
    thread = EMPTY
    for record in store.records(thread_id):
        thread = reduce(thread, record)
        if (
            thread.version in waypoints
            and store.snapshots.waypoint(thread_id, thread.version) != thread
        ):
            yield f"its snapshot of version {thread.version} differs from the replay"
        if thread.version == snapshot.version and thread != snapshot:
            yield "its snapshot differs from the replay"
    for artifact in store.artifacts(thread_id).values():
        if not artifact.collected:
            blobs.check(artifact.stored.sha256)
    if snapshot.version > thread.version:
        yield "its snapshot is ahead of its events"
    row = store.directory.thread(thread_id)
    if not row or row[:-1] != thread_row(thread_id, thread)[:-1]:
        yield "its row in the index differs from the replay"
    for session in thread.sessions.values():
        query = "SELECT * FROM sessions WHERE id = ? AND thread = ?"
        stored = store.db.execute(query, (session.id, thread_id)).fetchone()
        if not stored or stored[:-1] != session_row(thread_id, session)[:-1]:
            yield f"the index of session {session.id} differs from the replay"
