"""`focusa import`: adopts a transcript through the path that live sessions take."""

import os
from collections import Counter
from collections.abc import Iterator

from focusa_wrap.context.happenings import Happening, Prompt, ToolFinished
from focusa_wrap.core import events as ev
from focusa_wrap.core.errors import Invalid
from focusa_wrap.core.state import Session
from focusa_wrap.engine import backlog, outputs, placement
from focusa_wrap.engine.conversation import policy_of
from focusa_wrap.engine.operations import Caller, Param, Result, operation
from focusa_wrap.harness import pi
from focusa_wrap.harness.claude import transcript as claude
from focusa_wrap.harness.codex import transcript as codex
from focusa_wrap.harness.gemini import transcript as gemini
from focusa_wrap.harness.jsonl import Lines
from focusa_wrap.harness.transcript import Transcript
from focusa_wrap.harness.vetting import encodable, vetted
from focusa_wrap.store.home import project_of, regular_file

COPY_SECONDS = 3600
MOST_CAUSES = 10  # of skipped lines, in the message
_READERS: dict[str, type[Transcript]] = {
    "claude": claude.Transcript,
    "codex": codex.Transcript,
    "gemini": gemini.Transcript,
    "pi": pi.Transcript,
}


def _harness_of(path: str) -> str:
    for row, _ in Lines(path).read(final=True) or ():
        if "payload" in row:
            return "codex"
        if "projectHash" in row:
            return "gemini"
        if row.get("type") == "session":
            return "pi"
    return "claude"


def _stretches(
    harness: str, path: str, last: Transcript, skipped: Counter[str]
) -> Iterator[list[Happening]]:
    earlier = codex.earlier_parts(path) if harness == "codex" else []
    if harness == "codex" and not earlier and codex.meta_of(path).get("history_base"):
        skipped["earlier rollout that was not found"] += 1
    for reader in (*(codex.Transcript(part).up_to(end) for part, end in earlier), last):
        while (happenings := reader.read(final=True)) is not None:
            last.cwd = last.cwd or reader.cwd
            yield happenings
        skipped.update(reader.skipped)


@operation("import", "owner", Param("transcript", path="read"))
def import_transcript(caller: Caller, transcript: str) -> Result:
    """Adopt a Claude Code, Codex, Gemini CLI or Pi transcript as the current thread."""
    path = regular_file(transcript)
    store, policy, harness = caller.store, policy_of(caller.config), _harness_of(path)
    reader, skips = _READERS[harness](path), Counter[str]()
    thread_id = session_id = ""
    saved = outputs.Outputs(policy)
    # One short transaction for each stretch, so that live sessions are not locked out.
    for happenings in _stretches(harness, path, reader, skips):
        if not thread_id and not any(isinstance(h, Prompt | ToolFinished) for h in happenings):
            continue
        with store.transaction():
            thread_id = thread_id or store.new_thread(caller.project)
            session_id = session_id or encodable(reader.session or _session_of(harness, path))
            session_id = session_id or thread_id
            with store.write(thread_id, session_id) as draft:
                if not draft.thread.sessions:
                    root = project_of(reader.cwd) if os.path.isdir(reader.cwd) else reader.cwd
                    session = Session(
                        session_id, harness, "", True, root or caller.project, 0, path
                    )
                    draft.emit(ev.SessionStarted(vetted(session)))
                backlog.absorb_checked(draft, happenings, policy)
                draft.emit(ev.TranscriptRead(reader.offset))
        for happening in happenings:
            saved.watch(happening, draft.thread.head)
    skipped = "; ".join(f"{count} × {what}" for what, count in skips.most_common(MOST_CAUSES))
    if not thread_id:
        problem = f"{transcript} holds no conversation of Claude Code, Codex, Gemini CLI or Pi"
        raise Invalid(f"{problem} ({skipped})" if skipped else problem)
    copied = saved.collect(COPY_SECONDS)
    with store.write(thread_id, session_id) as draft:
        outputs.register(draft, copied)
        if skipped:
            draft.emit(ev.Degraded(f"the import skipped {skipped}"))
        placement.leave(draft, "imported")
    thread = draft.thread
    turns = len(thread.turns) + thread.forgotten_turns
    lines = [f"Imported into thread {thread_id}: turns {turns}, compactions {thread.compactions}."]
    lines += [f"Skipped {skipped}."] * bool(skipped)
    lines += ["`focusa context` shows it; `focusa wrap --thread last HARNESS` goes on with it."]
    return {
        "message": "\n".join(lines),
        "thread": thread_id,
        "harness": harness,
        "turns": turns,
        "compactions": thread.compactions,
        "skipped": dict(skips),
    }


def _session_of(harness: str, path: str) -> str:
    return str(codex.meta_of(path).get("id", "")) if harness == "codex" else ""
