"""The JSON shapes that several operations give."""

from collections.abc import Iterable

from focusa_wrap.core import gate
from focusa_wrap.core.artifacts import Artifact
from focusa_wrap.core.codec import encode
from focusa_wrap.core.events import Record
from focusa_wrap.core.state import Binding, Candidate, Check, Declared, Entry, Frame, Thread
from focusa_wrap.engine.operations import Result
from focusa_wrap.store import blobs


def of_frame(frame: Frame) -> Result:
    return {
        "id": frame.id,
        "parent": frame.parent or None,
        "title": frame.title,
        "goal": frame.goal.text if frame.goal else None,
        "task": frame.task,
        "status": frame.status,
        "reason": frame.reason or None,
        "automatic": frame.automatic,
        "revision": frame.revision,
        "anchor": frame.anchor,
    }


def of_entry(entry: Entry, frame_id: str) -> Result:
    fields = ("id", "slot", "text", "source", "origin", "turn", "pinned")
    return {name: getattr(entry, name) for name in fields} | {
        "frame": frame_id,
        "checks": of_checks(entry.checks),
    }


def of_artifact(artifact: Artifact) -> Result:
    stored = artifact.stored
    fields = ("id", "kind", "label", "size", "sha256", "source", "turn", "cut")
    return {name: getattr(stored, name) for name in fields} | {
        "at": artifact.at,
        "path": blobs.path(stored.sha256),
        "pinned": artifact.pinned or artifact.held,
        "superseded": artifact.superseded,
        "preview_size": artifact.shown or None,
        "reads": artifact.reads,
    }


def of_declared(declared: Declared) -> Result | None:
    return declared._asdict() if declared._replace(at=0, turn=0) != Declared() else None


def of_binding(binding: Binding) -> Result:
    return {
        "id": binding.path,
        "name": binding.name,
        "revisions": [level.revision for level in binding.levels],
        "tools": binding.tools if binding.limits_tools else None,
    }


def of_candidate(thread: Thread, candidate: Candidate, now: float) -> Result:
    return {
        "id": candidate.id,
        "kind": f"suggest_{candidate.signal.advice}",
        "label": candidate.signal.summary,
        "frame": candidate.signal.frame or None,
        "state": gate.standing(thread, candidate, now),
        "pressure": round(gate.pressure(candidate, now), 2),
        "times_seen": candidate.times,
        "at": candidate.at,
        "pinned": candidate.pinned,
        "resolution": candidate.resolution or None,
        "fingerprint": candidate.signal.fingerprint,
    }


def of_checks(checks: Iterable[Check]) -> list[Result]:
    return [check._asdict() for check in checks]


def of_rules(frames: list[Frame]) -> list[Result]:
    """The user's constraints hold down the whole stack."""
    return [of_entry(rule, frame.id) for frame in frames for rule in frame.slots["constraints"]]


def of_event(version: int, record: Record) -> Result:
    return {
        "version": version,
        "at": record.at,
        "session": record.session or None,
        "kind": type(record.event).__name__,
        "data": encode(record.event),
    }
