"""Who may talk to the server at all, and about which project."""

import ipaddress
import time
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

from focusa_wrap.core.errors import Forbidden, NotFound, Unauthorized
from focusa_wrap.proxy.upstream import is_loopback
from focusa_wrap.store import tokens
from focusa_wrap.store.log import Store
from focusa_wrap.store.tokens import Token


def _is_ours(authority: str, names: Collection[str]) -> bool:
    """Another site can point its own name at us, but it cannot pass for a bare address."""
    try:
        host = urlsplit(f"//{authority}").hostname or ""
        return is_loopback(host) or host in names or bool(ipaddress.ip_address(host))
    except ValueError:
        return False


def refuse_other_sites(headers: Mapping[str, str], names: Collection[str], is_page: bool) -> None:
    host = headers.get("Host", "localhost")
    if not _is_ours(host, names):
        raise Forbidden("that is not this server's name; `focusa serve --allow-host` adds one")
    # A link may lead to the page, which holds nothing until it has a token.
    followed = is_page and headers.get("Sec-Fetch-Dest") == "document"
    foreign = headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and not followed
    if foreign or headers.get("Origin", f"://{host}").partition("://")[2] != host:
        raise Forbidden("a page of another origin gets nothing here")


def bearer(store: Store, headers: Mapping[str, str]) -> Token:
    scheme, _, secret = headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthorized("a token is needed, as in `Authorization: Bearer TOKEN`")
    if not (token := tokens.with_secret(store, secret.strip())):
        raise Unauthorized("this server knows no such token")
    return token


def refuse_ended(token: Token) -> None:
    if (status := token.status(time.time())) != "active":
        raise Unauthorized(f"this token is {status}")


def project_for(store: Store, token: Token, root: str, near: str, own: str) -> str:
    def is_known(folder: str) -> bool:
        return folder == own or bool(folder and store.directory.threads(folder, 1, archived=True))

    root = root.rstrip("/") or root
    if token.project:
        if root not in ("", token.project):
            raise Forbidden("this token is for another project")
        return token.project
    if root and not is_known(root):
        raise NotFound(f"no project {root[:200]!r} has a thread on this server")
    return root or (near if is_known(near) else own)
