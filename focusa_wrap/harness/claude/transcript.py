"""Reads a Claude Code transcript: the only place where rewinds, interrupts and rejections show."""

import contextlib
import itertools
import os
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from focusa_wrap.context import happenings as ha
from focusa_wrap.engine.adapter import Lineage
from focusa_wrap.harness import transcript
from focusa_wrap.harness.claude import messages
from focusa_wrap.harness.jsonl import STRETCH, Lines, Row
from focusa_wrap.harness.transcript import REMEMBERED_CALLS, remember, seconds, text_of, tokens
from focusa_wrap.harness.vetting import MALFORMED

SIDE_FILE_LAG = 0.3

_BOOKKEEPING = frozenset(
    """agent-name ai-title api-request api-request-blob api-request-route api-request-shape
    atis-latch call-started cost-state custom-title declined-call file-history-delta
    file-history-snapshot last-prompt mode permission-mode pr-link progress summary tag
    tools-used""".split()  # noqa: SIM905
)
_INTERRUPTED = "[Request interrupted by user"
_PLAN_LEAD = "Implement the following plan:"


class Transcript(transcript.Transcript):
    def __init__(self, path: str, offset: int = 0) -> None:
        super().__init__(path, offset)
        self._branch = transcript.Branch()
        self._calls: dict[str, tuple[str, dict[str, Any], str]] = {}
        self._queue: deque[str] = deque(maxlen=REMEMBERED_CALLS)
        self._unnamed = itertools.count()
        self._reply = self._absorbed = self._latest = ""

    def _at_end(self) -> Iterator[ha.Happening]:
        return self._end_turn()

    def may_have_branched(self) -> bool:
        """A side file names the last row that the summariser read. It is only a hint."""
        deadline = time.monotonic() + SIDE_FILE_LAG
        while not (last := self._last_summarised()) and time.monotonic() < deadline:
            time.sleep(0.01)
        return self._branch.is_behind(last)

    def _last_summarised(self) -> str:
        path = f"{self._lines.path.removesuffix('.jsonl')}/subagents/model-calls/calls.jsonl.record"
        lines = Lines(path, max(0, os.path.getsize(path) - STRETCH) if os.path.exists(path) else 0)
        for row, _ in reversed(lines.read() or ()):
            call = row.get("attachment", {})
            if call.get("source") == "compact" and row.get("timestamp", "") >= self._latest:
                runs = call.get("sent", {}).get("from", {}).get("runs", ())
                if own := [run for run in runs if "agentId" not in run]:
                    return str(own[-1].get("last"))
        return ""

    def _row(self, row: Row) -> Iterator[ha.Happening]:
        kind = row.get("type")
        self.session = str(row.get("sessionId") or self.session)
        self.cwd = self.cwd or str(row.get("cwd", ""))
        if kind == "assistant" and (usage := row["message"].get("usage")):
            yield _usage(row, usage)
        if row.get("isSidechain"):
            return
        if "uuid" in row:
            self._latest = max(self._latest, str(row.get("timestamp", "")))
            self._branch.link(row["uuid"], row.get("parentUuid") or row.get("logicalParentUuid"))
        if kind == "user":
            yield from self._user(row)
        elif kind == "assistant":
            yield from self._assistant(row)
        elif kind == "system":
            yield from self._system(row)
        elif kind == "attachment":
            queued = row["attachment"]
            if queued["type"] == "queued_command" and _by_a_person(queued):
                text = messages.typed(text_of(queued["prompt"]))
                if text != self._absorbed:
                    yield from self._prompt(row, ha.Prompt(text, queued=True))
        elif kind == "queue-operation":
            yield from self._queue_operation(row)
        elif kind not in _BOOKKEEPING:
            self._unknown(kind)

    def _queue_operation(self, row: Row) -> Iterator[ha.Happening]:
        text = messages.typed(text_of(row.get("content")))
        if row["operation"] == "enqueue":
            self._queue.append(text)
        elif row["operation"] == "popAll":
            self._queue.clear()
            yield ha.PromptTakenBack(text)
        elif self._queue:
            text = self._queue.popleft()
            # Older versions leave no other trace of a prompt that they take in mid-turn.
            if row["operation"] == "remove" and "content" not in row:
                self._absorbed = text
                ref = f"queued {row.get('timestamp')} {len(self._queue)}"
                yield ha.Prompt(text, "feedback", ref=ref, answers="sent in mid-turn")

    def _user(self, row: Row) -> Iterator[ha.Happening]:
        content = row["message"]["content"]
        if isinstance(content, list) and any(b["type"] == "tool_result" for b in content):
            yield from self._results(row, content)
            return
        text = text_of(content)
        if text.startswith(_INTERRUPTED):
            yield from self._end_turn(interrupted=True)
        elif row.get("planContent") or text.startswith(_PLAN_LEAD):
            plan = str(row.get("planContent") or text.removeprefix(_PLAN_LEAD))
            title = messages.plan_title(plan)
            yield from self._request(row, ha.Prompt(f"{_PLAN_LEAD} {title}", "plan", document=plan))
            yield ha.PlanApproved(title)
            yield ha.Prompt(
                str(row.get("planFeedback", "")), "feedback", answers="approving the plan"
            )
        elif _by_a_person(row) and (text := messages.typed(text)):
            yield from self._request(row, ha.Prompt(text))

    def _request(self, row: Row, prompt: ha.Prompt) -> Iterator[ha.Happening]:
        yield from self._end_turn()
        yield from self._branch.left_behind_by(row.get("uuid", ""))
        queued = row.get("promptSource") == "queued"
        yield from self._prompt(
            row, prompt._replace(id=str(row.get("promptId", "")), queued=queued)
        )

    def _prompt(self, row: Row, prompt: ha.Prompt) -> Iterator[ha.Happening]:
        if prompt.text:
            ref = str(row.get("uuid") or f"row {next(self._unnamed)}")
            self._branch.add_prompt(ref)
            yield prompt._replace(ref=ref)

    def _results(self, row: Row, content: list[Any]) -> Iterator[ha.Happening]:
        tool = ""
        for block in content:
            if block["type"] == "tool_result" and block["tool_use_id"] in self._calls:
                tool, given, cwd = self._calls.pop(block["tool_use_id"])
                failed = block.get("is_error")
                error = text_of(block.get("content")) or "failed" if failed else ""
                result = row.get("toolUseResult") or block.get("content")
                yield messages.tool_call(block["tool_use_id"], tool, given, cwd, result, error)
        remark = messages.typed(text_of(content))  # typed into the permission dialog
        if tool and remark and not remark.startswith(_INTERRUPTED) and "permissionDecision" in row:
            yield ha.Prompt(remark, "feedback", answers=f"allowing a {tool} call")

    def _assistant(self, row: Row) -> Iterator[ha.Happening]:
        message = row["message"]
        if row.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        self._reply = text_of(message["content"]) or self._reply
        for block in message["content"] if isinstance(message["content"], list) else ():
            if block["type"] == "tool_use":
                call = (str(block["name"]), block["input"], str(row.get("cwd", self.cwd)))
                remember(self._calls, block["id"], call)
                if self._reply:
                    yield ha.Remark(self._reply)
                self._reply = ""
        if message.get("stop_reason") == "end_turn":
            yield from self._end_turn()

    def _system(self, row: Row) -> Iterator[ha.Happening]:
        if row.get("subtype") in ("turn_duration", "stop_hook_summary"):
            yield from self._end_turn()
        elif row.get("subtype") == "compact_boundary":
            details = row.get("compactMetadata", {})
            # "Summarize from here" hangs from an earlier row too, but it abandons nothing.
            if "messagesSummarized" not in details and row.get("logicalParentUuid"):
                yield from self._branch.left_behind_by(row.get("uuid", ""))
            anchors = (row.get("uuid"), details.get("preservedSegment", {}).get("tailUuid"))
            for anchor in filter(None, anchors):
                self._branch.put_on_top(anchor)
            yield ha.Compaction(str(details.get("trigger", "auto")), logged=True)

    def _end_turn(self, interrupted: bool = False) -> Iterator[ha.Happening]:
        reply, self._reply = self._reply, ""
        if self._branch.last and (reply or interrupted):
            yield ha.TurnEnded(reply, self._branch.last, interrupted)


