"""The engine's process, started by the supervisor and gone when it is gone."""

import contextlib
import gc
import json
import os
import signal
import socket
from typing import Any

from focusa_wrap.__main__ import COLLECT_AFTER
from focusa_wrap.core.errors import describe
from focusa_wrap.engine.protocol import FOCUS_FILE
from focusa_wrap.engine.server import Server
from focusa_wrap.harness import registry
from focusa_wrap.store import runs
from focusa_wrap.store.config import Config
from focusa_wrap.terminal import screen
from focusa_wrap.terminal.engine_link import LINE, SPEC_VARIABLE, TERMINAL


def main() -> None:
    gc.set_threshold(COLLECT_AFTER)
    spec = json.loads(os.environ.pop(SPEC_VARIABLE))
    in_harness = bool(spec["screen_note"])
    os.closerange(TERMINAL + in_harness, 1024)  # those were meant for the harness
    line = socket.socket(fileno=LINE)
    server = Server(line, spec["token"], spec["notice"], in_harness, spec["panel_height"])
    try:
        _run(server, spec)
    except Exception as error:
        server.report(f"the engine failed ({describe(error)}); the session goes on without it")
        os._exit(1)
    os._exit(0)  # without waiting for a worker


def _run(server: Server, spec: dict[str, Any]) -> None:
    # Imported here, so that a broken installation is reported with its cause.
    from focusa_wrap.core.codec import decode
    from focusa_wrap.core.state import Binding
    from focusa_wrap.engine.engine import Engine
    from focusa_wrap.engine.placement import Run
    from focusa_wrap.engine.silence import Silence
    from focusa_wrap.surfaces import slash

    adapter = registry.adapter(spec["run"]["harness"], spec["options"])
    run = Run(**spec["run"], keeps=adapter.keeps)
    with (
        contextlib.suppress(FileNotFoundError),
        open(os.path.join(runs.folder_of(run.id), FOCUS_FILE)) as file,
    ):
        run = run._replace(focus=decode(Binding, json.load(file)))
    silence = Silence(run.id, adapter, spec["began"], bool(spec["screen_note"]))
    engine = Engine(run, Config(*spec["config"]), adapter, server, slash.answer, silence)
    if spec["died"]:
        engine.take_over(spec["died"])
    with contextlib.suppress(OSError):
        runs.hold(run.id, runs.ENGINE)
    runs.sweep(apart_from=run.id)
    if server.serve(engine):
        engine.close("exited")
        server.confirm_stop()
        return
    if spec["screen_note"]:
        screen.rescue(TERMINAL, spec["screen_note"])
    else:  # whoever killed the wrap meant the harness; on a PTY the hang-up sees to that
        with contextlib.suppress(ProcessLookupError):
            os.kill(spec["harness_pid"], signal.SIGTERM)
    engine.close("killed")
    runs.remove(run.id)
    os.killpg(os.getpid(), signal.SIGKILL)  # with any `git` or `bd` that is still running


if __name__ == "__main__":
    main()
