"""`/focusa`, typed inside the harness. It is chat, not a shell: text needs no quoting."""

import re
from typing import Any

from focusa_wrap.core.errors import Invalid, Refused
from focusa_wrap.engine import operations
from focusa_wrap.engine.operations import Caller, Operation, performing
from focusa_wrap.engine.operations.words import WORDS
from focusa_wrap.surfaces import text

HELP = """/focusa                      what Focusa holds now
/focusa push TITLE [--goal TEXT]
/focusa pop REASON           goal_achieved, blocked, abandoned, superseded or error
/focusa add SLOT TEXT        rule, decision, goal, next, note, question
/focusa add rule TEXT --deny-path GLOB --deny-command COMMAND
/focusa drop ID              also: edit ID TEXT, pin ID, unpin ID
/focusa show                 every entry, with its id
/focusa proposals            also: accept ID, reject ID
/focusa suspend              also: resume ID, frames
/focusa recall WORDS         search everything that was said, run and read
/focusa remember RULE        for every session here; also: memories, forget ID
/focusa focus use ID         bind a focus of the catalog; also: focus, focus list, focus off
/focusa gate                 what may deserve attention; also: gate explain ID, gate resolve ID
/focusa context              what the model gets after a compaction"""

_SHORT = {
    "": "status",
    "frames": "frame list",
    "proposals": "proposal list",
    "remember": "memory add",
    "forget": "memory forget",
    "memories": "memory list",
    **{verb: f"frame {verb}" for verb in ("push", "pop", "suspend", "resume")},
    **{verb: f"state {verb}" for verb in ("show", "add", "drop", "edit", "pin", "unpin")},
    **{verb: f"proposal {verb}" for verb in ("accept", "reject")},
}
_ALONE = {
    "gate": "gate list",
    **{word: f"{word} {implied}" for word, about in WORDS.items() if (implied := about.alone)},
    "focus": "focus status",
    "memory": "memory list",
    "artifact": "artifact list",
}
_FOR_A_TERMINAL = (
    "focus edit",
    "verify",
    "thread delete",
    "artifact gc",
    "artifact add",
    "export start",
    "token ",  # its answer would stay in the harness's transcript
)


def answer(caller: Caller, typed: str) -> str:
    done = []
    try:
        op, rest = find(typed)
        if not op:
            return HELP if rest in ("help", "--help") else f"Not a command: {rest[:40]}\n{HELP}"
        several = [param.name for param in op.params] == ["id"] and op.scope != "read"
        for words in rest.replace(",", " ").split() or [""] if several else [rest]:
            done.append(text.render(op.name, performing.perform(op, caller, arguments(op, words))))
    except (Invalid, Refused) as error:
        done.append(f"Not done: {error}")
    return "\n".join(done) or "Nothing is recorded yet."


def _first_word(words: str) -> tuple[str, str]:
    first, *rest = words.split(maxsplit=1) or [""]
    return first, "".join(rest)


def find(typed: str) -> tuple[Operation | None, str]:
    first, rest = _first_word(typed.strip())
    name = _SHORT.get(first.lower(), first.lower())
    name = name if rest and not rest.startswith("--") else _ALONE.get(name, name)
    known = operations.under(name.partition(" ")[0])
    if name not in known or f"{name} {_first_word(rest)[0]}" in known:
        second, rest = _first_word(rest)
        name = f"{name} {second}"
    if name.startswith(_FOR_A_TERMINAL):
        raise Refused(f"`focusa {name}` is for the user, in a terminal")
    return (known[name], rest) if name in known else (None, typed.strip())


def arguments(op: Operation, typed: str) -> dict[str, Any]:
    options = {param.shown[2:]: param for param in op.params if not param.is_bare}
    pattern = rf"(?:^|\s)--({'|'.join(options)})(?:[\s=]|$)" if options else "(?!)"
    quoted = re.match(r'"[^"]*"', typed)  # what is quoted holds no option
    rest, *named = re.split(pattern, typed[quoted.end() :] if quoted else typed)
    rest = quoted[0] + rest if quoted else rest
    given: dict[str, Any] = {}
    for name, value in zip(named[::2], named[1::2], strict=True):
        param = options[name]
        if param.kind == "flag":
            given[param.name], rest = True, f"{rest} {value}".strip()
        elif param.kind == "repeated":
            given.setdefault(param.name, []).append(_unquoted(value))
        elif param.kind != "number":
            given[param.name] = _unquoted(value)
        elif value.strip().isdecimal():
            given[param.name] = int(value)
        else:
            raise Invalid(f"--{name} needs a number")
    # A required option can be given bare, as in `/focusa pop blocked`.
    bare = [p for p in op.params if p.is_bare or (p.ask and p.choices and p.name not in given)]
    for param in bare:
        value, rest = (rest, "") if param is bare[-1] else _first_word(rest)
        given[param.name] = _unquoted(value)
        if param.ask and not value:
            raise Invalid(f"{param.ask} Add one of {', '.join(param.choices)}.")
    if rest.strip():
        raise Invalid(f"`{op.name}` takes no more words: {rest.strip()[:40]}")
    return given


def _unquoted(value: str) -> str:
    quoted = re.fullmatch(r"\"([^\"]*)\"|'([^']*)'|“([^”]*)”", value.strip())
    return "".join(quoted.groups("")) if quoted else value.strip()
