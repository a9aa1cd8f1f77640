"""The command line against a server, from a machine that has no store."""

import subprocess

import pytest

from tests.rig.story import MARKUP, story


@pytest.fixture
def laptop(world, server):
    return {"env": server.env | {"FOCUSA_HOME": str(world.tmp / "none")}, "cwd": world.tmp}


def test_commands_print_what_they_print_on_the_server(world, laptop):
    story(world)
    world.focusa("state", "add", "rule", "No pushing", "--deny-command", "git push", **laptop)
    world.focusa("frame", "push", MARKUP + "\x1b[2J", "--thread", "last", **laptop)
    reads = "status,status --line,context,lineage,lineage t2,events 3,gate list --all,report"
    for command in (*reads.split(","), "metrics --by model", "recall refunds", "verify", "token"):
        assert world.focusa(*command.split(), **laptop) == world.focusa(*command.split()), command
    assert f"{MARKUP}\n" in world.focusa("status", **laptop).replace("…", MARKUP[-4:])
    assert "deny-command git push" in world.focusa("status")
    assert not (world.tmp / "none").exists()


def test_files_are_sent_and_come_back_byte_for_byte(world, laptop):
    content = bytes(range(256)) * 5000
    (world.tmp / "dump.bin").write_bytes(content)
    added = world.json("artifact", "add", "dump.bin", **laptop)
    assert added["label"] == "dump.bin"
    command = ["focusa", "rehydrate", added["message"]]
    assert subprocess.check_output(command, env=world.env | laptop["env"]) == content
    assert world.json("artifact", "add", "-", stdin="piped", **laptop)["size"] == 5
    story(world)
    assert world.json("import", "story.jsonl", **laptop)["turns"] == 3
    refused = world.run("focusa", "import", "dump.bin", **laptop)
    assert refused.stderr.startswith("focusa: dump.bin holds no conversation")


def test_the_secrets_of_the_clients_environment_are_masked(world, laptop):
    laptop["env"]["DEPLOY_TOKEN"] = "plain-words-only"
    world.focusa("state", "add", "note", "deploy with plain-words-only", **laptop)
    assert world.texts("notes") == ["deploy with [masked]"]


def test_a_project_that_the_server_knows_is_the_one_meant(world, server):
    world.focusa("frame", "push", "In the other", cwd=world.tmp)
    assert world.json("status", env=server.env, cwd=world.tmp)["goal"] == "In the other"
    assert world.json("status", env=server.env, cwd=world.home)["project"] == str(world.project)
    pushed = world.run("focusa", "frame", "push", "Here?", env=server.env, cwd=world.home)
    assert str(world.project) in pushed.stderr
    named = server.env | {"FOCUSA_API_ROOT": str(world.tmp)}
    assert world.json("status", env=named)["goal"] == "In the other"


def test_exit_codes_say_what_went_wrong(world, server):
    def push(title="A", **env):
        done = world.run("focusa", "frame", "push", title, env=server.env | env)
        return done.returncode, done.stderr.removeprefix("focusa: ").strip()

    assert push("x" * 300)[0] == 1
    assert push(FOCUSA_API_URL="ftp://x")[0] == 1
    assert push(FOCUSA_API_TOKEN=server.token("--kind", "integration"))[0] == 2
    assert push(FOCUSA_API_TOKEN="wrong") == (3, "this server knows no such token")
    assert push(FOCUSA_API_TOKEN="")[0] == 3
    assert push(FOCUSA_API_TOKEN=server.token("--scope", "read"))[0] == 3
    assert push(FOCUSA_API_URL=world.model.url)[0] == 4
    assert server.stop() == ""
    code, said = push()
    assert (code, said.partition(": ")[0]) == (4, f"cannot reach {server.url}")
    assert world.json("status")["thread"] is None
