"""The tokens of the HTTP API. Only the hash of a secret is kept."""

import hashlib
import os
import time
from typing import Literal, NamedTuple

from focusa_wrap.store.log import Store

# A ticket is good for one thing only: to be turned into a page's token.
Kind = Literal["owner", "agent", "integration", "page", "ticket"]
_FIELDS = "id, kind, name, scopes, project, created, expires, revoked"


class Token(NamedTuple):
    id: str
    kind: Kind
    name: str
    scopes: str  # with spaces between
    project: str  # empty for all of them
    created: float
    expires: float = 0
    revoked: float = 0

    def status(self, now: float) -> str:
        return "revoked" if self.revoked else "expired" if 0 < self.expires <= now else "active"


def _hashed(secret: str) -> str:
    """The secret is random, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(store: Store, token: Token) -> str:
    """Gives the token a new secret, in place of any that it had."""
    secret = f"focusa-{os.urandom(24).hex()}"
    store.db.execute("REPLACE INTO tokens VALUES (?,?,?,?,?,?,?,?,?)", (*token, _hashed(secret)))
    return secret


def _tokens(store: Store, where: str, *values: object) -> list[Token]:
    rows = store.db.execute(f"SELECT {_FIELDS} FROM tokens WHERE {where} ORDER BY created", values)
    return [Token(*row) for row in rows]


def with_secret(store: Store, secret: str) -> Token | None:
    return next(iter(_tokens(store, "sha256 = ?", _hashed(secret))), None)


def with_id(store: Store, token_id: str) -> Token | None:
    return next(iter(_tokens(store, "id = ?", token_id)), None)


def every(store: Store) -> list[Token]:
    return _tokens(store, "1")


def revoke(store: Store, token_id: str) -> None:
    query = "UPDATE tokens SET revoked = ? WHERE id = ? AND NOT revoked"
    store.db.execute(query, (time.time(), token_id))
