"""Every query and command, defined once. The surfaces only translate to and from these.

A query reads. A command is a pure function of a draft. An agent's request is tried out, kept as a
proposal, and carried out later by the very same code.
"""

import importlib
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from focusa_wrap.core import stack
from focusa_wrap.core.state import EMPTY, Session, Thread
from focusa_wrap.engine import addressing
from focusa_wrap.engine.operations.words import ALIASES, WORDS
from focusa_wrap.store.config import Config
from focusa_wrap.store.log import Store

Result = dict[str, Any]
Handler = TypeVar("Handler", bound=Callable[..., Result])

# An agent may "read", "report" on its own work, and do what is "free" because it loses nothing. It
# may propose a "command", which changes a thread, or something "asked", which changes more. The
# "owner"'s operations are for a person. Those of the "machine" need no store.
Scope = Literal["read", "report", "free", "command", "asked", "owner", "machine"]


class Caller(NamedTuple):
    store: Store
    config: Config
    project: str
    thread: str = ""  # an id; empty for the current thread
    session: str = ""
    agent: bool = False
    in_hook: bool = False  # then nothing slow, such as `bd`, may run
    voice: Literal["user", "agent"] = "user"  # who worded it, if the user accepted a proposal
    tell: Callable[[str], None] = lambda _: None  # of progress
    folder: str = ""  # that it works in, where that is known
    evidence: tuple[str, ...] = ()  # what it cites for a proposal, and how sure it is
    confidence: float = 0.5
    run: str = ""  # that hosts the sessions of other adapters

    def thread_id(self) -> str:
        return self.thread or addressing.current(self.store.directory, self.project)

    def read(self) -> tuple[str, Thread]:
        thread_id = self.thread_id()
        return thread_id, stack.as_resumed(self.store.read(thread_id)) if thread_id else EMPTY

    def viewer(self, thread: Thread) -> Session | None:
        """The caller's own session, else the one that was in the thread last."""
        latest = max(thread.sessions.values(), key=lambda s: (s.open, s.started), default=None)
        return thread.sessions.get(self.session, latest)


class Param(NamedTuple):
    name: str
    kind: Literal["argument", "optional", "words", "option", "repeated", "flag", "number"] = (
        "argument"
    )
    help: str = ""
    choices: tuple[str, ...] = ()
    ask: str = ""  # on a terminal, it is asked for with these words if it is not given
    path: Literal["", "read", "write"] = ""  # it names a file to read, or a folder to write to

    @property
    def is_needed(self) -> bool:
        return self.kind in ("argument", "words") or bool(self.ask and self.choices)

    @property
    def is_bare(self) -> bool:
        return self.kind in ("argument", "optional", "words")

    @property
    def shown(self) -> str:
        name = self.name.removesuffix("_name").replace("_", "-")
        return name if self.is_bare else f"--{name}"


class Operation(NamedTuple):
    name: str
    scope: Scope
    params: tuple[Param, ...]
    handler: Callable[..., Result]


_defined: dict[str, Operation] = {}


def operation(name: str, scope: Scope, *params: Param) -> Callable[[Handler], Handler]:
    """Handlers of a "command" or a "report" take a Draft, most others the Caller."""

    def define(handler: Handler) -> Handler:
        _defined[name] = Operation(name, scope, params, handler)
        return handler

    return define


def _load(word: str) -> None:
    for module in WORDS[word].modules.split() if word in WORDS else ():
        importlib.import_module(f"{__name__}.{module}")


def named(name: str) -> Operation:
    name = ALIASES.get(name, name)
    if name not in _defined:
        _load(name.split()[0])
    return _defined[name]


def under(word: str) -> dict[str, Operation]:
    """By each name that begins with the word. An alias gives the operation that it stands for."""
    _load(word)
    return {name: named(name) for name in (*_defined, *ALIASES) if name.split()[0] == word}


def everything() -> dict[str, Operation]:
    return {name: op for word in WORDS for name, op in under(word).items()}
