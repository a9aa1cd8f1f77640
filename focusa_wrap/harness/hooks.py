"""What the hooks of Claude Code, Codex and Gemini CLI have in common."""

import json
import os
import re
from typing import Any

from focusa_wrap.context import tool_names
from focusa_wrap.context.happenings import Prompt, ToolRequested
from focusa_wrap.engine.adapter import Answer, Hook, Lineage
from focusa_wrap.harness import launch
from focusa_wrap.harness.transcript import Transcript
from focusa_wrap.harness.vetting import vetted

SPECIFIC = "hookSpecificOutput"
_PATH_FIELDS = (
    "file_path notebook_path path paths dir_path include include_pattern glob source destination"
)
_CHANGES = re.compile(r"mcp:[^:]*:.*(?:write|edit|create|delete|move|rename|replace|patch)")
_OURS = re.compile(r"\s*/focusa(?::focusa)?(?:\s+(.*))?", re.DOTALL)


def focusa_command(prompt: str) -> str | None:
    ours = _OURS.fullmatch(prompt)
    return (ours[1] or "") if ours else None


def addressed(payload: dict[str, Any]) -> Hook:
    names = (payload["session_id"], payload.get("transcript_path") or "", payload["cwd"])
    session, path, cwd = (str(name).replace("\0", "") for name in names)  # each goes into paths
    agent = str(payload.get("agent_type") or "default") if payload.get("agent_id") else ""
    return Hook("start", session, path, cwd, agent=agent)


def requested(payload: dict[str, Any]) -> ToolRequested:
    """What can be told of a call from the fields that every harness names alike."""
    name, given = tool_names.common(str(payload["tool_name"])), payload.get("tool_input")
    given = given if isinstance(given, dict) else {}
    call = ToolRequested(str(payload.get("tool_use_id") or ""), (name,), str(payload["cwd"]))
    if name == "bash":
        cwd = os.path.join(call.cwd, str(given.get("dir_path") or given.get("workdir") or ""))
        return call._replace(cwd=cwd, command=str(given.get("command") or given.get("chars") or ""))
    lists = (
        value if isinstance(value, list) else [value]
        for value in map(given.get, _PATH_FIELDS.split())
    )
    paths = tuple(path for values in lists for path in values if isinstance(path, str))
    if name in ("edit", "write") or _CHANGES.match(name):
        return call._replace(changed=paths)
    return call._replace(read=paths * (name != "find"))


def prompted(base: Hook, sent: str, said: Prompt) -> Hook:
    """`sent` is the prompt as the harness gave it, which may be meant for Focusa."""
    command = focusa_command(sent)
    if command is not None:
        return base._replace(moment="command", command=command)
    return base._replace(moment="prompt", happening=said)


def said_in_turn(text: str, turn: str, running_turn: str) -> Prompt:
    """A prompt typed while the agent is busy carries the running turn's id."""
    queued = turn == running_turn != ""
    return Prompt(text, id="" if queued else turn, queued=queued)


class HookAdapter:
    keeps = 0
    reader: type[Transcript] = Transcript

    def hear(self, payload: dict[str, Any]) -> Hook | None:
        hook = self._translated(payload)
        return hook and vetted(hook)

    def _translated(self, payload: dict[str, Any]) -> Hook | None:
        raise NotImplementedError

    def render(self, payload: dict[str, Any], answer: Answer) -> bytes:
        reply: dict[str, Any] = json.loads(launch.notice(answer.notice)) if answer.notice else {}
        if answer.preview:
            reply |= self._replacing(payload, answer)
        if answer.context:
            reply.setdefault(SPECIFIC, {})["additionalContext"] = answer.context
        if SPECIFIC in reply:
            reply[SPECIFIC]["hookEventName"] = payload["hook_event_name"]
        if answer.refusal:
            reply |= self._refusing(payload, answer.refusal)
        if answer.output:
            reply |= {"decision": "block", "reason": answer.output}
        return json.dumps(reply).encode() if reply else b""

    def _replacing(self, payload: dict[str, Any], answer: Answer) -> dict[str, Any]:
        """The part of an answer that puts a preview in the place of a tool's output."""
        raise NotImplementedError

    def _refusing(self, payload: dict[str, Any], reason: str) -> dict[str, Any]:
        verdict = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {SPECIFIC: {"hookEventName": payload["hook_event_name"], **verdict}}

    def transcript(self, path: str, offset: int) -> Transcript:
        return self.reader(path, offset)

    def forked_from(self, path: str) -> Lineage | None:
        return None

    def find(self, cwd: str, since: float) -> dict[str, str]:
        return {}
