"""A wrap leaves alone what a provider cares about: the route, the key, the prefix, the size."""

import itertools
import json
import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from focusa_wrap.harness.loopback.scratch import DUMMY_KEY
from tests.rig.chat import Chat
from tests.rig.model import say, shell
from tests.rig.processes import descendants, engine_under
from tests.rig.provider import plain
from tests.rig.waiting import until

every_harness = pytest.mark.parametrize("harness", ["claude", "codex", "gemini"])


def settled(world, harness="claude"):
    """Until an MCP server has answered, Claude Code offers the model other tools."""
    chat = Chat(world, harness=harness)
    until(lambda: harness != "claude" or any(world.store.glob("runs/*/tools")))
    return chat


@every_harness
def test_the_harness_itself_calls_the_model_with_its_own_key(real, harness):
    heard, held = [], threading.Event()
    for word, dialect in real.model.dialects.items():
        real.model.dialects[word] = dialect._replace(
            read=lambda headers, body, read=dialect.read: (
                heard.append(headers) or read(headers, body)
            )
        )
    real.model.will(say("Done.", hold=held))
    with ThreadPoolExecutor() as pool:
        run = pool.submit(real.headless, "Hello.", harness=harness)
        real.model.wait_for("Hello.")
        supervisor = engine_under(os.getpid()).parent()
        callers = [
            process.exe()
            for process in (supervisor, *descendants(supervisor.pid))
            if any(c.raddr[1:] == (real.model.server_port,) for c in process.net_connections())
        ]
        python = supervisor.exe()
        held.set()
        run.result()
    assert callers
    assert python not in callers
    assert all(DUMMY_KEY in str(headers) for headers in heard)


@pytest.mark.parametrize("harness", ["codex", "gemini"])
def test_the_first_request_grows_only_by_our_tools(real, harness):
    real.headless("Hello.", harness=harness, bare=True)
    real.headless("Hello.", harness=harness)
    real.env["FOCUSA_MCP_ENABLED"] = "false"
    real.headless("Hello.", harness=harness)
    bare, wrapped, without = (len(json.dumps(request.body)) for request in real.model.seen())
    assert abs(without - bare) < 100  # ids and times differ
    assert wrapped - bare < 5000


@every_harness
def test_each_request_begins_with_the_one_before_through_changes_of_rule(real, harness):
    chat = settled(real, harness=harness)
    chat.ask("Never use floats.", shell("echo one"))
    real.focusa("state", "add", "rule", "amounts in cents")
    chat.ask("Go on.", shell("echo two"))
    real.focusa("state", "drop", "c1")
    text = chat.ask("And on.", shell("echo three")).text
    assert "amounts in cents" in text
    assert "No longer applies" in text
    for before, after in itertools.pairwise(plain(r.body) for r in real.model.seen()):
        (history,) = {"messages", "input", "contents"} & before.keys()
        assert after[history][: len(before[history])] == before[history]
        for part in ("system", "systemInstruction", "tools"):
            assert after.get(part) == before.get(part)


@pytest.fixture
def signing(real, provider):
    real.env["ANTHROPIC_BASE_URL"] = provider.url
    return provider


def signed_blocks(provider):
    return provider.seen[-1].text.count('"signature"')


def test_signed_thinking_holds_through_a_new_rule_a_restart_and_a_locked_store(real, signing):
    real.headless("Never use floats.")
    real.focusa("state", "add", "rule", "amounts in cents")
    real.headless("Go on.", resume=True)
    with closing(sqlite3.connect(real.store / "focusa.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert "locked" in real.headless("And on.", resume=True).stderr
    real.headless("Finish.", resume=True)
    assert "amounts in cents" in signing.seen[-1].text
    assert (signing.refusals, signed_blocks(signing)) == ([], 3)


@pytest.mark.parametrize("tools", [True, False])
def test_signed_thinking_and_a_resume_without_focusa(real, signing, tools):
    real.env["FOCUSA_MCP_ENABLED"] = str(tools).lower()
    real.focusa("memory", "add", "Be kind")
    real.headless("Hello.")
    real.headless("Go on.", resume=True, bare=True)
    assert "Be kind" in signing.seen[-1].text
    assert (signing.refusals, signed_blocks(signing)) == ([], 1)
