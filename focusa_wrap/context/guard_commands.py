"""Whether a program is the command that a check names, in any of its usual spellings."""

import fnmatch
import posixpath
import re

from focusa_wrap.context import shell_syntax
from focusa_wrap.context.shell_programs import Program

_ANYWHERE = {"--force": "-f", "--recursive": "-r", "-R": "-r"}
# By the start of the command.
_SAME = {
    "git push": {"--force-with-lease": "-f", "--delete": "-d"},
    "git commit": {"--no-verify": "-n", "--all": "-a"},
    "npm": {"i": "install", "add": "install", "--global": "-g"},
    "pnpm": {"i": "install", "--global": "-g"},
}


def pattern_of(command: str) -> list[str]:
    """Empty unless it is one simple command."""
    try:
        simples = shell_syntax.parse(command)
    except shell_syntax.TooComplex:
        return []
    return simples[0].words if len(simples) == 1 and not simples[0].outputs else []


def _spelt_alike(name: str, arguments: list[str]) -> tuple[str, list[str]]:
    name = re.sub(r"^(pip|python)[\d.]+$", r"\1", posixpath.basename(name))
    start = " ".join([name, *arguments[:1]])
    same = _ANYWHERE | _SAME.get(start, _SAME.get(name, {}))
    words = []
    for word in arguments:
        if re.fullmatch(r"-[a-zA-Z]+", word):
            words += [f"-{letter}" for letter in word[1:]]
        elif word[:1] == "-":
            words += dict.fromkeys([word, word.partition("=")[0]])
        elif start == "git push":  # +HEAD:main forces, and goes to main
            branch = word.removeprefix("+").rpartition(":")[2].removeprefix("refs/heads/")
            words += ["-f"] * word.startswith("+") + [branch]
        else:
            words.append(word)
    return name, [same.get(word, word) for word in words]


def runs(pattern: list[str], program: Program) -> bool:
    """Its options may be anywhere, and its other words must come in order."""
    wanted_name, wanted = _spelt_alike(pattern[0], pattern[1:])
    name, arguments = _spelt_alike(program.name, program.arguments)
    if not fnmatch.fnmatchcase(name, wanted_name):
        return False
    operands = [word for word in wanted if word[:1] != "-"]
    if operands and re.fullmatch(r"[a-z][a-z-]*", operands[0]):  # a subcommand comes first
        pairs = zip(["", *arguments], arguments, strict=False)
        bare = (w for before, w in pairs if w == operands[0] or "-" not in (before[:1], w[:1]))
        if next(bare, "") != operands[0]:
            return False
    remaining = (word for word in arguments if word[:1] != "-")
    in_order = all(any(fnmatch.fnmatchcase(w, operand) for w in remaining) for operand in operands)
    return in_order and all(word in arguments for word in wanted if word[:1] == "-")
