"""Between the core's named tuples and plain JSON values."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_origin

T = TypeVar("T")

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def encode(value: Any) -> Any:
    """Fields that hold their default are left out, which halves the size of the log."""
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    if not isinstance(value, tuple):
        return value
    defaults = getattr(value, "_field_defaults", None)
    if defaults is None:
        return [encode(item) for item in value]
    fields = zip(cast(Any, value)._fields, value, strict=True)
    return {name: encode(item) for name, item in fields if defaults.get(name) != item}


def decode(kind: type[T], value: Any) -> T:
    build = _builder(cast(Any, kind))
    return cast(T, build(value) if build else value)


@cache
def _builder(kind: Any) -> Callable[[Any], Any] | None:
    """What turns a JSON value into `kind`, or None where it is one already."""
    if get_origin(kind) is tuple:
        member = _builder(get_args(kind)[0])
        return (lambda value: tuple(map(member, value))) if member else tuple
    if get_origin(kind) is dict:
        item = _builder(get_args(kind)[1])
        return (lambda value: {key: item(each) for key, each in value.items()}) if item else None
    if not hasattr(kind, "_fields"):
        return None
    nested = {name: build for name, of in kind.__annotations__.items() if (build := _builder(of))}
    return lambda value: kind(
        **value | {name: build(value[name]) for name, build in nested.items() if name in value}
    )
