"""A wrapped program must behave as it does bare. Where it can, a test runs both and compares."""

import hashlib
import itertools
import os
import signal
import socket
import subprocess
import sys
import termios
import threading

import pexpect
import pytest
from hypothesis import given
from hypothesis import strategies as st

from focusa_wrap.terminal.modes import Modes
from focusa_wrap.terminal.process import restore_signals
from tests.rig.processes import descendants, engine_under, wait_until_gone
from tests.rig.waiting import until

RAW = "import os, sys, tty, signal; tty.setraw(0); "


@pytest.fixture
def harness(world):
    """Makes a Python program that Focusa takes for Claude Code."""

    def make(source):
        path = world.tmp / "claude"
        path.write_text(f"#!{sys.executable} -S\n{source}")
        path.chmod(0o700)
        return str(path)

    return make


def on_terminal(world, *argv):
    child = pexpect.spawn(
        argv[0],
        list(argv[1:]),
        env=world.env,
        cwd=world.project,
        dimensions=(31, 97),
        preexec_fn=restore_signals,
    )
    child.delaybeforesend = None
    return child


def outcome(world, argv, terminal):
    if not terminal:
        done = world.run(*argv, stdin="piped in")
        return done.stdout, done.stderr, done.returncode
    child = on_terminal(world, *argv)
    output = child.read()
    child.close()
    return output, child.exitstatus, child.signalstatus


@pytest.mark.parametrize("terminal", [True, False])
@pytest.mark.parametrize(
    "ending",
    ["exit 0", "exit 42", "kill -TERM $$", "kill -KILL $$", "kill -INT $$", "kill -PIPE $$"],
)
def test_arguments_environment_descriptors_and_ending(world, terminal, ending):
    program = world.tmp / "claude"
    program.write_text(
        """#!/bin/sh
        case $1 in --mcp-config=*) shift 3;; esac
        printf '[%s]' "$@"; env | grep -v -e ^FOCUSA_RUN= -e ^_= | sort
        cat <&7; echo to-stderr >&2
        if [ -t 0 ]; then stty -a; else cat; fi
        """
        + ending
    )
    program.chmod(0o700)
    del world.env["LANG"]  # Python then sets LC_CTYPE for itself
    arguments = [str(program), "--thread", "", "a b", "--", "ü\n"]
    shell = ["sh", "-c", 'echo seven > 7; exec "$@" 7< 7 2> errors', "sh"]
    bare = outcome(world, [*shell, *arguments], terminal)
    assert outcome(world, [*shell, "focusa", "wrap", "--no-panel", *arguments], terminal) == bare
    assert (world.project / "errors").read_text() == "to-stderr\n"


def test_a_missing_harness_exits_as_a_shell_would(world):
    for name in ("absent", "/absent/claude"):
        done = world.run("focusa", "wrap", name)
        assert (done.returncode, done.stderr) == (127, f"focusa: {name}: command not found\n")


def test_a_megabyte_paste_passes_unchanged_while_it_is_echoed(world, harness):
    paste = ("\x1b[200~" + "中文🙂\x03\x1a\r" * 80_000 + "\x1b[201~").encode()
    echo = f"os.write(1, b'ready'); left = {len(paste)}\nwhile left:\n"
    echo += " data = os.read(0, 4097); left -= len(data)\n"
    echo += " sys.stdout.buffer.write(data); sys.stdout.flush()"
    child = on_terminal(world, "focusa", "wrap", "--no-panel", harness(RAW + echo))
    child.expect("ready")
    with open(child.child_fd, "wb", closefd=False) as keyboard:
        typist = threading.Thread(target=lambda: (keyboard.write(paste), keyboard.flush()))
        typist.start()
        echoed = b""
        while len(echoed) < len(paste):
            echoed += child.read_nonblocking(2**16, 20)
        typist.join()
    assert hashlib.sha256(echoed).digest() == hashlib.sha256(paste).digest()


def test_half_a_character_is_passed_on_at_once(world, harness):
    source = RAW + "os.write(1, b'ready')\nwhile True: os.write(1, b'<%b>' % os.read(0, 9))"
    child = on_terminal(world, "focusa", "wrap", harness(source))
    child.expect("ready")
    for half in ("中".encode()[:2], "中".encode()[2:]):
        child.send(half)
        child.expect_exact(b"<%b>" % half)
    child.close(force=True)


def test_a_terminal_query_gets_the_terminals_answer(world, tmux, harness):
    source = RAW + r"os.write(1, b'\x1b[5;9H\x1b[6n'); print('answer', os.read(0, 99))"
    world.pane("focusa", "wrap", harness(source)).see(r"answer b'\x1b[5;9R'")


REPORTER = """import os, signal
def report(number, _):
    os.write(1, b"got %d %r\\n" % (number, os.isatty(1) and tuple(os.get_terminal_size())))
for number in (signal.SIGINT, signal.SIGWINCH, signal.SIGUSR1): signal.signal(number, report)
signal.signal(signal.SIGTERM, lambda *_: os._exit(7))
os.write(1, b"ready\\n")
while True: signal.pause()
"""


def test_resize_reaches_the_harness(world, harness):
    child = on_terminal(world, "focusa", "wrap", harness(REPORTER))
    child.expect("ready")
    child.setwinsize(50, 133)
    child.expect_exact(f"got {signal.SIGWINCH:d} (133, 46)")
    child.close(force=True)


