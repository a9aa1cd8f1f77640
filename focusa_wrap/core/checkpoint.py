"""A frame's ten slots: how entries merge, give way to a cap, and retire."""

from focusa_wrap.core.errors import Invalid, NotFound
from focusa_wrap.core.state import SLOTS, Entry, Frame, Retired, Thread

MOST_PINNED = 1000
MOST_OLDER_FILES = 500
MOST_RETIRED = 40
# The rules that a session began with tend to be its most basic, so a full slot keeps those too.
FOUNDING = 10
BINDING = ("intent", "constraints", "decisions")


def same_words(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".!")


def find(thread: Thread, entry_id: str) -> tuple[Frame, Entry]:
    for frame in thread.frames.values():
        if frame.status != "completed":
            for entry in frame.entries():
                if entry.id == entry_id:
                    return frame, entry
    raise NotFound(f"no entry {entry_id!r} in an open frame; `focusa state show` lists the ids")


def binds(entry: Entry) -> bool:
    """Whether the model may go on obeying it unless told that it is gone."""
    return entry.slot in BINDING and entry.origin != "opening"


def add(thread: Thread, frame_id: str, entry: Entry) -> Thread:
    frame = thread.frames[frame_id]
    if frame.status == "completed":
        raise Invalid(f"frame {frame_id} is closed")
    held = frame.slots[entry.slot]
    twin = next((old for old in held if old.key == entry.key), None)
    if twin:
        entry = _merged(twin, entry)
        held = _put(held, twin, entry)
    elif SLOTS[entry.slot].cap == 1:
        if held and held[0].source == "user" and entry.source != "user" and not entry.news:
            return thread  # nothing but a command overrides the user's own
        if held and binds(held[0]):
            turn = 0 if entry.origin == "command" else entry.turn
            thread = retire(thread, Retired(held[0], frame.id, "replaced", turn, entry.news))
        held = (entry,)
    else:
        held = (*held, entry)
    if sum(old.pinned for old in held) > MOST_PINNED:
        raise Invalid(f"{entry.slot} already holds {MOST_PINNED} pinned entries; drop one first")
    if binds(entry):
        still_retired = tuple(r for r in thread.retired if r.entry.key != entry.key)
        thread = thread._replace(retired=still_retired)
    frame = frame._replace(anchor=max(frame.anchor, entry.last_turn))
    return _store_capped(thread.counting(entry.id), frame, entry, held)


def _merged(old: Entry, new: Entry) -> Entry:
    keeps_voice = old.origin == "command" or (old.source == "user" and new.source != "user")
    still_changed = new.origin == "read" and old.origin == "changed"
    kept = old if keeps_voice or still_changed else new
    return kept._replace(
        id=old.id,
        turn=old.turn,
        last_turn=new.last_turn,
        pinned=old.pinned or new.pinned,
        checks=tuple(dict.fromkeys(old.checks + new.checks)),
        times=max(old.times, new.times),
        news=max(old.news, new.news),
    )


def _put(held: tuple[Entry, ...], old: Entry, new: Entry) -> tuple[Entry, ...]:
    if old.slot in ("artifacts", "failures", "recent_results"):  # these are ordered by recency
        return (*(entry for entry in held if entry is not old), new)
    return tuple(new if entry is old else entry for entry in held)


def _store_capped(thread: Thread, frame: Frame, new: Entry, held: tuple[Entry, ...]) -> Thread:
    older = frame.older_files
    if new.slot == "artifacts" and new.text in older:
        if older[new.text] == "changed" and new.origin == "read":
            held = _put(held, new, new._replace(origin="changed"))
        older = {path: how for path, how in older.items() if path != new.text}
    victim = _least_needed(held[:-1]) if len(held) > SLOTS[new.slot].cap else None
    if victim:
        held = tuple(entry for entry in held if entry is not victim)
        if new.slot == "artifacts":
            older = {**older, victim.text: victim.origin}
            if len(older) > MOST_OLDER_FILES:
                del older[min(older, key=lambda path: older[path] != "read")]
                frame = frame._replace(lost_files=frame.lost_files + 1)
        elif victim.source == "user":
            thread = thread._replace(evicted=thread.evicted + 1)
    return _with_slot(thread, frame._replace(older_files=older), new.slot, held)


def _least_needed(held: tuple[Entry, ...]) -> Entry | None:
    """Pinned entries never give way, so pins can take a slot past its cap."""
    loose = [entry for entry in held if not (entry.pinned or entry.checks)]
    minor = [entry for entry in loose if entry.origin == "read"]
    minor = minor or [entry for entry in loose if entry.source != "user"]
    if minor:
        return minor[0]
    if len(loose) <= FOUNDING and held[0].slot in BINDING:
        return None
    return loose[FOUNDING if held[0].slot in BINDING else 0] if loose else None


def _with_slot(thread: Thread, frame: Frame, slot: str, held: tuple[Entry, ...]) -> Thread:
    slots = {**frame.slots, slot: held}
    return thread.with_frame(frame._replace(slots=slots, revision=frame.revision + 1))


def edit(thread: Thread, entry_id: str, text: str, news: int) -> Thread:
    frame, old = find(thread, entry_id)
    held = frame.slots[old.slot]
    key = same_words(text)
    if twin := next((other for other in held if other.key == key and other is not old), None):
        raise Invalid(f"{twin.id} already says that")
    if binds(old) and key != old.key:
        thread = retire(thread, Retired(old, frame.id, "reworded", 0, news))
    thread = thread._replace(retired=tuple(r for r in thread.retired if r.entry.key != key))
    new = old._replace(text=text, key=key, source="user", origin="command", news=news)
    return _with_slot(thread, frame, old.slot, _put(held, old, new))


def pin(thread: Thread, entry_id: str, pinned: bool) -> Thread:
    frame, old = find(thread, entry_id)
    held = tuple(e._replace(pinned=pinned) if e is old else e for e in frame.slots[old.slot])
    return _with_slot(thread, frame, old.slot, held)


def drop(thread: Thread, entry_id: str, why: str, turn: int, news: int) -> Thread:
    frame, old = find(thread, entry_id)
    if binds(old):
        thread = retire(thread, Retired(old, frame.id, why, turn, news))
    held = tuple(entry for entry in frame.slots[old.slot] if entry is not old)
    return _with_slot(thread, frame, old.slot, held)


def retire(thread: Thread, retired: Retired) -> Thread:
    """List it as no longer applying, and strike it from the words in which the user said it."""
    words = retired.entry.key
    turns = tuple(
        turn._replace(struck=(*turn.struck, words))
        if turn.number != retired.turn and words in same_words(f"{turn.text}\n{turn.gist}")
        else turn
        for turn in thread.turns
    )
    others = (old for old in thread.retired if old.entry.key != words)
    return thread._replace(turns=turns, retired=(*others, retired)[-MOST_RETIRED:])
