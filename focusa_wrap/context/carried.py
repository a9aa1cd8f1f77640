"""What of a state is to be found in a block that was made from it."""

import posixpath
import re

from focusa_wrap.context import wording
from focusa_wrap.core import stack
from focusa_wrap.core.state import Thread

_SLOTS = ("constraints", "decisions", "next_steps", "failures")


def found_in(block: str, thread: Thread) -> dict[str, list[str]]:
    thread = stack.as_resumed(thread)
    entries = [entry for frame in thread.stack for entry in frame.entries()]
    files = [entry.text for entry in entries if entry.slot == "artifacts"]
    files += [name for frame in thread.stack for name in frame.older_files]
    quoted = set(re.findall(r"(?m)^(\d+)(?::| \()", block))
    return {
        "goal": [thread.goal] * bool(thread.goal and thread.goal[:100] in block),
        **{
            slot: [e.text for e in entries if e.slot == slot and wording.entry(e) in block]
            for slot in _SLOTS
        },
        "remembered": [item.text for item in thread.remembered if item.text in block],
        "files": [name for name in dict.fromkeys(files) if posixpath.basename(name) in block],
        "turns": [f"t{turn.number}" for turn in thread.turns if str(turn.number) in quoted],
    }
