"""Translates Claude Code's hooks for the engine, and the engine's answers back."""

import glob
import json
import os
import re
import time
from typing import Any

from focusa_wrap.context import happenings as ha
from focusa_wrap.engine.adapter import Answer, Hook, Lineage
from focusa_wrap.harness import hooks
from focusa_wrap.harness.claude import launch, messages, transcript
from focusa_wrap.harness.transcript import written_since


def _running_outputs(hook: Hook) -> str:
    """Where Claude Code sends a command's output while it runs."""
    folder = os.environ.get("CLAUDE_CODE_TMPDIR") or "/tmp"
    project = os.path.basename(os.path.dirname(hook.transcript))
    tasks = os.path.join(folder, f"claude-{os.getuid()}", project, hook.session, "tasks")
    return f"{glob.escape(tasks)}/b*.output"


class ClaudeAdapter(hooks.HookAdapter):
    reader = transcript.Transcript

    def __init__(self, interactive: bool, forking: bool) -> None:
        self._interactive = interactive
        self._forking = forking
        self._turn = ""  # the prompt id of the last hook
        self._cwd = ""
        self._trigger = "auto"
        self._plan: tuple[str, ha.PlanApproved] | None = None  # awaiting the user, and its turn
        self._handed_over = ""  # the session that ended by approving a plan

    def _translated(self, payload: dict[str, Any]) -> Hook | None:
        base = hooks.addressed(payload)._replace(forked=self._forking, continues=self._handed_over)
        if payload.get("agent_id"):
            return self._from_subagent(base, payload)
        hook = self._from_main(base, payload)
        self._turn, self._cwd = payload.get("prompt_id") or self._turn, base.cwd
        if hook and hook.moment == "end":
            self._forking = False
        return hook

    def _from_subagent(self, base: Hook, payload: dict[str, Any]) -> Hook | None:
        match payload["hook_event_name"]:
            case "SubagentStart" | "SessionStart":  # the second follows its own compaction
                return base._replace(moment="subagent")
            case "PreToolUse":
                return base._replace(moment="calling", request=hooks.requested(payload))
            case "PreCompact":
                return base._replace(moment="compacting")
            case "PostToolUse" | "PostToolUseFailure":
                # Its files are the session's. Its to-do list and its call ids are its own.
                call = self._call(payload, base.cwd)._replace(call="", effects=())
                return base._replace(moment="tool", happening=call, speaks=False)
        return None

    def _from_main(self, base: Hook, payload: dict[str, Any]) -> Hook | None:
        turn = str(payload.get("prompt_id", ""))
        match payload["hook_event_name"], payload.get("source"):
            case "SessionStart", "compact":
                asked = self._interactive and self._trigger == "manual"
                compaction = ha.Compaction(self._trigger, logged=False)
                return base._replace(moment="compacted", happening=compaction, prompt_follows=asked)
            case "SessionStart", source:
                return base._replace(resumed=source == "resume", forked=source == "fork")
            case "UserPromptSubmit", _:
                return self._prompt(base, str(payload["prompt"]), turn)
            case "PreToolUse", _:
                if payload["tool_name"] == "ExitPlanMode":
                    self._plan = (turn, messages.approved_plan(payload["tool_input"]))
                request = hooks.requested(payload)._replace(outputs=_running_outputs(base))
                return base._replace(moment="calling", request=request)
            case "PostToolUse" | "PostToolUseFailure", _:
                # The hook's cwd is where a command ended, not where it began.
                call = self._call(payload, self._cwd or base.cwd)
                self._plan = None if call.tool == "ExitPlanMode" else self._plan
                # The output of a command that failed cannot be replaced.
                replaceable = call if call.command and not (call.error or call.unfinished) else None
                return base._replace(moment="tool", happening=call, replaceable=replaceable)
            case "Stop", _:
                self._plan = None
                ended = ha.TurnEnded(str(payload.get("last_assistant_message") or ""))
                return base._replace(moment="stop", happening=ended)
            case "PreCompact", _:
                self._trigger = str(payload["trigger"])
                return base._replace(moment="compacting", echoed=self._trigger == "manual")
            case "SessionEnd", _:
                # "Yes, clear context" ends the session inside the plan's turn; /clear has its own.
                plan = self._plan[1] if self._plan and self._plan[0] == turn else None
                self._plan, self._handed_over = None, base.session if plan else ""
                return base._replace(moment="end", happening=plan)
        return None

    def _prompt(self, base: Hook, prompt: str, turn: str) -> Hook:
        said = hooks.said_in_turn(messages.typed(prompt), turn, self._turn)
        # A queued prompt can be taken back, and context sent with it would go too.
        base = base._replace(speaks=not said.queued, tools_over=bool(said.text) and not said.queued)
        return hooks.prompted(base, prompt, said)

    def _call(self, payload: dict[str, Any], cwd: str) -> ha.ToolFinished:
        call = messages.tool_call(
            str(payload["tool_use_id"]),
            str(payload["tool_name"]),
            payload["tool_input"],
            cwd,
            payload.get("tool_response"),
            "interrupted" if payload.get("is_interrupt") else str(payload.get("error") or ""),
        )
        now = time.time()
        return call._replace(
            ran=(now - payload.get("duration_ms", 0) / 1000, now) if call.command else None
        )

    def render(self, payload: dict[str, Any], answer: Answer) -> bytes:
        if payload["hook_event_name"] == "PreCompact" and answer.context:
            # Any valid answer joins the summariser's instructions as it is, braces and all.
            return json.dumps({"reason": answer.context}, ensure_ascii=False).encode()
        return super().render(payload, answer)

    def _replacing(self, payload: dict[str, Any], answer: Answer) -> dict[str, Any]:
        # With the path of its own copy, Claude Code would put its own preview around ours.
        kept = {k: v for k, v in payload["tool_response"].items() if "persistedOutput" not in k}
        return {"hookSpecificOutput": {"updatedToolOutput": kept | {"stdout": answer.preview}}}

    def forked_from(self, path: str) -> Lineage | None:
        return transcript.forked_from(path)

    def find(self, cwd: str, since: float) -> dict[str, str]:
        home = launch.settings_folder()
        folder = re.sub(r"[^a-zA-Z0-9]", "-", cwd)[:200]  # a longer name ends in a hash
        paths = written_since(home, f"projects/{folder}{'*' * (len(cwd) > 200)}/*.jsonl", since)
        return {os.path.basename(path).removesuffix(".jsonl"): path for path in paths}
