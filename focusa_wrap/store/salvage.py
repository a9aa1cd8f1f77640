"""Reads what can be read of a damaged SQLite file. It changes the file, so give it a copy."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from typing import Any

PAGE = 4096
MOST_PAGES = 2**23  # that a damaged header is believed to have
MOST_COLUMNS = 6  # after the id, in any table that is looked for page by page
_TABLE_LEAF = b"\x0d"

Row = tuple[Any, ...]


def _first_page(wal: bool) -> bytes:
    """That page names the tables. This one has a single table, which can be pointed anywhere."""
    with contextlib.closing(sqlite3.connect(":memory:")) as fresh:
        columns = ", ".join(f"c{number}" for number in range(MOST_COLUMNS))
        fresh.executescript(
            f"PRAGMA page_size = {PAGE}; CREATE TABLE page (id INTEGER PRIMARY KEY, {columns})"
        )
        page = bytearray(fresh.serialize()[:PAGE])
    page[18:20] = bytes([1 + wal] * 2)
    page[28:32] = bytes(4)  # the count of pages, which SQLite then takes from the file's size
    return bytes(page)


class Wreck:
    def __init__(self, file: str) -> None:
        self._file = file
        with open(file, "ab+") as opened:
            opened.seek(0)
            has_header = opened.read(16) == b"SQLite format 3\0"
        self._open(first_page=b"" if has_header else _first_page(wal=True))
        for (pages,) in self.rows("PRAGMA page_count"):  # the log is not applied to a short file
            os.truncate(file, max(os.path.getsize(file), min(pages, MOST_PAGES) * PAGE))
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def _open(self, first_page: bytes) -> None:
        with open(self._file, "r+b") as damaged:
            damaged.write(first_page)
        self._db = sqlite3.connect(self._file, isolation_level=None)
        self.rows("PRAGMA writable_schema = ON")  # which also opens a file that was cut short
        self.rows("PRAGMA synchronous = OFF")

    def close(self) -> None:
        self._db.close()

    def rows(self, query: str, *values: object) -> list[Row]:
        """As many as come before any damage."""
        found: list[Row] = []
        with contextlib.suppress(sqlite3.Error, UnicodeError):
            found.extend(self._db.execute(query, values))
        return found

    def every_row(self) -> Iterator[Row]:
        """Of all tables, unnamed, read from each page that holds any. Call it last.

        So a row is found even if the pages that led to it are gone. It may be found twice.
        """
        self.close()
        for side in ("-wal", "-shm"):
            with contextlib.suppress(FileNotFoundError):
                os.remove(f"{self._file}{side}")
        self._open(_first_page(wal=False))
        self.rows("PRAGMA journal_mode = OFF")
        with open(self._file, "rb") as file:
            numbers = range(2, os.path.getsize(self._file) // PAGE + 1)
            leaves = [
                n for n in numbers if os.pread(file.fileno(), 1, (n - 1) * PAGE) == _TABLE_LEAF
            ]
        for number in leaves:
            self.rows("UPDATE sqlite_master SET rootpage = ?", number)
            self.rows(f"PRAGMA schema_version = {number + 10}")  # so that it is read again
            for (row_id,) in self.rows("SELECT id FROM page"):
                yield from self.rows("SELECT * FROM page WHERE id = ?", row_id)
