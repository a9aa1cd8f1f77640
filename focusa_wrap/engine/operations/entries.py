from focusa_wrap.context import intuition, wording
from focusa_wrap.core import checkpoint
from focusa_wrap.core import events as ev
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.errors import Invalid, Refused
from focusa_wrap.core.state import SLOTS, Thread
from focusa_wrap.engine.operations import Caller, Param, Result, checks, operation, shapes

LONGEST_AGENT_DECISION = 160
_EVERYDAY_NAMES = {
    "goal": "intent",
    "focus": "current_focus",
    "rule": "constraints",
    "file": "artifacts",
    "question": "open_questions",
    "next": "next_steps",
    "result": "recent_results",
}


def _slot(name: str) -> str:
    singular = name.lower().replace("-", "_").removesuffix("s")
    names = {slot: slot for slot in SLOTS} | _EVERYDAY_NAMES
    for known, slot in names.items():
        if known.removesuffix("s") == singular:
            return slot
    raise Invalid(f"no slot {name!r}; the slots are {', '.join(SLOTS)}")


@operation("state show", "read", Param("all", "flag", "Also what a full slot pushed out."))
def show(caller: Caller, all: bool = False) -> Result:
    """Show the current checkpoint, with each entry's id."""
    thread_id, thread = caller.read()
    frame = thread.frame
    slots = {
        slot: [shapes.of_entry(entry, frame.id) for entry in frame.slots[slot]] if frame else []
        for slot in SLOTS
    }
    slots["constraints"] = shapes.of_rules(thread.stack)
    return {
        "thread": thread_id or None,
        "frame": shapes.of_frame(frame) if frame else None,
        "slots": slots,
        "focus": shapes.of_declared(thread.declared),
        "transitions": list(filter(None, map(shapes.of_declared, thread.transitions))),
        "no_longer_applies": [
            shapes.of_entry(old.entry, old.frame) | {"why": old.why} for old in thread.retired
        ],
        **({"earlier": _pushed_out(caller, thread_id, thread)} if all else {}),
    }


def _pushed_out(caller: Caller, thread_id: str, thread: Thread) -> list[Result]:
    """Entries that were neither dropped nor rewound, and that are not shown already."""
    found: dict[str, ev.EntryAdded] = {}
    kinds = "kind IN ('EntryAdded', 'EntryEdited', 'EntryDropped', 'BranchAbandoned')"
    for event, _, _ in caller.store.records(thread_id, where=kinds):
        match event:
            case ev.EntryAdded(_, entry) if entry.slot not in ("intent", "current_focus"):
                found[entry.id] = event
            case ev.EntryEdited(entry_id, text) if entry_id in found:
                frame_id, entry = found[entry_id]
                found[entry_id] = ev.EntryAdded(frame_id, entry._replace(text=text))
            case ev.EntryDropped(entry_id):
                found.pop(entry_id, None)
            case ev.BranchAbandoned(turns):
                found = {k: added for k, added in found.items() if not added.entry.born_in(turns)}
    on_stack = {frame.id for frame in thread.stack}
    shown = {(e.slot, e.key) for f in thread.stack for e in f.slots["constraints"]}
    shown |= {(e.slot, e.key) for e in thread.frame.entries()} if thread.frame else set()
    latest = {(entry.slot, entry.key): (entry, frame_id) for frame_id, entry in found.values()}
    return [
        shapes.of_entry(entry, frame_id)
        for key, (entry, frame_id) in latest.items()
        if frame_id in on_stack and key not in shown
    ]


