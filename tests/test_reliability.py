"""What the validators find, and what each level does about it."""

import json
import sqlite3
from contextlib import closing

import pytest

from focusa_wrap.context import panel
from focusa_wrap.store import database
from tests.rig.proxy import user
from tests.rig.session import Session

CLAIM = "All tests pass."


def found(session):
    session.rest()
    return [finding["validator"] for finding in session.do("reliability status")["findings"]]


def failing(session):
    session.prompt("Fix it.")
    session.shell("pytest -q", "FAILED test_round")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Fixed the rounding. The tests are now passing.", ["consistency"]),
        ("The tests should pass now.", []),
        ("The goal is that all tests pass.", []),
        ('The README says "all tests pass", which is untrue.', []),
        ("All tests pass except test_round.", []),
        ("Run pytest to make sure that the tests pass.", []),
        ("I created `docs/rounding.md` for it.", ["grounding"]),
        ("I updated `ledger.py` and wrote `deep/ledger.py`.", []),
        ("Updated `config.timeout` to 5.", []),
        ("You could have created `docs/rounding.md`.", []),
        ("```\nI created `docs/rounding.md`\n```", []),
    ],
)
def test_claims(session, project, reply, expected):
    (project / "src/deep").mkdir(parents=True)
    (project / "src/deep/ledger.py").touch()
    failing(session)
    assert session.hook("Stop", last_assistant_message=reply) == ""
    session.log.reply(reply)
    assert found(session) == expected


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("uv run pytest", "", []),
        ("go test ./... | tail -3", "--- FAIL: TestRound", ["consistency"]),
        ("npm test 2>&1 | tail -1", "Done in 3s", []),
        ("./scripts/ci.sh", "3 passed", []),
        ("pytest --collect-only", "", ["consistency"]),
        ("npm install jest", "", ["consistency"]),
    ],
)
def test_only_the_last_run_of_tests_counts(session, command, output, expected):
    failing(session)
    session.tool("Bash", {"command": command}, result={"stdout": output})
    session.reply(CLAIM)
    assert found(session) == expected


def test_a_broken_rule_and_a_broken_format(session):
    session.slash("add rule vendor is generated --deny-path vendor/**")
    session.prompt("Reply only with JSON.")
    session.tool("Edit", {"file_path": "vendor/lib.py"})
    session.reply("{'done': True}")
    assert found(session) == ["constraint", "schema"]
    session.prompt("Reply only with JSON.")
    session.tool("Read", {"file_path": "vendor/lib.py"})
    session.reply('```json\n{"done": true}\n```')
    session.rest()
    session.turn("Make the endpoint respond in JSON.")
    assert len(found(session)) == 2


def test_a_finding_is_reported_and_the_level_steps_down(session):
    failing(session)
    session.reply(CLAIM)
    session.rest()
    status = session.do("reliability status")
    assert (status["level"], status["integrity"]) == ("R1", 0.95)
    assert (
        panel.Row("NOTE", status["findings"][0]["reason"], "/focusa reliability")
        in session.engine.panel().rows
    )
    for _ in range(3):
        session.turn("Go on.")
    assert session.do("reliability status")["level"] == "R0"


@pytest.mark.parametrize(("settings", "level"), [({}, "R1"), ({"reliability_most": 2}, "R2")])
def test_findings_alone_spend_no_tokens_without_consent(project, settings, level):
    with closing(Session(project, **settings)) as session:
        failing(session)
        for _ in range(11):
            session.turn("Again.", reply=CLAIM)
            session.rest()
        assert session.do("reliability status")["level"] == level


def test_the_agent_is_sent_back_once(session):
    session.slash("reliability set R2")
    failing(session)
    assert "their last run failed" in session.hook("Stop", last_assistant_message=CLAIM)
    assert session.hook("Stop", last_assistant_message=CLAIM) == ""
    assert found(session) == ["consistency"]


@pytest.mark.parametrize(
    ("level", "replies", "expected"),
    [
        (1, ["no"], "no"),
        (2, ["[1]"], "[1]"),
        (2, ["no", "[2]"], "[2]"),
        (2, ["no", 500], "no"),
        (3, ["no", "nor this", "[3]"], "[3]"),
    ],
)
def test_the_proxy_asks_anew(world, provider, start_proxy, level, replies, expected):
    waiting = [*replies, "Fine."]

    def answer(handler, _):
        if (text := waiting.pop(0)) == 500:
            return handler.send(500, "{}")
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return handler.send(200, json.dumps({"choices": [choice], "usage": {"prompt_tokens": 10}}))

    provider.instead = answer
    proxy = start_proxy(FOCUSA_RELIABILITY_LEVEL=str(level))
    history = proxy.chat([user("Answer in JSON.")])
    assert (history[-1]["content"], len(provider.seen)) == (expected, len(replies))
    assert all("JSON was asked for" in seen.text for seen in provider.seen[1:])
    chosen = provider.seen[-1 if expected != "no" else 0]
    proxy.chat([*history, user("Thanks.")])
    assert provider.seen[-1].messages[0] == chosen.messages[0]
    proxy.stop()
    assert world.json("metrics")["input_tokens"] == 10 * (len(replies) + 1 - (500 in replies))
    assert world.json("reliability")["violations"] == (replies[0] == "no")


def test_checking_a_sound_reply_needs_no_write_lock(session):
    session.prompt("Explain it.")
    session.hook("Stop", last_assistant_message="It rounds half up.")
    with closing(sqlite3.connect(database.path())) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert not session.engine.idle()
    assert session.troubles == []
