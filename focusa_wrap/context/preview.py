"""What the model gets in place of a long log: some of its lines, each as it was.

Hiding what the agent needs costs far more than a long output does, so every doubt is settled by
letting the output pass whole.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterable

from focusa_wrap.context import secrets, wording
from focusa_wrap.core.events import ArtifactRegistered

LEAST = 8192  # bytes
LARGEST = 2 * 2**20  # reading more would hold the session up
LONGEST = 8000  # characters
HEAD, TAIL = (15, 1000), (30, 2000)  # at most, in lines and in characters

# Also as a filter after a pipe: then the agent has picked the lines that it wants.
_SHOWS_FILES = re.compile(
    r"(?<![\w.-])(?:[zb]?cat|tac|nl|sed|g?awk|head|tail|less|more|cut|paste|pr|fold|strings|xxd|od"
    r"|[ezf]?grep|rg(?! --files\b)|ag|ack|ast-grep|sg|jq|yq|diff|sdiff|read|sort|uniq|column|tr"
    r"|iconv|dd|base64|perl|gunzip|man|focusa|json\.tool|pdftotext|pandoc)(?![\w.-])"
    r"|\bgit\b[^|;&]{0,500}\s(?:show|blame|cat-file|format-patch|-p|--patch|-L\S*)(?!\S)"
    r"|open\(|read_text|readFile|require\(|getsource|/contents/|raw\.github|file://|--help\b"
    r"|(?<!<)<(?!<)|\.(?:csv|tsv|ya?ml|txt|md|xml|toml|ini|conf|log|sql|html|gz)\b"
)
_TROUBLE = re.compile(
    r"(?i:err|fail|exception|traceback|warn|fatal|panic|crit|abort|assert|denied|refused|reject"
    r"|invalid|expected|missing|undefined|unknown|unable|cannot|can't|could ?n[o']t|no such"
    r"|not (?:found|ok|ready)|no space|time ?out|timed out|killed|fault\b(?<!default)|dumped"
    r"|crash|conflict|deprecat|illegal|out of memory|oom\b|severe|vulnerab|back-?off|evicted"
    r"|pending|unhealthy|unavailable|unauthori|forbidden|corrupt|broken|exceeded|exit(?:ed)? )"
    r"""|^E[ /]|\bE[A-Z]{4,}\b"""
    r"""|(?:HTTP/[\d.]+"?|status"?[:=]?|(?:GET|POST|PUT|DELETE) \S+) ?[45]\d\d\b"""
    r"|\.\w{1,5}[:(]\d+[:,)]|[✗✘✖✕×❌⚠●]|错|失败|异常"
)
_CODE = re.compile(
    r"[{;]\s*$|^\s*(?:\d+[:\t|-]\s*)?(?:(?:async )?def |class \w|import \w|from \S+ import "
    r"|return\b|(?:pub )?fn |func |const |let |var |if .*:$|for .*:$|#include"
    r"|</?\w+[ >]|[\w.]+ :?= \S|\}|#+ )"
)
_OPENING = re.compile(r"[^\W\d_]{3,}")
_FRAME = re.compile(r"\s+(?:at|File|from) ")
_WORD = re.compile(r"[^\W\d_]+")


def may_replace(command: str) -> bool:
    """Whether the command line gives no sign that its output is a file's text."""
    return bool(command) and not _SHOWS_FILES.search(command)


