"""`focusa proxy` and `focusa acp`: each puts its parts together, and runs until it is stopped."""

import contextlib
import json
import os
import signal
import sys
from collections.abc import Callable, Iterator

import click

from focusa_wrap.context import secrets
from focusa_wrap.core.errors import describe
from focusa_wrap.core.state import PROXY
from focusa_wrap.engine.clerk import Clerk
from focusa_wrap.engine.conversation import policy_of
from focusa_wrap.store import config, runs
from focusa_wrap.store.home import project_of, working_folder
from focusa_wrap.store.log import Store
from focusa_wrap.terminal import process

CLOSE_SECONDS = 30
SWITCH_SECONDS = 0.0005  # so that another thread's work holds up a reply for no longer


def server_settings() -> config.Config:
    settings, problem = config.load()
    if problem:
        process.say(problem)
    sys.setswitchinterval(SWITCH_SECONDS)
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # one peer's leaving must not end the rest
    return settings


@contextlib.contextmanager
def _clerk(run: str, close: Callable[[Store], None]) -> Iterator[Clerk]:
    clerk = Clerk(lambda trouble: process.say(secrets.clean(trouble)))
    clerk.do(lambda _: None)  # opens the store while the rest gets ready
    try:
        yield clerk
    finally:
        with contextlib.suppress(Exception):
            clerk.do(close).result(CLOSE_SECONDS)
        if run:
            runs.remove(run)


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8788, help="8788 by default; 0 for any."
)
@click.option("--host", default="127.0.0.1", help="Any but loopback needs the token.")
@click.option(
    "--upstream",
    "url",
    envvar="FOCUSA_UPSTREAM_URL",
    default="",
    help="The provider's address; by default, each API's own.",
)
@click.option(
    "--window",
    type=click.IntRange(1000),
    envvar="FOCUSA_PROXY_WINDOW",
    help="The model's context, in tokens.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the address as JSON.")
def proxy(port: int, host: str, url: str, window: int | None, as_json: bool) -> None:
    """Give API clients the same continuity, over HTTP."""
    import asyncio

    from focusa_wrap.proxy import upstream
    from focusa_wrap.proxy.conversations import Conversations
    from focusa_wrap.proxy.server import Proxy

    settings, project = server_settings(), project_of(working_folder())
    key = os.environ.get("FOCUSA_API_KEY", "").strip()
    token, token_file = (
        upstream.stored_token() if key or not upstream.is_loopback(host) else ("", "")
    )
    target, run = upstream.Upstream.at(url, key, token), ""
    with contextlib.suppress(OSError):  # the clerk says that the store cannot be written
        run = runs.begin(PROXY)
    policy = policy_of(settings)
    policy = policy._replace(secrets=(*policy.secrets, *filter(None, [token])))
    conversations = Conversations(project, run, policy, window or 0)

    def ready(address: str) -> None:
        where = target.base or "each API's own provider"
        needs = f"\nClients give the token in {token_file} as their API key." * bool(token)
        shape = {"url": address, "upstream": target.base or None, "token_file": token_file or None}
        click.echo(json.dumps(shape) if as_json else f"Listening on {address}, for {where}.{needs}")

    with _clerk(run, conversations.close) as clerk:
        server = Proxy(target, project, clerk, conversations, settings.engine_deadline_ms / 1000)
        asyncio.run(server.serve(host, port, ready))


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option("--observe", is_flag=True, help="Only record; change nothing.")
@click.option("--thread", help="The first session joins this thread, by name, or `last`.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@click.argument("agent", nargs=-1, required=True, type=click.UNPROCESSED)
def acp(observe: bool, thread: str | None, agent: tuple[str, ...]) -> None:
    """Sit between an editor and an agent that speaks the Agent Client Protocol."""
    import subprocess

    from focusa_wrap.surfaces.session import environment_in, thread_id_of
    from focusa_wrap.surfaces.wrap import real_program

    argv = [real_program(sys.argv[-len(agent)]), *sys.argv[len(sys.argv) - len(agent) + 1 :]]
    if os.environ.get("FOCUSA_DISABLE") == "1":
        process.become(argv)
    thread_id = thread_id_of(thread or "")
    try:
        from focusa_wrap.engine.placement import Run
        from focusa_wrap.proxy.acp import Relay
        from focusa_wrap.proxy.acp_sessions import Sessions
        from focusa_wrap.surfaces import slash

        settings = server_settings()
        run = Run(runs.begin(), os.path.basename(argv[0]), True, thread=thread_id)
        sessions, env = Sessions(run, settings, slash.answer), environment_in(run.id)
        child = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
    except Exception as error:
        if not isinstance(error, FileNotFoundError):
            process.say(f"could not start ({describe(error)}); running {argv[0]} without it")
        process.become(argv)
    with _clerk(run.id, sessions.close) as clerk:
        Relay(clerk, sessions, observe, settings.engine_deadline_ms / 1000).run(child)
    status = child.wait()
    process.end_as(-status if status < 0 else status << 8)
