"""Memory's log, and the clock by which its rules fade."""

import json
import time
from collections.abc import Sequence

from focusa_wrap.core import memory
from focusa_wrap.core.codec import decode, encode, to_json
from focusa_wrap.core.errors import StoreUnusable
from focusa_wrap.store.log import Store

GLOBAL = "*"


def frame_scope(thread_id: str, frame_id: str) -> str:
    return f"{thread_id}.{frame_id}"


def _among(scopes: Sequence[str]) -> str:
    return f"scope IN ({','.join('?' * len(scopes))})"


def _replay(store: Store, where: str, values: Sequence[str] = ()) -> memory.Memory:
    rows = store.db.execute(f"SELECT kind, body FROM memory WHERE {where} ORDER BY id", values)
    try:
        return memory.replay(decode(memory.BY_NAME[kind], json.loads(body)) for kind, body in rows)
    except (KeyError, ValueError, TypeError) as error:
        raise StoreUnusable("the log of memory is corrupt") from error


def read(store: Store, scopes: Sequence[str]) -> memory.Memory:
    return _replay(store, _among(scopes), scopes)


def everything(store: Store) -> memory.Memory:
    return _replay(store, "1")


def version(store: Store) -> int:
    row = store.db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'memory'").fetchone()
    return int(row[0]) if row else 0


def append(store: Store, scope: str, event: memory.Event) -> None:
    row = (scope, time.time(), type(event).__name__, to_json(encode(event)))
    store.db.execute("INSERT INTO memory (scope, at, kind, body) VALUES (?, ?, ?, ?)", row)


def ticks(store: Store, scopes: Sequence[str]) -> dict[str, int]:
    return dict(store.db.execute(f"SELECT scope, count FROM ticks WHERE {_among(scopes)}", scopes))


def tick(store: Store, scopes: Sequence[str], now: float) -> None:
    store.db.executemany(
        "INSERT INTO ticks VALUES (?1, 1, ?2) ON CONFLICT (scope) DO"
        " UPDATE SET count = count + 1, window = ?2 WHERE window != ?2",
        ((scope, int(now // memory.TICK_SECONDS)) for scope in scopes),
    )
