"""Above the panel, each real harness shows what it shows bare on a terminal of that size."""

import difflib
import json
import re

import pytest

from tests.rig.chat import Chat
from tests.rig.model import say
from tests.rig.waiting import until
from tests.rig.world import INTERACTIVE

HEIGHT = 4
RENDERERS = {
    "claude": "",
    "claude inline": "",
    "codex": "--no-daemon -c tui.show_tooltips=false",
    "codex inline": "--no-daemon -c tui.show_tooltips=false --no-alt-screen",
    "gemini": "",
    "gemini inline": "",
}
LINES = [f"line {number}" for number in range(40)]
# What differs between any two runs.
BY_CHANCE = re.compile(
    r"(✻ \w+ for|Worked for| *Tip:| Press Ctrl\+Z again|│.*\d(m?s|%)) .*|[0-9a-f]{8}-[0-9a-f-]{27}"
    r"|^ +(Executing Hooks?\b.*? +)?(?=\? for shortcuts)"  # Gemini may be suspended in that moment
)
EDITOR = r"""#!/bin/sh
printf '\033[?1049h\033[2J\033[Hsize %s\033[999;1Hlast row\033[2;1H' "$(stty size)"
until [ -e "$0.quit" ]; do sleep 0.05; done; printf '\033[?1049l'
for file; do :; done; printf 'from the editor' > "$file"
"""


def choose_renderer(world, inline):
    world.env["CLAUDE_CODE_NO_FLICKER"] = str(int(not inline))
    settings = world.home / ".gemini/settings.json"
    chosen = {"ui": {"useAlternateBuffer": not inline}, "hooksConfig": {"notifications": False}}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | chosen))


class Twins:
    """The harness wrapped and bare, each started on the last row of a full screen."""

    def __init__(self, world, renderer):
        self.world, self.renderer, self.harness = world, renderer, renderer.split()[0]
        choose_renderer(world, "inline" in renderer)
        editor = world.tmp / "editor"
        editor.write_text(EDITOR)
        editor.chmod(0o700)
        world.env |= {"VISUAL": str(editor), "EDITOR": str(editor)}
        world.store.mkdir()
        (world.store / "gemini-announced").touch()
        options, self.ready = INTERACTIVE[self.harness]
        command = " ".join([self.harness, *options, RENDERERS[renderer]]).strip()
        self.panes = []
        for wrap, rows in (("focusa wrap", 30), ("", 30 - HEIGHT)):
            pane = world.pane("env", "PS1=shell> ", f"W={wrap}", "bash", "--norc", size=(100, rows))
            pane.see("shell>")
            pane.type(f"seq 40; $W {command}\r")
            pane.see(self.ready)
            self.panes.append(pane)
        self.wrapped, self.bare = self.panes

    def suspend(self):
        for pane in self.panes:
            pane.press("C-z")
            if self.harness == "gemini":  # which wants it twice, in quick succession
                until(lambda pane=pane: pane.press("C-z") or has_shell(pane, 1), pane.screen)
            until(lambda pane=pane: has_shell(pane), pane.screen)

    def resize(self, columns, rows):
        self.wrapped.resize(columns, rows)
        self.bare.resize(columns, rows - HEIGHT)

    def redraw(self):
        """Gemini draws nothing for a change of height alone."""
        for pane in self.panes:
            pane.type("xyzzy")
            pane.see("xyzzy")
            pane.press("C-u")
            until(lambda pane=pane: "xyzzy" not in pane.screen(), pane.screen)

    def same(self, read):
        def difference():
            sides = ([BY_CHANCE.sub("", line) for line in read(p)] for p in reversed(self.panes))
            return "\n".join(difflib.unified_diff(*sides, "bare", "wrapped", lineterm=""))

        until(lambda: not difference(), difference)

    def same_screen(self):
        self.same(lambda pane: [*pane.screen().splitlines(), pane.ask("cursor_y")])
        self.wrapped.see_panel("FOCUS")
        until(lambda: not traces(self.wrapped), lambda: traces(self.wrapped))

    def same_history(self, last=0):
        self.same(lambda pane: "\n".join(pane.history()).rstrip().split("\n")[-last:])


def has_shell(pane, seconds=0):
    try:
        return until(lambda: pane.cursor_line().startswith("shell>"), timeout=seconds)
    except AssertionError:
        return False


def traces(pane):
    return [line for line in pane.history() if line.startswith("▌")]


def long_reply(twins):
    for pane in twins.panes:
        twins.world.model.will(say("\n\n".join([*LINES, "The end."])))
        pane.enter("hello", settle=True)
        pane.see("The end.")
    twins.same_screen()
    twins.same_history()


def suspend_and_resume(twins):
    twins.suspend()
    assert twins.wrapped.panel() == []
    twins.same_history()
    for pane in twins.panes:
        pane.enter("seq 50; fg")
        if twins.renderer == "gemini":  # which comes back to a blank screen
            until(lambda pane=pane: pane.ask("alternate_on") == "1")
        else:
            until(lambda pane=pane: not has_shell(pane) and twins.ready in pane.screen())
    twins.redraw()


def resizes(twins):
    for size in ((100, 28), (100, 20), (100, 36), (70, 36), (100, 30)):
        twins.resize(*size)
        twins.redraw()
        twins.same_screen()
        if size == (100, 36):  # a change of width wraps the panel too, which scrolls further
            twins.same_history()


def external_editor(twins):
    for pane in twins.panes:
        pane.press("C-g")
        pane.see("size 26 100")
    twins.same_screen()
    (twins.world.tmp / "editor.quit").touch()
    for pane in twins.panes:
        pane.see("from the editor")
        pane.press("C-u")
        until(lambda pane=pane: "from the editor" not in pane.cursor_line(), pane.screen)


def clear(twins):
    for pane in twins.panes:
        pane.enter("/clear", settle=True)
        until(lambda pane=pane: "The end." not in pane.screen(), pane.screen)


@pytest.mark.parametrize("renderer", RENDERERS)
def test_the_screen_and_the_scrollback_are_the_same_as_bare(real, renderer):
    twins = Twins(real, renderer)
    twins.same_screen()
    # Once something has been typed, Gemini takes Ctrl-Z for undo.
    opening = [long_reply, suspend_and_resume][:: -1 if twins.harness == "gemini" else 1]
    for step in (*opening, resizes, external_editor, clear):
        step(twins)
        twins.same_screen()

    for pane in twins.panes:
        pane.enter("/exit", settle=True)
        until(lambda pane=pane: has_shell(pane), pane.screen)
    twins.same_history(last=20)
    assert twins.wrapped.panel() == traces(twins.wrapped) == []
    assert twins.wrapped.ask("scroll_region_lower") == "29"


def test_a_short_terminal_gets_one_row_that_follows_the_state(real):
    chat = Chat(real, size=(80, 20))
    chat.ask("Hello.")
    real.focusa("frame", "push", "Ship the parser")
    chat.ask("Go on.")
    assert [chat.pane.see_panel("Ship the parser")] == chat.pane.panel()
