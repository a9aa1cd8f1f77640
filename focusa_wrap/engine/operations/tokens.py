import os
import re
import time
from typing import cast

from focusa_wrap.context import durations
from focusa_wrap.core.errors import Conflict, Invalid, NotFound
from focusa_wrap.engine import permissions
from focusa_wrap.engine.operations import Caller, Param, Result, operation
from focusa_wrap.store import tokens
from focusa_wrap.store.tokens import Kind, Token

TICKET_SECONDS, PAGE_SECONDS = 600, 7 * 86_400


def _shape(token: Token) -> Result:
    return token._asdict() | {
        "scopes": token.scopes.split(),
        "status": token.status(time.time()),
        **{name: getattr(token, name) or None for name in ("project", "expires", "revoked")},
    }


def _issued(caller: Caller, token: Token) -> Result:
    with caller.store.transaction():
        return _shape(token) | {"token": tokens.issue(caller.store, token)}


def _find(caller: Caller, given: str) -> Token:
    every = tokens.every(caller.store)
    named = [t for t in every if t.name == given and t.status(time.time()) == "active"]
    found = [token for token in every if token.id == given] or named
    if len(found) > 1:
        raise Conflict(
            f"{len(found)} tokens are named {given}; give an id from `focusa token list`"
        )
    if not found:
        raise NotFound(f"no token {given[:12]!r}; `focusa token list` shows the ids")
    return found[0]


@operation(
    "token create",
    "owner",
    Param("name", "optional"),
    Param("kind", "option", "An owner's by default.", ("owner", "agent", "integration", "ticket")),
    Param("scope", "repeated", "In place of its kind's scopes; `read` is all that read."),
    Param("ttl", "option", "It expires after this long, such as 30d."),
    Param("everywhere", "flag", "Let an agent or an integration into every project."),
)
def create(
    caller: Caller,
    name: str = "",
    kind: str = "",
    scope: tuple[str, ...] = (),
    ttl: str = "",
    everywhere: bool = False,
) -> Result:
    """Make a token and print it, this once. An agent's NAME is its harness, such as claude."""
    of_kind, now = cast(Kind, kind or "owner"), time.time()
    if not re.fullmatch(r"[\w.-]{0,40}", name) or (of_kind == "agent" and not name):
        raise Invalid("a token's name is up to 40 letters, digits and ._-, and an agent needs one")
    term = durations.seconds(ttl) if ttl else TICKET_SECONDS * (of_kind == "ticket")
    if ttl and not term:
        raise Invalid("a token's term is more than nothing")
    asked = [each for given in scope for each in given.replace(",", " ").split()]
    if scope and (not asked or of_kind == "ticket"):
        raise Invalid("--scope names a scope, and a ticket takes none")
    project = "" if everywhere or of_kind == "owner" else caller.project
    scopes = permissions.granted(of_kind, asked)
    token = Token(os.urandom(4).hex(), of_kind, name.lower(), scopes, project, now)
    return _issued(caller, token._replace(expires=term and now + term))


def redeem(caller: Caller, ticket: Token) -> Result:
    """A ticket passes through a command line, so it is good only once."""
    with caller.store.transaction():
        if tokens.with_id(caller.store, ticket.id) != ticket:
            raise Conflict("this ticket has been used")
        scopes = permissions.granted("page", [])
        page = ticket._replace(kind="page", scopes=scopes, expires=time.time() + PAGE_SECONDS)
        return _issued(caller, page)


@operation("token list", "owner", Param("all", "flag", "Also expired and revoked ones."))
def list_tokens(caller: Caller, all: bool = False) -> Result:
    """List the tokens, without their secrets."""
    shapes = map(_shape, tokens.every(caller.store))
    return {"tokens": [shape for shape in shapes if all or shape["status"] == "active"]}


@operation("token revoke", "owner", Param("id"))
def revoke(caller: Caller, id: str) -> Result:
    """End a token now, by its id or name, and any stream that it has open."""
    token = _find(caller, id)
    tokens.revoke(caller.store, token.id)
    return {"message": f"Revoked {token.id}.", "id": token.id}


@operation("token rotate", "owner", Param("id"))
def rotate(caller: Caller, id: str) -> Result:
    """Give a token a new secret. The old one stops working at once."""
    with caller.store.transaction():
        token = _find(caller, id)
        if (status := token.status(time.time())) != "active":
            raise Conflict(f"{token.id} is {status}; `focusa token create` makes another")
        return _issued(caller, token)
