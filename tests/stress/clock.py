"""The wall clock of every process jumps by years in mid-session.

Focusa reads it through `time.time` alone. libfaketime 0.9.10 would break Python's `time.sleep`.
"""

import sys
import time
from contextlib import closing

from tests.rig.session import Recorder
from tests.rig.wrapped import Wrapped, scratch
from tests.stress.checks import prompts, verified

RULE = "Never push to the main branch."
YEARS = (0, 10, 0, -10, 30, -30, 0)  # from the true time
YEAR = 365 * 86400
READS = (
    *("status", "context", "gate list", "memory list", "recall branch", "thread show"),
    *("task list", "metrics", "report", "friction", "profile", "autonomy", "cache status"),
)
SHIFTED_CLOCK = """import pathlib, time
true_time, offset = time.time, pathlib.Path(__file__).with_name("offset")
time.time = lambda: true_time() + int(offset.read_text())
"""


def fake_the_clock(world):
    (world.tmp / "sitecustomize.py").write_text(SHIFTED_CLOCK)
    world.env["PYTHONPATH"] = str(world.tmp)
    jump(world, 0)


def jump(world, years):
    (world.tmp / "next").write_text(str(years * YEAR))
    (world.tmp / "next").replace(world.tmp / "offset")
    seen = float(world.run(sys.executable, "-c", "import time; print(time.time())").stdout)
    assert round((seen - time.time()) / YEAR) == years


def session(world, name):
    return closing(Wrapped(world, Recorder(world.tmp / name, world.project), "startup"))


def main(world):
    fake_the_clock(world)
    world.focusa("memory", "add", "Keep the changelog up to date.")
    said, used = [RULE], []
    with session(world, "long") as wrap:
        wrap.turn(RULE)
        own = world.json("status")["thread"]
        for step, years in enumerate(YEARS):
            said.append(f"Never use table t{step}.")
            wrap.hook("UserPromptSubmit", prompt=said[-1], prompt_id=f"jump {step}")
            wrap.log.row("user", said[-1], promptId=f"jump {step}")
            jump(world, years)
            for _ in range(3):  # enough for the gate, whose signals fade with time
                wrap.call("Bash", {"command": "make"}, "Exit code 1\nboom")
            block = wrap.compact()
            places = [block.index(words) for words in said if words.startswith("Never")]
            assert places == sorted(places)
            assert "changelog" in block

            with session(world, f"short{step}") as other:
                other.turn(f"An errand, number {step}.")
                assert prompts(world) == [f"An errand, number {step}."], years
                used.insert(0, world.json("status")["thread"])
            said.append(f"Back from errand {step}.")
            wrap.turn(said[-1])
            assert [t["id"] for t in world.json("thread", "list")["threads"]] == [own, *used], years
            assert prompts(world) == said, years
            for command in READS:
                world.focusa(*command.split())
    assert world.json("status")["degraded"] == []
    assert wrap.notices == []
    slowest = max(map(max, wrap.times.values()))
    print(f"{len(YEARS) - 1} jumps of up to 60 years; the slowest hook took {slowest:.0f} ms")
    print(f"{len(said)} turns and {len(used) + 1} threads, all in order; {verified(world)}")


with scratch() as made:
    main(made)
