import contextlib
import signal
import subprocess
import sys
import threading
from collections.abc import Callable

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.context.secrets import printable
from focusa_wrap.core.errors import FocusaError, Invalid, describe
from focusa_wrap.engine import operations
from focusa_wrap.surfaces import following, sources
from focusa_wrap.surfaces.api.client import Unreachable

REFRESH_SECONDS, PULSE_SECONDS = 5, 1.2


def keep_up(thread: str, shown: Callable[[str, str], None], ended: threading.Event) -> None:
    """Tells `shown` the state and a line about it, whenever they may have changed."""
    stale = threading.Event()
    follower, source = following.follow(lambda _: stale.set()), None
    while not ended.is_set():
        stale.clear()
        try:
            source = source or sources.opened(lasting=True)
            status = source.perform(operations.named("status"), {}, thread)
            titles = (frame["title"] for frame in status["stack"][-1:])
            state, line = status["icon"], next(titles, "No task is open")
        except FocusaError as error:
            state, line = "error", describe(error)
        shown(state, one_line(printable(line), 60))
        ended.wait(0.1)
        stale.wait(PULSE_SECONDS if state == "candidates" else REFRESH_SECONDS)
    follower.set()


def show(thread: str) -> None:
    try:
        import pystray

        from focusa_wrap.surfaces.tray.pictures import picture
    except ModuleNotFoundError:
        raise Invalid("the tray is an extra: install Focusa as `.[tray]`") from None
    except Exception as error:  # each of its backends fails in a way of its own
        raise Invalid(f"there is no desktop to show an icon on ({describe(error)})") from None
    with contextlib.closing(sources.opened()) as source, contextlib.suppress(Unreachable):
        source.perform(operations.named("status"), {}, thread)
    pages: list[subprocess.Popen[bytes]] = []
    ended, drawn = threading.Event(), ("", False)

    def open_page() -> None:
        """The first of these is the server, if none was running."""
        command = [
            sys.executable,
            "-P",
            "-m",
            "focusa_wrap",
            "ui",
            *["--thread", thread] * bool(thread),
        ]
        pages[:] = [page for page in pages if page.poll() is None]
        pages.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))

    def shown(state: str, line: str) -> None:
        nonlocal drawn
        wanted = (state, state == "candidates" and not drawn[1])
        if wanted != drawn:
            icon.icon, drawn = picture(*wanted), wanted
        icon.title, icon.visible = line, True

    def stop(*_: object) -> None:
        ended.set()
        icon.stop()

    menu = (
        pystray.MenuItem("Open Focusa", open_page, default=True),
        pystray.MenuItem("Quit", lambda: stop()),
    )
    kind = pystray.Icon
    if kind.__module__.endswith("_xorg"):
        from focusa_wrap.surfaces.tray.x11 import Icon as kind
    icon = kind("focusa", picture("idle"), "Focusa", pystray.Menu(*menu))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, stop)
    try:
        icon.run(
            lambda _: threading.Thread(
                target=keep_up, args=(thread, shown, ended), daemon=True
            ).start()
        )
    finally:
        for page in pages:
            page.terminate()
