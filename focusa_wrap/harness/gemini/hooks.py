"""Translates Gemini CLI's hooks for the engine, and the engine's answers back.

Context given with a prompt stays in the history. A request in between, such as the one after a
compression in mid-turn, can only be added to as it goes out, and that is not remembered.
"""

import hashlib
import json
import re
from typing import Any

from focusa_wrap.context import happenings as ha
from focusa_wrap.context.block import HEADER
from focusa_wrap.context.excerpts import between
from focusa_wrap.context.preview import LEAST
from focusa_wrap.context.wording import CLOSES, OPENS
from focusa_wrap.engine.adapter import Answer, Hook
from focusa_wrap.harness import hooks
from focusa_wrap.harness.gemini import launch, shell, transcript
from focusa_wrap.harness.transcript import first_row, flattened, written_since

# Gemini escapes the angle brackets in context that it stores.
_OPENS, _CLOSES = "&lt;focusa&gt;", "&lt;/focusa&gt;"
_STORED = re.compile(between(_OPENS, _CLOSES))


class GeminiAdapter(hooks.HookAdapter):
    reader = transcript.Transcript

    def __init__(self, tools_allowed: bool = False) -> None:
        self._tools_allowed = tools_allowed
        self._resumed = self._in_subagent = False
        self._prompt = ""
        self._agent = "generalist"  # no hook says which is speaking, so it is the last one invoked

    def _translated(self, payload: dict[str, Any]) -> Hook | None:
        base = hooks.addressed(payload)._replace(resumed=self._resumed)
        match payload["hook_event_name"]:
            case "SessionStart":
                self._resumed = payload.get("source") == "resume"
                # On resume it names a new, empty transcript, and later hooks the real one.
                return None if self._resumed else base._replace(resumed=False, speaks=False)
            case "BeforeAgent":
                self._prompt = str(payload["prompt"])
                return hooks.prompted(base, self._prompt, ha.Prompt(transcript.typed(self._prompt)))
            case "BeforeModel":
                self._in_subagent = not self._is_main(payload)
                if self._in_subagent:
                    return base._replace(moment="subagent", agent=self._agent)
                return base._replace(moment="request", tools_over=True)
            case "BeforeTool":
                if payload["tool_name"] == "invoke_agent" and not self._in_subagent:
                    self._agent = str(payload["tool_input"].get("agent_name") or self._agent)
                agent = self._agent * self._in_subagent
                return base._replace(
                    moment="calling", agent=agent, request=hooks.requested(payload)
                )
            # A sub-agent may lack the tool that a replacement calls.
            case "AfterTool" if self._tools_allowed and not self._in_subagent:
                call = ha.ToolFinished("", shell.TOOL, base.cwd)
                framed = flattened(payload["tool_response"]["llmContent"])
                call = shell.finished(call, payload["tool_input"], framed)
                wanted = len(call.output) > LEAST // 4 and not payload["tool_response"].get("error")
                return (
                    base._replace(moment="tool", speaks=False, replaceable=call, through_tool=True)
                    if wanted
                    else None
                )
            case "AfterAgent":
                ended = ha.TurnEnded(str(payload.get("prompt_response") or ""))
                return base._replace(moment="stop", happening=ended)
        return None

    def _replacing(self, payload: dict[str, Any], answer: Answer) -> dict[str, Any]:
        call = {"name": "mcp_focusa_rehydrate", "args": {"id": answer.handle, "preview": True}}
        return {hooks.SPECIFIC: {"tailToolCallRequest": call}}

    def _refusing(self, payload: dict[str, Any], reason: str) -> dict[str, Any]:
        return {"decision": "deny", "reason": reason}

    def _is_main(self, payload: dict[str, Any]) -> bool:
        """A sub-agent's request has the same session id, but not the user's prompt."""
        signs = ("<session_context>", self._prompt[:200])
        return any(text.startswith(signs) for text in _texts(payload["llm_request"]["messages"]))

    def render(self, payload: dict[str, Any], answer: Answer) -> bytes:
        if payload["hook_event_name"] != "BeforeModel":
            return super().render(payload, answer)
        sent = payload["llm_request"]["messages"]
        if not self._is_main(payload):  # with its task, so that every request starts alike
            task = [m | {"content": f"{m['content']}\n\n{answer.context}"} for m in sent[:1]]
            messages = task + sent[1:] if answer.context else sent
        else:
            messages = _tidied(sent, superseded=HEADER in answer.context)
            messages += [{"role": "user", "content": answer.context}] * bool(answer.context)
        if messages == sent:
            return b""
        changed = {"hookEventName": "BeforeModel", "llm_request": {"messages": messages}}
        return json.dumps({"hookSpecificOutput": changed}).encode()

    def find(self, cwd: str, since: float) -> dict[str, str]:
        paths = written_since(launch.settings_folder(), "tmp/*/chats/session-*.jsonl", since)
        headers = ((first_row(path), path) for path in paths)
        project = hashlib.sha256(cwd.encode()).hexdigest()
        return {
            row["sessionId"]: path for row, path in headers if row.get("projectHash") == project
        }


def _texts(messages: Any) -> list[str]:
    """The answer is made from them, so their shape is checked before the hook is acted on."""
    texts = [message["content"] for message in messages]
    if not isinstance(messages, list) or not all(isinstance(text, str) for text in texts):
        raise TypeError("a request's messages are not a list of texts")
    return texts


def _tidied(messages: list[dict[str, str]], superseded: bool) -> list[dict[str, str]]:
    """Without what a newer block has replaced, and with the user's own angle brackets back.

    A compression keeps the latest turns, and with them the block that the last one brought.
    """

    def tidy(stored: re.Match[str]) -> str:
        nonlocal superseded
        if superseded:
            return ""
        escaped = stored[0][len(_OPENS) : -len(_CLOSES)]
        superseded = HEADER in escaped
        body = escaped.replace("&lt;", "<").replace("&gt;", ">")
        return stored[0] if body == escaped else f"{OPENS}{body}{CLOSES}"

    newest_first = [m | {"content": _STORED.sub(tidy, m["content"])} for m in reversed(messages)]
    return newest_first[::-1]
