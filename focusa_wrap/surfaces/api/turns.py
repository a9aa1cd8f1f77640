"""For an adapter of one's own: it reports turns, and is given the context that its model lacks."""

import re
import time
from collections.abc import Sequence

from focusa_wrap.context import delivery
from focusa_wrap.context import happenings as ha
from focusa_wrap.core.errors import Conflict, Invalid, NotFound
from focusa_wrap.core.state import Session
from focusa_wrap.engine import addressing, backlog, hosting, placement
from focusa_wrap.engine.adapter import Hook
from focusa_wrap.engine.conversation import policy_of
from focusa_wrap.engine.operations import Caller, Param, Result, operation, status
from focusa_wrap.store.config import RANGES
from focusa_wrap.store.log import Store

_SESSION = Param("session_id", "argument", "Your own name for the conversation.")


def _known(caller: Caller, session_id: str) -> tuple[str, str]:
    """Its id here, which no harness's session can have, and its thread if it has one."""
    if not re.fullmatch(r"[\w.:-]{1,100}", session_id):
        raise Invalid("a session's id is up to 100 letters, digits and ._:-")
    row = caller.store.directory.session(f"api-{session_id}")
    thread = row and caller.store.directory.thread(row.thread)
    if thread and thread.project != caller.project:
        raise Conflict("another project has a session of that id")
    is_held = row and row.id in caller.store.read(row.thread).sessions
    return f"api-{session_id}", row.thread if row and is_held else ""


def _begun(caller: Caller, session_id: str) -> tuple[str, str]:
    name, thread_id = _known(caller, session_id)
    if not thread_id:
        raise NotFound(f"no session {session_id!r}; /v1/turn/start begins one")
    return name, thread_id


def _take(caller: Caller, session_id: str, happenings: Sequence[ha.Happening]) -> Result:
    name, thread_id = _begun(caller, session_id)
    budget, context = caller.config.context_budget, ""
    with hosting.visit(caller.store, thread_id, name, caller.run) as draft:
        addressing.refuse_archived(draft.thread)
        if isinstance(happenings[0], ha.Prompt):  # the request has it, so the block need not
            context = delivery.send(draft, budget, draft.thread.next_turn)
        backlog.absorb_checked(draft, happenings, policy_of(caller.config))
        if not isinstance(happenings[-1], ha.Prompt | ha.TurnEnded):
            context = delivery.send(draft, budget, draft.thread.head)
    return {"thread": thread_id, "turn": draft.thread.head, "context": context}


@operation(
    "turn start",
    "owner",
    _SESSION,
    Param("prompt", "argument", "The user's own words."),
    Param("harness", "option", "The adapter's name; api by default."),
)
def start(caller: Caller, session_id: str, prompt: str, harness: str = "") -> Result:
    """Begin a turn. Put the `context` that comes back ahead of the prompt, and leave it there."""
    if not re.fullmatch(r"[\w.-]{0,40}", harness):
        raise Invalid("a harness's name is up to 40 letters, digits and ._-")
    store, harness = caller.store, harness.lower() or "api"
    with store.transaction():
        name, thread_id = _known(caller, session_id)
        if not thread_id and caller.thread:
            run = placement.Run(caller.run, harness, True, thread=caller.thread)
            placement.place(store, run, Hook("start", name, "", caller.project), None, time.time())
        elif not thread_id:
            session = Session(name, harness, caller.run, True, caller.project, 0)
            hosting.start_from_pushed_work(store, session)
        return _take(caller, session_id, [ha.Prompt(prompt)])


@operation(
    "turn append",
    "owner",
    _SESSION,
    Param("text", "option", "What the agent said on its way."),
    Param("tool", "option", "The name of a tool whose call has finished."),
    Param("command", "option", "Its shell command."),
    Param("output", "option", "Its output."),
    Param("error", "option", "Its error, if it failed."),
    Param("changed", "repeated", "The files that it changed."),
    Param("read", "repeated", "The files that it read."),
    Param("compacted", "flag", "The history was compacted, so the whole block comes back."),
)
def append(
    caller: Caller,
    session_id: str,
    text: str = "",
    tool: str = "",
    command: str = "",
    output: str = "",
    error: str = "",
    changed: Sequence[str] = (),
    read: Sequence[str] = (),
    compacted: bool = False,
) -> Result:
    """Report a step of the turn. Append any `context` that comes back to the history."""
    if not re.fullmatch(r"[\w.:-]{0,100}", tool):
        raise Invalid("a tool's name is up to 100 letters, digits and ._:-")
    if not tool and (command or output or error or changed or read):
        raise Invalid("say which tool it was")
    call = ha.ToolFinished("", tool, caller.project, command, (*changed,), (*read,), error, output)
    happenings: list[ha.Happening] = [ha.Remark(text), *[call] * bool(tool)]
    return _take(caller, session_id, happenings + [ha.Compaction("client", True)] * compacted)


@operation(
    "turn complete",
    "owner",
    _SESSION,
    Param("reply", "option", "The agent's last words."),
    Param("interrupted", "flag", "The user stopped it."),
    Param("model", "option"),
    Param("input_tokens", "number", "The cached ones too."),
    Param("cached_tokens", "number"),
    Param("output_tokens", "number"),
)
def complete(
    caller: Caller,
    session_id: str,
    reply: str = "",
    interrupted: bool = False,
    model: str = "",
    input_tokens: int = 0,
    cached_tokens: int = 0,
    output_tokens: int = 0,
) -> Result:
    """End the turn."""
    usage = ha.Usage("", model, input_tokens, cached_tokens, output_tokens, time.time())
    ended = ha.TurnEnded(reply, interrupted=interrupted, only_if_open=True)
    return _take(caller, session_id, [usage, ended])


@operation(
    "prompt assemble",
    "read",
    Param("input", "option", "The user's new words, which go last."),
    Param("session_id", "option", "For this session's thread, as it may see it."),
    Param("budget", "number", "For the block: from 2000 to 9500 characters."),
    Param("format", "option", "A string by default.", ("string", "messages")),
)
def assemble(
    caller: Caller, input: str = "", session_id: str = "", budget: int = 0, format: str = ""
) -> Result:
    """Give a whole prompt: the context block, then the input. Nothing is recorded."""
    if budget and budget not in (allowed := RANGES["context_budget"]):
        raise Invalid(f"budget is from {allowed[0]} to {allowed[-1]} characters")
    if session_id:
        name, thread_id = _begun(caller, session_id)
        caller = caller._replace(thread=thread_id, session=name)
    config = caller.config._replace(context_budget=budget or caller.config.context_budget)
    block = status.context(caller._replace(config=config))
    prompt = "\n\n".join(filter(None, (block.pop("text"), input)))
    messages = [{"role": "user", "content": prompt}] * bool(prompt)
    return block | ({"messages": messages} if format == "messages" else {"prompt": prompt})


def close_sessions(store: Store, run: str) -> None:
    for row in store.directory.of_run(run):
        with store.write(row.thread, row.id) as draft:
            if row.id in draft.thread.sessions:
                placement.leave(draft, "ended")
