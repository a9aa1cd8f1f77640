"""The commands that follow the log: `events stream`, `tui` and `tray`."""

import contextlib
import json
import os
import sys

import click

from focusa_wrap.context.secrets import printable
from focusa_wrap.core.errors import Invalid
from focusa_wrap.engine import operations
from focusa_wrap.engine.operations.performing import LARGEST_NUMBER
from focusa_wrap.surfaces import sources, text
from focusa_wrap.surfaces.extras import complete, json_flag

_thread = click.option("--thread", default="", help="Only this thread.", shell_complete=complete)
_no_json = click.option("--json", is_flag=True, hidden=True, expose_value=False)


@click.command()
@_thread
@click.option(
    "--after", type=click.IntRange(0, LARGEST_NUMBER), help="Start after this id; 0 for all."
)
@json_flag
def stream(thread: str, after: int | None, as_json: bool) -> None:
    """Print the project's events as they are written, until Ctrl-C."""
    with contextlib.closing(sources.opened()) as source, contextlib.suppress(KeyboardInterrupt):
        for event in filter(None, source.follow(thread, after)):
            line = text.render("events", {"events": [event], "whole": False})
            click.echo(json.dumps(event) if as_json else printable(f"{event['thread']}{line}"))


@click.command()
@_thread
@_no_json
def tui(thread: str) -> None:
    """Browse everything, live, in this terminal. It changes nothing."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Invalid("the TUI needs a terminal; `focusa status --json` is for programs")
    with contextlib.closing(sources.opened()) as source:  # a plain error beats an empty screen
        thread = thread and source.perform(operations.named("status"), {}, thread)["thread"]
        source.perform(operations.named("frame list"), {}, thread)
    from focusa_wrap.surfaces.tui.app import Focusa

    (app := Focusa(thread)).run()
    os._exit(app.return_code or 0)  # without waiting for a read that is under way


@click.command()
@_thread
@_no_json
def tray(thread: str) -> None:
    """Show a quiet icon in the tray or menu bar. It opens the page."""
    from focusa_wrap.surfaces.tray.icon import show

    show(thread)
