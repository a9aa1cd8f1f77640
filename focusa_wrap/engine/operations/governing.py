"""What the operations of governance have in common."""

import re
from collections.abc import Sequence

from focusa_wrap.core.decrees import Decree, Settled
from focusa_wrap.core.errors import Invalid
from focusa_wrap.engine import accounts
from focusa_wrap.engine.operations import Caller, Param, Result
from focusa_wrap.engine.operations.paging import page
from focusa_wrap.engine.remembering import project_scope
from focusa_wrap.governance.account import Cite
from focusa_wrap.governance.evidence import Evidence, gathered
from focusa_wrap.store import decrees

AGENT = Param("agent", "option", "Such as claude or codex; by default the one used last.")
PROJECT = Param("project", "flag", "All of this project's threads.")


def settled(caller: Caller) -> Settled:
    return decrees.read(caller.store, project_scope(caller.project))


def decree(caller: Caller, what: Decree) -> None:
    decrees.append(caller.store, project_scope(caller.project), what)


def agent_of(caller: Caller, given: str) -> str:
    if given and not re.fullmatch(r"[\w.-]{1,40}", given):
        raise Invalid("an agent's name is that of its harness, such as claude")
    if given:
        return given.lower()
    recent = (row.id for row in caller.store.directory.threads(caller.project, 20))
    for thread_id in filter(None, (caller.thread_id(), *recent)):
        if session := caller.viewer(caller.store.read(thread_id)):
            return session.harness
    raise Invalid("no session has run here yet; name the agent, as in --agent claude")


def evidence(caller: Caller, project: bool = True) -> Evidence:
    if project:
        return gathered(accounts.of_project(caller.store, caller.project))
    return gathered([accounts.of_thread(caller.store, caller.thread_id())])


def cited(citations: Sequence[Cite], limit: int, cursor: int) -> Result:
    shown, paging = page(citations, limit, cursor)
    return paging | {"citations": [cite._asdict() for cite in shown]}
