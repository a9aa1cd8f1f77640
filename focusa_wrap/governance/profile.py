"""The seven dimensions of how a user likes to work. They move slowly, and only on signals."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from focusa_wrap.governance.account import Cite, Interaction

NEUTRAL, RATE, WINDOW = 0.5, 0.05, 30
MARKED = 0.1  # the distance from neutral at which a preference is offered


class Dimension(NamedTuple):
    signals: tuple[str, ...]
    target: int  # where those pull it
    low: str
    high: str


_TAKING_OVER = ("manual_override", "undo_or_revert")
DIMENSIONS = {
    "autonomy_tolerance": Dimension(
        _TAKING_OVER,
        0,
        "Say what you plan before a large piece of work.",
        "Carry a task through without checking in.",
    ),
    "verbosity_preference": Dimension(
        ("forced_simplification",),
        0,
        "Keep replies short and solutions simple.",
        "Give full and detailed replies.",
    ),
    "interruption_sensitivity": Dimension(
        ("repeat_request",),
        1,
        "Ask whenever something is unclear.",
        "Finish what was asked before you raise anything else.",
    ),
    "explanation_depth": Dimension(
        ("rephrase",),
        1,
        "Give results without the reasoning.",
        "Say how you understood the request, and why you chose your approach.",
    ),
    "confirmation_preference": Dimension(
        ("immediate_correction", "explicit_rejection"),
        1,
        "Go ahead with reasonable choices without asking.",
        "Confirm before you act on an ambiguous request.",
    ),
    "risk_tolerance": Dimension(
        _TAKING_OVER,
        0,
        "Make small changes that are easy to undo.",
        "Large changes are fine where they are the better fix.",
    ),
    "review_cadence": Dimension(
        ("task_reopened",),
        1,
        "Report once, when the whole task is done.",
        "Show the result for review before you call a task done.",
    ),
}


class Trait(NamedTuple):
    name: str
    value: float | None  # None without enough evidence
    confidence: float
    frozen: bool
    citations: list[Cite]

    @property
    def preference(self) -> str:
        if self.value is None or round(abs(self.value - NEUTRAL), 6) < MARKED:
            return ""
        return DIMENSIONS[self.name].high if self.value > NEUTRAL else DIMENSIONS[self.name].low


def traits(turns: Sequence[Interaction], overrides: Mapping[str, float]) -> list[Trait]:
    windows = [
        [signal for turn in turns[start : start + WINDOW] for signal in turn.signals]
        for start in range(0, len(turns) - WINDOW + 1, WINDOW)
    ]
    return [_trait(name, windows, overrides.get(name)) for name in DIMENSIONS]


def _trait(name: str, windows: list[list[tuple[str, Cite]]], override: float | None) -> Trait:
    if override is not None:
        return Trait(name, override, 1.0, True, [])
    dimension, value, cited, moved = DIMENSIONS[name], NEUTRAL, list[Cite](), 0
    for signals in windows:
        if own := [cite for kind, cite in signals if kind in dimension.signals]:
            value += RATE * (dimension.target - value)
            cited += own
            moved += 1
    return Trait(
        name, value if moved else None, moved / len(windows) if moved else 0.0, False, cited
    )
