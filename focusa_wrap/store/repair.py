"""Builds a sound store from what a damaged one still holds."""

import contextlib
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from focusa_wrap.core import decrees, memory
from focusa_wrap.core import events as ev
from focusa_wrap.core.codec import decode, encode
from focusa_wrap.core.errors import FocusaError, StoreUnusable
from focusa_wrap.core.reducer import reduce
from focusa_wrap.core.state import EMPTY, Thread
from focusa_wrap.store import blobs, database, replacing
from focusa_wrap.store.log import Store, to_json
from focusa_wrap.store.salvage import Row, Wreck
from focusa_wrap.store.verify import UNSOUND

_LOGS = ("events", "memory", "decrees", "audit")


class Repaired(NamedTuple):
    aside: str  # the folder of the damaged store
    losses: list[str]


def repair(project: str) -> Repaired:
    """A thread that no longer says which project it is in goes to `project`."""
    with replacing.staging() as staged:
        copy = os.path.join(staged, "damaged")
        for side in ("", "-wal"):
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(f"{database.path()}{side}", f"{copy}{side}")
        with (
            contextlib.closing(Wreck(copy)) as wreck,
            contextlib.closing(Store(file=os.path.join(staged, database.NAME))) as store,
            store.transaction(),
        ):
            # Ids go on from where they were, since memory's items are named after them.
            last = [(table, wreck.last_id(table)) for table in _LOGS]
            store.db.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", last)
            losses = [*_threads(wreck, store, project), *_other_tables(wreck, store)]
            damaged = _give_up_blobs(store)
        aside = replacing.swap(staged, with_blobs=False)
    for sha256 in damaged:
        with contextlib.suppress(FileNotFoundError):
            shutil.move(blobs.path(sha256), aside)
    return Repaired(aside, losses + [f"stored outputs lost: {len(damaged)}"] * bool(damaged))


def _threads(wreck: Wreck, store: Store, project: str) -> Iterator[str]:
    store.db.execute("CREATE TEMP TABLE found (id, thread, version, at, session, kind, body)")
    typed = (int, str, int, float, str, str, str)
    sound = (row for row in wreck.each("events") if tuple(map(type, row)) == typed)
    store.db.executemany("INSERT INTO found VALUES (?, ?, ?, ?, ?, ?, ?)", sound)
    store.db.execute("CREATE INDEX temp.in_order ON found (thread, version)")
    store.db.execute(
        "UPDATE sqlite_sequence SET seq = max(seq, (SELECT coalesce(max(id), 0) FROM found))"
        " WHERE name = 'events'"
    )
    projects: dict[str, str] = dict(wreck.rows("SELECT id, project FROM threads"))
    counts: dict[str, int] = dict(
        wreck.rows("SELECT thread, max(version) FROM events GROUP BY thread")
    )
    known = store.db.execute("SELECT thread, max(version) FROM found GROUP BY thread").fetchall()
    for thread_id, last in known:
        rows = store.db.execute(
            "SELECT * FROM found WHERE thread = ? ORDER BY version", (thread_id,)
        )
        kept = _replay(store, thread_id, rows, projects.get(thread_id, project))
        if (lost := max(last, counts.get(thread_id, 0)) - kept) > 0:
            with store.write(thread_id) as draft:
                draft.emit(ev.Degraded(f"a repair could not recover {lost} of its events"))
            yield f"thread {draft.thread.name}: events lost: {lost}"
    if gone := len(projects.keys() - dict(known).keys()):
        yield f"threads lost: {gone}"
    if not projects:
        yield "the list of threads could not be read, so more may be lost than is counted here"


def _replay(store: Store, thread_id: str, rows: Iterator[Row], project: str) -> int:
    """Writes the events that still apply, and gives their number."""
    thread, kept = EMPTY, 0
    for event_id, _, _, at, session, kind, body in rows:
        with contextlib.suppress(FocusaError, *UNSOUND):
            record = ev.Record(decode(ev.BY_NAME[kind], json.loads(body)), at, session)
            steps = _steps(thread_id, thread, record, project)
            for (event, _, said_in), after in steps:
                row = (event_id if event is record.event else None, thread_id, after.version, at)
                store.db.execute(
                    "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)",
                    (*row, said_in, type(event).__name__, to_json(encode(event))),
                )
                store.update_caches(thread_id, thread, after, event_id)
                thread = after
            kept += 1
    return kept


def _steps(
    thread_id: str, thread: Thread, record: ev.Record, project: str
) -> list[tuple[ev.Record, Thread]]:
    """The event, after stand-ins for the lost start of its thread or frame, which it needs."""
    event, before = record.event, list[ev.Event]()
    if not (thread.version or isinstance(event, ev.ThreadStarted)):
        before.append(ev.ThreadStarted(thread_id, project))
    if isinstance(event, ev.EntryAdded | ev.FrameCompleted | ev.FrameSuspended):
        frame = thread.frames.get(event.frame)
        if not frame:
            task = f"fx-{thread_id}.{event.frame[1:]}"
            before.append(ev.FramePushed(event.frame, "Recovered work", task))
        elif frame.status == "completed" or (
            frame.id != thread.active and not isinstance(event, ev.EntryAdded)
        ):
            before.append(ev.FrameResumed(frame.id))
    records = [*(ev.Record(each, record.at) for each in before), record]
    return [(each, thread := reduce(thread, each)) for each in records]


def _other_tables(wreck: Wreck, store: Store) -> Iterator[str]:
    remembered = memory.Memory({}, [])
    settled: dict[str, decrees.Settled] = {}

    def check(table: str, row: Row) -> None:
        if table == "memory":
            memory.replay([decode(memory.BY_NAME[row[3]], json.loads(row[4]))], remembered)
        elif table == "decrees":
            decree = decode(decrees.BY_NAME[row[3]], json.loads(row[4]))
            settled.setdefault(row[1], decrees.Settled(())).take(decree)

    for table in (*_LOGS[1:], "ticks", "dialogues", "dialogue_keys", "tokens"):
        kept, expected = 0, wreck.rows(f"SELECT count(*) FROM {table}")
        for row in wreck.each(table) if table in _LOGS else wreck.rows(f"SELECT * FROM {table}"):
            with contextlib.suppress(sqlite3.IntegrityError, *UNSOUND):
                check(table, row)
                store.db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
                kept += 1
        if expected != [(kept,)]:
            yield f"{table}: rows lost: {expected[0][0] - kept if expected else 'unknown'}"


def _give_up_blobs(store: Store) -> set[str]:
    damaged = set()
    for (thread_id,) in store.db.execute("SELECT id FROM threads").fetchall():
        for artifact in store.artifacts(thread_id).values():
            try:
                if not artifact.collected:
                    blobs.check(artifact.stored.sha256)
            except StoreUnusable:
                damaged.add(artifact.stored.sha256)
                with store.write(thread_id) as draft:
                    draft.emit(ev.ArtifactCollected(artifact.stored.id))
    return damaged
