"""Reads a Gemini CLI chat record, the only place where a compression shows."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from focusa_wrap.context import happenings as ha
from focusa_wrap.context.excerpts import between
from focusa_wrap.harness import transcript
from focusa_wrap.harness.gemini import shell
from focusa_wrap.harness.jsonl import Row
from focusa_wrap.harness.transcript import input_of, seconds, text_of, tokens

_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_ADDED = re.compile(
    between("<hook_context>", "</hook_context>") + "|--- Content from referenced files ---(?s:.*)"
)
_MACHINE_MADE = ("<session_context>", "<state_snapshot>", "System: ", "I ran the following shell")


def typed(prompt: str) -> str:
    return "" if prompt.startswith(_MACHINE_MADE) else _ADDED.sub("", prompt).strip()


class Transcript(transcript.Transcript):
    def __init__(self, path: str, offset: int = 0) -> None:
        super().__init__(path, offset)
        self._prompts: list[tuple[str, str, set[str]]] = []  # id, text, the ids of its copies
        self._held: ha.Prompt | None = None  # a summary looks like a prompt until the next row
        self._copying = False  # the history that a compression keeps is written out again
        self._cancelled = False
        self._reply = ""
        self._seen: dict[str, bool] = {}

    def _row(self, row: Row) -> Iterator[ha.Happening]:
        if row.get("type") == "gemini" and text_of(row["content"]) == _AFTER_SUMMARY:
            self._held = None
            if not self._known(str(row["id"])):
                self._copying = True
                yield ha.Compaction("auto", logged=True)
            return
        yield from self._release()
        self.session = str(row.get("sessionId") or self.session)
        if "type" in row:
            yield from self._message(row)
            return
        self._copying = False
        if self._cancelled and ("$rewindTo" in row or "removeIds" in row.get("$patch", ())):
            self._cancelled = False
            yield ha.Forgotten()  # Gemini drops a cancelled turn, but the user did say it
        elif "$rewindTo" in row:
            yield from self._rewound(row["$rewindTo"])
        for message in row.get("$set", row).get("messages", ()):  # older versions write them all
            if message["id"] not in self._seen:
                yield from self._sound(message)

    def _at_end(self) -> Iterator[ha.Happening]:
        yield from self._release()
        yield from self._end_turn()

    def _end_turn(self) -> Iterator[ha.Happening]:
        reply, self._reply = self._reply, ""
        if reply and self._prompts:
            yield ha.TurnEnded(reply, self._prompts[-1][0])

    def _release(self) -> Iterator[ha.Happening]:
        prompt, self._held = self._held, None
        if prompt:
            yield from self._end_turn()
            kept = self._prompts[-transcript.REMEMBERED_PROMPTS :]
            self._prompts = [*kept, (prompt.ref, prompt.text, {prompt.ref})]
            yield prompt

    def _known(self, message_id: str) -> bool:
        """Gemini writes a message again when it changes, and all of them if it lost the file."""
        known = message_id in self._seen
        transcript.remember(self._seen, message_id, True, 10 * transcript.REMEMBERED_PROMPTS)
        return known

    def _message(self, row: Row) -> Iterator[ha.Happening]:
        kind, message_id = row["type"], str(row["id"])
        text = text_of(row.get("displayContent") or row.get("content"))
        known = self._known(message_id)
        self._cancelled = kind == "info" and text == "Request cancelled." and not known
        last = self._prompts[-1][0] if self._prompts else ""
        words = typed(text) if kind == "user" else ""
        if self._copying:
            for _, said, ids in self._prompts:
                ids.update([message_id] * (said == words))
        elif kind == "user":
            self._held = ha.Prompt(words, ref=message_id) if words and not known else None
        elif kind == "gemini":
            if used := row.get("tokens"):
                yield ha.Usage(
                    message_id,
                    str(row.get("model", "")),
                    tokens(used, "input", "tool"),
                    tokens(used, "cached"),
                    tokens(used, "output", "thoughts"),
                    seconds(row.get("timestamp")),
                )
            if text and row.get("toolCalls") and not self._known(f"{message_id} remark"):
                yield ha.Remark(text)
            for call in row.get("toolCalls", ()):
                if call["status"] in ("success", "error", "cancelled"):
                    yield self._call(call, seconds(row.get("timestamp")))
            # Whether a reply is the turn's last shows only in the hook, or in what follows it.
            self._reply = "" if row.get("toolCalls") else text
        elif self._cancelled and last:
            yield ha.TurnEnded("", last, interrupted=True)
        elif kind not in ("info", "warning", "error"):
            self._unknown(kind)

    def _rewound(self, message_id: str) -> Iterator[ha.Happening]:
        index = next((i for i, (*_, ids) in enumerate(self._prompts) if message_id in ids), None)
        if index is not None:
            self._prompts, abandoned = self._prompts[:index], self._prompts[index:]
            yield ha.Rewound(tuple(ref for ref, *_ in abandoned))

    def _call(self, row: Row, asked_at: float) -> ha.ToolFinished:
        tool, given = str(row["name"]), row.get("args") or {}
        response = (row.get("result") or [{}])[0].get("functionResponse", {}).get("response", {})
        output = str(response.get("output") or response.get("error") or "")
        cwd = posixpath.join(self.cwd, str(given.get("dir_path") or given.get("directory") or ""))
        call = ha.ToolFinished(str(row["id"]), tool, cwd, asked=input_of(given), output=output)
        ran = (asked_at, seconds(row.get("timestamp"))) if asked_at else None
        path = str(given.get("file_path") or given.get("absolute_path") or "")
        if tool == shell.TOOL:
            command = shell.finished(call._replace(ran=ran), given, output)
            if command.exit_code or row["status"] == "success":
                return command
        if row["status"] != "success":
            return call._replace(error=str(row["status"]))
        if tool in ("write_file", "replace"):
            return call._replace(changed=(path,), output="")
        if tool == "read_file":
            return call._replace(read=(path,))
        if tool == "invoke_agent":  # its own calls are in another file, so look for what changed
            return call._replace(ran=ran)
        return call._replace(effects=tuple(_effects(tool, given, output)))


def _effects(
    tool: str, given: dict[str, Any], output: str
) -> Iterator[ha.Prompt | ha.StepsListed | ha.PlanApproved]:
    if tool == "write_todos":
        todos = (todo for todo in given["todos"][:100] if todo["status"] != "cancelled")
        yield ha.StepsListed(
            tuple(ha.Step("", str(t["description"]), str(t["status"])) for t in todos)
        )
    elif tool == "ask_user" and output.startswith('{"answers"'):
        for index, answer in json.loads(output)["answers"].items():
            yield ha.Prompt(
                str(answer), "answer", answers=given["questions"][int(index)]["question"]
            )
    elif tool == "exit_plan_mode" and (path := re.search(r"plan is stored at: (.*)", output)):
        yield ha.PlanApproved(posixpath.basename(path[1]).removesuffix(".md"), path[1])
    elif tool == "exit_plan_mode" and (said := re.search(r"User feedback: (.*)", output)):
        yield ha.Prompt(said[1], "feedback", answers="rejecting the plan")
