"""What is particular to Codex, and to Gemini CLI."""

import json
import threading

import pytest

from tests.rig.chat import Chat, blocks, section, the_block
from tests.rig.model import FULL_WINDOW, call, say, shell
from tests.rig.processes import descendants
from tests.rig.waiting import until
from tests.rig.world import INTERACTIVE

COMPACTS = shell("true", tokens=FULL_WINDOW)


def test_codex_runs_no_unreviewed_hook_of_the_users_and_keeps_their_flags(real):
    hook = {"type": "command", "command": "touch unreviewed-hook-ran"}
    (real.home / ".codex/hooks.json").write_text(
        json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})
    )
    real.headless(
        "Never use floats.", "-c", 'developer_instructions="my own words"', harness="codex"
    )
    assert "my own words" in real.model.last().text
    assert real.texts("constraints") == ["Never use floats."]
    assert not (real.project / "unreviewed-hook-ran").exists()


def test_the_users_own_hook_option_does_not_displace_ours(real):
    own = 'hooks.SessionStart=[{hooks=[{type="command",command="touch ran"}]}]'
    for trust, ran in (((), False), (("--dangerously-bypass-hook-trust",), True)):
        real.model.will(COMPACTS)
        real.headless("Never use floats.", "-c", own, *trust, harness="codex")
        assert "Never use floats." in section(the_block(real.model.last()), "The user's rules")
        assert (real.project / "ran").exists() == ran


def test_codex_with_plain_function_calls_and_local_compaction(real):
    provider = f'model_providers.mine={{name="mine",base_url="{real.model.url}/v1"}}'
    options = ["-m", "gpt-5.5", "-c", provider, "-c", 'model_provider="mine"']
    options += ["-c", "tools.update_plan.enabled=true"]
    plan = call("update_plan", {"plan": [{"step": "Parse", "status": "pending"}]})
    patch = call("apply_patch", "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch\n")
    real.model.will(plan, patch, shell("sh missing.sh"), COMPACTS)
    real.headless("Write a compiler.", *options, harness="codex")
    block = the_block(real.model.after_compactions()[0])
    assert section(block, "Next steps") == "- Parse (agent)\n"
    assert section(block, "Files") == "Changed: a.py\n"
    assert section(block, "Failures").count("sh missing.sh") == 1


def test_words_that_codex_would_drop_are_in_the_block(real):
    real.headless("I'd like the opening wish to hold.", harness="codex")
    real.model.will(COMPACTS)
    real.headless("Some long text.\n" * 5000, harness="codex", resume=True)
    assert "I'd like the opening wish to hold." in the_block(real.model.last())


def test_a_codex_fork_gets_a_copy(real):
    real.headless("Never use globals.", harness="codex")
    original = real.model.last().session
    real.model.will(COMPACTS)
    real.headless("", "fork", original, "Never use floats.", harness="codex")
    assert section(the_block(real.model.last()), "The user's rules").count("Never use") == 2
    assert [thread["turns"] for thread in real.json("thread", "list")["threads"]] == [2, 1]


def test_codex_without_a_transcript(real):
    real.model.will(shell("echo x > made.txt"), COMPACTS)
    real.headless("Never use floats.", "--ephemeral", harness="codex")
    block = the_block(real.model.last())
    assert "Never use floats." in section(block, "The user's rules")
    assert "made.txt" in section(block, "Files")


@pytest.mark.parametrize(("harness", "command"), [("codex", "/new"), ("gemini", "/clear")])
def test_a_new_conversation_gets_the_pushed_frame_and_not_the_chat(real, harness, command):
    chat = Chat(real, harness=harness)
    chat.ask("Chat about llamas.")
    real.focusa("frame", "push", "Ship v2")
    chat.submit(command)
    if harness == "codex":
        chat.pane.see("Where should")
        chat.pane.press("Enter")
    until(lambda: "llamas" not in chat.pane.screen(), chat.pane.screen)
    request = chat.ask("Hello again.")
    assert "Ship v2" in the_block(request)
    assert "llamas" not in request.text


@pytest.mark.parametrize("harness", ["codex", "gemini"])
def test_an_interrupted_request_is_marked_and_its_context_is_not_lost(real, harness):
    chat, held = Chat(real, harness=harness), threading.Event()
    chat.ask("Hello there, world.")
    real.focusa("state", "add", "rule", "amounts in cents")
    real.model.will(shell("echo half-way"), say("too late", hold=held))
    chat.submit("Rewrite the parser.")
    until(lambda: len(real.model.seen()) == 3)
    chat.pane.press("Escape")
    until(lambda: "(interrupted, not finished): Rewrite the parser." in real.focusa("context"))
    held.set()
    chat.wait_until_idle()
    chat.pane.press("C-u")
    assert "amounts in cents" in the_block(chat.ask("Fix the typo instead."))


