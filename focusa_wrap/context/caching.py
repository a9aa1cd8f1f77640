"""Which caches there are, what invalidates them, and which events did."""

from collections.abc import Iterable
from typing import NamedTuple

from focusa_wrap.core import events as ev

CLASSES = {
    "C0": "Immutable content: artifacts and parsed messages, kept by their hash.",
    "C1": "Assembled context: once sent, it is repeated in place until a trigger.",
    "C2": "Volatile scores: gate pressure and recall ranks are computed at each read.",
    "C3": "The provider's prefix: Focusa only appends to it, except at a compaction.",
    "C4": "Replies and inferred intent: never cached.",
}
CATEGORIES = {
    "A": "fresh evidence",
    "B": "authority change",
    "C": "compaction",
    "D": "staleness",
    "E": "salience collapse",
    "F": "provider mismatch",
}


class Trigger(NamedTuple):
    category: str
    classes: str
    effect: str


TRIGGERS = {
    "agent": Trigger("B", "C3", "The client changed its system prompt."),
    "constitution": Trigger(
        "B", "C1", "Remembered rules or the bound focus changed; the change is appended."
    ),
    "model or harness": Trigger(
        "F", "C1 C3", "A new harness gets the block; a new model has no cached prefix."
    ),
    "state revision": Trigger("A", "C1", "A command changed an entry; the change is appended."),
    "stack": Trigger("B", "C1", "The goal and rules of the new frame are appended."),
    "gate policy": Trigger("E", "C2", "You judged a candidate; pressure is worked out anew."),
    "budget": Trigger("D", "C1", "The provider stated a window; later blocks are fitted to it."),
    "tool schemas": Trigger("F", "C3", "The client changed its tools."),
    "task": Trigger("B", "C1", "A frame was closed; its rules are said to be over."),
    "artifact": Trigger("A", "C1", "You pinned an artifact; its handle is appended."),
}
_BY_SETTING = {
    "model": "model or harness",
    "system": "agent",
    "tools": "tool schemas",
    "window": "budget",
}


class Bust(NamedTuple):
    at: float
    category: str
    reason: str
    classes: str
    tokens: int = 0  # that the provider read without its cache in the request that followed


def _triggers(event: ev.Event, by_command: bool) -> list[str]:
    match event:
        case ev.ModelCalled(changed=changed):
            return [_BY_SETTING[name] for name in changed]
        case ev.MemoryApplied() | ev.FocusBound():
            return ["constitution"]
        case ev.SessionStarted(session) if session.owed:
            return ["model or harness"]
        case ev.ArtifactPinned(pinned=True):
            return ["artifact"]
        case ev.CandidateJudged() if by_command:
            return ["gate policy"]
        case ev.FrameCompleted() if by_command:
            return ["task"]
        case ev.FramePushed() | ev.FrameSuspended() | ev.FrameResumed() if by_command:
            return ["stack"]
        case ev.EntryAdded() | ev.EntryEdited() | ev.EntryDropped() if by_command:
            return ["state revision"]
    return []


class Ledger:
    def __init__(self) -> None:
        self.busts: list[Bust] = []
        self.assembled = 0
        self._costed = 0  # the busts that a request has followed
        self._begun = False  # before anything was sent there was nothing to invalidate

    def take(self, records: Iterable[ev.Record]) -> None:
        for event, at, session in records:
            if self._begun or isinstance(event, ev.Compacted | ev.CacheBusted):
                self.busts += _busts(event, at, not session)
            self._begun |= isinstance(event, ev.ContextSent | ev.ModelCalled)
            if isinstance(event, ev.ContextSent):
                self.assembled += bool(event.size)
            elif isinstance(event, ev.ModelCalled):
                uncached = event.input_tokens - event.cached_tokens
                self.busts[self._costed :] = [
                    bust._replace(tokens=uncached * ("C3" in bust.classes))
                    for bust in self.busts[self._costed :]
                ]
                self._costed = len(self.busts)


def _busts(event: ev.Event, at: float, by_command: bool) -> list[Bust]:
    match event:
        case ev.Compacted(trigger):
            return [Bust(at, "C", f"{trigger} compaction", "C1 C3")]
        case ev.BranchAbandoned():
            return [Bust(at, "D", "branch", "C3")]
        case ev.CacheBusted(category, reason):
            return [Bust(at, category, reason or "asked for", "C1")]
    names = _triggers(event, by_command)
    return [Bust(at, TRIGGERS[name].category, name, TRIGGERS[name].classes) for name in names]
