"""Which scope each operation takes over the HTTP API, and what no scope can allow."""

from focusa_wrap.core.errors import Forbidden, Invalid, Refused
from focusa_wrap.engine.operations import Operation, Result
from focusa_wrap.engine.operations.words import WORDS
from focusa_wrap.store.tokens import Kind, Token

ALL = "*"
SUBMIT, REQUEST, JUDGE = "commands:submit", "commands:request", "gate:judge"
READS = tuple(sorted({f"{w.domain}:read" for w in WORDS.values()} - {"admin:read", "turn:read"}))
# The operations that take a scope of their own.
_OWN = {
    "state:read": "compact show",
    "intuition:submit": "intuition submit",
    "constitution:propose": "constitution propose, constitution draft",
    "constitution:activate": "constitution activate, constitution rollback",
    "contribute:pause": "contribute pause",
    "contribute:approve": "contribute enable, contribute resume, contribute approve,"
    " contribute reject, contribute purge",
    "export:start": "export start",
    "autonomy:grant": "autonomy grant",
    "turn:write": "turn start, turn append, turn complete",
    "admin:tokens": "token create, token list, token revoke, token rotate",
    "admin:store": "verify, import, artifact add, artifact gc, thread delete",
}
_SCOPE_OF = {name: scope for scope, names in _OWN.items() for name in names.split(", ")}
_JUDGING = ("gate pin", "gate unpin", "gate suppress")
_ON_THE_PAGE = ("state", "lineage", "gate", "intuition", "autonomy", "events")
SCOPES = tuple(dict.fromkeys((*READS, SUBMIT, REQUEST, JUDGE, *_OWN)))
DEFAULTS: dict[Kind, tuple[str, ...]] = {
    "owner": (ALL,),
    "agent": READS,
    "integration": ("state:read", "lineage:read", "events:read"),
    "page": (*(f"{domain}:read" for domain in _ON_THE_PAGE), JUDGE),
    "ticket": (),
}
# A read that changes something if it is given this argument.
WRITES_WITH = {"focus kb": "text"}


def _is_made_a_write(op: Operation, given: Result) -> bool:
    return WRITES_WITH.get(op.name, "") in given


def writes(op: Operation, given: Result) -> bool:
    return op.scope != "read" or _is_made_a_write(op, given)


def any_of(op: Operation, given: Result, asking: bool = False) -> tuple[str, ...]:
    """With `asking`, a change is only proposed."""
    general = SUBMIT if writes(op, given) else f"{WORDS[op.name.split()[0]].domain}:read"
    may_ask = asking and writes(op, given) and op.name != "intuition submit"
    return (_SCOPE_OF.get(op.name, general), *[JUDGE] * (op.name in _JUDGING), *[REQUEST] * may_ask)


def require(token: Token, *scopes: str) -> None:
    """Any one of them will do."""
    if not {ALL, *scopes} & set(token.scopes.split()):
        raise Forbidden(f"this token lacks the scope {' or '.join(scopes)}")


def check(token: Token, op: Operation, given: Result, asking: bool) -> None:
    """Policy comes first: it holds whatever the token's scopes say."""
    scopes = any_of(op, given, asking)
    for_the_user = op.scope == "owner" or _is_made_a_write(op, given)
    if asking and for_the_user:
        raise Refused(f"`{op.name}` is for the user; an agent can neither do nor propose it")
    if token.kind == "integration" and writes(op, given):
        raise Refused("an integration's token only reads")
    require(token, *scopes)


def granted(kind: Kind, asked: list[str]) -> str:
    """The scopes of a new token. `read` stands for all that read."""
    scopes = [each for scope in asked for each in (READS if scope == "read" else [scope])]
    for scope in scopes:
        if scope not in SCOPES:
            raise Invalid(f"no scope {scope[:40]!r}; there are read, {', '.join(SCOPES)}")
        if kind == "integration" and scope not in READS:
            raise Refused(f"an integration's token only reads, so it cannot have {scope}")
        if kind != "owner" and scope.startswith("admin:"):
            raise Refused(f"only an owner's token can have {scope}")
    return " ".join(dict.fromkeys(scopes or DEFAULTS[kind]))
