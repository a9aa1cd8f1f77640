"""Compactions and caches as a person reads them."""

from collections.abc import Callable, Iterator

from focusa_wrap.engine.operations import Result
from focusa_wrap.surfaces.text import when


def _compactions(result: Result) -> Iterator[str]:
    for each in result["compactions"]:
        about = (
            "by the client" if each["trigger"] == "client" else f"{each['trigger']}, by the harness"
        )
        if each["background"]:
            about = "{trigger}, turn {turn}: {messages} messages, ~{tokens:,} tokens".format_map(
                each
            )
            about += f"; summary by {each['model'] or 'state'}"
            about += f": focusa rehydrate {each['handle']}" * bool(each["handle"])
        yield f"{each['number']:>3}  {when(each['at'])}  {about}"
    if result["due"] or not result["compactions"]:
        yield "One is due or under way." if result["due"] else "This thread has had no compaction."


def _carried(result: Result) -> Iterator[str]:
    did = "sent this" if result["sent"] else "sent no block, and held this"
    yield f"After compaction {result['number']} ({result['trigger']}), Focusa {did}:"
    yield result["text"]


def _status(result: Result) -> Iterator[str]:
    yield f"Context (C1)   assembled {result['assembled']} times, reused {result['reused']} times"
    if result["cached_share"] is None:
        yield "Provider (C3)  no request in this thread has reported its tokens"
        return
    cached = "{cached_tokens:,} of {input_tokens:,} input tokens cached ({cached_share:.0%})"
    yield f"Provider (C3)  {cached.format_map(result)}"
    yield "Requests       {requests}, of which {with_usage} reported their tokens".format_map(
        result
    )


def _policy(result: Result) -> Iterator[str]:
    yield from (f"{name}  {about}" for name, about in result["classes"].items())
    yield ""
    for name, each in result["triggers"].items():
        yield f"{name:<17} {each['category']}  {each['classes']:<6} {each['effect']}"
    yield ""
    yield ", ".join(f"{letter} {name}" for letter, name in result["categories"].items())


def _busts(result: Result) -> Iterator[str]:
    for each in result["busts"]:
        cost = f"  ({each['tokens']:,} tokens uncached)" * bool(each["tokens"])
        what = "{category} {name:<18} {classes:<6} {reason}".format_map(each)
        yield f"{when(each['at'])}  {what}{cost}"
    if not result["busts"]:
        yield "Nothing has invalidated a cache in this thread."


VIEWS: dict[str, Callable[[Result], Iterator[str]]] = {
    "compact history": _compactions,
    "compact show": _carried,
    "cache status": _status,
    "cache policy": _policy,
    "cache events": _busts,
}
