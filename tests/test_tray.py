import threading

import pytest

from focusa_wrap.surfaces import tray
from tests.rig.waiting import until


def test_the_four_states_look_different():
    states = [(s, False) for s in ("idle", "focused", "candidates", "error")] + [
        ("candidates", True)
    ]
    assert len({tray.picture(*state).tobytes() for state in states}) == len(states)
    middle = (tray.SIZE // 2,) * 2
    assert [tray.picture(s).getpixel(middle)[3] for s in ("idle", "focused")] == [0, 255]


@pytest.mark.usefixtures("here")
def test_the_icon_follows_the_thread_and_the_connection(world, server, monkeypatch):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    shown, ended = [()], threading.Event()
    threading.Thread(target=tray.keep_up, args=("", lambda *s: shown.append(s), ended)).start()
    try:
        until(lambda: shown[-1] == ("idle", "No task is open"))
        world.focusa("frame", "push", "Port refunds")
        until(lambda: shown[-1] == ("focused", "Port refunds"))
        for _ in range(2):
            world.focusa("intuition", "submit", "The build is slow")
        until(lambda: shown[-1][0] == "candidates")
        assert server.stop() == ""
        until(lambda: shown[-1][0] == "error")
    finally:
        ended.set()


def test_without_a_desktop_it_says_so(world):
    done = world.run("focusa", "tray")
    assert (done.returncode, "no desktop" in done.stderr) == (1, True)
