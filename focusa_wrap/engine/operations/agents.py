"""An agent is a harness. What is known of it is pooled over the project's threads."""

import time
from collections import Counter

from focusa_wrap.core.decrees import Settled
from focusa_wrap.core.errors import NotFound
from focusa_wrap.engine import accounts, operations
from focusa_wrap.engine.operations import Caller, Param, Result, governing, operation, performing
from focusa_wrap.engine.operations.words import WORDS
from focusa_wrap.governance import autonomy
from focusa_wrap.governance.evidence import gathered

_NAME = Param("name", "optional")


def _level(settled: Settled, agent: str) -> int:
    grant = settled.grant(agent, time.time())
    return grant.level if grant else 0


@operation("agents list", "read")
def list_agents(caller: Caller) -> Result:
    """List the agents that have worked in this project."""
    threads, settled = accounts.of_project(caller.store, caller.project), governing.settled(caller)
    harnesses = {
        session: name for account in threads for session, name in account.harnesses.items()
    }
    live = Counter(harnesses.get(row.id) for row in caller.store.directory.live(caller.project))
    evidence, agents = gathered(threads), []
    for name, sessions in Counter(harnesses.values()).most_common():
        calls = [usage.call for usage in evidence.usage if usage.harness == name]
        tasks = [task for task in evidence.tasks if task.harness == name]
        constitution = settled.constitution(name)
        agents.append(
            {
                "agent": name,
                "models": sorted({call.model for call in calls} - {""}),
                "sessions": sessions,
                "live": live[name],
                "tasks": len(tasks),
                "requests": sum(len(task.turns) for task in tasks),
                "tokens": sum([call.input_tokens + call.output_tokens for call in calls]),
                "level": _level(settled, name),
                "constitution": constitution and constitution.version,
            }
        )
    return {"agents": agents}


@operation("agents show", "read", _NAME)
def show(caller: Caller, name: str = "") -> Result:
    """Show one agent; by default, the one used last."""
    name = governing.agent_of(caller, name)
    for agent in list_agents(caller)["agents"]:
        if agent["agent"] == name:
            return dict(agent)
    raise NotFound(f"no agent {name!r} has worked here; `focusa agents list` shows them")


@operation("agents capabilities", "read", _NAME)
def capabilities(caller: Caller, name: str = "") -> Result:
    """List what an agent may do by itself, what it may propose, and what it never may."""
    name = governing.agent_of(caller, name)
    passes = autonomy.passes(level := _level(governing.settled(caller), name))
    own = (op for op in operations.everything().values() if WORDS[op.name.split()[0]].modules)
    scopes = {op.name: op.scope for op in own}
    return {
        "agent": name,
        "level": level,
        "reads": [each for each, scope in scopes.items() if scope == "read"],
        "does": [each for each, scope in scopes.items() if scope in ("report", "free")],
        "passes": passes,
        "proposes": [
            each
            for each, scope in scopes.items()
            if scope in ("command", "asked") and each not in passes
        ],
        "prohibited": performing.PROHIBITED,
    }
