"""Translates Codex's hooks for the engine. Most of them only say that the transcript has grown."""

from typing import Any

from focusa_wrap.context import happenings as ha
from focusa_wrap.context import tool_names
from focusa_wrap.engine.adapter import Answer, Hook, Lineage
from focusa_wrap.harness import hooks
from focusa_wrap.harness.codex import launch, tools, transcript
from focusa_wrap.harness.transcript import flattened, input_of, written_since


class CodexAdapter(hooks.HookAdapter):
    keeps = 60_000  # bytes of user messages that survive its compaction: 80 KB or more were seen
    reader = transcript.Transcript

    def __init__(self) -> None:
        self._turn = ""

    def _translated(self, payload: dict[str, Any]) -> Hook | None:
        base, event = hooks.addressed(payload), payload["hook_event_name"]
        if event == "PreToolUse":
            own = "" if base.agent else base.transcript
            return base._replace(moment="calling", transcript=own, request=_requested(payload))
        if payload.get("agent_id"):
            base = base._replace(transcript="")  # that is the sub-agent's own
            if event == "PostToolUse":
                return base._replace(moment="tool", happening=_call(payload), speaks=False)
            return base._replace(moment="subagent") if event.endswith("Start") else None
        unrecorded = not base.transcript  # as with --ephemeral
        match event, payload.get("source"):
            case "SessionStart", "compact":
                compaction = ha.Compaction("auto", logged=True) if unrecorded else None
                return base._replace(moment="compacted", happening=compaction)
            case "SessionStart", source:
                return base._replace(resumed=source == "resume", forked=source == "fork")
            case "UserPromptSubmit", _:
                return self._prompt(base, str(payload["prompt"]), str(payload.get("turn_id", "")))
            case "PostToolUse", _:
                call, name = _call(payload), str(payload.get("tool_use_id", ""))
                base = base._replace(finished=name)
                if unrecorded:
                    return base._replace(moment="tool", happening=call)
                # What a script of code mode gets cannot be replaced.
                direct = call.command and not name.startswith("exec-")
                named = call._replace(call=name, output="")
                return base._replace(moment="tool", replaceable=named if direct else None)
            case "Stop", _:
                ended = ha.TurnEnded(str(payload.get("last_assistant_message") or ""))
                return base._replace(moment="stop", happening=ended)
        return None

    def _prompt(self, base: Hook, prompt: str, turn: str) -> Hook:
        said = hooks.said_in_turn(transcript.typed(prompt), turn, self._turn)
        hook = hooks.prompted(base, prompt, said)
        if hook.moment == "prompt":
            self._turn = turn
        return hook

    def _replacing(self, payload: dict[str, Any], answer: Answer) -> dict[str, Any]:
        return {"continue": False, "stopReason": answer.preview}

    def forked_from(self, path: str) -> Lineage | None:
        return Lineage(str(transcript.meta_of(path).get("forked_from_id") or ""), 0)

    def find(self, cwd: str, since: float) -> dict[str, str]:
        paths = written_since(launch.settings_folder(), "sessions/*/*/*/rollout-*.jsonl", since)
        metas = ((transcript.meta_of(path), path) for path in paths)
        return {
            m["id"]: path
            for m, path in metas
            if m.get("cwd") == cwd and "parent_thread_id" not in m
        }


def _requested(payload: dict[str, Any]) -> ha.ToolRequested:
    request = hooks.requested(payload)
    if payload["tool_name"] != "apply_patch":
        return request._replace(stands_for=tool_names.only_looks(request.command))
    text = str(payload["tool_input"]["command"])
    patch = tools.patch(ha.ToolFinished("", "", request.cwd), text)
    adds, alters = "*** Add File" in text, "*** Update File" in text or "*** Delete File" in text
    names = ("edit",) * (alters or not adds) + ("write",) * adds
    return request._replace(names=names, changed=patch.changed + patch.deleted)


def _call(payload: dict[str, Any]) -> ha.ToolFinished:
    call = ha.ToolFinished("", str(payload["tool_name"]), str(payload["cwd"]))
    call = call._replace(output=flattened(payload.get("tool_response")))
    if call.tool == "apply_patch":
        return tools.patch(call, str(payload["tool_input"]["command"]))
    if call.tool == "Bash":  # the hook does not say how it ended
        return call._replace(command=str(payload["tool_input"]["command"]), unfinished=True)
    return call._replace(asked=input_of(payload["tool_input"]))
