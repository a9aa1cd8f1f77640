"""What the user asked to have remembered beyond one thread: facts, and rules with weights.

Memory has a log of its own. As with a thread's events, these names are the store format.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, get_args

from focusa_wrap.core.state import Check

Reach = Literal["frame", "project", "global"]

RULES_A_TURN = 5
DECAY = 0.99  # for each tick
TICK_SECONDS = 30  # a tick is such a span in which a turn finished
REINFORCEMENT = 0.1
# Other facts reach the model only when they are pinned, or when it asks.
TOLD_KEYS = ("user.response_style", "project.name", "project.constraints", "env.preferences")
MOST_TOLD_FACTS = 12


class Item(NamedTuple):
    id: str
    reach: Reach
    scope: str
    text: str
    key: str = ""  # a fact has one, a rule none
    weight: float = 1.0
    tick: int = 0  # of its scope, when it had that weight
    reinforced: int = 0
    expires: float = 0
    pinned: bool = False
    enabled: bool = True
    source: Literal["user", "suggestion", "agent"] = "user"  # who worded it; the user kept it
    checks: tuple[Check, ...] = ()

    def weight_at(self, tick: int) -> float:
        return self.weight if self.pinned or self.key else self.weight * DECAY ** (tick - self.tick)

    def at_tick(self, tick: int) -> "Item":
        return self._replace(weight=self.weight_at(tick), tick=tick)

    def applies(self, now: float) -> bool:
        return self.enabled and not 0 < self.expires <= now

    @property
    def wording(self) -> str:
        return f"{self.key}: {self.text}" if self.key else self.text


class Kept(NamedTuple):
    """A new item, or the new form of one."""

    item: Item


class Forgot(NamedTuple):
    id: str


class Dismissed(NamedTuple):
    """A suggestion that is not to come up again."""

    text: str


Event = Kept | Forgot | Dismissed
BY_NAME: dict[str, type[Event]] = {kind.__name__: kind for kind in get_args(Event)}


class Memory(NamedTuple):
    items: dict[str, Item]
    dismissed: list[str]


def replay(events: Iterable[Event], so_far: Memory | None = None) -> Memory:
    memory = so_far or Memory({}, [])
    for event in events:
        match event:
            case Kept(item):
                memory.items[item.id] = item
            case Forgot(item_id):
                del memory.items[item_id]
            case Dismissed(text):
                memory.dismissed.append(text)
    return memory


def ranked(items: Iterable[Item], ticks: Mapping[str, int]) -> list[Item]:
    """With their present weights: pins first, then the narrowest scope, then the heaviest."""
    weighed = (item.at_tick(ticks.get(item.scope, 0)) for item in items)
    nearness = get_args(Reach).index
    return sorted(
        weighed, key=lambda i: (not i.pinned, nearness(i.reach), -i.weight, int(i.id[1:]))
    )


def told(items: list[Item], now: float) -> tuple[list[Item], int]:
    """Those of the ranked items that go to the model, and how many rules do not."""
    current = [item for item in items if item.applies(now)]
    rules = [item for item in current if not item.key]
    nearness = get_args(Reach).index
    facts: dict[str, Item] = {}
    for item in sorted(current, key=lambda item: nearness(item.reach)):
        if item.key:
            facts.setdefault(item.key, item)
    shown = [fact for fact in facts.values() if fact.pinned or fact.key in TOLD_KEYS]
    return rules[:RULES_A_TURN] + shown[:MOST_TOLD_FACTS], len(rules[RULES_A_TURN:])