def test_the_users_own_gemini_hook_runs_beside_ours(real):
    path = real.home / ".gemini/settings.json"
    answer = json.dumps({"hookSpecificOutput": {"additionalContext": "from-my-hook"}})
    own = {"BeforeAgent": [{"hooks": [{"type": "command", "command": f"echo '{answer}'"}]}]}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"hooks": own}))
    real.focusa("state", "add", "rule", "amounts in cents")
    real.headless("Start.", harness="gemini", wrap=("--thread", "last"))
    real.model.will(COMPACTS)
    real.headless("Go on.", harness="gemini", resume=True)
    real.focusa("state", "add", "rule", "no floats")
    real.model.will(COMPACTS)
    real.headless("And on.", harness="gemini", resume=True)
    for request in (real.model.seen()[0], *real.model.after_compactions()):
        assert "from-my-hook" in request.text
        assert "amounts in cents" in the_block(request)


def test_geminis_questions_and_to_do_list(real):
    chat = Chat(real, harness="gemini")
    todos = call("write_todos", {"todos": [{"description": "Parse", "status": "pending"}]})
    question = {"question": "Which database?", "header": "DB", "type": "text"}
    real.model.will(todos, call("ask_user", {"questions": [question]}), say("Noted."))
    chat.submit("Add storage.")
    chat.pane.see("Which database?")
    chat.submit("Postgres")
    chat.pane.see("Noted.")
    block = real.focusa("context")
    assert '(answering "Which database?"): Postgres' in block
    assert section(block, "Next steps") == "- Parse (agent)\n"


def test_geminis_extension_is_announced_once_and_there_only_while_a_wrap_runs(real):
    extension = real.home / ".gemini/extensions/focusa"
    chat = Chat(real, harness="gemini")
    chat.pane.see("only from an extension")
    real.focusa("state", "add", "rule", "amounts in cents")
    real.headless("A bare run.", harness="gemini", bare=True)
    assert not blocks(real.model.last())

    done = real.headless("Never use floats.", "-e", "none", harness="gemini")
    assert "focusa:" not in done.stderr
    assert extension.exists()
    assert "A bare run." not in real.focusa("thread", "list")
    assert "Never use floats." in real.focusa("thread", "list")
    chat.quit()
    assert not extension.exists()


@pytest.mark.parametrize("harness", ["codex", "gemini"])
@pytest.mark.parametrize("arguments", ["--version", "mcp list"])
def test_sub_commands_run_bare(real, harness, arguments):
    bare = real.run(harness, *arguments.split())
    wrapped = real.run("focusa", "wrap", harness, *arguments.split())
    assert (wrapped.stdout, wrapped.returncode) == (bare.stdout, 0)
    assert not real.store.exists()


def test_a_plan_approved_in_gemini_is_a_decision(real):
    pane = real.pane("focusa", "wrap", "gemini", "--approval-mode", "plan")
    pane.see("Type your message")
    write = call("write_file", {"file_path": "caching.md", "content": "# Caching"})
    real.model.will(
        write, call("exit_plan_mode", {"plan_filename": "caching.md"}), say("Starting.")
    )
    pane.enter("Plan the caching.", settle=True)
    pane.choose("Yes, manually")
    pane.see("Starting.")
    (decision,) = until(lambda: real.texts("decisions"))
    assert decision.startswith('Approved the plan "caching" (/')


def test_gemini_losing_its_transcript_costs_nothing(real):
    chat = Chat(real, harness="gemini")
    until(lambda: real.json("status")["sessions"])
    (transcript,) = real.transcripts("gemini")
    transcript.unlink()  # as another Gemini does, on starting, to one that is still empty
    chat.ask("Never use floats.", shell("echo x > made.txt"))
    for _ in range(2):
        block = the_block(chat.ask("Go on.", COMPACTS))
        assert "Never use floats." in section(block, "The user's rules")
    status = real.json("status")
    assert (status["turns"], status["compactions"]) == (3, 2)


@pytest.mark.parametrize("harness", ["codex", "gemini"])
def test_ctrl_z_gives_the_shell_back_and_fg_resumes_at_the_new_size(real, harness):
    options, ready = INTERACTIVE[harness]
    pane = real.pane("env", "PS1=shell> ", "bash", "--norc")
    pane.enter(" ".join(["focusa wrap --no-panel", harness, *options]))
    pane.see(ready)
    pane.press(*["C-z"] * (2 if harness == "gemini" else 1))  # as it takes bare
    pane.see("Stopped")
    pane.resize(130, 30)
    pane.enter("clear; echo $((6 * 7))")
    pane.see("42\n")
    pane.enter("fg")
    pane.see(ready)
    family = ",".join(str(process.pid) for process in descendants(pane.ask("pane_pid")))
    terminals = {
        f"/dev/{name}" for name in real.run("ps", "-o", "tty=", "-p", family).stdout.split()
    }
    (terminal,) = terminals - {"/dev/?", pane.ask("pane_tty")}
    until(lambda: real.run("stty", "-F", terminal, "size").stdout == "30 130\n", "the new size")
    pane.enter("Never use floats.", settle=True)
    real.model.wait_for("Never use floats.")
