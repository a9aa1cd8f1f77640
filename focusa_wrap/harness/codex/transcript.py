"""Reads a Codex rollout. It is written before each hook fires, and alone has exit codes."""

import contextlib
import glob
import os
import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from focusa_wrap.context import happenings as ha
from focusa_wrap.harness import transcript
from focusa_wrap.harness.codex import tools
from focusa_wrap.harness.jsonl import Row
from focusa_wrap.harness.transcript import (
    first_row,
    flattened,
    input_of,
    remember,
    seconds,
    text_of,
    tokens,
    written_since,
)
from focusa_wrap.harness.vetting import MALFORMED

_BOOKKEEPING = ("world_state", "inter_agent_communication_metadata")
_COUNTS = ("input_tokens", "cached_input_tokens", "output_tokens")
_EDITOR_REQUEST = "## My request for Codex:"


def typed(prompt: str) -> str:
    """Without what an editor put in front of it."""
    return prompt.rpartition(_EDITOR_REQUEST)[2].strip()


class Transcript(transcript.Transcript):
    def __init__(self, path: str, offset: int = 0) -> None:
        super().__init__(path, offset)
        self._workdir = ""
        self._prompts: list[str] = []
        self._calls: dict[str, tuple[str, str]] = {}
        self._called_at = 0.0
        self._reply = self._said = self._model = ""
        self._total: list[int] = []
        self._itemised = False  # newer versions have a record for each response

    def _at_end(self) -> Iterator[ha.Happening]:
        reply, self._reply = self._reply, ""
        if reply and self._prompts:
            yield ha.TurnEnded(reply, self._prompts[-1])

    def _row(self, row: Row) -> Iterator[ha.Happening]:
        kind = row.get("type")
        if kind == "session_meta":
            meta = row["payload"]
            self.session, self.cwd = self.session or str(meta["id"]), self.cwd or str(meta["cwd"])
            self._workdir = self.cwd
            base = meta.get("history_base") or {}
            if base.get("thread_id") == meta["id"]:  # a rewind goes on in a new file
                yield ha.Rewound(from_position=int(base["end_ordinal_exclusive"]))
        elif kind == "turn_context":
            self._workdir = str(row["payload"].get("cwd") or self._workdir)
            self._model = str(row["payload"].get("model") or self._model)
        elif kind == "token_usage_record":
            record, self._itemised = row["payload"], True
            name, model = record.get("response_id") or row["timestamp"], record.get("model")
            used = [tokens(record["usage"], count) for count in _COUNTS]
            yield _usage(row, str(name), str(model or self._model), used)
        elif kind == "compacted":
            yield ha.Compaction("auto", logged=True)
        elif kind == "event_msg":
            yield from self._event(row, row["payload"])
        elif kind == "response_item":
            yield from self._response(row, row["payload"])
        elif kind not in _BOOKKEEPING:
            self._unknown(kind)

    def _event(self, row: Row, event: Row) -> Iterator[ha.Happening]:
        item = event.get("item", {})
        match event["type"], item.get("type"):
            case "item_completed", "UserMessage":
                yield from self._prompt(row, str(item["id"]), text_of(item["content"]))
            case "agent_message", _:  # older versions do not say when a turn is complete
                self._reply = str(event["message"]) * (event.get("phase") != "commentary")
            case "item_completed", "McpToolCall":
                tool, asked = f"{item['server']}.{item['tool']}", input_of(item.get("arguments"))
                output = flattened(item.get("result") or item.get("error"))
                yield ha.ToolFinished(item["id"], tool, "", asked=asked, output=output)
            case "user_message", _:
                yield from self._at_end()
                images = [{"type": "image"}] * len(
                    event.get("images") or event.get("local_images") or ()
                )
                text = text_of([{"text": event["message"]}, *images])
                yield from self._prompt(row, f"{row['timestamp']} {len(text)}", text)
            case "item_completed", "CommandExecution":
                yield self._command(row, event, item)
            case "item_completed", "FileChange" if item["status"] == "completed":
                kinds = {path: change["type"] for path, change in item["changes"].items()}
                moved = {c["move_path"] for c in item["changes"].values() if c.get("move_path")}
                changed = (*(path for path in kinds if kinds[path] != "delete"), *moved)
                deleted = tuple(path for path in kinds if kinds[path] == "delete")
                asked = flattened([[path, change] for path, change in item["changes"].items()])
                yield ha.ToolFinished(
                    item["id"], "apply_patch", "", changed=changed, deleted=deleted, asked=asked
                )
            case "task_complete" | "turn_aborted", _ if self._prompts:
                reply, self._reply = str(event.get("last_agent_message") or ""), ""
                yield ha.TurnEnded(reply, self._prompts[-1], event["type"] == "turn_aborted")
            case "token_count", _ if event.get("info") and not self._itemised:
                yield from self._counted(row, event["info"])
            case "thread_rolled_back", _:
                kept = max(0, len(self._prompts) - int(event["num_turns"]))
                self._prompts, abandoned = self._prompts[:kept], self._prompts[kept:]
                yield ha.Rewound(tuple(abandoned))

    def _counted(self, row: Row, info: Row) -> Iterator[ha.Happening]:
        """Only the running total includes a compaction's request. It is often repeated."""
        before, self._total = self._total, [tokens(info["total_token_usage"], n) for n in _COUNTS]
        used = [new - old for new, old in zip(self._total, before, strict=False)]
        if min(used, default=-1) < 0:
            used = [tokens(info["last_token_usage"], count) for count in _COUNTS]
        if any(used):
            yield _usage(row, str(row["timestamp"]), self._model, used)

    def _prompt(self, row: Row, ref: str, text: str) -> Iterator[ha.Happening]:
        self._prompts = [*self._prompts[-transcript.REMEMBERED_PROMPTS :], ref]
        turn = str(row["payload"].get("turn_id", ""))
        yield ha.Prompt(typed(text), id=turn, ref=ref, position=int(row.get("ordinal", 0)))

    def _command(self, row: Row, event: Row, item: Row) -> ha.ToolFinished:
        cwd = unquote(str(item["cwd"]).removeprefix("file://"))
        if item.get("exit_code") is None:  # it was declined, or never started
            return ha.ToolFinished(item["id"], "Bash", cwd, error=str(item["status"]))
        output = str(item.get("aggregated_output") or "")
        began = min(self._called_at, event.get("started_at_ms", float("inf")) / 1000)
        return ha.ToolFinished(
            item["id"],
            "Bash",
            cwd,
            tools.command_line(item["command"]),
            error=(output or f"Exit code {item['exit_code']}") if item["exit_code"] else "",
            output=output,
            exit_code=int(item["exit_code"]),
            ran=(began, seconds(row["timestamp"])) if began else None,
        )

    def _response(self, row: Row, item: Row) -> Iterator[ha.Happening]:
        if item["type"] == "message":
            self._said = text_of(item["content"]) * (item["role"] == "assistant")
        elif item["type"] in ("function_call", "custom_tool_call"):
            said, self._said = self._said, ""
            if said:
                yield ha.Remark(said)
            self._called_at, self._reply = seconds(row.get("timestamp")), ""
            server = str(item.get("namespace", ""))
            name = f"{server}.{item['name']}" if server.startswith("mcp") else item["name"]
            if name != "exec":  # a script, whose calls have records of their own
                remember(
                    self._calls,
                    item["call_id"],
                    (name, item.get("arguments") or item["input"]),
                )
        elif item["type"].endswith("_call_output") and item.get("call_id") in self._calls:
            tool, given = self._calls.pop(item["call_id"])
            call = ha.ToolFinished(item["call_id"], tool, posixpath.normpath(self._workdir or "/"))
            call = tools.from_response(call, given, text_of(item["output"]))
            if not (call.unfinished and "ordinal" in row):  # else its end will have a record
                yield call


