"""Results as a person reads them, in a terminal or under /focusa."""

import importlib
import time

from focusa_wrap.engine.operations import Result

WIDTH = 100
# The first words whose results each module shows.
_WORDS = {
    "state": "status context state frame thread task proposal",
    "log": "events lineage verify",
    "history": "recall rehydrate artifact memory",
    "focus": "focus gate intuition",
    "proxy": "compact cache",
    "report": "report",
    "evidence": "metrics friction profile telemetry",
    "governance": "autonomy constitution reliability thesis attachment export agents",
    "access": "token commands",
}
NOTHING_YET = "Nothing is recorded in this project yet. Start with `focusa wrap claude`."


def render(name: str, result: Result) -> str:
    if "message" in result:
        return "\n".join(filter(None, (result["message"], result.get("note"))))
    module = next(module for module, words in _WORDS.items() if name.split()[0] in words.split())
    return "\n".join(importlib.import_module(f"{__name__}.{module}").VIEWS[name](result))


def when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def denied(rule: Result) -> list[str]:
    return [f"deny-{check['kind']} {check['pattern']}" for check in rule["checks"]]


def allowed(focus: Result) -> str:
    return "" if focus["tools"] is None else f"  (tools: {', '.join(focus['tools']) or 'none'})"
