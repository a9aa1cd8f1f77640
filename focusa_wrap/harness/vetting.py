"""Checks what was read from another program's JSON, before the store has to rely on it."""

from typing import Any, TypeVar, cast

T = TypeVar("T")

LARGEST_NUMBER = 10**14  # as a time in milliseconds, it is still a date
# What reading a value of the wrong shape raises.
MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


def encodable(text: str) -> str:
    """JavaScript can cut a character in half, and UTF-8 cannot hold the halves."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def vetted(record: T) -> T:
    """A named tuple whose texts and whole numbers are such, at any depth. Else it raises."""
    kind: Any = type(record)
    return cast(T, kind._make(map(_field, kind.__annotations__.values(), cast(Any, record))))


def _field(kind: object, value: Any) -> Any:
    if kind is str:
        return encodable(value)
    if kind is int and not (isinstance(value, int) and abs(value) < LARGEST_NUMBER):
        raise ValueError("a number is out of range")
    if not value or not isinstance(value, tuple):
        return value
    if hasattr(value, "_fields"):
        return vetted(value)
    return tuple(_field(str if kind == tuple[str, ...] else None, item) for item in value)
