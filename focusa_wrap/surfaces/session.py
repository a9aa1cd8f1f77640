"""Puts one wrap together: the harness with its hooks, the supervisor and the engine."""

import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from focusa_wrap.core.errors import Invalid, StoreUnusable
from focusa_wrap.engine.protocol import ENTER_FILE, FOCUS_FILE
from focusa_wrap.harness import launch, registry
from focusa_wrap.harness.launch import Endpoint, Hooked, Plan
from focusa_wrap.store import config, runs
from focusa_wrap.store.home import RUN_VARIABLE, project_of, working_folder, write_file
from focusa_wrap.terminal import panel_height, process, supervisor
from focusa_wrap.terminal.child import Child, DirectChild
from focusa_wrap.terminal.engine_link import EngineLink

if TYPE_CHECKING:
    from focusa_wrap.harness.plain.profiles import Profile
    from focusa_wrap.terminal.dialogue import Dialogue

ENGINE_MODULE = "focusa_wrap.surfaces.engine_process"


def start(argv: list[str], options: dict[str, str]) -> Callable[[], int] | None:
    """Starts the harness and gives what sees it to its end, or None if it should run bare.

    Nothing may raise once the harness has started, or it would be started a second time.
    """
    on_terminal = os.isatty(0) and os.isatty(1)
    outer_run = os.environ.get(RUN_VARIABLE, "")
    if outer_run and any(runs.folder_of(outer_run) in argument for argument in argv):
        return None  # the wrap around us has set this very harness up
    name = registry.name_of(argv[0])
    if registry.has_hooks(name):
        plan = registry.plan(name, argv[1:], on_terminal)
        return plan and _start_with_engine(argv, plan, options)
    profile = _profile(name, argv[1:])
    if profile and (on_terminal or not os.isatty(0)):
        return _start_with_engine(
            argv, Plan(on_terminal, {}, lambda _: Hooked([])), options, profile
        )
    for option in {"--thread", "--focus"} & options.keys():
        process.say(f"{name} is only relayed, so {option} has no effect; give it a profile first")
    if not on_terminal:
        return None
    child = _spawn(argv, process.environment(), on_pty=True)
    return lambda: supervisor.supervise(child, None)


def environment_in(run: str) -> dict[str, str]:
    """Without the user's token for the API, with which the agent could act as them."""
    given = process.environment() | {RUN_VARIABLE: run}
    return {name: value for name, value in given.items() if name != "FOCUSA_API_TOKEN"}


def _profile(name: str, arguments: list[str]) -> "Profile | None":
    from focusa_wrap.harness.plain import profiles

    try:
        return profiles.find(name, arguments)
    except (OSError, ValueError) as error:
        process.say(f"{error}; {name} is only relayed")
        return None


def _start_with_engine(
    argv: list[str], plan: Plan, options: dict[str, str], profile: "Profile | None" = None
) -> Callable[[], int]:
    settings, problem = config.load()
    attended = plan.interactive and not runs.is_alive(os.environ.get(RUN_VARIABLE, ""))
    harness = registry.name_of(argv[0])
    wanted = "--no-panel" not in options and not profile and settings.panel_enabled and attended
    height = panel_height.height_for(harness, argv[1:]) if wanted else 0
    focus = _focus(options.get("--focus", ""))
    thread_id, began, run = thread_id_of(options.get("--thread", "")), time.time(), runs.begin()
    folder, hooked, dialogue = runs.folder_of(run), Hooked([]), None
    try:
        deadline = settings.engine_deadline_ms / 1000
        link = EngineLink(deadline, plan.interactive, launch.notice, height)
        hooked = plan.install(Endpoint(folder, link.port, link.token))
        if focus:
            write_file(os.path.join(folder, FOCUS_FILE), focus)
        if hooked.announcement:
            process.say(hooked.announcement)
        if profile:
            from focusa_wrap.terminal.dialogue import Dialogue

            dialogue = Dialogue(profile, run, plan.interactive, link.ask)
        own = [hooked.replaced.get(argument, argument) for argument in argv[1:]]
        env = environment_in(run) | dict(hooked.environment)
        command = [argv[0], *hooked.arguments, *own]
        child = _spawn(command, env, plan.interactive, folder, dialogue, height)
    except BaseException:
        hooked.tidy_up()
        runs.remove(run)
        raise

    def see_through() -> int:
        if problem:
            link.tell(problem)
        spec = {
            "run": {"id": run, "harness": harness, "attended": attended, "thread": thread_id},
            "options": plan.options,
            "config": settings,
            "began": began,
            "screen_note": os.path.join(folder, "screen") if plan.interactive else "",
            "harness_pid": child.pid,
            "panel_height": height,
        }
        link.start(ENGINE_MODULE, spec)
        if dialogue:
            dialogue.begin()
        status = supervisor.supervise(child, link)
        hooked.tidy_up()
        runs.remove(run)
        return status

    return see_through


def _spawn(
    argv: list[str],
    env: dict[str, str],
    on_pty: bool,
    folder: str = "",
    dialogue: "Dialogue | None" = None,
    reserved_rows: int = 0,
) -> Child:
    """Only what this kind of harness needs is loaded, since it waits for that."""
    supervisor.hold_signals()
    if not on_pty and not dialogue:
        return DirectChild(argv, env)
    if not on_pty and dialogue:
        from focusa_wrap.terminal.pipes import PipedChild

        return PipedChild(argv, env, dialogue)
    from focusa_wrap.terminal.relay import EnterTap, RelayedChild, Tap

    tap = EnterTap(os.path.join(folder, ENTER_FILE)) if folder else Tap()
    if dialogue:
        from focusa_wrap.terminal.prompt_tap import PromptTap

        tap = PromptTap(dialogue)
    return RelayedChild(argv, env, folder and os.path.join(folder, "screen"), tap, reserved_rows)


def _focus(name: str) -> bytes:
    """Its snapshot. One that cannot be read stops the wrap, which would run without its limits."""
    if not name:
        return b""
    import json

    from focusa_wrap.core.codec import encode
    from focusa_wrap.store import focus_file

    try:
        return json.dumps(encode(focus_file.snapshot(project_of(working_folder()), name))).encode()
    except Invalid as error:
        process.say(str(error))
        sys.exit(error.exit_status)


def thread_id_of(name: str) -> str:
    """A mistyped name stops the wrap: going on would look like a hand-off that lost everything."""
    if not name:
        return ""
    from contextlib import closing

    from focusa_wrap.engine import addressing
    from focusa_wrap.store import database
    from focusa_wrap.store.log import Store

    try:
        with database.explained(), closing(Store(wait_seconds=1)) as store:
            thread_id = addressing.named(store.directory, project_of(working_folder()), name)
            addressing.refuse_archived(store.read(thread_id))
            return thread_id
    except Invalid as error:
        process.say(str(error))
        sys.exit(error.exit_status)
    except StoreUnusable:
        return ""  # the engine will meet the same trouble, and say so
