"""The HTTP API, through a running `focusa serve`."""

import json
import os
import socket
import subprocess

import pytest

from focusa_wrap.engine import operations
from focusa_wrap.surfaces import text
from focusa_wrap.surfaces.api import openapi
from tests.rig.story import story
from tests.rig.waiting import until

NAMESPACES = {
    "state": "show history diff stack",
    "lineage": "head tree node/t1 path/t2 children/t1 summaries",
    "references": "list show/HANDLE meta/HANDLE search",
    "gate": "policy scores explain",
    "intuition": "signals patterns",
    "constitution": "show versions diff drafts",
    "autonomy": "status ledger explain recommend",
    "metrics": "uxp ufi session perf",
    "cache": "status policy events",
    "contribute": "status review policy",
    "export": "history manifest",
    "agents": "list show capabilities",
    "commands": "list status/1 log/1",
}


def test_each_domain_answers_under_its_name_as_the_command_line_does(world, server):
    story(world)
    server.submit("constitution.create_draft", add=["Run the tests."])
    server.submit("export.start", family="sft", out="data")
    handle = world.json("references")["artifacts"][0]["id"]
    for domain, actions in NAMESPACES.items():
        for action in actions.replace("HANDLE", handle).split():
            query = {"query": "refunds"} if action == "search" else {}
            words = [domain, *action.split("/"), *query.values()]
            served, printed = server.read(f"{domain}/{action}", **query), world.json(*words)
            assert served == printed or (action == "search" and served["hits"]), words
            assert text.render(operations.named(" ".join(words[:2])).name, served), words


def test_no_read_fails_on_an_empty_store(server):
    for path, methods in openapi.document()["paths"].items():
        if "get" in methods and "stream" not in path:
            reply = server.request("GET", path.replace("{", "").replace("}", ""))
            assert reply.status in (200, 400, 404), path


def test_a_command_has_a_status_and_a_log(world, server):
    done = server.submit("frame.push", about={"reason": "asked in chat"}, title="Port it").body
    assert (done["status"], done["result"]["frame"]["title"]) == ("succeeded", "Port it")
    assert world.json("status")["stack"][0]["title"] == "Port it"
    log = server.read(f"commands/log/{done['command_id']}")
    assert (log["command"]["status"], log["command"]["reason"]) == ("succeeded", "asked in chat")
    assert [event["kind"] for event in log["events"]] == ["ThreadStarted", "FramePushed"]

    failed = server.submit("state.drop", id="c9")
    assert (failed.status, failed.code) == (404, "not_found")
    log = server.read(f"commands/log/{failed.body['error']['details']['command_id']}")
    assert (log["command"]["status"], log["events"]) == ("failed", [])


def test_a_push_that_starts_a_fresh_thread_says_so(world, server):
    imported = story(world)
    pushed = server.submit("frame.push", title="Next").body["result"]
    assert (pushed["thread"] != imported, "fresh thread" in pushed["note"]) == (True, True)
    onto = server.post(
        f"commands/submit?thread={imported}", command_type="frame.push", payload={"title": "On"}
    )
    assert (onto.body["result"]["thread"], onto.body["result"]["note"]) == (imported, "")


def test_a_request_is_pending_until_the_user_decides(world, server):
    agent = server.token("claude", "--kind", "agent", "--scope", "commands:request")
    asked = server.post(
        "commands/request", agent, command_type="frame.push", payload={"title": "A"}
    )
    assert asked.body["status"] == "pending"
    assert world.json("status")["stack"] == []
    world.focusa("proposal", "accept", "p1")
    assert (
        server.read(f"commands/status/{asked.body['command_id']}")["command"]["status"]
        == "accepted"
    )
    assert "(the agent proposed this task)" in world.focusa("context")


