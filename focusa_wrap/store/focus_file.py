"""Reads and writes `focus.md`: YAML front matter, then free Markdown.

A slip that could lift the limit on tools is an error with its line, never a guess.
"""

import contextlib
import difflib
import os
import re
from collections.abc import Iterator
from typing import Any, NoReturn

import yaml

from focusa_wrap.context import secrets, tool_names
from focusa_wrap.core.errors import Invalid
from focusa_wrap.core.state import Binding, Level
from focusa_wrap.store import catalog

MOST_ALIASES = 50  # each repeats a value, so a small file could stand for a huge one
_FRONT = re.compile(r"(\s*---[ \t]*\n)(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_STRAY_TOOLS = re.compile(r"(?im)^[ \t]*(?:allowed[-_ ]?)?tools[ \t]*[:：=]")
_TOOLS = ("tools", "allowedtools")
_NAMES = ("name", "title")
_TOLD = {
    "goal": "Goals",
    "goals": "Goals",
    "scope": "Scope",
    "constraints": "Constraints",
    "planningdocs": "Planning documents",
    "refs": "References",
    "notes": "Notes",
    "loadoutpreset": "Loadout (not applied)",
    "monitors": "Monitors (not started)",
    "scripts": "Scripts (not run)",
    "subagents": "Sub-agents (not started)",
}


class _Loader(yaml.SafeLoader):
    aliases = 0

    def fetch_alias(self) -> None:
        self.aliases += 1
        if self.aliases > MOST_ALIASES:
            problem = f"it has over {MOST_ALIASES} aliases"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        super().fetch_alias()


class _Reader:
    def __init__(self, path: str) -> None:
        self.path = path
        self.first_line = 1

    def fail(self, line: int, problem: str) -> NoReturn:
        raise Invalid(f"{self.path}:{self.first_line + line}: {problem}")

    def split(self, text: str) -> tuple[yaml.Node | None, str]:
        front = _FRONT.match(text)
        body = text[front.end() :] if front else text
        if not front and text.lstrip().startswith("---"):
            self.fail(0, "the front matter has no closing --- line")
        prose = re.sub(r"(?ms)^```.*?^```", lambda code: re.sub(".", " ", code[0]), body)
        if stray := _STRAY_TOOLS.search(prose):
            line = text.count("\n", 0, len(text) - len(body) + stray.start())
            self.fail(line, "`tools` counts only between the two --- lines at the very top")
        if not front:
            return None, body
        self.first_line += front[1].count("\n")
        try:
            return yaml.compose(front[2], _Loader), body
        except yaml.MarkedYAMLError as error:
            mark = error.context_mark or error.problem_mark
            self.fail(mark.line if mark else 0, f"this is not YAML: {error.problem}")
        except (yaml.YAMLError, RecursionError):
            self.fail(0, "this is not YAML: it is too nested, or has a control character")
        except (ValueError, OverflowError):
            self.fail(0, "this is not YAML: an escape or a version is out of range")

    def fields(self, node: yaml.Node, inner: bool = False) -> Iterator[tuple[str, yaml.Node]]:
        if not isinstance(node, yaml.MappingNode):
            self.fail(node.start_mark.line, "expected lines of `key: value`")
        for key, value in node.value:
            name = re.sub(r"[-_ ]", "", str(key.value).lower()) if key.id == "scalar" else ""
            if name == "activation" and not inner:
                yield from self.fields(value, inner=True)
            elif name not in _TOOLS and _might_mean_tools(name, value):
                under = _as_text(key, 0)
                self.fail(
                    key.start_mark.line, f"is this meant to be `tools`? It is under {under!r}"
                )
            else:
                yield "tools" if name in _TOOLS else name, value

    def tools(self, node: yaml.Node) -> tuple[str, ...]:
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        names = []
        for item in items:
            if not isinstance(item, yaml.ScalarNode) or item.tag.endswith(":null"):
                self.fail(
                    item.start_mark.line, "`tools` is a list of names; write [] to allow none"
                )
            for name in filter(None, re.split(r"[,;\s]+", item.value)):
                if not re.fullmatch(r"[\w.:-]+", name):
                    self.fail(item.start_mark.line, f"{name!r} is not a tool's name")
                names += [tool_names.common(name)] * (name.lower() != "none")
        return tuple(dict.fromkeys(names))


def _might_mean_tools(name: str, value: yaml.Node) -> bool:
    close = difflib.get_close_matches(name, ("tools", "activation"), cutoff=0.75)
    nested = isinstance(value, yaml.MappingNode) and any(
        str(key.value).lower() == "tools" for key, _ in value.value if key.id == "scalar"
    )
    return name not in _TOLD and ("tool" in name or name == "<<" or bool(close) or nested)


def _as_text(node: yaml.Node, depth: int = 3) -> str:
    if isinstance(node, yaml.ScalarNode) or not depth:
        return str(node.value).strip()[:4000] if isinstance(node.value, str) else "…"
    if isinstance(node, yaml.MappingNode):
        return ", ".join(f"{_as_text(k, 0)}: {_as_text(v, depth - 1)}" for k, v in node.value[:30])[
            :4000
        ]
    return "; ".join(_as_text(item, depth - 1) for item in node.value[:30])[:4000]


def load(place: catalog.Place) -> Level:
    if not os.path.isfile(place.file):
        retired = os.path.exists(place.at(catalog.RETIRED))
        raise Invalid(
            f"focus {place.path} "
            + ("is retired" if retired else "does not exist; see `focusa focus list`")
        )
    text, reader = catalog.read_text(place.file), _Reader(place.file)
    if not text.strip():
        reader.fail(0, "the file is empty")
    front, body = reader.split(text)
    fields: dict[str, yaml.Node] = {}
    for name, value in reader.fields(front) if front else ():
        if fields.setdefault(name, value) is not value:
            reader.fail(value.start_mark.line, f"`{name}` is given twice")
    if "tools" not in fields and (stray := _STRAY_TOOLS.search(text, 0, len(text) - len(body))):
        line = text.count("\n", 0, stray.start()) + 1 - reader.first_line
        reader.fail(line, "`tools` is indented, so it is part of the value above it")
    known = secrets.in_environment(os.environ)
    said = {
        name: secrets.clean(_as_text(value), known)
        for name, value in fields.items()
        if name in (*_TOLD, *_NAMES)
    }
    own_id = place.subfocus or place.focus
    return Level(
        id=own_id,
        name=" ".join(next((said[key] for key in _NAMES if said.get(key)), own_id).split())[:100],
        revision=catalog.revision(text),
        lines=tuple(f"{label}: {said[key]}" for key, label in _TOLD.items() if said.get(key)),
        notes=secrets.clean(body, known).strip()[:4000],
        limits_tools="tools" in fields,
        tools=reader.tools(fields["tools"]) if "tools" in fields else (),
    )


def find(project: str, wanted: str) -> catalog.Place:
    """By its id or its name."""
    places = {place.path.casefold(): place for place in catalog.places(project)}
    asked = wanted.strip().casefold()
    if found := places.get(asked) or places.get("/".join(map(catalog.slug, asked.split("/")))):
        return found
    related = []
    for place in places.values():
        with contextlib.suppress(Invalid):
            name = load(place).name.casefold()
            if name == asked:
                return place
            related += [place.path] * (asked in f"{place.path} {name}")
    hint = f"did you mean {', '.join(related[:5])}?" if related else "see `focusa focus list`"
    raise Invalid(f"no focus {wanted[:80]!r}; {hint}")


def snapshot(project: str, wanted: str) -> Binding:
    return Binding(tuple(map(load, find(project, wanted).levels)))


def written(fields: dict[str, Any]) -> str:
    return str(yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=100))
