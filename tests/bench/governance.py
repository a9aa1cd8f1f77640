"""Tokens, friction and findings in real sessions, and the speed of the commands that give them."""

import json
import sys
import time

from focusa_wrap.governance.account import Account
from tests.bench.retention import replay, row
from tests.bench.speed import fill, medians, runner
from tests.rig.wrapped import scratch

COMMANDS = """metrics
metrics explain cache_share
report
telemetry
friction
profile
autonomy
autonomy explain
thesis
reliability
reliability explain"""
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def own_count(path):
    """Input and output tokens, read off the file without Focusa."""
    text = path.read_text()
    rows = json.loads(text)["messages"] if path.suffix == ".json" else None
    responses = {}
    for number, each in enumerate(rows or map(json.loads, filter(None, text.split("\n")))):
        message = each.get("message") or {}
        if info := each.get("payload", {}).get("info"):
            responses["all"] = info["total_token_usage"]["total_tokens"]
        elif "tokens" in each:
            responses[each["id"]] = each["tokens"]["total"]
        elif usage := message.get("usage"):
            counts = (n for name, n in usage.items() if type(n) is int and name != "totalTokens")
            responses[message.get("id", number)] = sum(counts)
    return sum(responses.values())


def evidence(data):
    for path in sorted(data.glob("transcripts/*")):
        with scratch() as world:
            world.focusa("import", path.resolve())
            cost = world.json("metrics")
            ours = cost["input_tokens"] + cost["output_tokens"]
            row(f"tokens in {path.name}", f"{ours:,}", f"{own_count(path):,}", "equal")
            for word in ("friction", "reliability"):
                for cite in world.json(word, "explain", "--limit", "0")["citations"]:
                    print(f"    {cite['what']}")
    with (data / "user-turns.jsonl").open() as file:
        drafts = [replay(json.loads(line)["events"]) for line in file]
    turns = [t for draft in drafts for t in Account("").take(enumerate(draft.records, 1)).turns]
    signals = [signal for turn in turns for signal in turn.signals]
    row(f"signals in {len(turns)} user turns alone", str(len(signals)))
    for kind, cite in sorted(signals):
        print(f"    {kind}: {cite.what}")


def speed(_):
    with scratch() as world:
        fill(world, lambda log: log.call("Bash", {"command": "pytest"}))
        lanes = {name: runner(world, "focusa", *name.split()) for name in COMMANDS.splitlines()}
        floor = runner(world, sys.executable, "-c", "pass")
        times = medians(lanes | {"python -c pass": floor}, 3)
        for name, took in times.items():
            row(name, f"{took:.0f} ms", f"{took / times['python -c pass']:.0f}x", "1 s")
        for kind in ("jsonl", "parquet"):
            export = ("focusa", "export", "start", "sft", "--out", "out", "--format", kind)
            began = time.perf_counter()
            done = world.run(sys.executable, "-c", PEAK, *export)
            said, *_, peak = done.stdout.splitlines()
            took = f"{time.perf_counter() - began:.1f} s"
            row(
                f"export of {said.split()[-1][:-1]} rows, {kind}",
                took,
                f"{int(peak) / 1024:.0f} MB",
            )


PARTS = {"evidence": evidence, "governance": speed}
