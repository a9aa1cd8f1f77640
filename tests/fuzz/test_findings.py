"""What fuzzing has found, each in its smallest form."""

import json

import pytest

from focusa_wrap.context import shell, tool_names
from focusa_wrap.engine.adapter import Answer
from focusa_wrap.harness.claude.transcript import forked_from
from focusa_wrap.harness.gemini.hooks import GeminiAdapter
from focusa_wrap.proxy import dialects
from focusa_wrap.proxy.exchange import reply_in
from focusa_wrap.proxy.history import History
from tests.fuzz import samples
from tests.fuzz.stores import assert_readable, imported
from tests.fuzz.test_harnesses import AnySession
from tests.fuzz.test_proxy import CHAT, EVENTS, MESSAGES, exchanged
from tests.fuzz.test_settings import level_or_error
from tests.fuzz.test_shell import refusal
from tests.fuzz.test_terminal import followed
from tests.rig.session import perform

HALF = "\ud83d"
ITEM = {"type": "CommandExecution", "id": "c", "cwd": "/w", "command": "ls", "exit_code": 0}
ROWS = {
    "half a character in an id": {"item": {"type": "UserMessage", "id": HALF, "content": "Hi."}},
    "an infinite exit code": {"item": ITEM | {"exit_code": float("inf")}},
    "a number for a path": {
        "item": {"type": "FileChange", "id": "c", "status": "completed"}
        | {"changes": {"a": {"type": "update", "move_path": 1.5}}}
    },
    "a huge count": {
        "type": "token_count",
        "info": {"total_token_usage": {}}
        | {"last_token_usage": {"input_tokens": 10**400, "output_tokens": 1}},
    },
}


def import_rows(project, *rows):
    path = project / "rows.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return imported(project, path)


@pytest.mark.parametrize("event", ROWS.values(), ids=ROWS)
def test_one_odd_row_spoils_neither_an_import_nor_a_later_read(project, event):
    row = {"type": "event_msg", "timestamp": samples.AT}
    row["payload"] = {"type": "item_completed"} | event
    import_rows(project, samples.LAST_ROWS["codex"], row)
    assert samples.LAST_WORDS in str(perform(project, "context"))
    assert_readable(project)


@pytest.mark.parametrize("meta", [1.5, {"id": "s", "cwd": HALF, "history_base": {"a": 1}}])
def test_a_rollout_with_a_spoilt_header_is_imported(project, meta):
    header = {"type": "session_meta", "payload": meta}
    assert import_rows(project, header, samples.LAST_ROWS["codex"])["turns"] == 1


def test_a_forks_origin_is_found_past_a_spoilt_row(project):
    rows = [{"type": "assistant", "message": []}, {"requestSessionId": "parent"}]
    (project / "fork.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert forked_from(str(project / "fork.jsonl")).session == "parent"


def test_a_rule_with_no_break_spaces_is_found_and_can_be_dropped(session):
    session.turn("Fix the sum.\xa0Never\xa0use\xa0floats.")
    assert session.texts("constraints") == ["Never use floats."]
    session.slash("drop c1")
    assert session.compact().count("floats") == 1  # among what no longer applies


def test_a_bad_timestamp_does_not_cost_its_row(project):
    message = {"content": "Done.", "usage": {"output_tokens": 1}}
    reply = {"type": "assistant", "timestamp": "noon", "message": message}
    assert import_rows(project, samples.LAST_ROWS["claude"], reply)["skipped"] == {}


@pytest.mark.parametrize("fields", [{"transcript_path": "/"}, {"prompt_id": HALF}])
def test_a_prompt_is_kept_though_its_hook_has_an_unusable_name(session, fields):
    session.hook("UserPromptSubmit", prompt=samples.RULE, **fields)
    assert samples.RULE in str(session.do("context"))


def test_half_a_character_in_the_folder_does_not_lift_the_guard(session):
    session.slash("add rule no pushing --deny-command 'git push'")
    call = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
    assert b"deny" in session.engine.answer(session.payload("PreToolUse", cwd=f"/{HALF}", **call))


def test_a_nul_in_a_transcripts_path_does_not_break_the_watch_on_a_call(session):
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": "c"}
    session.hook("PreToolUse", transcript_path="/a\0/b", **call)
    session.engine.idle()
    assert session.troubles == []


def test_a_gemini_request_without_a_list_of_messages_is_answered(project):
    session = AnySession(project, "gemini")
    assert session.hook("BeforeModel", llm_request={"messages": ""}) == ""
    assert "not a list of texts" in session.troubles[0]
    session.close()


def test_a_request_with_half_a_character_is_followed():
    text = f"{HALF} 🙂 \\ud83d"
    body = json.dumps({"messages": [{"role": "user", "content": text}]}).encode()
    history = History(dialects.of_path(CHAT), CHAT, {}, body, "/p")
    assert (history.message(0).text, history.body) == (text.replace(HALF, "\ufffd"), body)


def test_gemini_gets_the_users_brackets_back_in_a_stored_block():
    stored = "<session_context> &lt;focusa&gt;a &lt; b&lt;/focusa&gt;"
    request = {"hook_event_name": "BeforeModel", "llm_request": {"messages": [{"content": stored}]}}
    assert b"<focusa>a < b</focusa>" in GeminiAdapter().render(request, Answer())


def test_a_broken_event_does_not_hide_the_rest_of_a_stream():
    stream = f"data: {{broken\n\ndata: {json.dumps(EVENTS[CHAT][0])}\n\n".encode()
    assert reply_in(dialects.of_path(CHAT), stream).text == "Done."


def test_a_reply_with_a_count_in_words_leaves_the_store_readable(project):
    body = json.dumps({"messages": MESSAGES[CHAT]}).encode()
    reply = json.dumps(EVENTS[CHAT][0] | {"usage": {"completion_tokens": "few"}}).encode()
    assert exchanged(str(project), CHAT, body, [reply]) == (body, [])
    assert_readable(project)


def test_keys_after_a_broken_sequence_are_followed():
    assert followed(["ab\x1b[é\x7f\x7fc".encode()])[0] == "ac"


@pytest.mark.parametrize("front", ['a: "\\U99999999"', 'a: "\\U00110000"'])
def test_an_escape_out_of_range_is_an_error_in_the_focus(project, front):
    assert "out of range" in level_or_error(project, f"---\n{front}\n---")


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("(cd app && touch a); touch b", ["/p/app/a", "/p/b"]),
        ("cp -t out a", ["/p/out/a"]),
        ("sed -i --expression=s/a/b/ a", ["/p/a"]),
    ],
)
def test_the_trail_names_the_file_that_changed(command, changed):
    assert shell.read(command, "/p").changed == changed


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        (r"find src -name a.c -exec cp {} vendor \;", True),
        (r"find vendor -name a.c -exec cp {} src \;", False),
        ("echo a.c | xargs -I{} cp {} vendor", True),
        ("touch -r vendor/a.c b", False),
        ("rsync -t a.c vendor/", True),
    ],
)
def test_the_guard_tells_a_source_from_a_target(project, command, refused):
    assert bool(refusal(command, project)) == refused


def test_naming_a_folder_called_test_is_no_run_of_tests(session):
    session.prompt("Fix it.")
    session.shell("ruff check test src/a.py", output="error: bad")
    session.shell("ruff check test")
    assert session.texts("failures")


def test_our_tools_are_known_under_each_name_and_no_other_servers_are():
    ours = ["mcp__focusa__recall", "mcp__focusa.recall", "mcp_focusa_recall", "focusa.recall"]
    assert list(filter(tool_names.is_ours, [*ours, "mcp__focusa_docs__search"])) == ours
