"""The limits in docs/storage.md, at or just under each and well past it.

A case runs in a process with little memory and CPU time, which work that grows too fast exceeds.
"""

import hashlib
import json
import os
import resource
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from focusa_wrap.context import shell
from focusa_wrap.core import events as ev
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.errors import Invalid
from focusa_wrap.core.memory import Item, Kept
from focusa_wrap.core.state import EMPTY, Proposal
from focusa_wrap.engine import protocol
from focusa_wrap.engine.server import Server
from focusa_wrap.harness.claude import messages
from focusa_wrap.harness.gemini import transcript as gemini
from focusa_wrap.proxy import dialects, exchange, history
from focusa_wrap.store import config, memory
from focusa_wrap.store.log import Store
from focusa_wrap.terminal.panel import Panel, Size
from tests.fuzz.stores import imported
from tests.fuzz.test_settings import level_or_error, write
from tests.fuzz.test_shell import refusal
from tests.fuzz.test_terminal import followed
from tests.rig.session import Recorder, Session, perform

MB = 2**20
MEMORY, CPU_SECONDS = 768 * MB, 20
CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def fill(count, add, error):
    for number in range(count):
        add(number)
    with pytest.raises(Invalid, match=error):
        add(count)


@case
def texts(project):
    for name, field, longest, others in [
        ("frame push", "title", 200, {}),
        ("state add", "text", 2000, {"slot": "notes"}),
        ("recall", "query", 1000, {}),
        ("memory add", "rule", 500, {}),
    ]:
        perform(project, name, **others, **{field: "a" * longest})
        with pytest.raises(Invalid, match=str(longest)):
            perform(project, name, **others, **{field: "a" * (longest + 1)})
        with pytest.raises(Invalid, match="characters"):
            perform(project, name, **others, **{field: "a" * 50 * MB})
    paths = [f"p{number}" for number in range(200)]
    perform(project, "state add", slot="constraints", text="No.", deny_path=paths[:50])
    with pytest.raises(Invalid, match="at most 50 checks"):
        perform(project, "state add", slot="constraints", text="No.", deny_path=paths)


@case
def counts(project):
    draft = Draft("t", EMPTY, 1)
    fill(100, lambda n: draft.push(f"Task {n}"), "100 frames")
    fill(1000, lambda n: draft.add("constraints", f"r{n}", "user", "command"), "1000 pinned")

    def propose(number):
        proposal = Proposal(draft.thread.next_id("p"), "agent", f"Idea {number}", "state add", {})
        draft.emit(ev.ProposalMade(proposal))

    fill(50, propose, "50 proposals")
    store = Store()
    with store.transaction():
        for number in range(999):
            item = Item(f"k{number}", "global", memory.GLOBAL, f"Use tool{number}")
            memory.append(store, memory.GLOBAL, Kept(item))
    fill(1, lambda n: perform(project, "memory add", rule=f"Avoid tool{n}"), "1000 items")


@case
def artifact(project):
    perform(project, "frame push", title="Store")
    with open(path := f"{project}/large", "wb") as file:
        file.truncate(256 * MB)
        assert "HANDLE" in str(perform(project, "artifact add", file=path))
        file.truncate(4096 * MB)
        with pytest.raises(Invalid, match="at most 256 MB"):
            perform(project, "artifact add", file=path)


@case
def hook(project):
    def received(megabytes):
        ours, theirs = socket.socketpair()
        head = f"POST / HTTP/1.1\r\n{protocol.TOKEN_HEADER}: t\r\nContent-Length: {megabytes * MB}"
        parts = [f"{head}\r\n\r\n".encode(), *[bytes(MB)] * megabytes]
        threading.Thread(target=lambda: list(map(theirs.sendall, parts)), daemon=True).start()
        return len(Server(ours, "t", "", False, 0)._read_request(ours))

    assert (received(64), received(1024)) == (64 * MB, 0)
    session = Session(project)
    session.hook(
        "PostToolUse",
        tool_name="Read",
        tool_use_id="large",
        tool_input={"file_path": "a"},
        tool_response="word " * 12 * MB,
    )
    assert (session.troubles, session.texts("artifacts")) == ([], ["a"])


@case
def transcript_lines(project):
    log = Recorder(f"{project}/log.jsonl", project)
    log.call("Read", {"file_path": "kept.py"}, result="word " * 6 * MB)
    with log.path.open("ab") as file:
        file.truncate(file.tell() + 1024 * MB)
        file.write(b"\n" + b"[" * MB + b"\n")
    log.row("user", "Go on.")
    result = imported(project, log.path)
    assert result["skipped"] == {"line over 32 MB": 1, "line that is not a JSON object": 1}
    assert result["turns"] == 1
    assert "kept.py" in str(perform(project, "context"))


