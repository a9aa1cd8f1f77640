"""The one function that changes a thread: `reduce(thread, record)`."""

from focusa_wrap.core import (
    artifacts,
    checkpoint,
    declarations,
    gate,
    invariants,
    lineage,
    sessions,
    stack,
    task_updates,
)
from focusa_wrap.core import events as ev
from focusa_wrap.core.errors import Invalid, InvariantViolation, NotFound
from focusa_wrap.core.state import (
    SESSION_ENDED,
    Binding,
    Compacting,
    Declared,
    Proposal,
    Thread,
    Trouble,
)

MOST_PROPOSALS = 50
MOST_FINDINGS = 10
MOST_TROUBLES = 5
MOST_SWITCHES = 10
MOST_UNREMEMBERED = 5

_STACK_MOVES = (ev.FramePushed, ev.FrameCompleted, ev.FrameSuspended, ev.FrameResumed)
_ENTRY_CHANGES = (ev.EntryAdded, ev.EntryEdited, ev.EntryDropped)


def reduce(thread: Thread, record: ev.Record) -> Thread:
    event, at, session_id = record
    before = thread
    thread = thread._replace(version=thread.version + 1)
    news = 0 if session_id else thread.version
    if _switches_focus(thread, event):
        if session_id:
            raise InvariantViolation("a conversation cannot switch frames")
        switches = (*thread.switches[-MOST_SWITCHES:], at)
        thread = thread._replace(news=news, moved=news, used=at, switches=switches)
        if thread.transitions:  # what the agent declared was about the other task
            thread = declarations.declare(thread, Declared(), at)
    elif news and isinstance(event, _ENTRY_CHANGES):
        thread = thread._replace(news=news, used=at)
    thread = _apply(thread, event, at, news)
    if session := thread.sessions.get(session_id):
        thread = thread.with_session(sessions.follow(thread, session, event, at))
        if isinstance(event, ev.TurnStarted | ev.TurnsEnded | ev.ToolCalled):
            thread = thread._replace(worked=at)
        if session.attended and isinstance(event, ev.TurnStarted):
            thread = thread._replace(used=at)
    if thread.frames is not before.frames:
        invariants.check(thread)
    return thread


def _switches_focus(thread: Thread, event: ev.Event) -> bool:
    """An automatic frame opening, resting or waking moves nothing that the user declared."""
    match event:
        case ev.FramePushed(automatic=True):
            return bool(thread.active)
        case ev.FrameResumed(frame):
            resting = stack.resting(thread)
            return not resting or resting.id != frame
        case ev.FrameCompleted(frame, reason) if reason == SESSION_ENDED:
            return not thread.frames[frame].automatic
    return isinstance(event, _STACK_MOVES)


