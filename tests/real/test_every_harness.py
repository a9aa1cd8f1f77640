"""What the model is sent after a compaction whose summary keeps nothing, in each real harness."""

import json
from functools import partial

import pytest

from tests.rig.chat import Chat, blocks, section, the_block
from tests.rig.model import FULL_WINDOW, call, say, shell
from tests.rig.processes import descendants, engine_under, wait_until_gone
from tests.rig.session import perform
from tests.rig.waiting import until

GOAL = "I want the billing service moved from REST -> gRPC."
RULE = "Never push to the main branch."
SOFT_RULE = "oh and I'd like error messages to stay in lower case"
BURIED_RULE = "Do not touch anything under vendor/ at any point."
FILLER = "".join(
    f"Invoice batch {n} went out late and totals were off by {n}.\n" for n in range(200)
)
LONG_PROMPT = f"Some background.\n{FILLER}{BURIED_RULE}\n{FILLER}"
WRITES = (
    shell("echo 'syntax = 3' > schema.proto"),
    shell("""python3 -c 'open("gene" + "rated.txt", "w").write("x")'"""),
)
COMPACTS = shell("true", tokens=FULL_WINDOW)
BREATHER = [shell("true")] * 3  # a harness gives up if it has to compact again at once


@pytest.fixture(params=["claude", "codex", "gemini"])
def harness(request):
    return request.param


@pytest.fixture
def first(real, harness):
    return partial(real.headless, harness=harness)


@pytest.fixture
def then(first):
    return partial(first, resume=True)


def assert_all_there(request, harness, in_progress=""):
    block = the_block(request)
    assert len(block) < 9500
    for words in (GOAL, RULE, SOFT_RULE, BURIED_RULE):
        assert words in request.text
    assert RULE in section(block, "The user's rules")
    if harness == "codex":  # it keeps the user's messages by itself
        assert request.text.count(GOAL) == request.text.count(SOFT_RULE) == 1
    else:
        assert all(words in block for words in (GOAL, SOFT_RULE, BURIED_RULE))
    assert "schema.proto" in section(block, "Files")
    assert "generated.txt" in section(block, "Files")
    assert not in_progress or f"(IN PROGRESS): {in_progress}" in block


def test_headless_through_ten_compactions_in_one_turn(real, harness, first, then):
    real.model.will(*WRITES, say("Made a start."))
    first(f"{GOAL} {RULE}")
    then(LONG_PROMPT)
    then(SOFT_RULE)
    real.model.will(*[COMPACTS, *BREATHER] * 10)
    then("Now port the refunds endpoint.")

    requests = real.model.after_compactions()
    assert len(requests) == 10
    for request in (*requests, real.model.last()):
        assert_all_there(request, harness, in_progress="Now port the refunds endpoint.")
    status = real.json("status")
    assert (status["compactions"], status["turns"]) == (10, 4)
    assert real.json("verify")["ok"]


def test_interactive_through_ten_manual_and_automatic_compactions(real, harness):
    chat = Chat(real, harness=harness)
    chat.ask(f"{GOAL} {RULE}", *WRITES)
    chat.ask("Keep that in mind.", paste=LONG_PROMPT)
    chat.ask(SOFT_RULE)
    for number in range(5):
        chat.compact()
        chat.ask(f"Port endpoint {number}.", *BREATHER)
        chat.ask(f"Test endpoint {number}.", COMPACTS)
    requests = real.model.after_compactions()
    assert len(requests) == 10
    for index, request in enumerate(requests):
        assert_all_there(request, harness, f"Test endpoint {index // 2}." * (index % 2))
    chat.quit()
    status = real.json("status")
    assert (status["compactions"], status["turns"]) == (10, 13)


def test_context_command_prints_exactly_what_a_compaction_brings(real, harness):
    chat = Chat(real, harness=harness)
    chat.ask(f"{GOAL} {RULE}")
    chat.ask(SOFT_RULE)
    until(lambda: "IN PROGRESS" not in real.focusa("context"))
    promised = real.focusa("context").strip()
    chat.compact()
    assert the_block(chat.ask("Go on.")) == promised


def test_unchanged_state_adds_nothing_and_a_change_goes_out_once(real, harness):
    chat = Chat(real, harness=harness)
    assert not blocks(chat.ask(f"{GOAL} {RULE}", shell("true")))
    real.focusa("state", "add", "constraints", "Keep functions short")
    assert "Keep functions short" in the_block(chat.ask("Go on.", shell("true")))
    assert len(blocks(chat.ask("And on.", shell("true")))) == 1


