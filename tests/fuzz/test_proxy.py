"""A spoilt request or reply passes through, and what is kept of it can be read."""

import asyncio
import json

import pytest

from focusa_wrap.context.capture import Policy
from focusa_wrap.engine.clerk import Clerk
from focusa_wrap.harness.vetting import MALFORMED
from focusa_wrap.proxy import dialects
from focusa_wrap.proxy.conversations import Conversations
from focusa_wrap.proxy.exchange import Exchange
from focusa_wrap.proxy.history import History
from tests.fuzz.mutation import chunks, dumped, fuzzed, mutated
from tests.fuzz.samples import RULE
from tests.fuzz.stores import assert_readable, scratch_project
from tests.rig.session import perform

CHAT, RESPONSES, ANTHROPIC = "/v1/chat/completions", "/v1/responses", "/v1/messages"
GEMINI = "/v1beta/models/m:streamGenerateContent"
ASKED, GIVEN = {"role": "user", "content": RULE}, {"command": "cat a"}
FUNCTION = {"name": "bash", "arguments": json.dumps(GIVEN)}
USE = {"type": "tool_use", "id": "c", "name": "bash", "input": GIVEN}
MESSAGES = {
    CHAT: [
        ASKED,
        {"role": "assistant", "tool_calls": [{"id": "c", "function": FUNCTION}]},
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
    ],
    RESPONSES: [
        ASKED,
        {"type": "function_call", "call_id": "c", **FUNCTION},
        {"type": "function_call_output", "call_id": "c", "output": "ok"},
    ],
    ANTHROPIC: [
        ASKED,
        {"role": "assistant", "content": [USE]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]},
    ],
    GEMINI: [
        {"role": "user", "parts": [{"text": RULE}]},
        {"role": "model", "parts": [{"functionCall": {"name": "bash", "args": GIVEN}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "bash", "response": {"a": "b"}}}]},
    ],
}
COUNTS = {"input_tokens": 9, "output_tokens": 1}
SAID = {"role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
EVENTS = {
    CHAT: [
        {"choices": [{"delta": {"content": "Done."}, "finish_reason": "stop"}]},
        {"usage": {"prompt_tokens": 9, "completion_tokens": 1}},
    ],
    RESPONSES: [
        {"response": {"id": "r", "status": "completed", "output": [SAID], "usage": COUNTS}}
    ],
    ANTHROPIC: [
        {"message": {"content": [], "usage": COUNTS | {"cache_read_input_tokens": 2}}},
        {"delta": {"text": "Done."}},
        {"delta": {"stop_reason": "end_turn"}},
    ],
    GEMINI: [
        {"candidates": [{"content": {"parts": [{"text": "Done."}]}, "finishReason": "STOP"}]},
        {"usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 1}},
    ],
}


def exchanged(project, path, body, reply):
    """Gives the body that went out, and what the proxy complained of."""
    troubles = []
    history = History(dialects.of_path(path), path, {}, body, project)
    clerk = Clerk(troubles.append)
    exchange = Exchange(clerk, Conversations(project, "", Policy(), 0), history)
    sent = asyncio.run(exchange.body(None, 60))
    for chunk in reply:
        exchange.received(chunk)
    exchange.ended(200)
    clerk.do(lambda store: None).result()
    return sent, troubles


@pytest.mark.parametrize("path", MESSAGES)
@fuzzed(12)
def test_a_spoilt_exchange_goes_out_whole_and_leaves_the_store_readable(path, chance):
    dialect = dialects.of_path(path)
    request, events = {"model": "m", dialect.field: MESSAGES[path]}, EVENTS[path]
    if chance.random() < 0.5:
        request = mutated(chance, request, 2)
    else:
        events = mutated(chance, events, 2)
    body = dumped(chance, request).encode()
    reply = "".join(f"data: {dumped(chance, event)}\n\n" for event in events).encode()
    with scratch_project() as project:
        perform(project, "frame push", title="Export")
        try:
            History(dialect, path, {}, body, project)
        except MALFORMED:
            return  # the server sends such a body on as it came
        sent, troubles = exchanged(project, path, body, chunks(chance, reply))
        assert troubles == [], troubles
        assert (RULE.encode() in sent) >= (RULE.encode() in body)
        assert_readable(project)