def _usage(row: Row, usage: Row) -> ha.Usage:
    cached = tokens(usage, "cache_read_input_tokens")
    return ha.Usage(
        str(row["message"].get("id") or row.get("uuid")),
        str(row["message"].get("model", "")),
        cached + tokens(usage, "input_tokens", "cache_creation_input_tokens"),
        cached,
        tokens(usage, "output_tokens"),
        seconds(row.get("timestamp")),
    )


def _by_a_person(row: Row) -> bool:
    made_up = row.get("isMeta") or row.get("isCompactSummary")
    return not made_up and (row.get("origin") or {}).get("kind", "human") == "human"


def forked_from(path: str) -> Lineage | None:
    """The rows that a fork copied name the session that made them."""
    origin = None
    own = os.path.basename(path).removesuffix(".jsonl")
    lines = Lines(path)
    while (rows := lines.read()) is not None:
        for row, end in rows:
            with contextlib.suppress(*MALFORMED):  # the reader will count it as skipped
                copied = (row.get("forkedFrom") or {}).get("sessionId")
                if (source := copied or row.get("requestSessionId")) and source != own:
                    origin = Lineage(str(source), end)
                elif row["type"] == "assistant" and row["message"].get("model") != "<synthetic>":
                    return origin or Lineage("", 0)
    return origin
