"""The accounts of several threads as one body of evidence, in which nothing counts twice."""

from collections.abc import Sequence
from typing import NamedTuple

from focusa_wrap.governance.account import Account, Compaction, Interaction, Task, Usage


class Evidence(NamedTuple):
    """Each list is in the order of time."""

    tasks: list[Task]
    turns: list[Interaction]
    usage: list[Usage]
    compactions: list[Compaction]


def _by_closing(task: Task) -> tuple[float, int]:
    return task.closed_at, task.closed


def gathered(accounts: Sequence[Account]) -> Evidence:
    """A fork holds a copy of its origin's events, and a transcript may be imported twice."""
    if len(accounts) == 1:
        (only,) = accounts
        tasks = sorted(only.tasks.values(), key=_by_closing)
        return Evidence(tasks, only.turns, only.usage, only.compactions)
    found, threads = Evidence([], [], [], []), {account.thread for account in accounts}
    responses: set[tuple[str, str]] = set()
    sessions: set[str] = set()
    for account in sorted(accounts, key=lambda account: -len(account.turns)):
        start = account.own_start * (account.forked_from in threads)
        turns = [turn for turn in account.turns if turn.cite.version > start]
        if turns and not account.forked_from and sessions.issuperset(account.harnesses):
            continue
        sessions.update(account.harnesses if not account.forked_from else ())
        found.turns.extend(turns)
        found.compactions.extend(c for c in account.compactions if c.cite.version > start)
        for task in account.tasks.values():
            if not start or any(turn.cite.version > start for turn in task.turns):
                found.tasks.append(task)
        for usage in account.usage:
            key = (usage.session, usage.call.response)
            if usage.version > start and not (usage.call.response and key in responses):
                responses.add(key)
                found.usage.append(usage)
    found.tasks.sort(key=_by_closing)
    found.turns.sort(key=lambda turn: turn.at)
    found.usage.sort(key=lambda usage: usage.at)
    return found