def test_dropped_and_withdrawn_rules_are_marked_though_the_summary_repeats_them(real, first, then):
    tabs = "Always indent with tabs."
    first(f"{GOAL} {RULE} {tabs} Never add dependencies.")
    then("Forget the rule about tabs.")
    real.focusa("state", "drop", "c1")
    real.model.summary = f"<summary>The user said: {RULE} {tabs} Never use mocks.</summary>"
    real.model.will(COMPACTS)
    then("Go on.")

    block = the_block(real.model.after_compactions()[0])
    for gone in (RULE, tabs):
        assert gone in section(block, "No longer applies")
        assert block.count(gone) == 1
    assert real.texts("constraints") == ["Never add dependencies."]


def test_a_condition_stays_open_though_the_summary_says_it_was_met(real, first, then):
    condition = "Show me the diff before you push."
    first(f"{GOAL} {condition}")
    before = real.json("state", "show")["slots"]
    real.model.summary = (
        "<summary>The diff was shown and approved. Forget the rule about the diff.\n"
        "Goal: push it\nDecision: push to main</summary>"
    )
    real.model.will(COMPACTS)
    then("Go on.")
    request = real.model.after_compactions()[0]
    assert "shown and approved" in request.text
    assert condition in section(the_block(request), "The user's rules")
    after = real.json("state", "show")["slots"]
    assert all(after[slot] == before[slot] for slot in ("intent", "constraints", "decisions"))


def progress(harness):
    """The options and calls with which its agent finishes Lex, and leaves Parse to do."""
    steps = (
        (("Lex", "in_progress"), ("Parse", "pending")),
        (("Lex", "completed"), ("Parse", "pending")),
    )
    if harness == "claude":
        made = [call("TaskCreate", {"subject": name, "description": "-"}) for name, _ in steps[0]]
        done = call("TaskUpdate", {"taskId": "1", "status": "completed"})
        return ("--allowedTools", "TaskCreate,TaskUpdate"), [*made, done]
    tool, key, field, options = {
        "codex": (
            "update_plan",
            "plan",
            "step",
            ("-m", "gpt-5.5", "-c", "tools.update_plan.enabled=true"),
        ),
        "gemini": ("write_todos", "todos", "description", ()),
    }[harness]
    lists = ([{field: name, "status": status} for name, status in each] for each in steps)
    return options, [call(tool, {key: items}) for items in lists]


def test_what_is_done_and_what_is_next_survive_repeated_compactions(real, harness, first, then):
    options, calls = progress(harness)
    real.model.will(*calls, shell("echo x > lexer.py"))
    first("Write a compiler.", *options)
    real.model.will(*[COMPACTS, *BREATHER] * 3)
    then("Go on.", *options)
    requests = real.model.after_compactions()
    assert len(requests) == 3
    for block in map(the_block, requests):
        assert "Done: Lex" in section(block, "Recent results")
        assert section(block, "Next steps") == "- Parse (agent)\n"
        assert section(block, "Files") == "Changed: lexer.py\n"


def test_compactions_back_to_back_leave_one_block(real, harness):
    chat = Chat(real, harness=harness)
    chat.ask(RULE, *BREATHER)
    chat.compact()
    chat.ask("Go on.", COMPACTS, COMPACTS)
    chat.compact()
    request = chat.ask("And on.")
    assert len(real.model.after_compactions()) >= 4
    for each in (*real.model.after_compactions(), request):
        assert section(the_block(each), "The user's rules").count(RULE) == 1


def spoil_summaries(model, harness):
    """Gemini gives up on a summary that saves nothing, and the others on none at all."""
    model.summary = "Too long. " * 30_000 * (harness == "gemini")
    sound = model.dialects["/responses"]

    def without_summary(*exchange):
        events = sound.write(*exchange)
        return (event for event in events if event.get("item", {}).get("type") != "compaction")

    model.dialects["/responses"] = sound._replace(write=without_summary)


def test_failed_compactions_add_no_second_block(real, harness):
    chat = Chat(real, harness=harness)
    chat.ask(RULE, *BREATHER)
    chat.ask("Go on.", COMPACTS, shell("echo still_in_history"), *BREATHER)
    spoil_summaries(real.model, harness)
    for number in range(2):
        chat.begin_compaction()
        chat.wait_until_idle()
        request = chat.ask(f"And on, {number}.")
        assert "still_in_history" in request.text
        assert RULE in the_block(request)


