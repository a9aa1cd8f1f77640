"""What the owner has settled for a project. As with events, these names are the store format."""

from collections.abc import Iterable
from typing import NamedTuple, get_args


class Granted(NamedTuple):
    agent: str
    level: int
    scope: str  # a folder
    until: float
    ari: float  # the evidence at the time
    samples: int


class Revoked(NamedTuple):
    agent: str


class Drafted(NamedTuple):
    """One version of an agent's constitution. It never changes."""

    agent: str
    version: str
    principles: tuple[str, ...]
    base: str = ""
    author: str = "user"  # or agent, or synthesizer
    rationale: tuple[str, ...] = ()


class Activated(NamedTuple):
    agent: str
    version: str  # empty for none
    rolled_back: bool = False


class TraitSet(NamedTuple):
    name: str
    value: float  # negative to let it learn again


class Exported(NamedTuple):
    family: str
    manifest: str  # its path
    rows: int


class ContributionSet(NamedTuple):
    enabled: bool
    folder: str


class Reviewed(NamedTuple):
    record: str
    approved: bool
    path: str = ""


Decree = Granted | Revoked | Drafted | Activated | TraitSet | Exported | ContributionSet | Reviewed
BY_NAME: dict[str, type[Decree]] = {kind.__name__: kind for kind in get_args(Decree)}


class Settled:
    def __init__(self, log: Iterable[tuple[float, Decree]]) -> None:
        self.log = list(log)
        self.grants: dict[str, Granted] = {}
        self.versions: dict[tuple[str, str], Drafted] = {}
        self.activations: dict[str, list[str]] = {}  # for each agent; the last is in force
        self.traits: dict[str, float] = {}
        self.contribution = ContributionSet(False, "")
        self.reviewed: dict[str, Reviewed] = {}
        for _, decree in self.log:
            self.take(decree)

    def take(self, decree: Decree) -> None:
        match decree:
            case Granted(agent):
                self.grants[agent] = decree
            case Revoked(agent):
                del self.grants[agent]
            case Drafted(agent, version):
                self.versions[agent, version] = decree
            case Activated(agent, rolled_back=True):
                self.activations[agent].pop()
            case Activated(agent, version):
                self.activations.setdefault(agent, []).append(version)
            case TraitSet(name, value) if value < 0:
                self.traits.pop(name, None)
            case TraitSet(name, value):
                self.traits[name] = value
            case ContributionSet():
                self.contribution = decree
            case Reviewed(record):
                self.reviewed[record] = decree

    def grant(self, agent: str, now: float) -> Granted | None:
        grant = self.grants.get(agent)
        return grant if grant and now < grant.until else None

    def ledger(self, now: float) -> list[tuple[float, str, Granted | Revoked]]:
        """Each grant, revocation and expiry, with its time, oldest first."""
        rows: list[tuple[float, str, Granted | Revoked]] = []
        standing: dict[str, Granted] = {}
        for at, decree in self.log:
            if isinstance(decree, Granted | Revoked):
                if (old := standing.pop(decree.agent, None)) and old.until <= at:
                    rows.append((old.until, "expired", old))
                rows.append((at, type(decree).__name__.lower(), decree))
                standing |= {decree.agent: decree} if isinstance(decree, Granted) else {}
        rows += [(old.until, "expired", old) for old in standing.values() if old.until <= now]
        return sorted(rows, key=lambda row: row[0])

    def constitution(self, agent: str) -> Drafted | None:
        return self.versions.get((agent, "".join(self.activations.get(agent, [])[-1:])))
