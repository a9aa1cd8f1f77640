"""The HTTP API, the TUI and the page, on one thread of 100,000 events."""

import asyncio
import contextlib
import http.client
import json
import os
import random
import statistics
import subprocess
import time
from contextlib import closing
from unittest import mock

import aiohttp
import pexpect
import psutil

from focusa_wrap.surfaces.api import openapi
from focusa_wrap.surfaces.tui.app import Focusa
from tests.bench.retention import row
from tests.bench.speed import fill
from tests.rig.browser import chromium, signed_in
from tests.rig.pilot import Driver
from tests.rig.server import Server
from tests.rig.wrapped import prompt, scratch, timed

READERS, STREAMED = 200, 1000


def paths(server):
    """Every read but `verify`, which replays the store on purpose."""
    server.post("turn/start", session_id="bench", prompt="Go on.", thread="last")
    handle = server.request("POST", "/v1/commands/upload?command_type=artifact.add&name=a", "a\n")
    server.submit("constitution.propose", add=["Run the tests."])
    server.submit("export.start", family="contrastive", out="out")
    server.submit("focus.new", name="bench")
    values = {"node": "t1", "id": handle.body["result"]["id"], "name": "cache_share"}
    for path, methods in openapi.document()["paths"].items():
        if "get" in methods and not path.endswith(("stream", "verify")):
            own = values | ({"id": 1} if "commands" in path else {})
            own |= {"name": "verbosity_preference"} if "profile" in path else {}
            query = "?query=retry+timeout" * path.endswith(("recall", "search"))
            yield path.format_map(own) + query + "?focus=bench" * path.endswith("kb")


def time_routes(server, rounds):
    """For each route its first time, and those after. An event is written before each."""
    times, rng = {path: [] for path in paths(server)}, random.Random(3)
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as link:

        def get(path):
            link.request("GET", path, headers={"Authorization": f"Bearer {server.owner}"})
            response = link.getresponse()
            assert (response.status, path) == (200, path), response.read()
            response.read()

        for _ in range(rounds + 1):
            server.post("turn/start", session_id="bench", prompt=prompt(rng))
            server.post("turn/append", session_id="bench", tool="sh", command="make", error="no")
            for path, took in times.items():
                server.post("turn/complete", session_id="bench", model="m", input_tokens=1)
                took.append(timed(lambda p=path: get(p)))
    return times


def p95(times):
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def reads(server):
    times = time_routes(server, 20)
    warm = [took for each in times.values() for took in each[1:]]
    floor = [timed(lambda: server.get("status", "")) for _ in range(200)]
    about = f"p50 {statistics.median(warm):.1f} ms", f"p95 {p95(warm):.1f} ms"
    row(f"reads of {len(times)} routes, each after a write", *about, "10 ms")
    row("a request that is refused for its token", f"{statistics.median(floor):.1f} ms")
    for path, each in sorted(times.items(), key=lambda item: -p95(item[1][1:])):
        if p95(each[1:]) > 10 or each[0] > 100:
            row(f"  {path}: first, p95", f"{each[0]:.0f} ms", f"{p95(each[1:]):.0f} ms")


async def streams(world, server):
    async def read(response):
        versions, delays = [], []
        async for line in response.content:
            if line.startswith(b'data: {"id"'):
                event = json.loads(line[6:])
                versions.append(event["version"])
                delays.append(time.time() - event["at"])
                if len(versions) == STREAMED:
                    break
        return versions, delays

    first = world.json("events")["total"] + 1
    options = {
        "connector": aiohttp.TCPConnector(limit=0),
        "headers": {"Authorization": f"Bearer {server.owner}"},
    }
    writing = f"""import os, time; from tests.rig.session import perform
for n in range({STREAMED}):
    perform(os.getcwd(), "state add", slot="note", text=str(n)); time.sleep(0.005)"""
    async with aiohttp.ClientSession(**options) as session:
        opened = [await session.get(f"{server.url}/v1/events/stream") for _ in range(READERS)]
        env = world.env | {"PYTHONPATH": os.getcwd()}
        with subprocess.Popen(["python", "-c", writing], env=env, cwd=world.project):
            got = await asyncio.gather(*map(read, opened))
    whole = sum(versions == list(range(first, first + STREAMED)) for versions, _ in got)
    row(f"readers that got all {STREAMED} events, in order", f"{whole} of {READERS}", "", "all")
    row("  their delay, p95", f"{1000 * p95([d for _, delays in got for d in delays]):.0f} ms")


def idle(server, what):
    process = psutil.Process(server.process.pid)
    process.cpu_percent()
    time.sleep(10)
    row(f"CPU of an idle server, {what}", f"{process.cpu_percent():.1f}%", "", "1%")


def first_draw(world, env):
    began = time.perf_counter()
    child = pexpect.spawn("focusa tui", env=world.env | env, cwd=world.project)
    child.expect_exact("First request")
    took = time.perf_counter() - began
    child.close(force=True)
    return took * 1000


def pushing(world, number):
    return subprocess.Popen(
        ["focusa", "frame", "push", f"Push {number}."],
        env=world.env,
        cwd=world.project,
        stdout=subprocess.DEVNULL,
    )


def since_pushed(world, seen_at):
    events = world.json("events", "--limit", "5")["events"]
    return 1000 * (
        seen_at - [event for event in events if event["kind"] == "FramePushed"][-1]["at"]
    )


def report_delays(what, delays):
    row(
        f"a pushed frame shows in {what}: median, worst",
        f"{statistics.median(delays):.0f} ms",
        f"{max(delays):.0f} ms",
        "250 ms",
    )


async def in_the_tui(world, what, numbers):
    delays = []
    async with Focusa().run_test(size=(80, 24)) as pilot:
        await Driver(pilot).see("friction")
        for number in numbers:
            with pushing(world, number):
                await Driver(pilot).see(f"Push {number}.")
                seen_at = time.time()
            delays.append(since_pushed(world, seen_at))
    report_delays(what, delays)


def in_the_page(world):
    delays = []
    with chromium() as browser:
        page = signed_in(browser, world)
        for number in range(20):
            with pushing(world, number):
                shown = (
                    f"document.querySelector('h1').textContent == 'Push {number}.' && Date.now()"
                )
                seen_at = page.wait_for_function(f"() => {shown}").json_value() / 1000
            delays.append(since_pushed(world, seen_at))
    report_delays("Chromium", delays)


def api():
    with scratch() as world:
        fill(world)
        server = Server(world)
        idle(server, "no reader")
        with closing(server.stream()):
            idle(server, "one reader")
        for what, env in (("local", {}), ("remote", server.env)):
            took = statistics.median(first_draw(world, env) for _ in range(7))
            row(f"the TUI's first full screen, {what}", f"{took:.0f} ms", "", "1 s")
        reads(server)
        asyncio.run(streams(world, server))
        in_the_page(world)
        with (
            contextlib.chdir(world.project),
            mock.patch.dict(os.environ, FOCUSA_HOME=str(world.store)),
        ):
            asyncio.run(in_the_tui(world, "the TUI, local", range(20, 40)))
            os.environ.update(server.env)
            asyncio.run(in_the_tui(world, "the TUI, remote", range(40, 60)))
        assert server.stop() == ""


PARTS = {"api": api}
