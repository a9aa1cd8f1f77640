"""`focusa serve`: the routes, each thin over an operation, and the page."""

import contextlib
import logging
import os
import tempfile
import time
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from importlib import resources
from urllib.parse import unquote

from aiohttp import web
from aiohttp.typedefs import Handler

from focusa_wrap.context.secrets import printable
from focusa_wrap.core.errors import Forbidden, Invalid, NotFound, Refused, Unauthorized
from focusa_wrap.engine import permissions
from focusa_wrap.engine.operations import Operation, Result, performing
from focusa_wrap.engine.operations.tokens import redeem
from focusa_wrap.proxy.listening import listen
from focusa_wrap.store import blobs, database, runs, tokens
from focusa_wrap.store.log import Store
from focusa_wrap.surfaces import schemas
from focusa_wrap.surfaces.api import access, errors, openapi, routes, turns
from focusa_wrap.surfaces.api.auditing import Denials
from focusa_wrap.surfaces.api.calls import Call, Home, from_json, from_query
from focusa_wrap.surfaces.api.desk import Desk
from focusa_wrap.surfaces.api.streams import Streams
from focusa_wrap.terminal import process

LARGEST_BODY = 8 * 2**20
STOP_SECONDS = 5
_SCRIPTS = ("page", "api", "dom", "sky", "timeline")
_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    **{f"/{n}.js": (f"{n}.js", "text/javascript") for n in _SCRIPTS},
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_ENVELOPE = routes.an_object(
    {"command_type": {"type": "string"}, "payload": {"type": "object"}}
    | routes.WHERE
    | routes.ABOUT_A_COMMAND,
    "command_type",
)
_CALL = web.RequestKey("call", Call)
Route = Callable[[web.Request, Call], Awaitable[web.StreamResponse]]


