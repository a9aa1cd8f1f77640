import re

from focusa_wrap.context import secrets
from focusa_wrap.core import events as ev
from focusa_wrap.core.errors import Invalid, NotFound
from focusa_wrap.core.state import PROXY
from focusa_wrap.engine.operations import Caller, Param, Result, operation, performing
from focusa_wrap.engine.operations.paging import PAGING, page
from focusa_wrap.store.schema import ABOUT_COMPACTIONS, ABOUT_CONTEXT

LONGEST_LENS = 500


@operation("compact now", "free", Param("lens", "option", "What the summary should keep in view."))
def request(caller: Caller, lens: str) -> Result:
    """Compact in the background. A wrapped harness gets the summary at its own next compaction."""
    from focusa_wrap.engine.summaries import from_state

    if len(lens) > LONGEST_LENS:
        raise Invalid(f"a lens has at most {LONGEST_LENS} characters")
    if not caller.read()[1].turns:
        raise Invalid("this thread has no conversation to compact")
    with performing.changing(caller) as draft:
        viewer, again = caller.viewer(draft.thread), draft.thread.compaction.requested
        relayed = bool(viewer and viewer.harness == PROXY)
        draft.emit(ev.CompactionRequested(lens, "" if relayed else from_state(caller.store, draft)))
    message = "Prepared the summary and the lens for the harness's next compaction."
    if relayed:
        message = (
            "One is due or under way already."
            if again
            else "It begins with the conversation's next request."
        )
    return {"message": message, "coalesced": again, "relayed": relayed}


@operation("compact model", "owner", Param("name", "optional"))
def model(caller: Caller, name: str = "") -> Result:
    """Show the model that writes the proxy's summaries, or choose one; `off` for none."""
    if name:
        if not re.fullmatch(r"\w[\w.:/@-]{0,99}", name) or secrets.clean(name) != name:
            raise Invalid("that is no model's name")
        with performing.changing(caller) as draft:
            draft.emit(ev.CompactionModelChosen("" if name == "off" else name))
        caller = caller._replace(thread=draft.thread_id)
    chosen = caller.read()[1].compaction.model
    message = (
        f"{chosen} writes the summaries, at your cost, with the conversation's own credentials."
    )
    return {
        "message": message if chosen else "Summaries come from the state, with no model call.",
        "model": chosen or None,
    }


def _compactions(caller: Caller) -> list[Result]:
    found = list[Result]()
    records = caller.store.numbered(
        caller.thread_id(), where=ABOUT_COMPACTIONS, index="compactions"
    )
    for version, (event, at, session) in records:
        if isinstance(event, ev.Compacted):
            about = {"number": len(found) + 1, "version": version, "session": session}
            found.append(about | {"at": at, "trigger": event.trigger, "background": False})
        elif isinstance(event, ev.HistoryReplaced) and found:
            found[-1] |= event._asdict() | {"background": True, "model": event.model or None}
    return found


@operation("compact history", "read", *PAGING)
def history(caller: Caller, limit: int = 0, cursor: int = 0) -> Result:
    """List the thread's compactions, the harness's or the client's own too."""
    thread_id, thread = caller.read()
    shown, paging = page(_compactions(caller), limit, cursor)
    due = thread.compaction.requested
    return {"thread": thread_id or None, "compactions": shown, "due": due, **paging}


@operation("compact show", "read", Param("number", "optional"))
def show(caller: Caller, number: str = "") -> Result:
    """Show what Focusa carried across a compaction; by default, the newest."""
    from focusa_wrap.context import block, carried

    store, thread_id = caller.store, caller.thread_id()
    every = {str(each["number"]): each for each in _compactions(caller)}
    if not (found := every.get(number or str(len(every)))):
        raise NotFound(f"no such compaction; this thread has had {len(every)}")
    following = every.get(str(found["number"] + 1), {}).get("version", store.version(thread_id))
    where = f"{ABOUT_CONTEXT} AND version <= ? AND session = ? AND json_extract(body, '$.kind') = ?"
    wanted = (following, found["session"], "block")
    sent = next(
        store.numbered(thread_id, found["version"], where, *wanted, index="context_events"), None
    )
    then = store.read_at(thread_id, sent[0] - 1 if sent else found["version"])
    session = then.sessions.get(found["session"])
    text, left_out = block.block(then, session, caller.config.context_budget)
    about = {"thread": thread_id, "sent": bool(sent), "text": text, "left_out": left_out}
    return found | about | {"carried": carried.found_in(text, then)}
