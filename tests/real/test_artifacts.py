"""Long outputs, recall, memory and the agent's tools, in each real harness."""

import json
import os
import re

import pytest

from tests.rig.chat import Chat, blocks, section, the_block
from tests.rig.model import FULL_WINDOW, call, focusa_tool, shell
from tests.rig.processes import process_under, wait_until_gone
from tests.rig.world import INTERACTIVE

COMPACTS = shell("true", tokens=FULL_WINDOW)
PLAIN_CALLS = {"codex": ("-m", "gpt-5.5")}  # what a script of code mode gets cannot be replaced
ERROR = "ERROR shard 7 lost its lease"
NEEDLE = "INFO checkpoint zebra_quartz_4417 flushed to /var/spool/ledger"


@pytest.fixture(params=["claude", "codex", "gemini"])
def harness(request):
    return request.param


def build_script(world, lines, exit_code=0):
    log = [f"INFO step {n} finished in {n % 17} ms" for n in range(lines)]
    log[lines // 3], log[lines // 2] = ERROR, NEEDLE
    (world.root / "log").write_text("\n".join(log))
    (world.project / "build.sh").write_text(f"cat {world.root}/log; exit {exit_code}")
    return "\n".join(log)


def last_result(world, harness):
    """What the newest tool call gave, without the harness's frame around it."""
    body = world.model.last().body
    if harness == "claude":
        parts = [
            p for m in body["messages"] if isinstance(m["content"], list) for p in m["content"]
        ]
        content = [p["content"] for p in parts if p["type"] == "tool_result"][-1]
        return content if isinstance(content, str) else content[0]["text"]
    if harness == "gemini":
        parts = [
            p["functionResponse"]
            for c in body["contents"]
            for p in c["parts"]
            if "functionResponse" in p
        ]
        output = parts[-1]["response"]["output"]
        return output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    output = [item["output"] for item in body["input"] if item["type"].endswith("_output")][-1]
    if isinstance(output, str):
        return output
    printed = json.loads(output[-1]["text"])
    return printed["content"][0]["text"] if "content" in printed else printed["output"]


def test_an_old_log_is_one_call_away_after_a_compaction_and_a_restart(real, harness):
    log = build_script(real, 600)
    real.model.will(shell("sh build.sh"))
    real.headless("Build it.", harness=harness)
    real.model.will(COMPACTS, shell("true"))
    real.headless("Go on.", harness=harness, resume=True)
    assert "zebra_quartz" not in real.model.last().text
    assert '"sh build.sh"] (turn 1)' in section(the_block(real.model.last()), "Stored outputs")

    real.model.will(focusa_tool(harness, "recall", query="checkpoint flushed"))
    real.headless("Which checkpoint was it?", harness=harness, resume=True)
    found = last_result(real, harness)
    assert NEEDLE in found
    handle = re.search(r"1\. turn 1, .*\[HANDLE:log:(\w+)", found)[1]
    real.model.will(focusa_tool(harness, "rehydrate", id=handle))
    real.headless("Show all of it.", harness=harness, resume=True)
    assert last_result(real, harness) == log
    assert real.focusa("rehydrate", handle) == log
    assert real.json("artifact", "list")["count"] == 1
    assert real.json("verify")["ok"]


@pytest.mark.parametrize("lines", [600, 1800])
def test_a_long_log_reaches_the_model_as_a_preview(real, harness, lines):
    exit_code = 3 * (harness != "claude")  # it lets nobody replace a failing command's output
    log = build_script(real, lines, exit_code)
    real.model.will(shell("sh build.sh"))
    real.headless("Build it.", *PLAIN_CALLS.get(harness, ()), harness=harness)
    preview = last_result(real, harness)
    _, whereabouts, *shown = preview.split("\n")
    assert {ERROR, log.split("\n")[0], log.split("\n")[-1]} <= set(shown)
    assert NEEDLE not in preview
    assert ("Exit Code: 3" in shown) == bool(exit_code)
    with open(whereabouts.rpartition(" ")[2]) as copy:
        assert copy.read() == log
    (artifact,) = real.json("artifact", "list")["artifacts"]
    assert artifact["preview_size"] == len(preview.encode())
    assert real.texts("failures") == [f"`sh build.sh`: {ERROR}"] * bool(exit_code)


def test_a_file_that_is_read_passes_whole(real, harness):
    log = build_script(real, 600)
    real.model.will(shell(f"cat {real.root}/log"))
    real.headless("Read it.", *PLAIN_CALLS.get(harness, ()), harness=harness)
    assert log in last_result(real, harness)
    assert real.json("artifact", "list")["artifacts"][0]["kind"] == "file_snapshot"


def test_shell_reads_inside_codexs_scripts_count_as_reads(real):
    source = "".join(f"RATE_{n} = {n}\n" for n in range(900))
    readers = {"a.py": "cat", "b.py": "sed -n 1,900p", "c.py": "nl -ba"}
    for name, reader in readers.items():
        (real.project / name).write_text(source)
        real.model.will(shell(f"{reader} {name}"))
    real.model.will(COMPACTS)
    real.headless("Read them.", harness="codex")
    text = real.model.seen()[3].text
    assert all(text.count(f"RATE_{n} = {n}") == 3 for n in range(900))
    assert section(the_block(real.model.last()), "Files") == "Read: a.py, b.py, c.py\n"


def test_an_output_that_cannot_be_stored_passes_whole(real, harness):
    real.store.mkdir()
    (real.store / "blobs").write_text("in the way")
    log = build_script(real, 600)
    real.model.will(shell("sh build.sh"))
    done = real.headless("Build it.", *PLAIN_CALLS.get(harness, ()), harness=harness)
    assert "may not keep it" in done.stderr
    assert log in last_result(real, harness)


def test_a_previews_handle_opens_from_codexs_sandbox_after_a_restart(real):
    log = build_script(real, 600)
    real.model.will(shell("sh build.sh"))
    real.headless("Build it.", *PLAIN_CALLS["codex"], harness="codex")
    handle = re.search(r"\[HANDLE:log:(\w+)", last_result(real, "codex"))[1]
    real.model.will(focusa_tool("codex", "rehydrate", id=handle))
    sandbox = ("-c", 'sandbox_mode="read-only"', "-m", "gpt-6.3-astra")
    real.headless("Show all of it.", *sandbox, harness="codex", resume=True)
    assert "`sandbox_mode` is `read-only`" in real.model.last().text
    assert last_result(real, "codex") == log


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_a_handle_says_when_the_harness_cut_the_output_first(real, harness):
    real.model.will(shell("seq 30000; exit 1"))
    real.headless("Count.", harness=harness)
    assert "(cut by the harness)" in real.focusa("recall", "123")


@pytest.mark.parametrize("harness", ["claude", "gemini"])
def test_an_output_too_long_to_preview_is_kept_whole(real, harness):
    real.model.will(shell("seq 500000"))
    real.headless("Count.", harness=harness)
    (artifact,) = real.json("artifact", "list")["artifacts"]
    assert not artifact["cut"]
    assert real.focusa("rehydrate", artifact["id"]).split() == list(map(str, range(1, 500_001)))
    assert "333333" in real.json("recall", "333333")["hits"][0]["excerpt"]


def test_the_tools_need_no_permission_and_work_beside_a_sandbox(real, harness, monkeypatch):
    cautious = {
        "claude": ("--permission-mode", "manual"),
        "codex": ("-s", "read-only", "-a", "on-request"),
        "gemini": (),
    }[harness]
    real.env["DEPLOY_TOKEN"] = "shapeless value of the environment"
    monkeypatch.setitem(INTERACTIVE, harness, (cautious, INTERACTIVE[harness][1]))
    chat = Chat(real, harness=harness)
    chat.ask("The ledger is in cents.")
    now = "Checking with shapeless value of the environment"
    chat.ask("Start.", focusa_tool(harness, "focus_update", goal="Port refunds", now=now))
    chat.ask("Look.", focusa_tool(harness, "recall", query="ledger"))
    assert "The ledger is in cents." in last_result(real, harness)
    chat.ask("Ask me.", focusa_tool(harness, "propose", command="remember Amounts are in cents"))
    assert real.texts("current_focus") == ["Checking with [masked]"]
    assert real.json("memory", "list")["items"] == []
    real.focusa("proposal", "accept", "p1")
    assert "Amounts are in cents" in blocks(chat.ask("Go on."))[-1]


def test_the_tool_server_leaves_codex_no_group_to_wait_for_and_still_ends(real):
    chat = Chat(real, harness="codex")
    chat.ask("Look.", focusa_tool("codex", "recall", query="ledger"))
    server = process_under(chat.pane.ask("pane_pid"), "focusa_wrap mcp")
    assert os.getpgid(server.pid) != server.pid
    chat.pane.enter("/exit", settle=True)
    wait_until_gone([server])


@pytest.mark.parametrize("options", [(), PLAIN_CALLS["codex"]])
def test_codex_is_shown_the_tools_without_a_search(real, options):
    tool = "mcp__focusa.recall" if options else "mcp__focusa__recall"
    real.model.will(call(tool, {"query": "ledger"}))
    real.headless("The ledger is in cents.", *options, harness="codex")
    assert "Show the user what you are doing" in json.dumps(real.model.seen()[0].body)
    assert "turn 1, the user" in real.model.last().text
    assert [hit["kind"] for hit in real.json("recall", "cents")["hits"]] == ["user"]


def test_a_remembered_rule_opens_every_new_session(real, harness):
    real.focusa("memory", "add", "Keep the changelog up to date.")
    real.headless("Hello.", harness=harness)
    assert "Keep the changelog up to date." in the_block(real.model.last())
    real.model.will(COMPACTS, shell("true"))
    real.headless("Go on.", harness=harness, resume=True)
    assert "changelog" in section(blocks(real.model.last())[-1], "What the user asked")


def test_claude_codes_reads_and_edits_can_be_recalled(real):
    source = real.project / "fees.py"
    source.write_text("".join(f"RATE_{n} = {n}\n" for n in range(900)))
    edit = {"file_path": str(source), "old_string": "RATE_0 = 0", "new_string": "baseFeeCents = 1"}
    real.model.will(call("Read", {"file_path": str(source)}), call("Edit", edit))
    real.headless("Rename it.")
    assert real.json("recall", "RATE_451")["hits"][0]["artifact"]["kind"] == "file_snapshot"
    assert "baseFeeCents" in real.json("recall", "base fee")["hits"][0]["excerpt"]


def test_gemini_passes_output_whole_when_our_tool_might_be_refused(real):
    policies = real.home / ".gemini/policies"
    policies.mkdir()
    rule = '[[rule]]\nmcpName = "*"\ntoolName = "*"\ndecision = "deny"\npriority = 9\n'
    (policies / "mine.toml").write_text(rule)
    log = build_script(real, 600)
    real.model.will(shell("sh build.sh"))
    real.headless("Build it.", harness="gemini")
    assert log in last_result(real, "gemini")
    assert [path.name for path in policies.iterdir()] == ["mine.toml"]
