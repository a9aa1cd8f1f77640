"""Immutable blobs, each named by the SHA-256 of its bytes."""

import contextlib
import errno
import fcntl
import os
from collections.abc import Iterable, Iterator
from io import BufferedReader

from focusa_wrap.core.errors import StoreUnusable
from focusa_wrap.store import database
from focusa_wrap.store.home import home, make_folder, write_file

LARGEST = 256 * 2**20


def path(sha256: str) -> str:
    return os.path.join(home(), "blobs", sha256[:2], sha256)


@contextlib.contextmanager
def _staging() -> Iterator[str]:
    """A name to write under. Writers share a lock, so one who is alone clears up after the dead."""
    folder = make_folder(os.path.join(home(), "blobs"))
    lock = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for name in os.listdir(folder):
                if name.endswith(".partial"):
                    os.remove(os.path.join(folder, name))
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield os.path.join(folder, f"{os.urandom(6).hex()}.partial")
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise StoreUnusable(f"the store {database.path()} {database.FULL}") from error
        raise
    finally:
        os.close(lock)


def put(sha256: str, content: bytes) -> None:
    if not os.path.exists(path(sha256)) or os.path.getsize(path(sha256)) != len(content):
        with _staging() as staged:
            write_file(staged, content, durable=True)
            _place(staged, sha256)


def _place(staged: str, sha256: str) -> None:
    make_folder(os.path.dirname(path(sha256)))
    os.replace(staged, path(sha256))


def put_stream(chunks: Iterable[bytes]) -> str:
    """For what is too large to hold. Gives its SHA-256."""
    import hashlib  # slow to load, and the quick commands never touch a blob

    digest = hashlib.sha256()

    def hashed() -> Iterator[bytes]:
        for chunk in chunks:
            digest.update(chunk)
            yield chunk

    with _staging() as staged:
        write_file(staged, hashed(), durable=True)
        _place(staged, digest.hexdigest())
    return digest.hexdigest()


def opened(sha256: str) -> BufferedReader:
    try:
        return open(path(sha256), "rb")
    except FileNotFoundError:
        raise StoreUnusable(f"blob {path(sha256)} is missing") from None


def check(sha256: str) -> None:
    import hashlib

    with opened(sha256) as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
            raise StoreUnusable(f"blob {path(sha256)} is damaged")


def get(sha256: str) -> bytes:
    check(sha256)
    with opened(sha256) as file:
        return file.read()


def secrets_in(file: BufferedReader, places: tuple[int, ...]) -> list[str]:
    spans = zip(places[::2], places[1::2], strict=True)
    return [os.pread(file.fileno(), size, start).decode(errors="replace") for start, size in spans]


def remove(sha256: str) -> None:
    # A killed writer may have left a part of the same content.
    with _staging(), contextlib.suppress(FileNotFoundError):
        os.remove(path(sha256))
