"""In each real harness, with its permission checks off, a refused call does not run."""

import pytest

from tests.real.test_every_harness import DELEGATES, EDITS
from tests.rig.chat import Chat, the_block
from tests.rig.model import call, focusa_tool, shell
from tests.rig.waiting import until

UNATTENDED = {"claude": ("--dangerously-skip-permissions",)}


@pytest.fixture(params=["claude", "codex", "gemini"])
def harness(request, real):
    real.env["IS_SANDBOX"] = "1"  # or Claude Code refuses to skip permissions for root
    return request.param


def run(world, harness, *wrap):
    world.headless("Go.", *UNATTENDED.get(harness, ()), wrap=wrap, harness=harness)
    return sorted(str(path.relative_to(world.project)) for path in world.project.rglob("made*"))


def test_a_rule_with_a_check(real, harness):
    (real.project / "vendor").mkdir()
    real.focusa("state", "add", "constraints", "vendor is generated", "--deny-path", "vendor/**")
    real.focusa("memory", "add", "I do the pushing", "--deny-command", "git push")
    real.model.will(
        EDITS[harness](real.project / "vendor/made-by-edit"),
        shell("cd vendor && echo x > made-by-shell"),
        shell("touch made-first; env A=1 sh -c 'git -C . push'"),
        shell("touch made-freely"),
    )
    assert run(real, harness, "--thread", "last") == ["made-freely"]
    said = real.model.last().text.replace("\\", "")
    assert said.count('Refused by the user\'s rule: "vendor is generated"') == 2
    assert 'Refused by the user\'s rule: "I do the pushing"' in said
    assert real.texts("failures") == []


def test_a_focus_with_declared_tools(real, harness):
    real.focusa("focus", "new", "Notes", "--goal", "Write it down", "--tools", "write, edit")
    real.model.will(shell("touch made-by-shell"), EDITS[harness](real.project / "made-by-edit"))
    assert run(real, harness, "--focus", "notes") == ["made-by-edit"]
    assert "Goals: Write it down" in the_block(real.model.seen()[0])
    assert "does not allow bash" in real.model.last().text


def test_a_sub_agent_with_a_focus_of_its_own(real, harness):
    real.focusa("focus", "new", "Scouting", "--tools", "read")
    real.focusa("focus", "use", "scouting", "--agent", "all")
    real.model.will(*DELEGATES[harness], shell("touch made-by-parent"))
    done = [call("complete_task", {"result": {"response": "-"}})] * (harness == "gemini")
    real.model.will(shell("touch made-by-helper"), *done, kind="subagent")
    assert run(real, harness, "--thread", "last") == ["made-by-parent"]
    assert "Focus: Scouting" in the_block(real.model.seen("subagent")[0])
    assert "does not allow bash" in real.model.last("subagent").text
    assert "Scouting" not in real.model.seen()[0].text


def test_the_panel_shows_the_agents_focus_and_a_running_tool(real, harness):
    real.focusa("memory", "add", "I do the pushing", "--deny-command", "git push")
    chat = Chat(real, harness=harness)
    declared = {"goal": "Port refunds", "now": "Load test", "then": "Tune", "expected": "3h"}
    waits = shell("echo private_words; until [ -e go ]; do sleep 0.1; done")
    real.model.will(focusa_tool(harness, "focus_update", **declared), waits)
    chat.submit("Start.")
    assert "expected 2–4h" in chat.pane.see_panel("RUN bash")
    if harness == "claude":
        chat.pane.see_panel(" ago")
    assert chat.pane.panel()[:3] == ["FOCUS Port refunds guarded", "NOW Load test", "NEXT Tune"]
    assert "private_words" not in str(chat.pane.panel())
    assert real.focusa("status", "--line").startswith("RUN bash")
    (real.project / "go").touch()
    chat.pane.see_panel("LAST Load test")
    until(lambda: "RUN" not in str(chat.pane.panel()), chat.pane.panel)


def test_the_panel_says_that_the_guard_is_off_when_hooks_do_not_fire(real):
    real.focusa("memory", "add", "I do the pushing", "--deny-command", "git push")
    chat = Chat(real, "--settings", '{"disableAllHooks": true}')
    chat.ask("Hello.")
    chat.pane.see_panel("WARN The guard is off: claude's hooks do not fire")
    until(lambda: real.focusa("status", "--line").startswith("WARN The guard is off"))


def test_a_broken_focus_stops_the_wrap(real):
    real.focusa("focus", "new", "Pay")
    (real.project / ".agents/focus/foci/pay/focus.md").write_text("---\ntools: [read\n---\n")
    done = real.run("focusa", "wrap", "--focus", "pay", "claude", "-p", "Go.")
    assert (done.returncode, real.model.requests) == (1, [])
    assert "focus.md:2: " in done.stderr


def forbid_touch(world, harness):
    """In the harness's own settings."""
    name, rule = {
        "claude": (".claude/settings.json", '{"permissions": {"deny": ["Bash(touch:*)"]}}'),
        "codex": (
            ".codex/rules/mine.rules",
            'prefix_rule(pattern=["touch"], decision="forbidden")',
        ),
        "gemini": (
            ".gemini/policies/mine.toml",
            '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\n'
            'decision = "deny"\npriority = 9\n',
        ),
    }[harness]
    (world.home / name).parent.mkdir(exist_ok=True)
    (world.home / name).write_text(rule)


def test_the_users_own_deny_rule_still_holds(real, harness):
    forbid_touch(real, harness)
    real.focusa("memory", "add", "I do the pushing", "--deny-command", "git push")
    real.model.will(shell("touch made-against-the-rule"), shell("mkdir made-freely"))
    assert run(real, harness) == ["made-freely"]


def test_a_call_that_the_guard_passes_still_needs_the_users_permission(real):
    real.focusa("memory", "add", "I do the pushing", "--deny-command", "git push")
    real.model.will(shell("touch made-unasked"), shell("mkdir made-as-allowed"))
    options = ("--permission-mode", "manual", "--allowedTools", "Bash(mkdir made-as-allowed)")
    real.run("focusa", "wrap", "claude", *options, "-p", stdin="Go.")
    assert [path.name for path in real.project.glob("made*")] == ["made-as-allowed"]
