"""Reads from the log what governance needs."""

from focusa_wrap.governance.account import Account
from focusa_wrap.store import folds
from focusa_wrap.store.log import Store

_KINDS = """ModelCalled TurnStarted TurnsEnded BranchAbandoned Compacted ReplyChecked CallRefused
ProposalResolved SessionStarted SessionRestored ThreadStarted ThesisSet FramePushed FrameRenamed
FrameResumed FrameSuspended FrameCompleted"""
_WANTED = (
    f"(kind IN {tuple(_KINDS.split())}"
    """ OR kind = 'ToolCalled' AND instr(substr(body, -30), '"mark":')"""
    " OR kind = 'EntryAdded'"
    " AND json_extract(body, '$.entry.slot') IN ('artifacts', 'failures', 'intent'))"
)


def of_thread(store: Store, thread_id: str) -> Account:
    def take(account: Account, new: folds.Stretch) -> None:
        account.take(new.numbered(_WANTED))

    return folds.folded(store, thread_id, "account", lambda: Account(thread_id), take)


def threads_of(store: Store, project: str) -> list[str]:
    rows = store.directory.threads(project, archived=True)
    return [row.id for row in sorted(rows, key=lambda row: row.created)]


def of_project(store: Store, project: str) -> list[Account]:
    return [of_thread(store, thread_id) for thread_id in threads_of(store, project)]
