"""The command line. Its commands are built from the operations, each only when it is called."""

import importlib
import json
import re
import signal
import sys
from contextlib import closing
from typing import Any, NoReturn

import click

from focusa_wrap.context.secrets import printable
from focusa_wrap.core.errors import FocusaError, Invalid, describe
from focusa_wrap.engine import operations
from focusa_wrap.engine.operations import Operation, Param, performing
from focusa_wrap.engine.operations.words import WORDS
from focusa_wrap.surfaces import sources, text

SECTIONS = {
    "Every day": "wrap status context recall frame state focus gate memory proposal thread import",
    "Watch": "tui ui tray report",
    "History": "lineage rehydrate artifact references recall-mode task events intuition compact",
    "Evidence": "metrics cache usage telemetry friction profile export contribute",
    "Governance": "agents autonomy constitution reliability thesis attachment",
    "Connect": "serve token commands proxy acp mcp",
    "Set up": "shim doctor verify backup restore demo completion",
}
# The commands that are no operations, by the module that has them.
_OWN = {
    **dict.fromkeys(("wrap", "mcp", "demo", "completion"), "extras"),
    **dict.fromkeys(("proxy", "acp"), "proxies"),
    **dict.fromkeys(("serve", "ui"), "serving"),
    **dict.fromkeys(("tui", "tray"), "watching"),
}
_DEFINED_ABOVE_THE_ENGINE = {
    "import": "focusa_wrap.harness.importing",
    "shim": "focusa_wrap.surfaces.shims",
    **dict.fromkeys(("backup", "restore"), "focusa_wrap.surfaces.upkeep"),
    "doctor": "focusa_wrap.surfaces.doctor",
}
_FOR_NO_THREAD = ("verify", "import", "thread list", "thread new", "task ", "token ", "commands ")


def _own(module: str, name: str) -> click.Command:
    command: click.Command = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    return command


class _Word(click.Group):
    """A word with actions. `alone` is the one that it means if none is named."""

    alone = ""
    takes_arguments = False

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = "".join(args[:1])
        unnamed = first[:1] in ("", "-") or (self.takes_arguments and first not in self.commands)
        if self.alone and unnamed and first not in ("-h", "--help") and not ctx.resilient_parsing:
            args = [self.alone, *args]
        return super().parse_args(ctx, args)


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return " ".join(SECTIONS.values()).split()

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, words in SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, word) for word in words.split()))
            rows = [(f"{c.name:<12}", c.get_short_help_str(formatter.width - 16)) for c in commands]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _OWN:
            return _own(_OWN[cmd_name], cmd_name)
        if cmd_name in _DEFINED_ABOVE_THE_ENGINE:
            importlib.import_module(_DEFINED_ABOVE_THE_ENGINE[cmd_name])
        performing.refuse_prohibited(cmd_name)
        if not (found := operations.under(cmd_name)):
            return None
        word = WORDS[cmd_name]
        if not word.help:
            return _command(cmd_name, found[cmd_name])
        commands = [_command(name.partition(" ")[2] or "show", op) for name, op in found.items()]
        commands += [_own("watching", "stream")] if cmd_name == "events" else []
        group = _Word(cmd_name, commands, help=word.help)
        group.takes_arguments = cmd_name in found
        group.alone = "show" if cmd_name in found else word.alone
        return group


@click.group(cls=_Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="focusa-wrap", prog_name="focusa")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def focusa() -> None:
    """Keeps a coding agent's goal, rules and trail of work through every compaction."""


def _parameter(param: Param) -> click.Parameter:
    kind: Any = click.Choice(param.choices) if param.choices else str
    if param.kind == "words":
        return click.Argument(
            [param.name], nargs=-1, required=True, callback=lambda _, __, words: " ".join(words)
        )
    if param.is_bare:
        required = param.kind == "argument"
        complete = None if param.choices else _complete
        return click.Argument([param.name], type=kind, required=required, shell_complete=complete)
    names = [param.shown, param.name]
    if param.kind == "flag":
        return click.Option(names, is_flag=True, help=param.help)
    kind = click.IntRange(min=0) if param.kind == "number" else kind
    return click.Option(names, type=kind, help=param.help, multiple=param.kind == "repeated")


def _command(name: str, op: Operation) -> click.Command:
    def call(as_json: bool, thread: str | None = None, **given: Any) -> None:
        _call(op, thread or "", {k: v for k, v in given.items() if v is not None}, as_json)

    params = [*map(_parameter, op.params)]
    if not op.name.startswith(_FOR_NO_THREAD) and op.scope != "machine":
        about = "The thread to use, by name, or `last`."
        params.append(click.Option(["--thread"], help=about, shell_complete=_complete))
    if op.name == "verify":
        about = "If it is damaged, set it aside and rebuild it from what can be read."
        params.append(click.Option(["--repair"], is_flag=True, help=about))
    params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."))
    # `focusa recall --force` looks for that word.
    settings = {"ignore_unknown_options": op.name == "recall"}
    return click.Command(name, settings, call, params, op.handler.__doc__)


def _complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[Any]:
    from focusa_wrap.surfaces.extras import complete

    return complete(ctx, param, typed)


def _call(op: Operation, thread: str, given: dict[str, Any], as_json: bool) -> None:
    for param in op.params:
        if param.ask and not given.get(param.name) and sys.stdin.isatty():
            if param.kind == "flag":
                click.confirm(param.ask, abort=True, err=True)
            else:
                given[param.name] = click.prompt(
                    param.ask, type=click.Choice(param.choices), err=True
                )
    if given.pop("repair", False):
        from focusa_wrap.surfaces.upkeep import REPAIR

        op = REPAIR
    if op.scope == "machine":
        result = op.handler(**given)
    else:
        with closing(sources.opened()) as source:
            holds_the_terminal = op.name == "focus edit" or (op.name == "state edit" and not given)
            if holds_the_terminal or given.get("watch"):
                from focusa_wrap.surfaces import interactive

                op, given = interactive.first(op, source, given, thread, as_json)
            result = source.perform(op, given, thread)
    if as_json or "--json" in sys.argv[1:2]:
        click.echo(json.dumps(result, indent=2))
    elif op.name == "rehydrate" and not sys.stdout.isatty():
        click.echo(result["content"].encode(errors="surrogateescape"), nl=False)
        click.echo(result["note"], err=True, nl=bool(result["note"]))
    elif shown := text.render(op.name, result):
        click.echo(printable(shown).encode())
    if result.get("ok") is False:
        sys.exit(FocusaError.exit_status)


def run() -> None:
    if not sources.server_url():  # with one, a broken connection must be told of
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `focusa events | head` is no error
    # No option has a space in its name, so "--force is banned" is text. The space is stripped.
    arguments = [re.sub(r"^(?=-[^=\s]*\s)", " ", argument) for argument in sys.argv[1:]]
    try:
        focusa.main(arguments, prog_name="focusa", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(Invalid(error.format_message()))
    except click.Abort:
        sys.exit(Invalid.exit_status)
    except Exception as error:
        _fail(error if isinstance(error, FocusaError) else FocusaError(describe(error)))


def _fail(error: FocusaError) -> NoReturn:
    message = printable(str(error))
    if "--json" in sys.argv:
        click.echo(json.dumps({"error": {"code": error.code, "message": message}}))
    click.echo(f"focusa: {message}", err=True)
    sys.exit(error.exit_status)
