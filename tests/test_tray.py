import shutil
import subprocess
import threading
from contextlib import ExitStack

import pytest
from PIL import ImageGrab

from focusa_wrap.surfaces.tray import icon, pictures
from tests.conftest import needs
from tests.rig.processes import descendants, wait_until_gone
from tests.rig.waiting import until


def test_the_four_states_look_different():
    states = [(s, False) for s in ("idle", "focused", "candidates", "error")] + [
        ("candidates", True)
    ]
    assert len({pictures.picture(*state).tobytes() for state in states}) == len(states)
    middle = (pictures.SIZE // 2,) * 2
    assert [pictures.picture(s).getpixel(middle)[3] for s in ("idle", "focused")] == [0, 255]


@pytest.mark.usefixtures("here")
def test_the_icon_follows_the_thread_and_the_connection(world, server, monkeypatch):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    shown, ended = [()], threading.Event()
    threading.Thread(target=icon.keep_up, args=("", lambda *s: shown.append(s), ended)).start()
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


def test_on_x11_it_waits_for_a_tray_shows_its_state_and_opens_the_page(world):
    needs("Xvfb, trayer and xdotool", all(map(shutil.which, ("Xvfb", "trayer", "xdotool"))))
    opener, opened = world.tmp / "open", world.tmp / "opened"
    opener.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    opener.chmod(0o700)
    env = world.env | {"BROWSER": str(opener), "FOCUSA_BIND": "0", "PYSTRAY_BACKEND": "xorg"}
    with ExitStack() as stack:

        def start(command, **options):
            started = subprocess.Popen(
                command.split(), env=env, cwd=world.project, text=True, **options
            )
            stack.enter_context(started)
            stack.callback(started.terminate)
            return started

        screen = start("Xvfb -displayfd 1 -noreset", stdout=subprocess.PIPE)
        env["DISPLAY"] = display = f":{screen.stdout.readline().strip()}"
        tray = start("focusa tray", stderr=subprocess.PIPE)
        assert "no tray yet" in tray.stderr.readline()
        start("trayer --edge top --align left --widthtype request --height 32")

        def middle():
            return ImageGrab.grab(xdisplay=display).getpixel((14, 16))

        until(lambda: middle() == pictures.LIGHT, middle)
        world.focusa("frame", "push", "日本語")
        until(lambda: middle() == pictures.NAVY, middle)
        world.run("xdotool", "mousemove", "14", "16", "click", "1", env=env)
        until(lambda: opened.exists() and "#ticket=" in opened.read_text())
        servers = descendants(tray.pid)
        tray.terminate()
        assert (tray.stderr.read(), tray.wait()) == ("", 0)
        wait_until_gone(servers)
