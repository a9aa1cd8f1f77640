"""`focusa proxy`: relays HTTP both ways, and lets Focusa in on the requests that it understands."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any

import aiohttp
from aiohttp import web
from yarl import URL

from focusa_wrap.core.errors import FocusaError
from focusa_wrap.engine.clerk import Clerk
from focusa_wrap.proxy import dialects, exchange, retrying, upstream
from focusa_wrap.proxy.conversations import Conversations
from focusa_wrap.proxy.dialects.common import Dialect
from focusa_wrap.proxy.exchange import Exchange
from focusa_wrap.proxy.history import History
from focusa_wrap.proxy.listening import listen

LARGEST_BODY = 64 * 2**20
CONNECT_SECONDS, SUMMARY_SECONDS, STOP_SECONDS = 30, 300, 5
_NOT_ADDED = ("Accept", "Accept-Encoding", "Content-Type", "User-Agent")


def _error(status: int, message: str) -> web.Response:
    """In a shape that all three providers' clients can read."""
    error = {"type": "focusa_proxy_error", "code": status, "message": f"Focusa's proxy: {message}"}
    return web.json_response({"type": "error", "error": error}, status=status)


class Proxy:
    def __init__(
        self,
        target: upstream.Upstream,
        project: str,
        clerk: Clerk,
        conversations: Conversations,
        deadline: float,
    ) -> None:
        self._target, self._project, self._deadline = target, project, deadline
        self._clerk, self._conversations = clerk, conversations

    async def serve(self, host: str, port: int, ready: Callable[[str], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=_NOT_ADDED,
            auto_decompress=False,
        )
        server = web.Server(
            self._handle,
            handler_cancellation=True,
            auto_decompress=False,
            access_log=None,
            read_bufsize=2**20,
        )
        async with self._client:
            await listen(web.ServerRunner(server, shutdown_timeout=STOP_SECONDS), host, port, ready)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        path, _, query = request.raw_path.partition("?")
        if refusal := self._target.refusal(request.headers, query):
            return _error(*refusal)
        if not path.startswith("/") or "websocket" in request.headers.get("Upgrade", "").lower():
            return _error(426, "use plain HTTP requests")
        body = await self._read(request)
        if body is None:
            refused = _error(413, f"a request has at most {LARGEST_BODY // 2**20} MB")
            refused.force_close()
            return refused
        dialect = dialects.of_path(path)
        headers = self._target.headers(dialect, request.headers, path)
        url = self._target.address(dialect, request.headers, path, query)
        followed = None
        if dialect and request.method == "POST" and not exchange.is_side_request(request.headers):
            with contextlib.suppress(Exception):  # what is not understood goes out as it came
                followed = Exchange(
                    self._clerk,
                    self._conversations,
                    History(dialect, path, request.headers, body, self._project),
                )
        headers.popall("Content-Length", None)
        if followed and dialect:
            headers["Accept-Encoding"] = "identity"  # the reply is read as it passes
            body = await followed.body(partial(self._ask, dialect, url, headers), self._deadline)
        send = partial(
            self._client.request,
            request.method,
            url,
            headers=headers,
            allow_redirects=False,
            proxy=upstream.network_proxy(url.scheme, url.host or ""),
        )
        try:
            if followed and followed.held:
                return await self._checked(followed, followed.held, body, send)
            sending = send(data=body or None)
            del body
            async with sending as reply:
                del sending
                return await self._relay(request, reply, followed)
        except (aiohttp.ClientError, TimeoutError) as error:
            status = 504 if isinstance(error, TimeoutError) else 502
            if followed:
                followed.ended(status)
            return _error(status, f"{url.origin()} cannot be reached ({type(error).__name__})")

    async def _checked(
        self, followed: Exchange, held: exchange.Held, body: bytes, send: Callable[..., Any]
    ) -> web.Response:
        async def whole(request: bytes) -> retrying.Whole:
            async with send(data=request) as reply:
                headers = upstream.end_to_end(reply.headers)
                return retrying.Whole(reply.status, headers, await reply.read())

        status, headers, content = await retrying.best_reply(followed, held, body, whole)
        followed.received(content)
        followed.ended(status)
        return web.Response(status=status, headers=headers, body=content)

    async def _read(self, request: web.BaseRequest) -> bytes | None:
        if (request.content_length or 0) > LARGEST_BODY:
            return None
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        chunks, size = [], 0
        while chunk := await request.content.readany():
            chunks.append(chunk)
            if (size := size + len(chunk)) > LARGEST_BODY:
                return None
        return b"".join(chunks)

    async def _relay(
        self, request: web.BaseRequest, reply: aiohttp.ClientResponse, followed: Exchange | None
    ) -> web.StreamResponse:
        response = web.StreamResponse(
            status=reply.status, reason=reply.reason, headers=upstream.end_to_end(reply.headers)
        )
        try:
            await response.prepare(request)
            async for chunk in reply.content.iter_any():
                await response.write(chunk)
                if followed:
                    followed.received(chunk)
        except (aiohttp.ClientError, ConnectionError):
            if request.transport:  # an orderly end would pass a cut reply off as a whole one
                request.transport.close()
        finally:
            if followed:
                followed.ended(reply.status)
        return response

    def _ask(
        self, dialect: Dialect, url: URL, headers: Mapping[str, str], model: str, question: str
    ) -> Future[str]:
        """With the credentials of the request that it is for, which are held no longer."""

        async def answer() -> str:
            path, body = dialect.question(url.path, model, question)
            address = url.with_path(path).with_query(
                {k: v for k, v in url.query.items() if k != "alt"}
            )
            own = {
                k: v for k, v in headers.items() if k.lower() not in ("accept", "idempotency-key")
            }
            async with (
                asyncio.timeout(SUMMARY_SECONDS),
                self._client.post(
                    address,
                    headers=own,
                    json=body,
                    allow_redirects=False,
                    proxy=upstream.network_proxy(url.scheme, url.host or ""),
                ) as reply,
            ):
                text = exchange.reply_in(dialect, await reply.read()).text
            if reply.status != 200 or not text.strip():
                raise FocusaError(
                    f"status {reply.status}" + ", and no text" * (reply.status == 200)
                )
            return text

        return asyncio.run_coroutine_threadsafe(answer(), self._loop)
