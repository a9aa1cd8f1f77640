"""One request's history, read no further than it must be.

The body is only cut into its messages, which go out again as the very bytes that came in. A message
is parsed when it is first seen; after that, a hash of its bytes says what it was.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from focusa_wrap.harness.vetting import vetted
from focusa_wrap.proxy.dialects.common import Dialect, Json, Message, Role

BYTES_A_TOKEN = 4
PICTURE_TOKENS = 1500
LONGEST_PREFILL = 200  # tokens
MOST_KNOWN = 100_000
# Clients' own names for a conversation; the first that is there counts.
NAMING_HEADERS = (
    "x-focusa-conversation",
    "x-conversation-id",
    "x-claude-code-session-id",
    "thread-id",
    "x-session-id",
    "session-id",
)
_CALLER_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")
_CALLER_FIELDS = ("user", "safety_identifier")
_SMALL_FIELDS = ("model", "thinking", "previous_response_id", "conversation", "cachedContent")
_ENCODED = re.compile(rb'(?:"data": ?"|;base64,)[\w+/=\\-]{1000,}+')
_ESCAPE = re.compile(rb"(?i)\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))")
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_items = msgspec.json.Decoder(list[msgspec.Raw]).decode


class Known(NamedTuple):
    role: Role
    digest: bytes
    tokens: int


_known: dict[int, Known] = {}


def digest(*parts: str) -> int:
    """It fits an SQLite integer."""
    return xxh3_64_intdigest("\0".join(parts).encode(errors="replace")) >> 1


def reply_digest(text: str, calls: tuple[str, ...]) -> int:
    """Alike for a reply as it was streamed, and as the client sends it back."""
    return digest("".join(text.split()), *calls)


class History:
    def __init__(
        self, dialect: Dialect, path: str, headers: Mapping[str, str], body: bytes, project: str
    ) -> None:
        """Raises for a body that it cannot understand."""
        self.dialect, self.body = dialect, body
        self._fields = _fields_of(body)
        self.small = {n: _load(self._fields[n]) for n in _SMALL_FIELDS if n in self._fields}
        self.model = str(self.small.get("model") or path.rpartition("/")[2].partition(":")[0])[:100]
        listed = self._fields[dialect.field]
        if bytes(memoryview(listed)[:1]) == b'"':  # the Responses API takes a bare prompt too
            listed = msgspec.Raw(dumped([dialect.user(_load(listed))]))
        self.raws = _items(listed)
        seed = xxh3_64_intdigest(dialect.name.encode())
        self.known = [
            _known.get(key := xxh3_64_intdigest(raw, seed)) or self._learn(key, raw)
            for raw in self.raws
        ]
        if not any(known.role != "system" for known in self.known):
            raise ValueError("no conversation")
        continued = self.small.get("previous_response_id")
        kept_there = self.small.get("conversation")
        # Then the provider holds the earlier messages, and these are only the new ones.
        self.partial = bool(continued or kept_there)
        named = next((headers[name] for name in NAMING_HEADERS if headers.get(name)), kept_there)
        agent = headers.get("x-claude-code-agent-id", "")
        self.name = digest(project, str(named), agent) if named else 0
        keys = (headers.get(name, "") for name in _CALLER_HEADERS)
        users = (str(bytes(self._fields.get(name, b""))) for name in _CALLER_FIELDS)
        self.caller = digest(*keys, *users) % 2**32  # too short to confirm a guess at a key
        # chain[n] stands for the first n messages. A system message may change, and is left out.
        self.chain = [link := digest(project, str(continued or ""))]
        for role, message, _ in self.known:
            self.chain.append(
                link := link if role == "system" else xxh3_64_intdigest(message, link) >> 1
            )
        self.setup_tokens = (len(body) - len(listed)) // BYTES_A_TOKEN
        # The start of a reply that a client supplies comes back as part of that reply.
        *earlier, last = self.known[-2:]
        begun = [each.role for each in (*earlier, last)] == ["user", "assistant"]
        self.prefill = self.message(-1).text if begun and last.tokens < LONGEST_PREFILL else ""
        self.end = len(self) - bool(self.prefill)
        self.link = self.chain[self.end]

    def _learn(self, key: int, raw: msgspec.Raw) -> Known:
        role, text, calls, outcomes = vetted(self.dialect.read(_load(raw)))
        if role not in ("system", "user", "assistant", "tool"):
            raise ValueError("unknown role")
        # A client may clear an old result, and it is the same history still.
        ids = (*(call.id for call in calls), *(outcome.call for outcome in outcomes))
        rest, pictures = _ENCODED.subn(b"", bytes(raw)) if len(raw) > 5000 else (bytes(raw), 0)
        tokens = len(rest) // BYTES_A_TOKEN + pictures * PICTURE_TOKENS
        if len(_known) >= MOST_KNOWN:
            _known.clear()
        known = _known[key] = Known(role, digest(role, text.strip(), *ids).to_bytes(8), tokens)
        return known

    def __len__(self) -> int:
        return len(self.raws)

    def json(self, index: int) -> Json:
        return dict(_load(self.raws[index]))

    def message(self, index: int) -> Message:
        return self.dialect.read(self.json(index))

    def places(self) -> dict[int, int]:
        """For each link of the chain, the fewest messages that make it."""
        return dict(zip(reversed(self.chain), range(len(self), -1, -1), strict=True))

    def spoken(self, start: int = 0, end: int | None = None) -> list[int]:
        return [n for n in range(len(self))[start:end] if self.known[n].role != "system"]

    def digests(self, indexes: list[int]) -> tuple[str, ...]:
        return tuple(self.known[index].digest.hex() for index in indexes)

    def anchor(self) -> int:
        """The last message that context can go with, or -1."""
        newest_first = range(len(self) - 1, -1, -1)
        return next((n for n in newest_first if self.known[n].role in ("user", "tool")), -1)

    def reply_starts(self, start: int = 0) -> Iterator[int]:
        """Where each of the assistant's replies begins. One may be several items."""
        before = ""
        for index in self.spoken(start):
            if (role := self.known[index].role) == "assistant" != before:
                yield index
            before = role

    def reply_at(self, start: int) -> int:
        """The digest of the reply that begins there, or 0 if none does."""
        items = []
        for index in range(start, len(self)):
            if self.known[index].role == "assistant":
                items.append(self.message(index))
            elif self.known[index].role != "system":
                break
        calls = tuple(call.id for item in items for call in item.calls)
        return reply_digest("".join(item.text for item in items), calls) if items else 0

    def setup(self) -> dict[str, int]:
        """What else a provider's cached prefix rests on."""
        system, tools = (bytes(self._fields.get(name, b"")) for name in self.dialect.settings)
        leading = b"".join(known.digest for known in self.known[: self.spoken()[0]])
        parts = {
            "model": self.model.encode(errors="replace"),
            "system": system + leading,
            "tools": tools,
        }
        return {name: xxh3_64_intdigest(part) >> 1 for name, part in parts.items()}

    def rebuilt(self, messages: list[Any]) -> bytes:
        return msgspec.json.encode(self._fields | {self.dialect.field: messages})


def _fields_of(body: bytes) -> dict[str, msgspec.Raw]:
    try:
        return _fields(body)
    except msgspec.DecodeError:  # JavaScript may have cut a character in half, which it refuses
        return _fields(_ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], body))


def _load(raw: msgspec.Raw) -> Any:
    return msgspec.json.decode(raw)


def dumped(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
