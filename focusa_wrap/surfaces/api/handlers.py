"""What each route does, once the request has been let in."""

import os
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from importlib import resources

from aiohttp import web

from focusa_wrap.core.errors import Forbidden, Invalid
from focusa_wrap.engine import permissions
from focusa_wrap.engine.operations import Operation, Result, performing
from focusa_wrap.engine.operations.tokens import redeem
from focusa_wrap.store import blobs, runs, tokens
from focusa_wrap.surfaces import schemas
from focusa_wrap.surfaces.api import openapi, routes
from focusa_wrap.surfaces.api.calls import Call, from_json, from_query
from focusa_wrap.surfaces.api.streams import Streams

_SCRIPTS = ("page", "api", "dom", "sky", "timeline")
PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    **{f"/{n}.js": (f"{n}.js", "text/javascript") for n in _SCRIPTS},
}
_ENVELOPE = routes.an_object(
    {"command_type": {"type": "string"}, "payload": {"type": "object"}}
    | routes.WHERE
    | routes.ABOUT_A_COMMAND,
    "command_type",
)
Route = Callable[[web.Request, Call], Awaitable[web.StreamResponse]]


class Handlers:
    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._served = openapi.served()
        self.commands = routes.command_types(self._served)
        self._uploads = routes.command_types(self._served, uploads=True)

    def table(self) -> list[tuple[str, str, Route]]:
        table: list[tuple[str, str, Route]] = [
            *(("GET", path, _page) for path in PAGE),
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
            token = tokens.with_secret(call.store, request.headers["Authorization"].split()[-1])
            return bool(token and token.status(time.time()) == "active")

        thread_id = call.caller(call.store).thread
        after = given.get("after")
        return await self._streams.serve(request, after, call.project, thread_id, is_allowed)

    async def _submit(self, request: web.Request, call: Call) -> web.StreamResponse:
        about = await _body(request, _ENVELOPE)
        call.address(about)
        name, payload = about["command_type"], about.get("payload", {})
        if not (op := self.commands.get(name)):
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
        with tempfile.TemporaryDirectory(dir=runs.folder_of(call.home.run)) as folder:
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
        page = await call.desk.do(lambda store: redeem(call.caller(store), call.bearer))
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
    name, kind = PAGE[request.path]
    text = resources.files("focusa_wrap.surfaces").joinpath("web", name).read_text("utf-8")
    return web.Response(text=text, content_type=kind)
