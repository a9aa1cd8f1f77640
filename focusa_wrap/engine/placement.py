"""Whose state a session gets."""

import os
import shlex
from typing import NamedTuple

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.core import events as ev
from focusa_wrap.core import stack
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.state import EMPTY, SESSION_ENDED, Binding, Charter, Session, Thread
from focusa_wrap.engine import addressing
from focusa_wrap.engine.adapter import Hook, Lineage
from focusa_wrap.engine.remembering import project_scope
from focusa_wrap.store import decrees
from focusa_wrap.store.directory import is_live
from focusa_wrap.store.home import project_of, working_folder
from focusa_wrap.store.log import Store

HAND_OFF_SECONDS = 1800


class Run(NamedTuple):
    """What one `focusa wrap` was asked for."""

    id: str
    harness: str
    attended: bool
    keeps: int = 0
    thread: str = ""  # from --thread; it holds for the first session only
    focus: Binding = Binding()  # from --focus; it holds for every session


class Placed(NamedTuple):
    thread: str
    notice: str = ""


def place(store: Store, run: Run, hook: Hook, fork: Lineage | None, began: float) -> Placed:
    with store.transaction():
        for own in store.directory.of_run(run.id):
            if own.id == hook.session:  # the engine was restarted
                return Placed(own.thread)
        placed = _place(store, run, hook, fork, began)
        if run.focus.levels:
            with store.write(placed.thread, hook.session) as draft:
                if draft.thread.bindings.get("") != run.focus:
                    draft.emit(ev.FocusBound(run.focus))
        return placed


def _place(store: Store, run: Run, hook: Hook, fork: Lineage | None, began: float) -> Placed:
    project = project_of(hook.cwd)
    session = Session(
        hook.session,
        run.harness,
        run.id,
        run.attended,
        project,
        0,
        hook.transcript,
        keeps=run.keeps,
    )
    session = chartered(store, session)
    known = store.directory.session(hook.session)
    if known:
        # Its history is in its old thread already, should it land in another.
        session = session._replace(offset=_size(hook.transcript))
    frozen = known if known and store.read(known.thread).archived else None  # it gets a copy
    if thread_id := run.thread or (known.thread if known and not frozen else ""):
        with store.write(thread_id, session.id) as draft:
            if session.id in draft.thread.sessions:
                draft.emit(
                    ev.SessionRestored(run.id, run.attended, hook.transcript, bool(run.thread))
                )
            else:
                offset = fork.offset if fork else session.offset
                draft.emit(ev.SessionStarted(session._replace(owed=True, offset=offset)))
            draft.wake()
            return Placed(thread_id, _joined(draft) if run.thread else "")
    if origin := frozen or store.directory.session(fork.session if fork else hook.continues):
        thread_id = store.new_thread(project, origin.thread, store.version_at(origin.thread, began))
        before = store.read(origin.thread).sessions.get(origin.id, session)
        with store.write(thread_id, session.id) as draft:
            copied = session._replace(
                since=before.since,
                charter=before.charter if fork or frozen else session.charter,
                forked_from=(*before.forked_from[-20:], before.id) if fork else (),
                offset=before.offset if frozen else fork.offset if fork else 0,
                owed=before.owed or not fork,
            )
            draft.emit(ev.SessionStarted(copied))
            draft.wake()
        return Placed(thread_id)
    is_new = not (hook.resumed or hook.forked)
    if run.attended and is_new and (placed := _join_pushed_work(store, session)):
        return placed
    hint = _hand_off_hint(store, session, began) if run.attended and is_new else ""
    thread_id = store.new_thread(project)
    with store.write(thread_id, session.id) as draft:
        draft.emit(ev.SessionStarted(session))
    return Placed(thread_id, hint)


def _hand_off_hint(store: Store, session: Session, now: float) -> str:
    """Whoever has just left another harness may well expect this one to know of that work."""
    thread = store.read(addressing.current(store.directory, session.root))
    earlier = thread.sessions.values()
    if not thread.turns or now - thread.worked > HAND_OFF_SECONDS or any(map(is_live, earlier)):
        return ""
    if not earlier or any(each.harness == session.harness for each in earlier):
        return ""
    command = f"focusa wrap --thread {shlex.quote(thread.name)} {session.harness}"
    return f"this is a fresh thread. To go on with your last work, run `{command}`."


def chartered(store: Store, session: Session) -> Session:
    """With the constitution that is active now. It keeps that one for good."""
    active = decrees.read(store, project_scope(session.root)).constitution(session.harness)
    if not active:
        return session
    return session._replace(charter=Charter(active.version, active.principles), owed=True)


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _is_waiting(thread: Thread) -> bool:
    prepared = not thread.sessions  # or forked, by commands, for the session to come
    return (thread.has_pushed_frame or prepared) and not any(map(is_live, thread.sessions.values()))


def awaited(store: Store, run: Run) -> Thread:
    """The state that a new session of this run would get, without giving it any."""
    project = project_of(working_folder())
    thread_id = run.thread or addressing.current(store.directory, project) * run.attended
    thread = stack.as_resumed(store.read(thread_id)) if thread_id else EMPTY
    thread = (thread if run.thread or _is_waiting(thread) else EMPTY)._replace(project=project)
    return thread._replace(bound=(*thread.bound, run.focus)) if run.focus.levels else thread


def _join_pushed_work(store: Store, session: Session) -> Placed | None:
    thread_id = addressing.current(store.directory, session.root)
    if not thread_id:
        return None
    with store.write(thread_id, session.id) as draft:
        thread = draft.thread
        if not _is_waiting(thread):
            return None
        since = 0 if not thread.sessions or "t" not in thread.serials else thread.serials["t"] + 1
        draft.emit(ev.SessionStarted(session._replace(since=since, owed=True)))
        if since:  # the earlier chat's own frame is not for this session
            rest_automatic_frame(draft)
            draft.frame()
        draft.wake()
        return Placed(thread_id, _joined(draft))


def _joined(draft: Draft) -> str:
    frame = draft.thread.frame
    work = f': "{one_line(frame.title, 60)}"' if frame else ""
    work += f", with focus {bound.path}" if (bound := draft.thread.bindings.get("")) else ""
    return f"continuing thread {draft.thread.name}{work}. /focusa shows what carries over."


def left_behind(thread: Thread, run: Run) -> str:
    """For the fresh session that follows this thread's."""
    frame = stack.resting(thread)
    focus = thread.bindings.get("") if not run.focus.levels else None
    if not focus and not (frame and (frame.goal or frame.slots["constraints"])):
        return ""
    checked = frame and any(rule.checks for rule in frame.slots["constraints"])
    kept = "goal, rules and checks" if checked else "goal and rules"
    kept = f"focus {focus.path}, {kept}" if focus else kept
    return (
        f"this is a fresh thread; the earlier {kept} stay in thread {thread.name}."
        " Work under `/focusa push` carries over."
    )


def rest_automatic_frame(draft: Draft) -> None:
    frame = draft.thread.frame
    if frame and frame.automatic:
        draft.emit(ev.FrameCompleted(frame.id, SESSION_ENDED))


def leave(draft: Draft, reason: str) -> None:
    draft.emit(ev.SessionClosed(reason))
    if not any(map(is_live, draft.thread.sessions.values())):
        rest_automatic_frame(draft)
