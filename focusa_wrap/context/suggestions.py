"""Finds the wishes that the user has voiced in more than one thread."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from focusa_wrap.context import prose

ALIKE = 0.7  # the share of their topic words that two sentences must have in common
COMPARED = 200  # earlier sentences, with each one
_NEGATION = re.compile(r"\b(?:never|not|no|avoid|stop|without|dont|\w+n['’]t)\b", re.IGNORECASE)


class Wish(NamedTuple):
    text: str
    thread: str
    at: float


class Suggestion(NamedTuple):
    id: str
    text: str  # as it was said last
    wishes: list[Wish]


class _Gist(NamedTuple):
    words: tuple[str, ...]  # that say what it is about, in their order
    topic: frozenset[str]
    negated: bool

    def is_like(self, other: "_Gist") -> bool:
        """Order counts: "tabs over spaces" is not "spaces over tabs"."""
        shared = self.topic & other.topic
        return (
            self.negated == other.negated
            and len(shared) >= ALIKE * (len(self.topic) + len(other.topic) - len(shared))
            and [w for w in self.words if w in shared] == [w for w in other.words if w in shared]
        )


def _gist(text: str) -> _Gist:
    words = prose.topic_words(_NEGATION.sub(" ", text))
    return _Gist(words, frozenset(words), bool(_NEGATION.search(text)))


def are_opposed(text: str, other: str) -> bool:
    """The same words but for a negation."""
    if bool(_NEGATION.search(text)) == bool(_NEGATION.search(other)):
        return False
    first, second = (_gist(each).words for each in (text, other))
    return bool(first) and first == second


def in_several_threads(wishes: Iterable[Wish]) -> bool:
    """No one thread holds every saying. A fork holds copies, with the same times."""
    times = defaultdict(set)
    for wish in wishes:
        times[wish.thread].add(wish.at)
    return bool(times) and set().union(*times.values()) not in times.values()


def suggestions(wishes: Iterable[Wish], settled: Iterable[str]) -> list[Suggestion]:
    """`settled` are the sentences that were kept or dismissed already."""
    groups: dict[_Gist, list[Wish]] = {_gist(text): [] for text in settled}
    closed = set(groups)
    with_word = defaultdict(list)
    for gist in groups:
        for word in gist.topic:
            with_word[word].append(gist)
    for wish in sorted(wishes, key=lambda wish: (-wish.at, wish.thread)):
        gist = _gist(wish.text)
        # Sentences that are alike share at least one of any third of their words.
        rarest = sorted(gist.topic, key=lambda word: (len(with_word[word]), word))
        near = (other for word in rarest[: len(rarest) // 3 + 1] for other in with_word[word])
        home = gist if gist in groups else next(filter(gist.is_like, islice(near, COMPARED)), gist)
        if home not in groups:
            for word in gist.topic:
                with_word[word].append(gist)
        groups.setdefault(home, []).append(wish)
    return [
        Suggestion(f"s{zlib.crc32(said[-1].text.encode()):08x}"[:7], said[0].text, said)
        for gist, said in groups.items()
        if gist.topic and gist not in closed and in_several_threads(said)
    ]
