"""One set of names for the tools of every harness."""

import re

from focusa_wrap.context import shell_syntax

_ALIASES = {
    "read": "read_file read_many_files view_image notebookread",
    "grep": "grep_search search_file_content search",
    "find": "glob ls list_directory",
    "edit": "multiedit notebookedit replace apply_patch",
    "write": "write_file",
    "bash": "shell run_shell_command exec_command shell_command write_stdin bashoutput monitor"
    " killshell list_background_processes read_background_output",
    "web": "webfetch websearch web_fetch web_search google_web_search web__run webrun",
    "agent": "task invoke_agent spawn_agent subagent workflow",
}
COMMON = tuple(_ALIASES)
_COMMON_NAME = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}
# They only talk or keep notes, and a harness can hang without them.
_ALWAYS = """askuserquestion ask_user request_user_input request_user_input_async todowrite
write_todos update_plan update_topic taskcreate taskupdate tasklist taskget toolsearch tool_search
enterplanmode exitplanmode enter_plan_mode exit_plan_mode complete_task wait wait_agent
structuredoutput send_message_to_user_async"""
_LOOKERS = {
    "cat": "read",
    "nl": "read",
    "head": "read",
    "tail": "read",
    "wc": "read",
    "sed": "read",
}
_LOOKERS |= {"grep": "grep", "rg": "grep", "ls": "find", "find": "find", "pwd": "find"}
_SERVED = re.compile(r"mcp__(.+?)(?:__|\.)(.+)|mcp_([^_]+)_(.+)|mcp__(.+)", re.DOTALL)
_ACTS = re.compile(r"--pre|--hostname-bin|-(?:exec|ok|delete|fprint|fls)")


def common(name: str) -> str:
    """An MCP tool is `mcp:server:tool`. A name that only one harness has stays as it is."""
    name = name.strip().lower()
    if served := _SERVED.fullmatch(name):
        return ":".join(["mcp", *filter(None, served.groups())])
    name = name.removeprefix("collaboration").removeprefix("multi_agent_v1").lstrip("._")
    return _COMMON_NAME.get(name, name)


def is_ours(name: str) -> bool:
    """Under any harness's name for it, or the common one. Some leave out the `mcp`."""
    return common(name).startswith(("mcp:focusa:", "focusa.", "focusa_"))


def permits(declared: tuple[str, ...], name: str) -> bool:
    exempt = is_ours(name) or name in _ALWAYS.split()
    return exempt or any(f"{name}:".startswith(f"{allowed}:") for allowed in declared)


def only_looks(command: str) -> tuple[str, ...]:
    """The tools that a command stands in for, in a harness that reads through its shell."""
    try:
        simples = shell_syntax.parse(command)
    except shell_syntax.TooComplex:
        return ()
    for words, outputs, *_ in simples:
        prints = re.fullmatch(r"sed -n [\d,$]+p(?: [^-\s]\S*)*", " ".join(words))
        if outputs or not words or words[0] not in _LOOKERS or (words[0] == "sed" and not prints):
            return ()
        if any(_ACTS.match(word) or "$" in word.removesuffix("$p").rstrip("$") for word in words):
            return ()
    return tuple({_LOOKERS[simple.words[0]] for simple in simples})
