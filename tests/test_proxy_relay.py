"""The proxy as plain HTTP: what passes untouched, who may ask, and what failure looks like."""

import http.client
import json
import socket
import sqlite3
import threading
from pathlib import Path

import pytest

from focusa_wrap.proxy.upstream import Upstream
from tests.rig.provider import plain
from tests.rig.proxy import user

CHAT = "/v1/chat/completions"
HELLO = {"model": "m", "messages": [user("Hello.")]}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (CHAT, b'{ "messages" : [{"role":"user","content":"h\\u0069"}], "n": 1e0 }\n'),
        (CHAT, b'{"messages": [{"role": "user", "content": "cut'),
        (CHAT, b'{"messages": [{"role": "oracle"}, 7]}'),
        (CHAT, b'{"messages": ' + b"[" * 100_000),
        ("/v1/messages", b"\x1f\x8b\x08\xff"),
        ("/v1/embeddings?a=%2F+b&c", b'{"input": "x"}'),
    ],
    ids=["unchanged", "cut", "unknown", "nested", "binary", "another path"],
)
def test_byte_for_byte(provider, start_proxy, path, body):
    headers = {"Retry-After": "7", "X-Ratelimit-Reset": "1s"}
    provider.instead = lambda handler, _: handler.send(429, "slow down", headers)
    reply = start_proxy().send(path, body, Anthropic_Beta="x,y", Authorization="Bearer mine")
    (seen,) = provider.seen
    assert (seen.path, seen.raw) == (path, body)
    assert (seen.headers["anthropic-beta"], seen.headers["authorization"]) == ("x,y", "Bearer mine")
    assert (reply.status, reply.read()) == (429, b"slow down")
    assert {name: reply.headers[name] for name in headers} == headers


def test_an_edit_leaves_all_else_as_it_was(world, provider, start_proxy):
    world.focusa("memory", "add", "Be kind")
    earlier, odd = (
        '{"role":"user" , "content":"\\u00e9","x":[1.50]}',
        '{"seed":123456789012345678901234567890}',
    )
    last = json.dumps(user("b") | {"name": "n"})
    body = f'{{"model":"m","odd":{odd},"messages":[{earlier},{last}]}}'
    start_proxy().send(CHAT, body.encode()).read()
    (seen,) = provider.seen
    assert earlier.encode() in seen.raw
    assert odd.encode() in seen.raw
    assert (seen.messages[1]["name"], "Be kind" in seen.text) == ("n", True)


@pytest.mark.parametrize(
    ("base", "path", "address"),
    [
        (
            "https://a.test/v1/chat/completions",
            "/proxy/v1/chat/completions",
            "/v1/chat/completions",
        ),
        ("https://a.test/api/v1/", "/v1/models", "/api/v1/models"),
        ("https://a.test/anthropic", "/proxy/v1/v1/messages", "/anthropic/v1/messages"),
        ("https://a.test", "/proxy/v1/v1beta/models/g:countTokens", "/v1beta/models/g:countTokens"),
        ("https://a.test/v1beta/openai", "/v1/chat/completions", "/v1beta/openai/chat/completions"),
    ],
)
def test_the_upstream_may_be_a_host_a_base_or_an_endpoint(base, path, address):
    assert str(Upstream.at(base, "", "").address(None, {}, path, "")) == f"https://a.test{address}"


