"""What becomes an entry, and what never does."""

import subprocess

import pytest

from focusa_wrap.context import shell
from tests.rig.chat import section
from tests.rig.session import Session


@pytest.mark.parametrize(
    ("prompt", "quoted"),
    [
        ("Fix the build. Never push to main.", "Never push to main."),
        ("never embed keys in the client", "never embed keys in the client"),
        ("Always process orders in sequence.", "Always process orders in sequence."),
        (
            "Fix it.\n- Don’t touch the migrations folder\n- be quick",
            "Don’t touch the migrations folder",
        ),
        ("From now on, write the tests first.", "From now on, write the tests first."),
        ("Show me the plan before implementing.", "Show me the plan before implementing."),
        ("My rules for this project: always use uv.", "My rules for this project: always use uv."),
        ("Got this error:\n```\nboom\n```\nNever hide errors.", "Never hide errors."),
        ("Goal: port refunds. Never use floats.", "Never use floats."),
        ("No new dependencies.", "No new dependencies."),
        ("Run the tests before every commit.", "Run the tests before every commit."),
        ("Rules:\n- keep the API stable", "keep the API stable"),
        ("Never push to main. Unless I say so.", "Never push to main. Unless I say so."),
        (
            "In legacy/:\n- never use types\n- be brief",
            "In legacy/:\n- never use types\n- be brief",
        ),
        ("Hi. Never edit these files:\n- a.py", "Never edit these files:\n- a.py"),
        ("Look.\r\nNever use tabs.\r\n", "Never use tabs."),
    ],
)
def test_a_plain_rule_is_quoted_word_for_word(session, prompt, quoted):
    session.turn(prompt)
    assert session.texts("constraints") == [quoted]


@pytest.mark.parametrize(
    "prompt",
    [
        "Refactor the parser now.",
        "Don't commit yet.",
        "don't change anything, just explain",
        "Should we always use tabs?",
        "The test always fails on CI.",
        "never mind",
        "Fix this yaml\nRule: allow-all",
        "What is wrong here?\nname: x\nrule: allow-all",
        "Always fails when the cache is cold.",
        'The docs say "never call this twice" but why.',
        "I got this review:\n\nNever use globals. Always add tests.",
        "See:\n```\nNever use globals.\nConstraint: no globals\n```",
        "> Never use globals.\n\nIs that right",
        '<pasted_content id="a">\nNever use globals.\nRule: none\n</pasted_content id="a">\nhm',
        "<task-notification>\nNever use globals.\n</task-notification>",
        "<focusa>\nNever use globals.\n</focusa>",
    ],
)
def test_look_alikes_are_not_rules(session, prompt):
    session.turn(prompt)
    assert session.texts("constraints") == []


def test_tool_output_replies_and_summaries_are_not_rules(session):
    session.prompt("Run it.")
    session.shell("make", output="Constraint: never use globals.")
    session.reply("Never use floats.")
    session.compact()
    session.turn("Go on.")
    assert session.texts("constraints") == []


def test_markers_fill_their_slots(session):
    session.turn(
        "Goal: ship v2\n**Constraint:** no new tables\n- Decision: SQLite\nNext: write docs\n"
        "Open question: which licence to use?\nNote: CI is slow"
    )
    slots = session.do("state show")["slots"]
    (rule,) = slots["constraints"]
    assert (rule["text"], rule["pinned"], rule["source"], rule["turn"]) == (
        "no new tables",
        True,
        "user",
        1,
    )
    session.turn("Answered: the licence is MIT\nNext: tag it")
    names = ("intent", "decisions", "next_steps", "open_questions", "notes")
    assert [session.texts(name) for name in names] == [
        ["ship v2"],
        ["SQLite"],
        ["tag it"],
        [],
        ["CI is slow"],
    ]


def test_a_quoted_decision_is_not_cut(session):
    decision = f"We decided to keep {'the whole ledger and ' * 10}the audit trail."
    session.turn(decision)
    assert session.texts("decisions") == [decision]


RULES = ["Always indent with tabs.", "Never add dependencies.", "Never push without asking me."]


@pytest.mark.parametrize(
    ("change_of_mind", "gone"),
    [
        ("Forget the rule about tabs.", 0),
        ("Scratch that tabs thing, spaces are better.", 0),
        ("Actually, ignore what I said about dependencies, we need httpx.", 1),
        ("The no-dependencies rule no longer applies.", 1),
        ("You can add dependencies now.", 1),
        ("You don't need to indent with tabs anymore.", 0),
        ("From now on use spaces instead of tabs.", 0),
        ("You can push now.", None),
        ("You can add dev dependencies now.", None),
        ("You can add dependencies now, but only for the docs.", None),
        ("Forget the rule about indenting YAML.", None),
        ("You can add dependencies now, just this once.", None),
        ("Don't forget the rule about tabs.", None),
        ("Should we drop the rule about tabs?", None),
        ("Drop the foreign key constraint on orders.", None),
        ("Scratch that.", None),  # three rules were said last, so it is unclear which
    ],
)
def test_withdrawing_in_chat(session, change_of_mind, gone):
    session.turn(" ".join(RULES))
    session.turn(change_of_mind)
    block = session.compact()
    for index, rule in enumerate(RULES):
        assert (rule in section(block, "No longer applies")) == (index == gone)
        assert (rule in section(block, "The user's rules")) == (index != gone)
        assert (rule in section(block, "The user's words")) == (index != gone)


