"""What a view is made of. All of it is plain text, whatever it may look like."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from rich.text import Text

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.context.secrets import printable
from focusa_wrap.engine.operations import Result

Read = Callable[..., Result]  # takes an operation's name, and its arguments
Query = tuple[str, Result]
Tone = Literal["", "heading", "strong", "dim", "warn"]

ACCENT = "#8fa8d6"
GAUGE_AT, GAUGE = 25, 16
STYLES = {"": "", "heading": f"bold {ACCENT}", "strong": "bold", "dim": "dim", "warn": "#d9a866"}


class Row(NamedTuple):
    label: str
    text: str
    note: str = ""  # at the right edge
    tone: Tone = ""
    opens: Query | None = None  # for Enter; without it, the row's own text is shown whole
    diff: Query | None = None
    share: float | None = None  # drawn as a gauge

    def line(self, width: int, label_width: int) -> Text:
        if self.tone == "heading":
            return plain(self.text, STYLES[self.tone])
        label = plain(f"{self.label:<{label_width}} " * bool(self.label), "dim")
        note = plain(f" {one_line(self.note, max(width // 3, 2))}" * bool(self.note), "dim")
        lines = self.text[:400].splitlines()
        text = plain(" ".join(lines if self.share is None else lines[:1]), STYLES[self.tone])
        if self.share is not None:
            text.truncate(GAUGE_AT - 1, overflow="ellipsis", pad=True)
            filled = round(min(self.share, 1) * GAUGE)
            text = Text.assemble(
                text, (" " + "━" * filled, ACCENT), ("─" * (GAUGE - filled), "dim")
            )
        text.truncate(max(1, width - label.cell_len - note.cell_len), overflow="ellipsis", pad=True)
        return Text.assemble(label, text, note)

    def has(self, words: Sequence[str]) -> bool:
        whole = f"{self.label} {self.text} {self.note}".casefold()
        return self.tone != "heading" and all(word in whole for word in words)


class Page(NamedTuple):
    summary: Sequence[str] = ()
    rows: Sequence[Row] = ()
    older: bool = False  # there are more rows than were asked for


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text).replace("\t", "    "), style)


def section(heading: str, rows: Sequence[Row]) -> list[Row]:
    return [Row("", heading, tone="heading"), *rows] if rows else []


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"
