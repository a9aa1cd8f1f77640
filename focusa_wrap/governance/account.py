"""One pass over a thread's events: its tasks, turns and tokens, each with its source."""

import bisect
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from focusa_wrap.context import reliability
from focusa_wrap.context.excerpts import one_line
from focusa_wrap.context.turns import REQUESTS
from focusa_wrap.core import events as ev
from focusa_wrap.core.checkpoint import same_words
from focusa_wrap.core.state import SESSION_ENDED, Entry, Finding, Mark, Turn
from focusa_wrap.governance import friction

WENT_BACK = ("rewound", "the client went back")
ACHIEVED, FAILED, UNKNOWN = "achieved", "failed", "unknown"
_BY_MARK = {
    "passed": (ACHIEVED, "tests passed"),
    "commit": (ACHIEVED, "a commit"),
    "failed": (FAILED, "tests failed"),
    "revert": (FAILED, "a revert"),
    "edit": (UNKNOWN, "an untested change"),
}
_BY_REASON = {"goal_achieved": ACHIEVED, "superseded": UNKNOWN}


class Cite(NamedTuple):
    """`focusa events THREAD:VERSION` shows the event."""

    thread: str
    version: int
    what: str


@dataclass(slots=True, eq=False)
class Task:
    id: str
    title: str
    parent: str
    automatic: bool
    verdict: Cite  # the evidence for its outcome
    outcome: str = UNKNOWN
    closed: int = 0  # the version at which it was
    closed_at: float = 0
    given_up: bool = False  # abandoned or reverted
    reopened: bool = False
    had_errors: bool = False
    red: bool = False  # its last run of tests failed
    began: float = 0
    ended: float = 0
    harness: str = ""
    turns: list["Interaction"] = field(default_factory=list)
    usage: list["Usage"] = field(default_factory=list)
    steps: list[tuple[Mark, int]] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    findings: list[tuple[Finding, Cite]] = field(default_factory=list)
    refetch: Cite | None = None  # the first thing that it fetched again after a compaction

    @property
    def tokens(self) -> int:
        return sum([usage.tokens for usage in self.usage])

    @property
    def integrity(self) -> float:
        return reliability.integrity(len(self.files), len(self.findings))


@dataclass(slots=True, eq=False)
class Interaction:
    """A request, with the friction that the agent's work on it caused."""

    number: int
    cite: Cite
    at: float
    task: Task
    session: str
    opening: str  # of its text
    model: str = ""
    reply: int = 0  # the version of the event that has it
    edited: bool = False
    abandoned: bool = False
    refused: bool = False  # the guard refused one of its calls
    signals: list[tuple[str, Cite]] = field(default_factory=list)

    @property
    def friction(self) -> float:
        return friction.index(kind for kind, _ in self.signals) if self.signals else 0.0


class Usage(NamedTuple):
    version: int
    at: float
    session: str
    harness: str
    task: Task
    call: ev.ModelCalled
    tokens: int


class Compaction(NamedTuple):
    cite: Cite
    at: float
    harness: str
    model: str
    task: Task
    files: frozenset[str]  # that had been touched since the one before
    again: dict[str, Cite]  # those that were read again before the next


class Move(NamedTuple):
    version: int
    at: float
    old: str
    new: str
    reason: str


class Aim(NamedTuple):
    """A statement of what the thread is for."""

    cite: Cite
    at: float
    trigger: str
    text: str


