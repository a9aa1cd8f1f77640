"""Any operations, by the user or the agent, between any steps of a session."""

import json
import os
import tempfile
from contextlib import ExitStack, chdir, closing
from pathlib import Path
from unittest import mock

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from focusa_wrap.core import invariants
from focusa_wrap.core.errors import Invalid, Refused
from focusa_wrap.core.reducer import reduce
from focusa_wrap.core.state import EMPTY
from focusa_wrap.engine import operations
from focusa_wrap.engine.operations import Caller, performing
from focusa_wrap.store.config import Config
from focusa_wrap.store.log import Store
from focusa_wrap.surfaces import text
from focusa_wrap.surfaces.api import openapi, routes
from tests.rig.session import Session

OPERATIONS = [
    op for name, op in openapi.served().items() if name == op.name and name not in routes.POSTED
]
FOLDED = ("lineage tree", "metrics show", "friction show", "cache events", "usage", "artifact list")
STEPS = [
    lambda s, n: s.turn(f"Never use thing{n}."),
    lambda s, n: s.turn(f"Forget the rule about thing{n}."),
    lambda s, n: s.turn(f"No, that is wrong. {'A long paste. ' * 100 * n}"),
    lambda s, n: s.prompt(f"Goal: goal {n}"),
    lambda s, n: s.log.usage(f"response {n}", 100 * n, 50, n),
    lambda s, n: s.shell(f"make t{n}", output="boom" if n % 2 else None),
    lambda s, n: s.shell(f"touch f{n}"),
    lambda s, n: s.slash(f"push frame {n}"),
    lambda s, n: s.compact(),
    lambda s, n: setattr(s.log, "leaf", None),  # a rewind to the start
    lambda s, n: setattr(s, "engine", s.new_engine()),  # a crash
]
IDS = {"state": "c d g", "frame": "f", "gate": "i", "proposal": "p", "memory": "k"}
VALUES = {
    "slot": ["rule", "decision", "goal", "next"],
    "node": ["t1", "t2"],
    **dict.fromkeys(("old", "new", "at", "event", "number"), ("t1", "1", "2")),
    **dict.fromkeys(("ttl", "term", "for_name", "expected", "older_than"), ("1h", "0s")),
    "version": ["1.0.0"],
    "agent": ["claude"],
    "session": ["claude"],
    "value": ["0.9"],
    "file": ["notes.txt"],
    "transcript": [str(Path(__file__).parents[1] / "fixtures/claude-session.jsonl")],
}
TEXTS = ["one", "last", "never use thing1", "<b>[x]{y} %s \x1b[2J é", " "]


def values(op, param, handles):
    if param.kind == "flag":
        return st.booleans()
    if param.kind == "number":
        return st.integers(0, 3)
    named = [f"{kind}{n}" for kind in IDS.get(op.name.split()[0], "").split() for n in (1, 2)]
    pool = (named or [*handles, "one"]) if param.name == "id" else VALUES.get(param.name, TEXTS)
    one = st.sampled_from(param.choices or pool)
    return st.lists(one, max_size=2) if param.kind == "repeated" else one


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        root = Path(self.stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        (project := root / "project").mkdir()
        (project / "notes.txt").write_text("some notes\n")
        self.stack.enter_context(chdir(project))
        self.stack.enter_context(mock.patch.dict(os.environ, FOCUSA_HOME=str(root / "store")))
        often = {"snapshots.EVERY": 7, "snapshots.KEPT_EVERY": 14, "folds.SAVED_AFTER": 5}
        for name, value in often.items():
            self.stack.enter_context(mock.patch(f"focusa_wrap.store.{name}", value))
        self.store = self.stack.enter_context(closing(Store()))
        self.store.folds = {}
        self.caller = Caller(self.store, Config(), str(project))
        self.session = Session(project)
        for step in STEPS[:1] + STEPS[2:8]:
            step(self.session, 1)

    def count(self):
        return self.store.db.execute("SELECT count(*) FROM events").fetchone()[0]

    def in_force(self):
        return [
            (e.text, e.checks) for f in self.caller.read()[1].stack for e in f.slots["constraints"]
        ]

    @rule(step=st.sampled_from(STEPS), number=st.integers(1, 3))
    def converse(self, step, number):
        step(self.session, number)

    @rule(
        data=st.data(),
        agent=st.sampled_from([False, False, True]),
        start=st.randoms(use_true_random=False),
    )
    def operate(self, data, agent, start):
        for op in start.sample(OPERATIONS, 4):
            handles = list(self.store.artifacts(self.caller.thread_id()))
            needed, optional = {}, {}
            for param in op.params:
                (needed if param.is_needed else optional)[param.name] = values(op, param, handles)
            self.perform(op, agent, data.draw(st.fixed_dictionaries(needed, optional=optional)))

    def perform(self, op, agent, given):
        events, rules = self.count(), self.in_force()
        try:
            result = performing.perform(op, self.caller._replace(agent=agent), given)
        except (Invalid, Refused):
            assert self.count() == events
            return
        assert isinstance(text.render(op.name, json.loads(json.dumps(result))), str)
        assert op.scope != "read" or op.name == "rehydrate" or self.count() == events
        assert not agent or self.in_force() == rules

    @invariant()
    def the_state_is_the_replay(self):
        thread_id, replayed = self.caller.thread_id(), EMPTY
        middle = self.store.version(thread_id) // 2
        for record in self.store.records(thread_id):
            replayed = reduce(replayed, record)
            assert replayed.version != middle or replayed == self.store.read_at(thread_id, middle)
        invariants.check(replayed)
        assert replayed == self.store.read(thread_id)

    def folded(self):
        return [performing.perform(operations.named(name), self.caller, {}) for name in FOLDED]

    @rule()
    def what_was_folded_in_steps_is_what_one_pass_gives(self):
        in_steps = self.folded()
        with self.store.trial():
            self.store.db.execute("DELETE FROM folds")
            assert self.folded() == in_steps

    def teardown(self):
        with self.stack:
            self.session.close()
            assert self.session.troubles == []
            assert performing.perform(operations.named("verify"), self.caller, {})["problems"] == []


TestMachine = Machine.TestCase
TestMachine.settings = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "25")),
    stateful_step_count=40,
    suppress_health_check=list(HealthCheck),
)
