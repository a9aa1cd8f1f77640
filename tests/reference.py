"""Writes the tables of docs/commands.md from the commands themselves: `make docs`."""

import re
from pathlib import Path

import click

from focusa_wrap.engine import permissions
from focusa_wrap.surfaces import cli
from focusa_wrap.surfaces.api import openapi

PAGE = Path(__file__).parents[1] / "docs/commands.md"
TABLES = r"(?s)(?<=<!-- make docs -->\n).*(?=<!-- end -->)"


def usage(param):
    choices = getattr(param.type, "choices", ())
    value = "\\|".join(choices) if 0 < len(choices) < 6 else ""
    if isinstance(param, click.Argument):
        shown = value or param.name.upper() + "…" * (param.nargs < 0)
        return shown if param.required else f"[{shown}]"
    name = param.opts[0]
    return f"[{name}]" if param.is_flag else f"[{name} {value or name.split('-')[-1].upper()}]"


def line(name, command, op):
    shown = (p for p in command.params if p.opts[0] not in ("--json", "--thread") or not op)
    params = [usage(p) for p in shown if p.opts[0] != "--json"]
    scope = op and " or ".join(permissions.any_of(op, {}))
    about = " ".join(command.help.split())
    return f"| `{' '.join([name, *params])}` | {about} | {scope or ''} |"


def tables():
    served, context, lines = openapi.served(), click.Context(cli.focusa), []
    for heading, words in cli.SECTIONS.items():
        lines += ["", f"## {heading}", "", "| Command | What it does | Scope |", "|---|---|---|"]
        for word in words.split():
            command = cli.focusa.get_command(context, word)
            for action, each in getattr(command, "commands", {"": command}).items():
                name = f"{word} {action}".strip()
                name = word if word in served and action == "show" else name
                op = served.get(name)
                is_alias = op and op.name != name
                same = op and f"| `{name}` | The same as `{op.name}`. | |"
                lines.append(same if is_alias else line(name, each, op))
    return "\n".join([*lines, "", ""])


def page():
    return re.sub(TABLES, lambda _: tables(), PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(page())
