"""`focusa serve`, and `focusa ui`, which serves if nothing else does."""

import contextlib
import json
import os
import re
import socket
import threading
from collections.abc import Callable, Collection
from urllib.parse import quote

import click

from focusa_wrap.core.errors import Invalid
from focusa_wrap.core.state import PROXY
from focusa_wrap.engine import operations
from focusa_wrap.store import runs
from focusa_wrap.store.home import project_of, working_folder, write_file
from focusa_wrap.store.log import Store
from focusa_wrap.surfaces import sources
from focusa_wrap.surfaces.extras import complete, json_flag

BIND = ("127.0.0.1", 8787)
_ADDRESS_FILE = "api-address"
_ANYWHERE = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


def _bind() -> tuple[str, int]:
    given = os.environ.get("FOCUSA_BIND", "").strip()
    found = re.fullmatch(
        r"(?:\[([^\]]+)\]|([\w.-]*))(?::(\d{1,5}))?", f":{given}" if given.isdecimal() else given
    )
    if not found or int(found[3] or 0) > 65535:
        raise Invalid(f"FOCUSA_BIND is HOST:PORT, such as 127.0.0.1:8787; not {given[:60]!r}")
    return found[1] or found[2] or BIND[0], int(found[3] or BIND[1])


def _run(host: str, port: int, names: Collection[str], ready: Callable[[str], None]) -> None:
    import asyncio
    import resource

    from focusa_wrap.surfaces.api.calls import Home
    from focusa_wrap.surfaces.api.server import Server
    from focusa_wrap.surfaces.proxies import server_settings

    with contextlib.suppress(ValueError):  # macOS allows 256 descriptors, and a stream takes one
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    with contextlib.closing(Store()) as store:
        home = Home(project_of(working_folder()), server_settings(), runs.begin(PROXY))

        def listening(address: str) -> None:
            for anywhere, loopback in _ANYWHERE.items():
                address = address.replace(f"//{anywhere}:", f"//{loopback}:")
            write_file(os.path.join(runs.folder_of(home.run), _ADDRESS_FILE), address.encode())
            ready(address)

        own = {name.lower() for name in (host, socket.gethostname(), *names)}
        try:
            asyncio.run(Server(home, store, own).serve(host, port, listening))
        finally:
            runs.remove(home.run)


def _running() -> str:
    """Found by its lock and not by its port, which anybody's program may hold."""
    for run in runs.alive():
        with contextlib.suppress(OSError), open(f"{runs.folder_of(run)}/{_ADDRESS_FILE}") as file:
            return file.read()
    return ""


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="8787 by default; 0 for any.")
@click.option("--host", help="127.0.0.1 by default. FOCUSA_BIND sets both.")
@click.option("--allow-host", "names", multiple=True, help="Another name that clients call it by.")
@click.option("--openapi", is_flag=True, help="Only print the OpenAPI document.")
@json_flag
def serve(
    port: int | None, host: str | None, names: tuple[str, ...], openapi: bool, as_json: bool
) -> None:
    """Serve the HTTP API and the page. Nothing else needs it."""
    if openapi:
        from focusa_wrap.surfaces.api.openapi import document

        click.echo(json.dumps(document(), indent=2))
        return
    host, port = host or _bind()[0], _bind()[1] if port is None else port

    def ready(address: str) -> None:
        project = project_of(working_folder())
        shown = address if host == BIND[0] else f"{address} (bound to {host}, without TLS)"
        lines = [f"Listening on {shown}, for {project}."]
        lines += ["`focusa ui` opens the page, and `focusa token create` lets a client in."]
        click.echo(json.dumps({"url": address, "root": project}) if as_json else "\n".join(lines))

    _run(host, port, names, ready)


def _is_taken(host: str, port: int) -> bool:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError:
        return True
    return False


def _has_a_screen() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    named = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return named or os.uname().sysname == "Darwin"


@click.command()
@click.option(
    "--thread",
    help="The thread to show; it follows the current one by default.",
    shell_complete=complete,
)
@click.option("--no-open", is_flag=True, help="Only print the address.")
@json_flag
def ui(thread: str | None, no_open: bool, as_json: bool) -> None:
    """Open the ambient page, signed in. If no server runs, serve until Ctrl-C."""
    import webbrowser

    with contextlib.closing(sources.opened()) as source:
        shown = thread and source.perform(operations.named("status"), {}, thread)["thread"]
        ticket = source.perform(operations.named("token create"), {"kind": "ticket"})["token"]
    fragment = f"#ticket={ticket}" + (f"&thread={quote(shown)}" if shown else "")

    def show(address: str, note: str = "") -> None:
        url = f"{address}/{fragment}"
        said = f"{url}\nThe link works once, within ten minutes.{note}"
        click.echo(json.dumps({"url": url}) if as_json else said)
        if not no_open and _has_a_screen():
            opening = threading.Thread(target=webbrowser.open, args=(url,), daemon=bool(note))
            opening.start()

    if address := source.place or _running():
        show(address)
        return
    host, port = _bind()
    _run(host, 0 if _is_taken(host, port) else port, (), lambda at: show(at, " Ctrl-C ends it."))
