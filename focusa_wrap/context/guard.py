"""Whether a tool call goes against a check of the user's, or the tools of the bound focus.

It stops an agent that has lost sight of a rule, not one that is set on getting around it.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, Protocol

from focusa_wrap.context import (
    guard_commands,
    guard_paths,
    shell_programs,
    shell_syntax,
    tool_names,
)
from focusa_wrap.context.guard_paths import Touch
from focusa_wrap.context.happenings import ToolRequested
from focusa_wrap.context.shell_programs import Program
from focusa_wrap.core.state import Binding, Check

_NO_WAY_AROUND = "Do not try to get around this. If it is in the way, ask the user."


class Disk(Protocol):
    home: str

    def top(self, folder: str) -> str:
        """Of the work tree that it is in."""

    def meanings(self, path: str) -> Iterable[str]:
        """The absolute path as it is, as a pattern expands, and with links followed."""

    def roots(self, path: str) -> Iterable[str]:
        """The project's, and that of any other of its work trees that the path is in."""

    def beneath(self, folder: str) -> Iterable[str]: ...


class Rule(NamedTuple):
    id: str
    text: str
    checks: tuple[Check, ...]


class Refusal(NamedTuple):
    by: str  # a rule's id, or a focus's
    reason: str
    words: str  # the user's


def refusal(
    request: ToolRequested, rules: list[Rule], binding: Binding | None, disk: Disk
) -> Refusal | None:
    if binding and (lacking := _undeclared(request, binding)):
        allowed = ", ".join(binding.tools) or "none"
        reason = f'The user\'s focus "{binding.name}" does not allow {lacking}'
        return Refusal(
            binding.id, f"{reason}; its tools are: {allowed}. {_NO_WAY_AROUND}", binding.name
        )
    if not rules:
        return None
    programs = _programs(request, disk)
    if programs is None:
        reason = "This command is too long or too nested to be checked against the user's rules."
        return Refusal(rules[0].id, f"{reason} Split it up.", rules[0].text)
    for rule in rules:
        for check in rule.checks:
            if broken := _breach(check, request, programs, disk):
                reason = f'Refused by the user\'s rule: "{rule.text}" ({broken}).'
                return Refusal(rule.id, f"{reason} {_NO_WAY_AROUND}", rule.text)
    return None


def _undeclared(request: ToolRequested, binding: Binding) -> str:
    def lacking(names: tuple[str, ...]) -> list[str]:
        return [name for name in names if not tool_names.permits(binding.tools, name)]

    excused = request.stands_for and not lacking(request.stands_for)
    return "" if excused or not binding.limits_tools else ", ".join(lacking(request.names))


def _programs(request: ToolRequested, disk: Disk) -> list[Program] | None:
    top = disk.top(request.cwd)
    try:
        return list(shell_programs.programs(request.command, request.cwd, disk.home, top))
    except shell_syntax.TooComplex:
        return None


def _breach(check: Check, request: ToolRequested, programs: list[Program], disk: Disk) -> str:
    if check.kind == "command":
        wanted = guard_commands.pattern_of(check.pattern)
        return f"it runs `{check.pattern}`" * any(guard_commands.runs(wanted, p) for p in programs)
    patterns = cache(lambda root: list(_absolute(check.pattern, root, disk)))
    for cwd, touch in _touches(check, request, programs):
        for path in disk.meanings(posixpath.join(cwd, touch.path)) if touch.path else ():
            wanted = [pattern for root in disk.roots(path) for pattern in patterns(root)]
            if any(_reaches(pattern, path, touch.whole_tree, disk) for pattern in wanted):
                return f"it {'changes' if check.kind == 'path' else 'reads'} {check.pattern}"
    return ""


def _reaches(pattern: str, path: str, whole_tree: bool, disk: Disk) -> bool:
    if guard_paths.covers(pattern, path):
        return True
    fixed, wild = guard_paths.split_fixed(pattern)
    holds_it, is_in_it = f"{fixed}/".startswith(f"{path.rstrip('/')}/"), path.startswith(fixed)
    if not whole_tree or not (holds_it or is_in_it):
        return False
    if wild in ("", "**"):
        return holds_it
    return any(
        guard_paths.covers(pattern, each) for each in disk.beneath(fixed if holds_it else path)
    )


def _touches(
    check: Check, request: ToolRequested, programs: list[Program]
) -> Iterator[tuple[str, Touch]]:
    writes = check.kind == "path"
    for path in request.changed if writes else request.read:
        yield request.cwd, Touch(path)
    for program in programs:
        for touch in (guard_paths.changed_by if writes else guard_paths.read_by)(program):
            yield program.cwd, touch


def _absolute(pattern: str, root: str, disk: Disk) -> Iterator[str]:
    """As in .gitignore, a name without a slash is meant at any depth."""
    pattern = re.sub(r"^~(?=/|$)", lambda _: disk.home, pattern)
    if "/" not in pattern.rstrip("/") and pattern not in (".", ".."):
        yield from _absolute(f"./{pattern}", root, disk)
        pattern = f"**/{pattern}"
    fixed, wild = guard_paths.split_fixed(posixpath.normpath(posixpath.join(root, pattern)))
    for folder in disk.meanings(fixed or "/"):
        yield posixpath.join(folder, wild) if wild else folder
