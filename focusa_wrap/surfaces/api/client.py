"""The operations, carried out by a server."""

import http.client
import inspect
import json
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, Any
from urllib.parse import quote, urlencode, urlsplit

from focusa_wrap.context import secrets
from focusa_wrap.core.errors import FocusaError, Invalid, Unauthorized, describe
from focusa_wrap.engine import permissions
from focusa_wrap.engine.operations import Operation, Result
from focusa_wrap.store.home import project_of, regular_file, working_folder
from focusa_wrap.surfaces.api import errors, routes
from focusa_wrap.terminal import process

CONNECT_SECONDS, QUIET_SECONDS = 5, 40


class Unreachable(FocusaError):
    pass


class Remote:
    def __init__(self, url: str) -> None:
        try:
            self._url = urlsplit(url if "://" in url else f"http://{url}")
            sound = self._url.scheme in ("http", "https") and self._url.port != 0
        except ValueError:
            sound = False
        if not sound or not self._url.hostname or self._url.username or self._url.query:
            raise Invalid("FOCUSA_API_URL is an address such as http://127.0.0.1:8787")
        self._base = self._url.path.rstrip("/").removesuffix("/v1")
        self.place = f"{self._url.scheme}://{self._url.netloc}{self._base}"
        token = os.environ.get("FOCUSA_API_TOKEN", "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise Unauthorized(
                "set FOCUSA_API_TOKEN; `focusa token create` on the server makes one"
            )
        self._project = project_of(working_folder())
        near = quote(os.fsencode(self._project))
        self._headers = {"Authorization": f"Bearer {token}", routes.NEAR: near}

    def close(self) -> None:
        """Each request has a connection of its own."""

    @contextmanager
    def _request(
        self, path: str, query: Result, body: bytes | IO[bytes] | None = None, wait: float = 0
    ) -> Iterator[http.client.HTTPResponse]:
        secure = self._url.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        target = f"{self._base}{path}?{urlencode(query, errors='replace')}".rstrip("?")
        try:
            with closing(kind(self._url.netloc, timeout=CONNECT_SECONDS, blocksize=2**18)) as link:
                link.connect()
                link.sock.settimeout(wait or None)
                link.request("GET" if body is None else "POST", target, body, self._headers)
                response = link.getresponse()
                if response.status != 200:
                    raise errors.raised(json.load(response))
                yield response
        except (OSError, http.client.HTTPException) as error:
            raise Unreachable(f"cannot reach {self.place}: {describe(error)}") from None
        except (ValueError, LookupError, TypeError):
            raise FocusaError(f"{self.place} does not answer as a Focusa server does") from None

    def _json(self, path: str, query: Result, body: bytes | IO[bytes] | None = None) -> Result:
        with self._request(path, query, body) as response:
            return dict(json.load(response))

    def _where(self, thread: str) -> Result:
        where = {"thread": thread, "root": os.environ.get("FOCUSA_API_ROOT", "")}
        return {name: value for name, value in where.items() if value}

    def perform(self, op: Operation, given: Result, thread: str = "") -> Result:
        given = {name: value for name, value in given.items() if value is not False and value != ()}
        if not permissions.writes(op, given):
            return self._read(op, given, thread)
        # The server cannot know the secrets of this environment.
        given = {name: _masked(value) for name, value in given.items()}
        command = {"command_type": routes.command_type(op), **self._where(thread)}
        if not (argument := routes.uploaded(op)):
            body = json.dumps(command | {"payload": given}).encode()
            return self._done(self._json(routes.SUBMIT, {}, body))
        path = given.pop(argument)
        name = "standard input" if path == "-" else os.path.basename(path)
        with open(sys.stdin.fileno() if path == "-" else regular_file(path), "rb") as file:
            query = command | {"name": name, "payload": json.dumps(given)}
            return self._done(self._json(routes.UPLOAD, query, file))

    def _done(self, answer: Result) -> Result:
        """On the server's own machine, one would take the project to be that of one's folder."""
        root = answer["root"]
        if root != self._project and os.path.isdir(root) and not self._where(""):
            process.say(secrets.printable(f"this went to the server's project, {root}"))
        return dict(answer["result"])

    def _read(self, op: Operation, given: Result, thread: str) -> Result:
        if limit := inspect.signature(op.handler).parameters.get("limit"):
            given.setdefault("limit", limit.default)  # the route's own is a page
        path = routes.path_of(op.name, op)
        if argument := routes.in_path(op):
            if not (value := given.pop(argument)):
                raise Invalid(f"{argument} is empty")
            path = path.format_map({argument: quote(value, safe="", errors="replace")})
        return self._json(path, given | self._where(thread))

    def follow(self, thread: str = "", after: int | None = None) -> Iterator[Result]:
        query = self._where(thread) | ({} if after is None else {"after": after})
        with self._request(routes.STREAM, query, wait=QUIET_SECONDS) as response:
            for line in response:
                if line.startswith(b"data: "):
                    yield json.loads(line[6:])
        raise Unreachable(f"{self.place} has closed the stream")


def _masked(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_masked(each) for each in value]
    for secret in secrets.in_environment(os.environ) if isinstance(value, str) else ():
        value = value.replace(secret, secrets.MASK)
    return value
