"""A store of each released format opens whole. The fixtures are never made again."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from focusa_wrap.store import dialogues, schema
from focusa_wrap.store.home import home
from focusa_wrap.store.log import Store
from tests.rig.session import perform
from tests.specimen import readings

FIXTURES = Path(__file__).parents[1] / "fixtures"


def only_what_is_in(expected, found):
    """A later release may say more."""
    if isinstance(expected, dict):
        return {name: only_what_is_in(value, found[name]) for name, value in expected.items()}
    if isinstance(expected, list):
        return [only_what_is_in(*pair) for pair in zip(expected, found, strict=True)]
    return found


@pytest.mark.parametrize("number", range(1, len(schema.MIGRATIONS) + 1))
def test_it_reads_as_it_did_and_takes_new_writes(number):
    shutil.copytree(FIXTURES / f"store-{number}", home())
    project, expected = json.loads(Path(home(), "expected.json").read_text()).values()
    assert only_what_is_in(expected, readings(project)) == expected
    with closing(Store()) as store:
        keys = [key for (key,) in store.db.execute("SELECT key FROM dialogue_keys")]
        assert len(dialogues.with_key(store, keys, 9)) == 1
    oldest = expected["order"][-1]
    assert "Never change the public API." in perform(project, "context", oldest)["text"]
    assert perform(project, "recall", oldest, query="ledger")["hits"]
    perform(project, "state add", oldest, slot="rule", text="A new rule")
    assert perform(project, "status")["thread"] == oldest
    assert perform(project, "verify")["problems"] == []
