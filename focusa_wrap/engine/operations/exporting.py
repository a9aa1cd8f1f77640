import json
import os
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

from focusa_wrap.context import secrets
from focusa_wrap.core.decrees import Exported
from focusa_wrap.core.errors import Invalid, NotFound
from focusa_wrap.engine import accounts
from focusa_wrap.engine.operations import Caller, Param, Result, governing, operation
from focusa_wrap.engine.operations.paging import PAGING, page
from focusa_wrap.governance import datasets
from focusa_wrap.store import tables
from focusa_wrap.store.home import write_file

PROGRESS_SECONDS = 1
PREVIEWED = 100


def _rows(
    caller: Caller, family: str, threads: list[str], counts: Counter[str]
) -> Iterator[Result]:
    """One thread at a time, and of that only the texts of the row at hand."""
    told, seen = time.monotonic(), set[tuple[str, int]]()
    for number, thread_id in enumerate(threads, 1):
        source = _source(caller, thread_id)
        copied = source.account.own_start * (source.account.forked_from in threads)
        for turn, row in datasets.FAMILIES[family](source):
            if turn.cite.version < copied or (turn.session, turn.number) in seen:
                row = "a copy of another thread's turn"
            seen.add((turn.session, turn.number))
            counts[row if isinstance(row, str) else ""] += 1
            if not isinstance(row, str):
                yield row
            if time.monotonic() - told > PROGRESS_SECONDS:
                told = time.monotonic()
                caller.tell(f"thread {number} of {len(threads)}, {counts['']:,} rows so far")


def _source(caller: Caller, thread_id: str) -> datasets.Source:
    return datasets.Source(
        accounts.of_thread(caller.store, thread_id),
        lambda version: caller.store.record(thread_id, version).event,
        partial(secrets.clean, known=secrets.in_environment(os.environ)),
    )


@operation(
    "export start",
    "owner",
    Param("family", choices=tuple(datasets.FAMILIES)),
    Param("out", "option", "The folder to write to.", path="write"),
    Param("format", "option", "JSONL by default.", tuple(tables.WRITERS)),
)
def start(caller: Caller, family: str, out: str = "", format: str = "") -> Result:
    """Write this project's sessions, or one thread's, as a dataset with a manifest."""
    if not out:
        raise Invalid("say where with --out FOLDER")
    kind, stem = format or "jsonl", os.path.abspath(os.path.join(os.path.expanduser(out), family))
    path, manifest_path = f"{stem}.{kind}", f"{stem}.{kind}.manifest"
    for taken in filter(os.path.lexists, (path, manifest_path)):
        raise Invalid(f"{taken} exists already; remove it, or choose another folder")
    threads = (
        [caller.thread] if caller.thread else accounts.threads_of(caller.store, caller.project)
    )
    counts = Counter[str]()
    sha256 = tables.write(path, kind, _rows(caller, family, threads, counts))
    rows = counts.pop("", 0)
    manifest = {
        "family": family,
        "format": kind,
        "file": os.path.basename(path) if rows else None,
        "sha256": sha256,
        "rows": rows,
        "excluded": dict(counts.most_common()),
        "threads": threads,
        "masked": ["credentials", "e-mail addresses", "home folders"],
        "created": time.time(),
    }
    write_file(manifest_path, json.dumps(manifest, indent=2).encode())
    governing.decree(caller, Exported(family, manifest_path, rows))
    lines = [f"Rows written to {path}: {rows:,}." if rows else "Nothing qualifies."]
    lines += [f"{count:>7,} left out: {reason}" for reason, count in counts.most_common()]
    return manifest | {"message": "\n".join([*lines, f"The manifest is {manifest_path}."])}


@operation("export preview", "read")
def preview(caller: Caller) -> Result:
    """Count what each family would take of the thread's first hundred candidates."""
    source, families, lines = _source(caller, caller.thread_id()), [], []
    for family, rows_of in datasets.FAMILIES.items():
        rows = (row for _, row in islice(rows_of(source), PREVIEWED))
        counts = Counter(row if isinstance(row, str) else "" for row in rows)
        taken, left_out = counts.pop("", 0), dict(counts.most_common())
        families.append({"family": family, "rows": taken, "excluded": left_out})
        reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.items())
        lines.append(f"{family:<13}{taken:>4} rows" + f"; left out: {reasons}" * bool(reasons))
    return {"message": "\n".join(lines), "families": families, "candidates": PREVIEWED}


@operation("export history", "read", *PAGING)
def history(caller: Caller, limit: int = 0, cursor: int = 0) -> Result:
    """List this project's exports."""
    done = [(at, d) for at, d in governing.settled(caller).log if isinstance(d, Exported)]
    numbered = [{"number": n, "at": at, **d._asdict()} for n, (at, d) in enumerate(done, 1)]
    exports, paging = page(numbered, limit, cursor)
    return {"exports": exports, **paging}


@operation("export manifest", "read", Param("number", "optional"))
def show_manifest(caller: Caller, number: str = "") -> Result:
    """Show an export's manifest; by default, the newest."""
    paths = {str(each["number"]): each["manifest"] for each in history(caller)["exports"]}
    if not (path := paths.get(number or str(len(paths)))):
        raise NotFound(f"no such export; this project has had {len(paths)}")
    try:
        with open(path, "rb") as file:
            manifest = json.load(file)
    except (OSError, ValueError):
        raise NotFound(f"{path} has been moved or changed") from None
    return {"message": json.dumps(manifest, indent=2), "manifest": manifest}
