"""Long lists are given newest page first. A cursor stays true while the list grows."""

from collections.abc import Sequence
from typing import TypeVar

from focusa_wrap.engine.operations import Param, Result

T = TypeVar("T")

PAGING = (
    Param("limit", "number", "How many of the newest to show; 0 for all."),
    Param("cursor", "number", "Go on with older ones: the `next_cursor` of the page before."),
)


def page(items: Sequence[T], limit: int, cursor: int) -> tuple[Sequence[T], Result]:
    """Of items that are oldest first, and in that order."""
    end = min(cursor or len(items), len(items))
    start = max(0, end - limit) if limit else 0
    return items[start:end], {"total": len(items), "next_cursor": start or None}