@pytest.mark.parametrize(
    ("path", "key"),
    [
        ("events", "events"),
        ("lineage/tree", "nodes"),
        ("state/history", "changes"),
        ("intuition/signals", "signals"),
        ("telemetry", "events"),
        ("commands/list", "commands"),
        ("metrics/explain/cache_share", "citations"),
    ],
)
def test_pages_add_up_to_the_list_while_it_grows(world, server, path, key):
    story(world)
    for note in "abc":
        server.submit("state.add", slot="note", text=note)
    whole, paged, cursor = server.read(path, limit=0)[key], [], {}
    while True:
        page = server.read(path, limit=1 + len(whole) // 5, **cursor)
        paged = page[key] + paged
        if not page["next_cursor"]:
            break
        cursor = {"cursor": page["next_cursor"]}
        server.submit("intuition.submit", summary=f"one more, {len(paged)}")
    assert cursor
    assert paged == whole


def test_errors_have_one_shape_and_name_the_cause(world, server):
    world.focusa("thread", "new", "one")
    submit = "/v1/commands/submit"
    cases = [
        (server.get("nothing"), 404, "not_found", "no route"),
        (server.get("status", thread="two"), 404, "not_found", "no thread 'two'"),
        (server.get("status", root="/etc"), 404, "not_found", "no project"),
        (server.get("status", colour="red"), 400, "invalid_request", "no argument 'colour'"),
        (server.get("events", limit="-1"), 400, "invalid_request", "whole number"),
        (server.get("events", limit=10**15), 400, "invalid_request", "at most"),
        (server.request("DELETE", "/v1/status"), 405, "invalid_request", "Not Allowed"),
        (server.request("POST", submit, "{"), 400, "invalid_request", "not JSON"),
        (server.request("POST", submit, "[" * 10**6), 400, "invalid_request", "not JSON"),
        (server.request("POST", submit, " " * 9 * 2**20), 413, "invalid_request", "size"),
        (
            server.post("commands/submit?thread=two", command_type="frame.suspend"),
            404,
            "not_found",
            "two",
        ),
        (server.get("frame/push"), 404, "not_found", "commands/submit"),
        (server.submit("frame.push"), 400, "invalid_request", "title is needed"),
        (server.submit("frame.push", title=7), 400, "invalid_request", "must be text"),
        (server.submit("import", transcript="/etc/passwd"), 400, "invalid_request", "upload"),
        (server.submit("thread.new", name="one"), 409, "conflict", "already"),
        (server.submit("modify_lineage"), 403, "policy_violation", "prohibited"),
        (server.submit("export.start", family="sft", out=".."), 403, "policy_violation", "inside"),
    ]
    for reply, status, code, cause in cases:
        assert (reply.status, reply.code) == (status, code), reply.body
        assert reply.body["error"].keys() == {"code", "message", "details", "hint"}
        assert cause in reply.body["error"]["message"]


def test_a_malformed_request_costs_nothing(server):
    with socket.create_connection(("127.0.0.1", server.port)) as link:
        link.sendall(b"\x16\x03\x01 not HTTP\r\n\r\n")
        assert b" 400 " in link.recv(100)
    assert server.read("status")["thread"] is None


def test_an_adapter_gets_the_block_when_it_has_compacted(world, server):
    world.focusa("frame", "push", "Port refunds")
    mine = {"session_id": "chat-1"}
    first = server.post("turn/start", **mine, prompt="Never use floats.", harness="letta").body
    assert "Port refunds" in first["context"]
    call = {"tool": "shell", "command": "pytest", "error": "FAILED test_sum", "changed": ["a.py"]}
    assert server.post("turn/append", **mine, **call).body["context"] == ""
    server.post("turn/complete", **mine, reply="Done.", model="m", input_tokens=9, output_tokens=1)
    assert server.post("turn/start", **mine, prompt="Go on.").body["context"] == ""

    block = server.post("turn/append", **mine, compacted=True).body["context"]
    for kept in ('"Never use floats."', "FAILED test_sum", "IN PROGRESS"):
        assert kept in block
    shown = server.read("compact/show")
    assert (shown["sent"], shown["text"]) == (True, block)
    assert shown["carried"]["constraints"] == ["Never use floats."]
    assert shown["carried"]["turns"] == ["t1", "t2"]

    assembled = server.post("prompt/assemble", **mine, input="And now?", format="messages").body
    assert assembled["messages"] == [{"role": "user", "content": f"{block}\n\nAnd now?"}]
    (agent,) = server.read("agents/list")["agents"]
    assert (agent["agent"], agent["tokens"], agent["live"]) == ("letta", 10, 1)
    assert server.post("turn/complete", session_id="other").code == "not_found"
    assert server.stop() == ""
    assert world.json("events", "--limit", "1")["events"][0]["kind"] == "SessionClosed"


def test_an_adapter_can_join_a_thread_whole(world, server):
    thread = story(world)
    joined = server.post("turn/start", session_id="s", prompt="Where were we?", thread=thread).body
    assert joined["thread"] == thread
    assert "Round half to even." in joined["context"]


def test_a_runaway_pattern_holds_up_no_other_read(world, server):
    handle = world.json("artifact", "add", "-", stdin="a" * 60 + "!\n")["id"]
    assert server.read(f"rehydrate/{handle}", grep="a!")["content"].startswith("1:aaa")
    assert server.get(f"rehydrate/{handle}", grep="(").code == "invalid_request"
    with socket.create_connection(("127.0.0.1", server.port)) as link:
        head = f"Host: localhost\r\nAuthorization: Bearer {server.owner}\r\n\r\n"
        link.sendall(f"GET /v1/rehydrate/{handle}?grep=(a%2B)%2B$ HTTP/1.1\r\n{head}".encode())
        assert server.read("status")["thread"]
        assert b" 400 " in link.recv(100)


def test_deleting_a_thread_takes_its_words_out_of_the_audit(world, server):
    server.submit("frame.push", about={"reason": "a-private-reason"}, title="a-private-title")
    server.submit("thread.delete", name=world.json("status")["name"])
    assert [each["action"] for each in server.read("commands/list")["commands"]] == [
        "frame push",
        "thread delete",
    ]
    files = [path for path in world.store.rglob("*") if path.is_file()]
    assert not any(b"a-private-" in path.read_bytes() for path in files)


def test_it_binds_where_it_is_told_and_says_why_it_cannot(world, server):
    taken = world.run("focusa", "serve", env={"FOCUSA_BIND": f"127.0.0.1:{server.port}"})
    assert (taken.returncode, f"127.0.0.1:{server.port}" in taken.stderr) == (1, True)
    assert "HOST:PORT" in world.run("focusa", "serve", env={"FOCUSA_BIND": "a:b"}).stderr
    assert server.stop() == ""
    until(lambda: not list((world.store / "runs").iterdir()))


def test_schemathesis_finds_no_fault(world, server):
    story(world)
    document = world.tmp / "openapi.json"
    document.write_text(json.dumps(server.read("openapi.json")))
    assert json.loads(world.focusa("serve", "--openapi")) == json.loads(document.read_text())
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    checks += ",content_type_conformance"
    command = ["schemathesis", "run", document, "--url", server.url, "--checks", checks]
    command += ["--header", f"Authorization: Bearer {server.owner}"]
    command += ["--exclude-path-regex", "stream", "--phases", "fuzzing", "--seed", "1"]
    command += ["--max-examples", os.environ.get("FUZZ_EXAMPLES", "4"), "--no-color"]
    command += ["--generation-database", "none", "--suppress-health-check", "all"]
    done = subprocess.run(command, env=world.env, cwd=world.tmp, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]
    assert server.read("commands/list")["commands"]


def test_a_copy_of_an_agents_task_is_still_marked_as_the_agents(world, server):
    server.post("commands/request", command_type="frame.push", payload={"title": "Tidy up"})
    world.focusa("proposal", "accept", "p1")
    context = server.post("turn/start", session_id="s", prompt="Hello.").body["context"]
    assert "Tidy up (the agent proposed this task)" in context
