"""Tokens, scopes, policy and the audit."""

import time
from contextlib import closing

import pytest

from focusa_wrap.engine import permissions
from focusa_wrap.store import runs, tokens
from focusa_wrap.store.log import Store
from focusa_wrap.surfaces.api import openapi, routes
from tests.rig.waiting import until

pytestmark = pytest.mark.usefixtures("here")


def minted(kind, scopes, **fields):
    """Straight into the store, so also with scopes that `focusa token` would refuse."""
    token = tokens.Token(str(time.time_ns()), kind, "claude", " ".join(scopes), "", time.time())
    with closing(Store()) as store:
        return tokens.issue(store, token._replace(**fields))


def attempts(server):
    """For each operation, its scopes and a function that tries it with a token."""
    for name, op in openapi.served().items():
        path = routes.path_of(name, op).replace("{", "").replace("}", "")
        kind, writing = routes.command_type(op), {permissions.WRITES_WITH.get(name, "-"): ""}
        if name in routes.POSTED:
            yield op, {}, lambda token, p=path: server.request("POST", p, {}, token=token)
        elif op.scope == "read":
            yield op, {}, lambda token, p=path: server.request("GET", p, token=token)
        if routes.uploaded(op):
            path = f"{routes.UPLOAD}?command_type={kind}&name=a&payload=]"
            yield op, {}, lambda token, p=path: server.request("POST", p, "", token=token)
        elif name not in routes.POSTED and permissions.writes(op, writing):
            # With an unknown argument, so that what is allowed is still not done.
            yield op, writing, lambda token, k=kind: server.submit(k, token, unknown=1)


def test_each_operation_is_refused_without_its_scope_and_not_with_it(server):
    tried = set()
    for op, given, attempt in attempts(server):
        needed = permissions.any_of(op, given)
        assert attempt("").code == "unauthorized", op.name
        refused = attempt(minted("owner", {*permissions.SCOPES} - {*needed}))
        assert (refused.status, refused.code) == (403, "forbidden"), op.name
        assert needed[0] in refused.body["error"]["message"]
        assert attempt(minted("owner", needed[:1])).status in (200, 400, 404), op.name
        tried.add(op.name)
    assert tried == {op.name for op in openapi.served().values()}
    no_events = minted("owner", {*permissions.SCOPES} - {"events:read"})
    assert server.get("events/stream", no_events).code == "forbidden"
    assert server.get("openapi.json", "").code == "unauthorized"


def test_policy_beats_permission(server):
    agent, integration = minted("agent", "*"), minted("integration", "*")
    for op, given, attempt in attempts(server):
        if op.scope == "owner" or (op.scope == "read" and given):
            assert attempt(agent).code == "policy_violation", op.name
        if permissions.writes(op, given):
            assert attempt(integration).code == "policy_violation", op.name
    assert server.submit("state.add", agent, slot="rule", text="Mine.").body["status"] == "pending"
    assert server.read("status")["constraints"] == []
    as_another = server.submit("frame.push", agent, {"agent_id": "codex"}, title="A")
    assert as_another.code == "forbidden"


def test_each_kind_has_its_own_scopes(world, server):
    agent = server.token("claude", "--kind", "agent")
    integration = server.token("--kind", "integration")
    assert [server.get("metrics/ufi", t).status for t in (agent, integration)] == [200, 403]
    assert [server.get("lineage/tree", t).status for t in (agent, integration)] == [200, 200]
    assert server.submit("frame.push", agent, title="A").code == "forbidden"
    for kind, scope in (("integration", "commands:submit"), ("agent", "admin:tokens")):
        assert (
            world.run("focusa", "token", "create", "a", "--kind", kind, "--scope", scope).returncode
            == 2
        )
    assert "no scope 'all'" in world.run("focusa", "token", "create", "--scope", "all").stderr


def test_a_token_ends_by_expiry_revocation_or_rotation(world, server):
    expired = minted("owner", "*", expires=time.time() - 1)
    assert "expired" in server.get("status", expired).body["error"]["message"]
    assert world.json("token", "create", "--ttl", "1h")["expires"] == pytest.approx(
        time.time() + 3600, abs=60
    )

    old = server.token("laptop")
    new = world.focusa("token", "rotate", "laptop").strip()
    assert [server.get("status", token).status for token in (old, new)] == [401, 200]
    stream = server.stream(token=new)
    world.focusa("token", "revoke", "laptop")
    world.focusa("frame", "push", "After")
    assert stream.message() is None
    assert "revoked" in server.get("status", new).body["error"]["message"]


