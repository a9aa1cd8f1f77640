"""Follows the sessions of an Agent Client Protocol connection. It runs on the clerk's thread."""

import re
import time
from collections.abc import Callable, Iterable
from typing import Any

from focusa_wrap.context import delivery
from focusa_wrap.context import happenings as ha
from focusa_wrap.engine import backlog, hosting, placement
from focusa_wrap.engine.adapter import Hook, Lineage
from focusa_wrap.engine.conversation import policy_of
from focusa_wrap.engine.operations import Caller
from focusa_wrap.harness.transcript import flattened, input_of
from focusa_wrap.store.config import Config
from focusa_wrap.store.log import Store

Json = dict[str, Any]

SHRUNK = 0.7  # a context that falls below this share of its last size was compacted
_COMPACTING = ("compact", "compress")


def words_of(prompt: list[Json]) -> str:
    """What the user attached is named, and never taken for their words."""
    parts = (
        block["text"]
        if block.get("type") == "text"
        else f" [{block.get('name') or block.get('resource', {}).get('uri') or block.get('type')}] "
        for block in prompt
    )
    return "".join(parts).strip()


class Turn:
    """Gathers a turn's updates into happenings. It runs beside the relay, and does no I/O."""

    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._said: list[str] = []
        self._calls: dict[str, Json] = {}
        self._used = 0
        self.commands: set[str] | None = None  # until the agent has listed its own

    def command_in(self, words: str) -> str:
        """The agent's own command that a prompt begins with. A path is none."""
        name = found[1] if (found := re.match(r"/([\w:-]+)(?!\S)", words)) else ""
        return name if self.commands is None or name in self.commands else ""

    def begin(self, words: str) -> list[ha.Happening]:
        self._said, self._calls = [], {}
        if self.command_in(words) in _COMPACTING:
            self._used = 0
            return [ha.Compaction("manual", logged=True)]
        return [ha.Prompt(words)]

    def update(self, update: Json) -> list[ha.Happening]:
        match update["sessionUpdate"]:
            case "agent_message_chunk":
                self._said.append(str(update["content"].get("text") or ""))
            case "tool_call" | "tool_call_update":
                return self._call(update)
            case "available_commands_update":
                self.commands = {each["name"].lstrip("/") for each in update["availableCommands"]}
            case "plan":
                steps = (
                    ha.Step("", str(e["content"]), str(e["status"]))
                    for e in update["entries"][:100]
                )
                return [ha.StepsListed(tuple(steps))]
            case "usage_update" if update["used"]:
                before, self._used = self._used, update["used"]
                return [ha.Compaction("auto", logged=True)] * (self._used < before * SHRUNK)
            case "compaction_update" if update.get("status") == "completed":
                self._used = 0
                return [ha.Compaction("auto", logged=True)]
        return []

    def _call(self, update: Json) -> list[ha.Happening]:
        said, self._said = "".join(self._said), []
        call = self._calls.pop(update["toolCallId"], {}) | {k: v for k, v in update.items() if v}
        if call.get("status") not in ("completed", "failed"):
            self._calls[update["toolCallId"]] = call
            return [ha.Remark(said)]
        kind, failed, content = (
            call.get("kind", "other"),
            call["status"] == "failed",
            call.get("content", []),
        )
        places = (
            *call.get("locations", ()),
            *(each for each in content if each.get("type") == "diff"),
        )
        paths = tuple(str(place["path"]) for place in places) * (not failed)
        given = call.get("rawInput") or {}
        command = given.get("command") if isinstance(given, dict) else None
        output = flattened(
            [each.get("content") or each.get("newText") for each in content]
            or call.get("rawOutput")
        )
        finished = ha.ToolFinished(
            "",
            kind,
            self._cwd,
            command=str(command if isinstance(command, str) else call.get("title", ""))
            * (kind == "execute"),
            changed=paths * (kind in ("edit", "move")),
            deleted=paths * (kind == "delete"),
            read=paths * (kind == "read"),
            error=(output[:100_000] or "failed") * failed,
            output=output,
            asked=input_of(given) or str(call.get("title", "")),
        )
        return [ha.Remark(said), finished]

    def end(self, cancelled: bool, failed: bool) -> list[ha.Happening]:
        said, stopped = "".join(self._said), cancelled or failed
        return [ha.TurnEnded(said, interrupted=stopped, only_if_open=True, failed=failed)]


class Sessions:
    def __init__(
        self, run: placement.Run, config: Config, command: Callable[[Caller, str], str]
    ) -> None:
        self._run, self._config, self._command = run, config, command
        self._policy = policy_of(config)
        self._threads: dict[str, str] = {}
        self.calm: dict[str, hosting.Calm | None] = {}

    def open(self, store: Store, session: str, cwd: str, resumed: bool, forked_from: str) -> None:
        hook = Hook("start", session, "", cwd, resumed=resumed, forked=bool(forked_from))
        fork = Lineage(forked_from, 0) if forked_from else None
        self._threads[session] = placement.place(store, self._run, hook, fork, time.time()).thread
        self._run = self._run._replace(thread="")
        self.take(store, session, ())

    def take(
        self, store: Store, session: str, happenings: Iterable[ha.Happening], speaks: bool = False
    ) -> str:
        """With `speaks`, gives the context that is to go ahead of a prompt."""
        with hosting.visit(store, self._threads[session], session, self._run.id) as draft:
            turn = draft.thread.next_turn
            context = delivery.send(draft, self._config.context_budget, turn) if speaks else ""
            backlog.absorb_checked(draft, happenings, self._policy)
            self.calm[session] = hosting.calm_after(store, draft)
        return context

    def command(self, store: Store, session: str, typed: str) -> str:
        thread_id = self._threads[session]
        caller = Caller(
            store, self._config, store.read(thread_id).project, thread_id, session, in_hook=True
        )
        return self._command(caller, typed)

    def close(self, store: Store, *sessions: str) -> None:
        for session in sessions or list(self._threads):
            if session in self._threads:
                with store.write(self._threads.pop(session), session) as draft:
                    placement.leave(draft, "ended")
