"""The user's turns.

The log holds the whole tree. The state holds its head, and as much of the live branch as a block
could use: the newest turns, the first, and those most likely to stand.
"""

from collections.abc import Callable, Collection

from focusa_wrap.core import checkpoint
from focusa_wrap.core.state import UNEXAMINED, Entry, Thread, Turn

MOST_TURNS = 160
MOST_CHARACTERS = 60_000
RECENT = 20
UNTITLED = "Session"


def start(thread: Thread, turn: Turn) -> Thread:
    turns = [*thread.turns, turn]
    size = sum(len(each.text) for each in turns)
    forgotten = thread.forgotten_turns
    if size > MOST_CHARACTERS:  # a block would show only the gist of these anyway
        turns[:-3] = [t._replace(text=t.gist) if t.gist else t for t in turns[:-3]]
        size = sum(len(each.text) for each in turns)
    while len(turns) > MOST_TURNS or (size > MOST_CHARACTERS and len(turns) > RECENT + 1):
        least = min(turns[1:-RECENT], key=lambda t: 5 if t.worth == UNEXAMINED else t.worth)
        turns.remove(least)
        size -= len(least.text)
        forgotten += 1
    thread = thread.counting(f"t{turn.number}")._replace(said=thread.said + turn.weight)
    return thread._replace(turns=tuple(turns), head=turn.number, forgotten_turns=forgotten)


def change(thread: Thread, numbers: Collection[int], how: Callable[[Turn], Turn]) -> Thread:
    return thread._replace(turns=tuple(how(t) if t.number in numbers else t for t in thread.turns))


def abandon(thread: Thread, numbers: Collection[int]) -> Thread:
    """Undo what these turns did."""

    def gone(entry: Entry) -> bool:
        return entry.born_in(numbers)

    for frame in thread.frames.values():
        slots = {slot: tuple(e for e in held if not gone(e)) for slot, held in frame.slots.items()}
        title = UNTITLED if frame.automatic and not slots["intent"] else frame.title
        thread = thread.with_frame(frame._replace(slots=slots, title=title))

    revived = [r for r in thread.retired if r.turn in numbers and not gone(r.entry)]
    retired = tuple(r for r in thread.retired if r.turn not in numbers and not gone(r.entry))
    keys = {r.entry.key for r in revived}
    turns = tuple(
        turn._replace(struck=tuple(words for words in turn.struck if words not in keys))
        for turn in thread.turns
        if turn.number not in numbers
    )
    thread = thread._replace(turns=turns, retired=retired, head=turns[-1].number if turns else 0)
    thread = thread._replace(
        handles=tuple(h for h in thread.handles if h.pinned or h.turn not in numbers)
    )
    for back in revived:
        home = thread.frames.get(back.frame)
        if home and home.status != "completed":
            thread = checkpoint.add(thread, home.id, back.entry)
    # A rewind shows only after the prompt that follows it, which was read in the wrong light.
    later = [turn.number for turn in turns if turn.number > max(numbers)]
    return change(thread, later, lambda turn: turn._replace(worth=UNEXAMINED, answers=""))
