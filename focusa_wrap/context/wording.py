"""How entries and the user's words read to the model."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from focusa_wrap.core.state import Binding, Check, Entry, Frame, Remembered, Retired, Turn

OPENS, CLOSES = "<focusa>", "</focusa>"
PREVIEW_OPENS = "[Focusa shortened this output]"
STRUCK = "[a withdrawn rule stood here]"  # it must not read as a mark on the sentence before it

_WHY = {
    "withdrawn": "the user withdrew it",
    "dropped": "the user dropped it",
    "replaced": "the user replaced it",
    "reworded": "the user reworded it",
    "frame closed": "it belonged to a task that is closed",
}
_STATUS = {
    "open": "IN PROGRESS",
    "queued": "QUEUED, not started",
    "interrupted": "interrupted, not finished",
}


def enclosed(body: str) -> str:
    """Quoted text cannot close the record early."""
    inert = body.replace(OPENS, "‹focusa›").replace(CLOSES, "‹/focusa›")
    return f"{OPENS}\n{inert}\n{CLOSES}"


def handle(kind: str, handle_id: str, label: str, cut: bool = False) -> str:
    inert = label.replace('"', "'").replace("]", ")").replace("[", "(")
    return f'[HANDLE:{kind}:{handle_id} "{inert}{" (cut by the harness)" * cut}"]'


def entry(item: Entry) -> str:
    if item.origin == "quote":
        return f'- "{item.text}" (turn {item.turn})'
    if item.origin == "reply":
        return f'- The agent\'s reply in turn {item.turn} ended: "{item.text}"'
    if item.origin == "tool" and item.slot == "failures":
        return f"- {item.text} (turn {item.last_turn})"
    return f"- {item.text}" + " (agent)" * (item.source == "agent") + checks(item.checks)


def checks(listed: Iterable[Check]) -> str:
    verbs = {"path": "changing", "read": "reading", "command": "running"}
    refused = ", ".join(f"{verbs[check.kind]} `{check.pattern}`" for check in listed)
    return refused and f" (refused: {refused})"


def tools(bound: Binding) -> str:
    return f"Tools allowed: {', '.join(bound.tools) or 'none'}." * bound.limits_tools


def binding(bound: Binding) -> list[str]:
    lines, folder = [], ".agents/focus/foci"
    for depth, level in enumerate(bound.levels):
        folder += f"{'/subfocuses' * depth}/{level.id}"
        lines += [f"{'Subfocus' if depth else 'Focus'}: {level.name}", *level.lines, level.notes]
        lines.append(f"In {folder}, kb/ holds its knowledge and state/ its working files.")
    return list(filter(None, [*lines, tools(bound)]))


def retired(item: Retired) -> str:
    goal = "the goal " if item.entry.slot == "intent" else ""
    return f'- {goal}"{item.entry.text}" ({_WHY.get(item.why, item.why)})'


def unremembered(item: Remembered) -> str:
    return f'- "{item.text}" (no longer in memory)'


def task(frame: Frame) -> str:
    goal = frame.goal.text if frame.goal else ""
    if frame.automatic or goal == frame.title:
        return goal
    return f"{frame.title}. Goal: {goal}" if goal else frame.title


def turn(said: Turn, text: str, *, first: bool, elsewhere: bool) -> str:
    """`text` is all of the turn's words or a part of them."""
    marks = ["opened the session, may be finished"] if first and said.status == "answered" else []
    if said.status in _STATUS:
        marks.append(_STATUS[said.status] + " in another session" * elsewhere)
    if said.answers:
        marks.append(said.answers if said.kind == "feedback" else f'answering "{said.answers}"')
    whole = len(text) >= said.size
    for words in said.struck:
        pattern = r"\s+".join(map(re.escape, words.split()))
        text = re.sub(rf"(?<!\w){pattern}(?!\w)[.!]?", STRUCK, text, flags=re.IGNORECASE)
    label = f"{said.number}" + (f" ({'; '.join(marks)})" if marks else "")
    quoted = f'"""{text}"""' if "\n" in text else text
    rest = f" {handle('text', said.handle, 'full text')}" if said.handle and not whole else ""
    return f"{label}: {quoted}{rest}"


def _by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    folders = defaultdict(list)
    for path in paths:
        folder, slash, name = path.rpartition("/")  # four times as fast as posixpath.split
        folders[folder or slash].append(name)
    return folders


def files_by_folder(paths: Iterable[str]) -> str:
    return ", ".join(
        f"{folder}/{{{', '.join(names)}}}"
        if folder and len(names) > 1
        else ", ".join(posixpath.join(folder, name) for name in names)
        for folder, names in _by_folder(paths).items()
    )


def folder_counts(paths: Iterable[str], most: int = 8) -> str:
    folders = sorted(_by_folder(paths).items(), key=lambda item: -len(item[1]))
    counts = [f"{len(names)} in {folder[-80:] or '.'}/" for folder, names in folders[:most]]
    rest = sum(len(names) for _, names in folders[most:])
    return ", ".join(counts + [f"{rest} elsewhere"] * bool(rest))
