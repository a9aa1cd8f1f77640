"""The event log. A write is one transaction: catch up, reduce, append."""

import json
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

from focusa_wrap.core import events as ev
from focusa_wrap.core.artifacts import Artifact, catalog
from focusa_wrap.core.codec import decode, encode, to_json
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.errors import StoreUnusable
from focusa_wrap.core.reducer import reduce
from focusa_wrap.core.state import EMPTY, Thread
from focusa_wrap.store import blobs, database, schema, snapshots
from focusa_wrap.store.directory import Directory
from focusa_wrap.store.schema import ABOUT_ARTIFACTS

_ABOUT_ONE = f"{ABOUT_ARTIFACTS} AND json_extract(body, '$.id') = ?"
_VERSION = attrgetter("version")


class Store:
    def __init__(self, wait_seconds: float = 10, cached_threads: int = 1, file: str = "") -> None:
        self.wait_seconds = wait_seconds
        self.db = database.connect(file or database.path(), wait_seconds, schema.migrate)
        self.directory = Directory(self.db)
        self.snapshots = snapshots.Snapshots(self.db)
        self._cached: dict[str, Thread] = {}
        self._most_cached = cached_threads
        self._past: deque[tuple[str, Thread]] = deque(maxlen=8)
        self.folds: dict[tuple[str, str], tuple[int, Any]] | None = None  # a server keeps them

    def close(self) -> None:
        self.db.close()

    def read(self, thread_id: str) -> Thread:
        thread, last = self._cached.get(thread_id, EMPTY), self.version(thread_id)
        if thread.version > last:  # it was deleted
            thread = EMPTY
        if last - thread.version >= snapshots.EVERY or thread is EMPTY:
            thread = max(thread, self.snapshots.newest(thread_id), key=_VERSION)
        for record in self.records(thread_id, thread.version) if thread.version < last else ():
            thread = reduce(thread, record)
        self._cache(thread_id, thread)
        return thread

    def _cache(self, thread_id: str, thread: Thread) -> None:
        self._cached.pop(thread_id, None)
        self._cached[thread_id] = thread
        if len(self._cached) > self._most_cached:
            del self._cached[next(iter(self._cached))]

    def read_at(self, thread_id: str, version: int) -> Thread:
        """As it was then."""
        seen = (old for name, old in self._past if name == thread_id and old.version <= version)
        thread = max(seen, key=_VERSION, default=EMPTY)
        if version - thread.version >= snapshots.EVERY:
            newest = self.snapshots.newest(thread_id)
            earlier = (
                newest if newest.version <= version else self.snapshots.waypoint(thread_id, version)
            )
            thread = max(thread, earlier, key=_VERSION)
        for record in self.records(thread_id, thread.version, "version <= ?", version):
            thread = reduce(thread, record)
        self._past.append((thread_id, thread))
        return thread

    def records(
        self, thread_id: str, after: int = 0, where: str = "1", *values: object, index: str = ""
    ) -> Iterator[ev.Record]:
        return (each for _, each in self.numbered(thread_id, after, where, *values, index=index))

    def record(self, thread_id: str, version: int) -> ev.Record:
        return next(self.records(thread_id, version - 1, "version <= ?", version))

    def newest(
        self, thread_id: str, where: str, count: int, last: int = 0, index: str = ""
    ) -> tuple[list[tuple[int, ev.Record]], int]:
        """So many up to version `last`, and the version of the one before. A 0 sets no bound."""
        where = f"{where} AND version <= {last:d}" if last else where
        query = (
            f"SELECT version FROM events {index and 'INDEXED BY'} {index}"
            f" WHERE thread = ? AND {where} ORDER BY version DESC LIMIT 1 OFFSET ?"
        )
        row = self.db.execute(query, (thread_id, count)).fetchone() if count else None
        older = row[0] if row else 0
        return list(self.numbered(thread_id, older, where, index=index)), older

    def numbered(
        self, thread_id: str, after: int = 0, where: str = "1", *values: object, index: str = ""
    ) -> Iterator[tuple[int, ev.Record]]:
        rows = self.db.execute(
            f"SELECT version, kind, body, at, session FROM events {index and 'INDEXED BY'} {index}"
            f" WHERE thread = ? AND version > ? AND {where} ORDER BY version",
            (thread_id, after, *values),
        )
        for version, kind, body, at, session in rows:
            try:
                yield version, ev.Record(decode(ev.BY_NAME[kind], json.loads(body)), at, session)
            except (KeyError, ValueError, TypeError) as error:
                raise StoreUnusable(
                    f"the store {database.path()} is corrupt:"
                    f" event {version} of thread {thread_id} cannot be read; {database.REPAIR}"
                ) from error

    def artifacts(self, thread_id: str) -> dict[str, Artifact]:
        return catalog({}, self.records(thread_id, where=ABOUT_ARTIFACTS, index="artifact_events"))

    def artifact(self, handle: str, thread_id: str) -> Artifact | None:
        return catalog({}, self.about_artifact(handle, thread_id)).get(handle)

    def about_artifact(self, handle: str, thread_id: str) -> Iterator[ev.Record]:
        return self.records(thread_id, 0, _ABOUT_ONE, handle, index="artifacts")

    def holders(self, handle: str) -> list[str]:
        """The threads that have this artifact."""
        query = f"SELECT DISTINCT thread FROM events WHERE {_ABOUT_ONE}"
        threads = [thread_id for (thread_id,) in self.db.execute(query, (handle,))]
        return [t for t in threads if (held := self.artifact(handle, t)) and not held.collected]

    def version(self, thread_id: str) -> int:
        query = "SELECT max(version) FROM events WHERE thread = ?"
        return int(self.db.execute(query, (thread_id,)).fetchone()[0] or 0)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the write lock. Nested uses join the outer one."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.db.commit()
        except BaseException:
            self._cached.clear()
            self.db.rollback()
            raise

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Whatever is written inside is undone."""
        with self.transaction():
            self.db.execute("SAVEPOINT trial")
            try:
                yield
            finally:
                self.db.execute("ROLLBACK TO trial")
                self._cached.clear()

    @contextmanager
    def write(self, thread_id: str, session_id: str = "") -> Iterator[Draft]:
        with self.transaction():
            before = self.read(thread_id)
            draft = Draft(thread_id, before, time.time(), session_id)
            yield draft
            if draft.records:
                self._append(before, draft)

    def _append(self, before: Thread, draft: Draft) -> None:
        for sha256, content in draft.blobs.items():
            blobs.put(sha256, content)
        self.db.executemany(
            "INSERT INTO events (thread, version, at, session, kind, body) VALUES (?,?,?,?,?,?)",
            (
                (draft.thread_id, n, at, session, type(event).__name__, to_json(encode(event)))
                for n, (event, at, session) in enumerate(draft.records, before.version + 1)
            ),
        )
        (place,) = self.db.execute("SELECT last_insert_rowid()").fetchone()
        self.update_caches(draft.thread_id, before, draft.thread, place)

    def update_caches(self, thread_id: str, before: Thread, after: Thread, place: int) -> None:
        self.directory.update(thread_id, before, after, place)
        self.snapshots.follow(thread_id, before, after)
        self._cache(thread_id, after)

    def new_thread(self, project: str, copy_of: str = "", up_to: int = 0) -> str:
        """A copy owns its events, so it stays whole whatever becomes of the original."""
        with self.transaction():
            while self.directory.thread(thread_id := os.urandom(3).hex()):
                pass
            if copy_of:
                self._copy(copy_of, thread_id, up_to)
            with self.write(thread_id) as draft:
                draft.emit(ev.ThreadStarted(thread_id, project, copy_of))
                for handle in self._collected_since(copy_of, up_to) if copy_of else ():
                    draft.emit(ev.ArtifactCollected(handle))
            if copy_of:
                self.snapshots.save(thread_id, draft.thread)
        return thread_id

    def _collected_since(self, thread_id: str, version: int) -> list[str]:
        where = f"{ABOUT_ARTIFACTS} AND kind = 'ArtifactCollected'"
        later = self.records(thread_id, version, where, index="artifact_events")
        return [event.id for event, _, _ in later if isinstance(event, ev.ArtifactCollected)]

    def version_at(self, thread_id: str, when: float) -> int:
        """An event that is dated after now came before the clock was set back."""
        query = "SELECT max(version) FROM events WHERE thread = ? AND (at <= ? OR at > ?)"
        return int(self.db.execute(query, (thread_id, when, time.time())).fetchone()[0] or 0)

    def _copy(self, original: str, copy: str, last: int) -> None:
        self.db.execute(
            "INSERT INTO events (thread, version, at, session, kind, body)"
            " SELECT ?, version, at, session, kind, body FROM events"
            " WHERE thread = ? AND version <= ? ORDER BY version",
            (copy, original, last),
        )
        self.snapshots.copy(original, copy, last)
