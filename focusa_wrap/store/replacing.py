"""Putting another store in this one's place. The old one is set aside, never overwritten."""

import contextlib
import glob
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator

from focusa_wrap.core.errors import Conflict
from focusa_wrap.store import database, index, runs
from focusa_wrap.store.home import SET_ASIDE, home, make_folder


def _refuse_in_use() -> None:
    """Whoever has it open would go on with the old file."""
    in_use = Conflict("the store is in use; end each wrap, proxy, server and TUI first")
    if runs.alive():
        raise in_use
    if os.path.exists(database.path()):
        with contextlib.closing(sqlite3.connect(database.path(), timeout=1)) as db:
            try:
                db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            except sqlite3.Error as error:  # any other is a sign of the damage
                if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                    raise in_use from None


@contextlib.contextmanager
def staging() -> Iterator[str]:
    """A folder in which to build the new one. Meanwhile, others wait to open the store."""
    with database.closed_to_others():
        _refuse_in_use()
        for left in glob.glob(".staging-*", root_dir=home()):
            shutil.rmtree(os.path.join(home(), left))
        with tempfile.TemporaryDirectory(prefix=".staging-", dir=home()) as folder:
            yield folder


def swap(staged: str, with_blobs: bool) -> str:
    """Gives the folder of the old store, if there was one."""
    _refuse_in_use()
    moved = [f"{database.path()}{side}" for side in ("-shm", "-wal", "")]
    moved += [os.path.join(home(), "blobs")] * with_blobs
    aside = ""
    for path in filter(os.path.exists, moved):
        aside = aside or tempfile.mkdtemp(
            prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=make_folder(os.path.join(home(), SET_ASIDE))
        )
        shutil.move(path, aside)
    for path in glob.glob(f"{glob.escape(index.path())}*"):  # it is rebuilt from the log
        os.remove(path)
    for name in [*["blobs"] * with_blobs, database.NAME]:
        os.rename(os.path.join(staged, name), os.path.join(home(), name))
    return aside
