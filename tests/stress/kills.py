"""Sixteen writers at once, and a thousand SIGKILLs among them.

A victim is stopped before it is killed, which changes nothing for the store but lets us see where
it was. A write is noted in a file once it has been acknowledged, and looked for at the end.
"""

import hashlib
import itertools
import os
import random
import re
import signal
import time
import traceback
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from focusa_wrap.core import events as ev
from focusa_wrap.engine import operations, outputs  # noqa: F401 (loaded once, before the forks)
from focusa_wrap.engine.operations import performing
from focusa_wrap.store import blobs
from focusa_wrap.store.config import Config
from focusa_wrap.store.log import Store
from tests.rig.wrapped import scratch
from tests.stress.checks import partial_files, verified

KILLS, WRITERS_OF_A_KIND = 1000, 8
KINDS = COMMAND, LONG_LIVED = "commands", "long-lived writers"
PLACES = TRANSACTION, BLOB, ELSEWHERE = "in a transaction", "in a blob", "elsewhere"
LEAST_HITS = 25  # for each kind in each place, or the run has shown nothing
OPERATIONS = operations.under("state") | operations.under("artifact")


def content(name):
    return f"{name} was here\n".encode() * 2000


class Writers:
    def __init__(self, world):
        self.world, self.running = world, {}
        self.acknowledged, self.errors = world.tmp / "acknowledged", world.tmp / "errors"
        self._names = itertools.count()

    def top_up(self):
        for pid in list(self.running):
            if (ended := os.waitpid(pid, os.WNOHANG))[0]:
                self._ended(*ended)
        for kind in KINDS:
            while len(self.of(kind)) < WRITERS_OF_A_KIND:
                self._start(kind, f"{random.choice(['note', 'blob'])}-{next(self._names)}")

    def of(self, kind):
        return [pid for pid, (its_kind, _) in self.running.items() if its_kind == kind]

    def kill(self, pid):
        """Gives where it was, or None if it had just finished."""
        os.kill(pid, signal.SIGSTOP)
        status, place = os.waitpid(pid, os.WUNTRACED)[1], None
        if os.WIFSTOPPED(status):
            place = place_of(pid)
            os.kill(pid, signal.SIGKILL)
            status = os.waitpid(pid, 0)[1]
        self._ended(pid, status)
        return place

    def _ended(self, pid, status):
        _, name = self.running.pop(pid)
        assert status in (0, signal.SIGKILL), self.errors.read_text()
        if not status:
            self._acknowledge(name)

    def _acknowledge(self, name):
        with self.acknowledged.open("a") as file:
            file.write(f"{name}\n")

    def _start(self, kind, name):
        if pid := os.fork():
            self.running[pid] = (kind, name)
            return
        try:
            os.chdir(self.world.project)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.dup2(os.open(self.errors, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
            (self._run_command if kind == COMMAND else self._keep_writing)(name)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)

    def _input(self, name):
        """A path that needs no clearing up after a kill."""
        descriptor = os.memfd_create(name, 0)
        os.write(descriptor, content(name))
        os.dup2(descriptor, 0)
        os.close(descriptor)
        return "-"

    def _run_command(self, name):
        words = ["state", "add", "notes", name]
        if name.startswith("blob"):
            words = ["artifact", "add", self._input(name), "--label", name]
        os.execvpe("focusa", ["focusa", *words], self.world.env)

    def _keep_writing(self, name):
        caller = operations.Caller(Store(), Config(), str(self.world.project))
        for number in itertools.count():
            note, blob = (f"{what}-{number}-of-{name}" for what in ("note", "blob"))
            performing.perform(OPERATIONS["state add"], caller, {"slot": "notes", "text": note})
            self._acknowledge(note)
            given = {"file": self._input(blob), "label": blob}
            performing.perform(OPERATIONS["artifact add"], caller, given)
            self._acknowledge(blob)
            time.sleep(random.uniform(0, 0.3))


def place_of(pid):
    # Byte 120 of the shared-memory file is SQLite's write lock.
    if re.search(rf"WRITE {pid} \S+ 120 ", Path("/proc/locks").read_text()):
        return TRANSACTION
    with suppress(OSError):  # it may close a file, or end, as we look
        if any(os.readlink(fd).endswith(".partial") for fd in Path(f"/proc/{pid}/fd").iterdir()):
            return BLOB
    return ELSEWHERE


def kill_one(writers):
    """Left to chance, nearly every kill would find a process that is starting or waiting."""
    (kind,) = random.choices(KINDS, weights=(1, 3))
    place = random.choice(PLACES)
    time.sleep(random.uniform(0, 0.02))
    while True:
        writers.top_up()
        for pid in random.sample(writers.of(kind), WRITERS_OF_A_KIND):
            if place_of(pid) == place and (hit := writers.kill(pid)):
                return kind, hit
        time.sleep(random.uniform(0, 0.002))


def stored(thread):
    """The name of each write, as often as it is in the log."""
    with closing(Store()) as store:
        for event, _, _ in store.records(thread):
            if isinstance(event, ev.EntryAdded):
                yield event.entry.text
            elif isinstance(event, ev.ArtifactRegistered):
                assert blobs.get(event.sha256) == content(event.label), event.label
                yield event.label


def main(world):
    os.environ["FOCUSA_HOME"] = str(world.store)
    thread = world.json("frame", "push", "Survive")["thread"]
    writers = Writers(world)
    try:
        hits = Counter(kill_one(writers) for _ in range(KILLS))
    finally:
        for pid in list(writers.running):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    for kind in KINDS:
        print(f"{kind} killed:", ", ".join(f"{hits[kind, place]} {place}" for place in PLACES))
    assert min(hits[each] for each in itertools.product(KINDS, PLACES)) >= LEAST_HITS

    acknowledged, kept = set(writers.acknowledged.read_text().split()), Counter(stored(thread))
    lost = acknowledged - kept.keys()
    print(f"{len(acknowledged):,} writes acknowledged, {len(lost)} lost; {verified(world)}")
    assert not lost, lost
    assert set(kept.values()) == {1}

    world.focusa("artifact", "add", "-", stdin="The next write.")
    print(f"partial files after the next write: {len(partial_files(world))}")
    assert not partial_files(world)
    for blob in world.store.glob("blobs/*/*"):
        assert hashlib.sha256(blob.read_bytes()).hexdigest() == blob.name


with scratch() as made:
    main(made)