def begin_stream(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n6\r\nfirst\n\r\n")
    handler.close_connection = True


def test_it_streams_and_hangs_up_on_the_provider_when_the_client_does(provider, start_proxy):
    hung_up = threading.Event()

    def endless(handler, _):
        begin_stream(handler)
        handler.rfile.read(1)
        hung_up.set()
        return True

    provider.instead = endless
    with socket.create_connection(("127.0.0.1", start_proxy().port)) as client:
        body = json.dumps(HELLO).encode()
        client.sendall(
            b"POST %b HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b"
            % (CHAT.encode(), len(body), body)
        )
        with client.makefile("rb") as lines:
            assert b"first\n" in lines
    assert hung_up.wait(20)


def test_a_cut_stream_is_cut_and_its_retry_is_the_same_turn(world, provider, start_proxy):
    proxy = start_proxy()
    history = [*proxy.chat(HELLO["messages"]), user("Again.")]
    provider.instead = lambda handler, _: begin_stream(handler) or True
    with pytest.raises(http.client.IncompleteRead):
        proxy.send(CHAT, HELLO | {"messages": history}).read()
    provider.instead = lambda *_: False
    proxy.chat(history)
    proxy.stop()
    assert [node["status"] for node in world.json("lineage", "--all")["nodes"]] == ["answered"] * 2


def test_a_provider_that_is_down(provider, start_proxy):
    proxy = start_proxy()
    provider.server_close()
    reply = proxy.send(CHAT, HELLO)
    assert reply.status == 502
    assert provider.url in json.load(reply)["error"]["message"]


def test_a_body_over_the_limit_is_refused_before_it_is_sent(provider, start_proxy):
    assert start_proxy().send(CHAT, b"", Content_Length=str(64 * 2**20 + 1)).status == 413
    assert provider.seen == []


def test_a_locked_store_costs_neither_the_request_nor_its_prefix(world, provider, start_proxy):
    world.focusa("memory", "add", "Be kind")
    proxy = start_proxy()
    history = proxy.chat(HELLO["messages"])
    proxy.settle(1)
    world.focusa("state", "add", "note", "Sent late")
    other = sqlite3.connect(world.store / "focusa.db", isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    history = proxy.chat([*history, user("Never use floats here.")])
    other.close()
    proxy.chat([*history, user("Go on.")])
    first, second, third = (plain(seen.messages) for seen in provider.seen)
    assert (second[:1], third[:3]) == (first, second)
    assert "Sent late" in str(third)
    assert proxy.stop().count("is locked") == 1
    assert world.texts("constraints") == ["Never use floats here."]


def test_with_a_key_of_its_own_it_needs_its_token(world, provider, start_proxy):
    proxy = start_proxy(FOCUSA_API_KEY="made-up-provider-key")
    token = Path(proxy.about["token_file"]).read_text().strip()
    assert {
        proxy.send(CHAT, HELLO, **given).status for given in ({}, {"Authorization": "Bearer é"})
    } == {401}
    assert provider.seen == []
    proxy.chat([user(f"My keys: made-up-provider-key {token}")], Authorization=f"Bearer {token}")
    provider.instead = lambda handler, _: handler.send(200, "{}")
    proxy.send(f"/v1beta/models/g:generateContent?key={token}&alt=sse", {}).read()
    first, second = provider.seen
    assert first.headers["authorization"] == "Bearer made-up-provider-key"
    assert (second.headers["x-goog-api-key"], second.path.partition("?")[2]) == (
        "made-up-provider-key",
        "alt=sse",
    )
    proxy.stop()
    written = {
        p.name
        for p in world.store.rglob("*.db*")
        for s in (token, "made-up-provider-key")
        if s.encode() in p.read_bytes()
    }
    assert written == set()


def test_the_clients_credentials_pass_and_are_in_no_file(world, provider, start_proxy):
    world.focusa("memory", "add", "Be kind")
    proxy, names = start_proxy(), ("Authorization", "X-Api-Key", "X-Goog-Api-Key", "Cookie")
    proxy.chat(HELLO["messages"], **dict.fromkeys(names, "shapeless quokka"))
    proxy.stop()
    assert {provider.seen[0].headers[name.lower()] for name in names} == {"shapeless quokka"}
    files = [path for path in world.store.rglob("*") if path.is_file()]
    assert any(b"Hello." in path.read_bytes() for path in files)
    assert not any(b"quokka" in path.read_bytes() for path in files)


def test_beyond_loopback_it_needs_the_token_and_passes_the_clients_key(provider, start_proxy):
    proxy = start_proxy("--host", "0.0.0.0")
    assert proxy.send(CHAT, HELLO, Authorization="Bearer mine").status == 401
    token = Path(proxy.about["token_file"]).read_text().strip()
    proxy.chat(HELLO["messages"], Authorization="Bearer mine", X_Focusa_Token=token)
    assert provider.seen[0].headers["authorization"] == "Bearer mine"
    assert token not in str(provider.seen)


def test_a_web_page_gets_nothing_and_a_websocket_is_turned_away(provider, start_proxy):
    proxy = start_proxy()
    assert proxy.send(CHAT, HELLO, Origin="https://page.test").status == 403
    assert proxy.send(CHAT, HELLO, Host="rebound.test").status == 403
    assert (
        proxy.send("/v1/responses", None, "GET", Upgrade="websocket", Connection="Upgrade").status
        == 426
    )
    assert provider.seen == []
