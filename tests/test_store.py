"""The log, its caches, secrets and settings."""

import os
import sqlite3
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from focusa_wrap.context.secrets import MASK, clean
from focusa_wrap.core.errors import Invalid, StoreUnusable
from focusa_wrap.engine.workers import Workers
from focusa_wrap.store import config, database
from focusa_wrap.store.home import home
from tests.conftest import needs_mounts
from tests.rig.session import Session, perform
from tests.rig.waiting import until


def tamper(statement):
    with closing(sqlite3.connect(database.path())) as db, db:
        db.execute(statement)


@pytest.mark.parametrize(
    ("statement", "finding"),
    [
        ("UPDATE snapshots SET state = replace(state, 'floats', 'boats')", "snapshot differs"),
        ("DELETE FROM events WHERE version = 50", "1 of its events are missing"),
        ("UPDATE events SET body = '{' WHERE version = 5", "event 5"),
        ("UPDATE threads SET turns = 0", "index differs"),
    ],
)
def test_verify_finds_damage(project, statement, finding):
    session = Session(project)
    for number in range(30):
        session.turn(f"Never use floats {number}.")
    session.close()
    tamper(statement)
    assert finding in " ".join(perform(project, "verify")["problems"])


def test_an_unreadable_snapshot_costs_nothing_and_a_sound_one_spares_the_replay(project):
    session = Session(project)
    for number in range(30):
        session.turn(f"Request {number}.")
    session.close()
    block = perform(project, "context")["text"]
    tamper("UPDATE events SET kind = 'Hidden' || kind WHERE version < 90")
    assert perform(project, "context")["text"] == block
    tamper("UPDATE events SET kind = substr(kind, 7) WHERE version < 90")
    tamper("UPDATE snapshots SET state = 'torn'")
    assert perform(project, "context")["text"] == block


def test_a_damaged_blob_is_never_given_out(project):
    session = Session(project)
    session.turn("word " * 1000)
    (blob,) = (path for path in Path(home(), "blobs").rglob("*") if path.is_file())
    blob.write_text("other")
    with pytest.raises(StoreUnusable, match="damaged"):
        session.do("rehydrate", id=blob.name[:10])
    assert not session.do("verify")["ok"]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("PRAGMA user_version = 99", "newer Focusa"), ("PRAGMA application_id = 1", "not a Focusa")],
)
def test_a_newer_or_foreign_store_is_refused_untouched(project, statement, cause):
    perform(project, "frame push", title="Work")
    tamper(statement)
    before = Path(database.path()).read_bytes()
    with pytest.raises(StoreUnusable, match=cause):
        perform(project, "frame push", title="More")
    assert Path(database.path()).read_bytes() == before


def test_many_writers_on_a_new_store_lose_nothing(world):
    def add(number):
        return world.json("state", "add", "constraints", f"rule {number}")["id"]

    with ThreadPoolExecutor(12) as pool:
        assert len(set(pool.map(add, range(24)))) == 24
    assert len(world.texts("constraints")) == 24
    assert world.json("verify")["ok"]


def test_the_next_write_clears_up_after_a_killed_writer_and_spares_a_live_one(world):
    def partial():
        return list(world.store.rglob("*.partial"))

    def begin_writing():
        command = ["focusa", "artifact", "add", "-"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, env=world.env, cwd=world.project)

    with begin_writing() as live, begin_writing() as killed:
        until(lambda: len(partial()) == 2)
        killed.kill()
        killed.wait()
        world.focusa("artifact", "add", "-", stdin="beside a live writer")
        live.communicate(b"slow words")
    assert live.returncode == 0
    world.focusa("artifact", "add", "-", stdin="alone")
    assert partial() == []
    assert world.json("artifact", "list")["count"] == 3


@pytest.mark.parametrize(
    "steps",
    [
        'cat /dev/zero > "$0/filler" 2> /dev/null; focusa status',
        "head -c 2000000 /dev/zero | focusa artifact add -",
    ],
    ids=["no room for the side files", "no room for a blob"],
)
def test_a_full_disk_is_named_and_no_partial_file_is_left_on_it(world, steps):
    needs_mounts()
    world.store.mkdir()
    prepare = 'mount -t tmpfs -o size=1m none "$0" && focusa frame push Work > /dev/null'
    script = f'{prepare}; {steps}; echo $?; find "$0" -name "*.partial"'
    done = world.run("unshare", "-rm", "sh", "-c", script, world.store)
    assert done.stderr == f"focusa: the store {world.store}/focusa.db is on a full disk\n"
    assert done.stdout == "4\n"


def test_a_refused_command_leaves_no_trace(project):
    with suppress(Invalid):
        perform(project, "state drop", id="c1")
    assert perform(project, "verify")["events"] == 0


