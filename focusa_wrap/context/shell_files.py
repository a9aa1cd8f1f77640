"""The files that the usual file commands change, delete and read, going by their arguments."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

LONGEST_FOLDER = 1000  # its name is repeated for each file in it
READERS = {"cat", "nl", "head", "tail", "sed", "bat", "less", "wc"}
EXCLUDING = re.compile(r"--(?:extend-)?(?:exclude|ignore|skip)[\w-]*")
_WRITERS = {"tee", "touch", "truncate"}
_TAKE_A_VALUE = {
    "head": ("-n", "-c"),
    "tail": ("-n", "-c"),
    "sed": ("-e", "-f"),
    "truncate": ("-s",),
    "touch": ("-d", "-t", "-r"),
    "cp": ("-t",),
    "mv": ("-t",),
}


class Files(NamedTuple):
    changed: Sequence[str] = ()
    deleted: Sequence[str] = ()
    read: Sequence[str] = ()
    perhaps: Sequence[str] = ()  # changed or not, depending on which name is a folder's


def operands(arguments: list[str], program: str = "") -> list[str]:
    valued = _TAKE_A_VALUE.get(program, ())
    return [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if word[:1] not in "-" and before not in valued and not EXCLUDING.fullmatch(before)
    ]


def named_by(program: str, arguments: list[str]) -> Files | None:
    """None for any other program."""
    if program == "git" and arguments[:1] in (["mv"], ["rm"]) and "--cached" not in arguments:
        program, *arguments = arguments
    names = operands(arguments, program)
    if program == "sed":
        has_script = any(word.startswith(("-e", "-f", "--expression=")) for word in arguments)
        names = names if has_script else names[1:]
        if any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in arguments):
            return Files(changed=names)
    if program in READERS:
        return Files(read=names)
    if program in _WRITERS:
        return Files(changed=names)
    if program == "rm":
        return Files(deleted=names)
    if program in ("cp", "mv"):
        folder = [f"{arguments[arguments.index('-t') + 1]}/"] if "-t" in arguments[:-1] else []
        return _copied(*names, *folder, moves=program == "mv") if names[1:] or folder else None
    return None


def _copied(*names: str, moves: bool) -> Files:
    *sources, target = names
    inside = [posixpath.join(target[:LONGEST_FOLDER], posixpath.basename(s)) for s in sources]
    into_folder = len(sources) > 1 or target.endswith(("/", "."))
    changed, perhaps = (inside, [target]) if into_folder else ([target], inside)
    return Files(changed, sources * moves, perhaps=perhaps)
