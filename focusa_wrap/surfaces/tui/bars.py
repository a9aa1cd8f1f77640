"""The line above the views, and the status bar below them."""

import os
import time

from rich.text import Text

from focusa_wrap.context import durations
from focusa_wrap.core.errors import FocusaError
from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces.tui.rows import ACCENT, STYLES, Read, plain


def evidence(read: Read) -> list[str]:
    """These fold whole threads, so they are read apart from the view. A token may not have them."""
    parts = []
    try:
        parts.append(f"level {read('autonomy status')['level']}")
        if (friction := read("friction show"))["interactions"]:
            parts.append(
                "satisfaction {satisfaction:.0%} · friction {index:.2f}".format_map(friction)
            )
    except FocusaError:
        pass
    return parts


def title(status: Result, trouble: str) -> Text:
    project = os.path.basename(status.get("project", ""))
    where = " · ".join(filter(None, (project, status.get("name"))))
    rest = plain(trouble, STYLES["warn"]) if trouble else plain(where, "dim")
    return Text.assemble(("Focusa  ", f"bold {ACCENT}"), rest)


def status_bar(status: Result, parts: list[str], remote: bool, trouble: str, width: int) -> Text:
    began = [session["started"] for session in status.get("sessions", ()) if session["live"]]
    span = (
        durations.elapsed((time.time() - min(began)) // 60 * 60).replace("0s", "0m")
        if began
        else "idle"
    )
    link = (
        ("○ offline", STYLES["warn"])
        if trouble
        else (f"● {'remote' if remote else 'local'}", "green")
    )
    right = Text.assemble((" " + " · ".join([*parts, span]) + "  ", "dim"), link)
    frame = "".join("{id} {title}".format_map(each) for each in status.get("stack", ())[-1:])
    left = plain(frame or "no frame")
    left.truncate(max(1, width - right.cell_len), overflow="ellipsis", pad=True)
    return left + right
