"""Focusa's part in one request and its reply. Whatever fails here, the request goes out."""

import asyncio
import contextlib
import json
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple, TypeVar

from focusa_wrap.context.reliability import Evidence
from focusa_wrap.core.state import Finding
from focusa_wrap.engine.clerk import Clerk
from focusa_wrap.harness.vetting import MALFORMED, vetted
from focusa_wrap.proxy import compaction, edits, windows
from focusa_wrap.proxy.conversations import Conversations, Sent
from focusa_wrap.proxy.dialects.common import Dialect, Json, Reply
from focusa_wrap.proxy.history import History
from focusa_wrap.store.log import Store

T = TypeVar("T")

LONGEST_REPLY = 16 * 2**20  # a longer one counts as cut off there
MOST_BACKLOG = 500
LONG_HISTORY = 10  # messages
PART = 100  # messages read in one transaction, so that other writers get their turn


def is_side_request(headers: Mapping[str, str]) -> bool:
    """A harness's request for a title or a summary is no turn of its conversation."""
    about = headers.get("x-codex-turn-metadata", "").replace(" ", "")
    by_codex = bool(about) and ('"request_kind":"turn"' not in about or '"thread_title"' in about)
    return by_codex or headers.get("x-claude-code-request-class") in ("auxiliary", "compaction")


def reply_in(dialect: Dialect, body: bytes) -> Reply:
    """Empty if it is none that can be read."""
    with contextlib.suppress(*MALFORMED):
        if body.lstrip()[:1] not in (b"{", b"["):
            return vetted(dialect.reply(list(_events(body))))
        whole = json.loads(body)
        return vetted(dialect.reply(whole if isinstance(whole, list) else [whole]))
    return Reply()


def _events(stream: bytes) -> Iterator[Json]:
    """A stream may be cut anywhere, and an event that cannot be read costs only itself."""
    for event in stream.replace(b"\r\n", b"\n").split(b"\n\n"):
        data = b"\n".join(line[5:] for line in event.split(b"\n") if line.startswith(b"data:"))
        if data.lstrip()[:1] == b"{":
            with contextlib.suppress(ValueError, RecursionError):
                yield json.loads(data)


async def _in_time(job: Future[T], deadline: float) -> T:
    waited = asyncio.wrap_future(job)
    waited.add_done_callback(lambda done: done.cancelled() or done.exception())
    await asyncio.wait([waited], timeout=deadline)
    # Once begun it must be seen through, or it would log an edit that was never sent.
    if job.cancel():
        raise TimeoutError
    return await waited


class Held(NamedTuple):
    """A request whose reply is checked before the client sees it."""

    history: History
    sent: Sent
    evidence: Evidence


class Exchange:
    def __init__(self, clerk: Clerk, conversations: Conversations, history: History) -> None:
        self._clerk, self._conversations, self._history = clerk, conversations, history
        self._dialect, self._model = history.dialect, history.model
        self._sent: Future[Sent] | None = None
        self.held: Held | None = None
        self._reply = bytearray()
        self._began = time.monotonic()

    async def body(self, ask: compaction.Ask, deadline: float) -> bytes:
        history = self._history
        del self._history  # a long stream must not keep its request in memory
        plan = None
        with contextlib.suppress(Exception):
            plan = await self._planned(history, ask, deadline)
        with contextlib.suppress(Exception):
            plan = plan or self._conversations.as_before(history)
            return edits.applied(history, plan) if plan else history.body
        return history.body

    async def _planned(
        self, history: History, ask: compaction.Ask, deadline: float
    ) -> edits.Plan | None:
        clerk, conversations = self._clerk, self._conversations
        plan = conversations.quick(history)
        if clerk.backlog >= MOST_BACKLOG:  # the next request brings it all again
            return plan
        advance = partial(conversations.advance, history=history, ask=ask)
        if not plan:
            with contextlib.suppress(TimeoutError):
                return await self._decided(history, advance, deadline)
        self._sent = clerk.do(partial(advance, may_edit=False), urgent=False)
        return plan

    async def _decided(
        self, history: History, advance: Callable[..., Sent], deadline: float
    ) -> edits.Plan:
        if len(history) > LONG_HISTORY:
            greeting = self._clerk.do(partial(self._conversations.greet, history=history))
            if greeted := await _in_time(greeting, deadline):
                read = partial(
                    self._conversations.read_part, history=history, dialogue=greeted.dialogue
                )
                for end in range(PART, len(history), PART):
                    self._clerk.do(partial(read, part=range(end - PART, end)), urgent=False)
                    greeted = greeted._replace(seen=end)
                self._sent = self._clerk.do(
                    partial(advance, may_edit=False, greeted=greeted), urgent=False
                )
                return edits.plan(history, greeted.dialogue)
        self._sent = self._clerk.do(partial(advance, may_edit=True))
        sent = await _in_time(self._sent, deadline)
        self.held = Held(history, sent, sent.evidence) if sent.evidence else None
        return sent.plan

    def retried(
        self,
        held: Held,
        found: list[Finding],
        unused: list[Reply],
        added: tuple[tuple[int, str], ...],
    ) -> None:
        self._clerk.do(
            lambda store: self._conversations.retried(store, held.sent, found, unused, added)
        )

    def received(self, chunk: bytes) -> None:
        if len(self._reply) <= LONGEST_REPLY:
            self._reply += chunk

    def ended(self, status: int) -> None:
        body, sent, latency = bytes(self._reply), self._sent, time.monotonic() - self._began
        if status in (400, 413) and (window := windows.stated_in(body)):
            self._conversations.stated_windows[self._model] = window

        def note(store: Store) -> None:
            if not sent or sent.cancelled() or sent.exception():
                return
            reply = reply_in(self._dialect, body) if status == 200 else Reply()
            if status == 200:
                self._conversations.answered(store, sent.result(), reply, latency)
            if not reply.complete:
                self._conversations.failed(store, sent.result())

        self._clerk.do(note)
