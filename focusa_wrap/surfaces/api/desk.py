"""Does the store's work on other threads, so that the loop only ever moves bytes."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from focusa_wrap.core.errors import TooMany
from focusa_wrap.store import database
from focusa_wrap.store.log import Store

T = TypeVar("T")

MOST_WAITING = 1000
CACHED_THREADS = 20


class Desk:
    def __init__(self) -> None:
        self._reader = ThreadPoolExecutor(1, "reader")
        self._others = ThreadPoolExecutor(4, "writer")
        self._own = threading.local()
        self._waiting = 0

    async def quickly(self, job: Callable[[Store], T]) -> T:
        """For a read that waits for nothing. It has what the reads before it worked out."""
        return await self._on(self._reader, job)

    async def slowly(self, job: Callable[[Store], T]) -> T:
        return await self._on(self._others, job)

    def _run(self, pool: ThreadPoolExecutor, job: Callable[[Store], T]) -> T:
        if not hasattr(self._own, "store"):
            self._own.store = Store(cached_threads=CACHED_THREADS)
            self._own.store.folds = {} if pool is self._reader else None
        return job(self._own.store)

    async def _on(self, pool: ThreadPoolExecutor, job: Callable[[Store], T]) -> T:
        if self._waiting >= MOST_WAITING:
            raise TooMany(f"{MOST_WAITING} requests are waiting already")
        self._waiting += 1
        try:
            with database.explained():
                return await asyncio.wrap_future(pool.submit(self._run, pool, job))
        finally:
            self._waiting -= 1
