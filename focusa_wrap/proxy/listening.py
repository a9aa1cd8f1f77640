"""Running an HTTP server until a signal says to stop."""

import asyncio
import signal
from collections.abc import Callable

from aiohttp import web

from focusa_wrap.core.errors import Invalid


async def listen(
    runner: web.BaseRunner, host: str, port: int, ready: Callable[[str], None]
) -> None:
    """`ready` is given the address."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=512).start()
        except (OSError, UnicodeError) as error:
            why = getattr(error, "strerror", error)
            raise Invalid(f"cannot listen on {host}:{port}: {why}") from None
        ready(f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}")
        await stop.wait()
    finally:
        await runner.cleanup()
