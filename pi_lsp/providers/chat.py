"""One turn of a conversation with a chat model."""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers.caching import needs_markers, with_markers
from pi_lsp.providers.endpoints import model_endpoint, printable
from pi_lsp.providers.openai_api import post
from pi_lsp.providers.replies import Model, chat_usage, dig
from pi_lsp.usage import Meter

if TYPE_CHECKING:
    from openai import AsyncOpenAI

Message = dict[str, Any]
"""Plain JSON in OpenAI's form, with `content` a string or None.

A model's own message also has `model`, which is never sent: its reasoning goes back to it alone.
"""

_REASONING = ("reasoning", "reasoning_content", "reasoning_details")


@dataclass(frozen=True)
class Chat:
    """The models for one job, and what the user allows a run."""

    model: Model
    fallback: Model | None
    retries: int
    max_cost: float | None


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Mapping[str, object]
    malformed: str | None = None
    """Why the arguments could not be read."""


@dataclass(frozen=True)
class Reply:
    message: Message
    text: str
    calls: tuple[ToolCall, ...]
    cut_off: bool
    prompt_tokens: int


def chat_for(settings: Settings, *, main: bool = False) -> Chat:
    """The cheap model, or the main one. Raises a Refusal that says what to set."""
    name, setting = settings.cheap_model, "CHEAP_MODEL"
    if main and settings.main_model:
        name, setting = settings.main_model, "PI_LSP_MAIN_MODEL"
    if name is None:
        raise Refusal(
            f"No model is named. Set CHEAP_MODEL{' or PI_LSP_MAIN_MODEL' if main else ''},"
            " with OPENROUTER_API_KEY, or with PI_LSP_MODEL_URL for another server."
        )
    endpoint = model_endpoint(settings)
    other = settings.fallback_model
    fallback = Model(other, "FALLBACK_MODEL", endpoint) if other and other != name else None
    return Chat(Model(name, setting, endpoint), fallback, settings.max_retries, settings.max_cost)


async def complete(
    client: AsyncOpenAI,
    model: Model,
    messages: Sequence[Message],
    options: Mapping[str, object],
    meter: Meter,
) -> Reply:
    """One request, not streamed. Whatever it cost is counted, even when it fails."""
    outbound = await asyncio.to_thread(_outbound, model, messages)
    body, headers = await post(
        client, model, "/chat/completions", {"messages": outbound, **options}
    )
    choice = dig(body, "choices", 0)
    error = dig(body, "error") or dig(choice, "error")
    failed = error or dig(choice, "finish_reason") == "error"
    answered = not failed and isinstance(dig(choice, "message"), dict)
    usage = chat_usage(body)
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
    return with_markers(outbound) if needs_markers(model.name) else outbound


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
