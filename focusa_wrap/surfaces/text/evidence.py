"""Cost, friction and their evidence as a person reads them."""

import json
from collections.abc import Callable, Iterator, Sequence

from focusa_wrap.context.excerpts import one_line
from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces.text import WIDTH, when

NO_EVIDENCE = "not enough evidence"
MOST_GROUPS, BAR = 15, 16
FIGURES = {
    "tokens_per_task": ",.0f",
    "cache_share": ".0%",
    "context_recovery_cost": ".2f",
    "compression_regret": ".0%",
}


def figure(value: float | None, form: str = ".2f", missing: str = NO_EVIDENCE) -> str:
    return missing if value is None else format(value, form)


def bar(share: float) -> str:
    return ("█" * round(share * BAR)).ljust(BAR, "·")


def sparkline(values: Sequence[float], top: float) -> str:
    return "".join("▁▂▃▄▅▆▇█"[round(7 * value / (top or 1))] for value in values)


def _metrics(result: Result) -> Iterator[str]:
    if not result["responses"]:
        yield f"Tokens: {NO_EVIDENCE}. No response here has reported its usage."
        return
    tokens = "{input_tokens:,} in, {output_tokens:,} out, in {responses:,} responses"
    yield f"{'Tokens':<23}{tokens.format_map(result)}"
    for name, form in FIGURES.items():
        yield f"{name.replace('_', ' ').capitalize():<23}{figure(result[name], form)}"
    sizes = result["context_sizes"]
    yield f"{'Context size':<23}{sparkline(sizes, max(sizes))} up to {max(sizes):,}"
    yield f"\n{'':<{BAR}} {'tokens':>13} {'per task':>13} cached recovery regret  {result['by']}"
    whole = result["input_tokens"] + result["output_tokens"]
    for group in result["groups"][:MOST_GROUPS]:
        own = group["input_tokens"] + group["output_tokens"]
        task, cached, cost, regret = (figure(group[n], form, "-") for n, form in FIGURES.items())
        columns = f"{own:>13,} {task:>13} {cached:>6} {cost:>8} {regret:>6}"
        yield f"{bar(own / (whole or 1))} {columns}  {one_line(group['name'], 40)}"
    if (more := len(result["groups"]) - MOST_GROUPS) > 0:
        yield f"and {more} more, with --json"


def explanation(result: Result) -> Iterator[str]:
    yield f"{result['name']}: {figure(result['value'], ',.2f')}"
    yield f"How: {result['formula']}."
    for part in result.get("parts", ()):
        yield f"  {part['name']:<12} {figure(part['value'], missing='-'):>4}  {part['formula']}"
    for cite in result["citations"]:
        yield f"{cite['thread']}:{cite['version']:<6} {one_line(cite['what'], 140)}"
    if shown := len(result["citations"]):
        yield f"{shown} of {result['total']}. `focusa events THREAD:NUMBER` shows one in full."


def _friction(result: Result) -> Iterator[str]:
    yield f"Friction: {figure(result['index'])}, over {result['interactions']:,} requests"
    if result["recent"]:
        yield f"Lately:   {sparkline(result['recent'], 1)}"
    most = max(signal["count"] for signal in result["signals"])
    for signal in (signal for signal in result["signals"] if signal["count"]):
        yield f"{bar(signal['count'] / most)} {signal['count']:>5}  {signal['type']}"


def _profile(result: Result) -> Iterator[str]:
    for each in result["dimensions"]:
        about = NO_EVIDENCE
        if each["value"] is not None:
            source = "signals {signals}, confidence {confidence:.2f}".format_map(each)
            about = f"{bar(each['value'])} {each['value']:.2f}  "
            about += "frozen by you" if each["frozen"] else source
        yield f"{each['name']:<25} {about}"
        if each["preference"]:
            step = "accepted" if each["accepted"] else f"focusa profile accept {each['name']}"
            yield f'    "{each["preference"]}" ({step})'


def _telemetry(result: Result) -> Iterator[str]:
    for event in result["events"]:
        payload = one_line(json.dumps(event["payload"], ensure_ascii=False), WIDTH + 40)
        yield f"{when(event['timestamp'])}  {event['event_type']:<21}{payload}"
    if not result["events"]:
        yield "Nothing of that kind is recorded here."


VIEWS: dict[str, Callable[[Result], Iterator[str]]] = {
    "metrics show": _metrics,
    "friction show": _friction,
    "profile show": _profile,
    "telemetry": _telemetry,
    **{f"{word} explain": explanation for word in ("metrics", "friction", "profile")},
}
