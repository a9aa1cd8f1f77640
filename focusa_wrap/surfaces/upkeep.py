"""Backing up, restoring and repairing. These work where the store cannot be opened."""

import os
import shlex
import time
from contextlib import closing

from focusa_wrap.core import stack
from focusa_wrap.core.errors import Invalid, Refused, StoreUnusable
from focusa_wrap.engine.operations import Operation, Param, Result, operation
from focusa_wrap.store import backup, database, repair
from focusa_wrap.store.home import project_of, working_folder
from focusa_wrap.store.log import Store
from focusa_wrap.store.verify import verify
from focusa_wrap.surfaces import callers, sources


def _refuse_elsewhere() -> None:
    if callers.is_in_a_wrap():
        raise Refused("that is for the user, in another terminal")
    if sources.server_url():
        raise Invalid("that is for this machine's store; unset FOCUSA_API_URL, or run it there")


def _checked(lines: list[str], **about: object) -> Result:
    with database.explained(), closing(Store()) as store:
        verdict = verify(store)
    state = f"it is damaged; {database.REPAIR}" if verdict.problems else "it is sound"
    lines += [*verdict.problems, f"Threads: {verdict.threads}, events: {verdict.events}; {state}."]
    return {"ok": not verdict.problems, "message": "\n".join(lines), **verdict._asdict(), **about}


@operation("backup", "machine", Param("file"))
def back_up(file: str) -> Result:
    """Write the whole store to one private FILE, or into a folder. Sessions may go on."""
    _refuse_elsewhere()
    if os.path.isdir(path := os.path.abspath(os.path.expanduser(file))) or file.endswith("/"):
        path = os.path.join(path, time.strftime("focusa-%Y%m%d-%H%M%S.zip"))
    if file == "-":
        raise Invalid("a backup goes to a file, not to standard output")
    if not os.path.exists(database.path()):
        raise Invalid(f"there is no store at {database.path()} yet")
    with database.explained(), closing(Store()) as store:
        backup.back_up(store, path)
    size = os.path.getsize(path)
    lines = [f"Wrote {path} ({size:,} bytes)."]
    if os.path.exists(os.path.join(project_of(os.path.dirname(path)), ".git")):
        lines.append("That is in a git work tree. Do not commit it: it holds every session.")
    return _checked(lines, file=path, bytes=size)


@operation("restore", "machine", Param("file"))
def restore(file: str) -> Result:
    """Put a backup, or a store that was set aside, in the present store's place."""
    _refuse_elsewhere()
    if not os.path.exists(path := os.path.abspath(os.path.expanduser(file))):
        raise Invalid(f"{file} does not exist")
    aside = backup.restore(path)
    lines = [f"Restored {path}."] + [f"To undo it: focusa restore {shlex.quote(aside)}"] * bool(
        aside
    )
    with closing(Store()) as store:
        absent = [folder for folder in store.directory.projects() if not os.path.isdir(folder)]
    lines += [f"The threads of {folder} show once that folder is there." for folder in absent]
    return _checked(lines, set_aside=aside or None)


def _repair() -> Result:
    _refuse_elsewhere()
    try:
        if (found := _checked(["Nothing needs repair."], set_aside=None, losses=[]))["ok"]:
            return found
    except StoreUnusable as error:
        if "corrupt" not in str(error):  # it is locked, say, or from a newer Focusa
            raise
    aside, losses, harmed = repair.repair(project_of(working_folder()))
    lines = [f"Rebuilt the store. The damaged one is in {aside}."]
    lines += [f"Lost: {loss}" for loss in losses] or ["Nothing is known to be lost."]
    with closing(Store()) as store:
        for thread in (stack.as_resumed(store.read(thread_id)) for thread_id in harmed):
            rules = [f"  {e.id:<4} {e.text}" for f in thread.stack for e in f.slots["constraints"]]
            lines += [f"What {thread.name} lost may have added or dropped a rule. It now has:"]
            lines += rules or ["  no rule"]
    return _checked(lines, set_aside=aside, losses=losses)


REPAIR = Operation("verify", "machine", (), _repair)
