"""Autonomy, constitutions, reliability and the thesis as a person reads them."""

from collections.abc import Callable, Iterator

from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces.text import NOTHING_YET, when
from focusa_wrap.surfaces.text.evidence import NO_EVIDENCE, bar, explanation, figure


def _autonomy(result: Result) -> Iterator[str]:
    if grant := result["grant"]:
        yield "{agent}: level {level} in {scope} until ".format_map(grant) + when(grant["until"])
        yield f"May pass without you: {', '.join(result['passes'])}"
    else:
        yield f"{result['agent']}: level 0; each of its proposals waits for you"
    tasks = "tasks with a known outcome: {samples}; left out: {unknown}".format_map(result)
    sure = f", {result['confidence']} confidence" * (result["index"] is not None)
    yield f"Index: {figure(result['index'], '.0f')}{sure} ({tasks})"
    for name, value in result["dimensions"].items() if result["index"] is not None else ():
        yield f"  {name:<12} {NO_EVIDENCE if value is None else f'{bar(value)} {value:.2f}'}"


def _recommendation(result: Result) -> Iterator[str]:
    agent, level = result["agent"], result["supported"]
    if level:
        yield f"The evidence supports level {level} for {agent}, who has level {result['level']}."
        yield f"These could then pass without you: {', '.join(result['would_pass'])}"
    if level > result["level"]:
        yield f"  focusa autonomy grant --level {level} --scope . --ttl 72h --agent {agent}"
    if result["next_lacks"]:
        yield f"Not enough evidence for level {level + 1}: {result['next_lacks']}."


def _ledger(result: Result) -> Iterator[str]:
    for entry in result["entries"]:
        about = ""
        if entry["what"] == "granted":
            about = ": level {level} in {scope}, on index {ari} from {samples} tasks".format_map(
                entry
            )
            about += f", until {when(entry['until'])}"
        yield f"{when(entry['at'])}  {entry['agent']} {entry['what']}{about}"
    if not result["entries"]:
        yield "Nothing has been granted in this project."


def _heading(version: Result) -> str:
    return f"{version['version']}, by the {version['author']}{', active' * version['active']}"


def _constitution(result: Result) -> Iterator[str]:
    if not (version := result["constitution"]):
        yield f"{result['agent']} has no active constitution."
        yield "`focusa constitution propose --add TEXT` drafts one."
        return
    yield f"{result['agent']} {_heading(version)}"
    yield from (f"{number}. {text}" for number, text in enumerate(version["principles"], 1))
    yield from version["rationale"]


def _diff(result: Result) -> Iterator[str]:
    yield f"From {result['old'] or 'none'} to {result['new']}:"
    yield from (*result["lines"], *result["rationale"])


def _reliability(result: Result) -> Iterator[str]:
    yield f"{result['level']}. {result['effect']}"
    yield f"Integrity: {figure(result['integrity'])}; findings: {result['violations']}"
    yield from ("turn {turn}, {validator}: {reason}".format_map(f) for f in result["findings"])


def _thesis(result: Result) -> Iterator[str]:
    for each in result["versions"]:
        source = "{thread}:{version}".format_map(each["cite"])
        yield "v{number} {intent}".format_map(each)
        yield f"   confidence {each['confidence']:.2f}; {each['trigger']}, event {source}"
    if not result["versions"]:
        yield f"No thesis: {NO_EVIDENCE}. `focusa thesis set TEXT` gives one."
    labels = {"secondary_goals": "Also", "constraints": "Rule", "open_questions": "Open"}
    yield from (f"{label}: {text}" for name, label in labels.items() for text in result[name])


def _attachments(result: Result) -> Iterator[str]:
    for each in result["attachments"]:
        state = each["role"] if each["live"] else "ended"
        since = when(each["started"])
        yield f"{each['session'][:13]:<14}{each['harness']:<9}{state:<11}since {since}"
    if not result["attachments"]:
        yield "No session has been on this thread."


def _exports(result: Result) -> Iterator[str]:
    for each in result["exports"]:
        yield (
            f"{each['number']:>3}  {when(each['at'])}  "
            + "{family}, {rows:,} rows: {manifest}".format_map(each)
        )
    if not result["exports"]:
        yield "Nothing has been exported from this project."


def _agent(agent: Result) -> Iterator[str]:
    charter = agent["constitution"] or "none"
    yield "{agent}: level {level}, constitution {0}".format(charter, **agent)
    work = (
        "sessions {sessions} ({live} live), tasks {tasks}, requests {requests:,}, tokens {tokens:,}"
    )
    yield f"  {work.format_map(agent)}"
    yield from [f"  models: {', '.join(agent['models'])}"] * bool(agent["models"])


def _agents(result: Result) -> Iterator[str]:
    for agent in result["agents"]:
        yield from _agent(agent)
    if not result["agents"]:
        yield NOTHING_YET


def _capabilities(result: Result) -> Iterator[str]:
    yield "{agent}, at level {level}, may run the {0} reads.".format(len(result["reads"]), **result)
    labels = {"does": "By itself", "passes": "Under its grant", "proposes": "With your word"}
    for name, label in (labels | {"prohibited": "Never"}).items():
        yield f"{label}: {', '.join(result[name]) or 'nothing'}"


VIEWS: dict[str, Callable[[Result], Iterator[str]]] = {
    "autonomy status": _autonomy,
    "autonomy recommend": _recommendation,
    "autonomy explain": explanation,
    "autonomy ledger": _ledger,
    "constitution show": _constitution,
    "constitution versions": lambda result: iter(
        [*map(_heading, result["versions"])] or [f"{result['agent']} has no version yet."]
    ),
    "constitution drafts": lambda result: iter(
        [*map(_heading, result["versions"])] or [f"{result['agent']} has no draft."]
    ),
    "agents list": _agents,
    "agents show": _agent,
    "agents capabilities": _capabilities,
    "constitution diff": _diff,
    "reliability status": _reliability,
    "reliability explain": explanation,
    "thesis show": _thesis,
    "attachment list": _attachments,
    "export history": _exports,
}
