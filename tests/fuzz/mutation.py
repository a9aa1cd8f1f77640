"""Spoils valid input a little. `FUZZ_EXAMPLES=5000 pytest tests/fuzz` searches for longer."""

import contextlib
import copy
import json
import os
import random

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

NESTED = "nested too deeply to build"
ODD_VALUES = [
    *(None, True, False, 0, -1, 1.5, 2**63, 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "7", "\0", "\ud83d", "/", "x" * 5000, "0001-01-01T00:00:00", NESTED),
    *([], {}, [None], ["a"], [[]], [{}], {"a": 1}, {"type": "text", "text": 1}),
]
ODD_TEXT = ["\0", "\ud83d", "\n", "\r", "\x1b[", "é", "İ", "\u2028", '"', "\\", "/..", "9" * 5000]


def fuzzed(examples):
    """Gives the test a seeded `chance` for each example."""
    limits = settings(
        max_examples=int(os.environ.get("FUZZ_EXAMPLES", examples)),
        phases=[Phase.generate],  # a smaller seed is no simpler
        suppress_health_check=[HealthCheck.function_scoped_fixture],
    )
    return lambda test: limits(given(chance=st.integers(0, 2**32).map(random.Random))(test))


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


def mutated(chance, document, most=3):
    """A copy with a few values replaced, removed or taken from elsewhere in it."""
    document = copy.deepcopy(document)
    for _ in range(chance.randint(1, most)):
        if not (places := list(_places(document))):
            break
        (holder, key), (other, other_key) = chance.choices(places, k=2)
        how = chance.random()
        if how < 0.1:
            del holder[key]
        elif how < 0.2:
            holder[key] = copy.deepcopy(other[other_key])
        elif how < 0.5 and isinstance(holder[key], str):
            holder[key] = _mutated_string(chance, holder[key])
        else:
            holder[key] = copy.deepcopy(chance.choice(ODD_VALUES))
    return document


def _mutated_string(chance, text):
    if text.startswith('{"'):
        with contextlib.suppress(ValueError, RecursionError):
            return dumped(chance, mutated(chance, json.loads(text), 1))
    return spliced(chance, text, ODD_TEXT, 1)


def dumped(chance, value):
    depth = chance.choice([300, 900, 5000])
    return json.dumps(value).replace(json.dumps(NESTED), "[" * depth + "]" * depth)


def spliced(chance, text, pieces, most=4):
    for _ in range(chance.randint(1, most)):
        at = chance.randint(0, len(text))
        text = text[:at] + chance.choice(pieces) + text[at + chance.choice([0, 0, 1, 5]) :]
    return text


def chunks(chance, data):
    cuts = sorted(chance.randint(0, len(data)) for _ in range(chance.randint(1, 20)))
    pieces = (data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
    return list(filter(None, pieces))
