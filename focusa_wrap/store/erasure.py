"""Deleting a thread or collecting its artifacts, so that the content is really gone from disk."""

from collections.abc import Iterable
from contextlib import closing

from focusa_wrap.core import events as ev
from focusa_wrap.store import audit, blobs
from focusa_wrap.store.database import wipe
from focusa_wrap.store.index import Index
from focusa_wrap.store.log import Store
from focusa_wrap.store.schema import CACHES


def _release(store: Store, artifacts: Iterable[ev.ArtifactRegistered]) -> int:
    """Remove the blobs that no thread holds any more. Gives the bytes freed."""
    freed = 0
    with store.transaction():  # under the write lock, or another thread could just take one up
        for stored in artifacts:
            if not store.holders(stored.id):
                blobs.remove(stored.sha256)
                freed += stored.size
    return freed


def collect(store: Store, by_thread: dict[str, list[ev.ArtifactRegistered]]) -> int:
    """Call it once their collection is logged. Gives the bytes freed."""
    freed = _release(store, [stored for each in by_thread.values() for stored in each])
    with closing(Index(store)) as index:
        index.erase((thread, stored.id) for thread, each in by_thread.items() for stored in each)
    return freed


def delete_thread(store: Store, thread_id: str) -> bool:
    """Gives False if another process's read kept old pages in a write-ahead log for now."""
    with store.transaction():
        artifacts = [artifact.stored for artifact in store.artifacts(thread_id).values()]
        for table in ("events", "dialogues", "dialogue_keys", *CACHES):
            store.db.execute(f"DELETE FROM {table} WHERE thread = ?", (thread_id,))
        for table in ("memory", "ticks"):
            store.db.execute(f"DELETE FROM {table} WHERE scope GLOB ?", (f"{thread_id}.*",))
        audit.forget_words(store, thread_id)
        store.db.execute("DELETE FROM threads WHERE id = ?", (thread_id,))
    _release(store, artifacts)
    with closing(Index(store)) as index:
        unindexed = index.erase([(thread_id, "")])
    return wipe(store.db) and unindexed
