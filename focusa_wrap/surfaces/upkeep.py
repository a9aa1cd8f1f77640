"""Backing up, restoring and repairing. These work where the store cannot be opened."""

import os
import time
from contextlib import closing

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
    if not os.path.exists(database.path()):
        raise Invalid(f"there is no store at {database.path()} yet")
    with database.explained(), closing(Store()) as store:
        backup.back_up(store, path)
    size = os.path.getsize(path)
    return {"message": f"Wrote {path} ({size:,} bytes).", "file": path, "bytes": size}


@operation("restore", "machine", Param("file"))
def restore(file: str) -> Result:
    """Put a backup in the store's place. The present store is set aside."""
    _refuse_elsewhere()
    if not os.path.isfile(path := os.path.abspath(os.path.expanduser(file))):
        raise Invalid(f"{file} {'is no file' if os.path.exists(path) else 'does not exist'}")
    aside = backup.restore(path)
    lines = [f"Restored {path}."] + [f"The store that was there is in {aside}."] * bool(aside)
    return _checked(lines, set_aside=aside or None)


def _repair() -> Result:
    _refuse_elsewhere()
    try:
        if (found := _checked(["Nothing needs repair."], set_aside=None, losses=[]))["ok"]:
            return found
    except StoreUnusable as error:
        if "corrupt" not in str(error):  # it is locked, say, or from a newer Focusa
            raise
    aside, losses = repair.repair(project_of(working_folder()))
    lines = [
        f"Rebuilt the store. The damaged one is in {aside}.",
        *(losses or ["Nothing was lost."]),
    ]
    return _checked(lines, set_aside=aside, losses=losses)


REPAIR = Operation("verify", "machine", (), _repair)
