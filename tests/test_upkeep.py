"""Backing up, restoring and repairing, through the installed command."""

import itertools
import os
import random
import stat
import zipfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

from focusa_wrap.store import backup
from focusa_wrap.store.log import Store
from tests.rig.session import Session, perform
from tests.rig.story import story
from tests.test_store import tamper

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def filled(world):
    """Gives the block."""
    story(world)
    session = Session(world.project)
    for number in range(60):
        session.turn(f"Never use thing{number}. " + "Some words to fill the pages. " * 10)
    session.turn("word " * 1000)
    session.close()
    perform(world.project, "memory add", rule="use pnpm")
    perform(world.project, "constitution propose", add="Run the tests.")
    return world.focusa("context")


def test_a_backup_brings_everything_back_on_another_machine(world, filled):
    (world.store / "config.toml").write_text("[panel]\nenabled = false\n")
    world.focusa("token", "create")
    with closing(Session(world.project, attended=False)):
        made = Path(world.json("backup", world.tmp)["file"])
    assert stat.S_IMODE(made.stat().st_mode) == 0o600
    assert [path for path in world.tmp.iterdir() if path.name.startswith(".focusa")] == []

    elsewhere = {"env": {"FOCUSA_HOME": str(world.tmp / "new")}}
    assert world.json("restore", made, **elsewhere)["set_aside"] is None
    handle = world.json("artifact", "list")["artifacts"][0]["id"]
    for command in (
        "context",
        "memory list",
        "constitution versions",
        "recall thing7",
        f"rehydrate {handle}",
    ):
        assert world.focusa(*command.split(), **elsewhere) == world.focusa(*command.split())
    assert (world.tmp / "new/config.toml").exists()
    assert world.json("token", **elsewhere)["tokens"] == []
    assert {stat.S_IMODE(p.stat().st_mode) for p in (world.tmp / "new").rglob("*")} == {
        0o600,
        0o700,
    }
    assert "exists already" in world.run("focusa", "backup", made).stderr


def test_a_restore_sets_the_present_store_aside_whole(world, filled):
    world.focusa("backup", "old.zip")
    world.focusa("state", "add", "rule", "Said after the backup")
    assert world.json("recall", "backup")["hits"]
    aside = {"env": {"FOCUSA_HOME": world.json("restore", "old.zip")["set_aside"]}}
    assert (world.focusa("context"), world.json("recall", "backup")["hits"]) == (filled, [])
    assert "Said after the backup" in world.focusa("context", **aside)
    assert world.json("verify", **aside)["ok"]
    world.focusa("restore", aside["env"]["FOCUSA_HOME"])
    assert "Said after the backup" in world.focusa("context")


def test_a_restore_that_is_cut_short_at_any_step_leaves_a_sound_store(world, filled, monkeypatch):
    world.focusa("backup", "old.zip")
    world.focusa("artifact", "add", "-", stdin="after the backup")
    steps = itertools.count()

    def dying(real):
        def step(*arguments):
            if "staging" not in arguments[-1] and next(steps) == fatal:
                raise KeyboardInterrupt
            real(*arguments)

        return step

    for name in ("link", "replace", "remove"):
        monkeypatch.setattr(os, name, dying(getattr(os, name)))
    for fatal in itertools.count():  # noqa: B007
        steps = itertools.count()
        with suppress(KeyboardInterrupt):
            backup.restore("old.zip")
            break
        verdict = perform(world.project, "verify")
        assert (verdict["problems"], verdict["threads"]) == ([], 2)
    assert fatal > 5


def test_an_emptied_file_is_no_new_store_and_its_write_ahead_log_is_recovered(world):
    writing = "import os; from focusa_wrap.store.log import Store; held = Store(); held.read('')\n"
    writing += "os.system('focusa frame push Unsaved'); os._exit(0)"
    world.run("python", "-c", writing)
    (world.store / "focusa.db").write_bytes(b"")
    assert "emptied" in world.run("focusa", "status").stderr
    world.focusa("verify", "--repair")
    assert world.json("status")["goal"] == "Unsaved"


@pytest.mark.parametrize("page", [0, 1])
def test_rows_are_found_without_the_pages_that_led_to_them(world, filled, page):
    with (world.store / "focusa.db").open("r+b") as file:
        file.seek(4096 * page)
        file.write(bytes(4096))
    assert world.json("verify", "--repair")["ok"]
    assert world.focusa("context") == filled
    assert "use pnpm" in filled


