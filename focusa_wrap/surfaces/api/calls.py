"""One request on its way to an operation: its input, its permission and its caller."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from focusa_wrap.core.errors import Forbidden, Invalid, NotFound, Refused
from focusa_wrap.engine import addressing, permissions
from focusa_wrap.engine.operations import Caller, Operation, Result, performing
from focusa_wrap.store.config import Config
from focusa_wrap.store.log import Store
from focusa_wrap.store.tokens import Token
from focusa_wrap.surfaces import schemas
from focusa_wrap.surfaces.api import access, apart, auditing, routes
from focusa_wrap.surfaces.api.desk import Desk, Lane

_OF_THE_STATE = ("status", "context", "frame list", "gate list", "gate scores", "events")
_SLOW = ("verify", "recall", "rehydrate", "artifact show")
LONGEST_QUICK_PAGE = 1000
_FLAGS = {"true": True, "1": True, "": True, "false": False, "0": False}


class Home(NamedTuple):
    """What the server was started with."""

    project: str
    config: Config
    run: str


def from_query(pairs: Iterable[tuple[str, str]], schema: schemas.Schema) -> Result:
    given: Result = {}
    for name, text in pairs:
        if name in given:
            raise Invalid(f"{name[:40]!r} is given twice")
        kind = schema["properties"].get(name, {}).get("type")
        is_number = kind == "integer" and text.isascii() and text.isdecimal() and len(text) < 20
        given[name] = int(text) if is_number else text
        if kind == "boolean":
            given[name] = _FLAGS.get(text.lower(), text)
    return schemas.checked(given, schema)


def from_json(body: bytes | str) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"that is not JSON: {error}") from None


@dataclass
class Call:
    """It is filled in as the request gets on, so that a denial can say how far it got."""

    home: Home
    desk: Desk
    store: Store  # the loop's own, for lookups by key
    near: str
    token: Token | None = None
    project: str = ""
    thread: str = ""
    action: str = ""
    asking: bool = False
    details: Result = field(default_factory=dict)

    @property
    def bearer(self) -> Token:
        assert self.token
        return self.token

    def address(self, given: Result) -> None:
        """Takes the project and the thread out of the arguments."""
        root, self.thread = given.pop("root", ""), given.pop("thread", "")
        self.project = access.project_for(
            self.store, self.bearer, root, self.near, self.home.project
        )

    def permit(self, op: Operation, given: Result, asking: bool = False) -> None:
        self.action, self.asking = op.name, asking or self.bearer.kind == "agent"
        try:
            permissions.check(self.bearer, op, given, self.asking)
        except Forbidden:
            self.details["scopes"] = permissions.any_of(op, given, self.asking)
            raise

    def caller(self, store: Store) -> Caller:
        named = self.thread and addressing.named(store.directory, self.project, self.thread)
        caller = Caller(store, self.home.config, self.project, named, agent=self.asking)
        return caller._replace(folder=self.project, run=self.home.run)

    async def read(self, op: Operation, given: Result) -> str:
        if any(param.name == "cursor" for param in op.params):
            given.setdefault("limit", routes.PAGE)
        slow = op.name in _SLOW or not 0 < given.get("limit", 1) <= LONGEST_QUICK_PAGE
        perform = apart.perform if given.get("grep") else performing.perform

        def job(store: Store) -> str:
            return json.dumps(perform(op, self.caller(store)._replace(in_hook=not slow), given))

        lane: Lane = "slow" if slow else "state" if op.name in _OF_THE_STATE else "folds"
        return await self.desk.do(job, lane)

    async def command(self, op: Operation, given: Result, about: Result) -> Result:
        if (
            self.bearer.kind == "agent"
            and about.get("agent_id", self.bearer.name) != self.bearer.name
        ):
            raise Forbidden(f"this token is for the agent {self.bearer.name}")
        for name in (p.name for p in op.params if p.path == "write" and given.get(p.name)):
            given[name] = os.path.realpath(os.path.join(self.project, given[name]))
            if os.path.commonpath([given[name], self.project]) != self.project:
                raise Refused(f"over the API, files are written only inside {self.project}")

        def job(store: Store) -> Result:
            caller = self._speaking_for(self.caller(store), about.get("session_id", ""))
            cited = tuple(about.get("evidence", ())[:20])
            caller = caller._replace(evidence=cited, confidence=about.get("confidence", 0.5))
            reason = about.get("reason", "")
            return auditing.carry_out(op, caller, given, self.bearer, reason, self.details)

        return await self.desk.do(job)

    def _speaking_for(self, caller: Caller, session_id: str) -> Caller:
        if not session_id:
            return caller
        directory = caller.store.directory
        row = directory.session(session_id) or directory.session(f"api-{session_id}")
        thread = row and caller.store.read(row.thread)
        session = row and thread and thread.project == self.project and thread.sessions.get(row.id)
        if not (row and session):
            raise NotFound(f"no session {session_id[:40]!r} in this project")
        if self.bearer.kind == "agent" and session.harness != self.bearer.name:
            raise Forbidden(f"this token is for the agent {self.bearer.name}")
        return caller._replace(thread=caller.thread or row.thread, session=row.id)
