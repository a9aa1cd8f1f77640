from focusa_wrap.engine import beads
from focusa_wrap.engine.operations import Caller, Result, operation
from focusa_wrap.engine.operations.paging import PAGING, page
from focusa_wrap.store import tasks


@operation("task list", "read", *PAGING)
def list_tasks(caller: Caller, limit: int = 0, cursor: int = 0) -> Result:
    """List this project's tasks: one for each frame."""
    if not (caller.in_hook or caller.agent):
        beads.deliver(caller.store, caller.project)
    shown, paging = page(tasks.ledger(caller.store, caller.project), limit, cursor)
    return {"tasks": [task._asdict() for task in shown], **paging}


@operation("task export", "read")
def export_tasks(caller: Caller) -> Result:
    """Print the tasks as Beads JSONL, for `bd import`."""
    return {"issues": [task.as_issue() for task in tasks.ledger(caller.store, caller.project)]}
