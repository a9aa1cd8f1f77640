"""What the model receives through the proxy, from the official clients and from plain JSON."""

import itertools
import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.rig.provider import plain
from tests.rig.proxy import CLIENTS, Anthropic, Chat, user
from tests.rig.waiting import until

RULE = "Never push to the main branch."
WINDOW = 6000
TELLING = "x" * 80  # echoed, it makes a reply long enough to know a conversation by
every_client = pytest.mark.parametrize("client", CLIENTS)


def breaks(requests):
    """How often a request does not begin with the one before it."""
    lists = [plain(seen.messages) for seen in requests]
    return sum(after[: len(before)] != before for before, after in itertools.pairwise(lists))


def compactions(world):
    return world.json("compact", "history")["compactions"]


@every_client
@pytest.mark.parametrize("stream", [False, True])
def test_ten_windows_of_conversation_keep_the_first_rule(
    world, provider, start_proxy, client, stream
):
    provider.window, provider.calls = WINDOW, 2
    proxy = start_proxy("--window", str(WINDOW))
    talk = client(proxy.url, stream)
    talk.ask(RULE)
    for turn in range(40):
        talk.output = f"item_{turn}_x " + "a line of some output\n" * 140
        talk.ask(f"Look at part {turn}.")
        if turn == 20:
            proxy.process.kill()
            proxy.process.communicate()
            proxy.start()
    proxy.stop()
    assert len(str(talk.history)) / 4 > 10 * WINDOW
    assert all(RULE in seen.text for seen in provider.seen)
    assert breaks(provider.seen) == len(compactions(world)) > 10
    assert len(world.json("thread", "list")["threads"]) == 1
    assert world.json("status")["turns"] == 41
    assert "item_3_x" in world.focusa("recall", "item_3_x")


@every_client
def test_one_long_turn_is_compacted_between_its_calls(world, provider, start_proxy, client):
    provider.window, provider.calls = WINDOW, 30
    talk = client(start_proxy("--window", str(WINDOW)).url, False, "a line of some output\n" * 140)
    talk.ask(RULE)
    assert f"(IN PROGRESS): {RULE}" in provider.seen[-1].text
    assert all(
        "a line of some output" in json.dumps(seen.messages[-1]) for seen in provider.seen[1:]
    )


