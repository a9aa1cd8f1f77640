"""Checks outside JSON against the small part of JSON Schema that tools and routes are given in."""

from typing import Any

from focusa_wrap.core.errors import Invalid
from focusa_wrap.harness.vetting import encodable

Schema = dict[str, Any]

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "text"),
    "boolean": ((bool,), "true or false"),
    "integer": ((int,), "a whole number, 0 or more"),
    "number": ((int, float), "a number, 0 or more"),
    "array": ((list,), "a list"),
    "object": ((dict,), "an object"),
}


def checked(given: Any, schema: Schema) -> dict[str, Any]:
    """A null counts as not given."""
    if not isinstance(given, dict):
        raise Invalid("the arguments are an object")
    given = {name: value for name, value in given.items() if value is not None}
    for name in schema["required"]:
        if given.get(name, "") == "":
            raise Invalid(f"{name} is needed")
    for name in given.keys() - schema["properties"].keys():
        known = ", ".join(schema["properties"]) or "none"
        raise Invalid(f"no argument {name[:40]!r}; there are {known}")
    return {name: _value(name, value, schema["properties"][name]) for name, value in given.items()}


def _value(name: str, value: Any, wanted: Schema) -> Any:
    types, words = _TYPES[wanted["type"]]
    if type(value) not in types or (int in types and not value >= 0):
        raise Invalid(f"{name} must be {words}")
    if "maximum" in wanted and value > wanted["maximum"]:
        raise Invalid(f"{name} is at most {wanted['maximum']:,}")
    if "maxLength" in wanted and len(value) > wanted["maxLength"]:
        raise Invalid(f"{name} has at most {wanted['maxLength']:,} characters")
    if value not in wanted.get("enum", [value]):
        raise Invalid(f"{name} must be one of {', '.join(wanted['enum'])}")
    if isinstance(value, list):
        return [_value(f"each of {name}", each, wanted["items"]) for each in value]
    # Neither SQLite nor a file's name can hold half a surrogate pair, or a NUL.
    return encodable(value).replace("\0", "") if str in types else value
