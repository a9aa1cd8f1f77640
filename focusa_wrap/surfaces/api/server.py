"""`focusa serve`: lets each request in or turns it away, and gives every failure its shape."""

import contextlib
import logging
from collections.abc import Callable, Collection
from functools import partial
from urllib.parse import unquote

from aiohttp import web
from aiohttp.typedefs import Handler

from focusa_wrap.context.secrets import printable
from focusa_wrap.core.errors import Forbidden, Invalid, NotFound, Refused, Unauthorized
from focusa_wrap.proxy.listening import listen
from focusa_wrap.store import database
from focusa_wrap.store.log import Store
from focusa_wrap.surfaces.api import access, errors, routes, turns
from focusa_wrap.surfaces.api.auditing import Denials
from focusa_wrap.surfaces.api.calls import Call, Home
from focusa_wrap.surfaces.api.desk import Desk
from focusa_wrap.surfaces.api.handlers import PAGE, Handlers, Route
from focusa_wrap.surfaces.api.streams import Streams
from focusa_wrap.terminal import process

LARGEST_BODY = 8 * 2**20
LONGEST_ADDRESS = 2**18
STOP_SECONDS = 5
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_CALL = web.RequestKey("call", Call)


class Server:
    def __init__(self, home: Home, store: Store, names: Collection[str]) -> None:
        self._home, self._store, self._names = home, store, names
        self._desk = Desk()
        self._denials, self._streams = Denials(self._desk), Streams(store)
        self._handlers = Handlers(self._streams)

    async def serve(self, host: str, port: int, ready: Callable[[str], None]) -> None:
        app = web.Application(middlewares=[self._handle], client_max_size=LARGEST_BODY)
        app.on_response_prepare.append(_add_headers)
        app.on_shutdown.append(self._stop)
        for method, path, route in self._handlers.table():
            app.router.add_route(method, path, partial(_with_call, route))
        # It would print a traceback for each malformed request.
        logging.getLogger("aiohttp.server").disabled = True
        runner = web.AppRunner(
            app,
            access_log=None,
            handler_cancellation=True,
            shutdown_timeout=STOP_SECONDS,
            max_line_size=LONGEST_ADDRESS,
        )
        await listen(runner, host, port, ready)

    async def _stop(self, _: web.Application) -> None:
        self._streams.close()
        with contextlib.suppress(Exception):  # a store that cannot be written must not keep us
            await self._denials.flush()
            await self._desk.do(partial(turns.close_sessions, run=self._home.run))

    @web.middleware
    async def _handle(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        near = printable(unquote(request.headers.get(routes.NEAR, "")))
        call = Call(self._home, self._desk, self._store, near)
        request[_CALL] = call
        try:
            with database.explained():
                access.refuse_other_sites(request.headers, self._names, request.path == "/")
                if request.path not in PAGE:
                    call.token = access.bearer(self._store, request.headers)
                    access.refuse_ended(call.token)
                return await handler(request)
        except web.HTTPNotFound:
            name = request.path.removeprefix("/v1/").replace("/", ".")
            instead = f"; POST {routes.SUBMIT} with the type {name}" * (
                name in self._handlers.commands
            )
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


async def _with_call(route: Route, request: web.Request) -> web.StreamResponse:
    return await route(request, request[_CALL])


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS | {"Server": "focusa"})
