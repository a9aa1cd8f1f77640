import re
import time
from typing import Literal, cast, get_args

from focusa_wrap.context import durations, secrets, wording
from focusa_wrap.core import artifacts, memory
from focusa_wrap.core import events as ev
from focusa_wrap.core.checkpoint import same_words
from focusa_wrap.core.errors import Invalid, NotFound
from focusa_wrap.core.memory import Item, Reach
from focusa_wrap.core.state import Check
from focusa_wrap.engine import remembering
from focusa_wrap.engine.operations import Caller, Param, Result, operation, performing
from focusa_wrap.engine.operations.checks import CHECKS, parsed
from focusa_wrap.engine.operations.shapes import of_checks
from focusa_wrap.store import memory as stored

LONGEST = 500
MOST_ITEMS = 1000  # that one session can see
_HOW = (
    Param("scope", "option", "Where it holds; the project by default.", get_args(Reach)),
    Param("ttl", "option", "Forget it after this long, such as 12h or 30d."),
    Param("pin", "flag", "Always tell the model, and never let it fade."),
)


def _ranked(caller: Caller) -> list[Item]:
    return remembering.Recollection(caller.store, caller.project).ranked(*caller.read())


def _shapes(caller: Caller) -> list[Result]:
    items, now = _ranked(caller), time.time()
    told, _ = memory.told(items, now)
    return [
        {
            "id": item.id,
            "kind": "fact" if item.key else "rule",
            "key": item.key or None,
            "scope": item.reach,
            "weight": round(item.weight, 3),
            "expires": item.expires or None,
            "expired": 0 < item.expires <= now,
            "told": item in told,
            "checks": of_checks(item.checks),
        }
        | {
            name: getattr(item, name)
            for name in ("text", "pinned", "enabled", "reinforced", "source")
        }
        for item in items
    ]


def _scope(caller: Caller, reach: str) -> str:
    if reach != "frame":
        return stored.GLOBAL if reach == "global" else remembering.project_scope(caller.project)
    thread_id, thread = caller.read()
    if not thread.frame:
        raise Invalid("no frame is open; `focusa frame push TITLE` starts one")
    return stored.frame_scope(thread_id, thread.frame.id)


def _saved(caller: Caller, verb: str, item: Item) -> Result:
    before = _shapes(caller)
    stored.append(caller.store, item.scope, memory.Kept(item))
    after = {shape["id"]: shape for shape in _shapes(caller)}
    where = {"frame": "this frame", "project": "this project", "global": "every project"}
    lines = [f"{verb} {item.id}, for {where[item.reach]}: {item.wording}"]
    lines[0] += wording.checks(item.checks)
    if item.key and not after[item.id]["told"] and item.enabled:
        lines.append("The agent finds it with recall. Pin it to have it told in every session.")
    for shape in after.values():
        was_told = shape["id"] == item.id or any(
            o["told"] for o in before if o["id"] == shape["id"]
        )
        in_force = shape["enabled"] and not shape["expired"]
        if was_told and in_force and shape["kind"] == "rule" and not shape["told"]:
            lines.append(
                f"The model is told {memory.RULES_A_TURN} rules at a time, and {shape['id']} is"
                " not among them now. Pin or reinforce it to bring it in."
            )
    return after[item.id] | {"message": "\n".join(lines)}


def keep(
    caller: Caller,
    text: str,
    key: str = "",
    scope: str = "",
    ttl: str = "",
    pin: bool = False,
    source: Literal["user", "suggestion", "agent"] = "user",
    checks: tuple[Check, ...] = (),
) -> Result:
    if len(text) > LONGEST:
        raise Invalid(f"a memory has at most {LONGEST} characters")
    reach = cast(Reach, scope or "project")
    expires = time.time() + durations.seconds(ttl) if ttl else 0
    with caller.store.transaction():
        place, items = _scope(caller, reach), _ranked(caller)
        for old in items:
            if (old.scope, old.key) == (place, key) and (
                key or same_words(old.text) == same_words(text)
            ):
                new = old._replace(
                    text=text,
                    expires=expires,
                    pinned=old.pinned or pin,
                    enabled=True,
                    checks=tuple(dict.fromkeys(old.checks + checks)),
                )
                return _saved(caller, "Updated", new) if key else _reinforced(caller, new)
        if len(items) >= MOST_ITEMS:
            raise Invalid(f"memory holds {MOST_ITEMS} items already; forget one first")
        tick = stored.ticks(caller.store, [place]).get(place, 0)
        item = Item(f"k{stored.version(caller.store) + 1}", reach, place, text, key, tick=tick)
        return _saved(
            caller,
            "Remembered",
            item._replace(expires=expires, pinned=pin, source=source, checks=checks),
        )


def _reinforced(caller: Caller, item: Item) -> Result:
    weight, times = item.weight + memory.REINFORCEMENT, item.reinforced + 1
    return _saved(caller, "Reinforced", item._replace(weight=weight, reinforced=times))


@operation("memory list", "read")
def list_memory(caller: Caller) -> Result:
    """List the rules and facts that hold here, and which of them the model is told."""
    return {"items": _shapes(caller)}


