"""The installed command."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

from tests.rig.chat import section
from tests.rig.session import Recorder

TRANSCRIPT = Path(__file__).parents[1] / "fixtures/claude-session.jsonl"
READS = ["status", "context", "frame list", "state show", "thread list", "task list", "events"]
READS += ["lineage", "verify"]


@pytest.mark.parametrize("command", READS)
def test_every_read_works_empty_and_full_as_text_and_json(world, command):
    empty = world.json(*command.split()), world.focusa(*command.split())
    world.focusa("import", TRANSCRIPT)
    full = world.json(*command.split()), world.focusa(*command.split())
    assert empty[0] != full[0]
    assert empty[1] != full[1]


def test_import_takes_the_live_branch_through_the_capture_path(world):
    assert world.json("import", TRANSCRIPT)["skipped"] == {}
    block = world.focusa("context")
    assert section(block, "The user's rules") == '- "Never change the public API." (turn 1)\n'
    assert section(block, "Files") == "Changed: export.py\nRead: reports.py\n"
    assert "FAILED test_export.py::test_quotes" in section(block, "Failures")
    assert "(sent in mid-turn): keep the header row" in block
    assert "what about this [image]" in block
    assert "(IN PROGRESS): Now fix the quoting." in block
    for absent in ("XML", "/model", "Always use pandas"):
        assert absent not in block


def test_import_keeps_what_is_sound_and_says_what_it_skipped(world):
    log = Recorder(world.tmp / "rough.jsonl", world.project)
    log.row("user", "Never use floats. Half an emoji: \ud83d")
    log.row("hologram")
    log.row("assistant", [{"type": "tool_use"}])
    with log.path.open("a") as file:
        file.write(f'not json\n[1]\n{"[" * 100_000}\n{{"pad": "{"x" * 2**25}"}}\n\n')
    log.row("user", "Never use globals.")
    log.path.write_bytes(b"\xef\xbb\xbf" + log.path.read_bytes().replace(b"\n", b"\r\n") + b'{"ty')

    assert world.json("import", log.path)["skipped"] == {
        "unknown 'hologram' record": 1,
        "malformed 'assistant' record": 1,
        "line that is not a JSON object": 3,
        "line over 32 MB": 1,
        "torn last line": 1,
    }
    assert world.texts("constraints") == ["Never use floats.", "Never use globals."]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["import", "absent.jsonl"], "absent.jsonl does not exist"),
        (["import", __file__], "holds no conversation of"),
        (["frame", "pop"], "--reason must be one of"),
        (["frame", "pop", "--reason", "bored"], "'bored' is not one of"),
        (["frame", "push", " "], "title is empty"),
        (["state", "drop", "c1"], "no entry 'c1'"),
        (["status", "--thread", "nope"], "no thread 'nope'"),
        (["rehydrate", "abc"], "no handle 'abc'"),
        (["frobnicate"], "No such command"),
    ],
)
def test_bad_input_exits_1_and_names_the_cause(world, arguments, cause):
    done = world.run("focusa", *arguments, "--json")
    assert done.returncode == 1
    assert cause in done.stderr
    assert cause in json.loads(done.stdout)["error"]["message"]
    assert world.json("thread", "list")["threads"] == []


def test_text_may_start_with_a_dash(world):
    world.focusa("state", "add", "rule", "--force is banned")
    assert world.texts("constraints") == ["--force is banned"]


def test_escape_sequences_in_text_never_reach_the_terminal(world):
    world.focusa("frame", "push", "a\x1b]0;title\x07b\x1b[2Jc\x9bd")
    assert world.json("state", "show")["frame"]["title"] == "abcd"


def test_on_a_terminal_pop_asks_for_the_reason(world):
    world.focusa("frame", "push", "Work")
    child = pexpect.spawn("focusa frame pop", env=world.env, cwd=world.project)
    child.expect("How did it end")
    child.sendline("superseded")
    child.expect_exact("Closed f1 (superseded)")
    child.close()
    assert world.json("status")["stack"] == []


def test_bash_completes_commands_and_ids(world):
    world.focusa("state", "add", "rule", "no floats")
    script = """eval "$(focusa completion bash)"
    offer() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMPREPLY=()
              _focusa_completion focusa; echo "${COMPREPLY[@]}"; }
    offer focusa sta; offer focusa state drop ''; offer focusa state add con"""
    assert world.run("bash", "-c", script).stdout == "status state\nc1\nconstraints\n"


def test_the_demo_loses_its_conversation_but_not_its_focus(world):
    before, _, after = world.focusa("demo").partition("0 now.")
    assert "STAND-IN" in before
    assert "Never change the public API." in section(after, "The user's rules")
    assert "(IN PROGRESS): Now cover it with tests." in after
    assert not world.store.exists()


def test_a_wheel_installs_a_working_command(world):
    wheels, target = world.tmp / "wheels", world.tmp / "installed"
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", wheels]
    subprocess.run(build, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    install = ["install", "--no-deps", "--no-index", "--target", target, *wheels.iterdir()]
    assert world.run(sys.executable, "-m", "pip", *install).returncode == 0
    env = {"PYTHONPATH": str(target)}
    where = world.run(sys.executable, "-c", "import focusa_wrap as f; print(f.__file__)", env=env)
    assert where.stdout.startswith(str(target))
    assert "IN PROGRESS" in world.run(target / "bin/focusa", "demo", env=env).stdout


@pytest.mark.parametrize("name", ["codex-old.jsonl", "gemini-old.json", "pi-session.jsonl"])
def test_import_reads_older_formats_and_pi(world, name):
    assert world.json("import", TRANSCRIPT.with_name(name))["skipped"] == {}
    block = world.focusa("context")
    assert section(block, "The user's rules") == '- "Never use floats." (turn 1)\n'
    assert "export.py" in section(block, "Files").partition("Read:")[0]
    assert "`pytest`: FAILED test_sum" in section(block, "Failures")
    assert "\n2: Now the docs.\n" in block
    assert "XML" not in block


def test_a_rule_is_listed_edited_and_dropped_with_one_command_each(world):
    world.focusa("state", "add", "constraints", "no floats")
    assert "no floats" in world.focusa("state", "show")
    world.focusa("state", "edit", "c1", "no doubles")
    assert world.texts("constraints") == ["no doubles"]
    world.focusa("state", "drop", "c1")
    assert world.texts("constraints") == []


def test_help_begins_with_the_daily_commands_and_lists_every_domain(world):
    listed = re.findall(r"(?m)^  (\w[\w-]*)  ", world.focusa("--help"))
    assert listed[:3] == ["wrap", "status", "context"]
    domains = "state lineage references gate intuition constitution autonomy metrics cache"
    assert {*f"{domains} contribute export agents events commands".split()} <= {*listed}