def test_a_bad_backup_or_a_store_in_use_changes_nothing(world, filled):
    world.focusa("backup", "good.zip")
    good = (world.project / "good.zip").read_bytes()
    (world.project / "cut.zip").write_bytes(good[: len(good) // 2])
    (world.project / "flipped.zip").write_bytes(good[:2000] + b"flipped" + good[2007:])
    for name, member in (("other.zip", "../escaped"), ("text.zip", "focusa.db")):
        with zipfile.ZipFile(world.project / name, "w") as zipped:
            zipped.writestr(member, "no database, though long enough to have a header " * 20)
    causes = {"cut": "damaged", "flipped": "damaged", "other": "not a backup", "text": "corrupt"}
    for name, cause in (causes | {"absent": "does not exist"}).items():
        done = world.run("focusa", "restore", f"{name}.zip")
        assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
    with closing(Store()):
        assert "in use" in world.run("focusa", "restore", "good.zip").stderr
    assert world.focusa("context") == filled
    assert not [*world.store.glob("set-aside"), *world.store.glob(".staging*")]


def test_a_sound_or_newer_store_is_not_repaired(world, filled):
    assert world.json("verify", "--repair")["set_aside"] is None
    tamper("PRAGMA user_version = 99")
    assert "newer Focusa" in world.run("focusa", "verify", "--repair").stderr
    assert not (world.store / "set-aside").exists()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE snapshots SET state = replace(state, 'thing', 'other')",
        "DELETE FROM threads",
        "DELETE FROM sessions",
    ],
)
def test_damaged_caches_are_rebuilt_without_loss(world, filled, statement):
    tamper(statement)
    assert "--repair" in world.run("focusa", "verify").stdout
    assert world.json("verify", "--repair")["losses"] == []
    assert world.focusa("context") == filled


def test_losing_the_start_of_a_thread_does_not_lose_its_rules(world, filled):
    thread = world.json("status")["thread"]
    tamper(f"DELETE FROM events WHERE thread = '{thread}' AND version < 6")
    tamper("UPDATE memory SET body = '{'")
    tamper("VACUUM")
    done = world.json("verify", "--repair")
    assert [loss.partition(":")[0] for loss in done["losses"]] == [
        f"events of thread {thread}",
        "changes to memory",
    ]
    assert "Never use thing59." in done["message"]
    assert "Never use thing59." in world.texts("constraints")
    assert "a repair could not recover" in world.focusa("status")


def test_a_damaged_blob_is_given_up_and_kept_aside(world, filled):
    stored = world.json("artifact", "list")["artifacts"][0]
    Path(stored["path"]).write_text("other")
    done = world.json("verify", "--repair")
    assert done["losses"] == ["stored outputs: 1"]
    assert Path(stored["path"].replace(str(world.store), done["set_aside"])).read_text() == "other"
    assert "a repair" in world.run("focusa", "rehydrate", stored["id"]).stderr


def overwritten(whole, seed):
    chance, damaged = random.Random(seed), bytearray(whole)
    for page in chance.sample(range(2, len(whole) // 4096), 3):
        damaged[page * 4096 : (page + 1) * 4096] = chance.randbytes(4096)
    return bytes(damaged)


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: whole[: len(whole) * 3 // 4],
        *(lambda whole, seed=seed: overwritten(whole, seed) for seed in range(4)),
    ],
)
def test_a_corrupt_file_is_set_aside_as_it_was_and_most_of_it_is_recovered(world, filled, damage):
    file, events = world.store / "focusa.db", world.json("verify")["events"]
    file.write_bytes(damaged := damage(file.read_bytes()))
    assert world.run("focusa", "verify").returncode == 4
    done = world.json("verify", "--repair")
    assert Path(done["set_aside"], "focusa.db").read_bytes() == damaged
    assert done["events"] > events / 3
    assert done["losses"] or done["events"] == events
    for name in ("context", "lineage", "report", "metrics show", "task list", "gate explain"):
        assert perform(world.project, name)
    world.focusa("frame", "push", "Life goes on")


def test_a_rule_that_was_said_again_can_still_be_dropped_after_its_first_drop_was_lost(world):
    for name in ("c1", "c2"):
        perform(world.project, "state add", slot="rule", text="Deploy on Fridays")
        perform(world.project, "state drop", id=name)
    tamper("DELETE FROM events WHERE body GLOB '*c1*' AND kind = 'EntryDropped'")
    tamper("VACUUM")
    world.focusa("verify", "--repair")
    assert world.texts("constraints") == []
