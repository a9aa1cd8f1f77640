"""What the HTTP and ACP proxies add."""

import contextlib
import http.client
import json
import os
import random
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.bench.speed import percentiles
from tests.rig.proxy import Proxy, user
from tests.rig.wrapped import scratch, timed

SIZES = {"100 KB": 100_000, "1 MB": 1_000_000, "4 MB": 4_000_000}
ROUNDS = 60
PAUSE = 0.03  # stands for a model's and a tool's time, in which Focusa writes its notes
AGENT = """import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "On it."}}
    if asked["method"] == "session/prompt":
        params = {"sessionId": "s", "update": update}
        print(json.dumps({"method": "session/update", "params": params}))
    print(json.dumps({"id": asked["id"], "result": {"sessionId": "s"}}), flush=True)
"""


@contextlib.contextmanager
def peer(*arguments):
    command = [sys.executable, "-m", "tests.bench.proxy_peers", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.terminate()


def conversation(chance, size, text):
    """It grows by one tool call, or now and then a prompt, for each request."""
    messages = [user(f"Never push to main. Task {chance.random()}")]
    for number in range(10**9):
        start = chance.randrange(len(text) - 8000)
        call = {
            "type": "tool_use",
            "id": f"t{number}",
            "name": "Bash",
            "input": {"command": f"run {number}"},
        }
        output = text[
            start : start + chance.randrange(8000 if len(messages) * 2200 < size else 600)
        ]
        said = [{"type": "text", "text": "On it."}, *[call] * bool(number % 5)]
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
        messages += [
            {"role": "assistant", "content": said},
            user([result] if number % 5 else f"Now part {number}."),
        ]
        if (
            len(messages) * 1600 > size
            and len(body := json.dumps({"model": "m", "stream": True, "messages": messages})) > size
        ):
            yield body.encode()


def first_byte(connection, body):
    began = time.perf_counter()
    connection.request("POST", "/v1/messages", body)
    reply = connection.getresponse()
    reply.read(1)
    took = (time.perf_counter() - began) * 1000
    assert reply.status == 200
    assert reply.read().endswith(b'"end_turn"}}\n\n')
    return took


def over_http():
    chance = random.Random(1)
    text = "".join(path.read_text() for path in sorted(Path(os.__file__).parent.glob("[a-h]*.py")))
    with (
        scratch() as world,
        peer("provider") as direct,
        peer("floor", f"http://127.0.0.1:{direct}") as floor,
    ):
        world.focusa("memory", "add", "Keep the changelog up to date.")  # so each request is edited
        began = time.perf_counter()
        proxy = Proxy(world, "--upstream", f"http://127.0.0.1:{direct}")
        print(f"ready in {time.perf_counter() - began:.2f} s; target 1 s")
        ports = {"direct": direct, "floor": floor, "focusa": proxy.port}
        lanes = {
            name: http.client.HTTPConnection("127.0.0.1", port) for name, port in ports.items()
        }
        for name, size in SIZES.items():
            times = {lane: [] for lane in lanes}
            for _, body in zip(range(ROUNDS + 1), conversation(chance, size, text), strict=False):
                for lane in chance.sample(list(lanes), len(lanes)):
                    times[lane].append(first_byte(lanes[lane], body))
                    time.sleep(PAUSE)
            added = {
                lane: [t - d for t, d in zip(times[lane], times["direct"], strict=True)]
                for lane in lanes
            }
            ours, least = (statistics.median(added[lane][1:]) for lane in ("focusa", "floor"))
            print(
                f"{name}: adds {ours:.2f} ms, {ours / least:.2f}x the floor ({least:.2f} ms);"
                f" target 1.5x. A history never seen before: {added['focusa'][0]:.0f} ms"
            )

        def stream(seed):
            connection = http.client.HTTPConnection("127.0.0.1", proxy.port)
            bodies = conversation(random.Random(f"stream {seed}"), 100_000, text)
            return [first_byte(connection, next(bodies)) for _ in range(3)]

        with ThreadPoolExecutor(100) as pool:
            waits = list(pool.map(stream, range(100)))
        print(f"100 unseen histories of 100 KB at once: {percentiles([w[0] for w in waits])}")
        memory = psutil.Process(proxy.process.pid).memory_info().rss / 2**20
        print(f"memory after all that: {memory:.0f} MB; target 150")
        assert proxy.stop() == ""
        assert len(world.json("thread", "list")["threads"]) == 100 + len(SIZES)


def over_acp():
    with scratch() as world:
        agent = [sys.executable, "-c", AGENT]
        options = {"env": world.env, "cwd": world.project, "stdin": -1, "stdout": -1, "text": True}
        lanes = [subprocess.Popen(argv, **options) for argv in (agent, ["focusa", "acp", *agent])]

        def ask(lane, number, method, **params):
            print(
                json.dumps({"id": number, "method": method, "params": params}),
                file=lane.stdin,
                flush=True,
            )
            while "id" not in json.loads(lane.stdout.readline()):
                pass

        added = []
        for lane in lanes:
            ask(lane, 0, "session/new", cwd=str(world.project))
        for number in range(1, 300):
            prompt = {"sessionId": "s", "prompt": [{"type": "text", "text": f"Fix part {number}."}]}
            time.sleep(PAUSE)
            bare, ours = (
                timed(lambda lane=lane, n=number, p=prompt: ask(lane, n, "session/prompt", **p))
                for lane in lanes
            )
            added.append(ours - bare)
        for lane in lanes:
            lane.communicate()
        cuts = statistics.quantiles(added, n=100)
        print(f"ACP adds p50 {cuts[49]:.2f} ms, p95 {cuts[94]:.2f} ms; targets 1, 5")
        assert world.json("status")["turns"] == 299


PARTS = {"proxy": over_http, "acp": over_acp}