@operation("state explain", "read", Param("id", "optional"))
def explain(caller: Caller, id: str = "") -> Result:
    """Say where an entry came from; by default, the newest decision."""
    _, thread = caller.read()
    decisions = [entry.id for frame in thread.stack for entry in frame.slots["decisions"]]
    if not (id or decisions):
        return {"message": "No decision is recorded.", "entry": None}
    frame, entry = checkpoint.find(thread, id or max(decisions, key=lambda name: int(name[1:])))
    from focusa_wrap.engine.operations.lineage import tree_of  # `state add` must not pay for it

    node = tree_of(caller).nodes.get(f"t{entry.turn}")
    said = node.text if node else ""
    lines = [
        f"{entry.id}: {entry.text}",
        f"Source: {entry.source} ({entry.origin}), in {frame.id}.",
    ]
    lines += [f"In turn {entry.turn}, where the user said: {said}"] * bool(said)
    return {"message": "\n".join(lines), "entry": shapes.of_entry(entry, frame.id), "said": said}


@operation("state add", "command", Param("slot"), Param("text"), *checks.CHECKS)
def add(draft: Draft, slot: str, text: str, **denied: str) -> Result:
    """Add an entry to a slot: constraints, decisions, next_steps, intent, notes and so on."""
    slot = _slot(slot)
    if slot == "decisions" and draft.voice == "agent" and len(text) > LONGEST_AGENT_DECISION:
        raise Invalid(f"an agent's decision has at most {LONGEST_AGENT_DECISION} characters")
    listed = checks.parsed(text * (slot == "constraints"), draft.voice, **denied)
    if listed and slot != "constraints":
        raise Invalid("only a rule can have a check; add it to constraints")
    key = text * (slot == "artifacts")
    twin = draft.held(slot, checkpoint.same_words(text))
    if listed and twin and twin.source != "user":  # the user has made the agent's wording their own
        draft.emit(ev.EntryEdited(twin.id, text))
    entry = draft.add(slot, text, draft.voice, "command", key=key, checks=listed)
    intuition.contradiction(draft, entry)
    if slot == "constraints":
        draft.emit(ev.WishHeard(0, text))
    message = f"Added {entry.id} to {slot}{', pinned' * entry.pinned}: {entry.text}"
    message += wording.checks(entry.checks)
    return {"message": message, **shapes.of_entry(entry, draft.thread.active)}


def _changed(draft: Draft, verb: str, entry_id: str) -> Result:
    frame, entry = checkpoint.find(draft.thread, entry_id)
    return {"message": f"{verb} {entry.id}: {entry.text}", **shapes.of_entry(entry, frame.id)}


@operation("state edit", "command", Param("id", "optional"), Param("text", "optional"))
def edit(draft: Draft, id: str, text: str) -> Result:
    """Reword an entry. Without an ID, edit the panel's goal and steps in $EDITOR."""
    if not text:
        raise Invalid("give an entry's id and its new text")
    if draft.voice == "agent" and checkpoint.find(draft.thread, id)[1].checks:
        raise Refused("only the user can reword a rule that has a check")
    draft.emit(ev.EntryEdited(id, text))
    return _changed(draft, "Reworded", id)


@operation("state drop", "command", Param("id"))
def drop(draft: Draft, id: str) -> Result:
    """Drop an entry. The model is told that a dropped rule no longer applies."""
    result = _changed(draft, "Dropped", id)
    key = checkpoint.find(draft.thread, id)[1].key
    draft.emit(ev.EntryDropped(id, "dropped"))
    for frame in draft.thread.stack:  # a rule said twice must not live on in another frame
        for twin in frame.slots["constraints"]:
            if twin.key == key and result["slot"] == "constraints":
                draft.emit(ev.EntryDropped(twin.id, "dropped"))
    return result


@operation("state pin", "command", Param("id"))
def pin(draft: Draft, id: str) -> Result:
    """Keep an entry when its slot or the context block is full."""
    draft.emit(ev.EntryPinned(id, True))
    return _changed(draft, "Pinned", id)


@operation("state unpin", "command", Param("id"))
def unpin(draft: Draft, id: str) -> Result:
    """Let an entry give way again."""
    draft.emit(ev.EntryPinned(id, False))
    return _changed(draft, "Unpinned", id)
