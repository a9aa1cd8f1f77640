"""`config.toml`, with `FOCUSA_<SECTION>_<KEY>` overriding it."""

import os
from typing import Any, NamedTuple

from focusa_wrap.store.home import home


class Config(NamedTuple):
    context_budget: int = 9500
    capture_quotes: bool = True
    capture_file_changes: bool = True
    capture_outputs: bool = True
    artifacts_previews: bool = True
    mcp_enabled: bool = True
    engine_deadline_ms: int = 3000
    workers_queue: int = 100
    workers_job_ms: int = 200
    panel_enabled: bool = True
    reliability_level: int = 0
    reliability_most: int = 1


LARGEST = 64_000
MOST_DOTS = 200  # on a line: reading a dotted key takes memory by the square of its length
MOST_PROBLEMS = 10
RANGES = {
    "context_budget": range(2000, 9501),
    "engine_deadline_ms": range(200, 8001),
    "workers_queue": range(1, 10_001),
    "workers_job_ms": range(1, 1001),
    "reliability_level": range(4),
    "reliability_most": range(3),
}
_SWITCHES = {"true": True, "1": True, "yes": True, "on": True}
_SWITCHES |= {"false": False, "0": False, "no": False, "off": False}


def path() -> str:
    return os.path.join(home(), "config.toml")


def harnesses() -> dict[str, Any]:
    """The `[harness.NAME]` tables, which describe other programs."""
    tables = {key.lower(): value for key, value in _read().items()}.get("harness")
    return tables if isinstance(tables, dict) else {}


def load() -> tuple[Config, str]:
    """The settings, and what was wrong with them. A bad one never costs the sound ones."""
    problems = []
    try:
        given = [("", key, value) for key, value in _flat(_read()).items()]
    except (OSError, ValueError) as error:
        given = []
        problems.append(str(error))
    for name in Config._fields:
        if value := os.environ.get(variable := f"FOCUSA_{name.upper()}"):
            given.append((variable, name, value))
    settings: dict[str, Any] = {}
    for place, key, value in given:
        name = key.lower().replace(".", "_").replace("-", "_")
        try:
            text = "…" if isinstance(value, dict | list) else str(value)
            settings[name] = _parse(name, text.strip().lower()[:40])
        except ValueError as error:
            if len(problems) < MOST_PROBLEMS:
                problems.append(f"{place or _place_of(key)} {error}")
    return Config(**settings), "; ".join(problems) + ("; using the default" if problems else "")


def _place_of(key: str) -> str:
    section, _, name = key.rpartition(".")
    with open(path(), encoding="utf-8-sig") as file:
        lines = [line.partition("=")[0].strip() for line in file]
    start = next((n for n, line in enumerate(lines) if line.startswith(f"[{section}]")), 0)
    number = next((n for n in range(start, len(lines)) if name in lines[n]), start)
    return f"{path()}:{number + 1}: {key}"


def _read() -> dict[str, Any]:
    if not os.path.exists(path()):
        return {}
    import tomllib  # most people have no config file, and every command would pay for this

    try:
        if os.path.getsize(path()) > LARGEST:
            raise ValueError(f"it is over {LARGEST:,} bytes")
        with open(path(), encoding="utf-8-sig") as file:
            text = file.read()
        if any(line.count(".") > MOST_DOTS for line in text.split("\n")):
            raise ValueError(f"a line has over {MOST_DOTS} dots")
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError(f"{path()}: it is too nested") from None
    except ValueError as error:
        raise ValueError(f"{path()}: {error}") from None


def _flat(document: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for section, table in document.items():
        if section.lower() == "harness" and isinstance(table, dict):
            continue
        if isinstance(table, dict):
            flat |= {f"{section}.{key}": value for key, value in table.items()}
        else:
            flat[section] = table
    return flat


def _parse(name: str, value: str) -> int | bool:
    if name not in Config._fields:
        raise ValueError("is not a setting")
    allowed = RANGES.get(name)
    if allowed is None:
        if value not in _SWITCHES:
            raise ValueError(f"must be true or false, not {value!r}")
        return _SWITCHES[value]
    if not value.isdecimal() or int(value) not in allowed:
        raise ValueError(
            f"must be a whole number from {allowed[0]} to {allowed[-1]}, not {value!r}"
        )
    return int(value)
