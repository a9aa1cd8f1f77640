"""Makes the fixture of a store format: `python -m tests.specimen EMPTY_FOLDER fixtures/store-N`.

Run it once, with the code that first has format N. The empty folder's path ends up in the fixture.
"""

import json
import os
import shutil
import sys
from contextlib import closing
from pathlib import Path

from tests.rig.provider import Provider
from tests.rig.proxy import Proxy, user
from tests.rig.session import Session, perform
from tests.rig.world import World

OF_A_THREAD = ("events", "state show", "frame list", "lineage", "artifact list", "metrics show")
OF_THE_PROJECT = ("memory list", "constitution versions", "task list", "export history")
COMMANDS = """push Port the refunds endpoint --goal The old one is gone
add rule never push --deny-command git push
add decision Amounts are in cents
edit d1 Amounts are whole cents
push Fix rounding
pop goal_achieved
push Look at the logs
suspend
focus new Billing --goal Bill once
focus use billing
remember use pnpm
memory set project.name shop
gate pin i1
thesis set Move billing to v2
recall-mode set systematizer
constitution propose --add Run the tests.
constitution activate 1.0.0
profile set risk_tolerance 0.9
thread save
thread rename refunds"""


def fill(world):
    with closing(Session(world.project)) as session:
        session.turn("Never change the public API. Naïve café, 日本語.")
        session.log.usage("first", 1200, 800, 90)
        session.tool("Edit", {"file_path": f"{world.project}/refunds.py"})
        session.shell("pytest", output="FAILED test_partial_refund")
        session.turn("Here is the trace: " + "ledger line\n" * 200)
        for command in COMMANDS.splitlines():
            assert not (said := session.slash(command)).startswith("Not "), said
        session.compact()
        session.propose("frame push", title="Write the docs")
        for number in range(20):  # until there is a snapshot
            session.turn(f"Go on with step {number}.")
    world.focusa("thread", "fork", "--as", "copy", "--at", "t2")
    world.focusa("export", "start", "sft", "--out", "data")
    with closing(Provider()) as provider:
        proxy = Proxy(world, FOCUSA_UPSTREAM_URL=provider.url)
        proxy.chat([*proxy.chat([user("Always answer in French.")]), user("And now?")])
        proxy.stop()


def readings(project):
    """All that a user could get back out of it."""
    threads = [row["id"] for row in perform(project, "thread list")["threads"]]
    found = {name: perform(project, name, threads[-1]) for name in OF_THE_PROJECT}
    for thread in threads:
        found[thread] = {
            name: perform(project, name, thread, **{"limit": 0} if name == "events" else {})
            for name in OF_A_THREAD
        }
    return json.loads(json.dumps(found | {"order": threads}).replace(os.environ["FOCUSA_HOME"], ""))


def main(root, fixture):
    with closing(World(root)) as world:
        os.environ["FOCUSA_HOME"] = str(world.store)
        fill(world)
        Path(fixture).mkdir()
        expected = {"project": str(world.project), "readings": readings(world.project)}
        Path(fixture, "expected.json").write_text(json.dumps(expected))
        shutil.copy(world.store / "focusa.db", fixture)
        shutil.copytree(world.store / "blobs", Path(fixture, "blobs"))


if __name__ == "__main__":
    main(*sys.argv[1:])