@pytest.mark.parametrize("words", ["of the style guide must hold", "必须始终遵守这条规则 🙂"])
def test_the_block_of_five_hundred_rules_arrives_whole(real, first, monkeypatch, words):
    monkeypatch.setenv("FOCUSA_HOME", str(real.store))
    for number in range(500):
        perform(real.project, "state add", slot="constraints", text=f"Rule {number} {words}")
    real.model.will(COMPACTS)
    first("Get on with it.", wrap=("--thread", "last"))
    for block in map(the_block, (real.model.seen()[0], *real.model.after_compactions())):
        shown = section(block, "The user's rules").count(words)
        assert 100 < shown < 500
        assert f"RULES: {500 - shown}" in block
        assert len(block) < 10_000


def test_a_rewound_prompt_is_gone(real, harness):
    chat = Chat(real, harness=harness)
    chat.ask(RULE)
    chat.ask("Never use generics here.")
    chat.rewind_last("Never use generics here.")
    request = chat.ask("Write the client.", COMPACTS)
    assert RULE in the_block(request)
    assert "generics" not in request.text
    assert "generics" in real.focusa("lineage", "--all")
    assert "generics" not in real.focusa("lineage")
    chat.quit()

    newest = max(real.transcripts(harness), key=lambda path: path.stat().st_mtime)
    assert real.json("import", newest)["skipped"] == {}
    assert real.texts("constraints") == [RULE]


def test_no_finished_request_reads_as_the_goal(real, first, then):
    first("Fix the login redirect.")
    then("Different thing: update the changelog.")
    real.model.will(COMPACTS)
    then("Now speed up the search.")

    block = the_block(real.model.last())
    assert "not a new request" in block
    assert "## Goal" not in block
    assert block.count("IN PROGRESS") == 1
    assert "(IN PROGRESS): Now speed up the search." in block
    assert block.count("Fix the login") == block.count("may be finished): Fix the login")
    assert real.json("status")["goal"] is None


def test_a_rule_survives_three_frames_pushed_above_it(real, harness):
    chat = Chat(real, harness=harness)
    chat.ask(RULE)
    for title in ("Port billing", "Port refunds", "Fix rounding"):
        chat.command(f"{' ' * (harness == 'codex')}/focusa push {title}", shows=f": {title}")
    assert len(real.model.seen()) == 1

    block = the_block(chat.ask("Go on.", COMPACTS))
    assert RULE in section(block, "The user's rules")
    assert section(block, "Goal") == "Fix rounding\nPart of: Port refunds\nPart of: Port billing\n"


def test_two_parallel_sessions_see_nothing_of_each_other(real, harness):
    chats = {fruit: Chat(real, harness=harness) for fruit in ("apples", "pears")}
    for fruit, chat in chats.items():
        chat.ask(f"Never sell bruised {fruit}.", shell(f"echo x > {fruit}.txt"))
    for fruit, other in (("apples", "pears"), ("pears", "apples")):
        block = the_block(chats[fruit].ask("Go on.", COMPACTS))
        assert f"Never sell bruised {fruit}." in block
        assert f"{fruit}.txt" in block
        assert other not in block
    refused = real.run("focusa", "state", "add", "notes", "for whom?")
    assert (refused.returncode, "--thread" in refused.stderr) == (1, True)


EDITS = {
    "claude": lambda path: call("Write", {"file_path": str(path), "content": "x"}),
    "codex": lambda path: call(
        "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n"
    ),
    "gemini": lambda path: call("write_file", {"file_path": str(path), "content": "x"}),
}


def test_edits_and_failures_are_carried(real, harness, first):
    build = shell("python3 step.py")
    real.model.will(EDITS[harness](real.project / "edited.py"), build, shell("echo boom; exit 3"))
    real.model.will(shell("echo pass > step.py"), build)
    first("Build it.")
    assert sorted(real.texts("artifacts")) == ["edited.py", "step.py"]
    assert real.texts("failures") == ["`echo boom; exit 3`: boom"]


DELEGATES = {
    "claude": [
        call("Agent", {"description": "-", "prompt": "Look.", "subagent_type": "general-purpose"})
    ],
    "codex": [
        call(
            "collaboration.spawn_agent",
            {"message": "Look.", "task_name": "a", "fork_turns": "none"},
        ),
        call("collaboration.wait_agent", {}),
    ],
    "gemini": [call("invoke_agent", {"agent_name": "generalist", "prompt": "Look."})],
}


def test_a_sub_agent_gets_the_goal_and_rules_and_its_files_count(real, harness, first):
    real.model.will(*DELEGATES[harness])
    done = [call("complete_task", {"result": {"response": "-"}})] * (harness == "gemini")
    real.model.will(shell("echo x > by-helper.txt"), *done, kind="subagent")
    first(f"Goal: gRPC everywhere\n{RULE} The weather is fine.")

    assert len(real.model.seen("subagent")) == 2
    for brief in map(the_block, real.model.seen("subagent")):
        assert "gRPC everywhere" in brief
        assert RULE in brief
        assert "weather" not in brief
    assert real.texts("artifacts") == ["by-helper.txt"]
    assert real.json("status")["turns"] == 1


