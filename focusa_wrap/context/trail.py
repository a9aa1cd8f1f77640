"""The trail of work: files, failing commands and the agent's own to-do list."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import partial

from focusa_wrap.context import intuition, jobs, marks, shell
from focusa_wrap.context.excerpts import one_line
from focusa_wrap.context.happenings import Step, ToolFinished
from focusa_wrap.core import events as ev
from focusa_wrap.core.checkpoint import same_words
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.state import Origin

AGENT_NOTE = 160  # the agent's entries stay short, or they crowd out the user's
MOST_FILES_A_CALL = 100
_THEN = " && "
_NO_CHOICE_OF_TESTS = re.compile(
    r" (?:-[qvxs]+|--(?:tb|color|maxfail)=\S+|--verbose|--quiet)(?= |$)"
)


def note_files(draft: Draft, paths: Iterable[str], how: Origin, cwd: str = "") -> None:
    root = draft.session.root.rstrip("/") + "/"
    for path in list(dict.fromkeys(paths))[:MOST_FILES_A_CALL]:
        name = (
            posixpath.normpath(posixpath.join(cwd, path))
            .removeprefix(root)
            .replace("\n", " ")[:500]
        )
        if path:
            draft.add("artifacts", name, "observed", how, key=name)


def note_call(draft: Draft, call: ToolFinished, text: str) -> Iterator[jobs.Job]:
    signature = intuition.signature_of(call)
    cwd = posixpath.join(draft.session.root, call.cwd)
    reading = shell.read(call.command, cwd) if call.command else None
    mark = marks.of_call(call, reading)
    draft.emit(ev.ToolCalled(call.call, call.tool, bool(call.error), text, signature, mark))
    intuition.repetition(draft, call, signature)
    note_files(draft, call.read, "read", cwd)
    note_files(draft, call.changed, "changed", cwd)
    note_files(draft, call.deleted, "deleted", cwd)
    if not reading:
        return
    if not call.error:
        note_files(draft, reading.read, "read")
        note_files(draft, reading.changed, "changed")
        note_files(draft, reading.deleted, "deleted")
        if not call.unfinished:
            _clear_failures(draft, reading)
    elif not reading.query:
        key = _key(reading)
        name = f"`{one_line(call.command, 120)}`"
        earlier = draft.held("failures", key)
        times = earlier.times + 1 if earlier else 1
        draft.add("failures", name, "observed", "tool", key=key, times=times)
        yield partial(jobs.scan_for_errors, key, name, call.error)
        yield partial(jobs.detect_repetition, key, name, times)


def _key(reading: shell.Reading) -> str:
    return _THEN.join(reading.parts)[:400]


def _clear_failures(draft: Draft, passed: shell.Reading) -> None:
    proven = set(passed.parts) if passed.proves else set()
    for frame in draft.thread.stack:
        for entry in (*frame.slots["failures"], *frame.slots["notes"]):
            passes = entry.key == _key(passed) or proven.issuperset(entry.key.split(_THEN))
            if entry.origin == "tool" and (
                passes or any(_includes(part, entry.key) for part in proven)
            ):
                draft.emit(ev.EntryDropped(entry.id, "passed"))


def _includes(passed: str, failed: str) -> bool:
    """Whether a run of tests took in an earlier one, however much either was told to print."""
    wide, narrow = (_NO_CHOICE_OF_TESTS.sub("", command).split() for command in (passed, failed))
    chosen = narrow[len(wide) :] if narrow[: len(wide)] == wide else None
    is_file = (re.search(r"[./]|^-k$", word) for word in (chosen or ["."])[:1])
    return chosen is not None and all(is_file) and marks.may_run_tests(passed)


def list_steps(draft: Draft, steps: tuple[Step, ...]) -> None:
    """The list replaces the agent's earlier one. The user's own next steps stay."""
    wanted = {_step_key(step) for step in steps}
    for entry in (*draft.entries("next_steps"), *draft.entries("current_focus")):
        if entry.origin == "todo" and entry.key not in wanted and not entry.pinned:
            draft.emit(ev.EntryDropped(entry.id, "replaced"))
    for step in steps:
        note_step(draft, step)


def _step_key(step: Step) -> str:
    return f"step {step.id}" if step.id else same_words(step.text)[:AGENT_NOTE]


def note_step(draft: Draft, step: Step) -> None:
    key = _step_key(step)
    listed, current = draft.held("next_steps", key), draft.held("current_focus", key)
    known = listed or current
    text = one_line(step.text, AGENT_NOTE) or (known.text if known else "")
    over = step.status in ("completed", "deleted")
    for entry in (listed if over else None, current if over or step.status == "pending" else None):
        if entry and entry.source == "agent":
            draft.emit(ev.EntryDropped(entry.id, step.status))
    if not text or step.status == "deleted":
        return
    slots = {"completed": ["recent_results"], "in_progress": ["next_steps", "current_focus"]}
    for slot in slots.get(step.status, ["next_steps"]):
        wording = f"Done: {text}" if over else text
        held = draft.held(slot, key)
        if not held or held.text != wording:
            draft.add(slot, wording, "agent", "todo", key=key)
