"""Finds the reply in what a program printed between a message and its next prompt."""

import re

from focusa_wrap.context.wording import CLOSES

ROWS = 60


def reply_in(output: str, asked: str, columns: int, ends: str) -> str:
    """`columns` is 0 for a pipe. `ends` matches the first line that is no longer the reply."""
    lines = _as_displayed(output, columns) if columns else output.splitlines()
    if columns:
        lines = lines[_end_of_echo(lines, asked, ends) :]
    reply: list[str] = []
    for line in lines:
        prompt = re.match(ends, line)
        if prompt and reply:
            break
        # Through a pipe nothing is echoed, so the reply follows the prompt on its line.
        text = line[prompt.end() :] * (not columns) if prompt else line
        reply += [text.rstrip()] * bool(text.strip())
    return "\n".join(reply)


def _end_of_echo(lines: list[str], asked: str, prompt: str) -> int:
    """A terminal shows the message too: its last keys up to Enter, and perhaps all of it anew."""
    echo, seen, end = "".join(asked.split()), "", 1
    for number, line in enumerate(lines, 1):
        seen += "".join(line.split())
        if (
            line.strip()
            and seen.endswith(echo[-20:])
            and (re.match(prompt, line) or CLOSES in seen)
        ):
            end = number
    return end


def _as_displayed(output: str, columns: int) -> list[str]:
    import pyte  # only sessions of this kind need it

    screen = pyte.Screen(columns, ROWS)
    pyte.Stream(screen).feed(output)
    return list(screen.display)
