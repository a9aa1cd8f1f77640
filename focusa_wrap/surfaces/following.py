"""Keeps a view in touch with its source, through lost connections."""

import contextlib
import threading
from collections.abc import Callable

from focusa_wrap.core.errors import FocusaError, describe
from focusa_wrap.surfaces import sources

RETRY_SECONDS = 1


def follow(changed: Callable[[str], object]) -> threading.Event:
    """On a thread of its own. `changed` is given any trouble. Setting the result ends it."""
    ended = threading.Event()

    def keep_up() -> None:
        while not ended.is_set():
            try:
                with contextlib.closing(sources.opened()) as source:
                    for _ in source.follow():
                        if ended.is_set():
                            return
                        changed("")
            except (FocusaError, OSError) as error:
                if not ended.is_set():
                    changed(describe(error))
            ended.wait(RETRY_SECONDS)

    threading.Thread(target=keep_up, name="following", daemon=True).start()
    return ended
