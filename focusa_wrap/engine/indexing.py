"""Keeps the search index up to date in the engine's quiet moments."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from focusa_wrap.core.errors import StoreUnusable
from focusa_wrap.store import database
from focusa_wrap.store.log import Store

if TYPE_CHECKING:
    from focusa_wrap.store.index import Index

STEP = 16_000  # bytes: a hook that arrives meanwhile waits a few milliseconds


class Indexer:
    def __init__(self) -> None:
        self._index: Index | None = None

    def step(self, store: Store, threads: Iterable[str]) -> bool:
        """Gives whether there was anything to do. What fails here is left to the next search."""
        from focusa_wrap.store.index import Index  # the first hook must not wait for it

        try:
            with database.explained():
                for thread_id in threads:
                    self._index = self._index or Index(store, wait_seconds=0)
                    if self._index.is_behind(thread_id):
                        self._index.step(thread_id, STEP)
                        return True
        except (StoreUnusable, OSError):
            self._index = None
        return False
