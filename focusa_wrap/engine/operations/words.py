"""The first words of the operations' names, and the other names that some go by."""

from typing import NamedTuple


class Word(NamedTuple):
    modules: str  # that define its operations
    domain: str  # whose scope a token needs to read them
    help: str = ""
    alone: str = ""  # the action that it means on its own


WORDS = {
    "status": Word("status", "state"),
    "context": Word("status", "state"),
    "recall": Word("recall", "references"),
    "frame": Word("frames", "state", "Push, pop, suspend and resume tasks."),
    "state": Word(
        "entries reporting revisions",
        "state",
        "List and change rules, decisions and other entries.",
    ),
    "focus": Word(
        "catalog binding", "state", "Keep the project's catalog of focuses, and bind one."
    ),
    "gate": Word("gate", "gate", "See what may deserve your attention."),
    "memory": Word("memory", "state", "Keep rules and facts for every session."),
    "proposal": Word(
        "proposals", "state", "Decide on the changes that an agent asked for.", "list"
    ),
    "thread": Word("threads", "state", "Start, switch, copy and delete threads."),
    "import": Word("", "state"),
    "report": Word("metrics", "lineage"),
    "lineage": Word("lineage", "lineage", "See what you said, with compactions and branches."),
    "rehydrate": Word("rehydrate", "references"),
    "artifact": Word("artifacts", "references", "List, add, pin and collect stored outputs."),
    "references": Word("artifacts", "references", "List, show and search stored outputs.", "list"),
    "recall-mode": Word("recall", "state", "Choose how recall ranks."),
    "task": Word("tasks", "state", "List or export the task ledger."),
    "events": Word("events", "events", "Show the log, or follow it."),
    "intuition": Word("intuition", "intuition", "See the signals behind the gate.", "signals"),
    "compact": Word("compacting", "cache", "See what compactions carried, or ask for one.", "now"),
    "cache": Word("cache", "cache", "See what was reused, and what invalidated it."),
    "metrics": Word("metrics", "metrics", "See what the work cost.", "show"),
    "usage": Word("usage", "metrics"),
    "telemetry": Word("telemetry", "telemetry"),
    "friction": Word("friction", "metrics", "See where you had to step in.", "show"),
    "profile": Word("friction", "metrics", "See and set how you like to work.", "show"),
    "agents": Word("agents", "agents", "See who has worked here, and what they may do.", "list"),
    "autonomy": Word(
        "autonomy", "autonomy", "Let an agent that has earned it pass some proposals.", "status"
    ),
    "constitution": Word(
        "constitution", "constitution", "Keep versions of the principles for new sessions.", "show"
    ),
    "reliability": Word(
        "reliability", "metrics", "Have replies checked against what happened.", "status"
    ),
    "thesis": Word("thesis", "state", "See or say what the thread is for.", "show"),
    "attachment": Word(
        "attachments", "agents", "List the sessions on a thread, and give them roles.", "list"
    ),
    "export": Word("exporting", "export", "Write sessions out as datasets."),
    "contribute": Word(
        "contributing",
        "contribute",
        "Review records of tasks, and keep them in a folder.",
        "status",
    ),
    "token": Word("tokens", "admin", "Make, list and revoke tokens for the HTTP API.", "list"),
    "commands": Word("commands", "commands", "See what the HTTP API did and denied.", "list"),
    "verify": Word("verifying", "admin"),
    **dict.fromkeys(("backup", "restore"), Word("", "admin")),
    "shim": Word("", "admin", "Make claude, codex and gemini run wrapped."),
    "doctor": Word("", "admin"),
    "turn": Word("", "turn"),
    "prompt": Word("", "state"),
}
ALIASES = {
    "state stack": "frame list",
    "references list": "artifact list",
    "references show": "artifact show",
    "references meta": "artifact meta",
    "references search": "recall",
    "metrics session": "metrics show",
    "metrics uxp": "profile show",
    "metrics ufi": "friction show",
    "metrics perf": "usage",
}