def is_routine(stored: ArtifactRegistered, text: str) -> bool:
    """A log, a listing or JSON, as against source code, a diff or something written to be read."""
    if stored.kind != "log":
        return stored.kind == "json"
    lines = [line[:300] for line in text.split("\n") if line.strip()]
    sample = lines[:: 1 + len(lines) // 2000]
    words = [_WORD.findall(line) for line in sample]
    openings = Counter(each[0] for each in words if each)
    sentences = sum(
        len(each) > 5 and openings[each[0]] < len(sample) / 8 and not re.search(r"[\d/]", line)
        for line, each in zip(sample, words, strict=True)
    )
    code = sum(bool(_CODE.search(line)) for line in sample)
    has_diff = "\n@@ -" in text or "\ndiff --git " in text
    return not has_diff and code <= len(sample) / 20 and sentences <= len(sample) / 5


def _ends(lines: list[str], order: range, most: tuple[int, int]) -> Iterable[int]:
    room = most[1]
    for number in order[: most[0]]:
        if (room := room - len(lines[number])) < 0:
            return
        yield number


def _errors(lines: list[str], reach: int) -> tuple[set[int], set[int]]:
    """The first place of each distinct error line, and the lines that explain the errors.

    Tools report a failure in any layout. What they share is that it interrupts the routine, so the
    explanation is everything around an error up to where the routine goes on.
    """
    plain = [secrets.printable(line[:2000]) for line in lines]
    openings = ["".join(_OPENING.findall(line[:200])[:1]) for line in plain]
    counts = Counter(openings)
    troubled = [
        bool(_TROUBLE.search(line) or _TROUBLE.search(whole, 2000))
        for line, whole in zip(plain, lines, strict=True)
    ]
    routine = [
        bool(line.strip())
        and not trouble
        and counts[opening] >= max(20, len(lines) / 10)
        and not _FRAME.match(line)
        for line, opening, trouble in zip(plain, openings, troubled, strict=True)
    ]
    explained: dict[tuple[str, ...], range] = {}
    for is_usual, run in itertools.groupby(range(len(lines)), routine.__getitem__):
        numbers = list(run)
        if not is_usual and any(troubled[number] for number in numbers):
            around = range(max(0, numbers[0] - reach), min(len(lines), numbers[-1] + reach + 1))
            explained.setdefault(tuple(lines[number] for number in numbers), around)
    first = {lines[n]: n for n in reversed(range(len(lines))) if troubled[n]}
    return set(first.values()), {number for around in explained.values() for number in around}


def preview(stored: ArtifactRegistered, text: str, path: str, known: Iterable[str]) -> str:
    """Of any length: the caller judges whether it is short enough to be worth it."""
    lines = text.removesuffix("\n").split("\n")
    errors, chosen = _errors(lines, 8 if stored.kind == "json" else 1)
    chosen |= {*_ends(lines, range(len(lines)), HEAD), *_ends(lines, range(len(lines))[::-1], TAIL)}
    # A line with a credential is left out, or masked if it is an error.
    clean = set(secrets.clean(text, known).split("\n"))
    shown = {
        n: lines[n]
        for n in chosen | errors
        if clean.issuperset(secrets.printable(lines[n]).split("\n"))
    }
    for number in errors - shown.keys():
        if (masked := secrets.clean(lines[number], known)) in clean:
            shown[number] = masked
    body, expected = [], 0
    for number in (*sorted(shown), len(lines)):
        if number > expected:
            body.append(f"[… lines {expected + 1}:{number} left out]")
        body += [shown[number]] if number in shown else []
        expected = number + 1
    opening = (
        f"{wording.PREVIEW_OPENS} {len(shown)} of {len(lines)} lines follow: the start, the end and"
        f" what reads like an error. {len(lines) - len(shown)} are left out.\n"
        f"All of it is {wording.handle(stored.kind, stored.id, stored.label, stored.cut)}, for the"
        f" rehydrate tool (by lines or grep), and the file {path}"
    )
    ending = [f"Exit Code: {stored.exit_code}"] * bool(stored.exit_code)
    return "\n".join([opening, *body, *ending])


def replacement(stored: ArtifactRegistered, text: str, path: str, known: Iterable[str]) -> str:
    """Empty if the output should pass whole."""
    if not LEAST < stored.size <= LARGEST or not is_routine(stored, text):
        return ""
    shown = preview(stored, text, path, known)
    says_enough = shown.count("\n") > HEAD[0] // 2  # a few huge lines leave nothing to show
    return shown if says_enough and len(shown) <= min(LONGEST, len(text) // 2) else ""
