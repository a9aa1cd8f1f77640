"""Does the store's work on other threads, so that the loop only ever moves bytes."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

from focusa_wrap.core.errors import TooMany
from focusa_wrap.store import database
from focusa_wrap.store.log import Store

T = TypeVar("T")

MOST_WAITING = 1000
CACHED_THREADS = 200


class Desk:
    def __init__(self) -> None:
        self._reader = ThreadPoolExecutor(1, "reader")
        self._others = ThreadPoolExecutor(4, "writer")
        self._store: Store | None = None
        self._waiting = 0

    async def quickly(self, job: Callable[[Store], T]) -> T:
        """For a read that waits for nothing. It has what the reads before it worked out."""

        def run() -> T:
            if not self._store:
                self._store = Store(cached_threads=CACHED_THREADS)
                self._store.folds = {}
            return job(self._store)

        return await self._on(self._reader, run)

    async def slowly(self, job: Callable[[Store], T]) -> T:
        """On a connection of its own."""

        def run() -> T:
            with closing(Store()) as store:
                return job(store)

        return await self._on(self._others, run)

    async def _on(self, pool: ThreadPoolExecutor, run: Callable[[], T]) -> T:
        if self._waiting >= MOST_WAITING:
            raise TooMany(f"{MOST_WAITING} requests are waiting already")
        self._waiting += 1
        try:
            with database.explained():
                return await asyncio.wrap_future(pool.submit(run))
        finally:
            self._waiting -= 1
