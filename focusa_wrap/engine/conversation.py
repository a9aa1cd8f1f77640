"""One live session: takes in its hooks and transcript, and says what its model is owed."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from focusa_wrap.context import delivery, findings, reliability, secrets, shell, trail, updates
from focusa_wrap.context.budget import length
from focusa_wrap.context.capture import Policy, capture, examination
from focusa_wrap.context.excerpts import one_line
from focusa_wrap.context.happenings import Happening, Prompt, ToolFinished, TurnEnded
from focusa_wrap.core import events as ev
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.sessions import same_file
from focusa_wrap.core.state import UNEXAMINED, Entry, Thread
from focusa_wrap.engine import backlog, checking, outputs, placement
from focusa_wrap.engine.activity import Activity
from focusa_wrap.engine.adapter import Adapter, Answer, Hook
from focusa_wrap.engine.file_changes import FileChanges
from focusa_wrap.engine.remembering import Recollection
from focusa_wrap.engine.workers import Workers
from focusa_wrap.store import blobs
from focusa_wrap.store.config import RANGES, Config
from focusa_wrap.store.log import Store

TRANSCRIPT_LAG = 0.5  # harnesses write their transcripts in batches, about ten times a second
FILE_SEARCH_WAIT = 1.0
LEAST_BUDGET = RANGES["context_budget"][0]
UNREAD_CALLS = 50  # well under the number of calls that a session remembers


def policy_of(config: Config) -> Policy:
    limits = reliability.Limits(config.reliability_level, config.reliability_most)
    known = secrets.in_environment(os.environ)
    return Policy(config.capture_quotes, known, config.capture_outputs, limits)


class Conversation:
    def __init__(
        self,
        store: Store,
        config: Config,
        adapter: Adapter,
        thread_id: str,
        first: Hook,
        still_working: Callable[[], None],
        activity: Activity,
    ) -> None:
        self._activity = activity
        self.thread_id = thread_id
        self.session_id = first.session
        self._store = store
        self._config = config
        self._policy = policy_of(config)
        self._adapter = adapter
        self._still_working = still_working
        session = self.thread.sessions[self.session_id]
        self._path = first.transcript or session.transcript
        self._transcript = adapter.transcript(self._path, session.offset)
        self._workers = Workers(config.workers_queue, config.workers_job_ms)
        self._root = session.root
        self._files = FileChanges(session.root)
        self._outputs = outputs.Outputs(self._policy)
        self._memory = Recollection(store, self.thread.project)
        self._unread_calls = UNREAD_CALLS
        self._unconfirmed = 0  # the turn that carried context which the model may not have read
        self._unchecked = ""  # the last reply
        self._withdrawn: set[Entry] = set()
        self._catch_up()
        self._examine_what_was_missed()
        self.withdrawals()

    @property
    def thread(self) -> Thread:
        return self._store.read(self.thread_id)

    @property
    def current(self) -> Thread:
        """With what memory says now."""
        return self._memory.applied(self.thread_id, self.thread)

    def write(self) -> AbstractContextManager[Draft]:
        return self._store.write(self.thread_id, self.session_id)

    def hear(self, hook: Hook) -> Answer:
        self._prepare_for(hook)
        budget = min(self._config.context_budget, hook.room)
        # If the compacted branch may not be the one that we know, the block waits for the next
        # prompt. By then the transcript has said.
        waits = hook.prompt_follows and self._transcript.may_have_branched()
        moment = hook.moment if hook.speaks and budget >= LEAST_BUDGET and not waits else None
        with self.write() as draft:
            self._take_results(draft, wait=False)
            self._memory.apply(draft)
            # The new prompt is in the request itself, so the block need not repeat it.
            context = self._send_with_prompt(draft, budget) if moment == "prompt" else ""
            jobs = capture(draft, hook.happening, self._policy) if hook.happening else []
            if moment in ("start", "tool", "compacted"):
                self._unconfirmed = 0
                context = delivery.send(draft, budget, draft.thread.head)
            elif moment == "request":
                context, _ = delivery.owed(draft.thread, draft.session, budget)
            elif moment == "subagent":
                context = updates.brief(draft.thread, hook.agent, budget)
            elif moment == "compacting":
                context = updates.lens(draft.thread, echoed=hook.echoed)
            elif hook.moment == "stop":
                self._memory.turn_finished(draft)
            answer = Answer(context)
            if hook.replaceable and self._config.artifacts_previews:
                preview, handle = self._outputs.replace(draft, hook.replaceable)
                answer = answer._replace(preview=preview, handle=handle)
        self._workers.submit(jobs)
        self._watch(hook.happening, draft.thread.head)
        if hook.moment == "stop":
            answer = answer._replace(output=self._sent_back())
        return answer

    def _sent_back(self) -> str:
        """Only where the user has asked for that does a check hold up a hook."""
        if reliability.level(self.thread, self._policy.limits) < reliability.SENDS_BACK:
            return ""
        self.settle()
        with self.write() as draft:
            return checking.send_back(draft, secrets.clean(self._unchecked, self._policy.secrets))

    def _check_reply(self) -> None:
        if self._unchecked and not self._files.busy:
            reply, self._unchecked = secrets.clean(self._unchecked, self._policy.secrets), ""
            unlocked = Draft(self.thread_id, self.thread, time.time(), self.session_id)
            if found := checking.findings(unlocked, reply, on_disk=True):
                with self.write() as draft:
                    checking.record(draft, found)

    def _prepare_for(self, hook: Hook) -> None:
        if hook.moment == "tool" and hook.happening:
            self._unread_calls += 1
            if self._unread_calls >= UNREAD_CALLS:
                self._catch_up()
            return
        if hook.transcript != self._path and os.path.exists(hook.transcript):
            offset = self._transcript.offset * same_file(hook.transcript, self._path)
            self._path = hook.transcript
            self._transcript = self._adapter.transcript(self._path, offset)
        self._catch_up()
        if hook.moment == "prompt":
            self._await_logged_compaction()
        owed = self.thread.sessions[self.session_id].owed
        if hook.moment not in ("prompt", "tool", "request", "stop") or owed:
            self.settle()
        elif hook.moment == "stop":
            self.settle(file_wait=0)

    def _await_logged_compaction(self) -> None:
        """A rewind just before a compaction shows only in the record of that compaction."""
        deadline = time.monotonic() + TRANSCRIPT_LAG
        while time.monotonic() < deadline and os.path.exists(self._path):
            session = self.thread.sessions[self.session_id]
            if not (session.owed and session.unlogged_compactions):
                return
            time.sleep(0.01)
            self._catch_up()

    def _send_with_prompt(self, draft: Draft, budget: int) -> str:
        # A prompt cancelled before any reply leaves no trace yet, and takes our words with it.
        if any(t.number == self._unconfirmed and t.status == "open" for t in draft.thread.turns):
            draft.emit(ev.ContextLost())
        turn = draft.thread.next_turn
        context = delivery.send(draft, budget, turn)
        self._unconfirmed = turn if context else 0
        reminder = delivery.remind(draft, budget - length(context))
        return "\n".join(filter(None, [context, reminder]))

    def withdrawals(self) -> str:
        """Tells the user, once, of each rule that their words were taken to withdraw."""
        gone = {r.entry for r in self.thread.retired if r.why == findings.WITHDRAWN}
        new, self._withdrawn = gone - self._withdrawn, gone
        quoted = ", ".join(sorted(f'"{one_line(entry.text, 80)}"' for entry in new))
        return quoted and f"took that to withdraw {quoted}. If not, add it again with /focusa."

    def _watch(self, happening: Happening | None, turn: int) -> None:
        """Start what is done beside the hooks."""
        self._activity.follow(happening)
        if isinstance(happening, TurnEnded):
            self._unchecked = happening.reply
        elif isinstance(happening, Prompt) and happening.text.strip():
            self._unchecked = ""
        self._outputs.watch(happening, turn)
        if not isinstance(happening, ToolFinished) or not self._config.capture_file_changes:
            return
        call = happening
        if call.ran and (call.error or not call.command or shell.read(call.command, "/").opaque):
            shared = any(
                row.id != self.session_id for row in self._store.directory.live(self._root)
            )
            said = f"{call.command}\n{call.output[:20_000]}\n{call.error}"
            self._files.note(*call.ran, said if shared else None)

    def _catch_up(self, final: bool = False) -> None:
        self._unread_calls = 0
        while (happenings := self._transcript.read(final)) is not None:
            if happenings:
                with self.write() as draft:
                    self._take_results(draft, wait=True)
                    backlog.absorb(draft, happenings, self._transcript.offset, self._policy)
                for happening in happenings:
                    self._watch(happening, draft.thread.head)
            self._still_working()

    def _take_results(self, draft: Draft, wait: bool) -> None:
        results, troubles = self._workers.collect(wait)
        for result in results:
            findings.accept(draft, result)
        for trouble in troubles:
            draft.emit(ev.Degraded(trouble))

    def _examine_what_was_missed(self) -> None:
        """Jobs that a crash, a full queue or the time limit cost a turn are made up for here."""
        for turn in self.thread.turns:
            if turn.worth == UNEXAMINED and turn.session == self.session_id:
                whole = turn.kind != "plan" and self._store.artifact(turn.handle, self.thread_id)
                kept = whole and not whole.collected and whole.stored.sha256
                text = blobs.get(kept).decode() if kept else turn.text
                with self.write() as draft:
                    backlog.work_through(draft, examination(turn, text, self._policy))
                self._still_working()

    def settle(self, file_wait: float = FILE_SEARCH_WAIT) -> None:
        """Bring in everything that was left to run beside the hooks."""
        paths = self._files.collect(file_wait)
        copied = self._outputs.collect(file_wait)
        if paths or copied or self._workers.busy:
            with self.write() as draft:
                outputs.register(draft, copied)
                self._take_results(draft, wait=True)
                names = (secrets.clean(path, self._policy.secrets) for path in paths)
                trail.note_files(draft, names, "changed")
        self._examine_what_was_missed()

    def idle(self) -> bool:
        """Use a quiet moment. Gives whether another would be worth it."""
        self._catch_up()
        self.settle(file_wait=0)
        self._check_reply()
        own = (turn for turn in self.thread.turns if turn.session == self.session_id)
        busy = self._files.busy or self._outputs.busy or bool(self._unchecked)
        return busy or any(turn.status in ("open", "queued") for turn in own)

    def close(self, reason: str) -> None:
        self._catch_up(final=reason != "ended")
        self.settle()
        while self._outputs.busy:
            self._still_working()
            self.settle()
        self._check_reply()
        with self.write() as draft:
            placement.leave(draft, reason)
