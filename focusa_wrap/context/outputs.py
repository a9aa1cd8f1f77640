"""Keeps what a tool was asked and what it gave: in the log if it is short, else as an artifact."""

import hashlib
import re
from collections.abc import Iterable

from focusa_wrap.context import secrets, shell, tool_names
from focusa_wrap.context.excerpts import one_line
from focusa_wrap.context.happenings import ToolFinished
from focusa_wrap.context.intuition import fingerprint
from focusa_wrap.context.wording import PREVIEW_OPENS
from focusa_wrap.core import events as ev
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.state import Kind, Source

LONGEST_INLINE = 3200  # bytes: 800 tokens, at four bytes each
HANDLE_LENGTH = 10

_OUR_CALL = re.compile(r"(?:\S*/)?focusa (?:recall|rehydrate|context|lineage|artifact)\b")
_FILTER = re.compile(r"(?:head|tail|grep|rg|sed|jq|wc|sort|cut)\b")
_DIFF = re.compile(r"^(?:diff --git |@@ -\d+(?:,\d+)? \+\d+|\*\*\* Begin Patch)", re.MULTILINE)
# How each harness says that it has left something out.
_CUT = re.compile(
    r"\n\.\.\. (?:\[\d+ (?:characters|lines) truncated\]|command output truncated for persistence)"
    r"|…\d+ (?:tokens|chars) truncated…|\n\[Showing lines \d+-\d+ of \d+"
    r"|\AOutput too large\. Showing first "
)


def as_bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def is_ours(call: ToolFinished) -> bool:
    """What Focusa itself said is never stored again, or a search would find its own results."""
    own_tool = tool_names.is_ours(call.tool)
    if own_tool or "focusa" not in call.command:
        return own_tool
    parts = shell.read(call.command, "/").parts
    return any(map(_OUR_CALL.match, parts)) and all(
        _OUR_CALL.match(p) or _FILTER.match(p) for p in parts
    )


def kind_of(text: str) -> Kind:
    """`text` may be only the start."""
    if "\0" in text[:8000]:
        return "other"
    if _DIFF.search(text, 0, 20_000):
        return "diff"
    return "json" if re.match(r'\s*(?:\[\s*)?\{\s*"|\s*\[\s*["\d]\S*,\n', text) else "text"


def described(call: ToolFinished, turn: int, known: Iterable[str]) -> ev.ArtifactRegistered:
    """All that is known of a call's output before its bytes are."""
    kind = kind_of(call.output)
    named = (
        call.asked.removeprefix(f"{call.cwd.rstrip('/')}/")
        if call.read
        else f"{call.tool} {call.asked}"
    )
    subject = call.command or named[:2000]
    if call.read or (call.command and kind != "diff" and shell.read(call.command, "/").read):
        kind = "file_snapshot"
    elif kind == "text" and call.command:
        kind = "log"
    elif kind == "text" and re.match(r"https?://", call.asked):
        kind = "url"
    cut = not call.saved and (call.cut or bool(_CUT.search(call.output)))
    label = one_line(secrets.clean(subject, known), 100)
    request = fingerprint(call.tool, call.cwd, call.command, call.asked)
    return ev.ArtifactRegistered(
        "", kind, label, 0, "", "observed", turn, cut, call.exit_code, request
    )


def places_of(known: Iterable[str], content: bytes, start: int = 0) -> dict[str, tuple[int, int]]:
    found = ((secret, content.find(as_bytes(secret))) for secret in known)
    return {secret: (start + at, len(as_bytes(secret))) for secret, at in found if at >= 0}


def completed(
    about: ev.ArtifactRegistered, sha256: str, size: int, places: dict[str, tuple[int, int]]
) -> ev.ArtifactRegistered:
    spans = tuple(number for span in places.values() for number in span)
    return about._replace(id=sha256[:HANDLE_LENGTH], size=size, sha256=sha256, secrets_at=spans)


def register(draft: Draft, stored: ev.ArtifactRegistered) -> None:
    """A hook and the transcript may both bring it."""
    if not any((h.id, h.turn) == (stored.id, stored.turn) for h in draft.thread.handles):
        draft.emit(stored)


def offload(
    draft: Draft, about: ev.ArtifactRegistered, content: bytes, known: Iterable[str] = ()
) -> ev.ArtifactRegistered:
    sha256 = hashlib.sha256(content).hexdigest()
    draft.blobs[sha256] = content
    stored = completed(about, sha256, len(content), places_of(known, content))
    register(draft, stored)
    return stored


def offload_words(draft: Draft, text: str, source: Source, turn: int) -> str:
    about = ev.ArtifactRegistered("", "text", one_line(text, 40), 0, "", source, turn)
    return offload(draft, about, text.encode()).id


def keep(draft: Draft, call: ToolFinished, known: tuple[str, ...]) -> str:
    """Gives the text for the log. An output that the harness saved to a file is the engine's."""
    if is_ours(call):
        return ""
    turn, asked, output = draft.thread.head, call.command or call.asked, call.output
    if len(content := as_bytes(asked)) > LONGEST_INLINE:
        kind = kind_of(asked)
        asked = one_line(secrets.clean(asked, known).partition("\n")[0], 100)
        about = ev.ArtifactRegistered("", kind, f"{call.tool} {asked}", 0, "", "agent", turn)
        offload(draft, about, content, known)
    if call.saved or output.startswith(PREVIEW_OPENS):
        output = ""
    elif len(content := as_bytes(output)) > LONGEST_INLINE:
        offload(draft, described(call, turn, known), content, known)
        output = ""
    text = f"{'$' if call.command else call.tool} {asked}\n{output}"
    return secrets.clean(text, known).strip() if asked or output else ""
