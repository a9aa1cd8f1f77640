from collections import Counter

from focusa_wrap.core.decrees import TraitSet
from focusa_wrap.core.errors import Invalid
from focusa_wrap.engine.operations import Caller, Param, Result, governing, memory, operation
from focusa_wrap.engine.operations.governing import PROJECT
from focusa_wrap.engine.operations.paging import PAGING
from focusa_wrap.governance import friction, profile
from focusa_wrap.governance.metrics import mean

_NAME = Param("name", choices=tuple(profile.DIMENSIONS))


@operation("friction show", "read", PROJECT)
def show(caller: Caller, project: bool = False) -> Result:
    """Show how often you had to interrupt, correct or repeat."""
    turns = governing.evidence(caller, project).turns
    counts = Counter(kind for turn in turns for kind, _ in turn.signals)
    lately = mean(turn.friction for turn in turns[-profile.WINDOW :])
    return {
        "interactions": len(turns),
        "index": mean(turn.friction for turn in turns),
        "satisfaction": None if lately is None else 1 - lately,
        "recent": [turn.friction for turn in turns[-60:]],
        "signals": [
            {"type": kind, "weight": weight, "count": counts[kind]}
            for kind, weight in friction.WEIGHTS.items()
        ],
    }


@operation(
    "friction explain",
    "read",
    Param("name", "optional", "", tuple(friction.WEIGHTS)),
    PROJECT,
    *PAGING,
)
def explain(
    caller: Caller, name: str = "", project: bool = False, limit: int = 20, cursor: int = 0
) -> Result:
    """List the signals, or those of one type, with their events."""
    turns = governing.evidence(caller, project).turns
    citations = [
        cite._replace(what=f"{kind}, after turn {turn.number}: {cite.what}")
        for turn in turns
        for kind, cite in turn.signals
        if name in ("", kind)
    ]
    return {
        "name": "friction",
        "value": mean(turn.friction for turn in turns),
        "formula": "the mean, over requests, of the weights of the signals that followed each",
        **governing.cited(citations, limit, cursor),
    }


def _traits(caller: Caller) -> dict[str, profile.Trait]:
    found = profile.traits(governing.evidence(caller).turns, governing.settled(caller).traits)
    return {trait.name: trait for trait in found}


@operation("profile show", "read")
def show_profile(caller: Caller) -> Result:
    """Show how you seem to like to work. Nothing here reaches the model until you accept it."""
    kept = {item["text"] for item in memory.list_memory(caller)["items"]}
    return {
        "dimensions": [
            {name: getattr(trait, name) for name in ("name", "value", "confidence", "frozen")}
            | {"signals": len(trait.citations), "preference": trait.preference or None}
            | {"accepted": trait.preference in kept}
            for trait in _traits(caller).values()
        ]
    }


@operation("profile explain", "read", _NAME, *PAGING)
def explain_trait(caller: Caller, name: str, limit: int = 20, cursor: int = 0) -> Result:
    """Show the signals that moved a dimension."""
    trait, dimension = _traits(caller)[name], profile.DIMENSIONS[name]
    formula = (
        f"from {profile.NEUTRAL}, {profile.RATE:.0%} of the way to {dimension.target} for each"
        f" {profile.WINDOW} requests that had {' or '.join(dimension.signals)}"
    )
    about = {"name": name, "value": trait.value}
    about |= {"formula": "you set it" if trait.frozen else formula}
    return about | governing.cited(trait.citations, limit, cursor)


@operation("profile set", "owner", _NAME, Param("value"))
def set_trait(caller: Caller, name: str, value: str) -> Result:
    """Freeze a dimension at a VALUE from 0 to 1, or let it learn again with `auto`."""
    try:
        number = -1.0 if value == "auto" else float(value)
    except ValueError:
        number = 2
    if value != "auto" and not 0 <= number <= 1:
        raise Invalid("the value is a number from 0 to 1, or auto")
    governing.decree(caller, TraitSet(name, number))
    return {"message": f"{name} {'learns again' if number < 0 else f'is frozen at {number:g}'}."}


@operation("profile accept", "owner", _NAME)
def accept(caller: Caller, name: str) -> Result:
    """Have the model told a dimension's preference, as a rule in memory."""
    trait = _traits(caller)[name]
    if not trait.preference:
        raise Invalid(f"{name} shows no preference yet; `focusa profile set` gives it one")
    dimension = profile.DIMENSIONS[name]
    opposite = ({dimension.low, dimension.high} - {trait.preference}).pop()
    for item in memory.list_memory(caller)["items"]:
        if item["text"] == opposite:
            memory.forget(caller, item["id"])
    return memory.keep(caller, trait.preference, source="suggestion")
