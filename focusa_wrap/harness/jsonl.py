"""Reads a JSON Lines file that may still be growing, a bounded stretch at a time."""

import codecs
import json
import os
import sys
from collections import Counter
from typing import Any, BinaryIO

LONGEST_LINE = 32 * 2**20
STRETCH = 2**20

Row = dict[str, Any]


class Lines:
    def __init__(self, path: str, offset: int = 0) -> None:
        self.path = path
        self.offset = offset
        self.end = sys.maxsize
        self.restarts = 0  # how often another file has taken its place
        self._beginning = b""
        self.skipped: Counter[str] = Counter()

    def read(self, final: bool = False, most: int = STRETCH) -> list[tuple[Row, int]] | None:
        """Rows with the offset at which each ends, or None if no whole line is left."""
        if not os.path.isfile(self.path):
            return None
        with open(self.path, "rb") as file:
            return self._read(file, final, most)

    def _read(self, file: BinaryIO, final: bool, most: int) -> list[tuple[Row, int]] | None:
        size = min(os.fstat(file.fileno()).st_size, self.end)
        beginning = os.pread(file.fileno(), 100, 0)
        if not beginning.startswith(self._beginning):
            self.offset, self.restarts = 0, self.restarts + 1
        self._beginning = beginning
        start = self.offset = min(self.offset, size)  # its end may have been cut off
        if final and not start and (document := _whole_document(file)):
            self.offset = size
            return [(document, size)]
        rows = []
        file.seek(start)
        while self.offset < min(start + most, size) and (line := file.readline(LONGEST_LINE)):
            if len(line) == LONGEST_LINE and not line.endswith(b"\n"):
                self._skip_rest_of_line(file)
            elif line.endswith(b"\n") or final:
                if (row := self._parse(line)) is not None:
                    rows.append((row, file.tell()))
            else:
                break  # the rest of it is on its way
            self.offset = file.tell()
        return rows if self.offset > start else None

    def _skip_rest_of_line(self, file: BinaryIO) -> None:
        while (part := file.readline(STRETCH)) and not part.endswith(b"\n"):
            pass
        self.skipped[f"line over {LONGEST_LINE // 2**20} MB"] += 1

    def _parse(self, line: bytes) -> Row | None:
        if line.isspace():
            return None
        try:
            row = json.loads(line.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError):
            row = None
        if isinstance(row, dict):
            return row
        self.skipped[
            "line that is not a JSON object" if line.endswith(b"\n") else "torn last line"
        ] += 1
        return None


def start_of_last(lines: int, path: str, end: int, most_bytes: int) -> int:
    """Roughly: within a stretch of so many lines before `end`."""
    start = end
    if start and os.path.isfile(path):
        with open(path, "rb") as file:
            while lines > 0 and start > max(0, end - most_bytes):
                size = min(start, STRETCH // 4)
                lines -= os.pread(file.fileno(), size, start := start - size).count(b"\n")
    return start


def _whole_document(file: BinaryIO) -> Row | None:
    """Older versions of Gemini CLI wrote one indented object instead of lines."""
    if file.readline(9).removeprefix(codecs.BOM_UTF8).strip() != b"{":
        return None
    file.seek(0)
    try:
        return dict(json.loads(file.read(8 * LONGEST_LINE)))
    except (ValueError, RecursionError):
        return None
