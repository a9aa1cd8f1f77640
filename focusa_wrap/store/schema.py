"""The store format. `PRAGMA user_version` counts the migrations that a store has had."""

import sqlite3

from focusa_wrap.core.errors import StoreUnusable

APPLICATION_ID = 0x466F6375  # "Focu"

# A query must say these in the same words as the index that it wants.
ABOUT_ARTIFACTS = "kind GLOB 'Artifact*'"
ABOUT_THE_GATE = (
    "(kind GLOB 'Frame*' OR kind IN ('SignalObserved', 'CandidateJudged', 'EntryDropped'))"
)
ABOUT_CONTEXT = "kind IN ('Compacted', 'HistoryReplaced', 'ContextSent', 'ModelCalled')"
ABOUT_WISHES = "kind IN ('WishHeard', 'BranchAbandoned')"
ABOUT_COMPACTIONS = "kind IN ('Compacted', 'HistoryReplaced')"

# With `threads`, these are caches that a replay of `events` rebuilds.
CACHES = ("snapshots", "waypoints", "folds", "sessions")

MIGRATIONS = (
    (
        f"PRAGMA application_id = {APPLICATION_ID}",
        """CREATE TABLE events (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            thread TEXT NOT NULL,
            version INTEGER NOT NULL,
            at REAL NOT NULL,
            session TEXT NOT NULL,
            kind TEXT NOT NULL,
            body TEXT NOT NULL,
            UNIQUE (thread, version))""",
        "CREATE INDEX task_events ON events (thread, version)"
        " WHERE (kind GLOB 'Frame*' OR kind GLOB 'Task*')",
        """CREATE INDEX artifacts ON events (json_extract(body, '$.id'), thread, version)
            WHERE kind GLOB 'Artifact*'""",
        "CREATE INDEX artifact_events ON events (thread, version) WHERE kind GLOB 'Artifact*'",
        "CREATE INDEX wishes ON events (thread, version)"
        " WHERE kind IN ('WishHeard', 'BranchAbandoned')",
        "CREATE INDEX gate_events ON events (thread, version) WHERE (kind GLOB 'Frame*'"
        " OR kind IN ('SignalObserved', 'CandidateJudged', 'EntryDropped'))",
        "CREATE INDEX context_events ON events (thread, version)"
        " WHERE kind IN ('Compacted', 'HistoryReplaced', 'ContextSent', 'ModelCalled')",
        """CREATE TABLE dialogues (
            session TEXT NOT NULL UNIQUE,
            thread TEXT NOT NULL,
            state TEXT NOT NULL)""",
        """CREATE TABLE dialogue_keys (
            key INTEGER NOT NULL,
            session TEXT NOT NULL,
            thread TEXT NOT NULL,
            PRIMARY KEY (key, session)) WITHOUT ROWID""",
        """CREATE TABLE memory (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            scope TEXT NOT NULL,
            at REAL NOT NULL,
            kind TEXT NOT NULL,
            body TEXT NOT NULL)""",
        "CREATE INDEX memory_by_scope ON memory (scope)",
        """CREATE TABLE decrees (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            project TEXT NOT NULL,
            at REAL NOT NULL,
            kind TEXT NOT NULL,
            body TEXT NOT NULL)""",
        "CREATE INDEX decrees_by_project ON decrees (project)",
        """CREATE TABLE ticks (
            scope TEXT PRIMARY KEY,
            count INTEGER NOT NULL,
            window INTEGER NOT NULL) WITHOUT ROWID""",
        """CREATE TABLE snapshots (
            thread TEXT PRIMARY KEY,
            shape INTEGER NOT NULL,
            version INTEGER NOT NULL,
            state TEXT NOT NULL)""",
        """CREATE TABLE threads (
            id TEXT PRIMARY KEY,
            project TEXT NOT NULL,
            name TEXT NOT NULL,
            title TEXT NOT NULL,
            created REAL NOT NULL,
            used REAL NOT NULL,
            turns INTEGER NOT NULL,
            archived INTEGER NOT NULL,
            task_updates INTEGER NOT NULL) WITHOUT ROWID""",
        "CREATE INDEX threads_by_use ON threads (project, used, created)",
        "CREATE INDEX threads_with_task_updates ON threads (project) WHERE task_updates",
        """CREATE TABLE sessions (
            id TEXT NOT NULL,
            thread TEXT NOT NULL,
            run TEXT NOT NULL,
            attended INTEGER NOT NULL,
            open INTEGER NOT NULL,
            started REAL NOT NULL,
            PRIMARY KEY (id, thread)) WITHOUT ROWID""",
        "CREATE INDEX open_sessions ON sessions (thread) WHERE open",
    ),
    (
        """CREATE TABLE tokens (
            id TEXT PRIMARY KEY,
            kind TEXT NOT NULL,
            name TEXT NOT NULL,
            scopes TEXT NOT NULL,
            project TEXT NOT NULL,
            created REAL NOT NULL,
            expires REAL NOT NULL,
            revoked REAL NOT NULL,
            sha256 TEXT NOT NULL UNIQUE)""",
        """CREATE TABLE audit (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            at REAL NOT NULL,
            token TEXT NOT NULL,
            project TEXT NOT NULL,
            action TEXT NOT NULL,
            status TEXT NOT NULL,
            message TEXT NOT NULL,
            thread TEXT NOT NULL,
            given TEXT NOT NULL,
            reason TEXT NOT NULL,
            proposal TEXT NOT NULL,
            first INTEGER NOT NULL,
            last INTEGER NOT NULL,
            times INTEGER NOT NULL)""",
        """CREATE TABLE waypoints (
            thread TEXT NOT NULL,
            version INTEGER NOT NULL,
            shape INTEGER NOT NULL,
            state BLOB NOT NULL,
            UNIQUE (thread, version))""",
        """CREATE TABLE folds (
            thread TEXT NOT NULL,
            name TEXT NOT NULL,
            shape INTEGER NOT NULL,
            version INTEGER NOT NULL,
            state BLOB NOT NULL,
            UNIQUE (thread, name))""",
        # What is there already keeps the order of its times, ahead of any event's id.
        "ALTER TABLE threads ADD COLUMN place REAL NOT NULL DEFAULT 0",
        "UPDATE threads SET place = coalesce(nullif(used, 0), created) - 1e10",
        "ALTER TABLE sessions ADD COLUMN place REAL NOT NULL DEFAULT 0",
        "UPDATE sessions SET place = started - 1e10",
        "DROP INDEX threads_by_use",
        "CREATE INDEX threads_by_use ON threads (project, used > 0, place)",
        "CREATE INDEX compactions ON events (thread, version)"
        " WHERE kind IN ('Compacted', 'HistoryReplaced')",
    ),
)


def migrate(db: sqlite3.Connection, path: str) -> None:
    """Bring a store up to date. One that is newer, or not ours, is refused untouched."""
    if _version(db, path) == len(MIGRATIONS):
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        for statements in MIGRATIONS[_version(db, path) :]:  # another process may have been first
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _version(db: sqlite3.Connection, path: str) -> int:
    version, owner, tables = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and owner != APPLICATION_ID:
        raise StoreUnusable(f"{path} is not a Focusa store; move it away or set FOCUSA_HOME")
    if version > len(MIGRATIONS):
        raise StoreUnusable(f"{path} is in format {version}, from a newer Focusa; upgrade Focusa")
    return int(version)
