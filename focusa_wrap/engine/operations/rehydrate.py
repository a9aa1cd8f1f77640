import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator

from focusa_wrap.core import events as ev
from focusa_wrap.core.artifacts import Artifact
from focusa_wrap.core.errors import Invalid, NotFound, StoreUnusable
from focusa_wrap.engine.operations import Caller, Param, Result, operation, shapes
from focusa_wrap.store import blobs, database

BYTES_A_TOKEN = 4
LONGEST_MATCHED_LINE, AROUND = 2000, 200  # of a longer one, this much is shown around each match

Line = tuple[int, bytes]


def find(caller: Caller, given: str) -> Artifact:
    """By its id, or by its whole handle."""
    named = re.match(r"\W*(?:HANDLE:)?(?:\w+:)?([0-9a-f]+)\b", given, re.IGNORECASE)
    handle = named[1].lower() if named else given[:40]
    artifact = caller.store.artifact(handle, caller.thread_id())
    if artifact and artifact.collected:
        raise Invalid(
            f"{handle} ({artifact.stored.label}) was removed by `focusa artifact gc` or a repair"
        )
    if not artifact:
        rows = filter(None, map(caller.store.directory.thread, caller.store.holders(handle)))
        names = [row.name for row in rows if row.project == caller.project]
        where = f"; it is in thread {names[0]}, so add --thread {names[0]}" if names else ""
        raise NotFound(f"no handle {handle!r} in this thread{where}")
    return artifact


def _between(lines: Iterable[Line], span: str) -> Iterator[Line]:
    bounds = re.fullmatch(r"(\d{0,12})(?:([:,-])(\d{0,12}))?", span.replace(" ", ""))
    first = int(bounds[1] or 1) if bounds else 0
    last = (int(bounds[3]) if bounds[3] else None) if bounds and bounds[2] else first
    if first < 1 or (last is not None and last < first):
        raise Invalid(f"--lines is FIRST:LAST, counted from 1, such as 40:60; not {span[:40]!r}")
    return itertools.islice(lines, first - 1, last)


def _matching(lines: Iterable[Line], pattern: str) -> Iterator[Line]:
    try:
        wanted = re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise Invalid(f"--grep is no regular expression: {error}") from None
    for number, line in lines:
        text = line.decode(errors="replace").rstrip("\r\n")
        if len(text) <= LONGEST_MATCHED_LINE:
            if wanted.search(text):
                yield number, b"%d:%b" % (number, line)
            continue
        end = 0
        for found in wanted.finditer(text):  # minified JSON is one line
            if found.end() > end:
                start, end = max(0, found.start() - AROUND), found.end() + AROUND
                yield number, f"{number}:…{text[start:end]}…\n".encode()


def _within(lines: Iterable[Line], skip: int, room: int) -> tuple[bytearray, bool]:
    """What fits after `skip` bytes, in whole lines if any does, and whether there is more."""
    content = bytearray()
    for _, whole in lines:
        line, skip = whole[skip:], max(0, skip - len(whole))
        if room and len(content) + len(line) > room:
            end = next(
                (
                    end
                    for end in range(room, room - 4, -1)
                    if not content and line[end] & 0xC0 != 0x80
                ),
                room,
            )
            return content or bytearray(line[:end]), True
        content += line
    return content, False


@operation(
    "rehydrate",
    "read",
    Param("id"),
    Param("lines", "option", "Only these lines, as FIRST:LAST."),
    Param("grep", "option", "Only the lines that match, each with its number."),
    Param("max_tokens", "number", "Stop at about this many tokens, and say so; 0 for no limit."),
    Param("offset", "number", "Skip this many bytes, to go on where it stopped."),
)
def rehydrate(
    caller: Caller, id: str, lines: str = "", grep: str = "", max_tokens: int = 0, offset: int = 0
) -> Result:
    """Print the stored bytes behind a handle. Nothing in them is masked."""
    artifact = find(caller, id)
    stored, note = artifact.stored, ""
    blobs.check(stored.sha256)
    with blobs.opened(stored.sha256) as file:
        chosen: Iterable[Line] = enumerate(file, 1)
        chosen = _between(chosen, lines) if lines else chosen
        chosen = _matching(chosen, grep) if grep else chosen
        if lines or grep or max_tokens or offset:
            content, more = _within(chosen, offset, max_tokens * BYTES_A_TOKEN)
        else:
            content, more = bytearray(file.read()), False
        if stored.size and not content:
            file.seek(0)
            note = f"Nothing matches, in its {sum(1 for _ in file)} lines."
    _note_read(caller, stored.id)
    if more:
        offset += len(content)
        note = f"Cut at about {max_tokens} tokens; the same with offset {offset} goes on."
    text = content.decode(errors="surrogateescape")
    return shapes.of_artifact(artifact) | {"content": text, "truncated": more, "note": note}


def _note_read(caller: Caller, handle: str) -> None:
    """A store that cannot be written, as in a sandbox, must still give its content."""
    with (
        contextlib.suppress(StoreUnusable),
        database.explained(),
        caller.store.write(caller.thread_id()) as draft,
    ):
        draft.emit(ev.ArtifactRead(handle))
