"""What a tool call says about how the work is going."""

import re

from focusa_wrap.context.happenings import ToolFinished
from focusa_wrap.context.shell import Reading
from focusa_wrap.core.state import Mark

_RUNNERS = "pytest|jest|vitest|rspec|tox|phpunit|ctest"
_LAUNCHERS = (
    r"python[\d.]*|uv|poetry|npx|bundle|pnpm|yarn|npm|bun|node|go|cargo|make|mise|just|dotnet|mvn"
    r"|gradlew?|deno|swift|mix|timeout|hatch|pdm|pipenv|coverage|rake|rails|sbt|bazel"
)
_TESTS = re.compile(
    rf"(?:\S*/)?(?:{_RUNNERS}|(?:{_LAUNCHERS})(?: (?!install|add|mod|vet|build)\S+){{0,3}}?"
    rf" (?:{_RUNNERS}|unittest|nextest|(?:--)?tests?(?::\S+)?))(?: |$)"
)
_RUNS_NONE = re.compile(r" (?:--(?:version|help|co|collect-only|list\w*|no-run)|-h|-list)\b")
_MAY_TEST = re.compile(
    r"(?:(?:ba)?sh |make |just |\w+ run |[^\s/]*+/)(?:\S*[/_-])?(?:ci|check|tests?|verify)\b"
)
_GIT = re.compile(r"git (?:-[cC] \S+ )*(commit|revert)\b")
_SAYS_FAILED = re.compile(r"\b[1-9]\d* fail(?:ed|ing)\b|^(?:--- )?FAIL(?:ED)?\b", re.MULTILINE)
_SAYS_PASSED = re.compile(r"\b[1-9]\d* pass(?:ed|ing)\b|^(?:ok\s|OK$|PASS$)", re.MULTILINE)
_TURNED_DOWN = ("rejected", "declined", "cancelled")  # as each harness calls it
SUMMARY = 4000  # characters at the end of a run's output


def _runs_tests(command: str) -> bool:
    return bool(_TESTS.match(command)) and not _RUNS_NONE.search(command)


def may_run_tests(command: str) -> bool:
    """By a known runner, or by a script with a telling name."""
    return _runs_tests(command) or bool(_MAY_TEST.match(command))


def of_call(call: ToolFinished, reading: Reading | None) -> Mark:
    if call.error in _TURNED_DOWN:
        return "rejected"
    if reading and not call.error:
        for done in filter(None, map(_GIT.match, reading.parts)):
            return "commit" if done[1] == "commit" else "revert"
    if reading and any(map(_runs_tests, reading.parts)):
        return _of_tests(call, reading)
    if reading and any(map(may_run_tests, reading.parts)):
        return _of_tests(call._replace(error=""), reading._replace(proves=False))
    wrote = reading and not call.error and (reading.changed or reading.deleted)
    return "edit" if wrote or call.changed or call.deleted else ""


def _of_tests(call: ToolFinished, reading: Reading) -> Mark:
    """A pipe hides the exit code, and in a chain it may be another command's."""
    summary = call.output[-SUMMARY:]
    if call.unfinished:
        return "tested"
    if _SAYS_FAILED.search(summary) or (call.error and len(reading.parts) == 1):
        return "failed"
    exited_well = reading.proves and not call.error
    return "passed" if exited_well or _SAYS_PASSED.search(summary) else "tested"
