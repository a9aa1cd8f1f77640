"""Answers the hooks of one wrap. Whatever goes wrong here, the hook gets an answer."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from focusa_wrap.context import panel
from focusa_wrap.context.block import block
from focusa_wrap.context.secrets import masked
from focusa_wrap.core import events as ev
from focusa_wrap.core import stack
from focusa_wrap.core.errors import describe
from focusa_wrap.core.state import EMPTY, Thread
from focusa_wrap.engine import backlog, beads, placement
from focusa_wrap.engine.adapter import TO_MASK, Adapter, Answer, Hook
from focusa_wrap.engine.conversation import policy_of
from focusa_wrap.engine.indexing import Indexer
from focusa_wrap.engine.lobby import Lobby
from focusa_wrap.engine.operations import Caller
from focusa_wrap.engine.remembering import Recollection
from focusa_wrap.engine.silence import Silence
from focusa_wrap.engine.watchman import Watchman
from focusa_wrap.store import catalog, database, runs
from focusa_wrap.store.config import Config
from focusa_wrap.store.log import Store

LOCK_WAIT_MS = 1000
LOCK_WAIT_AFTER_FAILURE_MS = 10  # a store that stays locked must not slow every hook
_MAY_BE_LOST = ". The session goes on, but Focusa may not keep it."


class Supervisor(Protocol):
    def still_working(self) -> None: ...

    def report(self, trouble: str) -> None:
        """Have the user told, once."""

    def take_notice(self) -> str:
        """What is waiting to be shown inside the harness."""


class Engine:
    def __init__(
        self,
        run: placement.Run,
        config: Config,
        adapter: Adapter,
        supervisor: Supervisor,
        slash_command: Callable[[Caller, str], str],
        silence: Silence,
    ) -> None:
        self._run = run
        self._config = config
        self._adapter = adapter
        self._supervisor = supervisor
        self._slash_command = slash_command
        self._silence: Silence | None = silence  # until a prompt's hook has fired
        self._lobby = Lobby(run, config, adapter, supervisor.still_working)
        self._courier = beads.Courier()
        self._watchman = Watchman(self._lobby.activity)
        self._indexer = Indexer()
        self._shown = EMPTY
        self._deaf = ""
        self._store: Store | None = None
        self._failure = ""
        self._troubles: dict[str, bool] = {}  # and whether each has been logged

    @property
    def store(self) -> Store:
        self._store = self._store or Store(self._lock_wait_ms() / 1000)
        return self._store

    def answer(self, body: bytes) -> bytes:
        try:
            payload = json.loads(body.decode(errors="replace"))
            if TO_MASK in payload:
                return json.dumps(masked(payload[TO_MASK], os.environ)).encode()
            hook = self._adapter.hear(payload)
        except Exception as error:
            self._report(f"a hook could not be read ({describe(error)})", _MAY_BE_LOST)
            return b""
        if not hook:
            return b""
        if hook.request:
            return self._adapter.render(payload, self._judge(hook))
        self._watchman.follow(hook)
        answer = None
        with self._guarded():
            answer = self._answer(hook)
        if answer is None:
            answer = self._answer_without_writing(hook)
        if hook.moment in ("start", "prompt", "tool", "stop"):
            notices = (answer.notice, self._lobby.take_greeting(), self._supervisor.take_notice())
            answer = answer._replace(notice=" ".join(filter(None, notices)))
        return self._adapter.render(payload, answer)

    def _judge(self, hook: Hook) -> Answer:
        """The guard only reads, so it holds while the store is locked or full."""
        if hook.session not in self._lobby.open:
            with self._guarded():
                self._lobby.admit_soon(self.store, hook)
        with suppress(Exception):  # if it cannot even be read, what was last seen of it holds
            self._shown = self._read_only(hook)
        try:
            return Answer(refusal=self._watchman.judge(self._shown, hook))
        except Exception as error:
            self._report(f"the guard could not check a call ({describe(error)}), and let it run")
            return Answer()

    def _read_only(self, hook: Hook | None) -> Thread:
        """The session's state, even if it could not be admitted, or has said nothing yet."""
        for conversation in self._lobby.open.values():
            if not hook or hook.session == conversation.session_id:
                return conversation.current
        rows = (
            [self.store.directory.session(hook.session)]
            if hook
            else self.store.directory.of_run(self._run.id)
        )
        thread_id = next((row.thread for row in rows if row), "")
        thread = (
            stack.as_resumed(self.store.read(thread_id))
            if thread_id
            else placement.awaited(self.store, self._lobby.run)
        )
        return Recollection(self.store, thread.project).applied(thread_id, thread)

    def _answer(self, hook: Hook) -> Answer:
        if hook.moment in ("prompt", "command"):
            self._silence, self._deaf = None, ""
        elif hook.moment == "start":  # a harness has one session in front, and not all say goodbye
            self._lobby.close_all("ended")
        self._lobby.expect(hook)
        is_new = hook.session not in self._lobby.open
        conversation = self._lobby.admit(self.store, hook)
        if not conversation:
            waiting = "This fork gets its copy of the state with your first prompt."
            return Answer(output=waiting if hook.moment == "command" else "")
        if hook.through_tool and not runs.is_alive(self._run.id, runs.TOOLS):
            hook = hook._replace(replaceable=None)
        answer = conversation.hear(hook)
        self._watchman.record(conversation)
        if hook.moment in ("start", "prompt"):
            answer = answer._replace(notice=self._watchman.untold_change(conversation.thread))
        self._log_troubles()
        if hook.moment == "stop":
            answer = answer._replace(notice=conversation.withdrawals())
        elif hook.moment == "end":
            self._lobby.close_all("ended")
        elif hook.moment == "command":
            place = (conversation.thread.project, conversation.thread_id, hook.session)
            caller = Caller(self.store, self._config, *place, in_hook=True)
            answer = Answer(output=self._slash_command(caller, hook.command))
        if is_new or hook.moment == "command":
            self._courier.send(self.store, conversation.thread.project)
        return answer

    def _answer_without_writing(self, hook: Hook) -> Answer:
        """A store that is locked or full can still be read, so a compaction still gets a block."""
        if hook.moment in ("compacted", "request") and self._store:
            with suppress(Exception):  # the user has been told of the failure
                draft = backlog.unsaved(self._store, self._adapter, hook, policy_of(self._config))
                if draft and (hook.moment == "compacted" or draft.session.owed):
                    return Answer(
                        block(draft.thread, draft.session, self._config.context_budget).text
                    )
        return Answer(output=self._failure if hook.moment == "command" else "")

    def idle(self) -> bool:
        """Use a quiet moment. Gives whether another would be worth it."""
        wanted = []
        if self._lobby.open or (self._silence and not self._failure):
            with self._guarded():
                wanted = [conversation.idle() for conversation in self._lobby.open.values()]
                for conversation in self._lobby.open.values():
                    self._watchman.record(conversation)
                self._listen_to_silence(closing=False)
        self._lobby.activity.publish(self._deaf)
        return any(wanted) or self._lobby.activity.busy or bool(self._silence)

    def panel(self) -> panel.View:
        with suppress(Exception):  # the hooks report a store that fails
            self._shown = self._read_only(None)
        notes, running = catalog.changes(self._shown), self._lobby.activity.running
        return panel.view(self._shown, time.time(), running, self._deaf, notes, self._failure)

    def chore(self) -> bool:
        """A few milliseconds of work that can wait. Gives whether there is more."""
        threads = [conversation.thread_id for conversation in self._lobby.open.values()]
        return bool(threads) and self._indexer.step(self.store, threads)

    def take_over(self, cause: str) -> None:
        """Pick up the sessions of an engine that died."""
        self._troubles[cause] = False
        with self._guarded():
            for row in self.store.directory.of_run(self._run.id):
                session = self.store.read(row.thread).sessions[row.id]
                self._lobby.admit(
                    self.store, Hook("start", row.id, session.transcript, session.root)
                )
                self._silence = None  # the prompt's hook may have gone to that engine
            self._log_troubles()

    def close(self, reason: str) -> None:
        with self._guarded():
            self._lobby.admit_stragglers(lambda: self.store)
            self._listen_to_silence(closing=True)
            self._log_troubles()
            self._lobby.close_all(reason)
        self._courier.wait()
        if self._store:
            self._store.close()

    def _listen_to_silence(self, closing: bool) -> None:
        """If prompts reach a transcript and no hook, go on from the transcript alone."""
        if not self._silence or not (prompted := self._silence.prompted(closing)):
            return
        if hook := self._silence.ours(prompted, self.store.directory):
            if hook.session not in self._lobby.open:
                self._lobby.close_all("ended")
                self._lobby.admit(self.store, hook, must=True)
            self._deaf = f"{self._run.harness}'s hooks do not fire"
            guarded = self._lobby.open[hook.session].current.is_guarded
            self._report(
                f"{self._deaf}, so Focusa records from its transcript and cannot give context"
                f" back{', and the guard is off' * guarded}; `focusa doctor` looks for the cause"
            )
            self._log_troubles()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """After a failure, start again from what the store holds and let the transcript fill in."""
        failed_before = self._failure
        try:
            with database.explained():
                yield
            self._failure = ""
        except Exception as error:
            self._lobby.open.clear()
            self._failure = describe(error)
            if not failed_before:
                unread = self._shown is EMPTY and "corrupt" in self._failure
                self._report(self._failure, _MAY_BE_LOST + " The guard is off." * unread)
        if self._store and bool(failed_before) != bool(self._failure):
            self._store.db.execute(f"PRAGMA busy_timeout = {self._lock_wait_ms()}")

    def _lock_wait_ms(self) -> int:
        wait = min(LOCK_WAIT_MS, self._config.engine_deadline_ms // 3)
        return LOCK_WAIT_AFTER_FAILURE_MS if self._failure else wait

    def _report(self, trouble: str, outlook: str = "") -> None:
        if trouble not in self._troubles:
            self._troubles[trouble] = False
            self._supervisor.report(trouble + outlook)

    def _log_troubles(self) -> None:
        for conversation in self._lobby.open.values():
            for trouble, logged in self._troubles.items():
                if not logged:
                    with conversation.write() as draft:
                        draft.emit(ev.Degraded(trouble))
                    self._troubles[trouble] = True
