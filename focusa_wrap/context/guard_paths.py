"""Which paths a program would change or read, and whether a pattern covers them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from focusa_wrap.context import shell_files
from focusa_wrap.context.shell_programs import Program

# Programs that treat the files that they are given as a better known one does.
_ACTS_LIKE = (
    dict.fromkeys(("rmdir", "unlink", "shred", "trash", "chmod", "chown", "chgrp"), "rm")
    | dict.fromkeys(("ln", "install", "rsync", "scp"), "cp")
    | {"gsed": "sed"}
)
# Matched against the program and its arguments. Each changes the files that it is given.
_IN_PLACE = re.compile(
    r"(?:mkdir|patch|g(?:un)?zip|sponge|ed|black|rustfmt|isort|dos2unix)(?: |$)"
    r"|(?:perl|ruby|yq|clang-format|autopep8|yapf)\b.*? -[a-zA-Z0-9]*i"
    r"|install -d |(?:gofmt|goimports|shfmt|prettier)\b.*? -w\b|\S+ (?:format|fmt)\b"
    r"|(?!e?grep |rg |echo ).*? --(?:write|fix|in-place)\b"
)
_ONLY_LOOKING = {"--check", "--check-only", "--diff", "--dry-run", "--help"}
_GIT_WRITES = re.compile(
    r"rm|mv|restore|checkout(?! -[bB])|clean|clone|apply|submodule (?:add|update|deinit)"
)
_DESTINATION = {"curl": r"-\w*o", "wget": r"-\w*[OP]", "unzip": "-d", "sort": "-o", "dd": "of"}
_SEES_NAMES_ONLY = re.compile(
    r"(?:ls|find|echo|printf|test|\[\[?|stat|cd|du|tree|touch|rm|chmod"
    r"|git (?:check-ignore|rm|status|ls-files))(?: |$)"
)
_INTERPRETER = re.compile(r"python[\d.]*|node|deno|bun|ruby|perl|php")
_LITERAL = r"""["']([\w./~@+-]{1,300})["']"""
_TARGET = rf"(?:(?:\w+\.)?Path\()?(?:{_LITERAL}|(\w+))\)?"
_ASSIGNED = re.compile(rf"\b(\w+) *= *(?:(?:\w+\.)?Path\()?{_LITERAL}")
_CODE_WRITES = [
    re.compile(pattern)
    for pattern in (
        rf"""\bopen\({_TARGET}, *(?:mode=)?["'](?:[wax]|r\+)""",
        rf"(?<![\w.]){_TARGET}\.(?:write_text|write_bytes|unlink|touch|mkdir|rmdir)\(",
        rf"\b(?:writeFile|appendFile|unlink|rmtree|rm|mkdir|makedirs|os\.remove|rename|move)(?:Sync)?\({_TARGET}",
        rf"\b(?:copy\w*|move|rename\w*)\([^,\n]{{1,300}}, *{_TARGET}",
    )
]
_PATCHED = re.compile(r"^(?:\*\*\* (?:\w+ File|Move to): |\+\+\+ (?:b/)?)([^\t\n]+)", re.MULTILINE)


class Touch(NamedTuple):
    path: str
    whole_tree: bool = False  # everything under it goes too


def _code(program: Program) -> str:
    inline = [word for word in program.arguments if "(" in word] + program.fed
    return "\n".join(inline) if _INTERPRETER.fullmatch(program.name) else ""


def changed_by(program: Program) -> Iterator[Touch]:
    name, arguments = program.name, program.arguments
    yield from map(Touch, program.outputs)
    if name in ("apply_patch", "patch") or (name, *arguments[:1]) == ("git", "apply"):
        yield from map(Touch, _PATCHED.findall("\n".join(arguments + program.fed)))
    if name == "git":
        index_only = {"--cached", "--staged"} & {*arguments} and "--worktree" not in arguments
        if index_only or not _GIT_WRITES.match(" ".join(arguments)):
            return
        name, *arguments = arguments
        name = name if name in ("rm", "mv") else "tee"
    if _ONLY_LOOKING.isdisjoint(arguments):
        yield from _changed_operands(name, arguments)
        yield from _destinations(name, arguments)
    code = _code(program)
    variables = dict(_ASSIGNED.findall(code))
    for literal, variable in (found for writes in _CODE_WRITES for found in writes.findall(code)):
        yield Touch(literal or variables.get(variable, ""))


def _changed_operands(name: str, arguments: list[str]) -> Iterator[Touch]:
    if name == "rsync":  # its -t keeps times, and names no folder
        arguments = [word for word in arguments if word != "-t"]
    if files := shell_files.named_by(_ACTS_LIKE.get(name, name), arguments):
        yield from map(Touch, (*files.changed, *files.perhaps))
        yield from (Touch(path, whole_tree=True) for path in files.deleted)
    elif _IN_PLACE.match(" ".join([name, *(word[:40] for word in arguments[:100])])):
        yield from map(Touch, shell_files.operands(arguments))


def _destinations(name: str, arguments: list[str]) -> Iterator[Touch]:
    extracts = name == "tar" and re.match(r"-?\w*x|--extract", " ".join(arguments))
    own = "-C" if extracts else _DESTINATION.get(name, "--output")
    for option, value in zip(arguments, [*arguments[1:], ""], strict=False):
        key, equals, attached = option.partition("=")
        if re.fullmatch(f"--output|--out-?[dD]ir|{own}", key):
            yield Touch(attached if equals else value)


def read_by(program: Program) -> Iterator[Touch]:
    yield from map(Touch, program.inputs + re.findall(_LITERAL, _code(program)))
    if _SEES_NAMES_ONLY.match(" ".join([program.name, *program.arguments[:1]])):
        return
    operands = shell_files.operands(program.arguments)
    if program.name in ("grep", "egrep", "rg") and not {"-g", "--glob", "-f"} & {
        *program.arguments
    }:
        operands = operands[1:]  # the first is what it looks for
    elif _ACTS_LIKE.get(program.name, program.name) in ("cp", "mv"):
        operands = operands[:-1]
    attached = (
        word
        for word in program.arguments
        if word[:1] == "-" and not shell_files.EXCLUDING.match(word)
    )
    yield from (Touch(re.split(r"[=@:]", word)[-1]) for word in (*operands, *attached))


def covers(pattern: str, path: str) -> bool:
    """Both are absolute. A pattern that matches a folder covers what is in it."""
    return bool(_compiled(pattern).fullmatch(path))


def split_fixed(pattern: str) -> tuple[str, str]:
    """The folders before the first wildcard, and the rest."""
    wildcard = re.search(r"[*?]", pattern)
    if not wildcard:
        return pattern, ""
    cut = pattern.rindex("/", 0, wildcard.start())
    return pattern[:cut], pattern[cut + 1 :]


@lru_cache(1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    meanings = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", re.sub(r"(?:/\*\*)+$", "", pattern))
    return re.compile(
        "".join(meanings.get(part, re.escape(part)) for part in parts) + "(?:/.*)?", re.DOTALL
    )
