"""A stand-in for all four APIs that is as strict as a provider.

It refuses a call without its result, a request over its window, and reasoning whose signature does
not fit what came before it. It is written from the APIs' documents, and shares no code with Focusa.
"""

import hashlib
import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Refusal(Exception):
    pass


class Seen(NamedTuple):
    path: str
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def messages(self):
        return next(self.body[key] for key in ("messages", "input", "contents") if key in self.body)

    @property
    def text(self):
        return json.dumps(self.messages, ensure_ascii=False)


def plain(value):
    """Without cache markers, and with every content as a list."""
    if isinstance(value, list):
        return list(map(plain, value))
    if not isinstance(value, dict):
        return value
    if "role" in value and isinstance(value.get("content"), str):
        value = value | {"content": [{"type": "text", "text": value["content"]}]}
    return {k: plain(v) for k, v in value.items() if k != "cache_control" and v is not None}


def signature(*before):
    return hashlib.sha256(json.dumps(plain(list(before)), sort_keys=True).encode()).hexdigest()[:24]


def paired(steps):
    """`steps` are (calls, results) for each message."""
    waiting = []
    for calls, results in steps:
        for result in results:
            if result not in waiting:
                raise Refusal(f"result {result} has no call")
            waiting.remove(result)
        if waiting and not (calls or results):
            raise Refusal(f"call {waiting} has no result")
        waiting += calls
    if waiting:
        raise Refusal(f"call {waiting} has no result")


def chat(body, said, call, number, usage):
    paired(
        (
            [c["id"] for c in m.get("tool_calls") or ()],
            [m["tool_call_id"]] if m["role"] == "tool" else [],
        )
        for m in body["messages"]
    )
    calls = [
        {
            "index": 0,
            "id": f"call_{number}",
            "type": "function",
            "function": {"name": "look", "arguments": json.dumps(call)},
        }
    ]
    message = {"role": "assistant", "content": said} | ({"tool_calls": calls} if call else {})
    head = {"id": f"c{number}", "created": 1, "model": body["model"]}
    end = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    used = {
        "usage": {
            "prompt_tokens": usage[0],
            "completion_tokens": 5,
            "total_tokens": 5,
            "prompt_tokens_details": {"cached_tokens": usage[1]},
        }
    }
    chunk = head | {"object": "chat.completion.chunk"}
    events = [
        chunk | {"choices": [{"index": 0, "delta": message | {"content": said[:4]}}]},
        chunk | {"choices": [end | {"delta": {"content": said[4:]}}]} | used,
    ]
    return head | {
        "object": "chat.completion",
        "choices": [end | {"message": message}],
    } | used, events


def responses(body, said, call, number, usage):
    items = body["input"] if isinstance(body["input"], list) else []
    if not body.get("previous_response_id"):
        kinds = [item.get("type") for item in items]
        paired(
            (
                [i["call_id"]] * (k == "function_call") if "call_id" in i else [],
                [i["call_id"]] if k == "function_call_output" else [],
            )
            for i, k in zip(items, kinds, strict=True)
        )
        if any(
            kind == "function_call" and before != "reasoning"
            for before, kind in itertools.pairwise([None, *kinds])
        ):
            raise Refusal("a function_call came without its reasoning item")
    output = [{"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": "x"}]
    if call:
        output.append(
            {
                "type": "function_call",
                "id": f"fc_{number}",
                "call_id": f"call_{number}",
                "name": "look",
                "arguments": json.dumps(call),
            }
        )
    else:
        output.append(
            {
                "type": "message",
                "id": f"m_{number}",
                "role": "assistant",
                "status": "completed",
                "content": [{"type": "output_text", "text": said, "annotations": []}],
            }
        )
    used = {
        "input_tokens": usage[0],
        "output_tokens": 5,
        "input_tokens_details": {"cached_tokens": usage[1]},
    }
    whole = {
        "id": f"resp_{number}",
        "object": "response",
        "status": "completed",
        "output": output,
        "usage": used,
    }
    begun = whole | {"status": "in_progress", "output": []}
    return whole, [
        {"type": "response.created", "response": begun},
        {"type": "response.completed", "response": whole},
    ]


