"""The gate: signals add up to candidates for the user's attention. It only ever advises.

Pressure is stored with the time at which it held, and its decay is worked out when it is read. So
nothing is written while nothing happens.
"""

from collections.abc import Callable
from typing import Literal

from focusa_wrap.core import events as ev
from focusa_wrap.core.errors import NotFound
from focusa_wrap.core.state import Candidate, Signal, Thread

BASE = {
    "error": 1.2,
    "repeated_pattern": 0.8,
    "warning": 0.7,
    "user_input": 0.6,
    "long_running_frame": 0.4,
    "inactivity_tick": 0.3,
    "manual_pin": 2.0,
}
ON_ACTIVE, ON_STACK, ELSEWHERE = 1.3, 1.1, 0.8
RECENCY, RECENT_SECONDS = 0.3, 300
RISK = 0.4
DECAY, TICK_SECONDS = 0.98, 30
THRESHOLD = 2.2
MOST_CANDIDATES = 200
FORGOTTEN_AFTER = 86_400
FOR_GOOD = 1e18

Standing = Literal["latent", "surfaced", "suppressed", "resolved"]


def pressure(candidate: Candidate, now: float) -> float:
    if candidate.pinned:
        return max(candidate.pressure, THRESHOLD)
    return candidate.pressure * DECAY ** int(max(0, now - candidate.at) // TICK_SECONDS)


def is_suppressed(thread: Thread, candidate: Candidate, now: float) -> bool:
    session = thread.sessions.get(candidate.quiet_in)
    return now < candidate.quiet_until or bool(session and session.open)


def standing(thread: Thread, candidate: Candidate, now: float) -> Standing:
    if is_suppressed(thread, candidate, now):
        return "suppressed"
    if candidate.resolution:
        return "resolved"
    return "surfaced" if pressure(candidate, now) >= THRESHOLD else "latent"


def surfaced(thread: Thread, now: float) -> list[Candidate]:
    found = (c for c in thread.candidates if standing(thread, c, now) == "surfaced")
    return sorted(found, key=lambda c: (-pressure(c, now), -c.at))


def known(thread: Thread, fingerprint: str) -> Candidate | None:
    return next((c for c in thread.candidates if c.signal.fingerprint == fingerprint), None)


def find(thread: Thread, candidate_id: str) -> Candidate:
    for candidate in thread.candidates:
        if candidate.id == candidate_id:
            return candidate
    raise NotFound(f"no candidate {candidate_id!r}; `focusa gate list --all` shows the ids")


def terms(thread: Thread, signal: Signal, at: float) -> tuple[float, float, float, float]:
    """Base, alignment, recency and risk: a signal adds base × alignment + recency + risk."""
    on_stack = signal.frame in (frame.id for frame in thread.stack)
    alignment = ON_ACTIVE if signal.frame == thread.active else ON_STACK if on_stack else ELSEWHERE
    earlier = known(thread, signal.fingerprint)
    recent = bool(signal.kinds and earlier and earlier.times and at - earlier.at < RECENT_SECONDS)
    risky = not {"error", "warning"}.isdisjoint(signal.kinds)
    return sum(BASE[kind] for kind in signal.kinds), alignment, RECENCY * recent, RISK * risky


def apply(thread: Thread, event: ev.SignalObserved | ev.CandidateJudged, at: float) -> Thread:
    if isinstance(event, ev.SignalObserved):
        return _observe(thread, event.signal, at)
    old = find(thread, event.candidate)
    new = old._replace(pressure=0, at=at, pinned=False, quiet_until=0, quiet_in="", resolution="")
    match event.verdict:
        case "pinned":
            new = new._replace(
                pinned=True, pressure=pressure(old, at) + BASE["manual_pin"] * (not old.pinned)
            )
        case "unpinned":
            new = old._replace(pinned=False, at=at if old.pinned else old.at)
        case "suppressed":
            new = new._replace(quiet_until=event.until, quiet_in=event.session)
        case _:
            new = new._replace(resolution=event.verdict, times=0)
    return _changed(thread, lambda candidate: new if candidate is old else candidate)


def _changed(thread: Thread, how: Callable[[Candidate], Candidate]) -> Thread:
    return thread._replace(candidates=tuple(map(how, thread.candidates)))


def _observe(thread: Thread, signal: Signal, at: float) -> Thread:
    base, alignment, recency, risk = terms(thread, signal, at)
    old = known(thread, signal.fingerprint) or Candidate(thread.next_id("i"), signal, 0, at)
    total = pressure(old, at) + base * alignment + recency + risk
    new = old._replace(
        signal=signal,
        pressure=0 if is_suppressed(thread, old, at) else total,
        at=at,
        times=old.times + 1,
        resolution="",
    )

    def held(candidate: Candidate) -> bool:
        return candidate.pinned or is_suppressed(thread, candidate, at)

    others = [
        c for c in thread.candidates if c is not old and (at - c.at < FORGOTTEN_AFTER or held(c))
    ]
    if len(others) >= MOST_CANDIDATES:
        others.remove(min(others, key=lambda c: (held(c), pressure(c, at))))
    return thread.counting(new.id)._replace(candidates=(*others, new))


def settle(thread: Thread, subject: str, how: str) -> Thread:
    """A failure has passed, or one of two opposed entries is gone."""

    def settled(candidate: Candidate) -> Candidate:
        about_it = subject in candidate.signal.subjects and not candidate.pinned
        return candidate._replace(pressure=0, times=0, resolution=how) if about_it else candidate

    return _changed(thread, settled)


def after_pop(thread: Thread, frame_id: str, reason: str, at: float) -> Thread:
    """Work that is stuck raises what it ran into. Other endings put that to rest."""

    def settled(candidate: Candidate) -> Candidate:
        if candidate.signal.frame != frame_id or candidate.pinned or candidate.resolution:
            return candidate
        if reason in ("blocked", "error"):
            raised = pressure(candidate, at) + BASE["warning"] * ELSEWHERE + RISK
            return candidate._replace(pressure=raised, at=at)
        if reason == "abandoned":
            return candidate._replace(pressure=0, quiet_until=FOR_GOOD)
        return candidate._replace(pressure=0, resolution="frame closed")

    return _changed(thread, settled)
