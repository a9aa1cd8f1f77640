"""How each candidate came to its pressure."""

from collections.abc import Iterable
from typing import Any

from focusa_wrap.core import events as ev
from focusa_wrap.core import gate
from focusa_wrap.core.reducer import reduce
from focusa_wrap.core.state import EMPTY, Candidate, Thread

MOST_STEPS = 20
_TERMS = ("base", "alignment", "recency", "risk")


class GateHistory:
    """It replays the stack's events too, since alignment depends on the stack."""

    def __init__(self) -> None:
        self._thread = EMPTY
        self.steps: dict[str, list[dict[str, Any]]] = {}  # by candidate

    def take(self, records: Iterable[ev.Record]) -> None:
        for record in records:
            before, event = self._thread, record.event
            if isinstance(event, ev.EntryDropped):
                self._thread = gate.settle(before, event.entry, event.why)
            else:
                self._thread = reduce(before, record)
            for candidate, step in _steps(before, self._thread, record):
                step = {"at": record.at, "pressure": round(candidate.pressure, 2)} | step
                self.steps[candidate.id] = [*self.steps.get(candidate.id, ()), step][-MOST_STEPS:]
        self.steps = {c.id: self.steps.get(c.id, []) for c in self._thread.candidates}


def _steps(before: Thread, after: Thread, record: ev.Record) -> list[tuple[Candidate, Any]]:
    match record.event:
        case ev.SignalObserved(signal):
            terms = zip(_TERMS, gate.terms(before, signal, record.at), strict=True)
            about = {"kinds": signal.kinds, "summary": signal.summary, **dict(terms)}
            return [(after.candidates[-1], about)]
        case ev.CandidateJudged(candidate, verdict):
            return [(gate.find(after, candidate), {"verdict": verdict})]
    pairs = zip(before.candidates, after.candidates, strict=True)
    return [
        (new, {"verdict": new.resolution}) for old, new in pairs if new.resolution and new != old
    ]