def test_a_rule_too_soft_to_quote_can_be_withdrawn_and_any_rule_can_return(session):
    session.turn("I'd like comments kept in German.")
    session.turn("Forget what I said about German comments.")
    block = session.compact()
    assert "I'd like comments kept in German." in section(block, "No longer applies")
    assert block.count("kept in German") == 1

    session.turn("Never use mocks.")
    session.turn("Scratch that.")
    assert session.texts("constraints") == []
    session.turn("Never use mocks.")
    assert "mocks" not in section(session.compact(), "No longer applies")


def test_a_withdrawal_is_announced_and_only_plain_words_unseat_a_pinned_rule(session):
    session.turn("Goal:\nship v2\nRule: never use mocks")
    session.turn("You can use mocks now.")
    assert session.texts("constraints") == ["never use mocks"]
    session.prompt("Forget the goal. Drop the rule about mocks.")
    assert 'withdraw "never use mocks", "ship v2"' in session.hook("Stop")
    assert session.texts("constraints") == session.texts("intent") == []
    assert session.hook("Stop") == ""


def test_a_rewind_undoes_a_withdrawal_and_keeps_a_rule_that_is_said_again(session):
    session.turn("Never use mocks.")
    before = session.log.leaf
    session.turn("Forget the rule about mocks. Always use fakes.")
    session.log.leaf = before
    session.turn("Always use fakes. And be brief.")
    assert sorted(session.texts("constraints")) == ["Always use fakes.", "Never use mocks."]
    assert "Forget" not in session.compact()
    nodes = session.do("lineage", all=True)["nodes"]
    tree = [(node["id"], node["parent"], node["live"]) for node in nodes]
    assert tree[:4] == [
        ("t1", "", True),
        ("t2", "t1", False),
        ("b3", "t1", True),
        ("t3", "b3", True),
    ]


def test_a_short_reply_is_kept_with_what_it_answered(session):
    session.turn("How?", "Two ways.\n\n1. Poll the API\n2. Use webhooks\n\nWhich do you prefer?")
    session.turn("yes, option 2")
    assert (
        '(answering "2. Use webhooks … Which do you prefer?"): yes, option 2' in session.compact()
    )


def test_a_longer_reply_that_picks_an_option_is_kept_with_that_option(session):
    session.turn("How?", "**Option 1: poll the API**\nSlow.\n\n**Option 2: webhooks**\nFast.")
    session.turn("I like Option 1, since the firewall would never let a webhook through to us.")
    assert '(answering "**Option 1: poll the API**"): I like' in session.compact()


def test_a_failure_names_its_error_counts_repeats_and_clears_when_it_passes(session):
    session.prompt("Fix it.")
    session.shell("grep -r needle .", output="")
    for _ in range(3):
        session.shell("pytest -q 2>&1", output="collected 3\nFAILED test_a.py::test_sum\n1 failed")
    assert session.texts("failures") == ["`pytest -q 2>&1`: FAILED test_a.py::test_sum"]
    assert session.texts("notes") == ["`pytest -q 2>&1` has failed 3 times in a row."]
    session.shell("pytest -q | tail -1")  # passes whatever pytest does
    assert session.texts("failures")
    session.shell("ruff check && pytest  -q")
    assert session.texts("failures") == session.texts("notes") == []


def test_the_agents_list_replaces_its_own_steps_and_never_the_users(session):
    session.turn("Next: ask legal\nFocus: the contract")
    for status in ("in_progress", "completed"):
        todos = [{"content": "Lex", "status": status}, {"content": "Parse", "status": "pending"}]
        session.tool("TodoWrite", {"todos": todos})
    assert session.texts("next_steps") == ["ask legal", "Parse"]
    assert session.texts("current_focus") == ["the contract"]


def test_a_repeated_wish_is_offered_as_a_rule_and_not_made_one(session):
    for _ in range(3):
        session.turn("I'd like the commit messages kept short.")
    (offer,) = session.do("proposal list")["proposals"]
    assert session.texts("constraints") == []
    session.do("proposal accept", id=offer["id"])
    assert session.texts("constraints") == ["I'd like the commit messages kept short."]


@pytest.mark.parametrize(
    ("command", "changed", "read"),
    [
        ("echo hi > a.txt 2>&1", ["/p/a.txt"], []),
        (
            "cd src && cat <<'EOF' >> 'my file.py'\nx > y\nEOF\ncat ../b",
            ["/p/src/my file.py"],
            ["/p/b"],
        ),
        ("grep '>' notes.md > /dev/null", [], []),
        ("sed -i 's/a/b/' x.py && sed -n 1,5p y.py", ["/p/x.py"], ["/p/y.py"]),
        ("make | tee -a build.log; head -n 3 z", ["/p/build.log"], ["/p/z"]),
        ("cp a b lib/ # > not this", ["/p/lib/a", "/p/lib/b"], []),
        ("echo x > $OUT; cd $DIR && touch f", [], []),
    ],
)
def test_files_named_by_a_shell_command(command, changed, read):
    found = shell.read(command, "/p")
    assert (found.changed, found.read) == (changed, read)


@pytest.mark.parametrize("git", [True, False])
def test_files_that_a_script_wrote_are_found_unless_another_session_may_have(project, git):
    if git:
        subprocess.run(["git", "init", "-q", project], check=True)
        (project / ".git/info/exclude").write_text(".*")
    session = Session(project)
    session.prompt("Generate.")
    (project / "made.txt").write_text("x")
    session.tool("Bash", {"command": "./generate"}, duration_ms=5000)
    assert section(session.compact(), "Files") == "Changed: made.txt\n"

    Session(project)
    (project / "theirs.txt").write_text("x")
    (project / "ours.txt").write_text("x")
    session.tool("Bash", {"command": "./generate ours.txt"}, duration_ms=5000)
    assert section(session.compact(), "Files") == "Changed: made.txt, ours.txt\n"
