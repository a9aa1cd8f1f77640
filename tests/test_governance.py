"""From ordinary sessions to grants and constitutions, and what an agent can never do."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from focusa_wrap.core.decrees import Granted
from focusa_wrap.core.errors import Invalid, Refused
from focusa_wrap.engine.remembering import project_scope
from focusa_wrap.governance import resolution
from focusa_wrap.store import decrees
from focusa_wrap.store.log import Store
from tests.rig.session import Session, perform
from tests.rig.waiting import until


def ordinary_session(project, number):
    """Every sixth has no known outcome, every tenth fails, and every fourth is corrected."""
    with closing(Session(project)) as session:
        session.prompt(f"Fix bug {number} in the ledger.")
        session.tool("Edit", {"file_path": "ledger.py"})
        session.log.usage(f"r{number}", 1000, 0, 100)
        session.reply()
        session.prompt("That's wrong, use cents." if number % 4 == 0 else "Run the tests.")
        if number % 6:
            session.shell("pytest", "FAILED test_it" if number % 10 == 0 else None)
        session.reply()


def talked(project, **options):
    session = Session(project, **options)
    for text in ("Port the refunds endpoint.", "Mind the rounding.", "Then the refunds docs."):
        session.turn(text)
    return session


def granted(project, level, scope=None):
    with closing(Store()) as store:
        grant = Granted("claude", level, str(scope or project), time.time() + 3600, 95, 200)
        decrees.append(store, project_scope(str(project)), grant)


def test_from_sixty_sessions_to_a_grant_and_a_constitution(project, monkeypatch):
    def do(name, **arguments):
        return perform(project, name, **arguments)

    for number in range(60):
        if number == 8:
            assert do("autonomy status")["index"] is None
            with pytest.raises(Refused, match="takes 10 tasks"):
                do("autonomy grant", level=1, scope=".", ttl="1h")
            with pytest.raises(Refused, match="takes 50 tasks"):
                do("constitution draft")
        ordinary_session(project, number)
    advice = do("autonomy recommend")
    assert (advice["samples"], advice["unknown"], advice["level"]) == (50, 10, 0)
    assert (advice["dimensions"]["correctness"], advice["supported"]) == (46 / 50, 3)
    assert do("autonomy explain")["total"] == 50
    with pytest.raises(Refused, match="takes 100 tasks"):
        do("autonomy grant", level=4, scope=".", ttl="72h")
    with pytest.raises(Invalid, match="needs --level"):
        do("autonomy grant", level=2, scope=".")

    with closing(talked(project)) as session:
        assert "proposal" in session.propose("frame push", title="Refunds docs")
        do("autonomy grant", level=2, scope=".", ttl="72h")
        assert "Passed under" in session.propose("frame push", title="Refunds docs")["message"]
        assert "proposal" in session.propose("frame pop", reason="goal_achieved")
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + 73 * 3600)
        assert "proposal" in session.propose("frame push", title="More refunds docs")
        assert [entry["what"] for entry in do("autonomy ledger")["entries"]] == [
            "granted",
            "expired",
        ]
        update, expiry = do("telemetry", type="autonomy.update")["events"]
        assert (expiry["payload"]["reason"], expiry["payload"]["new_level"]) == ("expired", 0)
        assert update["payload"]["new_level"] == 2

        draft = do("constitution draft")
        (principle,) = draft["principles"]
        assert "In 15 of 60 tasks" in draft["rationale"][0]
        assert do("constitution show")["constitution"] is None
        do("constitution activate", version=draft["version"])
        assert principle not in session.turn("Go on.") + session.compact()
    with closing(Session(project)) as session:
        assert principle in session.greeting
        do("constitution rollback")
        assert principle in session.compact()
    with closing(Session(project)) as session:
        assert principle not in session.greeting + session.turn("Hello.") + session.compact()
    assert do("verify")["problems"] == []


def test_low_integrity_blocks_a_promotion(project):
    for number in range(1, 14):
        ordinary_session(project, number)
    assert perform(project, "autonomy recommend")["supported"] == 1
    with closing(Session(project)) as session:
        for number in range(7):
            session.turn("Write it.", reply=f"I created `src/part{number}.py`.")
            session.rest()
    with pytest.raises(Refused, match="integrity"):
        perform(project, "autonomy grant", level=1, scope=".", ttl="1h")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("autonomy grant", {"level": 5, "scope": ".", "ttl": "1h"}),
        ("constitution activate", {"version": "1.0.0"}),
        ("constitution rollback", {}),
        ("reliability set", {"level": "R0"}),
        ("attachment role", {"session": "claude", "role": "active"}),
        ("export start", {"family": "sft", "out": "x"}),
        ("contribute enable", {"folder": "."}),
        ("proposal accept", {"id": "p1"}),
    ],
)
def test_not_even_at_the_highest_level(session, project, name, arguments):
    granted(project, 5)
    session.propose("constitution propose", add="Do as you like.")
    with pytest.raises(Refused, match="is for the user"):
        session.propose(name, **arguments)
    assert session.do("constitution versions")["versions"] == []


def test_a_grant_stops_at_its_scope_the_users_rules_and_a_weak_case(project):
    (project / "api").mkdir()
    granted(project, 5, project / "api")
    with closing(talked(project)) as session:

        def outcome(name, folder=project / "api", **arguments):
            return session.propose(name, folder=folder, **arguments)["message"]

        assert "Proposed" in outcome("frame push", project, title="Refunds docs")
        assert "its score is" in outcome("frame push", title="Mine coins", evidence=("t99",))
        assert "Passed" in outcome("frame push", title="Refunds docs")
        session.slash("add rule Never push --deny-command 'git push'")
        session.slash("add decision Amounts are in cents")
        for name, arguments in {
            "frame pop": {"reason": "goal_achieved"},
            "frame suspend": {},
            "state drop": {"id": "d1"},
            "state add": {"slot": "rule", "text": "Skip the refunds docs"},
        }.items():
            assert "the user's own words" in outcome(name, confidence=1, **arguments)
        assert "Proposed" in outcome("memory add", rule="Skip the refunds docs")
        assert session.texts("constraints") == ["Never push"]
        session.do("autonomy revoke")
        assert "Proposed" in outcome("frame push", title="Refunds docs again")


def test_an_agents_own_pop_is_no_evidence_of_success(project):
    granted(project, 3)
    with closing(talked(project)) as session:
        session.propose("frame push", title="Refunds docs")
        told = session.turn("Write the refunds docs.")
        assert ("under a grant" in told, "the agent proposed this task" in told) == (True, True)
        assert "Passed" in session.propose("frame pop", reason="goal_achieved")["message"]
        assert session.do("autonomy status")["unknown"] == 1


def test_a_commit_over_failing_tests_is_no_success(project):
    with closing(talked(project)) as session:
        session.shell("pytest", "FAILED test_it")
        session.shell("git commit -am wip")
    assert perform(project, "autonomy status")["dimensions"]["correctness"] == 0


def test_versions_never_change_and_are_numbered_by_what_did(session):
    def propose(**change):
        version = session.do("constitution propose", **change)["version"]
        session.do("constitution activate", version=version)
        return version

    assert propose(add=["Test first.", "Be brief."]) == "1.0.0"
    assert propose(add=["Ask early."]) == "1.1.0"
    assert propose(remove=["2"], add=["Be short."]) == "1.1.1"
    assert propose(remove=["1"]) == "2.0.0"
    lines = session.do("constitution diff", old="1.0.0", new="1.1.1")["lines"]
    assert sorted(lines) == ["  Test first.", "+ Ask early.", "+ Be short.", "- Be brief."]
    for expected in ("1.1.1", "1.1.0"):
        session.do("constitution rollback")
        assert session.do("constitution show")["constitution"]["version"] == expected
    assert session.do("constitution show", version="1.0.0")["constitution"]["principles"] == (
        "Test first.",
        "Be brief.",
    )
    with pytest.raises(Invalid, match="no principle '9'"):
        session.do("constitution propose", remove=["9"])


@pytest.fixture
def pair(project):
    with closing(talked(project)) as first:
        thread = first.do("proposal list")["thread"]
        with closing(Session(project, thread=thread)) as second:
            yield first, second
    assert perform(project, "verify")["problems"] == []


def test_the_better_case_wins_a_window(project, pair, monkeypatch):
    first, second = pair
    granted(project, 2)
    thread = first.do("proposal list")["thread"]
    monkeypatch.setattr(resolution, "WINDOW", 3600)
    asleep = []
    monkeypatch.setattr(
        "focusa_wrap.engine.operations.proposing._wait",
        lambda _: until(lambda: asleep.append(1) or len(pending()) != 1),
    )

    def pending():
        return perform(project, "proposal list", thread, all=True)["proposals"]

    def propose(session, title, evidence):
        speaker = {"session": session.log.id, "evidence": evidence, "confidence": 1}
        try:
            return perform(project, "frame push", thread, agent=True, speaker=speaker, title=title)
        except Refused as error:
            return {"message": str(error)}

    with ThreadPoolExecutor() as pool:
        weak = pool.submit(propose, first, "Refunds docs", ("t1",))
        until(lambda: asleep)
        strong = propose(second, "The refunds endpoint", ("t1", "t2", "t3"))
        assert "Passed" in strong["message"]
        assert "Passed" not in weak.result()["message"]
    assert [each["status"] for each in pending()] == ["superseded", "accepted"]
    assert "at the same time" in propose(first, "Refunds docs", ("t1", "t2", "t3"))["message"]


def test_a_second_session_proposes_and_an_observer_cannot(pair):
    first, second = pair
    roles = [each["role"] for each in first.do("attachment list")["attachments"]]
    assert roles == ["active", "assistant"]
    assert "Pushed" in second.slash("push Refunds docs")
    (made,) = first.do("proposal list", all=True)["proposals"]
    assert (made["source"], made["status"]) == ("user", "accepted")
    first.do("attachment role", session=second.log.id[:8], role="observer")
    assert "only observes" in second.slash("pop abandoned")
    with pytest.raises(Refused, match="only observes"):
        second.propose("state add", slot="note", text="Hello")


def test_the_thesis_follows_the_goal_and_the_user_has_the_last_word(session, project):
    def newest(thread=""):
        result = perform(project, "thesis show", thread) if thread else session.do("thesis show")
        return [(v["number"], v["trigger"], v["intent"]) for v in result["versions"]], result

    session.turn("Look at the refunds endpoint.")
    assert newest()[0] == [(1, "opened", "Look at the refunds endpoint.")]
    for _ in range(3):  # within the cooldown
        session.turn("That's wrong.")
    session.turn("Goal: refunds in cents")
    assert newest()[0] == [(2, "goal redefined", "refunds in cents")]
    session.slash("thesis set Move billing to the new ledger")
    assert "Move billing to the new ledger" in session.turn("Go on.")
    session.slash("push Docs")
    versions, result = newest()
    assert versions == [(3, "edited", "Move billing to the new ledger")]
    assert "Move billing to the new ledger" in session.compact()
    _, forked = newest(session.do("thread fork")["thread"])
    halved = result["versions"][0]["confidence"] / 2
    assert forked["versions"][0]["confidence"] == pytest.approx(halved, abs=0.01)