@case
def prompts(project):
    session = Session(project, workers_job_ms=1000)
    for word, lines in (("tabs", 3000), ("floats", 100_000)):
        filler = "Some words.\n" * lines
        prompt = f"{filler}Never use {word}.\n{filler}Never push {word}."
        session.turn(prompt)
    session.compact()
    rules = session.texts("constraints")
    assert rules == ["Never use tabs.", "Never push tabs.", "Never push floats."]
    handle = hashlib.sha256(prompt.encode()).hexdigest()[:10]
    assert session.do("artifact show", id=handle)["size"] == len(prompt)


@case
def turns(project):
    log = Recorder(f"{project}/log.jsonl", project)
    for number in range(800):
        log.row("user", f"Look at case {number}.")
    assert imported(project, log.path)["turns"] == 800
    assert "case 799" in str(perform(project, "context"))


@case
def unclosed_tags(project):
    paste = "See <system-reminder>" + "a" * 16 * MB
    assert messages.typed(paste) == paste
    editors = "".join(f"<ide_{number}>" for number in range(100_000))
    assert messages.typed(editors) == editors
    command = "<command-message>" + "<command-name>" * 100_000
    assert messages.typed(command) == command
    assert gemini.typed("<hook_context>" * 100_000) == "<hook_context>" * 100_000


@case
def shell_commands(project):
    for command in (
        "cat > a <<E\n" + "line\n" * 39_000 + "E",
        "echo " + "a " * 19_000,
        "(" * 20 + "ls",
        "function f " * 18_000,
        "a=1 " * 49_000,
        "python -c 'f(" + "a" * 190_000 + ")'",
        "sh -" + "c" * 190_000 + "!",
    ):
        assert refusal(command, project) is None
        assert len(shell.read(command, "/p").parts) <= 1
    for command in (
        "a" * 50 * MB,
        "(" * 190_000,
        "a " * 45_000 + ">b " * 30_000,
        "echo a|" * 27_000,
        "echo " + ("{a,b}" * 8 + " ") * 4000,
        "a='eval $a $a'; eval $a",
        "find " + "a " * 9000 + "-name b " * 9000,
    ):
        assert "too long or too nested" in refusal(command, project).reason
    assert shell.read("true && " * 999 + "true", "/p").proves
    assert shell.read("true && " * 9000 + "make", "/p").opaque


@case
def terminal(project):
    assert followed([b"a" * 65_535, b"b"])[0].endswith("ab")
    assert len(followed([b"\x01" + b"a" * 4096] * 2000)[0]) == 65_536
    for opening, filler in ((b"\x1b[", b"11"), (b"\x1b]", b"aa"), (b"\x1bP", b"\x1b\x1b")):
        panel, chunk = Panel(4, colour=False), filler * 2048
        panel.fit(Size(40, 80, 0, 0))
        panel.passed(opening)
        assert not any(chunk in panel.passed(chunk) for _ in range(4095))
        assert chunk * 4096 in panel.passed(chunk)


@case
def focus_file(project):
    assert len(level_or_error(project, "a" * 64_000).notes) == 4000
    assert "over 64,000 bytes" in level_or_error(project, "a" * 50 * MB)
    assert "too nested" in level_or_error(project, f"---\na: {'[' * 60_000}\n---")
    aliased = "---\na: &a " + "read " * 5000 + "\ntools: [%s]\n---"
    assert level_or_error(project, aliased % ("*a," * 50)).tools == ("read",)
    assert "over 50 aliases" in level_or_error(project, aliased % ("*a," * 10_000))


@case
def settings(project):
    def loaded(text):
        write(config.path(), text)
        return config.load()

    sound = f"context.budget = 4000\n#{'.' * 200}\n".ljust(64_000)
    assert loaded(sound) == (config.Config(context_budget=4000), "")
    assert "over 64,000 bytes" in loaded(" " * 50 * MB)[1]
    assert "over 200 dots" in loaded("a." * 30_000 + "a = 1")[1]
    assert "too nested" in loaded("a = " + "[" * 60_000)[1]
    assert loaded("".join(f"k{n}=1\n" for n in range(7000)))[1].count("is not a setting") == 10


@case
def proxy_bodies(project):
    dialect, said = dialects.of_path("/chat/completions"), {"role": "user", "content": "a" * 640}
    body = json.dumps({"messages": [said] * 99_000}).encode()
    assert len(history.History(dialect, "", {}, body, project)) == 99_000
    with pytest.raises(RecursionError):
        history.History(dialect, "", {}, b'{"messages": ' + b"[" * 60 * MB, project)
    event = b'data: {"choices": [{"delta": {"content": "%b"}}]}\n\n' % (b"a" * 200)
    assert len(exchange.reply_in(dialect, event * 65_000).text) == 200 * 65_000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to RLIMIT_AS")
@pytest.mark.parametrize("name", CASES)
def test_a_limit_holds_within_little_memory_and_time(name, project):
    done = subprocess.run(
        [sys.executable, "-m", "tests.test_limits", name, project],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"MALLOC_ARENA_MAX": "1"},  # else each thread reserves 64 MB
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    CASES[sys.argv[1]](sys.argv[2])
