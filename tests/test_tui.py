"""The TUI at 80x24, through textual's pilot, and in tmux."""

import asyncio

import pytest

from focusa_wrap.surfaces.tui.app import Focusa
from focusa_wrap.surfaces.tui.views import VIEWS
from tests.rig.pilot import Driver
from tests.rig.session import perform
from tests.rig.story import MARKUP, story

pytestmark = pytest.mark.usefixtures("here")

SHOWS = {
    "Focus State": "Never change the public API.",
    "Focus Stack": "3 turns and 1 compaction",
    "Lineage": "Round half to even.",
    "References": "Here is the trace",
    "Gate": "The same failure 3 times",
    "Intuition": "A command failed: `pytest`",
    "Constitution": "claude has no constitution",
    "Autonomy": "1 of 10 tasks",
    "Metrics": "2,600 tokens in, 130 out",
    "Cache": "900 of 2,600 input tokens",
    "Contribution": "Port the refunds endpoint",
    "Export": "long_horizon",
    "Agents": "stand-in-1",
    "Events": "SessionClosed",
}


def drive(script):
    async def run():
        async with Focusa().run_test(size=(80, 24)) as pilot:
            await script(Driver(pilot))

    asyncio.run(run())


@pytest.fixture(params=["local", "remote"])
def either(request, monkeypatch):
    for name, value in (
        request.getfixturevalue("server").env.items() if request.param == "remote" else ()
    ):
        monkeypatch.setenv(name, value)
    return request.param


def test_each_view_shows_the_session_and_changes_nothing(world, either):
    story(world)
    before = world.json("events", "--limit", "1")

    async def script(tui):
        await tui.see(f"● {either}", "level 0", "friction 0.00")
        for view in VIEWS:
            await tui.see(SHOWS[view.name])
            await tui.press("right", "enter")
            await tui.see("Esc back ─")
            await tui.press("escape", "left", "down")

    drive(script)
    assert world.json("events", "--limit", "1") == before


def test_an_empty_view_says_how_it_gets_filled(world):
    async def script(tui):
        for view in VIEWS:
            await tui.see("Nothing yet.", view.filled_by[:30])
            await tui.press("enter", "y", "down")

    drive(script)


def test_a_frame_from_another_process_appears_as_text(world, either):
    async def script(tui):
        await tui.see("no frame")
        world.focusa("frame", "push", f"{MARKUP}\x1b[2J")
        for _ in range(2):
            await tui.see(MARKUP[:44])
            await tui.press("down")
        await tui.press("t")
        await tui.see("Threads", "<img src=x")

    drive(script)


def test_search_diff_copy_and_help(world):
    story(world)

    async def script(tui):
        await tui.press("down", "down")
        await tui.see("Round half to even.")
        await tui.press("slash", *"public")
        await tui.see("1 row found.", without="Round half")
        await tui.press("enter", "y")
        assert tui.app.clipboard == "Port the refunds endpoint. Never change the public API."
        await tui.press("d")
        await tui.see("+ c1   constraints: Never change the public API.")
        await tui.press("escape", "escape", "slash", *"compaction", "enter", "enter")
        await tui.see("After compaction 1 (auto)")
        await tui.press("escape", "question_mark")
        await tui.see("Choose a thread")

    drive(script)


def test_older_rows_and_other_threads_are_a_key_away(world):
    imported = story(world)
    world.focusa("thread", "new", "second")
    for number in range(120):
        perform(world.project, "state add", slot="note", text=f"Note {number}.")

    async def script(tui):
        await tui.press("end")
        await tui.see("Note 119.")
        await tui.press("right", "end")
        await tui.see("Enter shows older ones")
        await tui.press("enter")
        await tui.see(without="Enter shows older ones")
        await tui.press("end")
        await tui.see("ThreadStarted")
        await tui.press("left", "home", "t")
        await tui.see("Whichever is current")
        await tui.press("down", "down", "enter")
        await tui.see("Never change the public API.", without="Note 119")
        world.focusa("thread", "delete", imported)
        await tui.see("That thread is gone", "no frame")

    drive(script)


def test_it_waits_out_a_server_that_goes_away(world, start_server, monkeypatch):
    first = start_server()
    for name, value in first.env.items():
        monkeypatch.setenv(name, value)

    async def script(tui):
        await tui.see("● remote")
        assert first.stop() == ""
        await tui.see("○ offline")
        world.focusa("frame", "push", "Meanwhile")
        start_server(port=first.port)
        await tui.see("● remote", "Meanwhile")

    drive(script)


def test_in_a_real_terminal_it_draws_and_quits(world, tmux):
    story(world)
    pane = world.pane("sh", "-c", "focusa tui; echo ended with $?; cat")
    pane.see("Never change the public API.")
    pane.type("/squash")
    pane.see("0 rows found")
    pane.press("Escape")
    pane.see("First request")
    pane.press("q")
    pane.see("ended with 0")
    assert "needs a terminal" in world.run("focusa", "tui").stderr
