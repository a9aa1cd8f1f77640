"""docs/failures.md names only tests that exist."""

import re
from pathlib import Path

TESTS = Path(__file__).parent


def test_every_test_that_the_page_names_exists():
    named = re.findall(r"`([^`]+)::([^`]+)`", (TESTS.parent / "docs/failures.md").read_text())
    assert named
    assert [
        name for file, name in named if f"\ndef {name}(" not in (TESTS / file).read_text()
    ] == []
