"""Putting another store in this one's place. The old one is set aside, never overwritten."""

import contextlib
import glob
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterable, Iterator

from focusa_wrap.core.errors import Conflict
from focusa_wrap.store import database, index, runs
from focusa_wrap.store.home import SET_ASIDE, home, make_folder


def _refuse_in_use() -> None:
    """Whoever has it open would go on with the old file."""
    in_use = Conflict("the store is in use; end each wrap, proxy, server and TUI first")
    if runs.alive():
        raise in_use
    if os.path.exists(database.path()) and not database.is_emptied(database.path()):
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


def blobs_in(folder: str) -> list[str]:
    return glob.glob("blobs/??/*", root_dir=folder)


def placed(folder: str, name: str) -> str:
    """Its path in the folder, ready to be written to."""
    make_folder(os.path.dirname(path := os.path.join(folder, name)))
    return path


def swap(staged: str, unwanted_blobs: Iterable[str]) -> str:
    """Gives the folder of the old store, if there was one.

    That gets links, and the log is replaced in one step, so a kill leaves the old store or the new.
    """
    _refuse_in_use()
    sides = [f"{database.NAME}-wal", f"{database.NAME}-shm"]
    old = [n for n in (database.NAME, *sides, *blobs_in(home())) if os.path.exists(f"{home()}/{n}")]
    aside = ""
    for name in old:
        aside = aside or tempfile.mkdtemp(
            prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=make_folder(os.path.join(home(), SET_ASIDE))
        )
        os.link(os.path.join(home(), name), placed(aside, name))
    for name in blobs_in(staged):
        os.replace(os.path.join(staged, name), placed(home(), name))
    _remove([*sides, *glob.glob(f"{os.path.basename(index.path())}*", root_dir=home())])
    os.replace(os.path.join(staged, database.NAME), database.path())
    _remove(unwanted_blobs)
    return aside


def _remove(names: Iterable[str]) -> None:
    for name in names:
        with contextlib.suppress(FileNotFoundError):
            os.remove(os.path.join(home(), name))
