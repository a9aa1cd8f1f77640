"""Where Focusa keeps its files. They are private: folders 0700, files 0600."""

import os
from collections.abc import Iterable

from focusa_wrap.core.errors import Invalid

RUN_VARIABLE = "FOCUSA_RUN"  # names the wrap that a process runs inside
SET_ASIDE = "set-aside"  # the folder of stores that a restore or a repair replaced


def home() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("FOCUSA_HOME") or "~/.focusa"))


def make_folder(path: str) -> str:
    """Unlike `os.makedirs`, this keeps the folders on the way private too."""
    if not os.path.isdir(path):
        make_folder(os.path.dirname(path))
        os.makedirs(path, 0o700, exist_ok=True)
    return path


def write_file(path: str, content: bytes | Iterable[bytes], *, durable: bool = False) -> None:
    """A reader sees the whole file or none of it."""
    make_folder(os.path.dirname(path))
    partial = f"{path}.{os.urandom(4).hex()}.partial"
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError:
        os.remove(partial)  # on a full disk it holds the last of the room
        raise


def regular_file(given: str) -> str:
    """The path of a file that the user named."""
    if not os.path.isfile(path := os.path.expanduser(given)):
        what = "is not a regular file" if os.path.exists(path) else "does not exist"
        raise Invalid(f"{given} {what}")
    return os.path.abspath(path)


def working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise Invalid("the current folder no longer exists") from None


def repository_of(project: str) -> str:
    """The main work tree, for a project that is one of a repository's others."""
    try:
        with open(os.path.join(project, ".git"), errors="surrogateescape") as file:
            own = os.path.join(project, file.readline(4096).removeprefix("gitdir:").strip())
        with open(os.path.join(own, "commondir"), errors="surrogateescape") as file:
            common = os.path.realpath(os.path.join(own, file.readline(4096).strip()))
    except OSError:
        return project
    return common.removesuffix("/.git")


def project_of(folder: str) -> str:
    """The git work tree around a folder, else the folder itself."""
    start = candidate = os.path.realpath(folder)
    while not os.path.exists(os.path.join(candidate, ".git")):
        if candidate == "/":
            return start
        candidate = os.path.dirname(candidate)
    return candidate