def anthropic(body, said, call, number, usage):
    messages, fixed = plain(body["messages"]), (body.get("system"), body.get("tools"))

    def of(message, kind):
        return [block for block in message["content"] if block["type"] == kind]

    paired(
        ([b["id"] for b in of(m, "tool_use")], [b["tool_use_id"] for b in of(m, "tool_result")])
        for m in messages
    )
    for index, message in enumerate(messages):
        if any(
            b["signature"] != signature(*fixed, messages[:index]) for b in of(message, "thinking")
        ):
            raise Refusal("The block is bound to a different conversation")
        if of(message, "tool_result") and message["content"][0]["type"] != "tool_result":
            raise Refusal("results must come first")
    prompt = max(
        n for n, m in enumerate(messages) if m["role"] == "user" and not of(m, "tool_result")
    )
    manual = body.get("thinking", {}).get("type") == "enabled"
    if manual and any(not of(m, "thinking") for m in messages[prompt + 1 : prompt + 2]):
        raise Refusal("a final assistant message must start with a thinking block")
    blocks = [
        {"type": "thinking", "thinking": "Hm.", "signature": signature(*fixed, messages)},
        {"type": "text", "text": said},
    ]
    blocks += [{"type": "tool_use", "id": f"toolu_{number}", "name": "look", "input": call}] * bool(
        call
    )
    used = {
        "input_tokens": usage[0] - usage[1],
        "cache_read_input_tokens": usage[1],
        "output_tokens": 5,
    }
    head = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "usage": used,
    }
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    events = [{"type": "message_start", "message": head | {"content": []}}]
    for index, block in enumerate(blocks):
        streamed = [part for part in ("thinking", "signature", "text") if part in block]
        start = block | dict.fromkeys(streamed, "")
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        for part in streamed:
            delta = {"type": f"{part}_delta", part: block[part]}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    events += [
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]
    return head | stop | {"content": blocks}, events


def gemini(body, said, call, number, usage):
    def of(content, kind):
        return [part[kind]["name"] for part in content["parts"] if kind in part]

    contents = body["contents"]
    paired((of(c, "functionCall"), of(c, "functionResponse")) for c in contents)
    parts = (part for content in contents for part in content["parts"])
    if any("functionCall" in part and "thoughtSignature" not in part for part in parts):
        raise Refusal("a function call is missing its thought signature")
    if contents[0]["role"] != "user":
        raise Refusal("a function call must follow a user turn")
    part = (
        {"functionCall": {"name": "look", "args": call}, "thoughtSignature": "c2ln"}
        if call
        else {"text": said}
    )
    used = {"promptTokenCount": usage[0], "cachedContentTokenCount": usage[1]}
    whole = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": used,
    }
    return whole, [whole]


APIS = {
    "/chat/completions": chat,
    "/responses": responses,
    "/messages": anthropic,
    "enerateContent": gemini,
}


class Provider(ThreadingHTTPServer):
    """It makes `calls` tool calls before each answer. `instead` may answer a request itself."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen, self.window, self.calls = [], 10**9, 0
        self.refusals = []
        self.instead = lambda handler, seen: False
        self.numbers = itertools.count(1)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def answer(self, seen, before):
        tokens, body = len(seen.raw) // 4, seen.body
        if tokens > self.window:
            raise Refusal(f"prompt is too long: {tokens} tokens > {self.window} maximum")
        extends = before and plain(seen.messages[: len(before.messages)]) == plain(before.messages)
        number = next(self.numbers)
        call = {"what": number} if body.get("tools") and number % (self.calls + 1) else None
        api = next(api for ending, api in APIS.items() if ending in seen.path)
        echo = "".join(re.findall(r"\bEcho \w+", seen.text)[-1:])
        return api(
            body,
            f"Reply {number}.{echo}",
            call,
            number,
            (tokens, len(before.raw) // 4 if extends else 0),
        )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Seen(self.path, {k.lower(): v for k, v in self.headers.items()}, raw)
        before = self.server.seen[-1] if self.server.seen else None
        self.server.seen.append(seen)
        if self.server.instead(self, seen):
            return
        try:
            whole, events = self.server.answer(seen, before)
        except Refusal as refusal:
            self.server.refusals.append(str(refusal))
            self.send(400, json.dumps({"error": {"message": str(refusal)}}))
            return
        if seen.body.get("stream") or "alt=sse" in self.path:
            lines = (f"event: {e['type']}\n" * ("type" in e) if "type" in e else "" for e in events)
            stream = "".join(
                f"{n}data: {json.dumps(e)}\n\n" for n, e in zip(lines, events, strict=True)
            )
            self.send(200, stream, {"Content-Type": "text/event-stream"})
        else:
            self.send(200, json.dumps(whole))

    do_GET = do_DELETE = do_POST

    def send(self, status, text, headers=None):
        self.send_response(status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(text.encode())}
            | (headers or {})
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())
        return True

    def log_message(self, *_):
        pass