def test_a_locked_store_still_gives_a_whole_block_and_catches_up_after(project):
    session = Session(project, engine_deadline_ms=200)
    session.turn("Never use floats.")
    with closing(sqlite3.connect(database.path())) as holder:
        holder.execute("BEGIN IMMEDIATE")
        session.prompt("Never use threads.")
        block = session.compact()
    assert '- "Never use floats."' in block
    assert "(IN PROGRESS): Never use threads." in block
    session.reply()
    assert session.texts("constraints") == ["Never use floats.", "Never use threads."]
    assert len(session.troubles) == 1


def test_a_full_queue_delays_a_rule_and_says_so_but_loses_nothing(project):
    session = Session(project, workers_queue=1)
    session.prompt("Never use floats.")
    assert '- "Never use floats."' in session.compact()
    assert "queue was full" in session.do("status")["degraded"][0]["detail"]


def test_a_stuck_job_is_not_waited_for():
    workers, stuck = Workers(capacity=100, job_ms=1), threading.Event()
    workers.submit([stuck.wait, lambda: "a later result"])
    assert workers.collect(wait=True) == ([], ["a worker job ran over 1 ms and was put off"])
    stuck.set()


# Made up, and assembled here so that no scanner takes this file for a leak.
BODY = "Zq7" * 12
SECRETS = [
    f"sk-ant-api03-{BODY}",
    f"ghp_{BODY}",
    f"xoxb-12-{BODY}",
    f"AIza{BODY}",
    f"eyJ{BODY}.{BODY}.{BODY}",
    f"Authorization: Bearer {BODY}",
    f"postgres://app:{BODY}@db/app",
    f"export DB_PASSWORD={BODY}",
    f'{{"client_secret": "{BODY}"}}',
    f"my password is {BODY}.",
    f"aws_secret_access_key = {BODY}",
    f"mysql -uroot -p{BODY} shop",
    f"DB_PASS={BODY}",
    f"curl -u me:{BODY} localhost",
    f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("text", SECRETS)
def test_credentials_are_masked(text):
    assert MASK in clean(text)
    assert "Zq7" not in clean(text)


@pytest.mark.parametrize(
    "text",
    [
        "Never log the password or the token.",
        "token = get_token2(user)",
        "max_tokens: 4096000",
        "the task-management-overview-document",
        "export API_KEY=$API_KEY",
        "see http://localhost:8080/a@b and commit 3f2a9c1d3f2a9c1d3f2a9c1d3f2a9c1d",
    ],
)
def test_ordinary_text_is_not(text):
    assert clean(text) == text


def test_no_credential_reaches_a_file_and_every_file_is_private(project, monkeypatch):
    monkeypatch.setenv("SOME_SERVICE_TOKEN", "shapeless Zq7 value")
    session = Session(project)
    for text in (*SECRETS, "use shapeless Zq7 value"):
        session.turn(f"Never leak {text}\n{'padding ' * 200}", reply=f"Saw {text}")
        session.shell(f"deploy {text}", output=f"error: {text}")
        session.tool("TodoWrite", {"todos": [{"content": text, "status": "pending"}]})
        session.slash(f"add note {text}")
    assert "Zq7" not in session.compact()
    for path in (Path(home()), *Path(home()).rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path
        assert path.is_dir() or b"Zq7" not in path.read_bytes(), path


def configure(content):
    os.makedirs(home(), exist_ok=True)
    Path(home(), "config.toml").write_bytes(content)
    return config.load()


def test_settings_as_people_save_them_and_the_environment_over_them(monkeypatch):
    saved = b'\xef\xbb\xbf[Context]\r\nBudget = "5000"\r\n[capture]\r\nfile-changes = false\r\n'
    assert configure(saved) == (config.Config(5000, capture_file_changes=False), "")
    monkeypatch.setenv("FOCUSA_CONTEXT_BUDGET", "3000")
    assert config.load()[0].context_budget == 3000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[context]\nbudget = ", "config.toml: Invalid value"),
        (b"[context]\nbudget = 20000", "context.budget must be a whole number from 2000 to 9500"),
        (b"[context]\nbugdet = 3000", "context.bugdet is not a setting"),
        (b"[capture]\nquotes = 2", "must be true or false"),
    ],
)
def test_a_bad_setting_is_named_and_the_default_holds(content, cause):
    settings, problem = configure(content)
    assert settings == config.Config()
    assert cause in problem


def test_a_saved_fold_spares_the_replay_and_a_foreign_one_runs_nothing(project):
    with closing(Session(project)) as session:
        for number in range(80):
            session.turn(f"Request {number}.")
    nodes = perform(project, "lineage")["nodes"]
    tamper("UPDATE events SET kind = 'Hidden' || kind WHERE version < 200")
    assert perform(project, "lineage")["nodes"] == nodes
    tamper("UPDATE events SET kind = substr(kind, 7) WHERE version < 200")
    calls_mkdir = f"cos\nmkdir\n(V{project}/made\ntR.".encode()
    tamper(f"UPDATE folds SET state = x'{calls_mkdir.hex()}'")
    assert perform(project, "lineage")["nodes"] == nodes
    assert not (project / "made").exists()
