"""Puts a reply before the validators, with the disk to check its claims against."""

import os
from collections.abc import Callable
from functools import partial

from focusa_wrap.context import reliability
from focusa_wrap.context.happenings import ToolRequested
from focusa_wrap.core import events as ev
from focusa_wrap.core.draft import Draft
from focusa_wrap.core.state import Finding
from focusa_wrap.engine import guarding


def evidence(draft: Draft, on_disk: bool) -> reliability.Evidence:
    """Without `on_disk` the work was done elsewhere or long ago, and no file is looked for."""
    thread, root = draft.thread, draft.session.root
    files = [entry.text for frame in thread.stack for entry in frame.slots["artifacts"]]
    written = draft.session.written
    requests = (ToolRequested("", ("edit",), root, changed=(name,)) for name in written)
    unbound = thread._replace(bound=())
    refusals = filter(None, (guarding.refusal(unbound, request, "") for request in requests))
    missing: Callable[[str], bool] = partial(_is_missing, root, files)
    return reliability.Evidence(
        thread.head,
        thread.turns[-1].text if thread.turns else "",
        draft.session.tests,
        tuple(words for _, _, words in refusals),
        missing if on_disk else lambda _: False,
    )


def _is_missing(root: str, touched: list[str], claimed: str) -> bool:
    """A reply often gives only the end of a path."""
    if os.path.lexists(os.path.join(root, os.path.expanduser(claimed))):
        return False
    ending = "/" + claimed.rpartition("./")[2].lstrip("/")
    if any(f"/{name}".endswith(ending) for name in touched):
        return False
    paths = list(guarding.Disk(root).beneath(root))
    return len(paths) < guarding.MOST_WALKED and not any(path.endswith(ending) for path in paths)


def record(draft: Draft, found: list[Finding], sent_back: bool = False) -> None:
    """A hook and the transcript may both bring the same reply."""
    if frame := draft.thread.frame:
        new = tuple(finding for finding in found if finding not in frame.findings)
        if new or sent_back:
            draft.emit(ev.ReplyChecked(frame.id, new, sent_back))


def findings(draft: Draft, reply: str, on_disk: bool) -> list[Finding]:
    return reliability.findings(reply, evidence(draft, on_disk))


def check(draft: Draft, reply: str, on_disk: bool) -> None:
    record(draft, findings(draft, reply, on_disk))


def send_back(draft: Draft, reply: str) -> str:
    """The reasons for which the agent must go on, if any. That happens once in a turn."""
    if draft.session.sent_back == draft.thread.head:
        return ""
    found = findings(draft, reply, on_disk=True)
    record(draft, found, sent_back=bool(found))
    return reliability.reasons(found) if found else ""
