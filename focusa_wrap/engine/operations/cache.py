from focusa_wrap.context import caching
from focusa_wrap.core import events as ev
from focusa_wrap.core.draft import Draft
from focusa_wrap.engine import accounts
from focusa_wrap.engine.operations import Caller, Param, Result, operation
from focusa_wrap.engine.operations.paging import PAGING, page
from focusa_wrap.governance.metrics import ratio
from focusa_wrap.store import folds
from focusa_wrap.store.schema import ABOUT_CONTEXT

_ALSO = (
    "session = '' OR kind IN ('MemoryApplied', 'FocusBound', 'SessionStarted', 'BranchAbandoned')"
)


def _ledger(caller: Caller) -> caching.Ledger:
    def take(ledger: caching.Ledger, new: folds.Stretch) -> None:
        ledger.take(new.records(f"({ABOUT_CONTEXT} OR {_ALSO})"))

    return folds.folded(caller.store, caller.thread_id(), "cache", caching.Ledger, take)


@operation("cache status", "read")
def status(caller: Caller) -> Result:
    """Show how often context was reused, and how much the provider read from its cache."""
    calls = [usage.call for usage in accounts.of_thread(caller.store, caller.thread_id()).usage]
    sizes = [call.input_tokens for call in calls]
    cached = sum([call.cached_tokens for call in calls])
    return {
        "thread": caller.thread_id() or None,
        "requests": len(calls),
        "with_usage": len(sizes) - sizes.count(0),
        "assembled": _ledger(caller).assembled,
        "reused": sum([call.reused for call in calls]),
        "input_tokens": sum(sizes),
        "cached_tokens": cached,
        "cached_share": ratio(cached, sum(sizes)),
    }


@operation("cache policy", "read")
def policy(caller: Caller) -> Result:
    """Show the classes of cache, what invalidates them, and the categories of bust."""
    triggers = {name: trigger._asdict() for name, trigger in caching.TRIGGERS.items()}
    return {"classes": caching.CLASSES, "triggers": triggers, "categories": caching.CATEGORIES}


@operation("cache events", "read", *PAGING)
def events(caller: Caller, limit: int = 50, cursor: int = 0) -> Result:
    """List what invalidated a cache, and what that cost."""
    shown, paging = page(_ledger(caller).busts, limit, cursor)
    busts = [bust._asdict() | {"name": caching.CATEGORIES[bust.category]} for bust in shown]
    return {"thread": caller.thread_id() or None, "busts": busts, **paging}


@operation(
    "cache bust",
    "command",
    Param("category", "option", "From A to F; D by default.", tuple(caching.CATEGORIES)),
    Param("reason", "option", "Why."),
)
def bust(draft: Draft, category: str, reason: str) -> Result:
    """Have the block assembled anew and sent with the next request."""
    draft.emit(ev.CacheBusted(category or "D", reason))
    return {"message": "A fresh block goes out with the next request. The provider's prefix stays."}
