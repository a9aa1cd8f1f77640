"""The store is on a small tmpfs, which fills up and is freed again. Needs a mount namespace."""

import os
import subprocess
from contextlib import closing, suppress

from tests.rig.session import Recorder
from tests.rig.wrapped import Wrapped, scratch
from tests.stress.checks import partial_files, prompts, verified

RULE = "Never push to the main branch."
ROOMS_KB = (0, 4, 16, 40, 64, 100, 160, 300)  # so that the disk runs out at each step of a write


class Disk:
    def __init__(self, world):
        self.world, self._filler = world, world.store / "filler"
        self.notes, self.artifacts, self.refused = [], {}, 0

    def fill(self, room_kb):
        with suppress(OSError), self._filler.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(2**16))
        os.truncate(self._filler, self._filler.stat().st_size - room_kb * 1024)

    def free(self):
        self._filler.unlink()

    def attempt(self, *words, stdin=""):
        done = self.world.run("focusa", *words, stdin=stdin)
        if done.returncode:
            self.refused += 1
            (line,) = done.stderr.splitlines()
            assert done.returncode == 4, line
            assert "is on a full disk" in line, f"{words}: {line}"
        return not done.returncode

    def run_commands(self, name):
        text = f"a line of {name}\n" * 3000
        if self.attempt("state", "add", "notes", name):
            self.notes.append(name)
        if self.attempt("artifact", "add", "-", "--label", name, stdin=text):
            self.artifacts[name] = text
        self.attempt("status")
        self.attempt("recall", "branch")
        assert not partial_files(self.world), partial_files(self.world)

    def check_what_was_acknowledged(self):
        assert set(self.notes) <= set(self.world.texts("notes"))
        listed = self.world.json("artifact", "list", "--limit", "0")["artifacts"]
        ids = {artifact["label"]: artifact["id"] for artifact in listed}
        for name, text in self.artifacts.items():
            assert self.world.focusa("rehydrate", ids[name]) == text


def main(world):
    world.focusa("frame", "push", "Survive")
    disk = Disk(world)
    for room in ROOMS_KB:  # nothing holds the store open, so its side files have to be made
        disk.fill(room)
        disk.run_commands(f"alone with {room} KB")
        disk.free()

    said = [RULE]
    with closing(Wrapped(world, Recorder(world.tmp / "log", world.project), "startup")) as wrap:
        wrap.turn(RULE)
        for room in ROOMS_KB:
            disk.fill(room)
            for number in range(5):
                said.append(f"Never use table t{room}x{number}.")
                wrap.call("Bash", {"command": "make"}, output=f"{said[-1]}\n" * 2000)
                block = wrap.turn(said[-1], compacts=True)
                assert all(words in block for words in (RULE, said[-1])), (room, number, block)
            disk.run_commands(f"beside a wrap with {room} KB")
            disk.free()
            said.append(f"There is room again after {room} KB.")
            wrap.turn(said[-1])
            assert prompts(world) == said
            assert disk.attempt("state", "add", "decisions", said[-1])
            assert said[-2] in world.focusa("recall", f"t{room}x4")
    told = [notice for notice in wrap.notices if "may not keep" in notice]
    assert len(told) == 1, wrap.notices
    disk.check_what_was_acknowledged()
    assert disk.refused
    assert not partial_files(world)
    acknowledged = len(disk.notes) + len(disk.artifacts)
    print(f"{2 * len(ROOMS_KB)} times full; {disk.refused} commands refused, each with the cause")
    print(f"{acknowledged} writes acknowledged and {len(said)} turns taken, none lost")
    print(f"notices in the session: {len(told)}; partial files: 0; {verified(world)}")


with scratch() as made:
    made.store.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "none", made.store], check=True)
    try:
        main(made)
    finally:
        subprocess.run(["umount", "--lazy", made.store], check=True)
