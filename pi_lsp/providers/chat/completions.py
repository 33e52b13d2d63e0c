"""One turn of a conversation, in the form of Chat Completions."""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pi_lsp import providers
from pi_lsp.providers.chat.models import Message, Reply, ToolCall
from pi_lsp.providers.endpoints import Model
from pi_lsp.providers.replies import amount, dig, printable
from pi_lsp.usage import Meter, Usage

_REASONING = ("reasoning", "reasoning_content", "reasoning_details")

# The models that cache no prompt without `cache_control`.
_NEED_MARKERS = (
    "anthropic/",
    "qwen/qwen3-max",
    "qwen/qwen-plus",
    "qwen/qwen3.6-plus",
    "qwen/qwen3-coder-plus",
    "qwen/qwen3-coder-flash",
    "deepseek/deepseek-v3.2",
)


async def complete(
    client: providers.ApiClient,
    model: Model,
    messages: Sequence[Message],
    options: Mapping[str, object],
    meter: Meter,
) -> Reply:
    """One request, not streamed. Whatever it cost is counted, even when it fails."""
    outbound = await asyncio.to_thread(_outbound, model, messages)
    body, headers = await client.post(model, "/chat/completions", {"messages": outbound, **options})
    choice = dig(body, "choices", 0)
    error = dig(body, "error") or dig(choice, "error")
    failed = error or dig(choice, "finish_reason") == "error"
    answered = not failed and isinstance(dig(choice, "message"), dict)
    usage = _usage(body)
    meter.add(replace(usage, turns=int(answered)))
    if failed:
        raise model.failure(200, error, headers)
    if not answered:
        raise model.no_reply("it holds no message")
    return _reply(model, choice, usage.input_tokens)


def _outbound(model: Model, messages: Sequence[Message]) -> list[Message]:
    outbound = []
    for message in messages:
        private = ("model",) if message.get("model") == model.name else ("model", *_REASONING)
        sent = {key: value for key, value in message.items() if key not in private}
        if sent.get("content"):
            sent["content"] = model.endpoint.mask(sent["content"])
        outbound.append(sent)
    needs_markers = model.name.lower().removeprefix("~").startswith(_NEED_MARKERS)
    return _with_markers(outbound) if needs_markers else outbound


def _with_markers(messages: Sequence[Message]) -> list[Message]:
    """A copy with at most four markers. All text becomes blocks, so that only markers ever move."""
    texts = [n for n, message in enumerate(messages) if message.get("content")]

    def latest(role: str) -> int:
        return max((n for n, it in enumerate(messages) if it["role"] == role), default=-1)

    # The system prompt, the history that the latest instruction continues, the previous request
    # and this one.
    ends = (latest("system") + 1, latest("user"), latest("assistant"), len(messages))
    marked = {max((n for n in texts if n < end), default=None) for end in ends}
    result = list(messages)
    for n in texts:
        marker = {"cache_control": {"type": "ephemeral"}} if n in marked else {}
        block = {"type": "text", "text": messages[n]["content"], **marker}
        result[n] = {**messages[n], "content": [block]}
    return result


def _usage(body: object) -> Usage:
    usage = dig(body, "usage")
    sent, written = int(amount(usage, "prompt_tokens")), int(amount(usage, "completion_tokens"))
    cached = amount(usage, "prompt_tokens_details", "cached_tokens")
    cached = cached or amount(usage, "cached_tokens")
    return Usage(sent, written, int(cached), sent + written, float(amount(usage, "cost")))


def _reply(model: Model, choice: dict[str, Any], prompt_tokens: int) -> Reply:
    received = choice["message"]
    content = received.get("content")
    if isinstance(content, list):
        content = "".join(str(dig(block, "text") or "") for block in content)
    content = content.encode(errors="replace").decode() if isinstance(content, str) else None
    message: Message = {"role": "assistant", "content": content, "model": model.name}
    message |= {key: received[key] for key in _REASONING if received.get(key) is not None}

    calls: list[ToolCall] = []
    listed = received.get("tool_calls")
    for raw in listed if isinstance(listed, list) else ():
        call, stored = _tool_call(raw if isinstance(raw, dict) else {}, calls)
        calls.append(call)
        message.setdefault("tool_calls", []).append(stored)

    text = printable(content or "").strip()
    if text.startswith("<think>"):
        text = text.partition("</think>")[2].strip()
    return Reply(
        message, text, tuple(calls), choice.get("finish_reason") == "length", prompt_tokens
    )


def _tool_call(raw: dict[str, Any], earlier: Sequence[ToolCall]) -> tuple[ToolCall, Message]:
    """The call, and its form for the history, where malformed arguments would upset a server."""
    given = dig(raw, "function", "arguments") or "{}"
    text = given if isinstance(given, str) else json.dumps(given)
    malformed = None
    try:
        arguments = json.loads(text)
        if not isinstance(arguments, dict):
            raise ValueError("expected an object")
        json.dumps(arguments, ensure_ascii=False).encode()  # half an emoji cannot be sent back
    except (ValueError, RecursionError) as error:
        arguments, text, malformed = {}, "{}", str(error)

    call_id = str(raw.get("id") or "")
    if not call_id or any(call.id == call_id for call in earlier):
        call_id = f"call_{os.urandom(8).hex()}"
    name = str(dig(raw, "function", "name") or "unnamed")
    function = {"name": name, "arguments": text}
    stored = {**raw, "id": call_id, "type": "function", "function": function}
    return ToolCall(call_id, name, arguments, malformed), stored