def _usage(row: Row, response: str, model: str, used: list[int]) -> ha.Usage:
    tokens_in, cached, out = used
    return ha.Usage(response, model, tokens_in, cached, out, seconds(row.get("timestamp")))


def meta_of(path: str) -> Row:
    row = first_row(path)
    meta = row.get("payload")
    return meta if row.get("type") == "session_meta" and isinstance(meta, dict) else {}


def earlier_parts(path: str) -> list[tuple[str, int]]:
    """The files that a fork or a rewind goes on from, oldest first, with where each ends."""
    parts: list[tuple[str, int]] = []
    sessions = os.path.normpath(os.path.join(path, "../../../.."))
    with contextlib.suppress(*MALFORMED):  # a link that cannot be read leads nowhere
        while base := meta_of(path).get("history_base"):
            began = first_row(path).get("timestamp", "")
            pattern = f"*/*/*/rollout-*{glob.escape(base['thread_id'])}*.jsonl"
            older = {
                row.get("timestamp", ""): other
                for other in written_since(sessions, pattern, 0)
                if (row := first_row(other)).get("timestamp", "") < began
                and row.get("ordinal", 0) < base["end_ordinal_exclusive"]
            }
            if not older:
                break
            path = older[max(older)]
            parts.insert(0, (path, int(base["end_byte_offset"])))
    return parts
