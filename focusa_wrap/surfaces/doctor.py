"""`focusa doctor`: checks by trying, and names the fix for each finding."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from focusa_wrap.context.excerpts import ending
from focusa_wrap.context.secrets import clean
from focusa_wrap.core.errors import FocusaError, describe
from focusa_wrap.engine import beads
from focusa_wrap.engine.operations import Result, operation
from focusa_wrap.harness.claude import launch as claude_launch
from focusa_wrap.harness.codex import launch as codex_launch
from focusa_wrap.harness.gemini import launch as gemini_launch
from focusa_wrap.harness.loopback import scratch
from focusa_wrap.harness.loopback.script import FULL_WINDOW, Reply
from focusa_wrap.harness.loopback.server import Model
from focusa_wrap.harness.registry import HARNESSES
from focusa_wrap.store import config, database
from focusa_wrap.store.home import project_of, working_folder
from focusa_wrap.store.log import Store
from focusa_wrap.store.verify import verify
from focusa_wrap.surfaces import shims
from focusa_wrap.surfaces.wrap import is_shim, real_program

PROBE_SECONDS = 90


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "problem", "skipped"]
    detail: str
    fix: str = ""


@operation("doctor", "machine")
def doctor() -> Result:
    """Prove that context reaches each harness's model, and check the store, shims and Beads."""
    off = {finding.check: finding for finding in _switched_off()}
    findings = [
        *(off.get(name) or _harness(name) for name in HARNESSES),
        _settings(),
        *_store(),
        _shims(),
    ]
    lines = [
        f"{f.status:<8}{f.check:<8}{f.detail}" + (f"\n{'':16}Fix: {f.fix}" if f.fix else "")
        for f in findings
    ]
    return {
        "ok": all(finding.status != "problem" for finding in findings),
        "message": "\n".join(lines),
        "findings": [finding._asdict() for finding in findings],
    }


def _harness(name: str) -> Finding:
    program = shutil.which(real_program(name))
    if not program or is_shim(program):
        return Finding(name, "skipped", "not installed")
    try:
        trouble = _probe(name, os.path.abspath(program))
    except subprocess.SubprocessError as error:
        trouble = describe(error)
    if trouble:
        fix = f"check that {program} runs, and try the version in Focusa's docs/harnesses.md"
        return Finding(name, "problem", trouble, fix)
    return Finding(name, "ok", "context reached a request, and the prompt was recorded")


def _probe(name: str, program: str) -> str:
    """One wrapped turn in a scratch home, against a model on loopback. Gives what went wrong."""
    rule, prompt = (f"{what} {os.urandom(4).hex()}" for what in ("rule", "prompt"))
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        closing(Model()) as model,
    ):
        home, project = Path(folder).resolve() / "home", Path(folder).resolve() / "project"
        home.mkdir()
        project.mkdir()
        env = scratch.prepare(home, project, Path(folder), model.url) | {"PATH": os.environ["PATH"]}

        def focusa(*arguments: str, typed: str = "") -> subprocess.CompletedProcess[str]:
            # With another HOME, Python would not find a package that was installed for the user.
            paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
            command = [sys.executable, "-P", "-m", "focusa_wrap", *arguments]
            return subprocess.run(
                command,
                env=env | paths,
                cwd=project,
                input=typed,
                capture_output=True,
                text=True,
                timeout=PROBE_SECONDS,
            )

        model.will(Reply(command="true", tokens=FULL_WINDOW))  # all but Gemini compact at once
        focusa("state", "add", "constraints", rule)
        run = focusa("wrap", "--thread", "last", program, *scratch.HEADLESS[name], typed=prompt)
        requests = [request.text for request in model.requests if request.kind == "main"]
        if not requests:
            return f"it sent no request (exit {run.returncode}): {ending(clean(run.stderr), 200)}"
        if rule not in requests[0]:
            return "its request did not hold the context"
        if not all(rule in request.text for request in model.after_compactions()):
            return "its request after a compaction did not hold the context"
        return "" if prompt in focusa("lineage").stdout else "the prompt was not recorded"


def _switched_off() -> Iterator[Finding]:
    """The probe has a scratch home, so it cannot see what the user's own settings do."""
    claude = Path(claude_launch.settings_folder())
    project = Path(project_of(working_folder()))
    local = [project / ".claude" / name for name in ("settings.json", "settings.local.json")]
    switches: list[tuple[str, Path, str, object]] = [
        ("claude", path, "disableAllHooks", True) for path in (claude / "settings.json", *local)
    ]
    switches += [("claude", claude / "settings.json", "allowedHttpHookUrls", [])]
    switches += [
        ("gemini", folder / "settings.json", "hooksConfig.enabled", False)
        for folder in (Path(gemini_launch.settings_folder()), project / ".gemini")
    ]
    switches += [
        (
            "codex",
            Path(codex_launch.settings_folder()) / "config.toml",
            "features.hooks",
            False,
        )
    ]
    for name, path, key, off in switches:
        with suppress(OSError, ValueError, LookupError, TypeError):
            text = path.read_text("utf-8-sig")
            value = tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)
            for part in key.split("."):
                value = value[part]
            if value == off:
                yield Finding(
                    name, "problem", "its hooks are switched off", f"remove {key} from {path}"
                )


def _settings() -> Finding:
    problem = config.load()[1]
    if problem:
        return Finding("config", "problem", problem, "correct that setting or remove it")
    return Finding("config", "ok", config.path() if os.path.exists(config.path()) else "defaults")


def _store() -> Iterator[Finding]:
    try:
        with database.explained(), closing(Store(wait_seconds=2)) as store:
            with store.transaction():
                store.db.execute("DELETE FROM snapshots WHERE thread = ''")  # it can be written
            verdict = verify(store)
            if verdict.problems:
                yield Finding("store", "problem", verdict.problems[0], database.REPAIR)
            else:
                yield Finding("store", "ok", f"{verdict.events} events replay to the stored state")
            yield _beads(store)
    except (FocusaError, OSError) as error:
        cause = describe(error)
        cause, _, _ = cause.partition(f"; {database.REPAIR}")
        other = "clear that cause, or set FOCUSA_HOME to another folder"
        yield Finding("store", "problem", cause, database.REPAIR if "corrupt" in cause else other)


def _beads(store: Store) -> Finding:
    project = project_of(working_folder())
    if not beads.in_use(project):
        return Finding("beads", "skipped", "this project has no .beads folder; the ledger is used")
    try:
        beads.run(project, "list")
    except beads.Failed as error:
        return Finding("beads", "problem", str(error), "get `bd list` to work in this project")
    beads.deliver(store, project)
    return Finding("beads", "ok", "bd answers")


def _shims() -> Finding:
    state = shims.status()
    if state["fix"]:
        return Finding("shims", "problem", "installed, but not first on PATH", state["fix"])
    if not any(shim["installed"] for shim in state["shims"]):
        return Finding("shims", "skipped", "none installed")
    if not shutil.which("focusa"):
        return Finding("shims", "problem", "they cannot find focusa", "put its folder on PATH")
    return Finding("shims", "ok", "first on PATH")
