"""A real `focusa wrap` around a harness that does nothing, so that a script can send its hooks."""

import http.client
import itertools
import json
import random
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pexpect

from tests.rig.processes import descendants
from tests.rig.world import World

WORDS = """the parser cache should we can you check why fails keep only tests never use always
prefer build rename table index handler retry timeout config because when then
please fix review""".split()  # noqa: SIM905
# Takes Claude Code's place: echoes keys, or floods the terminal when it reads an F.
IDLE_HARNESS = f"""#!{sys.executable} -S
import os, tty
tty.setraw(0); os.write(1, b"ready")
line = b"\\x1b[38;5;12m" + b"output " * 14 + b"\\x1b[0m\\r\\n"
while (key := os.read(0, 1)) != b"Q":
    data = line * (8_000_000 // len(line)) + b"$" if key == b"F" else key
    while data: data = data[os.write(1, data):]
"""


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder, closing(World(folder)) as world:
        (world.tmp / "claude").write_text(IDLE_HARNESS)
        (world.tmp / "claude").chmod(0o700)
        yield world


def timed(action):
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


def prompt(rng):
    return " ".join(rng.choices(WORDS, k=rng.choice([3, 8, 12, 20, 40, 200]))) + rng.choice(".?")


def tool_call(rng, project):
    path = f"{project}/src/part{rng.randrange(20)}/file{rng.randrange(40)}.py"
    if rng.random() < 0.6:
        return rng.choice(["Read", "Edit"]), {"file_path": path}, ""
    error = "Exit code 1\nFAILED test_it" * (rng.random() < 0.2)
    return "Bash", {"command": f"pytest tests/part{rng.randrange(9)} -q"}, error


def post(spec, body):
    with closing(http.client.HTTPConnection(urlsplit(spec["url"]).netloc)) as connection:
        connection.request("POST", "/", body.encode(), spec["headers"])
        response = connection.getresponse()
        return response.status, response.read()


class Wrapped:
    """Hooks are sent, and the transcript is written, as Claude Code would."""

    def __init__(self, world, log, source="resume"):
        self.log, self.rng, self.turns = log, random.Random(2), itertools.count()
        command = ["wrap", str(world.tmp / "claude")]
        self.child = pexpect.spawn("focusa", command, env=world.env, cwd=world.project)
        self.child.expect("ready")
        family = descendants(self.child.pid)
        run = next(filter(None, (each.environ().get("FOCUSA_RUN") for each in family)))
        hooks = world.store / "runs" / run / "plugin/hooks/hooks.json"
        self.spec = json.loads(hooks.read_text())["hooks"]["Stop"][0]["hooks"][0]
        self.times, self.notices = {}, []
        self.hook("SessionStart", source=source)
        self.times.clear()

    def hook(self, event, **fields):
        """Gives what the model would be sent."""
        common = {"session_id": self.log.id, "transcript_path": str(self.log.path)}
        body = json.dumps({"hook_event_name": event, "cwd": self.log.cwd, **common, **fields})
        began = time.perf_counter()
        status, reply = post(self.spec, body)
        self.times.setdefault(event, []).append((time.perf_counter() - began) * 1000)
        assert status == 200
        answer = json.loads(reply or "{}")
        self.notices += filter(None, [answer.get("systemMessage")])
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    def turn(self, text="", calls=5, compacts=False):
        """Gives the block, if it compacts."""
        turn, text = f"{self.child.pid}-{next(self.turns)}", text or prompt(self.rng)
        self.hook("UserPromptSubmit", prompt=text, prompt_id=turn)
        self.log.row("user", text, promptId=turn)
        for _ in range(calls):
            self.call(*tool_call(self.rng, self.log.cwd))
        block = self.compact() if compacts else ""
        self.hook("Stop", last_assistant_message=text)
        self.log.reply(text)
        return block

    def call(self, tool, given, error="", output="output\n" * 500):
        call, result = self.log.next_call(), {"stdout": output}
        fields = {"tool_name": tool, "tool_input": given, "tool_use_id": call, "error": error}
        self.hook("PostToolUseFailure" if error else "PostToolUse", tool_response=result, **fields)
        self.log.call(tool, given, error, call=call)

    def compact(self):
        block = self.hook("SessionStart", source="compact")
        self.log.compaction()
        return block

    def close(self):
        self.child.send("Q")
        self.child.expect(pexpect.EOF)
        self.child.close()
        assert self.child.exitstatus == 0
