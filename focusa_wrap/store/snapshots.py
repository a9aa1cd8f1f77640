"""Saved states, so that no read replays a whole thread. They are only a cache."""

import json
import sqlite3
import zlib

from focusa_wrap.core.codec import decode, encode, to_json
from focusa_wrap.core.state import EMPTY, Thread

SHAPE = 5  # raise this when the state, the reducer or a fold changes: older caches are then ignored
EVERY = 100  # events
KEPT_EVERY = 1000  # such a one is a waypoint, for looking back


def _state_in(row: tuple[str | bytes] | None) -> Thread:
    try:
        state = zlib.decompress(row[0]) if row and isinstance(row[0], bytes) else row and row[0]
        return decode(Thread, json.loads(state)) if state else EMPTY
    except (ValueError, TypeError, zlib.error):
        return EMPTY


class Snapshots:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def newest(self, thread_id: str) -> Thread:
        query = "SELECT state FROM snapshots WHERE thread = ? AND shape = ?"
        return _state_in(self._db.execute(query, (thread_id, SHAPE)).fetchone())

    def waypoint(self, thread_id: str, version: int) -> Thread:
        """The newest that is not past `version`."""
        query = "SELECT state FROM waypoints WHERE thread = ? AND version <= ? AND shape = ?"
        rows = self._db.execute(f"{query} ORDER BY version DESC", (thread_id, version, SHAPE))
        return _state_in(rows.fetchone())

    def follow(self, thread_id: str, before: Thread, after: Thread) -> None:
        if before.version // EVERY != after.version // EVERY:
            state = self.save(thread_id, after)
            if before.version // KEPT_EVERY != after.version // KEPT_EVERY:
                row = (thread_id, after.version, SHAPE, zlib.compress(state.encode(), 1))
                self._db.execute("REPLACE INTO waypoints VALUES (?, ?, ?, ?)", row)

    def save(self, thread_id: str, thread: Thread) -> str:
        state = to_json(encode(thread))
        row = (thread_id, SHAPE, thread.version, state)
        self._db.execute("REPLACE INTO snapshots VALUES (?, ?, ?, ?)", row)
        return state

    def copy(self, original: str, copy: str, last: int) -> None:
        for table in ("snapshots", "waypoints"):
            self._db.execute(
                f"INSERT INTO {table} (thread, shape, version, state)"
                f" SELECT ?, shape, version, state FROM {table} WHERE thread = ? AND version <= ?",
                (copy, original, last),
            )
