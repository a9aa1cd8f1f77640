"""The log in the seven shapes of telemetry. Nothing is stored twice, or sent anywhere."""

import bisect
import time
from collections.abc import Iterator

from focusa_wrap.core import events as ev
from focusa_wrap.core.decrees import Granted
from focusa_wrap.engine import accounts
from focusa_wrap.engine.operations import Caller, Param, Result, governing, operation
from focusa_wrap.engine.operations.paging import PAGING
from focusa_wrap.governance import friction
from focusa_wrap.governance.account import Account
from focusa_wrap.store.schema import ABOUT_THE_GATE

TYPES = (
    "model.tokens",
    "focus.transition",
    "lineage.node.created",
    "gate.decision",
    "tool.call",
    "ux.signal",
    "autonomy.update",
)
_DIRECT = {
    "tool.call": ("kind = 'ToolCalled'", ""),
    "gate.decision": (
        f"{ABOUT_THE_GATE} AND kind IN ('SignalObserved', 'CandidateJudged')",
        "gate_events",
    ),
}
Item = tuple[int, Result]  # the version of its event, and its payload


@operation("telemetry", "read", Param("type", "option", "Only this type.", TYPES), *PAGING)
def telemetry(caller: Caller, type: str = "", limit: int = 50, cursor: int = 0) -> Result:
    """List the thread's telemetry: tokens, frames, turns, the gate, tools, friction and grants."""
    thread_id = caller.thread_id()
    account = accounts.of_thread(caller.store, thread_id)
    last = cursor - 1 if cursor else caller.store.version(thread_id)
    found = [
        (version, name, payload)
        for name in ([type] if type else TYPES)
        for version, payload in _items(caller, account, name, limit and limit + 1, last)
        if version <= last
    ]
    found.sort(key=lambda item: item[0])
    # What comes of one event stays on one page, since the cursor is an event's version.
    first = found[-limit][0] if 0 < limit < len(found) else 0
    events = [_located(caller, account, *item) for item in found if item[0] >= first]
    more = len(events) < len(found)
    return {"thread": thread_id or None, "events": events, "next_cursor": first if more else None}


def _located(caller: Caller, account: Account, version: int, name: str, payload: Result) -> Result:
    if name == "autonomy.update":
        return payload
    _, at, session = caller.store.record(account.thread, version)
    place = bisect.bisect_right(account.moves, version, key=lambda move: move.version)
    envelope = _envelope(f"{account.thread}.{version}", name, account.when(version, at), payload)
    return envelope | {
        "thread": account.thread,
        "version": version,
        "session": session or None,
        "agent": account.harnesses.get(session),
        "frame": account.moves[place - 1].new or None if place else None,
    }


def _envelope(source: str, name: str, at: float, payload: Result) -> Result:
    event_id = f"{source}.{payload.get('type', name)}"
    head = {"event_id": event_id, "event_type": name, "timestamp": at, "schema_version": 1}
    return head | {"payload": payload}


def _items(caller: Caller, account: Account, name: str, limit: int, last: int) -> Iterator[Item]:
    """At least the newest `limit` up to version `last`."""
    if name == "model.tokens":
        fields = ("model", "input_tokens", "cached_tokens", "output_tokens")
        for usage in [each for each in account.usage if each.version <= last][-limit:]:
            counts = {field: getattr(usage.call, field) for field in fields}
            yield usage.version, counts | {"latency_ms": usage.call.latency_ms or None}
    elif name == "focus.transition":
        for version, _, old, new, reason in account.moves:
            yield version, {"from_frame": old or None, "to_frame": new or None, "reason": reason}
    elif name == "lineage.node.created":
        end = bisect.bisect_right(account.turns, last, key=lambda turn: turn.cite.version)
        nodes = [(turn.cite, "interaction") for turn in account.turns[:end][-limit:]]
        for cite, kind in sorted(nodes + [(c.cite, "summary") for c in account.compactions]):
            yield cite.version, {"node_type": kind, "summary": cite.what}
    elif name == "ux.signal":
        for kind, cite in (signal for turn in account.turns for signal in turn.signals):
            yield (
                cite.version,
                {"type": kind, "weight": friction.WEIGHTS[kind], "evidence": cite.what},
            )
    elif name == "autonomy.update":
        for update in _grants(caller):
            yield caller.store.version_at(account.thread, update["timestamp"]), update
    elif last:
        where, index = _DIRECT[name]
        for version, record in caller.store.newest(account.thread, where, limit, last, index)[0]:
            yield version, _payload(record.event)


def _payload(event: ev.Event) -> Result:
    match event:
        case ev.ToolCalled():
            return {"tool": event.tool, "success": not event.failed, "mark": event.mark or None}
        case ev.SignalObserved(signal):
            return {"decision": "observed", "kinds": signal.kinds, "summary": signal.summary}
        case ev.CandidateJudged(candidate, verdict):
            return {"decision": verdict, "candidate": candidate}
    raise TypeError(event)


def _grants(caller: Caller) -> Iterator[Result]:
    levels: dict[str, int] = {}
    for number, (at, what, decree) in enumerate(governing.settled(caller).ledger(time.time()), 1):
        new = decree.level if isinstance(decree, Granted) and what == "granted" else 0
        payload = {"previous_level": levels.get(decree.agent, 0), "new_level": new, "reason": what}
        levels[decree.agent] = new
        yield _envelope(str(number), "autonomy.update", at, payload) | {"agent": decree.agent}
