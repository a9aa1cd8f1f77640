"""A thread's artifacts. The log has them all; the state has the few that a block could name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from focusa_wrap.core import events as ev
from focusa_wrap.core.state import Handle, Thread

RECENT = 3
MOST_NAMED_PINS = 20
PIN_QUOTA = 10_000  # for those that consolidation pins
LEAST_VERSIONS = 3


class Artifact(NamedTuple):
    stored: ev.ArtifactRegistered
    at: float
    pinned: bool = False  # by the user
    superseded: bool = False
    held: bool = False  # pinned by a consolidation
    collected: bool = False
    shown: int = 0  # the size of its preview, if the model got that instead
    reads: int = 0


def apply(
    thread: Thread, event: ev.ArtifactRegistered | ev.ArtifactPinned | ev.ArtifactCollected
) -> Thread:
    old = next((handle for handle in thread.handles if handle.id == event.id), None)
    handles = [handle for handle in thread.handles if handle is not old]
    match event:
        case ev.ArtifactRegistered() if old and old.pinned:
            return thread
        case ev.ArtifactRegistered(kind="log" | "json" | "url", source="observed"):
            handles.append(Handle(event.id, event.kind, event.label, event.turn, cut=event.cut))
        case ev.ArtifactPinned(pinned=True):
            handles.append(Handle(event.id, event.kind, event.label, 0, True, news=thread.version))
            thread = thread._replace(news=thread.version)
    pins = [handle for handle in handles if handle.pinned][-MOST_NAMED_PINS:]
    # A command that was run again has made its earlier output stale.
    recent = {handle.label: handle for handle in handles if not handle.pinned}
    return thread._replace(handles=(*pins, *sorted(recent.values(), key=handles.index)[-RECENT:]))


def catalog(found: dict[str, Artifact], records: Iterable[ev.Record]) -> dict[str, Artifact]:
    """Brings them up to date: by handle, oldest first."""
    for event, at, _ in records:
        if isinstance(event, ev.ArtifactRegistered):
            old = found.pop(event.id, Artifact(event, at))
            stored = old.stored if old.stored.source == "user" else event
            stored = stored._replace(
                secrets_at=max(old.stored.secrets_at, event.secrets_at, key=len)
            )
            found[event.id] = old._replace(stored=stored, at=at, superseded=False, collected=False)
        elif known := found.get(getattr(event, "id", "")):
            found[known.stored.id] = _after(known, event)
    return found


def _after(artifact: Artifact, event: ev.Event) -> Artifact:
    match event:
        case ev.ArtifactPinned(pinned=pinned):
            return artifact._replace(pinned=pinned, held=False)
        case ev.ArtifactSuperseded(pinned=pinned):
            return artifact._replace(superseded=True, held=pinned)
        case ev.ArtifactCollected():
            return artifact._replace(collected=True)
        case ev.ArtifactPreviewed(size=size):
            return artifact._replace(shown=size)
        case ev.ArtifactRead():
            return artifact._replace(reads=artifact.reads + 1)
    return artifact


def collectable(artifact: Artifact, older_than: float) -> bool:
    kept = artifact.pinned or artifact.held or artifact.stored.source == "user"
    return not (kept or artifact.collected) and (artifact.superseded or artifact.at <= older_than)


def consolidation(
    artifacts: Iterable[Artifact], lossless: bool, quota: int = PIN_QUOTA
) -> Iterator[ev.Event]:
    """The newest of many outputs of one command, or reads of one file, stands for them all."""
    present = [a for a in artifacts if not a.collected and a.stored.request]
    clusters = defaultdict(list)
    for artifact in present:
        clusters[artifact.stored.request].append(artifact)
    sources = set()
    for *older, newest in clusters.values():
        label, count = newest.stored.label, len(older) + 1
        fresh = {a.stored.id for a in older if not (a.superseded or a.pinned)}
        if fresh and count >= LEAST_VERSIONS:
            sources |= fresh
            turns = f"turns {older[0].stored.turn} to {newest.stored.turn}"
            yield ev.Consolidated(f"{label}: {count} versions, {turns}", newest.stored.id)
    wanted = [a.stored.id for a in present if a.held or (lossless and a.stored.id in sources)]
    pinned = set(wanted[-quota:])
    for artifact in present:
        handle = artifact.stored.id
        if handle in sources or (artifact.held and handle not in pinned):
            yield ev.ArtifactSuperseded(handle, handle in pinned)
