"""Which thread a name means, and which is current."""

from focusa_wrap.core.errors import Conflict, NotFound
from focusa_wrap.core.state import Thread
from focusa_wrap.store.directory import Directory


def current(directory: Directory, project: str) -> str:
    """The thread that a person used last, else the newest. Opening a session is a use."""
    newest = directory.threads(project, limit=1)
    sitting = [s for s in directory.live(project) if s.attended]
    if sitting and not (newest and newest[0].used and newest[0].place > sitting[0].place):
        return sitting[0].thread
    return newest[0].id if newest else ""


def named(directory: Directory, project: str, name: str) -> str:
    if name == "last":
        return current(directory, project)
    if row := directory.named(project, name):
        return row.id
    raise NotFound(f"no thread {name!r} in this project; `focusa thread list` shows them")


def refuse_archived(thread: Thread) -> None:
    if thread.archived:
        raise Conflict(f"thread {thread.name} is archived; `focusa thread use` brings it back")