class Account:
    def __init__(self, thread_id: str) -> None:
        self.thread = thread_id
        self.forked_from, self.own_start, self.forked_at = "", 0, 0.0
        self.charters: dict[str, str] = {}
        self.tasks: dict[str, Task] = {}
        self.turns: list[Interaction] = []
        self.compactions: list[Compaction] = []
        self.moves: list[Move] = []
        self.aims: list[Aim] = []
        self.harnesses: dict[str, str] = {}
        self.usage: list[Usage] = []
        self._responses: dict[object, int] = {}  # where each is in `usage`
        self._imported: set[str] = set()
        self._touched: set[str] = set()
        self._achieved: dict[str, Task] = {}
        self._task = Task("", "(outside any frame)", "", True, Cite(thread_id, 0, ""))
        self._active = self._model = ""
        self._clock, self._granted, self._imported_until = 0.0, 0, 0

    def take(self, records: Iterable[tuple[int, ev.Record]]) -> "Account":
        for version, (event, at, session) in records:
            # An import happens all at once; the times of its responses say when the work did.
            self._at = self._clock if session in self._imported else at
            self._version, self._session = version, session
            self._imported_until = version if session in self._imported else self._imported_until
            self._take(event, at)
        for turn in self.turns[:50]:  # those before the first response had no time yet
            turn.at = self.when(turn.cite.version, turn.at)
        return self

    def when(self, version: int, logged: float) -> float:
        """For an imported event, the time of the nearest response before it."""
        if version > self._imported_until or not self.usage:
            return logged
        place = bisect.bisect(self.usage, version, key=lambda usage: usage.version)
        return self.usage[max(0, place - 1)].at

    def _cite(self, what: str) -> Cite:
        return Cite(self.thread, self._version, what)

    def _take(self, event: ev.Event, at: float) -> None:
        match event:
            # Without a session, files and failures were only handed up by a frame that closed.
            case ev.EntryAdded(_, entry) if self._session or entry.slot == "intent":
                self._entry(entry)
            case ev.ModelCalled():
                self._response(event, at)
            case ev.ToolCalled(tool=tool, mark=mark):
                self._call(tool, mark)
            case ev.TurnStarted(turn):
                self._turn(turn, at)
            case ev.TurnsEnded():
                self._turn_ended(event)
            case ev.BranchAbandoned(numbers, why):
                self._went_back(numbers, why)
            case ev.Compacted(trigger):
                about = (self.harnesses.get(self._session, ""), self._model, self._task)
                cite = self._cite(f"{trigger} compaction")
                self.compactions.append(Compaction(cite, at, *about, frozenset(self._touched), {}))
                self._touched.clear()
            case ev.ReplyChecked(frame, found):
                self.tasks[frame].findings += [(each, self._cite(each.reason)) for each in found]
            case ev.CallRefused() if self.turns:
                self.turns[-1].refused = True
            case ev.ProposalResolved(proposal, accepted, by):
                self._granted = self._version * (accepted and by == "grant")
                if not accepted and by == "user":
                    self._signal("explicit_rejection", f"you rejected proposal {proposal}")
            case ev.SessionStarted(session):
                self.harnesses[session.id] = session.harness
                self.charters[session.id] = session.charter.version
                self._imported.update([session.id] * (not session.run))
            case ev.SessionRestored():
                self._imported.discard(self._session)
            case ev.ThreadStarted(forked_from=origin):
                self.forked_from, self.own_start, self.forked_at = origin, self._version, at
            case ev.ThesisSet(text):
                self.aims.append(Aim(self._cite(text), at, "edited", text))
            case _:
                self._frame(event, at)

    def _frame(self, event: ev.Event, at: float) -> None:
        match event:
            case ev.FramePushed(frame, title, _, _, automatic):
                self.tasks[frame] = Task(frame, title, self._active, automatic, self._cite(""))
                if earlier := self._achieved.pop(same_words(title), None):
                    earlier.reopened = True
                    self._signal("task_reopened", f'"{title}" was pushed again', earlier.turns)
                outer = self.tasks.get(self._active)
                if not automatic and (not outer or outer.automatic):
                    self.aims.append(Aim(self._cite(title), at, "root frame changed", title))
                self._move(frame, "pushed", at)
            case ev.FrameRenamed(frame, title):
                self.tasks[frame].title = title
            case ev.FrameResumed(frame):
                self.tasks[frame].closed = 0
                self._move(frame, "resumed", at)
            case ev.FrameSuspended(frame):
                self._move(self.tasks[frame].parent, "suspended", at)
            case ev.FrameCompleted(frame, reason):
                task = self.tasks[frame]
                task.closed, task.closed_at = self._version, self._at or at
                task.given_up |= reason == "abandoned"
                # Under a grant it is the agent's own word, which is no evidence of its success.
                own_word = self._granted == self._version - 1 and reason == "goal_achieved"
                if reason != SESSION_ENDED and not own_word:
                    task.outcome = _BY_REASON.get(reason, FAILED)
                    task.verdict = self._cite(f"popped as {reason}")
                if reason == "goal_achieved":
                    self._achieved[same_words(task.title)] = task
                self._move(task.parent * (reason != SESSION_ENDED), reason, at)

    def _move(self, frame: str, reason: str, at: float) -> None:
        self.moves.append(Move(self._version, at, self._active, frame, reason))
        self._active, self._task = frame, self.tasks.get(frame, self._task)

    def _worked(self) -> None:
        task = self._task
        task.began, task.ended = task.began or self._at, self._at or task.ended

    def _response(self, call: ev.ModelCalled, at: float) -> None:
        """A transcript may give one response several times, and the last has its whole count."""
        self._model, self._clock = call.model, call.answered or self._clock
        self._at = call.answered or self._at
        self._worked()
        for turn in self.turns[-1:]:
            turn.model = call.model
        harness = self.harnesses.get(self._session, "")
        about = (self._version, call.answered or at, self._session, harness, self._task)
        usage = Usage(*about, call, call.input_tokens + call.output_tokens)
        key = (self._session, call.response or self._version)
        place = self._responses.setdefault(key, len(self.usage))
        for old in self.usage[place : place + 1]:
            own = old.task.usage
            del own[-1 if own[-1] is old else own.index(old)]
        self.usage[place : place + 1] = [usage]
        self._task.usage.append(usage)

    def _entry(self, entry: Entry) -> None:
        task = self._task
        if entry.slot == "failures":
            task.had_errors = True
        elif entry.slot == "intent":
            trigger = "opened" if entry.origin == "opening" else "goal redefined"
            text = task.title if entry.origin == "opening" else entry.text
            if entry.origin != "opening" or not self.aims:
                self.aims.append(Aim(self._cite(text), self._at, trigger, text))
        elif entry.slot == "artifacts":
            name, last = entry.text, self.compactions[-1:]
            if last and entry.origin == "read" and name in last[0].files:
                cite = last[0].again.setdefault(name, self._cite(f"{name} was read again"))
                task.refetch = task.refetch or cite
            self._touched.add(name)
            if entry.origin != "read" or name not in task.files:
                task.files[name] = entry.origin

    def _call(self, tool: str, mark: Mark) -> None:
        task = self._task
        if mark == "rejected":
            self._signal("explicit_rejection", f"you rejected a {tool} call")
        elif mark in _BY_MARK:
            task.red = mark == "failed" or (task.red and mark != "passed")
            if not (mark == "commit" and task.red):
                task.outcome, what = _BY_MARK[mark]
                task.verdict = self._cite(what)
            task.given_up |= mark == "revert"
            task.had_errors |= mark == "failed"
            task.steps.append((mark, self._version))
        if mark == "edit" and self.turns:
            self.turns[-1].edited = True

    def _turn(self, turn: Turn, at: float) -> None:
        said, last = one_line(turn.text, friction.READ), self.turns[-1:]
        cite = self._cite(one_line(said, 80))
        if last and turn.kind in ("prompt", "feedback") and last[0].session == self._session:
            before = friction.Before(last[0].opening, last[0].edited, bool(last[0].reply))
            for kind in friction.in_words(turn, before):
                self._signal(kind, f'"{cite.what}"')
        if turn.kind in REQUESTS:
            self._worked()
            task = self._task
            task.harness = self.harnesses.get(self._session, task.harness)
            self.turns.append(
                Interaction(turn.number, cite, self._at or at, task, self._session, said)
            )
            task.turns.append(self.turns[-1])

    def _turn_ended(self, ended: ev.TurnsEnded) -> None:
        self._worked()
        for turn in self.turns[-max(1, len(ended.turns)) - 5 :]:
            is_meant = turn.number in ended.turns or (not ended.turns and turn is self.turns[-1])
            if is_meant and ended.status == "answered" and ended.reply:
                turn.reply = self._version
            # Turning a call down ends the turn too, and that is one act.
            elif is_meant and ended.by_user and not turn.signals:
                self._signal("manual_override", "you interrupted the agent", [turn])

    def _went_back(self, numbers: tuple[int, ...], why: str) -> None:
        gone = []
        for turn in reversed(self.turns):
            if turn.number < min(numbers):
                break
            if turn.number in numbers:
                turn.abandoned = True
                gone.append(turn)
        if why in WENT_BACK:
            self._signal("undo_or_revert", "you went back to before this turn", gone)

    def _signal(self, kind: str, what: str, among: list[Interaction] | None = None) -> None:
        for turn in (self.turns if among is None else among)[-1:]:
            if all(kind != other for other, _ in turn.signals):
                turn.signals.append((kind, self._cite(what)))
            if kind == "undo_or_revert" and turn.edited and not turn.task.closed:
                task = turn.task
                task.outcome, task.verdict, task.given_up = FAILED, self._cite("an undo"), True
