"""Splits a prompt into sentences, and tells what the user typed from what they brought along."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from focusa_wrap.context.happenings import PASTE_CLOSES, PASTE_OPENS

# A line that introduces somebody else's text: the rest of the prompt is that text.
_LEAD_IN = re.compile(
    r"\b(?:feedback|review(?:er)?s?|comments?|e-?mail|message|logs?|output|errors?|ticket|issue"
    r"|report|readme|docs?|article|transcript|snippet|excerpt|following plan|this|says?|said"
    r"|wrote|reads|found|got|pasted?|summari[sz]e|translate|proofread)\b[^:\n.]{0,60}:(?:\s|$)"
    r"|^(?:\w+ ){1,3}(?:this|these|the following)(?: \w+){0,2}$",
    re.IGNORECASE,
)
OWN_LIST = re.compile(
    r"\b(?:my|our|ground|house|some|these|few|two|three) (?:\w+ )?(?:rules?|constraints?)\b"
    r"|\b(?:remember|mind|note|do) this\b|\bfor this\b|^\W*(?:rules?|constraints?)\b",
    re.IGNORECASE,
)
_FOREIGN = re.compile(
    r"\W*(?:(?:high|medium|low) severity|this session is being continued|traceback \()",
    re.IGNORECASE,
)
_MACHINE_LINE = re.compile(
    r"\s*(?:[>❯$%#│⎿|+]|//|/\*|---|===|@@|\d+ [-+ ] {2}|at \S+[:(]|\[[\w:. -]+\]\s"
    r"|\d{4}-\d\d-\d\d[T ]\d"
    r"|(?:[Ee]rror|[Ww]arning|ERROR|WARN\w*|INFO|DEBUG|FAIL\w*|panic|fatal|hint)\b[:\s\[])"
    r"|(?: {4}|\t)\s*(?![-*•\d])\S|.*(?:[{};]\s*$| == )"
)
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,3}[.)])\s+")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\.\.)[.!?][\"'”)]?\s+|[。！？]")
_WORD = re.compile(r"[^\W_]+(?:[_.'][^\W_]+)*")


class Line(NamedTuple):
    text: str
    typed: bool  # the user's own words
    prose: bool  # not code or a program's output


def lines(text: str) -> Iterator[Line]:
    fenced = pasted = foreign = False
    for line in _unwrapped(text.replace("\xa0", " ")):  # Option-Space, or copied from a page
        bare = line.strip()
        if bare in (PASTE_OPENS, PASTE_CLOSES):
            pasted = bare == PASTE_OPENS
            foreign = False  # the paste was what the lead-in announced
        elif bare.startswith(("```", "~~~")):
            fenced ^= bare.count("```") != 2
            foreign = False
        elif bare:
            prose = not fenced and not _MACHINE_LINE.match(line)
            foreign = foreign or bool(_FOREIGN.match(bare))
            own = prose and not pasted and not foreign
            lead_in = _LEAD_IN.search(bare) if own else None
            if lead_in and not OWN_LIST.search(bare[: lead_in.end()]):
                foreign = True
                yield Line(bare[: lead_in.end()].strip(), typed=True, prose=True)
                bare, own = bare[lead_in.end() :], False
            if bare:
                yield Line(bare, own, prose)


def _unwrapped(text: str) -> Iterator[str]:
    """Lines, with those that an editor broke in mid-sentence kept together."""
    held: list[str] = []
    for line in text.split("\n"):
        broken = held and len(held[-1]) > 50 and (held[-1][-1].isalnum() or held[-1][-1] == ",")
        if held and not (broken and line[:1].islower()):
            yield "\n".join(held)
            held = []
        held.append(line)
    yield "\n".join(held)


def without_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def sentences(line: str) -> Iterator[str]:
    line, start = without_bullet(line), 0
    for end in _SENTENCE_END.finditer(line):
        yield line[start : end.end()].strip()
        start = end.end()
    if start < len(line):
        yield line[start:].strip()


_FILLER = frozenset(
    """a about actually again all also always an and any anymore are as at be been but by can could
    did do does don't dont earlier ever every fine for forget from go going had has have here i i'd
    if in instead is it it's its just let's longer me more must my need never no not now of ok okay
    on one only or our please rule rules said should so some that that's the their them then there
    these they thing this those to told up us use used using was we were what when which will with
    would yes you you're your""".split()  # noqa: SIM905
)


def topic(text: str) -> frozenset[str]:
    return frozenset(topic_words(text))


def topic_words(text: str) -> tuple[str, ...]:
    """The words that say what a sentence is about, roughly stemmed."""
    words = _WORD.findall(text.lower().replace("’", "'"))
    return tuple(dict.fromkeys(stem(word) for word in words if word not in _FILLER))


def stem(word: str) -> str:
    for suffix, replacement in (("ies", "y"), ("ing", ""), ("ed", ""), ("es", ""), ("s", "")):
        if word.endswith(suffix) and len(word) - len(suffix) >= 3:
            word = word.removesuffix(suffix) + replacement
            break
    word = word.removesuffix("e") if len(word) > 3 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word
