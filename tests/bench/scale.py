"""Every command, route and hook on a store that is nearly empty, and on two large ones."""

import itertools
import os
import statistics
import sys
import time
from contextlib import ExitStack, closing
from unittest import mock

from focusa_wrap.engine import operations
from focusa_wrap.store.log import Store
from focusa_wrap.surfaces.api import routes
from tests.bench import api
from tests.bench.retention import row
from tests.bench.speed import fill, medians, runner
from tests.rig.server import Server
from tests.rig.session import Recorder
from tests.rig.wrapped import Wrapped, scratch, timed

SIZES = (0, 100_000, 1_000_000)
DAILY = """status
status --line
context
recall retry timeout
state show
state add note Bench
frame push Bench --thread last
frame pop --reason abandoned
focus status
gate list
memory list
memory add bench
proposal list
thread list"""
ARGUMENTS = {"node": "t1", "id": "1", "name": "cache_share"}


def build(world, data, size):
    """Half is one long thread. The other half is copies of the real sessions, a thread each."""
    if size:
        real = [
            world.json("import", path.resolve())["thread"]
            for path in sorted(data.glob("transcripts/*"))
        ]
        text = sum(path.stat().st_size for path in data.glob("transcripts/*"))
        world.focusa("recall", "anything", "--project")
        stored = sum(path.stat().st_size for path in world.store.rglob("*") if path.is_file())
        row(
            "the store with its index, over the real transcripts", f"{stored / text:.2f}x", "", "1x"
        )
        with mock.patch.dict(os.environ, FOCUSA_HOME=str(world.store)), closing(Store()) as store:
            each_round = sum(map(store.version, real))
            for thread_id in real * (size // 2 // each_round):
                store.new_thread(str(world.project), thread_id, store.version(thread_id))
    log = fill(world, events=max(15, size // 2), seed=7)
    while not world.json("recall", "retry")["complete"]:
        pass
    return log


def growth(world):
    stored = sum(path.stat().st_size for path in world.store.glob("*.db*"))
    events = world.json("verify")["events"]
    row(
        f"  {events:,} events: the store, and each event's share",
        f"{stored / 1e6:,.0f} MB",
        f"{stored / events:.0f} bytes",
    )


def compare(what, times, target=""):
    ratio = f"{times[-1] / times[0]:.2f}x"
    row(
        what,
        " / ".join(f"{took:.{1 if took < 20 else 0}f}" for took in times) + " ms ",
        ratio,
        target,
    )


def commands(worlds, names, rounds, target=""):
    lanes = {
        (name, n): runner(w, "focusa", *name.split())
        for name in names
        for n, w in enumerate(worlds)
    }
    times = medians(lanes, rounds)
    for name in names:
        compare(f"focusa {name}", [times[name, n] for n in range(len(worlds))], target)


def other_reads(world):
    for name, op in operations.everything().items():
        daily = any(line.startswith(name) for line in DAILY.splitlines())
        if op.scope == "read" and name == op.name and not daily and name != "verify":
            words = f"{name} {ARGUMENTS.get(routes.in_path(op), '')}".strip()
            if world.run("focusa", *words.split()).returncode == 0:
                yield words


def hooks(worlds, logs):
    with ExitStack() as stack:
        starts = {"new": [[] for _ in worlds], "long": [[] for _ in worlds]}
        for number, (kind, times), n in itertools.product(
            range(7), starts.items(), range(len(worlds))
        ):
            new = Recorder(worlds[n].tmp / f"new{number}.jsonl", worlds[n].project)
            began = time.perf_counter()
            with closing(Wrapped(worlds[n], *(new, "startup") if kind == "new" else (logs[n],))):
                times[n].append((time.perf_counter() - began) * 1000)
        for kind, times in starts.items():
            compare(
                f"a wrap of a {kind} session, to its first hook's answer",
                [*map(statistics.median, times)],
                "1.2x",
            )
        wraps = [
            stack.enter_context(closing(Wrapped(*each))) for each in zip(worlds, logs, strict=True)
        ]
        for number in range(200):
            for wrap in wraps:
                wrap.turn(compacts=number % 20 == 19)
        for event in wraps[0].times:
            compare(f"hook {event}", [statistics.median(w.times[event]) for w in wraps], "1.2x")


def served(worlds):
    medians_of = []
    for world in worlds:
        server = Server(world)
        server.post("turn/start", session_id="bench", prompt="Go on.", thread="last")
        server.post("turn/append", session_id="bench", compacted=True)
        names = api.time_routes(server, 3)
        medians_of.append([statistics.median(each[1:]) for each in names.values()])
        assert server.stop() == ""
    compare(f"the median of {len(names)} routes", [statistics.median(m) for m in medians_of])
    for name, *times in sorted(zip(names, *medians_of, strict=True), key=lambda each: -each[-1]):
        if times[-1] > 10:
            compare(f"  {name}", times)


def scale(data):
    with ExitStack() as stack:
        worlds = [stack.enter_context(scratch()) for _ in SIZES]
        logs = [build(world, data, size) for world, size in zip(worlds, SIZES, strict=True)]
        floor = medians({0: runner(worlds[0], sys.executable, "-c", "pass")}, 9)[0]
        row("python -c pass", f"{floor:.0f} ms")
        commands(worlds, DAILY.splitlines(), 15, "1.2x")
        assert worlds[-1].json("events")["total"] > SIZES[-1] / 2  # still the long thread
        commands(worlds, list(other_reads(worlds[0])), 1)
        hooks(worlds, logs)
        served(worlds)
        for world in worlds[1:]:
            row("  verify", f"{timed(lambda w=world: growth(w)) / 1000:.0f} s")


PARTS = {"scale": scale}
