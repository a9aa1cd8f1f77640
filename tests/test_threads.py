"""`focusa thread` and `focusa lineage`."""

import time
from contextlib import closing
from pathlib import Path

import pytest

import focusa_wrap.harness.importing  # noqa: F401
from focusa_wrap.core.errors import Invalid, Refused
from focusa_wrap.store.home import home
from tests.rig.session import Session, perform


def finished(project, *prompts):
    session = Session(project)
    for prompt in prompts:
        session.turn(prompt, reply=f"About {prompt[:20]}")
    session.close()
    return session


def names(project, **options):
    return [thread["name"] for thread in perform(project, "thread list", **options)["threads"]]


def test_new_rename_use_and_show(world):
    world.focusa("thread", "new", "billing")
    world.focusa("state", "add", "rule", "amounts in cents")
    world.focusa("thread", "new", "search")
    assert world.texts("constraints") == []
    world.focusa("thread", "rename", "billing", "payments")
    world.focusa("thread", "use", "payments")
    assert [t["name"] for t in world.json("thread", "list")["threads"]] == ["payments", "search"]
    assert "amounts in cents" in world.focusa("thread", "show")
    assert "amounts in cents" not in world.focusa("thread", "show", "search")
    world.focusa("thread", "fork", "--as", "copy")
    assert world.json("status")["name"] == "copy"
    for name, cause in (
        ("search", "already"),
        ("last", "is not `last`"),
        ("a\x1b[2J", "a name has"),
    ):
        assert cause in world.run("focusa", "thread", "new", name).stderr
    assert len(world.json("thread", "list")["threads"]) == 3


def test_a_fork_from_a_saved_point_or_a_turn_is_joined_whole_by_the_next_session(project):
    session = Session(project)
    session.turn("Never use floats.")
    session.turn("Try the first way.")
    point = session.do("thread save")["at"]
    assert session.do("thread save")["at"] == point
    session.turn("Never use threads.")
    original = session.do("status")["thread"]
    session.close()

    perform(project, "thread fork", name=original, at=point)
    block = Session(project).greeting
    assert ("first way" in block, "floats" in block, "threads" in block) == (True, True, False)
    perform(project, "thread fork", name=original, at="t1")
    assert [node["id"] for node in perform(project, "lineage")["nodes"]] == ["t1"]
    assert perform(project, "verify")["ok"]


def test_walking_the_lineage(project):
    session = Session(project)
    session.turn("First.", reply="One.")
    fork_point = session.log.leaf
    session.turn("A dead end.")
    session.log.leaf = fork_point
    session.turn("Another way.")
    step = session.do("lineage", node="t1")
    assert step["nodes"][-1]["reply"] == "One."
    assert [child["type"] for child in step["children"]] == ["interaction", "branch_marker"]
    assert [n["text"] for n in session.do("lineage", node="t2")["nodes"]] == [
        "First.",
        "A dead end.",
    ]


def test_an_archived_thread_is_frozen_and_resuming_it_gives_a_copy(project):
    old = finished(project, "Never use floats.")
    name = perform(project, "thread archive")["name"]
    assert (names(project), names(project, all=True)) == ([], [name])
    with pytest.raises(Invalid, match="archived"):
        perform(project, "state add", name, slot="note", text="x")

    resumed = Session(project, resume=old.log)
    resumed.turn("Never use threads.")
    assert resumed.texts("constraints") == ["Never use floats.", "Never use threads."]
    assert perform(project, "thread show", name=name)["turns"] == 1
    with pytest.raises(Refused, match="live"):
        resumed.do("thread archive")


def test_deleting_removes_the_content_from_disk_and_leaves_forks_whole(project):
    shared = "a shared paste " * 100
    session = finished(project, shared)
    original = names(project)[0]
    fork = perform(project, "thread fork")["name"]
    session = Session(project, resume=session.log)
    for number in range(40):  # enough for snapshots to be made and replaced
        session.turn(f"Never mention zanzibar {number}. {'padding ' * 200}")
    with pytest.raises(Refused, match="live"):
        perform(project, "thread delete", name=original)
    with pytest.raises(Refused, match="for the user"):
        perform(project, "thread delete", agent=True, name=fork)
    bystander = Session(project)  # keeps the store open
    session.close()

    perform(project, "thread delete", name=original)
    files = [path for path in Path(home()).rglob("*") if path.is_file()]
    assert not [path for path in files if b"zanzibar" in path.read_bytes()]
    handle = perform(project, "lineage", fork)["nodes"][0]["handle"]
    assert perform(project, "rehydrate", fork, id=handle)["content"] == shared.strip()
    bystander.turn("Still working.")
    assert perform(project, "verify")["ok"]


@pytest.fixture
def set_clock_back(monkeypatch):
    def by_a_year():
        before = time.time
        monkeypatch.setattr(time, "time", lambda: before() - 365 * 86400)

    return by_a_year


@pytest.mark.parametrize("attended", [True, False])
def test_threads_keep_their_order_when_the_clock_is_set_back(project, set_clock_back, attended):
    newest_first = []
    for _ in range(3):
        session = Session(project, attended)
        session.turn("Work.")
        newest_first.insert(0, session.do("status")["name"])
        assert perform(project, "status")["name"] == newest_first[0]
        set_clock_back()
    assert names(project) == newest_first


def test_a_session_stays_with_the_thread_that_it_moved_to_after_that(project, set_clock_back):
    log = finished(project, "Never use floats.").log
    other = perform(project, "thread new", name="other")["id"]
    set_clock_back()
    Session(project, thread=other, resume=log).close()
    assert Session(project, resume=log).do("status")["name"] == "other"


def test_and_a_copy_made_after_that_is_whole(project, set_clock_back):
    log = finished(project, "Hello.").log
    perform(project, "state add", slot="constraints", text="no floats")
    perform(project, "thread archive")
    set_clock_back()
    assert Session(project, resume=log).texts("constraints") == ["no floats"]


def test_a_fresh_session_says_how_to_go_on_from_another_harness(project):
    transcript = Path(__file__).parents[1] / "fixtures/codex-old.jsonl"
    thread = perform(project, "import", transcript=str(transcript))["thread"]
    with closing(Session(project)) as first:
        assert f"focusa wrap --thread {thread} claude" in first.greeting
        assert first.turn("Something else.") == ""
    with closing(Session(project)) as second:
        assert second.greeting == ""
