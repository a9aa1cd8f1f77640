"""Builds a sound store from what a damaged one still holds."""

import contextlib
import json
import os
import shutil
import sqlite3
from collections.abc import Container, Iterator
from typing import NamedTuple

from focusa_wrap.core import decrees, memory, mending
from focusa_wrap.core import events as ev
from focusa_wrap.core.codec import decode, encode, to_json
from focusa_wrap.core.errors import FocusaError, StoreUnusable
from focusa_wrap.core.state import EMPTY
from focusa_wrap.store import blobs, database, replacing
from focusa_wrap.store.home import home
from focusa_wrap.store.log import Store
from focusa_wrap.store.salvage import Row, Wreck
from focusa_wrap.store.verify import UNSOUND

# The logs, each with the kinds of its rows and their types. They are only ever added to.
_LOGS: dict[str, tuple[Container[str], tuple[type, ...]]] = {
    "events": (ev.BY_NAME, (int, str, int, float, str, str, str)),
    "memory": (memory.BY_NAME, (int, str, float, str, str)),
    "decrees": (decrees.BY_NAME, (int, str, float, str, str)),
}
# An old page could hold an outdated row of these, so they are read only the usual way.
_OTHERS = ("ticks", "dialogues", "dialogue_keys", "tokens", "audit")
_NAMES = {
    "memory": "changes to memory",
    "decrees": "changes to grants, constitutions or exports",
    "dialogues": "conversations of the proxy",
    "tokens": "tokens",
    "audit": "rows of the audit",
}


class Repaired(NamedTuple):
    aside: str  # the folder of the damaged store
    losses: list[str]
    harmed: list[str]  # the threads that lost events


class _Before(NamedTuple):
    """What the damaged store still says of itself."""

    projects: dict[str, str]
    versions: dict[str, int]
    counts: dict[str, list[Row]]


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
            before = _gather(wreck, store)
            harmed = dict(_threads(store, before, project))
            _other_logs(store)
            damaged = _give_up_blobs(store)
            losses = list(_losses(store, before, harmed, len(damaged)))
        aside = replacing.swap(staged, (os.path.relpath(blobs.path(b), home()) for b in damaged))
    return Repaired(aside, losses, list(harmed))


def _gather(wreck: Wreck, store: Store) -> _Before:
    """Puts each row of a log into a temporary table, and the other tables' rows in their place."""
    versions = wreck.rows("SELECT thread, version FROM snapshots")
    versions += wreck.rows("SELECT thread, max(version) FROM events GROUP BY thread")
    before = _Before(
        {row[0]: row[1] for row in wreck.rows("SELECT id, project FROM threads")},
        {name: version for name, version in versions if isinstance(version, int)},
        {table: wreck.rows(f"SELECT count(*) FROM {table}") for table in _NAMES},
    )
    last_ids = {row[0]: row[1] for row in wreck.rows("SELECT name, seq FROM sqlite_sequence")}
    for table in _OTHERS:
        for row in wreck.rows(f"SELECT * FROM {table}"):
            with contextlib.suppress(sqlite3.IntegrityError):
                _insert(store, table, row)
    for table in _LOGS:
        store.db.execute(f"CREATE TEMP TABLE found_{table} AS SELECT * FROM {table}")
        store.db.execute(f"CREATE UNIQUE INDEX temp.one_of_{table} ON found_{table} (id)")
    for row in wreck.every_row():
        for table, (kinds, types) in _LOGS.items():
            own = row[: len(types)]
            # SQLite stores a whole time as an integer.
            fits = all(
                type(v) is t or (t, type(v)) == (float, int)
                for v, t in zip(own, types, strict=True)
            )
            if fits and own[-2] in kinds:
                _insert(store, f"found_{table}", own, "OR IGNORE")
    for table in _LOGS:  # ids go on from where they were, since memory's items are named by them
        store.db.execute(
            f"INSERT INTO sqlite_sequence SELECT ?, max(ifnull(max(id), 0), ?) FROM found_{table}",
            (table, last if isinstance(last := last_ids.get(table), int) else 0),
        )
    return before


def _insert(store: Store, table: str, row: Row, on_conflict: str = "") -> None:
    store.db.execute(f"INSERT {on_conflict} INTO {table} VALUES ({','.join('?' * len(row))})", row)


def _threads(store: Store, before: _Before, project: str) -> Iterator[tuple[str, int]]:
    """Gives those that lost events, with how many."""
    store.db.execute("CREATE INDEX temp.in_order ON found_events (thread, version)")
    query = "SELECT thread, max(version) FROM found_events GROUP BY thread"
    for thread_id, last in store.db.execute(query).fetchall():
        query = "SELECT * FROM found_events WHERE thread = ? ORDER BY version"
        rows = store.db.execute(query, (thread_id,))
        kept = _replay(store, thread_id, rows, before.projects.get(thread_id, project))
        if kept and (lost := max(last, before.versions.get(thread_id, 0)) - kept) > 0:
            with store.write(thread_id) as draft:
                draft.emit(ev.Degraded(f"a repair could not recover {lost} of its events"))
            yield thread_id, lost


def _losses(store: Store, before: _Before, harmed: dict[str, int], outputs: int) -> Iterator[str]:
    for thread_id, lost in harmed.items():
        yield f"events of thread {store.read(thread_id).name}: {lost}"
    if gone := sum(not store.directory.thread(thread_id) for thread_id in before.projects):
        yield f"whole threads: {gone}"
    for table, name in _NAMES.items():
        (kept,) = store.db.execute(f"SELECT count(*) FROM {table}").fetchone()
        yield from (f"{name}: {had - kept}" for (had,) in before.counts[table] if had > kept)
    if outputs:
        yield f"stored outputs: {outputs}"
    if unknown := [name for table, name in _NAMES.items() if not before.counts[table]]:
        yield f"perhaps more, which can no longer be counted: {', '.join(unknown)}"


def _replay(store: Store, thread_id: str, rows: Iterator[Row], project: str) -> int:
    """Writes the events that still apply, and gives their number."""
    thread, kept = EMPTY, 0
    for event_id, _, _, at, session, kind, body in rows:
        with contextlib.suppress(FocusaError, *UNSOUND):
            record = ev.Record(decode(ev.BY_NAME[kind], json.loads(body)), at, session)
            steps = mending.steps(thread_id, thread, record, project)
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


def _other_logs(store: Store) -> None:
    remembered, settled = memory.Memory({}, []), dict[str, decrees.Settled]()
    for row in store.db.execute("SELECT * FROM found_memory ORDER BY id"):
        with contextlib.suppress(*UNSOUND):
            memory.replay([decode(memory.BY_NAME[row[3]], json.loads(row[4]))], remembered)
            _insert(store, "memory", row)
    for row in store.db.execute("SELECT * FROM found_decrees ORDER BY id"):
        with contextlib.suppress(*UNSOUND):
            decree = decode(decrees.BY_NAME[row[3]], json.loads(row[4]))
            settled.setdefault(row[1], decrees.Settled(())).take(decree)
            _insert(store, "decrees", row)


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
