"""Times, each beside its baseline in the same run. Lanes take turns, so that noise hits all."""

import json
import os
import random
import shlex
import statistics
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pexpect

from tests.rig.model import say, shell
from tests.rig.session import Recorder
from tests.rig.world import HARNESSES
from tests.rig.wrapped import Wrapped, post, prompt, scratch, timed, tool_call

EVENTS = 100_000
CURSOR_REPORT = b"\x1b[5;5R"


def medians(lanes, rounds):
    times = {name: [] for name in lanes}
    for _ in range(rounds + 1):
        for name, action in lanes.items():
            times[name].append(timed(action))
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def percentiles(times):
    cuts = statistics.quantiles(times, n=100)
    return f"p50 {cuts[49]:.2f} ms, p99 {cuts[98]:.2f} ms"


def ratio(what, ours, baseline, name, target):
    print(
        f"{what}: {ours:.3g} ms, {ours / baseline:.2f}x {name} ({baseline:.3g} ms); target {target}"
    )


def runner(world, *argv):
    def run():
        subprocess.run(
            argv, env=world.env, cwd=world.project, input=b"", capture_output=True, check=True
        )

    return run


def fill(world, at_end=lambda log: None, events=EVENTS, seed=1):
    """One thread that holds all the events, which is the hardest case."""
    rng, log = random.Random(seed), Recorder(world.tmp / "long.jsonl", world.project)
    for number in range(events // 15):
        log.row("user", prompt(rng))
        log.usage(f"msg_{number}", rng.randrange(2000), rng.randrange(100_000), rng.randrange(500))
        for _ in range(5):
            log.call(*tool_call(rng, world.project))
        log.reply(prompt(rng))
        if number % 100 == 50:
            log.compaction()
    at_end(log)
    took = timed(lambda: world.focusa("import", log.path))
    made = world.json("events", "--limit", "1")["total"]
    assert made >= events
    print(f"{made:,} events in one thread, imported in {took / 1000:.1f} s")
    return log


def large_store():
    with scratch() as world:
        log = fill(world)
        with closing(Wrapped(world, log)) as wrapped:
            for number in range(400):
                wrapped.turn(compacts=number % 100 == 99)
            refused = wrapped.spec | {"headers": {}}
            floor = [timed(lambda: post(refused, "{}")) for _ in range(1000)]
        assert world.json("status")["degraded"][:-1] == []
        every = [took for times in wrapped.times.values() for took in times]
        print(f"hook: {percentiles(every)}; target 2 ms, 10 ms")
        print(f"  a request that the engine refuses unread: {percentiles(floor)}")
        for event, times in wrapped.times.items():
            print(f"  {event}: p50 {statistics.median(times):.2f} ms (n={len(times)})")
        thread = ("--thread", "last")
        lanes = {
            "python": runner(world, sys.executable, "-c", "pass"),
            "status": runner(world, "focusa", "status"),
            "frame push": runner(world, "focusa", "frame", "push", "A task", *thread),
            "frame pop": runner(world, "focusa", "frame", "pop", "--reason", "abandoned"),
            "context": runner(world, "focusa", "context"),
        }
        times = medians(lanes, 40)
        for name, target in (("status", "7x"), ("frame push", "10x"), ("context", "none")):
            ratio(f"focusa {name}", times[name], times["python"], "python -c pass", target)


def relay():
    with scratch() as world:
        harness = str(world.tmp / "claude")
        log = Recorder(world.tmp / "live.jsonl", world.project)
        wrapped = Wrapped(world, log)
        wrapped.child.send(CURSOR_REPORT + b"\r")  # the answer to the panel's first question
        while wrapped.child.expect(["FOCUS", r"\[6n"]):  # until the panel is there
            wrapped.child.send(CURSOR_REPORT)
        script = pexpect.spawn(
            "script", ["-qfec", shlex.quote(harness), "/dev/null"], env=world.env
        )
        script.expect("ready")
        terminals = {"script": script.child_fd, "focusa": wrapped.child.child_fd}

        def exchange(terminal, key, until_byte):
            os.write(terminal, key)
            output = b""
            while until_byte not in output:
                output = os.read(terminal, 2**16)
                if b"\x1b[6n" in output:
                    os.write(terminal, CURSOR_REPORT)

        floods = {name: lambda t=t: exchange(t, b"F", b"$") for name, t in terminals.items()}
        bulk = medians(floods, 15)
        speeds = {name: 8000 / took for name, took in bulk.items()}
        print(
            f"bulk output: {speeds['focusa']:.0f} MB/s, {speeds['focusa'] / speeds['script']:.2f}x"
            f" script ({speeds['script']:.0f} MB/s); target at least 0.8x"
        )

        done = threading.Event()
        busy = threading.Thread(target=keep_busy, args=(wrapped, done))
        busy.start()
        keys = {name: [] for name in terminals}
        for _ in range(1500):
            for name, terminal in terminals.items():
                time.sleep(0.002)  # a typist's pause, in which the relay goes back to waiting
                keys[name].append(timed(lambda t=terminal: exchange(t, b"~", b"~")))
        done.set()
        busy.join()
        ours, theirs = (statistics.median(keys[name]) for name in ("focusa", "script"))
        ratio("key echo while the engine is busy", ours, theirs, "script", "1.5x")
        print(f"  Focusa {percentiles(keys['focusa'])}; script {percentiles(keys['script'])}")
        wrapped.close()
        script.close(force=True)


def keep_busy(wrapped, done):
    long_prompt = " ".join(prompt(wrapped.rng) for _ in range(1000))
    while not done.is_set():
        wrapped.hook("UserPromptSubmit", prompt=f"{time.time()} {long_prompt}")
        wrapped.hook("PreCompact", trigger="auto")


def command_hook():
    with (
        scratch() as world,
        closing(Wrapped(world, Recorder(world.tmp / "t", world.project))) as wrap,
    ):
        (hooks,) = world.store.glob("runs/*/plugin/hooks/hooks.json")
        command = json.loads(hooks.read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        call = {"tool_name": "Bash", "tool_input": {"command": "echo hi"}, "tool_use_id": ""}
        body = {"hook_event_name": "PostToolUse", "session_id": wrap.log.id, "cwd": wrap.log.cwd}

        def through(shell_command):
            sent = json.dumps(body | call).encode()
            return lambda: subprocess.run(shell_command, shell=True, input=sent, env=world.env)

        times = medians({"ours": through(command), "cat": through("cat >/dev/null")}, 200)
        events = world.json("events", "--limit", "1000")["events"]
        assert sum(event["kind"] == "ToolCalled" for event in events) >= 200
    ratio("a command hook, spawn to exit", times["ours"], times["cat"], "cat", "15 ms")


def real_harness(name, calls, rounds):
    if not Path(HARNESSES, name).exists():
        print(f"Skipped: {name} is not installed.")
        return
    with scratch() as world:

        def turn(wrap, count):
            def run():
                world.model.will(*(shell(f"echo {n}") for n in range(count)), say("Done."))
                world.headless("Go.", harness=name, bare=not wrap)
                assert len(world.model.seen()) == count + 1
                world.model.requests.clear()

            return run

        wraps = (False, True)
        times = medians({(w, n): turn(w, n) for n in (0, calls) for w in wraps}, rounds)
        bare, ours = ((times[w, calls] - times[w, 0]) / calls for w in wraps)
        targets = ("10 ms", "1.5x") if name == "claude" else ("none", "none")
        print(
            f"added to a tool call: {ours - bare:.1f} ms (bare: {bare:.1f} ms); target {targets[0]}"
        )
        print(f"added to a start and exit: {times[True, 0] - times[False, 0]:.0f} ms")
        ratio("a whole headless turn", times[True, 0], times[False, 0], "bare", targets[1])


PARTS = {
    "claude": lambda: real_harness("claude", 40, 15),
    "codex": lambda: real_harness("codex", 20, 9),
    "gemini": lambda: real_harness("gemini", 20, 5),
    "hook": command_hook,
    "store": large_store,
    "relay": relay,
}
