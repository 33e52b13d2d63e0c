"""The chat models that the user has named, and what is said to and by them."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pi_lsp import limits
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers.chat.quirks import Profile
from pi_lsp.providers.endpoints import Model, model_endpoint
from pi_lsp.providers.replies import dig, printable
from pi_lsp.text import join_surrogates
from pi_lsp.usage import Usage

Message = dict[str, Any]
"""Plain JSON in OpenAI's form, with `content` a string or None.

It may also have `OWN_KEYS`, which are never sent. `model` wrote the message, and its reasoning goes
back to that model alone. What follows the first `question_chars` characters may be cut to fit.
"""

OWN_KEYS = ("model", "question_chars")
REASONING = ("reasoning", "reasoning_content", "reasoning_details", "response_items")


@dataclass(frozen=True)
class Chat:
    """The models for one job, and what the user allows a run."""

    model: Model
    fallback: Model | None
    retries: int
    max_cost: float | None
    window: int | None = None
    max_output_tokens: int | None = None
    profiles: dict[str, Profile] = field(default_factory=dict, compare=False)
    """What has been found out about each model, by its name."""


@dataclass(frozen=True)
class Prompt:
    """What one request gives a model. `tools` are in the form of Chat Completions."""

    messages: Sequence[Message]
    tools: Sequence[Mapping[str, Any]] = ()
    schema: Mapping[str, object] | None = None
    max_tokens: int | None = None


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool."""

    id: str
    name: str
    arguments: Mapping[str, object]
    malformed: str | None = None
    """Why the arguments could not be read."""


@dataclass(frozen=True)
class Reply:
    """One turn of a model. `message` is its form for the history."""

    message: Message
    text: str
    calls: tuple[ToolCall, ...]
    cut_off: bool
    prompt_tokens: int
    output_tokens: int = 0


@dataclass
class Turn:
    """A reply while it arrives. `size` counts its characters: text, reasoning and calls."""

    pieces: list[str] = field(default_factory=list)
    thoughts: dict[str, list[str]] = field(default_factory=dict)
    """The pieces of its plain reasoning, under the key that the server uses."""
    extras: dict[str, list[Any]] = field(default_factory=dict)
    """Its structured reasoning, likewise."""
    calls: list[dict[str, Any]] = field(default_factory=list)
    size: int = 0
    usage: Usage = field(default_factory=Usage)
    error: object = None
    has_begun: bool = False
    is_finished: bool = False
    cut_off: bool = False

    def write(self, text: str) -> None:
        if kept := text[: max(limits.REPLY_CHARS - self.size, 0)]:
            self.pieces.append(kept)
        self.size += len(text)

    def reply(self, model: str) -> Reply:
        content = join_surrogates("".join(self.pieces))
        message: Message = {"role": "assistant", "content": content or None, "model": model}
        message |= {key: join_surrogates("".join(it)) for key, it in self.thoughts.items()}
        message |= self.extras
        calls: list[ToolCall] = []
        for raw in self.calls:
            call, stored = _tool_call(raw, calls)
            calls.append(call)
            message.setdefault("tool_calls", []).append(stored)
        cut_off = self.cut_off or self.size > limits.REPLY_CHARS
        sent, written = self.usage.input_tokens, self.usage.output_tokens
        return Reply(message, visible_text(content).rstrip(), tuple(calls), cut_off, sent, written)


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
    return Chat(
        Model(name, setting, endpoint),
        fallback,
        settings.max_retries,
        settings.max_cost,
        settings.model_context,
        settings.max_output_tokens,
    )


def visible_text(content: str) -> str:
    """What a model says to the user: no control characters, and none of its thinking."""
    text = printable(join_surrogates(content)).lstrip()
    return text.partition("</think>")[2].lstrip() if text.startswith("<think>") else text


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
        call_id = f"c{os.urandom(4).hex()}"  # Mistral takes nine letters or digits, and no other
    name = str(dig(raw, "function", "name") or "unnamed")
    function = {"name": name, "arguments": text}
    stored = {**raw, "id": call_id, "type": "function", "function": function}
    stored.pop("index", None)
    return ToolCall(call_id, name, arguments, malformed), stored
