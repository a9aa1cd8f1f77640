"""Opening the SQLite file, and saying in plain words why it cannot be used."""

import fcntl
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from focusa_wrap.core.errors import StoreUnusable
from focusa_wrap.store.home import home, make_folder

NAME = "focusa.db"
FULL = "is on a full disk"
REPAIR = "`focusa verify --repair` sets it aside and rebuilds it"
_LEAST_ROOM = 2**20
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is locked by another process",
    sqlite3.SQLITE_READONLY: "is read-only",
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_CORRUPT: f"is corrupt; {REPAIR}",
    sqlite3.SQLITE_NOTADB: f"is corrupt; {REPAIR}",
}


def path() -> str:
    return os.path.join(home(), NAME)


@contextmanager
def explained(file: str = "") -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        # With no room for its side files, SQLite reports only an I/O error.
        why = FULL if code == sqlite3.SQLITE_IOERR and _lacks_room() else _CAUSES.get(code)
        raise StoreUnusable(
            f"the store {file or path()} {why or f'cannot be used: {error}'}"
        ) from error


def _lacks_room() -> bool:
    try:
        disk = os.statvfs(home())
    except OSError:
        return False
    return disk.f_bavail * disk.f_frsize < _LEAST_ROOM


@contextmanager
def closed_to_others(folder: str = "") -> Iterator[None]:
    """Whoever would be the first to open a database in the folder waits until this ends."""
    lock = os.open(make_folder(folder or home()), os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def is_emptied(file: str) -> bool:
    """Whether the log is empty or gone, though what lies beside it shows that it was not."""
    exists, wal = os.path.exists(file), f"{file}-wal"
    if os.path.basename(file) != NAME or (exists and os.path.getsize(file)):
        return False
    has_blobs = os.path.isdir(os.path.join(os.path.dirname(file), "blobs"))
    return (exists and has_blobs) or (os.path.exists(wal) and os.path.getsize(wal) > 0)


def connect(
    file: str, wait_seconds: float, migrate: Callable[[sqlite3.Connection, str], None]
) -> sqlite3.Connection:
    # SQLite does not wait its turn for the switch to WAL, so first openers take turns here.
    is_open = os.path.exists(f"{file}-wal")
    with nullcontext() if is_open else closed_to_others(os.path.dirname(file)), explained(file):
        if is_emptied(file):  # SQLite would take it for new, and delete its write-ahead log
            raise StoreUnusable(f"the store {file} is corrupt: it has been emptied; {REPAIR}")
        if not os.path.exists(file):  # SQLite gives its side files the mode of this one
            os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
        db = sqlite3.connect(file, timeout=wait_seconds, isolation_level=None)
        try:
            db.execute("PRAGMA synchronous = NORMAL")
            migrate(db, file)
            db.execute("PRAGMA journal_mode = WAL")
        except BaseException:
            db.close()
            raise
    return db


def cause(error: StoreUnusable) -> int:
    return getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF


def wipe(db: sqlite3.Connection) -> bool:
    """Leave no trace of deleted rows. False if a reader keeps old pages alive for now."""
    db.execute("VACUUM")
    busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not busy
