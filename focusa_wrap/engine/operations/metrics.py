from operator import itemgetter

from focusa_wrap.engine import accounts
from focusa_wrap.engine.operations import Caller, Param, Result, governing, operation
from focusa_wrap.engine.operations.governing import PROJECT
from focusa_wrap.engine.operations.paging import PAGING
from focusa_wrap.governance import metrics
from focusa_wrap.governance.evidence import gathered

POINTS = 60


@operation(
    "metrics show",
    "read",
    Param("by", "option", "How to group; by frame if not given.", tuple(metrics.GROUPINGS)),
    PROJECT,
)
def show(caller: Caller, by: str = "", project: bool = False) -> Result:
    """Show what the work cost in tokens, and what compactions lost."""
    evidence = governing.evidence(caller, project)
    sizes = [usage.call.input_tokens for usage in evidence.usage]
    step = -(-len(sizes) // POINTS) or 1
    return {
        "thread": None if project else caller.thread_id() or None,
        **metrics.figures(evidence.usage, evidence.compactions),
        "by": by or "frame",
        "groups": metrics.grouped(evidence, by or "frame"),
        "context_sizes": [max(sizes[n : n + step]) for n in range(0, len(sizes), step)],
    }


@operation(
    "metrics explain", "read", Param("name", choices=tuple(metrics.FORMULAS)), PROJECT, *PAGING
)
def explain(
    caller: Caller, name: str, project: bool = False, limit: int = 20, cursor: int = 0
) -> Result:
    """Show how a figure is worked out, and from which events."""
    evidence = governing.evidence(caller, project)
    return {
        "name": name,
        "value": metrics.figures(evidence.usage, evidence.compactions)[name],
        "formula": metrics.FORMULAS[name],
        **governing.cited(metrics.citations(evidence, name), limit, cursor),
    }


@operation("report", "read")
def report(caller: Caller) -> Result:
    """Tell the thread's story in Markdown, for a pull request or a colleague."""
    thread_id, thread = caller.read()
    account = accounts.of_thread(caller.store, thread_id)
    evidence = gathered([account])
    tasks = [task for task in account.tasks.values() if task.turns or not task.automatic]
    entries = [entry for frame in thread.frames.values() for entry in frame.entries()]
    files = {name: how for task in tasks for name, how in task.files.items() if how != "read"}
    steps = [step for task in tasks for step in task.steps if step[0] != "edit"]
    tests = [step for step in steps if step[0] in ("passed", "failed")]
    goals = [aim.text for aim in account.aims if aim.trigger != "opened"]
    return {
        "thread": thread_id or None,
        "title": next(
            iter([*(t.title for t in tasks if not t.automatic), *(t.title for t in tasks)]), ""
        ),
        "goal": thread.thesis or thread.goal or "".join(goals[-1:]),
        "requests": [turn.opening for turn in account.turns if not turn.abandoned],
        "tasks": [
            {
                "title": t.title,
                "outcome": t.outcome if t.closed else "open",
                "evidence": t.verdict.what,
            }
            for t in tasks
        ],
        **{
            slot: list(dict.fromkeys(entry.text for entry in entries if entry.slot == slot))
            for slot in ("constraints", "decisions", "failures", "next_steps", "open_questions")
        },
        "files": [
            {"path": name, "how": files[name]}
            for name in sorted(files)
            if not name.startswith(("/", "~", "../"))
        ],
        "findings": [found.reason for task in tasks for found, _ in task.findings],
        "test_runs": len(tests),
        "last_test_run": max(tests, key=itemgetter(1))[0] if tests else None,
        "commits": [mark for mark, _ in steps].count("commit"),
        "harnesses": sorted(set(account.harnesses.values())),
        "cost": metrics.figures(evidence.usage, evidence.compactions),
        "models": metrics.grouped(evidence, "model"),
    }
