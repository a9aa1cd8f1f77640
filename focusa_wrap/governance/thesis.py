"""What a thread is about, and how sure that is. Its versions follow from the log."""

import bisect
from collections.abc import Iterator
from typing import NamedTuple

from focusa_wrap.context import prose
from focusa_wrap.governance.account import Account, Cite, Interaction

START, DECLARED, ON_TOPIC = 0.3, 0.4, 0.3
LEAST_CHANGE, COOLDOWN = 0.1, 300
RECENT, LONG_SESSION = 10, 25
_DOUBTS = ("repeated clarification", "friction spike")
_CLARIFYING = ("rephrase", "scope_clarification", "repeat_request")


class Version(NamedTuple):
    number: int
    at: float
    trigger: str
    intent: str
    confidence: float
    cite: Cite


def versions(account: Account) -> list[Version]:
    found: list[Version] = []
    declared = edited = False
    for cite, at, trigger, text, count in sorted(_triggers(account), key=lambda t: t[0].version):
        if not (text or found):
            continue
        last = found[-1] if found else None
        # A statement of the purpose stands until the next; goals come and go beneath it.
        stated, edited = edited and trigger != "edited", edited or trigger == "edited"
        intent = last.intent if last and (stated or not text) else text
        declared = declared or (bool(text) and trigger != "opened")
        is_the_same = last and intent == last.intent and trigger not in ("edited", "forked")
        if last and is_the_same and at - last.at < COOLDOWN:
            continue
        confidence = _confidence(intent, declared, account.turns[max(0, count - RECENT) : count])
        if last and trigger == "forked":
            confidence = last.confidence / 2
        elif last and is_the_same:
            fall = last.confidence - confidence
            if (fall if trigger in _DOUBTS else abs(fall)) < LEAST_CHANGE:
                continue
        found.append(Version(len(found) + 1, at, trigger, intent, round(confidence, 2), cite))
    return found


def _triggers(account: Account) -> Iterator[tuple[Cite, float, str, str, int]]:
    """Each with how many requests came before it."""
    turns = account.turns
    for aim in account.aims:
        count = bisect.bisect(turns, aim.cite.version, key=lambda turn: turn.cite.version)
        yield *aim._replace(at=account.when(aim.cite.version, aim.at)), count
    if account.forked_from:
        cite = Cite(account.thread, account.own_start, f"forked from {account.forked_from}")
        yield cite, account.forked_at, "forked", "", 0
    for count, turn in enumerate(turns, 1):
        if turn.signals:
            recent = turns[max(0, count - 3) : count]
            kinds = [kind for each in recent for kind, _ in each.signals]
            if sum(kind in _CLARIFYING for kind in kinds) >= 2:
                yield turn.signals[-1][1], turn.at, "repeated clarification", "", count
            elif sum(each.friction for each in recent) > 1:
                yield turn.signals[-1][1], turn.at, "friction spike", "", count
        if count % LONG_SESSION == 0:
            yield turn.cite, turn.at, "long session", "", count


def _confidence(intent: str, declared: bool, recent: list[Interaction]) -> float:
    base = START + DECLARED * declared
    if not recent:
        return base
    topic = prose.topic(intent)
    on_topic = sum(bool(topic & prose.topic(turn.opening)) for turn in recent) / len(recent)
    friction = sum(turn.friction for turn in recent) / len(recent)
    return max(0.0, base + ON_TOPIC * on_topic - friction)
