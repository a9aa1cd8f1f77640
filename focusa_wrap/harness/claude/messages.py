"""Reads Claude Code's prompts and tool calls, which have one shape in hooks and in transcripts."""

import os
import re
from collections.abc import Iterator
from typing import Any

from focusa_wrap.context import happenings as ha
from focusa_wrap.context.excerpts import between
from focusa_wrap.harness.claude import launch
from focusa_wrap.harness.hooks import focusa_command
from focusa_wrap.harness.transcript import flattened, input_of, saved_output

_MACHINE_MADE = re.compile(
    r"\s*(?:<(?:task-notification|local-command-\w+|command-name|bash-\w+|system-reminder"
    r"|teammate-message|agent-message|cross-session-message|channel|tick|user-prompt-submit-hook)\b"
    r"|Caveat: The messages below|This session is being continued from|Stop hook feedback:)"
)
_EDITOR_CONTEXT = re.compile(
    between(r"<ide_\w+>", r"</ide_\w+>") + "|" + between("<system-reminder>", "</system-reminder>")
)
_PASTE_TAG = re.compile(r"\n?\n?<(/?)pasted_content(?: id=\"\w*\")?>\n*")
_SLASH_COMMAND = re.compile(
    r"\s*<command-message>(?>.*?<command-name>)(.*?)</command-name>"
    r"(?:\s*<command-args>(.*)</command-args>)?",
    re.DOTALL,
)
_REJECTED = "The user doesn't want to proceed"
_FEEDBACK = re.compile(r"the user said:\n(.*?)(?:\n\nNote: The user's next message|\Z)", re.DOTALL)
_EXIT_CODE = re.compile(r"Exit code (-?\d{1,9})\n?")
_BOOKKEEPING = ("TodoWrite", "TaskCreate", "TaskUpdate", "AskUserQuestion", "ToolSearch")
_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


def typed(prompt: str) -> str:
    """The user's own message. Empty if the harness made it up, or it was meant for Focusa."""
    if slash := _SLASH_COMMAND.match(prompt):
        prompt = f"{slash[1]} {slash[2] or ''}"
    prompt = _EDITOR_CONTEXT.sub("", prompt)
    if _MACHINE_MADE.match(prompt) or focusa_command(prompt) is not None:
        return ""
    marks = {"": f"\n{ha.PASTE_OPENS}\n", "/": f"\n{ha.PASTE_CLOSES}\n"}
    return _PASTE_TAG.sub(lambda tag: marks[tag[1]], prompt).strip()


def plan_title(plan: str) -> str:
    heading = re.search(r"^#+ +(.+)", plan, re.MULTILINE)
    return heading[1] if heading else plan.strip().partition("\n")[0]


def tool_call(
    call_id: str, tool: str, given: dict[str, Any], cwd: str, result: Any, error: str
) -> ha.ToolFinished:
    asked = "" if tool == "Bash" else input_of(given)
    call = ha.ToolFinished(call_id, tool, cwd, asked=asked, output=_output(tool, result, error))
    result = result if isinstance(result, dict) else {}
    if error.startswith(_REJECTED):
        said = _FEEDBACK.search(error)
        what = "rejecting the plan" if tool == "ExitPlanMode" else f"rejecting a {tool} call"
        feedback = (ha.Prompt(said[1], "feedback", answers=what),) if said else ()
        return call._replace(error="rejected", output="", effects=feedback)
    if error:  # only a command that ran can have failed; the rest was refused or interrupted
        ran = _EXIT_CODE.match(error) if tool == "Bash" else None
        if not ran:
            return call._replace(error=error, asked=input_of(given))
        command, output = str(given.get("command", "")), error[ran.end() :]
        return call._replace(error=error, command=command, output=output, exit_code=int(ran[1]))
    path = str(given.get("file_path") or given.get("notebook_path") or "")
    if tool == "Bash":
        background = bool(result.get("backgroundTaskId"))
        call = call._replace(command=str(given["command"]), unfinished=background)
        whole = result.get("persistedOutputPath")
        return call._replace(saved=_saved(str(whole)), cut=True) if whole else call
    if tool in _EDITS:
        return call._replace(changed=(path,))
    if tool == "Read":
        return call._replace(read=(path,))
    return call._replace(effects=tuple(_effects(tool, given, result)))


def _output(tool: str, result: Any, error: str) -> str:
    if error or tool in _EDITS or tool in _BOOKKEEPING:
        return error
    if isinstance(result, dict):
        if tool == "Bash":
            return (
                ""
                if result.get("isImage")
                else str(result.get("stdout") or result.get("stderr") or "")
            )
        holder = result.get("file") or result
        result = holder.get("content") or holder.get("result") or result
    return flattened(result)


def _saved(path: str) -> ha.Saved | None:
    projects = os.path.join(launch.settings_folder(), "projects")
    return saved_output(path, projects) if "/tool-results/" in path else None


def _effects(
    tool: str, given: dict[str, Any], result: dict[str, Any]
) -> Iterator[ha.Prompt | ha.Step | ha.StepsListed | ha.PlanApproved]:
    if tool == "TodoWrite":
        todos = given["todos"][:100]
        yield ha.StepsListed(tuple(ha.Step("", str(t["content"]), str(t["status"])) for t in todos))
    elif tool == "TaskCreate":
        yield ha.Step(str(result.get("task", {}).get("id", "")), str(given["subject"]), "pending")
    elif tool == "TaskUpdate":
        yield ha.Step(*(str(given.get(key, "")) for key in ("taskId", "subject", "status")))
    elif tool == "ExitPlanMode":
        yield approved_plan(given | result)
    elif tool == "AskUserQuestion":
        for question, answer in result.get("answers", {}).items():
            notes = result.get("annotations", {}).get(question, {}).get("notes")
            yield ha.Prompt(f"{answer}\n{notes or ''}", "answer", answers=question)


def approved_plan(call: dict[str, Any]) -> ha.PlanApproved:
    path = call.get("planFilePath") or call.get("filePath") or ""
    return ha.PlanApproved(plan_title(str(call.get("plan") or "")), str(path))
