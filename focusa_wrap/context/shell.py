"""What a shell command line says about the files that it reads and writes."""

import itertools
import posixpath
import re
from typing import NamedTuple

from focusa_wrap.context import shell_files, shell_syntax
from focusa_wrap.context.shell_files import Files

MOST_COMMANDS = 1000

_EXPANDS = re.compile(r"[$`*?{\[]|^~")
_LEADERS = {"sudo", "env", "time", "command", "nohup", "then", "do", "else", "if", "!", "{"}
# These exit 1 to say "no", which is an answer and not a failure.
_QUERIES = {"grep", "egrep", "rg", "diff", "cmp", "test", "[", "which", "ls", "pgrep"}
_HARMLESS = {"cd", "echo", "printf", "pwd", "true", "false", "sleep", "mkdir", "sort", "jq", "date"}
_GIT_HARMLESS = {"status", "log", "diff", "show", "add", "commit", "push", "branch", "rev-parse"}


class Reading(NamedTuple):
    changed: list[str]
    deleted: list[str]
    read: list[str]
    parts: list[str]  # its simple commands, without their redirections
    opaque: bool  # it may write files that it does not name
    query: bool
    proves: bool  # if it exits 0, each of its parts did


def read(command: str, cwd: str) -> Reading:
    found = Reading([], [], [], [], opaque=True, query=False, proves=False)
    try:
        simples = shell_syntax.parse(command.strip()[: shell_syntax.LONGEST])
    except shell_syntax.TooComplex:
        return found
    if len(command) <= shell_syntax.LONGEST and len(simples) <= MOST_COMMANDS:
        found = found._replace(opaque=False, proves=True)
    folders: dict[tuple[int, ...], str] = {(): cwd}  # of each subshell; empty if unknown
    for words, targets, _, _, ending, subshells in simples[:MOST_COMMANDS]:
        around = (subshells[:size] for size in range(len(subshells), -1, -1))
        cwd = next(folders[shell] for shell in around if shell in folders)
        words = list(itertools.dropwhile(_leads, words))
        program = posixpath.basename(words[0]) if words else "true"
        files = _files(program, words[1:])
        unsure = files is None
        changed, deleted, seen, _ = files or Files()
        named = ([*targets, *changed], deleted, seen)
        for paths, into in zip(named, (found.changed, found.deleted, found.read), strict=True):
            for path in paths:
                if _EXPANDS.search(path) or not (cwd or path.startswith("/")):
                    unsure = unsure or into is found.changed
                elif path and not path.startswith(("/dev/", "/proc/")):
                    into.append(posixpath.normpath(posixpath.join(cwd, path)))
        if program == "cd":
            folders[subshells] = _entered(cwd, words[1:])
        elif words:
            found.parts.append(" ".join(words))
        found = found._replace(
            opaque=found.opaque or unsure,
            query=program in _QUERIES or program in shell_files.READERS,
            proves=found.proves and ending in ("&&", "") and not subshells,
        )
    return found


def _leads(word: str) -> bool:
    return word in _LEADERS or bool(re.match(r"\w+=", word))


def _entered(cwd: str, arguments: list[str]) -> str:
    if not cwd or len(arguments) != 1 or arguments[0] == "-" or _EXPANDS.search(arguments[0]):
        return ""
    folder = posixpath.join(cwd, arguments[0])
    return folder if len(folder) <= shell_files.LONGEST_FOLDER else ""


def _files(program: str, arguments: list[str]) -> Files | None:
    """None for a program whose effect on files cannot be read off its arguments."""
    harmless_git = program == "git" and _GIT_HARMLESS & {*shell_files.operands(arguments)[:1]}
    if harmless_git or program in _HARMLESS or program in _QUERIES:
        return Files()
    return shell_files.named_by(program, arguments)
