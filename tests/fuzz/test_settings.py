"""A spoilt `focus.md` or `config.toml` is read, or the error says where it is wrong."""

import os
from pathlib import Path

from focusa_wrap.core.errors import Invalid
from focusa_wrap.store import catalog, config, focus_file
from tests.fuzz.mutation import ODD_TEXT, fuzzed, spliced

FOCUS = """---
name: Review
goals:
  - Find bugs
scope: {paths: [src, tests]}
activation:
  tools: [read, "mcp:docs"]
---
Notes.
```
tools: an example
```
"""
CONFIG = """[context]
budget = 4000
[panel]
enabled = false
[harness.llm]
prompt = "> "
"""
PIECES = [
    *"[ ] { } : , = . # ' - | > ? &a *a !! !x <<: --- % 0x 1e9 nan ² \\U99999999".split(),  # noqa: SIM905
    *("\n  ", "\t", "\x85", "\ufeff", "[" * 2000, "a." * 2000, "\n%YAML 1.", *ODD_TEXT),
]


def write(path, text):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    Path(path).write_bytes(text.encode(errors="surrogatepass"))


def level_or_error(project, text):
    place = catalog.Place(str(project), "review")
    write(place.file, text)
    try:
        return focus_file.load(place)
    except Invalid as error:
        return str(error).removeprefix(place.file)


@fuzzed(150)
def test_a_spoilt_focus_keeps_its_limit_on_tools_or_is_refused(project, chance):
    text = spliced(chance, FOCUS, PIECES, 3)
    result = level_or_error(project, text)
    if isinstance(result, str):
        assert result.split(":")[1].isdecimal()
    else:
        assert result.limits_tools or "\n  tools: [" not in text


@fuzzed(150)
def test_spoilt_settings_give_sound_values_and_name_the_file(chance):
    write(config.path(), spliced(chance, CONFIG, PIECES, 3))
    settings, problems = config.load()
    assert all(getattr(settings, name) in allowed for name, allowed in config.RANGES.items())
    assert problems.startswith(config.path()) or not problems
