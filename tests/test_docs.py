"""The manual is true to the product."""

import re
from pathlib import Path

import pytest

from focusa_wrap.engine import permissions
from focusa_wrap.store.config import Config
from tests import reference
from tests.rig.model import say
from tests.rig.waiting import until

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# What each command that holds the terminal shows once it is ready.
READY = {"wrap claude": "❯", "codex": " default · ", "tui": "Focus State", "ui": "#ticket="}


def test_the_commands_page_is_what_make_docs_writes():
    assert reference.PAGE.read_text() == reference.page()


def test_each_scope_and_setting_is_on_its_page():
    api, settings = ((ROOT / f"docs/{n}.md").read_text() for n in ("api", "configuration"))
    assert [
        s for s in permissions.SCOPES if s not in permissions.READS and f"`{s}`" not in api
    ] == []
    assert [s for s in Config._fields if f"`{s.replace('_', '.', 1)}`" not in settings] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere_and_each_page_is_listed(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / file if file else page).read_text())
        assert anchor in (
            "",
            *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings),
        )
    assert page.name == "README.md" or f"(docs/{page.name})" in README


def test_the_readmes_commands_work_in_their_order(real):
    blocks = "".join(re.findall(r"(?s)```sh\n(.*?)```", README))
    commands = [line.partition("  #")[0].strip() for line in blocks.splitlines()]
    # .ci/run has the others, which need the network or are this very run.
    in_ci = [c for c in commands if "focusa" not in c]
    assert [c for c in in_ci if c not in (ROOT / ".ci/run").read_text()] == []
    for command in (c for c in commands if c not in in_ci):
        ready = next((READY[end] for end in READY if command.endswith(f" {end}")), None)
        if not ready:
            done = real.run("bash", "-ec", command)
            assert done.returncode == 0, (command, done.stdout, done.stderr)
            continue
        pane = real.pane("bash", "-c", command)
        pane.see(ready)
        if " wrap " in command:
            before = len(real.model.seen())
            real.model.will(say("Understood."))
            pane.enter("Never use floats." if before == 0 else "Where were we?", settle=True)
            pane.see("Understood.")
            assert "Never use floats." in real.model.seen()[before].text
        real.panes.pop().close()
        until(lambda: not any(s["live"] for s in real.json("status")["sessions"]))
