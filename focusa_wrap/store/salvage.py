"""Reads what can be read of a damaged SQLite file. It changes the file, so give it a copy."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import Any

from focusa_wrap.store import schema

LONGEST_GAP = 1_000_000  # of ids, where the file no longer says which is the last

Row = tuple[Any, ...]


def _with_a_new_first_page(file: str) -> None:
    """That page names the tables. Events are the first, so they begin at the second page."""
    with contextlib.closing(sqlite3.connect(":memory:")) as fresh:
        fresh.execute(schema.MIGRATIONS[0][1])
        page = bytearray(fresh.serialize()[: fresh.execute("PRAGMA page_size").fetchone()[0]])
    page[28:32] = bytes(4)  # the count of pages, which SQLite then takes from the file's size
    with open(file, "r+b") as damaged:
        damaged.write(page)


class Wreck:
    def __init__(self, file: str) -> None:
        self._open(file)
        if not self.rows("SELECT 1 FROM sqlite_master WHERE name = 'events'"):
            self.close()
            _with_a_new_first_page(file)
            self._open(file)

    def _open(self, file: str) -> None:
        self._db = sqlite3.connect(file)
        self.rows("PRAGMA writable_schema = ON")  # which lets it open a file that was cut short

    def close(self) -> None:
        self._db.close()

    def rows(self, query: str, *values: object) -> list[Row]:
        """As many as come before any damage."""
        found: list[Row] = []
        with contextlib.suppress(sqlite3.Error, UnicodeError):
            found.extend(self._db.execute(query, values))
        return found

    def last_id(self, table: str) -> int:
        """0 if it cannot be read."""
        found = self.rows("SELECT seq FROM sqlite_sequence WHERE name = ?", table)
        found += self.rows(f"SELECT max(id) FROM {table}")
        return max((n for (n,) in found if isinstance(n, int) and n < 2**32), default=0)

    def each(self, table: str) -> Iterator[Row]:
        """One at a time by its id, since a scan would end at the first bad page."""
        last, number = self.last_id(table), 0
        end = last or LONGEST_GAP * (table == "events")
        while (number := number + 1) <= end:
            for row in self.rows(f"SELECT * FROM {table} WHERE id = ?", number):
                end = last or number + LONGEST_GAP
                yield row
