"""Carries out a tool call through the same operations as the command line, always as the agent."""

import contextlib
import json
import os
import re
import signal
from typing import Any, NoReturn

from focusa_wrap.core.errors import Invalid, describe
from focusa_wrap.engine import operations
from focusa_wrap.engine.adapter import TO_MASK
from focusa_wrap.engine.operations import Caller, Result, performing
from focusa_wrap.harness import hook_client, launch
from focusa_wrap.store import database, runs
from focusa_wrap.store.home import RUN_VARIABLE
from focusa_wrap.store.log import Store
from focusa_wrap.surfaces import schemas, slash, text
from focusa_wrap.surfaces.callers import caller_for
from focusa_wrap.surfaces.mcp import tools

MOST_TOKENS = 9000  # harnesses cut a longer result in their own way
MOST_SECONDS = 30


def call(name: str, given: Any, offered: dict[str, tools.Tool]) -> Result:
    signal.signal(signal.SIGALRM, _too_slow)
    signal.alarm(MOST_SECONDS)
    try:
        performing.refuse_prohibited(name)
        if name not in offered:
            raise Invalid(f"no tool {name[:60]!r}; the tools are {', '.join(offered)}")
        if isinstance(given, dict):  # models fill in what they do not mean
            given = {key: value for key, value in given.items() if value != ""}
        arguments = schemas.checked(given, offered[name]["inputSchema"])
        with database.explained(), contextlib.closing(Store()) as store:
            caller = caller_for(store, arguments.pop("thread", ""))._replace(agent=True)
            if not offered[name]["annotations"]["readOnlyHint"]:
                arguments |= _masked_by_the_engine(arguments)
            said, failed = _carry_out(name, caller, arguments), False
    except Exception as error:
        said, failed = describe(error), True
    finally:
        signal.alarm(0)
    sound = said.encode(errors="replace").decode()
    return {"content": [{"type": "text", "text": sound}], "isError": failed}


def _too_slow(*_: object) -> NoReturn:
    raise Invalid(f"that took over {MOST_SECONDS} s; ask for something simpler")


def _masked_by_the_engine(arguments: Result) -> Result:
    address = os.path.join(runs.folder_of(os.environ.get(RUN_VARIABLE, "")), launch.ADDRESS_FILE)
    with contextlib.suppress(OSError, ValueError):  # no wrap, or no engine: shapes still are masked
        masked = json.loads(hook_client.ask(address, json.dumps({TO_MASK: arguments}).encode()))
        return {name: masked[name] for name in arguments if name in masked}
    return {}


def perform(name: str, caller: Caller, **arguments: Any) -> Result:
    return performing.perform(operations.named(name), caller, arguments)


def request(caller: Caller, command: str) -> tuple[str, Result]:
    """The name of the operation that a command line means, and its result."""
    command = command.strip().lstrip("/").removeprefix("focusa ")
    performing.refuse_prohibited(command)
    op, rest = slash.find(command)
    if not op or op.scope in ("read", "report", "free"):
        raise Invalid(f"{command[:40]!r} is not a change that can be proposed")
    return op.name, performing.perform(
        op, caller, slash.arguments(op, rest) if op.scope != "owner" else {}
    )


def _carry_out(name: str, caller: Caller, arguments: Result) -> str:
    match name:
        case "focus_update":
            name, result = "state update", perform("state update", caller, **arguments)
        case "focus_compact":
            name, result = "compact now", perform("compact now", caller)
        case "recall":
            result = perform(
                name, caller, **arguments | {"limit": min(arguments.get("limit") or 5, 30)}
            )
        case "rehydrate":
            return _rehydrate(caller, **arguments)
        case "inspect":
            name = tools.VIEWS[arguments.get("view", "status")]
            result = perform(name, caller, **{"limit": 40} if name == "lineage" else {})
        case "propose":
            cited = tuple(re.findall(r"\w+", arguments.get("evidence", "")))
            sure = min(100, arguments.get("confidence", 50)) / 100
            caller = caller._replace(evidence=cited, confidence=sure)
            name, result = request(caller, arguments["command"])
        case _:
            from focusa_wrap.surfaces.mcp import skills

            return json.dumps(skills.use(name, caller, arguments), ensure_ascii=False)
    return text.render(name, result)


def _rehydrate(caller: Caller, preview: bool = False, max_tokens: int = 0, **which: Any) -> str:
    if preview:
        return str(perform("artifact show", caller, id=which["id"])["preview"])
    result = perform("rehydrate", caller, max_tokens=max_tokens or MOST_TOKENS, **which)
    note = f"\n[{result['note']}]" if result["note"] else ""
    return f"{result['content']}{note}"
