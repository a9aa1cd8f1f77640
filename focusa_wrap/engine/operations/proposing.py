"""A change that is asked for: it is tried out, scored, and passes only where a rule lets it."""

import contextlib
import os
import time
from typing import Literal

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.core import events as ev
from focusa_wrap.core import stack
from focusa_wrap.core.errors import Invalid, Refused
from focusa_wrap.core.reducer import pending_proposal
from focusa_wrap.core.state import Proposal, Role, Thread
from focusa_wrap.engine.operations import Caller, Operation, Result, named, performing
from focusa_wrap.engine.remembering import project_scope
from focusa_wrap.governance import resolution
from focusa_wrap.store import decrees
from focusa_wrap.store.directory import is_live


def role_of(caller: Caller, thread: Thread) -> Role:
    session = thread.sessions.get(caller.session)
    live = filter(is_live, thread.sessions.values())
    return resolution.role(session, live) if session else "background" if caller.agent else "active"


def is_not_in_the_lead(op: Operation, caller: Caller) -> bool:
    return bool(resolution.target(op.name)) and role_of(caller, caller.read()[1]) != "active"


def propose(op: Operation, caller: Caller, arguments: dict[str, str]) -> Result:
    with caller.store.trial():
        performing.carry_out(op, caller, arguments)  # refuse now what could not be accepted
    words = (
        value if param.is_bare else f"{param.shown} {value * (param.kind != 'flag')}"
        for param in op.params
        if (value := arguments[param.name])
    )
    # The summary is what the user accepts, so it leaves nothing out.
    summary = one_line(" ".join([op.name, *words]), 4 * performing.LONGEST_TEXT)
    with performing.changing(caller) as draft:
        thread, role = stack.as_resumed(draft.thread), role_of(caller, draft.thread)
        if role == "observer":
            raise Refused("this session only observes; `focusa attachment role` changes that")
        proposal = Proposal(
            thread.next_id("p"),
            caller.voice,
            summary,
            op.name,
            arguments,
            draft.thread.active,
            session=caller.session,
            window=resolution.window_for(thread, op.name, draft.at),
            evidence=resolution.valid(thread, caller.evidence),
        )
        merit = resolution.merit(thread, proposal, role, caller.confidence if caller.agent else 1)
        proposal = proposal._replace(merit=round(merit, 4))
        draft.emit(ev.ProposalMade(proposal))
    caller, why = caller._replace(thread=draft.thread_id), ""
    if not caller.agent or _is_granted(caller, thread, op.name):
        passed, why = _settle(caller, proposal, thread)
        if passed:
            return performing.followed_up(caller, passed)
    speaks = " Inside a wrapped harness this command speaks for the agent."
    speaks *= caller.agent and not caller.run
    message = (
        f"Proposed as {proposal.id}; nothing has changed yet{f', since {why}' * bool(why)}.{speaks}"
        f" The user can type `/focusa accept {proposal.id}`."
    )
    if unknown := [name for name in caller.evidence if name not in proposal.evidence]:
        message += f" Not counted as evidence: {one_line(' '.join(unknown), 80)}."
    return {"message": message, "proposal": proposal._asdict(), "thread": draft.thread_id}


def _is_granted(caller: Caller, thread: Thread, operation: str) -> bool:
    """A grant is for a harness, so it holds only where a session says which is asking."""
    if not (session := thread.sessions.get(caller.session)):
        return False
    settled = decrees.read(caller.store, project_scope(caller.project))
    if not (grant := settled.grant(session.harness, time.time())):
        return False
    from focusa_wrap.governance import autonomy  # slow to load, and seldom needed

    inside = os.path.commonpath([caller.folder or caller.project, grant.scope]) == grant.scope
    return inside and operation in autonomy.passes(grant.level)


def _wait(until: float) -> None:
    time.sleep(max(0, until - time.time()))


def _settle(caller: Caller, proposal: Proposal, seen: Thread) -> tuple[Result | None, str]:
    """Its result if it has passed, or else why not."""
    store, is_shared = caller.store, sum(map(is_live, seen.sessions.values())) > 1
    if is_shared and resolution.target(proposal.operation) and not caller.in_hook:
        _wait(proposal.window + resolution.WINDOW)
    with store.transaction():
        thread = stack.as_resumed(store.read(caller.thread))
        status = next((p.status for p in thread.proposals if p.id == proposal.id), "gone")
        if status != "pending":
            raise Refused(f"{proposal.id} was {status} while it waited for other sessions' word")
        if caller.agent and not _is_harmless(caller, proposal, thread):
            return None, "it would change the rules in force or the user's own words"
        if why := resolution.loses(thread, proposal):
            return None, why
        if not caller.agent:
            return accept(caller, proposal.id, "window"), ""
        result = accept(caller, proposal.id, "grant")
    return result | {"message": f"Passed under the user's grant. {result['message']}"}, ""


def _is_harmless(caller: Caller, proposal: Proposal, before: Thread) -> bool:
    from focusa_wrap.governance.autonomy import spares_the_user

    with caller.store.trial(), contextlib.suppress(Invalid):  # if it no longer can be done
        accept(caller, proposal.id, "grant")
        return spares_the_user(before, caller.store.read(caller.thread), proposal.operation)
    return True


def accept(caller: Caller, proposal_id: str, by: Literal["user", "grant", "window"]) -> Result:
    with caller.store.transaction():
        with performing.changing(caller) as draft:
            proposal = pending_proposal(draft.thread, proposal_id)
            about_frame = proposal.operation in ("frame pop", "frame suspend")
            if about_frame and proposal.frame != draft.thread.active:
                raise Invalid(
                    f"{proposal_id} is about frame {proposal.frame},"
                    " which is no longer the active one"
                )
            for rival in resolution.rivals(draft.thread, proposal):
                if rival.status == "pending":
                    draft.emit(ev.ProposalResolved(rival.id, False, "window"))
            draft.emit(ev.ProposalResolved(proposal_id, True, by))
        op = named(proposal.operation)
        voice: Literal["user", "agent"] = "agent" if proposal.source == "agent" else "user"
        voiced = caller._replace(thread=draft.thread_id, session=proposal.session, voice=voice)
        return performing.carry_out(op, voiced, proposal.arguments)