@operation("memory add", "asked", Param("rule", "words"), *_HOW, *CHECKS)
def add(caller: Caller, rule: str, scope: str, ttl: str, pin: bool, **denied: str) -> Result:
    """Remember a rule for every session of this project."""
    return keep(
        caller, rule, "", scope, ttl, pin, caller.voice, parsed(rule, caller.voice, **denied)
    )


@operation("memory set", "asked", Param("key"), Param("value", "words"), *_HOW)
def set_fact(caller: Caller, key: str, value: str, scope: str, ttl: str, pin: bool) -> Result:
    """Remember a fact under a key, such as user.response_style or env.preferences."""
    if not re.fullmatch(r"\w[\w.-]{0,59}", key):
        raise Invalid("a key is one word of up to 60 letters, digits and ._-")
    if secrets.MASK in secrets.clean(f'{key}="{value}"'):
        raise Invalid("that looks like a credential, and memory keeps none")
    return keep(caller, value, key.lower(), scope, ttl, pin, caller.voice)


def _find(caller: Caller, name: str) -> Item:
    for item in _ranked(caller):
        if name.lower() in (item.id, item.key):
            return item
    raise NotFound(f"no memory {name!r} here; `focusa memory list` shows the ids")


@operation("memory forget", "asked", Param("id"))
def forget(caller: Caller, id: str) -> Result:
    """Forget a rule or a fact. A model that was told it hears that it no longer applies."""
    with caller.store.transaction():
        item = _find(caller, id)
        stored.append(caller.store, item.scope, memory.Forgot(item.id))
    return {"message": f"Forgot {item.id}: {item.wording}", "id": item.id}


@operation("memory reinforce", "asked", Param("id"))
def reinforce(caller: Caller, id: str) -> Result:
    """Add to a rule's weight."""
    with caller.store.transaction():
        item = _find(caller, id)
        if item.key:
            raise Invalid(f"{item.id} is a fact, and only rules have weights")
        return _reinforced(caller, item)


def _switch(verb: str, did: str, field: str, value: bool, about: str) -> None:
    def switch(caller: Caller, id: str) -> Result:
        with caller.store.transaction():
            return _saved(caller, did, _find(caller, id)._replace(**{field: value}))  # type: ignore[arg-type]

    switch.__doc__ = about
    operation(f"memory {verb}", "asked", Param("id"))(switch)


_switch("pin", "Pinned", "pinned", True, "Put it first, and stop it from fading.")
_switch("unpin", "Unpinned", "pinned", False, "Let it fade again.")
_switch("disable", "Disabled", "enabled", False, "Keep it, but do not apply it.")
_switch("enable", "Enabled", "enabled", True, "Apply it again.")


@operation("memory suggestions", "read")
def suggestions(caller: Caller) -> Result:
    """Show what you have said in several threads, and might want remembered."""
    from focusa_wrap.engine.wishes import suggested

    return {"suggestions": suggested(caller.store, caller.project)}


def _suggestion(caller: Caller, suggestion_id: str) -> str:
    for suggestion in suggestions(caller)["suggestions"]:
        if suggestion["id"] == suggestion_id:
            return str(suggestion["text"])
    raise NotFound(f"no suggestion {suggestion_id!r}; `focusa memory suggestions` shows the ids")


@operation("memory keep", "owner", Param("id"), *_HOW)
def keep_suggestion(
    caller: Caller, id: str, scope: str = "", ttl: str = "", pin: bool = False
) -> Result:
    """Keep a suggestion as a rule of this project."""
    return keep(caller, _suggestion(caller, id), "", scope, ttl, pin, "suggestion")


@operation("memory dismiss", "owner", Param("id"))
def dismiss(caller: Caller, id: str) -> Result:
    """Turn a suggestion down for good."""
    text = _suggestion(caller, id)
    stored.append(caller.store, _scope(caller, "project"), memory.Dismissed(text))
    return {"message": f"Dismissed: {text}", "id": id}


@operation("memory consolidate", "owner")
def consolidate(caller: Caller) -> Result:
    """Let the newest of many versions of an output stand for them. Systematizer pins the rest."""
    with performing.changing(caller) as draft:
        lossless = draft.thread.recall.profile == "systematizer"
        held = caller.store.artifacts(draft.thread_id).values()
        events = list(artifacts.consolidation(held, lossless))
        for event in events:
            draft.emit(event)
    summaries = [event.summary for event in events if isinstance(event, ev.Consolidated)]
    pins = [event.pinned for event in events if isinstance(event, ev.ArtifactSuperseded)]
    lines = [*summaries] or ["Nothing to consolidate."]
    if any(pins):
        lines.append(f"Older versions pinned: {pins.count(True)}.")
    if not all(pins):
        lines.append(
            f"Older versions superseded: {pins.count(False)}. Recall skips them, and"
            " `focusa artifact gc` deletes them."
        )
    counts = {"pinned": pins.count(True), "superseded": pins.count(False)}
    return {"message": "\n".join(lines), "summaries": summaries, **counts}
