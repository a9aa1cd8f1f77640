"""What the work cost. A figure that nothing supports is None."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from focusa_wrap.governance.account import Cite, Compaction, Task, Usage
from focusa_wrap.governance.evidence import Evidence

FORMULAS = {
    "tokens_per_task": "the tokens in and out of closed frames, over the number of those frames",
    "cache_share": "the input tokens read from the provider's cache, over all input tokens",
    "context_recovery_cost": (
        "in frames that read a file again after a compaction: the tokens from then on, over the"
        " tokens before"
    ),
    "compression_regret": (
        "of the files touched before a compaction, the share that was read again before the next"
    ),
}
GROUPINGS: dict[str, Callable[[Task, str, str], str]] = {
    "frame": lambda task, _, __: f"{task.verdict.thread}.{task.id} {task.title}",
    "harness": lambda _, harness, __: harness or "unknown",
    "model": lambda _, __, model: model or "unknown",
}


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return ratio(sum(listed), len(listed))


def figures(usage: list[Usage], compactions: list[Compaction]) -> dict[str, Any]:
    tokens_in = cached = tokens = of_closed = 0
    tasks, halves = set[Task](), [0, 0]
    for version, _, _, _, task, call, own in usage:
        tokens_in += call.input_tokens
        cached += call.cached_tokens
        tokens += own
        if task.closed:
            tasks.add(task)
            of_closed += own
        if task.refetch:
            halves[version > task.refetch.version] += own
    return {
        "responses": len(usage),
        "input_tokens": tokens_in,
        "cached_tokens": cached,
        "output_tokens": tokens - tokens_in,
        "tasks": len(tasks),
        "compactions": len(compactions),
        "tokens_per_task": ratio(of_closed, len(tasks)),
        "cache_share": ratio(cached, tokens_in),
        "context_recovery_cost": ratio(halves[1], halves[0]),
        "compression_regret": ratio(
            sum(len(each.again) for each in compactions),
            sum(len(each.files) for each in compactions),
        ),
    }


def grouped(evidence: Evidence, by: str) -> list[dict[str, Any]]:
    """The costliest first."""
    groups: dict[str, tuple[list[Usage], list[Compaction]]] = defaultdict(lambda: ([], []))
    name = GROUPINGS[by]
    for alike, run in groupby(evidence.usage, attrgetter("task", "harness", "call.model")):
        groups[name(*alike)][0].extend(run)
    for each in evidence.compactions:
        groups[name(each.task, each.harness, each.model)][1].append(each)
    rows = [{"name": key, **figures(*group)} for key, group in groups.items()]
    return sorted(rows, key=lambda row: -row["input_tokens"] - row["output_tokens"])


def citations(evidence: Evidence, name: str) -> Sequence[Cite]:
    if name == "compression_regret":
        return [
            cite
            for each in evidence.compactions
            for cite in (
                each.cite._replace(what=f"{each.cite.what}, after {len(each.files)} files"),
                *each.again.values(),
            )
        ]
    if name == "context_recovery_cost":
        return [task.refetch for task in evidence.tasks if task.refetch]
    if name == "tokens_per_task":
        closed = (task for task in evidence.tasks if task.closed and task.usage)
        return [Cite(t.verdict.thread, t.closed, f"{t.tokens:,} tokens: {t.title}") for t in closed]
    return _Responses(evidence.usage)


class _Responses(Sequence[Cite]):
    """There may be a great many, and only a page of them is ever worded."""

    def __init__(self, usage: list[Usage]) -> None:
        self._usage = usage

    def __len__(self) -> int:
        return len(self._usage)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return _Responses(self._usage[place])
        version, _, _, _, task, call, _ = self._usage[place]
        what = f"{call.cached_tokens:,} of {call.input_tokens:,} cached"
        return Cite(task.verdict.thread, version, what)