def _apply(thread: Thread, event: ev.Event, at: float, news: int) -> Thread:
    match event:
        case ev.ThreadStarted(name, project):
            own = thread._replace(sessions={}, task_updates=(), named=False, archived=False, used=0)
            return own._replace(name=name, project=project, created=at)
        case ev.ThreadRenamed(name):
            return thread._replace(name=name, named=True)
        case ev.ThreadUsed():
            return thread._replace(used=at, archived=False)
        case ev.ThreadSaved():
            return thread._replace(saved=thread.version)
        case ev.ThreadArchived():
            return thread._replace(archived=True)
        case ev.TaskUpdateQueued() | ev.TaskUpdateTried() | ev.TaskUpdateSettled():
            return task_updates.apply(thread, event)
        case ev.SessionStarted(session):
            return sessions.start(thread, session._replace(started=at))
        case ev.FramePushed():
            return stack.push(thread, event, at)
        case ev.FrameRenamed(frame, title):
            return thread.with_frame(thread.frames[frame]._replace(title=title))
        case ev.FrameCompleted(frame, reason):
            thread = stack.complete(thread, frame, reason, news)
            return thread if reason == SESSION_ENDED else gate.after_pop(thread, frame, reason, at)
        case ev.FrameSuspended(frame):
            return stack.suspend(thread, frame)
        case ev.FrameResumed(frame):
            return stack.resume(thread, frame)
        case ev.EntryAdded(frame, entry):
            return checkpoint.add(thread, frame, entry._replace(news=news))
        case ev.EntryEdited(entry_id, text):
            return checkpoint.edit(gate.settle(thread, entry_id, "reworded"), entry_id, text, news)
        case ev.EntryPinned(entry_id, pinned):
            return checkpoint.pin(thread, entry_id, pinned)
        case ev.EntryDropped(entry_id, why, number):
            return checkpoint.drop(gate.settle(thread, entry_id, why), entry_id, why, number, news)
        case ev.TurnStarted(turn):
            return lineage.start(_stay_on_topic(thread, turn.text, at), turn)
        case ev.TurnPlaced(number, ref, position):
            return lineage.change(
                thread,
                [number],
                lambda t: t._replace(
                    ref=ref, position=position, status="open" if t.status == "queued" else t.status
                ),
            )
        case ev.TurnExamined(number, worth, gist):
            return lineage.change(thread, [number], lambda t: t._replace(worth=worth, gist=gist))
        case ev.ToolCalled():
            return declarations.age(thread, event)
        case ev.TurnsEnded(numbers, status):
            thread = declarations.age(thread, event)
            return lineage.change(thread, numbers, lambda t: t._replace(status=status))
        case ev.BranchAbandoned(numbers):
            return lineage.abandon(declarations.abandon(thread, numbers), numbers)
        case ev.Compacted():
            served = thread.compaction._replace(requested=False)
            return thread._replace(compactions=thread.compactions + 1, compaction=served)
        case ev.CompactionRequested(lens, summary):
            asked = thread.compaction._replace(requested=True, summary=summary)
            return thread._replace(compaction=asked._replace(lens=lens or asked.lens))
        case ev.CompactionModelChosen(model):
            return thread._replace(compaction=thread.compaction._replace(model=model))
        case ev.CacheBusted():
            return thread._replace(
                sessions={k: s._replace(owed=True) for k, s in thread.sessions.items()}
            )
        case ev.ContextSent("block", left_out=left_out):
            prepared = (
                thread.compaction
                if thread.compaction.requested
                else Compacting(thread.compaction.model)
            )
            return thread._replace(left_out=left_out, compaction=prepared)
        case ev.ArtifactRegistered() | ev.ArtifactPinned() | ev.ArtifactCollected():
            return artifacts.apply(thread, event)
        case ev.FocusDeclared(declared):
            return declarations.declare(thread, declared, at)
        case ev.FocusReminded():
            return thread._replace(staleness=thread.staleness._replace(reminded=True))
        case ev.LongRunNoted(tool):
            return thread._replace(long_run=tool)
        case ev.FocusBound(binding):
            return _bind(thread, binding)
        case ev.SignalObserved() | ev.CandidateJudged():
            return gate.apply(thread, event, at)
        case ev.RecallModeSet(mode):
            return thread._replace(recall=mode)
        case ev.MemoryApplied():
            return _remember(thread, event)
        case ev.ProposalMade(proposal):
            return _propose(thread, proposal)
        case ev.ReplyChecked(frame, found):
            checked = thread.frames[frame]
            newest = (*checked.findings, *found)[-MOST_FINDINGS:]
            violations = checked.violations + len(found)
            return thread.with_frame(checked._replace(findings=newest, violations=violations))
        case ev.ReliabilitySet(frame, level):
            return thread.with_frame(thread.frames[frame]._replace(level=level))
        case ev.ThesisSet(text, source):
            return thread._replace(thesis=text, thesis_by=source, news=news, moved=news)
        case ev.RoleSet(session_id, role):
            return thread.with_session(thread.sessions[session_id]._replace(role=role))
        case ev.ProposalResolved(proposal_id, accepted, by):
            old = pending_proposal(thread, proposal_id)
            new = old._replace(
                status="accepted" if accepted else "rejected" if by == "user" else "superseded"
            )
            proposals = tuple(new if each is old else each for each in thread.proposals)
            granted = thread.version if by == "grant" else thread.granted
            return thread._replace(proposals=proposals, granted=granted)
        case ev.Degraded(detail):
            others = (trouble for trouble in thread.troubles if trouble.detail != detail)
            return thread._replace(troubles=(*others, Trouble(at, detail))[-MOST_TROUBLES:])
    return thread


def _stay_on_topic(thread: Thread, said: str, at: float) -> Thread:
    """Hyperfocus gets another term whenever the user names one of its tags in time."""
    mode = thread.recall.at(at)
    if not any(tag in said.casefold() for tag in mode.tags):
        return thread
    return thread._replace(recall=mode._replace(until=max(mode.until, at + mode.term)))


def _bind(thread: Thread, binding: Binding) -> Thread:
    others = [other for other in thread.bound if other.agent != binding.agent]
    bound = (*others, binding) if binding.levels else tuple(others)
    if binding.agent:
        return thread._replace(bound=bound)
    last = binding if binding.levels else thread.last_binding
    return thread._replace(
        bound=bound, last_binding=last, news=thread.version, rebound=thread.version
    )


def _remember(thread: Thread, event: ev.MemoryApplied) -> Thread:
    news = thread.version  # memory always changes outside the conversation
    told = {item.text: item.news for item in thread.remembered}
    items = tuple(item._replace(news=told.get(item.text, news)) for item in event.items)
    ended = [old._replace(news=news) for old in thread.remembered if old.id in event.ended]
    texts = {item.text for item in items}
    gone = [old for old in (*thread.unremembered, *ended) if old.text not in texts]
    return thread._replace(
        remembered=items,
        unremembered=tuple(gone[-MOST_UNREMEMBERED:]),
        rules_not_told=event.rules_not_told,
        enforced=event.enforced,
        news=news,
    )


def _propose(thread: Thread, proposal: Proposal) -> Thread:
    kept = list(thread.proposals)
    if len(kept) >= MOST_PROPOSALS:
        settled = [old for old in kept if old.status != "pending"]
        if not settled:
            raise Invalid(f"{MOST_PROPOSALS} proposals are waiting already")
        kept.remove(settled[0])
    return thread.counting(proposal.id)._replace(proposals=(*kept, proposal))


def pending_proposal(thread: Thread, proposal_id: str) -> Proposal:
    for proposal in thread.proposals:
        if proposal.id == proposal_id and proposal.status == "pending":
            return proposal
    raise NotFound(f"no proposal {proposal_id!r} is waiting; see `focusa proposal list`")
