"""Tokens and the audit as a person reads them."""

from collections.abc import Callable, Iterator

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces.text import when
from focusa_wrap.surfaces.text.log import events


def _tokens(result: Result) -> Iterator[str]:
    for token in result["tokens"]:
        until = f"until {when(token['expires'])}" if token["expires"] else "does not expire"
        state = until if token["status"] == "active" else token["status"]
        yield "{id}  {kind:<12}{name:<16} {0}".format(state, **token)
        scopes = " ".join(token["scopes"]).replace("*", "every scope") or "no scope"
        yield f"{'':10}{scopes}, in {token['project'] or 'every project'}"
    if not result["tokens"]:
        yield "There is no token; `focusa token create` makes one."


def _line(command: Result) -> str:
    token = command["token"]
    who = f"{token['kind']} {token['name'] or token['id']}" if token else "no token"
    what = f"{command['action'] or 'a request'} by {who}"
    what += f", {command['times']} times" * (command["times"] > 1)
    return f"{command['id']:>5}  {when(command['at'])}  {command['status']:<10} {what}"


def _commands(result: Result) -> Iterator[str]:
    for command in result["commands"]:
        yield _line(command) + f": {one_line(command['message'], 60)}" * bool(command["message"])
    if not result["commands"]:
        yield "Nothing has come through `focusa serve`. `focusa events` has all other changes."


def _command(result: Result) -> Iterator[str]:
    yield _line(command := result["command"])
    labels = {"given": "Given", "reason": "Reason", "message": "Outcome"}
    yield from (f"{label:<9}{command[name]}" for name, label in labels.items() if command[name])
    yield from events({"events": result.get("events", ()), "whole": False})


VIEWS: dict[str, Callable[[Result], Iterator[str]]] = {
    # Alone on its line, for `FOCUSA_API_TOKEN=$(focusa token create)`.
    **dict.fromkeys(("token create", "token rotate"), lambda result: iter([result["token"]])),
    "token list": _tokens,
    "commands list": _commands,
    "commands status": _command,
    "commands log": _command,
}
