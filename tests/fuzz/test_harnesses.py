"""A spoilt hook or transcript row costs only itself."""

import json
from pathlib import Path

import pytest

from focusa_wrap.engine.engine import Engine
from focusa_wrap.engine.silence import Silence
from focusa_wrap.harness import registry
from focusa_wrap.surfaces import slash
from tests.fuzz import samples
from tests.fuzz.mutation import dumped, fuzzed, mutated
from tests.fuzz.stores import assert_readable, imported, scratch_project
from tests.rig.session import Session, perform

OPTIONS = {
    "claude": {"interactive": True, "forking": False},
    "codex": {},
    "gemini": {"tools_allowed": True},
}


class AnySession(Session):
    def __init__(self, project, harness):
        self.harness = harness
        super().__init__(project)

    def new_engine(self):
        adapter = registry.adapter(self.harness, OPTIONS[self.harness])
        silence = Silence(self.run.id, adapter, 0, on_terminal=True)
        return Engine(self.run, self.config, adapter, self, slash.answer, silence)


@pytest.mark.parametrize("harness", samples.HOOKS)
@fuzzed(8)
def test_a_spoilt_hook_is_answered_and_the_session_goes_on(harness, chance):
    with scratch_project() as project:
        session = AnySession(project, harness)
        prompt_event = samples.HOOKS[harness][1][0]
        session.hook(prompt_event, prompt="/focusa add rule no vendor --deny-path vendor")
        for event, fields in samples.HOOKS[harness]:
            payload = json.loads(session.payload(event, **fields))
            body = dumped(chance, mutated(chance, payload, 2) if chance.random() < 0.5 else payload)
            assert isinstance(json.loads(session.engine.answer(body.encode()) or "{}"), dict)
            session.engine.idle()
        session.hook(prompt_event, prompt=samples.LAST_WORDS)
        assert samples.LAST_WORDS in str(session.do("context"))
        session.close()
        assert [t for t in session.troubles if not t.startswith("a hook could not be read")] == []
        assert_readable(project)


@pytest.mark.parametrize("harness", samples.TRANSCRIPTS)
@fuzzed(10)
def test_an_import_reads_on_past_spoilt_rows(harness, chance):
    first, *rest = samples.TRANSCRIPTS[harness]
    rows = [first, *mutated(chance, rest, 12), samples.LAST_ROWS[harness]]
    if chance.random() < 0.3:
        rows.insert(0, mutated(chance, first))
    with scratch_project() as project:
        path = Path(project, "session.jsonl")
        path.write_text("".join(dumped(chance, row) + "\n" for row in rows))
        assert imported(project, path)["harness"] == harness
        assert samples.LAST_WORDS in str(perform(project, "context"))
        assert_readable(project)
