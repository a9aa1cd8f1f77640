"""Reads on a thread of its own, so that the screen never waits for the store or the network."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from focusa_wrap.engine import operations, permissions
from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces import sources
from focusa_wrap.surfaces.tui.rows import Read

T = TypeVar("T")


class Reader:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "reader")
        self._source: sources.Source | None = None

    async def __call__(self, thread: str, job: Callable[[Read], T]) -> T:
        def read(name: str, /, **given: Any) -> Result:
            op = operations.named(name)
            assert not permissions.writes(op, given)
            self._source = self._source or sources.opened(lasting=True)
            return self._source.perform(op, given, thread)

        return await asyncio.wrap_future(self._pool.submit(job, read))
