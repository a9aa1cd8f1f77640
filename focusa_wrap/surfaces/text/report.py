"""A thread's story in Markdown. What the user or a tool wrote stays text."""

import re
from collections.abc import Callable, Iterable, Iterator

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.context.secrets import impersonal
from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces.text import NOTHING_YET

MOST_LINES, MOST_REQUESTS, LEAST_REQUEST = 60, 10, 25
_MARKUP = re.compile(r"[\\`*_\[\]<>|#~&$]|^[-+=]|(?<=^\d)[.)]")
_CODE = re.compile(r"(`[^`]+`|(?<![\w`])@[\w/.-]*\w)")


def _plain(text: str) -> str:
    """Code that is in backticks already stays there. @name goes there too, or it is a mention."""
    parts = _CODE.split(impersonal(one_line(text, 400)))
    parts[::2] = (_MARKUP.sub(r"\\\g<0>", part) for part in parts[::2])
    parts[1::2] = (part if part[0] == "`" else f"`{part}`" for part in parts[1::2])
    return "".join(parts)


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _section(heading: str, items: Iterable[str], most: int = MOST_LINES) -> Iterator[str]:
    if lines := list(items):
        yield f"\n## {heading}\n"
        yield from (f"- {line}" for line in lines[:most])
        if len(lines) > most:
            yield f"- and {len(lines) - most} more"


def _task(task: Result) -> str:
    known = task["outcome"] in ("achieved", "failed")
    outcome = "outcome unknown" if task["outcome"] == "unknown" else task["outcome"]
    return f"{_plain(task['title'])}: {outcome}" + f" ({_plain(task['evidence'])})" * known


def _report(result: Result) -> Iterator[str]:
    if not result["title"]:
        yield "This thread has no work to report yet." if result["thread"] else NOTHING_YET
        return
    yield f"# {_plain(result['title'])}"
    if result["goal"]:
        yield f"\n**Goal:** {_plain(result['goal'])}"
    asked = (
        _plain(one_line(text, 200)) for text in result["requests"] if len(text) > LEAST_REQUEST
    )
    yield from _section("What was asked", asked, MOST_REQUESTS)
    yield from _section("Tasks", map(_task, result["tasks"]))
    yield from _section("Rules", map(_plain, result["constraints"]))
    yield from _section("Decisions", map(_plain, result["decisions"]))
    files = (_code(f["path"]) + " (deleted)" * (f["how"] == "deleted") for f in result["files"])
    yield from _section("Files changed", files)
    checks = [f"Test runs: {result['test_runs']}; the last {result['last_test_run']}."]
    commits = [f"Commits: {result['commits']}."] * bool(result["commits"])
    yield from _section("Checks", checks * bool(result["test_runs"]) + commits)
    failed = (f"Failed, and was not seen to pass since: {_plain(f)}" for f in result["failures"])
    yield from _section("Failures", [*failed, *map(_plain, result["findings"])])
    yield from _section("Left open", map(_plain, result["next_steps"] + result["open_questions"]))
    yield from _section("Cost", _cost(result))


def _cost(result: Result) -> Iterator[str]:
    harnesses = _plain(", ".join(result["harnesses"]) or "no session")
    compactions = result["cost"]["compactions"]
    yield f"Requests: {len(result['requests'])}, in {harnesses}. Compactions: {compactions}."
    for model in (model for model in result["models"] if model["responses"]):
        tokens = "{input_tokens:,} tokens in, {output_tokens:,} out".format_map(model)
        yield f"{_plain(model['name'])}: {tokens}, {model['cache_share'] or 0:.0%} cached."


VIEWS: dict[str, Callable[[Result], Iterator[str]]] = {"report": _report}
