"""The log of what the owner has settled for each project."""

import json
import time

from focusa_wrap.core import decrees
from focusa_wrap.core.codec import decode, encode, to_json
from focusa_wrap.core.errors import StoreUnusable
from focusa_wrap.store.log import Store


def read(store: Store, project: str) -> decrees.Settled:
    query = "SELECT at, kind, body FROM decrees WHERE project = ? ORDER BY id"
    rows = store.db.execute(query, (project,))
    try:
        return decrees.Settled(
            (at, decode(decrees.BY_NAME[kind], json.loads(body))) for at, kind, body in rows
        )
    except (LookupError, ValueError, TypeError) as error:
        raise StoreUnusable(
            f"the log of grants and constitutions of {project} is corrupt"
        ) from error


def append(store: Store, project: str, decree: decrees.Decree) -> None:
    row = (project, time.time(), type(decree).__name__, to_json(encode(decree)))
    with store.transaction():
        store.db.execute("INSERT INTO decrees (project, at, kind, body) VALUES (?, ?, ?, ?)", row)


def projects(store: Store) -> list[str]:
    return [project for (project,) in store.db.execute("SELECT DISTINCT project FROM decrees")]
