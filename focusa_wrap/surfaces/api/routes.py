"""Where each operation is served, and what it takes. The server, client and document share this."""

from focusa_wrap.engine import permissions
from focusa_wrap.engine.operations import Operation, Param
from focusa_wrap.engine.operations.performing import LARGEST_NUMBER
from focusa_wrap.surfaces.schemas import Schema

SUBMIT, REQUEST, UPLOAD = "/v1/commands/submit", "/v1/commands/request", "/v1/commands/upload"
STREAM, REDEEM, DOCUMENT = "/v1/events/stream", "/v1/token/redeem", "/v1/openapi.json"
NEAR = "X-Focusa-Near"  # the client's own project, which is meant if the server knows it
PAGE = 50
LONGEST_ARGUMENT = 8000
# These take long texts in a body, and so have routes of their own.
POSTED = ("turn start", "turn append", "turn complete", "prompt assemble")
OTHER_TYPES = {
    "contribute.set_policy": "contribute enable",
    "contribute.queue_approve": "contribute approve",
    "contribute.queue_reject": "contribute reject",
    "constitution.create_draft": "constitution propose",
    "constitution.activate_version": "constitution activate",
}


def _text(description: str, longest: int = LONGEST_ARGUMENT) -> Schema:
    return {"type": "string", "maxLength": longest, "description": description}


WHERE = {
    "thread": _text("By name or id; the current one by default."),
    "root": _text("The project's folder on the server; by default the token's, else the server's."),
}
ABOUT_A_COMMAND = {
    "reason": _text("Why; it is kept in the audit.", 500),
    "agent_id": _text("Must be the name of an agent's token."),
    "session_id": _text("The session that asks, so that its role and grant count."),
    "evidence": {"type": "array", "items": _text("A turn, entry or handle.", 40)},
    "confidence": {"type": "number", "minimum": 0, "maximum": 1},
}


def an_object(properties: Schema, *required: str) -> Schema:
    closed = {"type": "object", "additionalProperties": False}
    return closed | {"properties": properties, "required": list(required)}


def _property(op: Operation, param: Param) -> Schema:
    described = {"description": param.help} if param.help else {}
    if param.kind == "flag":
        return {"type": "boolean", **described}
    if param.kind == "number":
        return {"type": "integer", "minimum": 0, "maximum": LARGEST_NUMBER, **described}
    text: Schema = {"type": "string"}
    text |= {"enum": list(param.choices)} if param.choices else {}
    text |= {"minLength": 1} if param.is_needed else {}
    text |= {} if op.name in POSTED else {"maxLength": LONGEST_ARGUMENT}
    return ({"type": "array", "items": text} if param.kind == "repeated" else text) | described


def schema_of(op: Operation, *left_out: str) -> Schema:
    """No argument names a file for the server to read: that is uploaded."""
    params = [p for p in op.params if p.name not in left_out and p.path != "read"]
    needed = (param.name for param in params if param.is_needed)
    return an_object({param.name: _property(op, param) for param in params}, *needed)


def addressed(schema: Schema) -> Schema:
    return schema | {"properties": schema["properties"] | WHERE}


def query_schema(op: Operation) -> Schema:
    return addressed(schema_of(op, permissions.WRITES_WITH.get(op.name, ""), "watch"))


def in_path(op: Operation) -> str:
    """The name of the argument that is part of the path, if any."""
    return next((param.name for param in op.params[:1] if param.kind == "argument"), "")


def path_of(name: str, op: Operation) -> str:
    last = in_path(op) * (op.name not in POSTED)
    return f"/v1/{name.replace(' ', '/')}" + f"/{{{last}}}" * bool(last)


def uploaded(op: Operation) -> str:
    """The name of the argument that is a file, if any."""
    return next((param.name for param in op.params if param.path == "read"), "")


def command_type(op: Operation) -> str:
    return op.name.replace(" ", ".")


def command_types(named: dict[str, Operation], uploads: bool = False) -> dict[str, Operation]:
    types = {
        command_type(op): op
        for op in named.values()
        if op.scope != "read" or op.name in permissions.WRITES_WITH
    }
    types |= {other: named[name] for other, name in OTHER_TYPES.items()}
    return {
        k: op for k, op in types.items() if bool(uploaded(op)) == uploads and op.name not in POSTED
    }


def upload_schema(types: dict[str, Operation]) -> Schema:
    about = {
        "command_type": {"type": "string", "enum": list(types)},
        "name": _text("The file's name.", 200),
        "payload": _text("The command's other arguments, as JSON."),
    }
    return an_object(about | WHERE, "command_type", "name")


STREAM_SCHEMA = an_object(
    {
        "after": {
            "type": "integer",
            "minimum": 0,
            "maximum": LARGEST_NUMBER,
            "description": "Start after this id, as Last-Event-ID does; 0 for the very start.",
        },
        "thread": _text("Only this thread's events."),
        "root": WHERE["root"],
    }
)
