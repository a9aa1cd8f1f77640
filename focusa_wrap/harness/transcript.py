"""What reading any harness's transcript has in common."""

import glob
import os
from collections.abc import Iterator
from datetime import datetime
from typing import Any, Self, TypeVar

from focusa_wrap.context import happenings as ha
from focusa_wrap.harness.jsonl import Lines, Row, start_of_last
from focusa_wrap.harness.vetting import LARGEST_NUMBER, MALFORMED, vetted

LOOK_BACK = 16 * 2**20  # bytes read again on resume at most, to know where a rewind can lead
REMEMBERED_ROWS = 8000
REMEMBERED_PROMPTS = 1000
REMEMBERED_CALLS = 200

_SUBJECTS = {"file_path", "path", "url", "pattern", "query"}
_BINARY = {"inlineData", "base64", "blob", "media_type"}

V = TypeVar("V")


class Transcript:
    """On its own, it stands for a harness that writes none."""

    def __init__(self, path: str, offset: int = 0) -> None:
        self._lines = Lines(path, start_of_last(REMEMBERED_ROWS, path, offset, LOOK_BACK))
        self._known_until = offset
        self.skipped = self._lines.skipped
        self.session = self.cwd = ""
        self._stamp = self._prompt_stamp = ""

    @property
    def offset(self) -> int:
        return max(self._lines.offset, self._known_until)

    def up_to(self, end: int) -> Self:
        self._lines.end = end
        return self

    def read(self, final: bool = False) -> list[ha.Happening] | None:
        rows = self._lines.read(final)
        if self._lines.restarts:
            self._known_until = 0
        if rows is None:
            self._known_until = min(self._known_until, self._lines.offset)
            return (list(self._at_end()) or None) if final else None
        found: list[ha.Happening] = []
        for row, end in rows:
            happenings = self._sound(row)
            self._stamp = row.get("timestamp") or self._stamp
            if any(isinstance(happening, ha.Prompt) and happening.ref for happening in happenings):
                self._prompt_stamp = self._stamp
            if end > self._known_until:
                found += happenings
        # Each part of a response repeats its usage, and the last has the whole count.
        last = {each.response: each for each in found if isinstance(each, ha.Usage)}
        return [h for h in found if not isinstance(h, ha.Usage) or last[h.response] is h]

    def _sound(self, row: Row) -> list[ha.Happening]:
        try:
            return [vetted(happening) for happening in self._row(row)]
        except MALFORMED:
            self.skipped[f"malformed {str(row.get('type'))[:30]!r} record"] += 1
            return []

    def _unknown(self, kind: object) -> None:
        self.skipped[f"unknown {str(kind)[:30]!r} record"] += 1

    def _row(self, row: Row) -> Iterator[ha.Happening]:
        return iter(())

    def _at_end(self) -> Iterator[ha.Happening]:
        return iter(())

    def last_prompt_at(self) -> float:
        return seconds(self._prompt_stamp)

    def may_have_branched(self) -> bool:
        return False


class Branch:
    """The live branch of a transcript whose rows name their parents."""

    def __init__(self) -> None:
        self._prompts: list[str] = []
        self._follows: dict[str, str] = {}  # for each row, the last prompt on the way to it

    @property
    def last(self) -> str:
        return self._prompts[-1] if self._prompts else ""

    def link(self, row: str, parent: str | None) -> None:
        if not parent or parent in self._follows:
            remember(self._follows, row, self._follows.get(parent or "", ""), REMEMBERED_ROWS)

    def put_on_top(self, row: str) -> None:
        remember(self._follows, row, self.last, REMEMBERED_ROWS)

    def add_prompt(self, row: str) -> None:
        self._prompts = [*self._prompts[-REMEMBERED_PROMPTS:], row]
        self.put_on_top(row)

    def is_behind(self, row: str) -> bool:
        return self._follows.get(row, self.last) != self.last

    def left_behind_by(self, row: str) -> Iterator[ha.Happening]:
        """A row that hangs from an earlier prompt than the last has abandoned the later ones."""
        last_kept = self._follows.get(row)
        if self.is_behind(row) and (not last_kept or last_kept in self._prompts):
            kept = self._prompts.index(last_kept) + 1 if last_kept else 0
            self._prompts, abandoned = self._prompts[:kept], self._prompts[kept:]
            yield ha.Rewound(tuple(abandoned))


def first_row(path: str) -> Row:
    rows = Lines(path).read(most=1)
    return rows[0][0] if rows else {}


def written_since(folder: str, pattern: str, since: float) -> Iterator[str]:
    paths = glob.iglob(os.path.join(glob.escape(folder), pattern))
    return (path for path in paths if os.path.getmtime(path) >= since)


def text_of(content: Any) -> str:
    """The text of a message, with a placeholder for each image."""
    if not isinstance(content, list):
        return str(content or "")
    text = "\n".join(block["text"] for block in content if block.get("text"))
    images = sum("image" in block.get("type", "") or "inlineData" in block for block in content)
    return text if "[Image" in text else " ".join([text, *["[image]"] * images]).strip()


def flattened(value: Any, depth: int = 6) -> str:
    """The texts in a tool's input or result, one after another, without pictures."""
    if isinstance(value, str):
        return value
    if not isinstance(value, list | dict) or not depth:
        return ""
    if isinstance(value, dict):
        if "image" in str(value.get("type")) or _BINARY & value.keys():
            return ""
        subject_first = sorted(value, key=lambda key: key not in _SUBJECTS)
        value = [value[key] for key in subject_first if key != "type"]
    return "\n".join(filter(None, (flattened(item, depth - 1) for item in value)))


def input_of(given: Any) -> str:
    """A tool's input as text. Its numbers matter too: they say which part of a file was read."""
    fields = given.items() if isinstance(given, dict) else ()
    numbers = (f"{name} {value}" for name, value in fields if type(value) is int)
    return "\n".join([flattened(given), *numbers])


def saved_output(path: str, folder: str, start: int = 0, trailer: int = 0) -> ha.Saved | None:
    """Only a file in the harness's own folder counts, since a tool's output can name any."""
    real = os.path.realpath(path)
    if not (real.startswith(os.path.realpath(folder) + "/") and os.path.isfile(real)):
        return None
    return ha.Saved(real, max(0, os.path.getsize(real) - start - trailer), start)


def tokens(counts: Row, *names: str) -> int:
    values = map(counts.get, names)
    return sum(value for value in values if type(value) is int and 0 < value < LARGEST_NUMBER)


def seconds(timestamp: Any) -> float:
    """0 if it is no time, which must not cost the row that it is on."""
    try:
        return datetime.fromisoformat(timestamp).timestamp()
    except MALFORMED:
        return 0


def remember(table: dict[str, V], key: str, value: V, most: int = REMEMBERED_CALLS) -> None:
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]
