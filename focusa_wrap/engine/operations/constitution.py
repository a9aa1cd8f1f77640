import difflib
from collections.abc import Sequence

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.core.decrees import Activated, Drafted, Settled
from focusa_wrap.core.errors import Invalid, NotFound, Refused
from focusa_wrap.engine.operations import Caller, Param, Result, governing, operation
from focusa_wrap.engine.operations.governing import AGENT
from focusa_wrap.governance import constitution

SHOWN_CITATIONS = 5
_NEW_SESSIONS = "Sessions that have begun keep what they began with."


def _own(settled: Settled, agent: str) -> list[Drafted]:
    return [version for version in settled.versions.values() if version.agent == agent]


def _find(settled: Settled, agent: str, version: str) -> Drafted:
    if found := settled.versions.get((agent, version)):
        return found
    raise NotFound(f"{agent} has no version {version!r}; `focusa constitution versions` lists them")


def _shape(settled: Settled, version: Drafted) -> Result:
    return version._asdict() | {"active": version == settled.constitution(version.agent)}


def _changes(old: Sequence[str], new: Sequence[str]) -> list[str]:
    return [line for line in difflib.ndiff(old, new) if line[0] != "?"]


@operation("constitution show", "read", Param("version", "optional"), AGENT)
def show(caller: Caller, version: str = "", agent: str = "") -> Result:
    """Show the principles that an agent's new sessions get, or those of one VERSION."""
    settled, agent = governing.settled(caller), governing.agent_of(caller, agent)
    found = _find(settled, agent, version) if version else settled.constitution(agent)
    return {"agent": agent, "constitution": found and _shape(settled, found)}


@operation("constitution versions", "read", AGENT)
def versions(caller: Caller, agent: str = "") -> Result:
    """List an agent's versions, drafts too."""
    settled, agent = governing.settled(caller), governing.agent_of(caller, agent)
    return {"agent": agent, "versions": [_shape(settled, each) for each in _own(settled, agent)]}


@operation("constitution drafts", "read", AGENT)
def drafts(caller: Caller, agent: str = "") -> Result:
    """List the versions that have never been in force."""
    listed, log = versions(caller, agent), governing.settled(caller).log
    used = {d.version for _, d in log if isinstance(d, Activated) and d.agent == listed["agent"]}
    return listed | {"versions": [v for v in listed["versions"] if v["version"] not in used]}


@operation("constitution diff", "read", Param("old", "optional"), Param("new", "optional"), AGENT)
def diff(caller: Caller, old: str = "", new: str = "", agent: str = "") -> Result:
    """Compare two versions, or one with the active one; by default, the newest."""
    settled, agent = governing.settled(caller), governing.agent_of(caller, agent)
    if not (own := _own(settled, agent)):
        raise Invalid(f"{agent} has no version yet; `focusa constitution propose` makes one")
    after = _find(settled, agent, new or old or own[-1].version)
    before = _find(settled, agent, old) if new else settled.constitution(agent)
    return {
        "old": before and before.version,
        "new": after.version,
        "lines": _changes(before.principles if before else (), after.principles),
        "rationale": after.rationale,
    }


def _draft(
    caller: Caller, agent: str, principles: list[str], author: str, rationale: Sequence[str] = ()
) -> Result:
    constitution.check(principles := list(dict.fromkeys(principles)))
    with caller.store.transaction():
        settled = governing.settled(caller)
        base, own = settled.constitution(agent), _own(settled, agent)
        old = base.principles if base else ()
        if tuple(principles) == old:
            raise Invalid("that changes nothing")
        draft = next((each for each in own if each.principles == tuple(principles)), None)
        if not draft:
            taken = (each.version for each in own)
            newest = own[-1].principles if own and own[-1] != base else ()
            removes = len(principles) < len(old) or not set(newest) <= set(principles)
            name = constitution.next_version(taken, removes, len(principles) > len(old))
            origin = base.version if base else ""
            draft = Drafted(agent, name, tuple(principles), origin, author, tuple(rationale))
            governing.decree(caller, draft)
    lines = [f"Draft {draft.version} for {agent}:", *_changes(old, principles), *rationale]
    lines.append(
        f"To put it in force: focusa constitution activate {draft.version} --agent {agent}"
    )
    return _shape(settled, draft) | {"message": "\n".join(lines)}


@operation(
    "constitution propose",
    "asked",
    Param("add", "repeated", "A principle to add."),
    Param("remove", "repeated", "The number of one to remove. With --add, that rewords it."),
    AGENT,
)
def propose(caller: Caller, add: str, remove: str, agent: str) -> Result:
    """Draft a new version from the active one."""
    agent = governing.agent_of(caller, agent)
    base = governing.settled(caller).constitution(agent)
    numbered = {str(n): text for n, text in enumerate(base.principles if base else (), 1)}
    if unknown := set(remove.split()) - numbered.keys():
        raise Invalid(f"the active version has no principle {min(unknown)!r}")
    if not (add or remove):
        raise Invalid('say what changes, as in --add "Run the tests before you finish."')
    added = [one_line(line, 2000) for line in add.splitlines() if line.strip()]
    for number in remove.split():
        numbered[number] = added.pop(0) if added else ""
    kept = list(filter(None, numbered.values()))
    return _draft(caller, agent, kept + added, caller.voice)


@operation("constitution draft", "owner", AGENT)
def synthesize(caller: Caller, agent: str = "") -> Result:
    """Draft a version from what went wrong again and again. It is never applied by itself."""
    agent = governing.agent_of(caller, agent)
    tasks = [t for t in governing.evidence(caller).tasks if t.closed and t.harness == agent]
    if len(tasks) < (least := constitution.LEAST_TASKS):
        raise Refused(f"not enough evidence: it takes {least} tasks, and {agent} has {len(tasks)}")
    base = governing.settled(caller).constitution(agent)
    held = list(base.principles if base else ())
    found = [each for each in constitution.tensions(tasks) if each.principle not in held]
    if not found:
        return {"message": f"Nothing new recurs in a fifth of {agent}'s {len(tasks)} tasks."}
    rationale = [
        f"{each.rationale}: events "
        + ", ".join(f"{c.thread}:{c.version}" for c in each.citations[-SHOWN_CITATIONS:])
        for each in found
    ]
    return _draft(caller, agent, held + [t.principle for t in found], "synthesizer", rationale)


@operation("constitution activate", "owner", Param("version"), AGENT)
def activate(caller: Caller, version: str, agent: str = "") -> Result:
    """Put a version in force for the agent's new sessions."""
    agent = governing.agent_of(caller, agent)
    with caller.store.transaction():
        settled = governing.settled(caller)
        if _find(settled, agent, version) == settled.constitution(agent):
            raise Invalid(f"{version} is active already")
        governing.decree(caller, Activated(agent, version))
    return {"message": f"New sessions of {agent} get {version}. {_NEW_SESSIONS}"}


@operation("constitution rollback", "owner", AGENT)
def rollback(caller: Caller, agent: str = "") -> Result:
    """Undo the last activation."""
    agent = governing.agent_of(caller, agent)
    with caller.store.transaction():
        if not (active := governing.settled(caller).activations.get(agent)):
            raise Invalid(f"{agent} has no active constitution")
        earlier = "".join(active[-2:-1])
        governing.decree(caller, Activated(agent, earlier, rolled_back=True))
    return {"message": f"New sessions of {agent} get {earlier or 'none'}. {_NEW_SESSIONS}"}
