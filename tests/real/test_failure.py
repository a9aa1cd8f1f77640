"""Whatever breaks, the harness finishes its work and the user gets one line that says why."""

import os
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from signal import SIGKILL, SIGSTOP

import psutil
import pytest

from tests.conftest import needs_mounts
from tests.rig.chat import Chat, the_block
from tests.rig.model import FULL_WINDOW, say, shell
from tests.rig.processes import descendants, engine_under, wait_until_gone
from tests.rig.waiting import until
from tests.rig.world import ALLOWED


def assert_works_with_one_line(world, cause, *prefix, env=None):
    world.model.will(shell("echo x > proof"), shell("true", tokens=FULL_WINDOW), say("Finished."))
    done = world.run(*prefix, "focusa", "wrap", "claude", *ALLOWED, "-p", stdin="Work.", env=env)
    assert (done.returncode, done.stdout) == (0, "Finished.\n")
    assert (world.project / "proof").exists()
    (line,) = done.stderr.splitlines()
    assert line.startswith("focusa: ")
    assert cause in line


def broken_module(world, name):
    (world.tmp / f"{name}.py").write_text("raise ImportError('broken on purpose')")
    return {"PYTHONPATH": str(world.tmp)}


def test_the_supervisor_cannot_start(real):
    assert_works_with_one_line(real, "broken on purpose", env=broken_module(real, "socket"))


def test_there_is_no_pty_to_be_had(real):
    real.env |= broken_module(real, "ptyprocess")
    chat = Chat(real)
    chat.ask("Hello.")
    chat.quit()
    chat.pane.see("broken on purpose")


def test_the_engine_cannot_start(real):
    assert_works_with_one_line(real, "broken on purpose", env=broken_module(real, "sqlite3"))


def test_the_config_is_broken(real):
    real.store.mkdir()
    (real.store / "config.toml").write_text("[context\n")
    assert_works_with_one_line(real, "config.toml")
    assert "Work." in the_block(real.model.last())


def test_the_store_is_corrupt(real):
    real.focusa("frame", "push", "Precious")
    database = real.store / "focusa.db"
    database.write_bytes(damaged := b"garbage" * 20 + database.read_bytes()[140:])
    assert_works_with_one_line(real, "corrupt")
    assert database.read_bytes() == damaged
    assert real.run("focusa", "status").returncode == 4


def test_the_store_is_locked_and_the_resumed_session_catches_up(real):
    real.focusa("status")
    with closing(sqlite3.connect(real.store / "focusa.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert_works_with_one_line(real, "locked")
    real.headless("Go on.", "-c")
    assert "Work." in the_block(real.model.last())


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("Read-only", 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0"'),
        (
            "read-only",
            'mount --bind "$0/focusa.db" "$0/focusa.db" && mount -o remount,bind,ro "$0/focusa.db"',
        ),
        ("No space", 'mount -t tmpfs -o size=4k none "$0" && head -c 4096 /dev/zero > "$0/x"'),
        ("full", 'mount -t tmpfs -o size=200k none "$0"'),
    ],
)
def test_the_store_is_read_only_or_full(real, cause, spoil):
    needs_mounts()
    real.focusa("frame", "push", "Precious")
    script = f'{spoil} && exec "$@"'
    assert_works_with_one_line(real, cause, "unshare", "-rm", "sh", "-c", script, real.store)
    assert real.json("status")["goal"] == "Precious"


@pytest.mark.parametrize(("number", "cause"), [(SIGKILL, "killed"), (SIGSTOP, "deadline")])
def test_a_headless_engine_is_killed_or_hangs(real, number, cause):
    real.env["FOCUSA_ENGINE_DEADLINE_MS"] = "1500"
    real.model.will(shell("true", hold=(held := threading.Event())))
    with ThreadPoolExecutor() as pool:
        run = pool.submit(assert_works_with_one_line, real, cause)
        real.model.wait_for("Work.")
        engine_under(os.getpid()).send_signal(number)
        held.set()
        run.result()
    assert "proof" in the_block(real.model.last())
    assert cause in real.json("status")["degraded"][0]["detail"]


def test_what_a_hung_engine_missed_comes_from_the_transcript(real):
    real.env["FOCUSA_ENGINE_DEADLINE_MS"] = "1500"
    chat = Chat(real)
    chat.ask("Hello.")
    engine_under(chat.pane.ask("pane_pid")).suspend()
    chat.ask("Never use floats.")
    block = the_block(chat.ask("Go on.", shell("true", tokens=FULL_WINDOW)))
    assert '- "Never use floats."' in block
    assert chat.pane.screen().count("Focusa: the engine missed its deadline") == 1
    assert "error" not in chat.pane.screen().lower()


def test_killing_the_supervisor_leaves_nothing_even_with_the_engine_hung(real):
    chat = Chat(real)
    chat.ask("Never use floats.")
    engine = engine_under(chat.pane.ask("pane_pid"))
    family = descendants(engine.ppid())
    until(lambda: real.texts("constraints"))
    engine.suspend()
    until(
        lambda: all(psutil.Process(thread.id).status() == "stopped" for thread in engine.threads())
    )
    engine.parent().kill()
    wait_until_gone(family)
    assert not real.json("status")["sessions"][0]["live"]
    assert "floats" in the_block(Chat(real, "-c").ask("Go on.", shell("true", tokens=FULL_WINDOW)))


def test_a_caller_without_the_token_gets_nothing_and_holds_nothing_up(real):
    chat = Chat(real)
    (address,) = real.store.glob("runs/*/address")
    port = int(address.read_text().split()[0])
    with (
        socket.create_connection(("127.0.0.1", port)),
        socket.create_connection(("127.0.0.1", port)) as caller,
    ):
        caller.sendall(b"POST / HTTP/1.1\r\nX-Focusa-Token: guess\r\nContent-Length: 2\r\n\r\n{}")
        assert caller.recv(99).startswith(b"HTTP/1.1 403")
        chat.ask("Never use floats.")
    chat.quit()
    assert real.json("status")["degraded"] == []
