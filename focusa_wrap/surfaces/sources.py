"""Where the CLI, the TUI and the tray get their answers: this machine's store, or a server."""

import json
import os
import time
from collections.abc import Iterator
from typing import Protocol

from focusa_wrap.engine import addressing
from focusa_wrap.engine.operations import Caller, Operation, Result, performing
from focusa_wrap.store import database
from focusa_wrap.store.log import Store
from focusa_wrap.surfaces import callers


class Source(Protocol):
    """It is for the thread of execution that opened it."""

    place: str  # the server's address; empty for this machine

    def perform(self, op: Operation, given: Result, thread: str = "") -> Result: ...

    def follow(self, thread: str = "", after: int | None = None) -> Iterator[Result]:
        """Each event as it is written. An empty one comes first, and for any other change."""

    def close(self) -> None: ...


class Local:
    place = ""

    def __init__(self, lasting: bool = False) -> None:
        with database.explained():
            self._store = Store()
            self._store.folds = {} if lasting else None
            self._caller = callers.caller_for(self._store, "")

    def close(self) -> None:
        self._store.close()

    def _for(self, thread: str) -> Caller:
        if not thread:
            return self._caller
        with database.explained():
            named = addressing.named(self._store.directory, self._caller.project, thread)
        return self._caller._replace(thread=named)

    def perform(self, op: Operation, given: Result, thread: str = "") -> Result:
        return performing.perform(op, self._for(thread), given)

    def follow(self, thread: str = "", after: int | None = None) -> Iterator[Result]:
        from focusa_wrap.store.feed import POLL_SECONDS, Feed

        with database.explained():
            feed, thread_id = Feed(self._store), thread and self._for(thread).thread
            head, rest = feed.position
            cursor = head if after is None else min(after, head)
            yield {}
            while True:
                while cursor < feed.position.head:
                    cursor, events = feed.after(cursor, self._caller.project, thread_id)
                    yield from (json.loads(event) for _, event in events)
                if rest != feed.position.rest:
                    rest = feed.position.rest
                    yield {}
                while not feed.poll():
                    time.sleep(POLL_SECONDS)


def server_url() -> str:
    """Inside a wrapped harness there is none: the agent must not borrow the user's token."""
    url = os.environ.get("FOCUSA_API_URL", "").strip()
    return "" if url and callers.is_in_a_wrap() else url


def opened(lasting: bool = False) -> Source:
    """One that is `lasting` keeps what it has worked out, for its next read."""
    if url := server_url():
        from focusa_wrap.surfaces.api.client import Remote

        return Remote(url)
    return Local(lasting)
