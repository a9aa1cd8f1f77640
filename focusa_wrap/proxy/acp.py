"""`focusa acp`: relays JSON-RPC lines between an editor and an agent, in order and as they came."""

import contextlib
import io
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future
from typing import IO, Any

from focusa_wrap.context.happenings import Happening
from focusa_wrap.engine import hosting
from focusa_wrap.engine.clerk import Clerk
from focusa_wrap.harness.hooks import focusa_command
from focusa_wrap.harness.vetting import vetted
from focusa_wrap.proxy.acp_sessions import Json, Sessions, Turn, words_of

LONGEST_LINE = 64 * 2**20  # a longer one passes unread
MOST_UNANSWERED = 1000
_OPENING = ("session/new", "session/load", "session/resume", "session/fork")


class Relay:
    def __init__(self, clerk: Clerk, sessions: Sessions, observing: bool, deadline: float) -> None:
        self._clerk, self._sessions = clerk, sessions
        self._observing, self._deadline = observing, deadline
        self._lookout = hosting.Lookout()
        self._asked: dict[str, Json] = {}  # the editor's requests, by id
        self._turns: dict[str, Turn] = {}
        self._prompting: set[str] = set()  # outside a prompt, updates only replay history
        self._editor = open(1, "wb", closefd=False)  # noqa: SIM115
        self._to_editor = threading.Lock()

    def run(self, agent: "subprocess.Popen[bytes]") -> None:
        """Until the agent has said its last."""
        assert agent.stdin
        assert agent.stdout
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: agent.send_signal(number))
        threading.Thread(target=self._from_editor, args=(agent.stdin,), daemon=True).start()
        with contextlib.suppress(BrokenPipeError):
            while line := agent.stdout.readline(LONGEST_LINE):
                # What a reply means is queued before the editor can answer it, and done after.
                urgent = False
                with contextlib.suppress(Exception):
                    urgent = self._heard(json.loads(line))
                self._show(line)
                if urgent:
                    self._clerk.hurry()
        agent.stdout.close()

    def _show(self, line: bytes) -> None:
        with self._to_editor:
            self._editor.write(line)
            self._editor.flush()

    def _from_editor(self, agent: IO[bytes]) -> None:
        editor = io.BufferedReader(io.FileIO(os.dup(sys.stdin.fileno())))
        with contextlib.suppress(OSError), agent:
            while line := editor.readline(LONGEST_LINE):
                with contextlib.suppress(Exception):  # then it goes out as it came
                    line = self._requested(json.loads(line), line)
                agent.write(line)
                agent.flush()

    def _requested(self, message: Json, line: bytes) -> bytes:
        method, params = message.get("method"), message.get("params", {})
        if method in _OPENING and len(self._asked) < MOST_UNANSWERED:
            self._asked[repr(message["id"])] = message
        elif method == "session/close" and self._turns.pop(session := params["sessionId"], None):
            self._clerk.do(lambda store: self._sessions.close(store, session))
        elif method == "session/prompt" and params["sessionId"] in self._turns:
            return self._prompted(message, params["sessionId"]) or line * (
                repr(message["id"]) in self._asked
            )
        return line

    def _prompted(self, message: Json, session: str) -> bytes:
        """The line to send in its place, if any. One that Focusa answers is not noted as asked."""
        prompt = message["params"]["prompt"]
        words = words_of(prompt)
        texts = words_of([block for block in prompt if block.get("type") == "text"])
        if not self._observing and (typed := focusa_command(texts)) is not None:
            self._answer(message["id"], session, typed)
            return b""
        self._asked[repr(message["id"])] = {
            "method": "session/prompt",
            "params": {"sessionId": session},
        }
        self._prompting.add(session)
        happenings = self._turns[session].begin(words)
        # An agent knows its own commands by the start of the prompt.
        quiet = self._observing or self._turns[session].command_in(words)
        if quiet or (
            not self._clerk.backlog and self._lookout.holds(self._sessions.calm.get(session))
        ):
            self._note(session, happenings)
            return b""
        context = self._waited(
            self._clerk.do(
                lambda store: self._sessions.take(store, session, happenings, speaks=True)
            )
        )
        if not context:
            return b""
        prompt.insert(0, {"type": "text", "text": f"{context}\n\n"})
        return json.dumps(message).encode() + b"\n"

    def _waited(self, future: Future[str]) -> str:
        try:
            return future.result(self._deadline)
        except TimeoutError:
            return "" if future.cancel() else future.result()

    def _answer(self, request_id: Any, session: str, typed: str) -> None:
        try:
            text = self._waited(
                self._clerk.do(lambda store: self._sessions.command(store, session, typed))
            )
        except Exception as error:
            text = f"Not done: {error}"
        content = {"type": "text", "text": f"````\n{text.replace('````', '')}\n````"}
        update = {
            "sessionId": session,
            "update": {"sessionUpdate": "agent_message_chunk", "content": content},
        }
        for message in (
            {"method": "session/update", "params": update},
            {"id": request_id, "result": {"stopReason": "end_turn"}},
        ):
            self._show(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _note(self, session: str, happenings: list[Happening]) -> None:
        if sound := [vetted(happening) for happening in happenings]:
            self._clerk.do(lambda store: self._sessions.take(store, session, sound), urgent=False)

    def _heard(self, message: Json) -> bool:
        """Gives whether a request has come to its end."""
        if message.get("method") == "session/update":
            session, update = message["params"]["sessionId"], message["params"]["update"]
            if session in self._prompting or update["sessionUpdate"] in (
                "available_commands_update",
                "usage_update",
                "compaction_update",
            ):
                self._note(session, self._turns[session].update(update))
            return False
        if "method" in message or not (asked := self._asked.pop(repr(message["id"]), None)):
            return False
        params, result = asked["params"], message.get("result") or {}
        if asked["method"] == "session/prompt":
            self._prompting.discard(session := params["sessionId"])
            cancelled = result.get("stopReason") == "cancelled"
            self._note(session, self._turns[session].end(cancelled, "error" in message))
        elif "error" not in message:
            session, cwd = result.get("sessionId") or params["sessionId"], params["cwd"]
            origin = params["sessionId"] if asked["method"] == "session/fork" else ""
            resumed = asked["method"] in ("session/load", "session/resume")
            self._turns[session] = Turn(cwd)
            self._clerk.do(
                lambda store: self._sessions.open(store, session, cwd, resumed, origin),
                urgent=False,
            )
        return True
