"""Eight wraps start together in one project, on a store that does not exist yet."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.rig.session import Recorder
from tests.rig.wrapped import Wrapped, scratch
from tests.stress.checks import prompts, verified

WRAPS, TURNS, COMPACTS_EVERY = 8, 100, 10


def said_by(name):
    return [f"Never sell {name}.", *(f"Count crate {n} of {name}." for n in range(1, TURNS))]


def main(world):
    together = threading.Barrier(WRAPS, timeout=120)

    def work(name):
        together.wait()
        with closing(Wrapped(world, Recorder(world.tmp / name, world.project), "startup")) as wrap:
            together.wait()
            wrap.call("Edit", {"file_path": f"{world.project}/{name}.py"})
            for number, text in enumerate(said_by(name), 1):
                if number % COMPACTS_EVERY:
                    wrap.turn(text, calls=2)
                    continue
                block = wrap.turn(text, calls=2, compacts=True)
                assert all(words in block for words in (f"Never sell {name}.", text, f"{name}.py"))
                assert set(re.findall(r"fruit\d", block)) == {name}
        return wrap

    names = [f"fruit{number}" for number in range(WRAPS)]
    with ThreadPoolExecutor(WRAPS) as pool:
        wraps = list(pool.map(work, names))
    threads = world.json("thread", "list")["threads"]
    kept = sorted(prompts(world, "--thread", thread["id"]) for thread in threads)
    assert kept == [said_by(name) for name in names]
    times = sorted(took for wrap in wraps for each in wrap.times.values() for took in each)
    print(f"{WRAPS * TURNS // COMPACTS_EVERY} blocks, each with its own session's words alone")
    print(f"{len(times):,} hooks: p50 {times[len(times) // 2]:.0f} ms, slowest {times[-1]:.0f} ms")
    print(f"notices: {[notice for wrap in wraps for notice in wrap.notices]}; {verified(world)}")


with scratch() as made:
    main(made)
