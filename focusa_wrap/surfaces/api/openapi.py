"""The OpenAPI document, made from the operations."""

import importlib
from importlib import metadata

from focusa_wrap.engine import operations, permissions
from focusa_wrap.engine.operations import Operation
from focusa_wrap.surfaces.api import errors, routes
from focusa_wrap.surfaces.schemas import Schema

_TEXT = {"type": "string"}
_ERROR = routes.an_object(
    {
        "code": {"type": "string", "enum": [kind.code for kind in errors.KINDS]},
        "message": _TEXT,
        "details": {"type": "object"},
        "hint": _TEXT,
    },
    *("code", "message", "details", "hint"),
)
_RESULT = {"type": "object", "description": "As the command of the same name prints with --json."}
_DONE = routes.an_object(
    {
        "command_id": {"type": "integer"},
        "status": {"type": "string", "enum": ["succeeded", "pending"]},
        "root": _TEXT,
        "result": _RESULT,
    },
    *("command_id", "status", "root", "result"),
)


def served() -> dict[str, Operation]:
    for module in ("focusa_wrap.harness.importing", "focusa_wrap.surfaces.api.turns"):
        importlib.import_module(module)
    return {name: op for name, op in operations.everything().items() if op.scope != "machine"}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _route(path: str, summary: str, scopes: tuple[str, ...], result: Schema = _RESULT) -> Schema:
    failed = {"$ref": "#/components/responses/Error"}
    return {
        "operationId": "_".join(word for word in path.split("/")[2:] if word[0] != "{"),
        "tags": [path.split("/")[2]],
        "summary": summary,
        "security": [{"token": [scope]} for scope in scopes] or [{"token": []}],
        "responses": {
            "200": {"description": "Done.", **_json(result)},
            "4XX": failed,
            "500": failed,
        },
    }


def _parameters(schema: Schema, in_path: str = "") -> Schema:
    return {
        "parameters": [
            {"name": name, "in": "path" if name == in_path else "query", "schema": wanted}
            | {"required": name in schema["required"]}
            for name, wanted in schema["properties"].items()
        ]
    }


def _body(schema: Schema) -> Schema:
    return {"requestBody": {"required": True, **_json(schema)}}


def _command(name: str, op: Operation) -> Schema:
    payload = routes.schema_of(op)
    own = {"command_type": {"type": "string", "const": name}, "payload": payload}
    needed = ["command_type", *["payload"] * bool(payload["required"])]
    scopes = " or ".join(permissions.any_of(op, {permissions.WRITES_WITH.get(op.name, "-"): ""}))
    about = {"title": name, "description": f"{op.handler.__doc__} Scope: {scopes}."}
    return about | routes.an_object(own | routes.WHERE | routes.ABOUT_A_COMMAND, *needed)


def _own_routes(named: dict[str, Operation]) -> Schema:
    command = _body({"$ref": "#/components/schemas/Command"})
    submit = _route(routes.SUBMIT, "Carry out a command.", (permissions.SUBMIT,), _DONE)
    request = _route(routes.REQUEST, "Propose a command.", (permissions.REQUEST,), _DONE)
    upload = _route(routes.UPLOAD, "Carry out a command on a file.", ("admin:store",), _DONE)
    upload |= _parameters(routes.upload_schema(routes.command_types(named, uploads=True)))
    upload["requestBody"] = {"content": {"application/octet-stream": {"schema": _TEXT}}}
    stream = _route(routes.STREAM, "Follow the project's events.", ("events:read",))
    stream["responses"]["200"]["content"] = {"text/event-stream": {"schema": _TEXT}}
    return {
        routes.SUBMIT: {"post": submit | command},
        routes.REQUEST: {"post": request | command},
        routes.UPLOAD: {"post": upload},
        routes.STREAM: {"get": stream | _parameters(routes.STREAM_SCHEMA)},
        routes.REDEEM: {"post": _route(routes.REDEEM, "Turn a ticket into a page's token.", ())},
    }


def document() -> Schema:
    named, paths = served(), {}
    for name, op in named.items():
        path = routes.path_of(name, op)
        route = _route(path, str(op.handler.__doc__), permissions.any_of(op, {}))
        if name in routes.POSTED:
            paths[path] = {"post": route | _body(routes.addressed(routes.schema_of(op)))}
        elif op.scope == "read":
            paths[path] = {"get": route | _parameters(routes.query_schema(op), routes.in_path(op))}
    commands = [_command(name, op) for name, op in routes.command_types(named).items()]
    failure = {"description": "An error.", **_json(routes.an_object({"error": _ERROR}, "error"))}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Focusa", "version": metadata.version("focusa-wrap")},
        "paths": paths | _own_routes(named),
        "components": {
            "schemas": {"Command": {"oneOf": commands}},
            "responses": {"Error": failure},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
