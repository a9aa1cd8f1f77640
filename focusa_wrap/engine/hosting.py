"""Sessions that reach Focusa through a proxy, and not through hooks."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from focusa_wrap.core import events as ev
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.errors import FocusaError
from focusa_wrap.core.lineage import UNTITLED
from focusa_wrap.core.state import PROXY, Session, Thread
from focusa_wrap.engine import addressing, placement
from focusa_wrap.engine.remembering import Recollection
from focusa_wrap.store import memory
from focusa_wrap.store.log import Store


class Calm(NamedTuple):
    """The versions at which a session was owed nothing."""

    thread: str
    version: int
    memory: int


class Lookout:
    """Tells, without waiting for any writer, that a session is still owed nothing."""

    def __init__(self) -> None:
        self._store: Store | None = None

    def holds(self, calm: Calm | None) -> bool:
        with contextlib.suppress(FocusaError, sqlite3.Error, OSError):
            if calm:
                store = self._store = self._store or Store(wait_seconds=0)
                return (store.version(calm.thread), memory.version(store)) == calm[1:]
        return False


def calm_after(store: Store, draft: Draft) -> Calm | None:
    session, thread = draft.session, draft.thread
    owed = session.owed or thread.news > session.seen
    return None if owed else Calm(draft.thread_id, thread.version, memory.version(store))


@contextlib.contextmanager
def visit(store: Store, thread_id: str, session_id: str, run: str) -> Iterator[Draft]:
    """A draft of the session's thread, with the session open and memory up to date."""
    with store.write(thread_id, session_id) as draft:
        session = draft.session
        if not session.open or session.run != run:
            draft.emit(ev.SessionRestored(run, session.attended, ""))
        draft.wake()
        remembered = Recollection(store, draft.thread.project)
        remembered.apply(draft)
        yield draft
        if any(isinstance(record.event, ev.TurnsEnded) for record in draft.records):
            remembered.turn_finished(draft)


def start_from_pushed_work(store: Store, session: Session) -> str:
    """A thread of its own, with a copy of the frames that the user pushed, and none of the chat."""
    current = addressing.current(store.directory, session.root)
    source = store.read(current) if current else None
    thread_id = store.new_thread(session.root)
    if source and not source.archived:
        with store.write(thread_id) as draft:
            _copy_frames(source, draft)
    with store.write(thread_id, session.id) as draft:
        session = placement.chartered(store, session._replace(owed=bool(draft.thread.news)))
        draft.emit(ev.SessionStarted(session))
    return thread_id


def _copy_frames(source: Thread, draft: Draft) -> None:
    # What one conversation through the proxy has said is not for the next to inherit.
    relayed = any(session.harness == PROXY for session in source.sessions.values())
    prepared = not source.sessions
    for frame in source.stack if source.has_pushed_frame or prepared else ():
        kept = [
            e for e in frame.entries() if e.origin == "command" or not (relayed or frame.automatic)
        ]
        if kept or not frame.automatic:
            draft.voice = frame.source
            draft.push(
                frame.title if not frame.automatic else UNTITLED,
                task=frame.task,
                automatic=frame.automatic,
            )
        if frame.level:
            draft.emit(ev.ReliabilitySet(draft.frame().id, frame.level))
        for entry in kept:
            draft.emit(ev.EntryAdded(draft.thread.active, entry._replace(turn=0, last_turn=0)))
    for binding in source.bound if source.has_pushed_frame or prepared else ():
        draft.emit(ev.FocusBound(binding))
    if source.compaction.model:
        draft.emit(ev.CompactionModelChosen(source.compaction.model))
