"""One session of 10,000 turns and 100 compactions."""

from contextlib import closing

import psutil

from tests.rig.chat import section
from tests.rig.processes import engine_under
from tests.rig.session import Recorder
from tests.rig.waiting import until
from tests.rig.wrapped import Wrapped, scratch
from tests.stress.checks import verified

RULE = "Never push to the main branch."
TURNS, COMPACTS_EVERY = 10_000, 100
MOST_MB, MOST_GROWTH_MB = 100, 3  # growth is over the second half, when the caches are full


def footprint(family):
    """Megabytes, and descriptors. A hook or a search that is still open is not a leak."""
    counts = []

    def settled():
        counts.append(sum(process.num_fds() for process in family))
        return len(counts) > 50 and len(set(counts[-50:])) == 1

    until(settled, "the descriptors to settle")
    return sum(process.memory_info().rss for process in family) / 1e6, counts[-1]


def main(world):
    sizes, descriptors, longest = {}, {}, 0
    with closing(Wrapped(world, Recorder(world.tmp / "log", world.project), "startup")) as wrap:
        supervisor, engine = psutil.Process(wrap.child.pid), engine_under(wrap.child.pid)
        family = [supervisor, *supervisor.children()]
        wrap.turn(RULE)
        for turn in range(2, TURNS + 1):
            compacts = turn % COMPACTS_EVERY == 0
            block = wrap.turn(calls=2, compacts=compacts)
            assert not compacts or RULE in section(block, "The user's rules"), (turn, block)
            longest = max(longest, len(block))
            if turn in (100, 1000, TURNS // 2, TURNS):
                size, count = sizes[turn], descriptors[turn] = footprint(family)
                print(f"after {turn:,} turns: {size:.0f} MB, {count} descriptors")
        assert engine_under(wrap.child.pid) == engine, "a restart would hide a leak"
    assert sizes[TURNS] <= min(MOST_MB, sizes[TURNS // 2] + MOST_GROWTH_MB)
    assert descriptors[TURNS] <= descriptors[1000]
    assert longest <= 9500
    status = world.json("status")
    assert (status["turns"], status["compactions"]) == (TURNS, TURNS // COMPACTS_EVERY)
    print(f"the first rule was in all {status['compactions']} blocks; the longest had {longest:,}")
    print(verified(world))


with scratch() as made:
    main(made)
