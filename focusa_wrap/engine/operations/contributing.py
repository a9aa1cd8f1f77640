"""Records of how tasks went, without a word of their content. They go no further than a folder."""

import contextlib
import json
import os
from collections import Counter

from focusa_wrap.context.intuition import fingerprint
from focusa_wrap.core.decrees import ContributionSet, Reviewed
from focusa_wrap.core.errors import Invalid, NotFound
from focusa_wrap.engine.operations import Caller, Param, Result, governing, operation
from focusa_wrap.engine.operations.paging import PAGING, page
from focusa_wrap.governance.account import ACHIEVED, Task
from focusa_wrap.governance.metrics import mean
from focusa_wrap.store.home import write_file

MOST_FRICTION = 0.25


def _record(task: Task) -> Result:
    return {
        "id": fingerprint(task.turns[0].session, str(task.turns[0].number))[:8],
        "harness": task.harness,
        "outcome": task.outcome,
        "turns": len(task.turns),
        "tokens": task.tokens,
        "minutes": round((task.ended - task.began) / 60),
        "files": len(task.files),
        "steps": dict(Counter(mark for mark, _ in task.steps)),
        "signals": dict(Counter(kind for turn in task.turns for kind, _ in turn.signals)),
        "friction": round(mean(turn.friction for turn in task.turns) or 0, 3),
        "integrity": round(task.integrity, 3),
    }


def _unfit(task: Task) -> str:
    if not task.closed:
        return "still open"
    if task.outcome != ACHIEVED:
        return f"outcome {task.outcome}"
    return "friction" * ((mean(turn.friction for turn in task.turns) or 0) > MOST_FRICTION)


def _queue(caller: Caller) -> dict[str, Result]:
    settled = governing.settled(caller)
    tasks = governing.evidence(caller).tasks if settled.contribution.enabled else ()
    records = (_record(task) for task in tasks if task.turns and not _unfit(task))
    return {record["id"]: record for record in records if record["id"] not in settled.reviewed}


@operation("contribute policy", "read", *PAGING)
def policy(caller: Caller, limit: int = 20, cursor: int = 0) -> Result:
    """Say which tasks qualify, and why the others do not."""
    shown, paging = page([t for t in governing.evidence(caller).tasks if t.turns], limit, cursor)
    tasks = [{"title": t.title, "turns": len(t.turns), "unfit": _unfit(t) or None} for t in shown]
    rule = f"A closed task qualifies if it was achieved with a friction of at most {MOST_FRICTION}."
    lines = [f"{task['unfit'] or 'qualifies':<16} {task['title']}" for task in tasks]
    return paging | {"message": "\n".join([rule, *lines]), "rule": rule, "tasks": tasks}


@operation("contribute status", "read")
def status(caller: Caller) -> Result:
    """Say whether contribution is on, and how many records wait."""
    settled = governing.settled(caller)
    enabled, folder = settled.contribution
    approved = sum(each.approved for each in settled.reviewed.values())
    counts = {"pending": len(_queue(caller)), "approved": approved}
    counts |= {"rejected": len(settled.reviewed) - approved}
    state = f"on, to {folder}" if enabled else "off"
    tally = ", ".join(f"{count} {name}" for name, count in counts.items())
    message = f"Contribution is {state}. {tally.capitalize()}. Nothing leaves this machine."
    return {"message": message, "enabled": enabled, "folder": folder or None, **counts}


@operation("contribute review", "read", *PAGING)
def review(caller: Caller, limit: int = 0, cursor: int = 0) -> Result:
    """Show each waiting record, exactly as it would be written."""
    records, paging = page(list(_queue(caller).values()), limit, cursor)
    message = "\n".join(map(json.dumps, records)) or "Nothing waits."
    return {"message": message, "records": records, **paging}


@operation("contribute enable", "owner", Param("folder", path="write"))
def enable(caller: Caller, folder: str) -> Result:
    """Queue records for your review. Those that you approve are written to FOLDER."""
    if os.path.isfile(folder := os.path.abspath(os.path.expanduser(folder))):
        raise Invalid(f"{folder} is a file")
    governing.decree(caller, ContributionSet(True, folder))
    return status(caller)


@operation("contribute pause", "owner")
def pause(caller: Caller) -> Result:
    """Stop queueing records."""
    governing.decree(caller, governing.settled(caller).contribution._replace(enabled=False))
    return status(caller)


@operation("contribute resume", "owner")
def resume(caller: Caller) -> Result:
    """Queue records again, for the same folder."""
    if not (folder := governing.settled(caller).contribution.folder):
        raise Invalid("contribution was never on; `focusa contribute enable FOLDER` starts it")
    return enable(caller, folder)


def _waiting(caller: Caller, record_id: str) -> Result:
    if record := _queue(caller).get(record_id):
        return record
    raise NotFound(f"no record {record_id!r} waits; see `focusa contribute review`")


@operation("contribute approve", "owner", Param("id"))
def approve(caller: Caller, id: str) -> Result:
    """Write a record to the folder."""
    record = _waiting(caller, id)
    path = os.path.join(governing.settled(caller).contribution.folder, f"focusa-{id}.json")
    write_file(path, json.dumps(record).encode())
    governing.decree(caller, Reviewed(id, True, path))
    return {"message": f"Wrote {path}.", "path": path}


@operation("contribute reject", "owner", Param("id"))
def reject(caller: Caller, id: str) -> Result:
    """Take a record off the queue for good."""
    governing.decree(caller, Reviewed(_waiting(caller, id)["id"], False))
    return {"message": f"Rejected {id}."}


@operation("contribute purge", "owner")
def purge(caller: Caller) -> Result:
    """Remove the records that were written, and turn contribution off."""
    written = [each for each in governing.settled(caller).reviewed.values() if each.approved]
    for each in written:
        with contextlib.suppress(FileNotFoundError):
            os.remove(each.path)
        governing.decree(caller, Reviewed(each.record, False))
    return pause(caller) | {"message": f"Records removed: {len(written)}. Contribution is off."}
