"""What is worked out from a whole thread. It is kept, so that a read takes only what is new."""

import contextlib
import io
import pickle
import sqlite3
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar, cast

from focusa_wrap.core.events import Record
from focusa_wrap.store.log import Store
from focusa_wrap.store.snapshots import SHAPE

T = TypeVar("T")

SAVED_AFTER = 300  # new events, at least; saving takes time in step with all of them
SAVED_SHARE = 100
MOST_IN_MEMORY = 4000
_PURE = ("focusa_wrap.core.", "focusa_wrap.context.", "focusa_wrap.governance.")


class Stretch(NamedTuple):
    """The events that a fold has not taken yet."""

    store: Store
    thread: str
    after: int
    last: int

    def numbered(self, where: str, index: str = "") -> Iterator[tuple[int, Record]]:
        bounded = f"version <= ? AND {where}"
        return self.store.numbered(self.thread, self.after, bounded, self.last, index=index)

    def records(self, where: str, index: str = "") -> Iterator[Record]:
        return (record for _, record in self.numbered(where, index))


class _Unpickler(pickle.Unpickler):
    """Builds only classes that do no I/O, whoever wrote the store."""

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(_PURE):
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(name)


def folded(
    store: Store,
    thread_id: str,
    name: str,
    begin: Callable[[], T],
    take: Callable[[T, Stretch], object],
) -> T:
    """`take` changes in place what `begin` gave. The caller must not."""
    # A transaction may yet be undone, so nothing is kept from inside one.
    keeps = not store.db.in_transaction
    held = store.folds if keeps and store.folds is not None else {}
    key = (thread_id, name)
    version, state = held.pop(key) if key in held else _load(store, thread_id, name, begin)
    last = store.version(thread_id)
    if last > version:
        take(state, Stretch(store, thread_id, version, last))
    if keeps and last - version >= max(SAVED_AFTER, last // SAVED_SHARE):
        _save(store, thread_id, name, last, state)
    held[key] = (last, state)
    if len(held) > MOST_IN_MEMORY:
        del held[next(iter(held))]
    return cast(T, state)


def _load(store: Store, thread_id: str, name: str, begin: Callable[[], T]) -> tuple[int, T]:
    query = "SELECT version, state FROM folds WHERE thread = ? AND name = ? AND shape = ?"
    row = store.db.execute(query, (thread_id, name, SHAPE)).fetchone()
    with contextlib.suppress(Exception):  # a damaged pickle raises anything, and is only a cache
        if row:
            return row[0], _Unpickler(io.BytesIO(row[1])).load()
    return 0, begin()


def _save(store: Store, thread_id: str, name: str, version: int, state: object) -> None:
    """A read neither waits for a writer nor needs to be one."""
    row = (name, SHAPE, version, pickle.dumps(state, 5), thread_id)
    store.db.execute("PRAGMA busy_timeout = 0")
    with contextlib.suppress(sqlite3.OperationalError):
        # By way of `threads`, so that one which was deleted meanwhile leaves nothing behind.
        store.db.execute("REPLACE INTO folds SELECT id, ?, ?, ?, ? FROM threads WHERE id = ?", row)
    store.db.execute(f"PRAGMA busy_timeout = {round(store.wait_seconds * 1000)}")
