"""The programs that a command line would really start, behind `env`, `sh -c` and their like."""

import itertools
import posixpath
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from focusa_wrap.context import shell_syntax
from focusa_wrap.context.shell_syntax import TooComplex

MOST_EXPANSIONS = 200
MOST_WORDS = 20_000
WORD_LENGTH = 100  # a longer word counts as several
_KEYWORDS = {"if", "then", "elif", "else", "do", "while", "until", "!", "{", "coproc"}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"}
# Programs that run the rest of their arguments, with their options that take a value.
_RUNNERS = {
    "sudo": "-u -g -C -D -h -p -R -T -U --user --group",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "nice": "-n",
    "ionice": "-c -n",
    "timeout": "-k -s --kill-after --signal",
    "flock": "-w -E",
    "stdbuf": "-i -o -e",
    "xargs": "-a -d -E -I -L -n -P -s",
    "exec": "-a",
    "time": "-f -o",
    "npx": "-p --package --with --extra --group --python --project --directory --env-file",
    "watch": "-n",
} | dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "bunx", "uvx"), "")
_TAKE_AN_OPERAND = ("timeout", "flock")
_PROJECT_RUNNERS = re.compile(
    r"(?:uv|poetry|pipenv|pdm|hatch) run|(?:bundle|npm|pnpm|mise) exec|uv pip"
)
_GIT_VALUES = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\}|\((pwd|git rev-parse --show-toplevel)\))")
_TOP = "git rev-parse --show-toplevel"
_BRACES = re.compile(r"(?<!\$)\{([^{},]*+,[^{}]*+)\}")


class Program(NamedTuple):
    name: str  # empty for a redirection alone
    arguments: list[str]
    cwd: str
    outputs: list[str]
    inputs: list[str]
    fed: list[str]  # text on its standard input, where that can be told


class _Allowance:
    """Variables, pipes and wrappers repeat words, so a short line can stand for very many."""

    def __init__(self) -> None:
        self._left = MOST_WORDS

    def take(self, words: Iterable[str]) -> list[str]:
        taken = []
        for word in words:
            self._left -= 1 + len(word) // WORD_LENGTH
            if self._left < 0:
                raise TooComplex
            taken.append(word)
        return taken


class _Shell(NamedTuple):
    cwd: str
    variables: ChainMap[str, list[str]]
    allowance: _Allowance
    earlier: tuple[str, ...] = ()  # the folders that it was in, newest first

    def subshell(self) -> "_Shell":
        return self._replace(variables=self.variables.new_child())


def programs(line: str, cwd: str, home: str, top: str) -> Iterator[Program]:
    return _run(line, _Shell(cwd, ChainMap({"HOME": [home], _TOP: [top]}), _Allowance()), 0)


def _run(line: str, outer: _Shell, depth: int) -> Iterator[Program]:
    if depth > shell_syntax.DEEPEST:
        raise TooComplex
    shells: dict[tuple[int, ...], _Shell] = {(): outer.subshell()}
    piped: list[str] = []
    for simple in shell_syntax.parse(line):
        for size in range(1, len(simple.shell) + 1):
            if simple.shell[:size] not in shells:
                shells[simple.shell[:size]] = shells[simple.shell[: size - 1]].subshell()
        shell = shells[simple.shell]
        words = _assigned(simple.words, shell)
        files = (_expanded(names, shell) for names in (simple.outputs, simple.inputs))
        program = Program("", words, shell.cwd, next(files), next(files), simple.fed + piped)
        yield from _unwrapped(program, shell, depth)
        piped = _passed_on(program, shell) if simple.ending in ("|", "|&") else []
        if words[:1] == ["read"]:
            shell.variables[words[-1]] = " ".join(program.fed).split()[:MOST_EXPANSIONS]
        elif words[:1] in (["cd"], ["pushd"], ["popd"]):
            shells[simple.shell] = _moved(shell, *words)


def _moved(shell: _Shell, how: str, *arguments: str) -> _Shell:
    if how == "popd" or arguments == ("-",):
        back, *earlier = shell.earlier or (shell.cwd,)
        return shell._replace(
            cwd=back, earlier=tuple(earlier) if how == "popd" else (shell.cwd, *earlier)
        )
    target = next(
        (word for word in arguments if word[:1] != "-"), "".join(shell.variables["HOME"][:1])
    )
    known = "$" not in target and "`" not in target  # else, staying is the best guess
    return shell._replace(
        cwd=posixpath.join(shell.cwd, target * known), earlier=(shell.cwd, *shell.earlier[:20])
    )


def _passed_on(program: Program, shell: _Shell) -> list[str]:
    printed = shell.allowance.take(_printed(program.arguments))
    return program.fed + [" ".join(printed)] * bool(printed)


def _printed(words: list[str]) -> Iterable[str]:
    """What a command would print, as far as its words say. `{}` stands for any file."""
    name, *arguments = words or [""]
    operands = [word for word in arguments if word[:1] != "-"]
    if name == "find":
        places = itertools.takewhile(lambda word: word[:1] not in "-(!", arguments)
        named = [value for option, value in itertools.pairwise(arguments) if option == "-name"]
        return (posixpath.join(place, each) for place in places for each in named or ["{}"])
    if name in ("grep", "rg", "fd") or words[:2] == ["git", "ls-files"]:
        return [posixpath.join(place, "{}") for place in operands[1:]]
    return operands if name in ("echo", "printf", "ls") else []


