"""Does the store's work on other threads, so that the loop only ever moves bytes."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

from focusa_wrap.core.errors import TooMany
from focusa_wrap.store import database
from focusa_wrap.store.log import Store

T = TypeVar("T")
# Reads of the state alone, which a live view must not wait for; reads that may fold a whole
# thread, and keep that in memory; and whatever writes or may take long.
Lane = Literal["state", "folds", "slow"]

THREADS: dict[Lane, int] = {"state": 1, "folds": 1, "slow": 4}
MOST_WAITING = 1000
CACHED_THREADS = 20


class Desk:
    def __init__(self) -> None:
        self._pools = {lane: ThreadPoolExecutor(count, lane) for lane, count in THREADS.items()}
        self._own = threading.local()
        self._waiting = 0

    async def do(self, job: Callable[[Store], T], lane: Lane = "slow") -> T:
        if self._waiting >= MOST_WAITING:
            raise TooMany(f"{MOST_WAITING} requests are waiting already")
        self._waiting += 1
        try:
            with database.explained():
                return await asyncio.wrap_future(self._pools[lane].submit(self._run, job, lane))
        finally:
            self._waiting -= 1

    def _run(self, job: Callable[[Store], T], lane: Lane) -> T:
        if not hasattr(self._own, "store"):
            self._own.store = Store(cached_threads=CACHED_THREADS)
            self._own.store.folds = {} if lane == "folds" else None
        return job(self._own.store)