@pytest.mark.parametrize("mode", [[], ["-p"]])
def test_ctrl_c_and_signals_arrive_once_each(world, harness, mode):
    child = on_terminal(world, "focusa", "wrap", harness(REPORTER), *mode)
    child.expect("ready")
    for send in (child.sendintr, lambda: child.kill(signal.SIGINT)):
        send()
        child.expect("got 2 ")
        child.kill(signal.SIGUSR1)
        assert child.expect(["got 2 ", f"got {signal.SIGUSR1:d} "]) == 1
    child.kill(signal.SIGTERM)
    child.expect(pexpect.EOF)
    child.close()
    assert child.exitstatus == 7


@pytest.mark.parametrize("mode", [[], ["-p"]])
@pytest.mark.parametrize("ending", ["hang up", signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_no_process_port_or_file_is_left_however_it_ends(world, harness, mode, ending):
    child = on_terminal(world, "focusa", "wrap", harness(REPORTER), *mode)
    child.expect("ready")
    family = until(
        lambda: (found := descendants(child.pid)) and len(found) == 3 - len(mode) and found
    )
    (address,) = world.store.glob("runs/*/address")
    port = int(address.read_text().split()[0])
    if ending == "hang up":
        child.ptyproc.fileobj.close()
    else:
        os.kill(child.pid, ending)
    wait_until_gone(family)
    os.waitpid(child.pid, 0)
    child.ptyproc.terminated = True
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
    world.run("focusa", "wrap", harness(""))  # clears up after one that could not
    assert list((world.store / "runs").iterdir()) == []


MODES = r"os.write(1, b'\x1b[?1049h\x1b[?1000;1006h\x1b[?2004h\x1b[?25l\x1b[>5u\x1b[>4;2mready'); "


def test_a_killed_harness_leaves_the_terminal_as_it_was(world, harness):
    program = harness(RAW + MODES + "os.kill(os.getpid(), 9)")
    child = on_terminal(world, "sh", "-c", f"stty -g; focusa wrap {program}; echo; stty -g")
    before, *during, after = child.read().splitlines()
    assert before == after
    for reset in (b"[?1049l", b"[?1000l", b"[?1006l", b"[?2004l", b"[?25h", b"[<1u", b"[>4m"):
        assert reset in b"".join(during)


@pytest.mark.parametrize(
    "ending", ["exit", "crash", signal.SIGINT, signal.SIGHUP, signal.SIGTERM, signal.SIGKILL]
)
def test_the_terminals_settings_and_blocking_come_back_however_it_ends(world, harness, ending):
    source = RAW + "signal.signal(2, signal.SIG_DFL); os.set_blocking(0, False); import select; "
    source += "os.write(1, b'ready'); select.select([0], [], []); "
    source += "sys.exit() if os.read(0, 1) == b'e' else os.kill(os.getpid(), 9)"
    keyboard, terminal = os.openpty()
    before = termios.tcgetattr(terminal)
    with subprocess.Popen(
        ["focusa", "wrap", "--no-panel", harness(source)],
        stdin=terminal,
        stdout=terminal,
        env=world.env,
        cwd=world.project,
        start_new_session=True,
    ) as wrap:
        assert os.read(keyboard, 99) == b"ready"
        assert termios.tcgetattr(terminal) != before
        engine = engine_under(wrap.pid)
        if isinstance(ending, str):
            os.write(keyboard, ending[0].encode())
        else:
            wrap.send_signal(ending)
    wait_until_gone([engine])
    assert termios.tcgetattr(terminal) == before
    assert os.get_blocking(terminal)
    os.close(keyboard)
    os.close(terminal)


def test_a_killed_supervisor_leaves_the_terminal_as_it_was(world, harness):
    program = harness(RAW + MODES + "os.read(0, 1); os.write(1, b'!'); signal.pause()")
    child = on_terminal(world, "sh", "-c", f"focusa wrap {program}; exec cat")
    child.expect("ready")
    child.send("x")
    child.expect("!")
    assert not termios.tcgetattr(child.child_fd)[3] & termios.ICANON
    descendants(child.pid)[0].kill()
    child.expect_exact("\x1b[<1u")
    assert termios.tcgetattr(child.child_fd)[3] & termios.ICANON
    child.close(force=True)


SWITCHES = b"a\x1b[>1u\x1b[?1049h\x1b[>5u\x1b[?1000;2004h\x1b[?2004l\x1b[31m\x1b[2;20r\x1b[?25lb"


@given(st.lists(st.integers(0, len(SWITCHES)), max_size=8))
def test_modes_are_followed_however_the_output_is_split(cuts):
    modes, edges = Modes(), [0, *sorted(cuts), len(SWITCHES)]
    for start, end in itertools.pairwise(edges):
        modes.follow(SWITCHES[start:end])
    undone = b"\x1b[?25h\x1b[?1000l\x1b[<1u\x1b[?1049l\x1b[<1u"
    assert modes.undo() == undone


def test_what_the_harness_leaves_running_goes_on_and_does_not_hold_the_wrap(world, harness):
    source = "import subprocess; print('pid', subprocess.Popen(['sleep', '60']).pid)"
    child = on_terminal(
        world, "sh", "-c", f"focusa wrap --no-panel {harness(source)}; echo over; exec cat"
    )
    child.expect(r"pid (\d+)\s+over")
    left = int(child.match[1])
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(left)], capture_output=True, text=True)
    os.kill(left, signal.SIGKILL)
    child.close(force=True)
    assert state.stdout[:1] in ("S", "R")
