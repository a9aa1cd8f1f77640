"""The commands that hold the terminal for a while: an editor, or a view that keeps itself fresh."""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, NoReturn, get_args

import click

from focusa_wrap.context import durations
from focusa_wrap.context.panel import Row
from focusa_wrap.core.errors import Invalid, Refused
from focusa_wrap.core.state import Declared, WorkState
from focusa_wrap.engine import operations
from focusa_wrap.engine.operations import Operation, Result, reporting
from focusa_wrap.store.log import Store
from focusa_wrap.surfaces.callers import caller_for, is_in_a_wrap
from focusa_wrap.surfaces.sources import Source
from focusa_wrap.terminal import panel_rows

REFRESH_SECONDS = 0.25
_HINT = "# state: active, waiting, blocked or done. expected: such as 20m. Empty one to clear it."


def first(
    op: Operation, source: Source, given: dict[str, Any], thread: str, as_json: bool
) -> tuple[Operation, dict[str, Any]]:
    """Does that part, and gives the operation that finishes the command."""
    if op.name == "status":
        _watch(lambda: source.perform(op, {"line": True}, thread), given["line"], as_json)
    if is_in_a_wrap():
        raise Refused(f"`{op.name}` opens an editor for the user")
    if op.name == "state edit":
        declared = source.perform(operations.named("state show"), {}, thread)["focus"]
        return operations.named("state declare"), _edited_focus(Declared(**declared or {}))
    if source.place:
        raise Invalid(f"the catalog's files are on {source.place}; edit them there")
    from focusa_wrap.engine.operations import catalog

    with closing(Store()) as store:
        path = catalog.find(caller_for(store, thread), given.get("id", "")).file
    if os.path.exists(path):  # a retired one must not come back as an empty file
        click.edit(filename=path)
    return op, given


def _edited_focus(declared: Declared) -> dict[str, str]:
    expected = durations.elapsed(declared.expected_ms / 1000) * bool(declared.expected_ms)
    shown = declared._asdict() | {"expected": expected}
    names = [param.name for param in reporting.FIELDS]
    text = click.edit("".join(f"{name}: {shown[name]}\n" for name in names) + f"{_HINT}\n")
    if text is None:
        raise Invalid("the file was not saved, so nothing has changed")
    try:
        return {name: value for name, value in _fields(text, names).items() if value}
    except Invalid as error:
        raise Invalid(f"{error}. Nothing has changed; you wrote:\n{text}") from None


def _fields(text: str, names: list[str]) -> dict[str, str]:
    fields = dict.fromkeys(names, "")
    for number, line in enumerate(text.splitlines(), 1):
        found = re.fullmatch(rf"\s*({'|'.join(names)})\s*[:：](.*)", line, re.IGNORECASE)
        if found:
            fields[found[1].lower()] = found[2].strip()
        elif line.strip() and not line.lstrip().startswith("#"):
            raise Invalid(f"line {number} starts with none of {', '.join(names)}")
    fields["state"] = fields["state"].lower()
    if fields["state"] not in ("", *get_args(WorkState)):
        raise Invalid(f"state is one of {', '.join(get_args(WorkState))}")
    reporting.changed(Declared(), **reporting.refuse_long(fields))
    return fields


def _watch(read: Callable[[], Result], one_line: bool, as_json: bool) -> NoReturn:
    """On a terminal it redraws in place. Elsewhere it prints each change."""
    last, height = "", 0
    while True:
        result = read()
        if sys.stdout.isatty() and not as_json:
            width = os.get_terminal_size().columns or 80
            rows = [Row(**row) for row in ([result["line"]] if one_line else result["rows"])]
            lines = [panel_rows.line(row, width - 1, panel_rows.colour_wanted()) for row in rows]
            shown = "".join(f"\r\x1b[K{line}\n" for line in lines)
            back, height = f"\x1b[{height}A" * bool(height), len(lines)
        else:
            shown, back = f"{json.dumps(result) if as_json else result['message']}\n", ""
        if shown != last:
            click.echo(back + shown, nl=False)
            last = shown
        try:
            time.sleep(REFRESH_SECONDS)
        except KeyboardInterrupt:
            sys.exit(0)
