"""The fourteen views, and how each gets filled."""

from collections.abc import Callable
from typing import NamedTuple

from focusa_wrap.surfaces.tui import oversight, work
from focusa_wrap.surfaces.tui.rows import Page, Query, Read


class View(NamedTuple):
    name: str
    page: Callable[[Read, int], Page]
    filled_by: str
    diff: Query = ("state diff", {})


_A_SESSION = "Run `focusa wrap claude`, or `focusa import TRANSCRIPT`."
VIEWS = (
    View("Focus State", work.state, f"A session's goal, rules and files come here. {_A_SESSION}"),
    View("Focus Stack", work.stack, "Tasks come here. `focusa frame push TITLE` starts one."),
    View("Lineage", work.lineage, f"All that you say to an agent comes here. {_A_SESSION}"),
    View(
        "References",
        work.references,
        "A session's long outputs and pastes come here. `focusa artifact add FILE` adds one.",
    ),
    View(
        "Gate",
        work.gate,
        "Signals add up to candidates here, as when a command fails again and again in a session.",
    ),
    View(
        "Intuition",
        work.intuition,
        "Failed commands, repeated edits and long tasks give signals as a session runs.",
    ),
    View(
        "Constitution",
        oversight.constitution,
        "After a first session, `focusa constitution propose --add TEXT` drafts its principles.",
        ("constitution diff", {}),
    ),
    View("Autonomy", oversight.autonomy, f"An agent's closed tasks are its evidence. {_A_SESSION}"),
    View("Metrics", oversight.metrics, f"Tokens and friction come from sessions. {_A_SESSION}"),
    View("Cache", oversight.cache, f"A provider's counts come with its responses. {_A_SESSION}"),
    View(
        "Contribution",
        oversight.contribution,
        "After `focusa contribute enable FOLDER`, each achieved task queues a record for review.",
    ),
    View(
        "Export",
        oversight.export,
        "Once there are sessions, `focusa export start FAMILY --out FOLDER` writes a dataset.",
    ),
    View("Agents", oversight.agents, f"Each harness that works here is listed. {_A_SESSION}"),
    View("Events", work.events, f"Every change is an event. {_A_SESSION}"),
)
