"""Every command is on record before it is carried out, and every denial soon after."""

import asyncio
import contextlib
import json
import os
import sqlite3
import time
from collections import Counter

from focusa_wrap.context import secrets
from focusa_wrap.context.excerpts import one_line
from focusa_wrap.core.errors import FocusaError, Refused, describe
from focusa_wrap.engine.operations import Caller, Operation, Result, performing
from focusa_wrap.store import audit
from focusa_wrap.store.log import Store
from focusa_wrap.store.tokens import Token
from focusa_wrap.surfaces.api.desk import Desk
from focusa_wrap.surfaces.api.routes import POSTED

PAUSE_SECONDS = 0.5  # between writes of denials, so that a flood leaves the lock to sessions


def _excerpt(text: str) -> str:
    return one_line(secrets.clean(text, secrets.in_environment(os.environ)), 500)


def carry_out(
    op: Operation, caller: Caller, given: Result, token: Token, reason: str, details: Result
) -> Result:
    """`details` gets the command's id, for an error's sake."""
    store = caller.store
    shown = {"session_id": given["session_id"]} if op.name in POSTED else given
    row = audit.Row(0, time.time(), token.id, caller.project, op.name, "started")
    row = row._replace(thread=caller.thread_id(), reason=_excerpt(reason))
    row = audit.save(store, row._replace(given=_excerpt(json.dumps(shown, ensure_ascii=False))))
    details["command_id"] = row.id
    audit.follow_writes(store)
    try:
        result = performing.perform(op, caller, given)
        proposal = result.get("proposal", {}).get("id", "")
        row = row._replace(status="pending" if proposal else "succeeded", proposal=proposal)
        row = row._replace(message=_excerpt(result.get("message", "")))
        return {"command_id": row.id, "status": row.status, "root": row.project, "result": result}
    except Exception as error:
        status = audit.DENIED if isinstance(error, Refused) else "failed"
        row = row._replace(status=status, message=_excerpt(describe(error)))
        raise
    finally:
        with contextlib.suppress(sqlite3.Error):  # it stays "started", and the outcome is told
            audit.save(store, audit.with_writes(store, row))


class Denials:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._counted = Counter[audit.Row]()
        self._writing: asyncio.Task[None] | None = None

    def note(self, token: Token | None, project: str, action: str, error: FocusaError) -> None:
        """Nothing that a stranger wrote is kept."""
        who = (token.id, token.project or project, action) if token else ("", "", "")
        self._counted[audit.Row(0, 0, *who, audit.DENIED, _excerpt(str(error)))] += 1
        if not self._writing or self._writing.done():
            self._writing = asyncio.create_task(self._write())

    async def _write(self) -> None:
        while self._counted:
            with contextlib.suppress(FocusaError):  # then they are still counted, for next time
                await self.flush()
            await asyncio.sleep(PAUSE_SECONDS)

    async def flush(self) -> None:
        def write(store: Store) -> None:
            with store.transaction():
                for row, times in counted.items():
                    audit.deny(store, row._replace(at=time.time(), times=times))

        counted, self._counted = self._counted, Counter()
        try:
            if counted:
                await self._desk.do(write)
        except FocusaError:
            self._counted += counted
            raise
