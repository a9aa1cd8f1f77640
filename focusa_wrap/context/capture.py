"""The one path from a happening to events. The user's words are logged here, before any job."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, cast

from focusa_wrap.context import happenings as ha
from focusa_wrap.context import intuition, jobs, outputs, reliability, secrets, trail, turns
from focusa_wrap.context.excerpts import between, one_line
from focusa_wrap.context.wording import CLOSES, OPENS
from focusa_wrap.core import events as ev
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.state import Turn

_TEXT_FIELDS = {
    "text",
    "answers",
    "document",
    "title",
    "path",
    "command",
    "error",
    "reply",
    "model",
}
_OUR_BLOCK = re.compile(between(OPENS, CLOSES))


class Policy(NamedTuple):
    quotes: bool = True
    secrets: tuple[str, ...] = ()
    outputs: bool = True
    limits: reliability.Limits = reliability.Limits()


def capture(draft: Draft, happening: ha.Happening, policy: Policy) -> list[jobs.Job]:
    """Logs what is certain, and gives the jobs that may find more."""
    if isinstance(happening, ha.ToolFinished) and happening.call in draft.session.calls:
        return []
    return list(_capture(draft, _cleaned(happening, policy), policy))


def _cleaned(happening: ha.Happening, policy: Policy) -> ha.Happening:
    """Masking comes before any cut, which could leave half a credential unrecognisable."""
    fields = cast(Any, happening)._asdict()
    for name in _TEXT_FIELDS & fields.keys():
        fields[name] = fields[name] and secrets.clean(fields[name], policy.secrets)
    for name in {"changed", "deleted", "read"} & fields.keys():
        fields[name] = tuple(secrets.clean(path, policy.secrets) for path in fields[name])
    for name in {"steps", "effects"} & fields.keys():
        fields[name] = tuple(_cleaned(inner, policy) for inner in fields[name])
    return type(happening)(**fields)


def _capture(draft: Draft, happening: ha.Happening, policy: Policy) -> Iterator[jobs.Job]:
    match happening:
        case ha.Prompt(text) if reliability.SENT_BACK in text[:200]:
            pass  # a harness may hand our own reasons back as a prompt
        case ha.Prompt():
            text = _OUR_BLOCK.sub("[a Focusa record, pasted back]", happening.text)
            paused_for = draft.at - (draft.thread.worked or draft.at)
            if turn := turns.hear(draft, happening._replace(text=text)):
                intuition.at_prompt(draft, paused_for)
                yield from examination(turn, text, policy)
                if turn.kind != "plan":
                    yield partial(jobs.suggest_memory, turn.number, text, draft.thread.turns[:-1])
        case ha.PromptTakenBack(text):
            turns.take_back(draft, text)
        case ha.TurnEnded():
            turns.end(draft, happening)
        case ha.Usage(response, model, tokens_in, cached, out, at) if tokens_in or out:
            called = ev.ModelCalled(one_line(model, 100), tokens_in, cached, out)
            draft.emit(called._replace(response=response[:100], answered=at))
        case ha.Rewound():
            turns.rewind(draft, happening)
        case ha.Forgotten() if draft.session.told_at == draft.thread.head:
            draft.emit(ev.ContextLost())
        case ha.ToolFinished():
            text = outputs.keep(draft, happening, policy.secrets) if policy.outputs else ""
            yield from trail.note_call(draft, happening, text)
            for effect in happening.effects:
                yield from _capture(draft, effect, policy)
        case ha.Remark(text) if text.strip():
            draft.emit(ev.AgentRemarked(turns.agents_words(draft, text)))
        case ha.Step():
            trail.note_step(draft, happening)
        case ha.StepsListed(steps):
            trail.list_steps(draft, steps)
        case ha.PlanApproved(title, path):
            key = f"plan {(title := one_line(title, 100)).casefold()}"
            if path or not draft.held("decisions", key):
                text = f'Approved the plan "{title}"' + (f" ({path})" if path else "")
                draft.add("decisions", text, "user", "plan", key=key)
        case ha.Compaction(trigger, logged):
            announced = logged and draft.session.unlogged_compactions
            draft.emit(ev.CompactionLogged() if announced else ev.Compacted(trigger, logged))


def examination(turn: Turn, text: str, policy: Policy) -> Iterator[jobs.Job]:
    # Classifying marks the turn as examined, so it goes last.
    if turn.kind != "plan":
        yield partial(jobs.extract_delta, turn.number, text, policy.quotes)
    yield partial(jobs.classify_turn, turn.number, text)
