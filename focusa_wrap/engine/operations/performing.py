"""Carries an operation out for a caller: checks its input, and finds the thread that it means."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from focusa_wrap.context import secrets
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.errors import Conflict, Invalid, Refused
from focusa_wrap.core.state import PROXY, Thread
from focusa_wrap.engine import addressing, beads
from focusa_wrap.engine.operations import Caller, Operation, Param, Result
from focusa_wrap.store import database
from focusa_wrap.store.directory import is_live

LONGEST_TEXT = 2000
LARGEST_NUMBER = 10**12
# No agent does these, under any name: each operation behind one is the owner's, or only proposed.
PROHIBITED = (
    "set_focus_state",
    "modify_lineage",
    "write_reference",
    "activate_constitution",
    "escalate_autonomy",
    "approve_export",
)


def refuse_prohibited(request: str) -> None:
    name = re.sub(r"[ -]", "_", request.lower().removeprefix("focusa."))
    for action in filter(name.startswith, PROHIBITED):
        raise Refused(f"{action} is prohibited for an agent; only the user can do that")


def perform(op: Operation, caller: Caller, arguments: dict[str, Any]) -> Result:
    if caller.agent and op.scope == "owner":
        raise Refused(f"`{op.name}` is for the user, with /focusa or from another terminal")
    caller = caller._replace(voice="agent" if caller.agent else "user")
    for param in op.params:
        if param.kind == "number" and (arguments.get(param.name) or 0) > LARGEST_NUMBER:
            raise Invalid(f"{param.shown} is at most {LARGEST_NUMBER:,}")
    with database.explained():
        if op.scope in ("read", "owner"):
            for param in op.params:
                _refuse_other_choice(param, arguments.get(param.name) or "")
            return op.handler(caller, **arguments)
        checked = {param.name: _checked(param, arguments.get(param.name)) for param in op.params}
        if checked.get("task") and _calls_bd(caller):
            beads.refuse_unknown(caller.project, checked["task"])
        if op.scope not in ("report", "free") and (caller.agent or caller.session):
            from focusa_wrap.engine.operations import proposing  # which builds on this module

            if caller.agent or proposing.is_not_in_the_lead(op, caller):
                return proposing.propose(op, caller, checked)
        current = op.name == "frame push" and caller.thread_id()
        result = followed_up(caller, carry_out(op, caller, checked))
        if current and current != result["thread"] and not caller.read()[1].sessions:
            fresh = "This is a fresh thread, for the next session. --thread pushes onto an old one."
            result["note"] = f"{fresh}\n{result.get('note', '')}".strip()
        return result


@contextmanager
def changing(caller: Caller, pushing: bool = False, session: str = "") -> Iterator[Draft]:
    """A draft of the thread that a change is meant for."""
    with (
        caller.store.transaction(),
        caller.store.write(_thread_to_change(caller, pushing), session) as draft,
    ):
        addressing.refuse_archived(draft.thread)
        draft.has_tracker, draft.voice = beads.in_use(caller.project), caller.voice
        yield draft


def carry_out(op: Operation, caller: Caller, checked: dict[str, str]) -> Result:
    arguments = {
        p.name: bool(checked.get(p.name)) if p.kind == "flag" else checked.get(p.name, "")
        for p in op.params
    }
    if op.scope in ("asked", "free"):
        return op.handler(caller, **arguments)
    # What the agent reports is part of its conversation, and so no news to it.
    session = (caller.session or "agent") * (op.scope == "report" and caller.agent)
    with changing(caller, op.name == "frame push", session) as draft:
        draft.wake()
        return op.handler(draft, **arguments) | {"thread": draft.thread_id}


def _calls_bd(caller: Caller) -> bool:
    return not (caller.in_hook or caller.agent) and beads.in_use(caller.project)


def followed_up(caller: Caller, result: Result) -> Result:
    """With word of where the change went, and of the tracker."""
    if caller.agent or not (thread_id := result.get("thread")):
        return result
    notes = [_whereabouts(caller.store.read(thread_id))]
    if _calls_bd(caller):
        notes.append(_update_beads(caller, thread_id, result))
    return result | {"note": "\n".join(filter(None, notes))}


def _update_beads(caller: Caller, thread_id: str, result: Result) -> str:
    if waiting := beads.deliver(caller.store, caller.project):
        return f"Beads is not up to date ({waiting}). The update is kept for later."
    if isinstance(result.get("frame"), dict):
        frame = caller.store.read(thread_id).frames.get(result["frame"]["id"])
        result["frame"]["task"] = frame.task if frame else result["frame"]["task"]
        return f"Beads issue: {result['frame']['task']}"
    return ""


def _checked(param: Param, value: Any) -> str:
    if param.kind == "flag":
        return "yes" * bool(value)
    if param.kind == "repeated" and not isinstance(value, str):
        if not all(each.strip() for each in value or ()):
            raise Invalid(f"{param.shown} is empty")
        value = "\n".join(value or ())
    if value and len(value) > LONGEST_TEXT:
        raise Invalid(f"{param.name} is {len(value)} characters long; the limit is {LONGEST_TEXT}")
    text = secrets.clean(value or "", secrets.in_environment(os.environ)).strip()
    if not text and param.kind in ("argument", "words"):
        raise Invalid(f"{param.name} is empty")
    if param.name == "task" and not re.fullmatch(r"(\w\S{0,99})?", text):
        raise Invalid("a task's id is one word")
    _refuse_other_choice(param, text)
    return text


def _refuse_other_choice(param: Param, text: str) -> None:
    if param.choices and text not in param.choices and (text or param.ask):
        raise Invalid(f"{param.shown} must be one of {', '.join(param.choices)}")


def _thread_to_change(caller: Caller, pushing: bool) -> str:
    if caller.thread:
        return caller.thread
    live = caller.store.directory.live(caller.project)
    relayed = {row.thread for row in live if row.run.startswith(PROXY)}  # these never say goodbye
    live = [row for row in live if row.thread not in relayed]
    threads = {row.thread for row in live if row.attended} or {row.thread for row in live}
    if len(threads) > 1:
        names = ", ".join(sorted(threads))
        raise Conflict(f"several sessions are live here; say which with --thread ({names})")
    thread_id, thread = caller.read()
    finished = (
        thread.sessions and thread_id not in threads | relayed and not thread.has_pushed_frame
    )
    if not thread_id or (finished and pushing):
        return caller.store.new_thread(caller.project)
    return thread_id


def _whereabouts(thread: Thread) -> str:
    if (
        not thread.sessions
        or thread.has_pushed_frame
        or any(map(is_live, thread.sessions.values()))
    ):
        return ""
    return (
        f"No session is live on thread {thread.name}, and a new session starts a fresh one."
        f" To go on with this one, resume it or run `focusa wrap --thread {thread.name} claude`."
    )
