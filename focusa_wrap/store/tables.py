"""Writes rows to a private file as they come. The file appears whole or not at all."""

import hashlib
import itertools
import os
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, Any

from focusa_wrap.core.codec import to_json
from focusa_wrap.core.errors import Invalid

Rows = Iterator[dict[str, Any]]
BATCH = 500


def _jsonl(file: IO[bytes], rows: Rows) -> None:
    file.writelines(f"{to_json(row)}\n".encode() for row in rows)


def _parquet(file: IO[bytes], rows: Rows) -> None:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise Invalid("Parquet needs pyarrow: install focusa-wrap[parquet]") from None
    if not (batch := list(itertools.islice(rows, BATCH))):
        return
    schema = pyarrow.Table.from_pylist(batch).schema
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while batch:
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))
            batch = list(itertools.islice(rows, BATCH))


WRITERS: dict[str, Callable[[IO[bytes], Rows], None]] = {"jsonl": _jsonl, "parquet": _parquet}


def write(path: str, kind: str, rows: Rows) -> str | None:
    """Gives its SHA-256. Without rows there is no file."""
    try:
        os.makedirs(folder := os.path.dirname(path), exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = os.path.join(scratch, "rows")
            with open(os.open(draft, os.O_CREAT | os.O_RDWR, 0o600), "r+b") as file:
                WRITERS[kind](file, rows)
                if not file.tell():
                    return None
                file.seek(0)
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            os.replace(draft, path)
    except OSError as error:
        raise Invalid(f"cannot write {path}: {error.strerror}") from None
    return sha256