class Server:
    def __init__(self, home: Home, store: Store, names: Collection[str]) -> None:
        self._home, self._store, self._names = home, store, names
        self._desk = Desk()
        self._denials, self._streams = Denials(self._desk), Streams(store)
        self._served = openapi.served()
        self._commands = routes.command_types(self._served)
        self._uploads = routes.command_types(self._served, uploads=True)

    async def serve(self, host: str, port: int, ready: Callable[[str], None]) -> None:
        app = web.Application(middlewares=[self._handle], client_max_size=LARGEST_BODY)
        app.on_response_prepare.append(_add_headers)
        app.on_shutdown.append(self._stop)
        for method, path, route in self._table():
            app.router.add_route(method, path, partial(_with_call, route))
        logging.getLogger(
            "aiohttp.server"
        ).disabled = True  # a traceback for each malformed request
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=STOP_SECONDS
        )
        await listen(runner, host, port, ready)

    def _table(self) -> list[tuple[str, str, Route]]:
        table: list[tuple[str, str, Route]] = [
            *(("GET", path, _page) for path in _PAGE),
            ("GET", routes.DOCUMENT, self._document),
            ("GET", routes.STREAM, self._stream),
            ("POST", routes.SUBMIT, self._submit),
            ("POST", routes.REQUEST, self._submit),
            ("POST", routes.UPLOAD, self._upload),
            ("POST", routes.REDEEM, self._redeem),
        ]
        for name, op in self._served.items():
            path = routes.path_of(name, op).replace("}", ":[^/]+}")
            if name in routes.POSTED:
                table.append(("POST", path, partial(_post, op)))
            elif op.scope == "read":
                table.append(("GET", path, partial(_get, op, routes.query_schema(op))))
        return table

    async def _stop(self, _: web.Application) -> None:
        self._streams.close()
        with contextlib.suppress(Exception):  # a store that cannot be written must not keep us
            await self._denials.flush()
            await self._desk.slowly(partial(turns.close_sessions, run=self._home.run))

    @web.middleware
    async def _handle(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        near = printable(unquote(request.headers.get(routes.NEAR, "")))
        call = Call(self._home, self._desk, self._store, near)
        request[_CALL] = call
        try:
            with database.explained():
                access.refuse_other_sites(request.headers, self._names, request.path == "/")
                if request.path not in _PAGE:
                    call.token = access.bearer(self._store, request.headers)
                    access.refuse_ended(call.token)
                return await handler(request)
        except web.HTTPNotFound:
            name = request.path.removeprefix("/v1/").replace("/", ".")
            instead = f"; POST {routes.SUBMIT} with the type {name}" * (name in self._commands)
            return self._failure(call, NotFound(f"no route {request.path[:80]!r}{instead}"))
        except web.HTTPException as refusal:
            response = self._failure(call, Invalid(refusal.text or refusal.reason))
            response.set_status(refusal.status)
            response.headers.extend({k: v for k, v in refusal.headers.items() if k == "Allow"})
            return response
        except (web.RequestPayloadError, ConnectionError):
            return self._failure(call, Invalid("the body could not be read"))
        except Exception as error:
            return self._failure(call, error)

    def _failure(self, call: Call, cause: Exception) -> web.Response:
        error = errors.known(cause)
        status, shape = errors.shaped(error, call.details)
        if (
            isinstance(error, Unauthorized | Forbidden | Refused)
            and "command_id" not in call.details
        ):
            self._denials.note(call.token, call.project or self._home.project, call.action, error)
        if status == 500:
            process.say(f"{call.action or 'a request'} failed: {shape['error']['message']}")
        headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(status)
        return web.json_response(shape, status=status, headers=headers)

    async def _document(self, request: web.Request, call: Call) -> web.StreamResponse:
        return web.json_response(openapi.document())

    async def _stream(self, request: web.Request, call: Call) -> web.StreamResponse:
        call.action, query = "events stream", dict(request.query)
        permissions.require(call.bearer, "events:read")
        if resumed := request.headers.get("Last-Event-ID"):
            query["after"] = resumed
        given = from_query(query.items(), routes.STREAM_SCHEMA)
        call.address(given)

        def is_allowed() -> bool:
            token = tokens.with_secret(self._store, request.headers["Authorization"].split()[-1])
            return bool(token and token.status(time.time()) == "active")

        thread_id = call.caller(self._store).thread
        after = given.get("after")
        return await self._streams.serve(request, after, call.project, thread_id, is_allowed)

    async def _submit(self, request: web.Request, call: Call) -> web.StreamResponse:
        about = await _body(request, _ENVELOPE)
        call.address(about)
        name, payload = about["command_type"], about.get("payload", {})
        if not (op := self._commands.get(name)):
            performing.refuse_prohibited(name)
            other = f"; it takes a file, so use {routes.UPLOAD}" * (name in self._uploads)
            raise Invalid(f"no command {name[:60]!r} here{other}")
        # As a command, it needs a command's scope even where it would only read.
        as_a_write = {permissions.WRITES_WITH.get(op.name, ""): ""} if op.scope == "read" else {}
        call.permit(op, as_a_write, asking=request.path == routes.REQUEST)
        try:
            given = schemas.checked(payload, routes.schema_of(op))
        except Invalid as error:
            raise Invalid(f"in the payload, {error}") from None
        return web.json_response(await call.command(op, given, about))

    async def _upload(self, request: web.Request, call: Call) -> web.StreamResponse:
        about = from_query(request.query.items(), routes.upload_schema(self._uploads))
        call.address(about)
        call.permit(op := self._uploads[about["command_type"]], {})
        given = schemas.checked(from_json(about.get("payload", "{}")), routes.schema_of(op))
        too_large = web.HTTPRequestEntityTooLarge(blobs.LARGEST, request.content_length or 0)
        if (request.content_length or 0) > blobs.LARGEST:
            raise too_large
        with tempfile.TemporaryDirectory(dir=runs.folder_of(self._home.run)) as folder:
            name = os.path.basename(about["name"]).lstrip(".") or "file"
            with open(os.path.join(folder, name), "wb") as file:
                async for chunk in request.content.iter_any():
                    if file.tell() + file.write(chunk) > blobs.LARGEST:
                        raise too_large
            given |= {"label": name} if op.name == "artifact add" and "label" not in given else {}
            try:
                done = await call.command(op, given | {routes.uploaded(op): file.name}, {})
            except Invalid as error:
                raise type(error)(str(error).replace(file.name, name)) from None
        return web.json_response(done)

    async def _redeem(self, request: web.Request, call: Call) -> web.StreamResponse:
        call.action = "token redeem"
        if call.bearer.kind != "ticket":
            raise Forbidden("only a ticket from `focusa ui` can be redeemed")
        call.address({})
        page = await self._desk.slowly(lambda store: redeem(call.caller(store), call.bearer))
        return web.json_response(page)


async def _body(request: web.Request, schema: schemas.Schema) -> Result:
    """The thread and the project can be in the query too, as they are for a read."""
    given = schemas.checked(from_json(await request.read()), schema)
    for name, value in from_query(request.query.items(), routes.an_object(routes.WHERE)).items():
        if given.setdefault(name, value) != value:
            raise Invalid(f"the query and the body differ on {name}")
    return given


async def _get(
    op: Operation, schema: schemas.Schema, request: web.Request, call: Call
) -> web.StreamResponse:
    call.permit(op, {})
    given = from_query([*request.query.items(), *request.match_info.items()], schema)
    call.address(given)
    return web.json_response(text=await call.read(op, given))


async def _post(op: Operation, request: web.Request, call: Call) -> web.StreamResponse:
    call.permit(op, {})
    given = await _body(request, routes.addressed(routes.schema_of(op)))
    call.address(given)
    if op.scope == "read":
        return web.json_response(text=await call.read(op, given))
    done = await call.command(op, given, {})
    return web.json_response(done["result"] | {"command_id": done["command_id"]})


async def _page(request: web.Request, call: Call) -> web.StreamResponse:
    name, kind = _PAGE[request.path]
    text = resources.files("focusa_wrap.surfaces").joinpath("web", name).read_text("utf-8")
    return web.Response(text=text, content_type=kind)


async def _with_call(route: Route, request: web.Request) -> web.StreamResponse:
    return await route(request, request[_CALL])


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS | {"Server": "focusa"})
