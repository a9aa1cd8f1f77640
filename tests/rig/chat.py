"""Driving an interactive Claude Code, and reading what its model was sent."""

import html
import re

from tests.rig.model import say
from tests.rig.waiting import until

_COMPACT = {
    "claude": ("/compact", "Compacted"),
    "codex": ("/compact", "Context compacted"),
    "gemini": ("/compress", "Chat history compressed"),
}


class Chat:
    def __init__(self, world, *args, wrap=(), harness="claude", **pane_options):
        self.harness = harness
        self.world, self.model = world, world.model
        self.pane = world.interactive(*args, wrap=wrap, harness=harness, **pane_options)
        self._replies = 0

    def wait_until_idle(self):
        busy = ("esc to interrupt", "esc to cancel", "Compacting", "Compressing")
        until(lambda: not any(sign in self.pane.screen() for sign in busy), self.pane.screen)

    def submit(self, text):
        """Codex and Gemini take an Enter that follows text too closely for part of a paste."""
        self.pane.enter(text, settle=self.harness != "claude")

    def ask(self, prompt, *steps, paste=""):
        """One whole turn. Gives the last request of it."""
        self._replies += 1
        reply = f"Reply {id(self) % 1000}-{self._replies}."
        self.model.will(*steps, say(reply, tokens=30_000))  # Gemini compresses only what is large
        if paste:
            self.pane.paste(paste)
            self.pane.see("Pasted ")
        self.submit(prompt)
        self.pane.see(reply)
        self.wait_until_idle()
        return self.model.last()

    def command(self, typed, shows):
        self.submit(typed)
        self.pane.see(shows)

    def begin_compaction(self):
        before = len(self.model.seen("compaction"))
        self.submit(_COMPACT[self.harness][0])
        until(lambda: len(self.model.seen("compaction")) > before, self.pane.screen)

    def compact(self):
        self.begin_compaction()
        self.pane.see(_COMPACT[self.harness][1])
        self.wait_until_idle()

    def rewind_last(self, prompt):
        pane = self.pane
        if self.harness == "codex":
            pane.press("Escape")
            pane.see("esc again")
            pane.press("Escape")
            pane.see("↵ rewind")
            pane.press("Enter")
            pane.see("Conversation reverted")
        else:
            here = {"claude": "❯ (current)", "gemini": "● Stay at current"}[self.harness]
            self.command("/rewind", shows=here)
            pane.press("Up")
            until(lambda: here not in pane.screen(), pane.screen)
            pane.press("Enter")
            option = "Restore conversation" if self.harness == "claude" else "Rewind conversation"
            pane.choose(option)
            until(lambda: option not in pane.screen(), pane.screen)
        # The prompt comes back into the input box some time after the dialog has gone.
        until(lambda: prompt in pane.cursor_line(), pane.screen)
        pane.press("C-u")
        until(lambda: prompt not in pane.screen(), pane.screen)

    def quit(self):
        self.submit("/exit")
        assert self.pane.exit_status() == 0


def blocks(request):
    return re.findall(r"<focusa>.*?</focusa>", html.unescape(request.text), re.DOTALL)


def the_block(request):
    (block,) = blocks(request)
    return block


def section(block, heading):
    found = re.search(rf"^## {heading}.*\n((?:.+\n)+)", block, re.MULTILINE)
    return found[1] if found else ""
