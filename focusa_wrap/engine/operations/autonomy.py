import os
import time

from focusa_wrap.context import durations
from focusa_wrap.core.decrees import Granted, Revoked
from focusa_wrap.core.errors import Invalid, Refused
from focusa_wrap.engine.operations import Caller, Param, Result, governing, operation
from focusa_wrap.engine.operations.governing import AGENT
from focusa_wrap.engine.operations.paging import PAGING, page
from focusa_wrap.governance import autonomy

LONGEST_TERM = 90 * 86_400


def _standing(caller: Caller, agent: str) -> autonomy.Standing:
    return autonomy.standing(governing.evidence(caller), agent)


def _shape(caller: Caller, agent: str, standing: autonomy.Standing) -> Result:
    grant = governing.settled(caller).grant(agent, time.time())
    level, best = grant.level if grant else 0, standing.supported
    return {
        "agent": agent,
        "level": level,
        "grant": grant and grant._asdict(),
        "passes": autonomy.passes(level),
        "index": standing.ari,
        "confidence": standing.confidence,
        "samples": len(standing.samples),
        "unknown": standing.unknown,
        "dimensions": standing.dimensions,
        "integrity": standing.integrity,
        "supported": best,
        "would_pass": autonomy.passes(best),
        "levels": [
            {"level": number, "index": each.ari, "samples": each.samples, "passes": each.passes}
            for number, each in enumerate(autonomy.LEVELS[1:], 1)
        ],
        "next_lacks": standing.lacks(best + 1) if best + 1 < len(autonomy.LEVELS) else None,
    }


@operation("autonomy status", "read", AGENT)
def status(caller: Caller, agent: str = "") -> Result:
    """Show an agent's level, and what the evidence of this project says."""
    agent = governing.agent_of(caller, agent)
    return _shape(caller, agent, _standing(caller, agent))


@operation("autonomy recommend", "read", AGENT)
def recommend(caller: Caller, agent: str = "") -> Result:
    """Say which level the evidence supports. It grants nothing."""
    return status(caller, agent)


@operation("autonomy explain", "read", AGENT, *PAGING)
def explain(caller: Caller, agent: str = "", limit: int = 20, cursor: int = 0) -> Result:
    """Show how the index is worked out, and the tasks behind it."""
    agent = governing.agent_of(caller, agent)
    standing = _standing(caller, agent)
    citations = [
        task.verdict._replace(
            what=f"{task.outcome}{', reopened' * task.reopened} ({task.verdict.what}): {task.title}"
        )
        for task in standing.samples
    ]
    formula = (
        "100 × (0.5 × mean(correctness, trust) + 0.2 × efficiency + 0.15 × grounding"
        " + 0.15 × mean(stability, recovery)), without the parts that have no evidence"
    )
    parts = [
        {"name": name, "value": value, "formula": autonomy.MEANINGS[name]}
        for name, value in standing.dimensions.items()
    ]
    about = {
        "name": f"{agent}'s index",
        "value": standing.ari,
        "formula": formula,
        "parts": parts,
    }
    return about | governing.cited(citations, limit, cursor)


@operation("autonomy ledger", "read", Param("agent", "option", "Only this agent's."), *PAGING)
def ledger(caller: Caller, agent: str = "", limit: int = 0, cursor: int = 0) -> Result:
    """List every grant, revocation and expiry in this project."""
    rows = [
        {"at": at, "what": what, **decree._asdict()}
        for at, what, decree in governing.settled(caller).ledger(time.time())
        if agent in ("", decree.agent)
    ]
    entries, paging = page(rows, limit, cursor)
    return {"entries": entries, **paging}


@operation(
    "autonomy grant",
    "owner",
    Param("level", "number", "From 1 to 5."),
    Param("scope", "option", "The folder in which it holds."),
    Param("ttl", "option", "For how long, such as 72h."),
    AGENT,
)
def grant(
    caller: Caller, level: int = 0, scope: str = "", ttl: str = "", agent: str = ""
) -> Result:
    """Let some of an agent's proposals pass without waiting for you."""
    if not (0 < level < len(autonomy.LEVELS) and scope and ttl):
        raise Invalid("a grant needs --level (1 to 5), --scope FOLDER and --ttl, such as 72h")
    if not 0 < (term := durations.seconds(ttl)) <= LONGEST_TERM:
        raise Invalid("a grant's term is more than nothing, and at most 90d")
    folder = os.path.realpath(
        os.path.join(caller.folder or caller.project, os.path.expanduser(scope))
    )
    if not os.path.isdir(folder) or os.path.commonpath([folder, caller.project]) != caller.project:
        raise Invalid(f"{scope} is no folder of this project, {caller.project}")
    agent = governing.agent_of(caller, agent)
    standing = _standing(caller, agent)
    if lack := standing.lacks(level):
        raise Refused(f"not enough evidence to give {agent} level {level}: {lack}")
    ari, samples = round(standing.ari or 0, 1), len(standing.samples)
    governing.decree(caller, Granted(agent, level, folder, time.time() + term, ari, samples))
    shape = _shape(caller, agent, standing)
    message = f"{agent} has level {level} in {folder} for {durations.elapsed(term)}."
    return shape | {"message": f"{message} These may pass: {', '.join(shape['passes'])}."}


@operation("autonomy revoke", "asked", AGENT)
def revoke(caller: Caller, agent: str) -> Result:
    """End an agent's grant now."""
    agent = governing.agent_of(caller, agent)
    with caller.store.transaction():
        if not governing.settled(caller).grant(agent, time.time()):
            raise Invalid(f"{agent} has no grant here")
        governing.decree(caller, Revoked(agent))
    return {"message": f"{agent} is back at level 0: each of its proposals waits for you."}
