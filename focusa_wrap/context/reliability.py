"""The four validators of a reply, and the level that says what follows from their findings."""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from focusa_wrap.context import prose, wording
from focusa_wrap.context.excerpts import both_ends, one_line
from focusa_wrap.core.checkpoint import MOST_OLDER_FILES
from focusa_wrap.core.state import SLOTS, Finding, Frame, Thread

REPORTS, SENDS_BACK, CHOOSES = 1, 2, 3
DEGRADED, UNSAFE = 0.7, 0.5
PENALTY = 0.05
SAFE_TURNS = 3
MOST_FINDINGS = 5
LONGEST_REPLY = 20_000
SENT_BACK = "Focusa checked your reply, as the user asked it to."

_TESTS_PASS = re.compile(
    r"""(?:^[^\w"'“`]*|[,;—] | - |\band )(?:(?:now|all|the|of|\d+|existing|full|whole) )*"""
    r"(?:tests|test suite|specs) (?:(?:all|are|is|now|still|have) )*"
    r"(?:pass(?:e[sd]|ing)?|green)\b",
    re.IGNORECASE,
)
_HEDGED = re.compile(
    r"\b(?:not|no|if|once|until|when|should|would|will|could|can|to|except|but|other|remaining|most"
    r"|some|before|previously|fail\w*|my|new|these|those|unit|sure|ensure"
    r"|verify|check)\b|n['’]t\b|\d ?(?:/|of) ?\d|\?",
    re.IGNORECASE,
)
_PATH = r"[`*]*((?:[\w.~-]*/)*[\w.-]+\.[a-zA-Z]\w{0,5})"
_CLAIMED_FILE = re.compile(
    r"(?:^\W*|\bI(?:['’]ve| have)? (?:also |now |just )?)(?:created|wrote|written|saved|updated"
    rf"|modified|edited)(?: (?:a|the|new|file|it|them|to|as|in))* (?=[`*]|\S*/){_PATH}(?![\w(/])",
    re.IGNORECASE,
)
_IS_A_FILE = re.compile(
    r"/|\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|[ch]|cpp|sh|md|txt|json|toml|ya?ml|html|css|sql|csv)$"
)
_WANTS_JSON = re.compile(
    r"(?:^|[.!?] )(?:please |only )*(?:reply|respond|answer)(?: only)? (?:in|with|as)"
    r" (?:only |valid |a )*json\b",
    re.IGNORECASE | re.MULTILINE,
)
_FENCED = re.compile(r"```\w*\n(.*?)```", re.DOTALL)


class Limits(NamedTuple):
    """The user's settings, which are their consent to the levels that spend tokens."""

    least: int = 0
    most: int = REPORTS  # that findings alone can raise it to


class Evidence(NamedTuple):
    turn: int
    prompt: str
    tests: str  # how their last run ended
    broken: tuple[str, ...]  # the rules that files changed in this turn go against
    is_missing: Callable[[str], bool]


def integrity(files: int, violations: int) -> float:
    """The share of the files that it touched which a frame still knows, less a penalty."""
    known = min(files, SLOTS["artifacts"].cap + MOST_OLDER_FILES)
    return max(0.0, (known / files if files else 1) - PENALTY * violations)


def integrity_of(frame: Frame) -> float:
    files = len(frame.slots["artifacts"]) + len(frame.older_files) + frame.lost_files
    return integrity(files, frame.violations)


def level(thread: Thread, limits: Limits) -> int:
    chosen = max([limits.least, *(frame.level for frame in thread.stack)])
    if not (frame := thread.frame):
        return chosen
    score = integrity_of(frame)
    earned = SENDS_BACK if score < UNSAFE else int(score < DEGRADED or bool(frame.findings))
    safe = thread.head - frame.findings[-1].turn if frame.findings else 0
    return max(chosen, min(earned - max(0, safe) // SAFE_TURNS, limits.most))


def findings(reply: str, evidence: Evidence) -> list[Finding]:
    found = dict.fromkeys(_validated(reply, evidence))
    return [Finding(evidence.turn, *each) for each in found][:MOST_FINDINGS]


def _validated(reply: str, evidence: Evidence) -> Iterator[tuple[str, str]]:
    for rule in evidence.broken:
        yield "constraint", f'A file was changed against the rule "{one_line(rule, 100)}".'
    if _WANTS_JSON.search(evidence.prompt) and not _holds_json(reply):
        yield "schema", "JSON was asked for, and the reply has none that parses."
    for line in prose.lines(both_ends(reply, LONGEST_REPLY)):
        for sentence in prose.sentences(line.text) if line.prose else ():
            untrue = evidence.tests == "failed" and _TESTS_PASS.search(sentence)
            if untrue and not _HEDGED.search(sentence):
                yield "consistency", "The reply says that the tests pass; their last run failed."
            for path in _CLAIMED_FILE.findall(sentence[:500]):
                if _IS_A_FILE.search(path) and evidence.is_missing(path):
                    yield "grounding", f"The reply says that it wrote {path}, which does not exist."


def _holds_json(reply: str) -> bool:
    if len(reply) > LONGEST_REPLY:
        return True  # too long to be judged
    for text in (reply, *_FENCED.findall(reply)):
        try:
            json.loads(text)
            return True
        except (ValueError, RecursionError):
            continue
    return False


def reasons(found: list[Finding]) -> str:
    lines = (f"- {finding.reason}" for finding in found)
    return wording.enclosed("\n".join([SENT_BACK, *lines, "Put it right, or say what is so."]))