def test_no_secret_is_stored(world, server):
    made = server.submit("token.create").body["result"]["token"]
    server.submit("state.add", about={"reason": made}, slot="note", text=f"use {server.owner}")
    server.get("status", "focusa-" + "0" * 48)
    assert server.stop() == ""
    stored = b"".join(path.read_bytes() for path in world.store.rglob("*") if path.is_file())
    assert made.encode() not in stored
    assert server.owner.encode() not in stored
    assert made not in world.focusa("token", "list", "--json")


def test_a_token_of_an_agent_stays_in_its_project(world, server):
    other = world.root / "other"
    other.mkdir()
    world.focusa("frame", "push", "Elsewhere", cwd=other)
    elsewhere = world.json("status", cwd=other)["thread"]
    agent = server.token("claude", "--kind", "agent")
    assert server.get("status", agent, root=other).code == "forbidden"
    assert server.get("status", agent, thread=elsewhere).code == "not_found"
    assert server.get("events", agent, event=f"{elsewhere}:1").code == "not_found"
    assert server.get("status", agent, {routes.NEAR: str(other)}).body["thread"] is None
    assert server.read("status", root=other)["thread"] == elsewhere


@pytest.mark.parametrize("path", ["/", "/v1/status"])
def test_another_origin_or_host_name_gets_nothing_even_with_a_token(start_server, path):
    server = start_server("--allow-host", "Box.example")
    own = f"127.0.0.1:{server.port}"
    refused = [
        {"Host": f"rebound.example:{server.port}"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Origin": "https://other.example"},
        {"Origin": f"http://127.0.0.1:{server.port + 1}"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
    ]
    for headers in refused:
        for method in ("GET", "OPTIONS"):
            reply = server.request(method, path, headers=headers)
            assert reply.code == "forbidden", headers
            assert "Access-Control-Allow-Origin" not in reply.headers
    allowed = [{"Origin": f"http://{own}"}, {"Host": "localhost:9"}, {"Host": "100.64.0.7:8787"}]
    for headers in (*allowed, {"Host": "box.example"}):
        assert server.request("GET", path, headers=headers).status == 200


def test_denials_are_audited_and_a_flood_of_them_is_counted(world, server):
    reader = server.token("ci", "--kind", "integration")
    server.submit("frame.push", reader, title="A")
    for number in range(30):
        server.get(f"made-up/{number}", f"wrong-{number}")

    def audited():
        rows = world.json("commands")["commands"]
        return [
            (c["action"], c["status"], c["token"] and c["token"]["name"], c["times"]) for c in rows
        ]

    until(
        lambda: audited() == [("frame push", "denied", "ci", 1), ("", "denied", None, 30)], audited
    )


def test_a_ticket_is_good_once_and_gives_only_what_the_page_needs(world, server):
    ticket = world.json("ui", "--no-open")["url"].partition("#ticket=")[2]
    assert server.get("status", ticket).code == "forbidden"
    page = server.post("token/redeem", ticket).body["token"]
    assert server.post("token/redeem", ticket).code == "unauthorized"
    assert server.post("token/redeem", page).code == "forbidden"
    assert server.get("status", page).status == 200
    assert server.submit("frame.push", page, title="A").code == "forbidden"
    assert server.submit("gate.promote", page, id="i1").code == "forbidden"


def test_a_wrapped_agent_can_neither_make_a_token_nor_borrow_one(world, server):
    inside = server.env | {"FOCUSA_RUN": runs.begin()}
    assert world.run("focusa", "token", "create", env=inside).returncode == 2
    assert world.run("focusa", "ui", env=inside).returncode == 2
    assert "Proposed" in world.focusa("frame", "push", "Mine", env=inside)
    (harness := world.tmp / "claude").write_text("#!/bin/sh\nenv\n")
    harness.chmod(0o700)
    given = world.focusa("wrap", harness, "-p", env=server.env)
    assert ("FOCUSA_RUN=" in given, server.owner in given) == (True, False)
