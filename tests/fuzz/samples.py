"""Valid hooks and transcript rows, with every field that an adapter reads."""

import json
from pathlib import Path

FIXTURES = Path(__file__).parents[2] / "fixtures"
AT = "2027-01-01T10:00:00Z"
RULE = "Add CSV export. Never use floats."
LAST_WORDS = "Now rename the ledger."
PATCH = "*** Begin Patch\n*** Update File: a.py\n+x\n*** End Patch"
_CLAUDE_CALLS = [
    ("Bash", {"command": "cat a > b"}, {"stdout": "ok\n" * 9000}),
    ("Bash", {"command": "make"}, {"stdout": "ok", "persistedOutputPath": "/x/tool-results/a"}),
    ("Edit", {"file_path": "a.py"}, {}),
    ("Read", {"file_path": "a.py", "offset": 3}, {"file": {"content": "x"}}),
    ("TodoWrite", {"todos": [{"content": "Lex", "status": "pending"}]}, {}),
    ("TaskCreate", {"subject": "Parse"}, {"task": {"id": "1"}}),
    ("TaskUpdate", {"taskId": "1", "status": "completed"}, {}),
    ("ExitPlanMode", {"plan": "# Plan", "planFilePath": "/p.md"}, {}),
    ("AskUserQuestion", {}, {"answers": {"Which?": "Both"}, "annotations": {}}),
]


def _tool_hooks(before, after, calls):
    for number, (tool, given, result) in enumerate(calls):
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"call{number}"}
        yield before, call
        yield after, call | {"tool_response": result, "duration_ms": 5}


_FAILED = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": "f"}
_REQUEST = {"llm_request": {"messages": [{"role": "user", "content": RULE}]}}
HOOKS = {
    "claude": [
        ("SessionStart", {"source": "startup"}),
        ("UserPromptSubmit", {"prompt": RULE, "prompt_id": "p1"}),
        *_tool_hooks("PreToolUse", "PostToolUse", _CLAUDE_CALLS),
        ("PostToolUseFailure", _FAILED | {"error": "Exit code 1\nFAILED a", "is_interrupt": False}),
        ("SubagentStart", {"agent_id": "a", "agent_type": "Explore"}),
        ("Stop", {"last_assistant_message": "I changed a.py, and the tests pass."}),
        ("UserPromptSubmit", {"prompt": "/focusa add rule no pushing", "prompt_id": "p2"}),
        ("PreCompact", {"trigger": "auto"}),
        ("SessionStart", {"source": "compact"}),
    ],
    "codex": [
        ("SessionStart", {"source": "startup"}),
        ("UserPromptSubmit", {"prompt": RULE, "turn_id": "p1"}),
        *_tool_hooks(
            "PreToolUse",
            "PostToolUse",
            [("Bash", {"command": "cat a"}, "x\n" * 9000), ("apply_patch", {"command": PATCH}, "")],
        ),
        ("Stop", {"last_assistant_message": "Done."}),
        ("SessionStart", {"source": "compact"}),
    ],
    "gemini": [
        ("SessionStart", {"source": "startup"}),
        ("BeforeAgent", {"prompt": RULE}),
        ("BeforeModel", _REQUEST),
        *_tool_hooks(
            "BeforeTool",
            "AfterTool",
            [
                (
                    "run_shell_command",
                    {"command": "ls", "dir_path": "a"},
                    {"llmContent": "x\n" * 9000},
                )
            ],
        ),
        ("BeforeTool", {"tool_name": "invoke_agent", "tool_input": {"agent_name": "a"}}),
        ("BeforeModel", {"llm_request": {"messages": [{"role": "user", "content": "Look."}]}}),
        ("AfterAgent", {"prompt_response": "Done."}),
    ],
}


def _fixture(name):
    return [json.loads(line) for line in (FIXTURES / name).read_text().splitlines()]


def _claude_rows():
    yield from _fixture("claude-session.jsonl")
    for number, (tool, given, result) in enumerate(_CLAUDE_CALLS[1:]):
        use = {"type": "tool_use", "id": f"call{number}", "name": tool, "input": given}
        usage = {"input_tokens": 5, "cache_read_input_tokens": 2, "output_tokens": 1}
        message = {"id": f"m{number}", "model": "m", "content": [use], "usage": usage}
        yield {"type": "assistant", "timestamp": AT, "message": message}
        outcome = {"type": "tool_result", "tool_use_id": use["id"], "content": "ok"}
        yield {"type": "user", "message": {"content": [outcome]}, "toolUseResult": result}
    yield {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And tests."}}


def _codex_row(kind, **payload):
    return {"timestamp": AT, "ordinal": 3, "type": kind, "payload": payload}


def _codex_rows():
    base = {"thread_id": "earlier", "end_ordinal_exclusive": 2, "end_byte_offset": 9}
    yield _codex_row("session_meta", id="s", cwd="/w", history_base=base)
    yield from _fixture("codex-old.jsonl")[1:]
    counts = {"input_tokens": 5, "cached_input_tokens": 2, "output_tokens": 1}
    info = {"total_token_usage": counts, "last_token_usage": counts}
    yield _codex_row("turn_context", cwd="/w", model="m")
    yield _codex_row("event_msg", type="token_count", info=info)
    yield _codex_row("token_usage_record", response_id="r", usage=counts)
    items = {
        "UserMessage": {"content": [{"type": "text", "text": "Go on."}]},
        "McpToolCall": {"server": "s", "tool": "t", "arguments": {"a": 1}, "result": "ok"},
        "CommandExecution": {"cwd": "file:///w", "command": ["ls", "a"], "exit_code": 1},
        "FileChange": {"status": "completed", "changes": {"a": {"type": "x", "move_path": "b"}}},
    }
    for kind, item in items.items():
        item = item | {"type": kind, "id": kind}
        yield _codex_row("event_msg", type="item_completed", item=item, started_at_ms=5)
    yield _codex_row("event_msg", type="task_complete", last_agent_message="Done.")
    yield _codex_row("compacted")


def _gemini_rows():
    old = json.loads((FIXTURES / "gemini-old.json").read_text())
    yield {"sessionId": "s", "projectHash": "0"}
    yield from old["messages"]
    response = {"functionResponse": {"response": {"output": '{"answers": {"0": "Both"}}'}}}
    asked = {"id": "q", "name": "ask_user", "status": "success", "result": [response]}
    calls = [asked | {"args": {"questions": [{"question": "Which?"}]}}]
    row = {"id": "6", "type": "gemini", "content": "", "timestamp": AT, "model": "m"}
    yield row | {"toolCalls": calls, "tokens": {"input": 5, "output": 1}}
    yield {"$rewindTo": "4"}
    yield {"$set": {"messages": old["messages"][:1]}}


TRANSCRIPTS = {
    "claude": list(_claude_rows()),
    "codex": list(_codex_rows()),
    "gemini": list(_gemini_rows()),
    "pi": _fixture("pi-session.jsonl"),
}
LAST_ROWS = {
    "claude": {"type": "user", "uuid": "last", "message": {"content": LAST_WORDS}},
    "codex": _codex_row("event_msg", type="user_message", message=LAST_WORDS),
    "gemini": {"id": "last", "type": "user", "content": LAST_WORDS},
    "pi": {"type": "message", "id": "last", "message": {"role": "user", "content": LAST_WORDS}},
}