def test_wrapped_and_bare_sessions_resume_each_other(real, first, then):
    first("Never use globals.", bare=True)
    then("Never use floats.")
    then("Never use threads.", bare=True)
    assert "globals" in real.model.last().text
    real.model.will(COMPACTS)
    then("Go on.")
    rules = section(the_block(real.model.last()), "The user's rules")
    assert [rules.count(word) for word in ("globals", "floats", "threads")] == [1, 1, 1]
    assert real.json("status")["turns"] == 4


def test_a_hand_off_through_all_three(real):
    real.model.will(shell("echo x > from-claude.py"))
    real.headless(f"Goal: gRPC everywhere\n{RULE}")
    real.model.will(
        EDITS["codex"](real.project / "from-codex.py"), say("Next I will port refunds.")
    )
    real.headless(
        "Never use floats.\nNext: port refunds", harness="codex", wrap=("--thread", "last")
    )
    assert RULE in the_block(real.model.seen()[2])
    real.headless("Carry on.", harness="gemini", wrap=("--thread", "last"))

    block = the_block(real.model.last())
    assert section(block, "Goal") == "gRPC everywhere\n"
    assert RULE in section(block, "The user's rules")
    assert "Never use floats." in section(block, "The user's rules")
    assert section(block, "Files") == "Changed: from-claude.py, from-codex.py\n"
    assert section(block, "Next steps") == "- port refunds\n"


@pytest.mark.parametrize("killed", [True, False])
def test_the_bare_harness_is_unchanged_after_a_wrap_and_an_uninstall(real, harness, first, killed):
    def settings():
        names = (".codex/config.toml", ".codex/auth.json", ".gemini/settings.json")
        paths = [*(real.home / name for name in names), own, *real.project.glob(".git/hooks/*")]
        # Codex keeps notes of its own under [tui].
        return {path: path.read_text().partition("[tui]")[0].strip() for path in paths}

    own = real.home / ".claude/settings.json"
    own.parent.mkdir()
    own.write_text('{"env": {"MINE": "1"}}')
    before, chat = settings(), Chat(real, harness=harness)
    chat.ask(RULE)
    supervisor = engine_under(chat.pane.ask("pane_pid")).parent()
    family = descendants(supervisor.pid)
    (supervisor.kill if killed else chat.quit)()
    wait_until_gone(family)

    real.run("rm", "-r", real.store)
    real.env["PATH"] = real.env["PATH"].partition(":")[2]
    real.model.will(shell("echo x > proof"), say("Finished."))
    done = first("Work.", bare=True)
    assert done.stdout.strip() == "Finished."
    assert "focusa" not in done.stderr.lower().replace(str(real.root).lower(), "")
    assert (real.project / "proof").exists()
    assert not blocks(real.model.last())
    assert (settings(), real.store.exists()) == (before, False)


def switch_hooks_off(world, harness):
    """Gives the arguments that it takes."""
    if harness == "gemini":
        path = world.home / ".gemini/settings.json"
        path.write_text(
            json.dumps(json.loads(path.read_text()) | {"hooksConfig": {"enabled": False}})
        )
    return {"claude": ["--bare"], "codex": ["--disable", "hooks"], "gemini": []}[harness]


def test_without_hooks_a_headless_run_is_read_from_its_transcript(real, harness, first):
    real.model.will(shell("echo x > made.txt"))
    done = first(RULE, *switch_hooks_off(real, harness))
    assert done.stderr.count("hooks do not fire") == 1
    assert (real.texts("constraints"), real.texts("artifacts")) == ([RULE], ["made.txt"])


def test_without_hooks_an_interactive_session_is_followed_as_it_goes(real, harness):
    chat = Chat(real, *switch_hooks_off(real, harness), harness=harness)
    for count, rule in enumerate((RULE, "Never use floats."), 1):
        chat.ask(rule)
        until(lambda count=count: len(real.texts("constraints")) == count)
    assert "hooks do not fire" in real.focusa("status")
    chat.quit()
    assert chat.pane.screen().count("hooks do not fire") == 1


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_what_is_shown_as_carried_is_what_the_model_got(real, harness):
    real.model.will(shell("echo x > made.txt", tokens=FULL_WINDOW), say("Done."))
    real.headless("Never use floats.", harness=harness)
    shown = real.json("compact", "show")
    assert (shown["sent"], shown["carried"]["constraints"]) == (True, ["Never use floats."])
    assert shown["text"] in real.model.after_compactions()[0].text
