import os
import shutil
import subprocess

import pytest
from hypothesis import settings

from tests.rig.provider import Provider
from tests.rig.proxy import Proxy
from tests.rig.server import Server
from tests.rig.session import Session, perform
from tests.rig.world import HARNESSES, World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_store(tmp_path, monkeypatch):
    """No test sees the real store, or a wrap that the tests themselves run in."""
    for name in [name for name in os.environ if name.startswith("FOCUSA_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("FOCUSA_HOME", str(tmp_path / "store"))


def needs(what, present):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def needs_mounts():
    tried = subprocess.run("unshare -rm true", shell=True, capture_output=True)
    needs("a mount namespace", tried.returncode == 0)


@pytest.fixture
def world(tmp_path):
    made = World(tmp_path)
    yield made
    made.close()


@pytest.fixture
def tmux():
    needs("tmux", shutil.which("tmux"))


@pytest.fixture
def real(world, tmux):
    """A world in which the real Claude Code can run."""
    needs("Claude Code: install Node, then run `make test`", (HARNESSES / "claude").exists())
    return world


@pytest.fixture
def provider():
    made = Provider()
    yield made
    made.close()


@pytest.fixture
def start_proxy(world, provider):
    started = []

    def start(*options, **env):
        started.append(Proxy(world, *options, **{"FOCUSA_UPSTREAM_URL": provider.url} | env))
        return started[-1]

    yield start
    assert [proxy.stop() for proxy in started if not proxy.process.stderr.closed] in ([], [""])
    assert world.json("verify")["ok"]


@pytest.fixture
def project(tmp_path):
    folder = tmp_path.resolve() / "work"
    folder.mkdir()
    return folder


@pytest.fixture
def session(project):
    made = Session(project)
    yield made
    made.close()
    assert made.troubles == []
    assert perform(project, "verify")["problems"] == []


@pytest.fixture
def start_server(world):
    started = []

    def start(*options, **more):
        started.append(Server(world, *options, **more))
        return started[-1]

    yield start
    assert {each.stop() for each in started if not each.process.stderr.closed} <= {""}
    assert world.json("verify")["ok"]


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def here(world, monkeypatch):
    """This process works in the world's project and store."""
    monkeypatch.setenv("FOCUSA_HOME", str(world.store))
    monkeypatch.chdir(world.project)