def _assigned(words: list[str], shell: _Shell) -> list[str]:
    """The words of the command itself, once its variables have been noted."""
    start = 0
    while start < len(words) and (words[start] in _KEYWORDS or words[start] == "function"):
        start += 2 if words[start] == "function" else 1
    words = words[start:]
    if words[:1] == ["for"] and len(words) > 3:
        shell.variables[words[1]] = _expanded(words[3:], shell)[:MOST_EXPANSIONS]
        return []
    words = words[words[:1] in (["export"], ["local"], ["declare"]) :]
    for index, word in enumerate(words):
        if not (assignment := re.fullmatch(r"(\w+)=(.*)", word, re.DOTALL)):
            return _expanded(words[index:], shell)
        shell.variables[assignment[1]] = _expanded([assignment[2]], shell)
    return []


def _expanded(words: list[str], shell: _Shell) -> list[str]:
    known = shell.variables.new_child({"PWD": [shell.cwd], "pwd": [shell.cwd]})
    done = []
    for word in words:
        forms = [re.sub(r"^~(?=/|$)", "$HOME", word)]
        for _ in range(8):
            steps = (new for form in forms for new in _one_step(form, known))
            further = list(itertools.islice(steps, MOST_EXPANSIONS))
            if further == forms:
                break
            forms = shell.allowance.take(further)
        done += forms
    return done


def _one_step(word: str, known: Mapping[str, list[str]]) -> Iterable[str]:
    if len(word) > 4096:
        return [word]
    for found in _VARIABLE.finditer(word):
        if values := known.get(found[found.lastindex or 0]):
            return (word[: found.start()] + value + word[found.end() :] for value in values)
    if listing := re.fullmatch(r"\$\(([^()]*)\)|`([^`]*)`", word):
        first = shell_syntax.parse(listing[1] or listing[2] or "")[:1]
        names = (name for simple in first for name in _printed(simple.words))
        return list(itertools.islice(names, MOST_EXPANSIONS)) or [word]
    braces = None if " " in word else _BRACES.search(word)
    return (
        (word[: braces.start()] + each + word[braces.end() :] for each in braces[1].split(","))
        if braces
        else [word]
    )


def _unwrapped(program: Program, shell: _Shell, depth: int) -> Iterator[Program]:
    """`program.arguments` begins with its name."""
    if depth > shell_syntax.DEEPEST:
        raise TooComplex
    first, *arguments = shell.allowance.take(program.arguments or [""])
    shell.allowance.take([program.cwd, *program.outputs, *program.inputs, *program.fed])
    name = posixpath.basename(first)
    program = program._replace(name=name, arguments=arguments)
    yield _git(program) if name == "git" else program
    here = shell._replace(cwd=program.cwd)
    scripts = [first] if " " in first else []  # a variable that held a whole command
    if name in _SHELLS or name == "su":
        flags = (i for i, word in enumerate(arguments) if re.fullmatch(r"-[^\Wc]*c\w*", word))
        index = next(flags, None)
        given = [word for word in arguments[index:] if word[:1] != "-"][:1]
        scripts = program.fed if index is None else given
    elif name == "eval" or (name == "env" and "-S" in arguments):
        scripts = [" ".join(word for word in arguments if word != "-S")]
    elif name in _RUNNERS and not (name == "command" and {"-v", "-V"} & set(arguments[:1])):
        yield from _unwrapped(_run_by(program), shell, depth + 1)
    elif _PROJECT_RUNNERS.fullmatch(" ".join([name, *arguments[:1]])):
        runner = program._replace(name="npx", arguments=arguments[arguments[0] != "pip" :])
        yield from _unwrapped(_run_by(runner), shell, depth + 1)
    elif re.fullmatch(r"python[\d.]*", name) and "-m" in arguments[:4]:
        module = program._replace(arguments=arguments[arguments.index("-m") + 1 :], outputs=[])
        yield from _unwrapped(module, shell, depth + 1)
    elif name == "find":
        files = shell.allowance.take(_printed([name, *arguments]))
        for action in _actions(arguments):
            words = _filled(action, files)
            yield from _unwrapped(program._replace(arguments=words), shell, depth + 1)
    for script in scripts:
        yield from _run(script, here, depth + 1)


def _actions(arguments: list[str]) -> Iterator[list[str]]:
    """What `find` runs for each file."""
    rest = iter(arguments)
    for word in rest:
        if word == "-delete":
            yield ["rm"]
        elif word in ("-exec", "-execdir", "-ok"):
            yield list(itertools.takewhile(lambda each: each not in (";", "+"), rest))


def _filled(command: list[str], files: list[str]) -> list[str]:
    """With the files in the place of `{}`, or else at the end."""
    at = command.index("{}") if files and "{}" in command else len(command)
    return command[:at] + files + command[at + 1 :]


def _run_by(runner: Program) -> Program:
    words, cwd = list(runner.arguments), runner.cwd
    while words and (words[0][:1] == "-" or re.match(r"\w+=", words[0])):
        option = words.pop(0)
        if option in _RUNNERS[runner.name].split() and words:
            value = words.pop(0)
            moves = runner.name == "env" and option in ("-C", "--chdir")
            cwd = posixpath.join(cwd, value) if moves else cwd
    words = words[runner.name in _TAKE_AN_OPERAND :]
    listed = " ".join(runner.fed).split() if runner.name == "xargs" else []
    return Program("", _filled(words, listed), cwd, [], [], runner.fed)


def _git(program: Program) -> Program:
    """Without the options that come before its subcommand."""
    words, cwd = list(program.arguments), program.cwd
    while words and words[0][:1] == "-":
        option = words.pop(0)
        if option in _GIT_VALUES and words:
            value = words.pop(0)
            cwd = posixpath.join(cwd, value) if option == "-C" else cwd
    here = [posixpath.join(program.cwd, path) for path in program.outputs]
    return program._replace(arguments=words, cwd=cwd, outputs=here)