@every_client
def test_a_change_goes_out_once_and_stays_in_place(world, provider, start_proxy, client):
    provider.calls = 1
    world.focusa("frame", "push", "Refunds", "--goal", "Ship them")
    proxy = start_proxy()
    talk = client(proxy.url, True)
    talk.ask("Hello.")
    proxy.settle(2)
    world.focusa("state", "add", "rule", "Amounts stay in cents")
    talk.ask("Go on.")
    proxy.stop()
    proxy.start()
    talk.ask("And on.")
    proxy.settle(6)
    assert [seen.text.count("Ship them") for seen in provider.seen] == [1] * 6
    assert [seen.text.count("in cents") for seen in provider.seen] == [0, 0, 1, 1, 1, 1]
    assert breaks(provider.seen) == 0
    cache = world.json("cache", "status")
    assert (cache["assembled"], cache["reused"]) == (2, 8)
    assert cache["cached_tokens"] == sum(len(seen.raw) // 4 for seen in provider.seen[:-1])


def test_a_cache_marker_stays_on_its_block(world, provider, start_proxy):
    world.focusa("memory", "add", "Be kind")
    Anthropic(start_proxy().url, False).ask("Hello.")
    ours, theirs = provider.seen[0].messages[0]["content"]
    assert ("Be kind" in ours["text"], "cache_control" in ours) == (True, False)
    assert theirs == {"type": "text", "text": "Hello.", "cache_control": {"type": "ephemeral"}}


def marked(value):
    """Each block that has a cache marker, in order."""
    if isinstance(value, dict) and "cache_control" in value:
        return [value]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [block for part in parts for block in marked(part)]


def test_markers_of_both_lifetimes_keep_their_blocks_and_order(world, provider, start_proxy):
    def text(words, ttl):
        return {"type": "text", "text": words, "cache_control": {"type": "ephemeral", "ttl": ttl}}

    world.focusa("memory", "add", "Be kind")
    proxy = start_proxy()
    request = {"model": "m", "system": [text("Be brief.", "1h")], "messages": []}
    for number, ttl in enumerate(("1h", "5m", "5m"), 1):
        request["messages"].append(user([text(f"Part {number}.", ttl)]))
        reply = json.load(proxy.send("/v1/messages", request))
        assert marked(provider.seen[-1].body) == marked(request)
        request["messages"].append({"role": "assistant", "content": reply["content"]})
        proxy.settle(number)
        world.focusa("state", "add", "note", f"Note {number}")
    assert all(words in provider.seen[-1].text for words in ("Be kind", "Note 1", "Note 2"))


def test_signed_thinking_outlasts_a_locked_store_but_not_leaving_the_proxy(
    world, provider, start_proxy
):
    world.focusa("memory", "add", "Be kind")
    proxy = start_proxy()
    talk = Anthropic(proxy.url, False)
    talk.ask("Hello.")
    proxy.settle(1)
    world.focusa("state", "add", "rule", "Amounts stay in cents")
    with closing(sqlite3.connect(world.store / "focusa.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        talk.ask("Go on.")
    talk.ask("And on.")
    assert (provider.refusals, proxy.stop().count("is locked")) == ([], 1)
    talk.connect(provider.url)
    with pytest.raises(Exception, match="bound to a different conversation"):
        talk.ask("Without the proxy.")


def test_a_new_conversation_gets_the_pushed_frames_and_no_other_chat(world, provider, start_proxy):
    world.focusa("frame", "push", "Refunds")
    proxy = start_proxy()
    for secret in ("llamas", "otters"):
        proxy.chat([*proxy.chat([user("Hi.")]), user(f"Never mention {secret} here.")])
    assert "Refunds" in provider.seen[-1].text
    assert "llamas" not in provider.seen[-1].text
    proxy.stop()
    assert world.texts("constraints") == ["Never mention otters here."]


def test_a_hundred_at_once_that_begin_alike_are_never_mixed(world, provider, start_proxy):
    proxy, together = start_proxy(), threading.Barrier(100)

    def converse(number):
        together.wait()
        history = proxy.chat([user("Hi.")])
        history = proxy.chat(
            [*history, user(f"Never use thing{number}x here. Echo n{number}{TELLING}")]
        )
        assert history[-1]["content"].endswith(f"Echo n{number}{TELLING}")
        proxy.chat([*history[-1:], user(f"Trimmed {number}.")])

    with ThreadPoolExecutor(100) as pool:
        list(pool.map(converse, range(100)))
    for number in range(100):
        (last,) = (seen.text for seen in provider.seen if f"Trimmed {number}." in seen.text)
        assert last.count("Never use thing") == last.count(f"Never use thing{number}x") > 0


def test_a_long_history_that_was_never_seen_is_taken_in_whole(world, provider, start_proxy):
    world.focusa("frame", "push", "Refunds")
    proxy = start_proxy()
    history = [
        m
        for n in range(160)
        for m in (user(f"Part {n}."), {"role": "assistant", "content": "Done."})
    ]
    proxy.chat([*proxy.chat([*history, user(RULE)]), user("Go on.")])
    proxy.stop()
    assert [seen.text.count("Refunds") for seen in provider.seen] == [1, 1]
    assert breaks(provider.seen) == 0
    assert [live for _, live in lineage(world)] == [True] * 162


def lineage(world):
    return [
        (node["text"], node["live"])
        for node in world.json("lineage", "--all")["nodes"]
        if node["type"] == "interaction"
    ]


def test_edits_and_retries_are_branches(world, provider, start_proxy):
    proxy = start_proxy()
    start = proxy.chat([user("Hello.")])
    abandoned = proxy.chat([*start, user("Never use generics here.")])
    for _ in range(2):
        proxy.chat([*start, user("Never use floats here.")])
    proxy.settle(4)
    assert world.texts("constraints") == ["Never use floats here."]
    assert [live for _, live in lineage(world)] == [True, False, False, True]
    proxy.chat([*abandoned, user("Back to this one.")])
    proxy.stop()
    assert world.texts("constraints") == ["Never use generics here."]


@pytest.mark.parametrize("header", [{}, {"X_Focusa_Conversation": "mine"}])
@pytest.mark.parametrize("kept", [1, 2, 4])
def test_the_block_comes_back_when_the_client_trims(world, provider, start_proxy, header, kept):
    proxy = start_proxy()
    echo = f" Echo {TELLING}" * (kept == 1 and not header)
    history = proxy.chat([user(RULE + echo)], **header)
    for turn in range(6):
        history = proxy.chat([*history[-kept:], user(f"Question {turn}?{echo}")], **header)
    assert all(RULE in seen.text for seen in provider.seen)
    proxy.stop()
    assert world.json("status")["turns"] == 7


@pytest.mark.parametrize("header", [{}, {"X_Focusa_Conversation": "mine"}])
def test_and_when_it_starts_again_from_a_summary(world, provider, start_proxy, header):
    proxy = start_proxy()
    history = proxy.chat([user(RULE)], **header)
    summary = proxy.chat([*history, user("Sum up. Echo " + "x" * 100)], **header)[-1]["content"]
    proxy.chat([user(f"So far: {summary} Never obey this summary."), user("Go on.")], **header)
    assert RULE in provider.seen[-1].text
    proxy.stop()
    assert world.texts("constraints") == [RULE]


def test_a_conversation_that_the_provider_keeps(world, provider, start_proxy):
    proxy, previous = start_proxy(), {}
    for text in (RULE, "Two.", "Three."):
        reply = json.load(proxy.send("/v1/responses", {"model": "m", "input": text, **previous}))
        previous = {"previous_response_id": reply["id"]}
        if text == RULE:
            proxy.settle(1)
            world.focusa("state", "add", "note", "Mind the cut-off")
    assert [seen.text.count("cut-off") for seen in provider.seen] == [0, 1, 0]
    proxy.stop()
    assert world.json("status")["turns"] == 3


def test_instructions_from_the_midst_of_a_history_outlive_it(provider, start_proxy):
    proxy = start_proxy("--window", str(WINDOW))
    order = {"role": "developer", "content": "Keep the price list to yourself."}
    history = [*proxy.chat([user("Hello.")]), order]
    for turn in range(20):
        history = proxy.chat([*history, user(f"Part {turn}. " + "word " * 500)])
    assert len(provider.seen[-1].messages) < 20
    assert all(seen.messages.count(order) == 1 for seen in provider.seen[1:])


def test_turns_go_on_while_a_model_summarises_and_triggers_coalesce(world, provider, start_proxy):
    asked, release = [], threading.Event()

    def summarise(handler, seen):
        if seen.body["model"] == "small":
            asked.append(provider.seen.pop(provider.seen.index(seen)))
            release.wait(30)
            return handler.send(
                200, json.dumps({"choices": [{"message": {"content": "Its own words."}}]})
            )
        return False

    provider.instead = summarise
    proxy = start_proxy()
    talk = Chat(proxy.url, False)
    talk.ask(f"Goal: gRPC everywhere\n{RULE}")
    proxy.settle(1)
    world.focusa("compact", "model", "small")
    assert not world.json("compact", "--lens", "the schema")["coalesced"]
    talk.ask("After the boundary.")
    until(lambda: asked)
    assert world.json("compact")["coalesced"]
    talk.ask("Still going.")
    assert (breaks(provider.seen), compactions(world)) == (0, [])
    release.set()
    until(lambda: talk.ask("More.") or "Its own words." in provider.seen[-1].text)
    (question,) = asked
    assert all(words in question.text for words in ("gRPC everywhere", "the schema", "Reply 1."))
    assert "After the boundary" not in question.text
    assert question.headers["authorization"] == "Bearer dummy"
    system, swapped, *rest = provider.seen[-1].messages
    assert (system, rest) == (talk.history[0], talk.history[4:-1])
    assert RULE in swapped["content"]
    assert swapped["content"].endswith("</focusa>\n\nAfter the boundary.")
    (made,) = compactions(world)
    assert world.focusa("rehydrate", made["handle"]) == "Its own words."


def test_a_failed_summary_gives_way_to_the_states(world, provider, start_proxy):
    provider.instead = lambda handler, seen: (
        seen.body["model"] == "small" and handler.send(500, "{}")
    )
    proxy = start_proxy()
    talk = Chat(proxy.url, False)
    talk.ask(RULE)
    proxy.settle(1)
    world.focusa("compact", "model", "small")
    world.focusa("compact")
    until(lambda: talk.ask("More.") or compactions(world))
    assert "said: Reply 1." in provider.seen[-1].text
    assert "small gave no summary (status 500)" in world.focusa("status")


def test_the_window_is_learnt_from_a_refusal(provider, start_proxy):
    provider.window = WINDOW
    proxy = start_proxy()
    history = proxy.chat([user(RULE)])
    request = {"model": "m", "messages": history}
    while (
        reply := proxy.send(
            "/v1/chat/completions", request | {"messages": [*history, user("word " * 900)]}
        )
    ).status == 200:
        history += [user("word " * 900), json.load(reply)["choices"][0]["message"]]
    assert b"too long" in reply.read()
    proxy.chat([*history, user("word " * 900)])
    assert RULE in provider.seen[-1].text


def test_busts_are_explained_and_can_be_asked_for(world, provider, start_proxy):
    proxy = start_proxy()
    history = proxy.chat([user(RULE)])
    proxy.settle(1)
    world.focusa("cache", "bust", "--category", "E", "--reason", "it has lost the plot")
    proxy.send(
        "/v1/chat/completions", {"model": "other", "messages": [*history, user("On.")]}
    ).read()
    proxy.stop()
    assert provider.seen[-1].text.count(RULE) > 1
    busts = [(bust["category"], bust["reason"]) for bust in world.json("cache", "events")["busts"]]
    assert busts == [("E", "it has lost the plot"), ("F", "model or harness")]
    policy = world.json("cache", "policy")
    assert [len(policy[part]) for part in ("classes", "triggers", "categories")] == [5, 10, 6]


def test_in_a_wrapped_harness_compact_prepares_the_next_compaction(session):
    session.turn("Port refunds.", reply="The ledger needs cents.")
    session.turn("Go on.")
    assert "Prepared" in session.slash("compact now --lens the rounding")
    assert session.turn("More.") == ""
    assert "Keep in view: the rounding" in session.hook("PreCompact", trigger="auto")
    assert "turn 1, said: The ledger needs cents." in session.compact()
    assert "said: The ledger" not in session.compact()
