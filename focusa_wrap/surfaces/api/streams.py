"""Server-sent events. Each reader has its own place in the log, so none can hold up another."""

import asyncio
import contextlib
from collections.abc import Callable
from functools import lru_cache

from aiohttp import web

from focusa_wrap.core.errors import TooMany
from focusa_wrap.store.feed import POLL_SECONDS, Feed
from focusa_wrap.store.log import Store

MOST_READERS = 500
KEEP_ALIVE_SECONDS = 15


class Streams:
    def __init__(self, store: Store) -> None:
        self._feed = Feed(store)
        self._moved = asyncio.Event()
        self._readers: set[asyncio.Task[object] | None] = set()
        self._watching: asyncio.Task[None] | None = None
        self._chunk = lru_cache(16)(self._chunk_after)  # readers that keep up want the same one

    def _poll(self) -> None:
        if self._feed.poll():
            self._chunk.cache_clear()
            self._moved.set()
            self._moved = asyncio.Event()

    async def _watch(self) -> None:
        """Nothing runs while nobody reads."""
        while self._readers:
            self._poll()
            await asyncio.sleep(POLL_SECONDS)

    def _chunk_after(self, event_id: int, project: str, thread_id: str) -> tuple[int, bytes]:
        last, events = self._feed.after(event_id, project, thread_id)
        return last, "".join(f"id: {n}\ndata: {event}\n\n" for n, event in events).encode()

    async def serve(
        self,
        request: web.Request,
        after: int | None,
        project: str,
        thread_id: str,
        is_allowed: Callable[[], bool],
    ) -> web.StreamResponse:
        if len(self._readers) >= MOST_READERS:
            raise TooMany(f"{MOST_READERS} streams are open already")
        self._poll()
        head, rest = self._feed.position
        cursor = head if after is None else min(after, head)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        self._readers.add(asyncio.current_task())
        if not self._watching or self._watching.done():
            self._watching = asyncio.create_task(self._watch())
        try:
            await response.prepare(request)
            # With an id, so that a reader who is cut off before any event misses none.
            await response.write(f"id: {cursor}\nevent: ready\ndata: {{}}\n\n".encode())
            while is_allowed():
                moved, position = self._moved, self._feed.position
                if cursor < position.head:
                    cursor, chunk = self._chunk(cursor, project, thread_id)
                elif rest != position.rest:
                    rest, chunk = position.rest, b"event: changed\ndata: {}\n\n"
                else:
                    chunk = b": still here\n\n"
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                            await moved.wait()
                        continue
                await response.write(chunk)
                await asyncio.sleep(0)  # one that is catching up lets the others have a turn
        except ConnectionError:
            pass
        finally:
            self._readers.discard(asyncio.current_task())
        return response

    def close(self) -> None:
        for reader in filter(None, self._readers):
            reader.cancel()
