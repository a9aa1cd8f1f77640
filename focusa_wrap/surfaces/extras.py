"""The commands that are not operations on the store, and shell completion."""

import json
import sys
from contextlib import closing

import click
from click.shell_completion import CompletionItem, get_completion_class

from focusa_wrap.core.errors import FocusaError
from focusa_wrap.core.state import SLOTS
from focusa_wrap.harness.registry import HARNESSES
from focusa_wrap.store.log import Store
from focusa_wrap.surfaces import cli
from focusa_wrap.surfaces.callers import caller_for

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    if param.name in ("transcript", "file"):
        return [CompletionItem(typed, type="file")]
    try:
        choices = _choices(ctx, str(param.name))
    except (FocusaError, OSError):
        return []
    return [
        CompletionItem(k, help=v[:60] or None) for k, v in choices.items() if k.startswith(typed)
    ]


def _choices(ctx: click.Context, name: str) -> dict[str, str]:
    name = "thread" if name == "name" else name
    if name not in ("thread", "id"):
        return dict.fromkeys({"slot": SLOTS, "harness": HARNESSES}.get(name, ()), "")
    with closing(Store(wait_seconds=0.2)) as store:
        caller = caller_for(store, ctx.params.get("thread") or "")
        if name == "thread":
            return {"last": ""} | {r.name: r.title for r in store.directory.threads(caller.project)}
        _, thread = caller.read()
    return {
        "frame": {f.id: f.title for f in thread.frames.values() if f.status == "paused"},
        "state": {e.id: e.text for frame in thread.stack for e in frame.entries()},
        "proposal": {p.id: p.summary for p in thread.proposals if p.status == "pending"},
    }.get(str(ctx.parent and ctx.parent.info_name), {})


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option("--thread", shell_complete=complete)
@click.option("--focus")
@click.option("--no-panel", is_flag=True)
@click.argument("harness", shell_complete=complete)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def wrap(**_: object) -> None:
    """Run a harness under Focusa."""
    from focusa_wrap.surfaces.wrap import wrap as run

    run(sys.argv[sys.argv.index("wrap") + 1 :])


@click.command()
@json_flag
def demo(as_json: bool) -> None:
    """Watch a stand-in harness lose its conversation but not its focus."""
    from focusa_wrap.surfaces.demo import run_demo

    run_demo(as_json)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@json_flag
def completion(shell: str, as_json: bool) -> None:
    """Print a completion script, as in `eval "$(focusa completion bash)"`."""
    kind = get_completion_class(shell)
    script = kind(cli.focusa, {}, "focusa", "_FOCUSA_COMPLETE").source() if kind else ""
    click.echo(json.dumps({"shell": shell, "script": script}) if as_json else script)


@click.command()
@click.option("--skills", is_flag=True, help="Offer the skills too. On a terminal, list them.")
@json_flag
def mcp(skills: bool, as_json: bool) -> None:
    """Serve the agent's tools over MCP, on standard input and output."""
    from focusa_wrap.surfaces.mcp import server
    from focusa_wrap.surfaces.mcp import skills as bundle

    if skills and as_json:
        click.echo(json.dumps({"skills": bundle.listing()}, indent=2))
    elif skills and not server.has_client():
        for skill in bundle.listing():
            click.echo(f"{skill['name']:<36}{skill['description']}")
    else:
        server.serve(bundle.tools() if skills else ())
