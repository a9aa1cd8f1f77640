"""Recognises a user taking a rule back in chat, and finds the rule that they mean."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from focusa_wrap.context.prose import topic
from focusa_wrap.context.standing import unquoted

_RULE = r"(?:rule|constraint|restriction|requirement|instruction|decision|ban)s?"
_TAKE_BACK = (
    r"(?:^|[,:;—-] |\b(?:you can|please|and|so|but|actually|just|now|ok|i) )"
    r"(?:forget|ignore|disregard|scratch|scrap|drop|lift|cancel|withdraw|retract|revoke|take back"
    r"|never ?mind)(?: about)?"
)
_NAMED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_TAKE_BACK} (?:what i (?:said|told you|wrote|asked))(?P<about>[^,;:—]*)",
        rf"{_TAKE_BACK} (?:the|my|that|this|our) (?P<about>[^,;:—]{{0,80}}?\b{_RULE}\b[^,;:—]*)",
        r"(?P<about>[^,;:—]{0,200}?) (?:no longer (?:applies|apply|holds|stands|matters)"
        r"|(?:doesn't|does not|don't) (?:apply|hold|matter) any ?more"
        r"|is (?:lifted|withdrawn|revoked))",
        r"\b(?:you|we) (?:no longer (?:need|have) to(?P<about>.+))",
        r"\b(?:don't (?:need|have) to|do not (?:need|have) to|no need to)(?P<about>.+) any ?more",
        r"\b(?:scratch|forget) (?:that|the) (?P<about>[^,;:—]{1,80}?) thing\b",
        r"(?:never ?mind|changed my mind) (?:about|on) (?P<about>[^,;:—]+)",
    )
]
_GOAL = re.compile(rf"{_TAKE_BACK} (?:the|that|this|my|our) goal\s*(?:$|[.,;:!—])", re.IGNORECASE)
_LAST = re.compile(
    r"\b(?:(?:scratch|scrap|forget|disregard) that|take that back|never ?mind(?: that)?)"
    r"\s*(?:$|[.,;:!—-])",
    re.IGNORECASE,
)
_ALLOWED = re.compile(
    r"\b(?:you (?:can|may)|you(?: are|'re) (?:now )?(?:allowed|free) to|feel free to"
    r"|it(?: is|'s) (?:now )?(?:fine|ok|okay) to)\b(?P<about>[^,;—]+)"
    r"|(?P<thing>[^,;—]{1,200}) (?:is|are) (?:now )?(?:fine|ok|okay|allowed)\b",
    re.IGNORECASE,
)
_LASTING = re.compile(
    r"\b(?:now|after all|again|actually|changed my mind|going forward)\b", re.IGNORECASE
)
_QUALIFIED = re.compile(r"\b(?:but|only|not|just|once|unless|if|when|as long as)\b", re.IGNORECASE)
_INSTEAD = re.compile(
    r"\b(?:instead of|rather than|stop using|no longer use|, not) (?P<about>[^,.;]+)", re.IGNORECASE
)
_NOT_MEANT = re.compile(
    r"\b(?:this once|this time|this one|for now|just for|only for|except|only if)\b|\?\W*$"
    r"|\b(?:don't|do not|never|not) (?:ever )?(?:forget|ignore|disregard|drop)\b|^\W*if\b",
    re.IGNORECASE,
)
_FORBIDS = re.compile(r"\b(?:never|not|no|don't|avoid|mustn't|off.limits)\b", re.IGNORECASE)
_CONDITIONAL = re.compile(r"\b(?:without|unless|before)\b", re.IGNORECASE)
_ABOUT_RULES = topic("constraint restriction requirement instruction decision ban previous last")


class Withdrawal(NamedTuple):
    how: Literal["named", "goal", "last", "allowed", "replaced"]
    about: frozenset[str]


def read(sentence: str, standing: bool) -> Withdrawal | None:
    sentence = sentence.replace("’", "'")
    said = unquoted(sentence)
    if _NOT_MEANT.search(said):
        return None
    if _GOAL.search(said):
        return Withdrawal("goal", frozenset())
    for pattern in _NAMED:
        if pattern.search(said) and (found := pattern.search(sentence)):
            about = topic(found["about"]) - _ABOUT_RULES
            return Withdrawal("named" if about else "last", about)
    if _LAST.search(said):
        return Withdrawal("last", frozenset())
    whole_hearted = _LASTING.search(said) and not _QUALIFIED.search(said)
    if whole_hearted and (found := _ALLOWED.search(sentence)):
        return Withdrawal("allowed", topic(found["about"] or found["thing"]))
    if (standing or _LASTING.search(said)) and (found := _INSTEAD.search(sentence)):
        return Withdrawal("replaced", topic(found["about"]))
    return None


def meant(withdrawal: Withdrawal, rules: Sequence[str]) -> int | None:
    """The index of the one rule that fits. If two fit alike, neither is taken away."""
    fits = [_fit(withdrawal, rule.replace("’", "'")) for rule in rules]
    best = max(fits, default=0)
    return fits.index(best) if best and fits.count(best) == 1 else None


def _fit(withdrawal: Withdrawal, rule: str) -> int:
    how, about = withdrawal
    if how == "replaced":  # what the rule itself turns down is not what it asks for
        rule = _INSTEAD.sub("", rule)
    words = topic(rule)
    shared = len(words & about)
    forbids = bool(_FORBIDS.search(rule))
    if how == "named":
        # "The staging database rule" shares a word with one about production, and is not it.
        return shared if about <= words or words <= about or shared * 3 > len(about) * 2 else 0
    if how == "allowed":  # leave to do a thing once does not lift "never without asking"
        lifts = forbids and not _CONDITIONAL.search(rule)
        same_thing = about == words or (about < words and shared > 1)
        return shared if lifts and same_thing else 0
    return shared if not forbids and shared == len(about) else 0
