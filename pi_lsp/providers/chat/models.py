"""The chat models that the user has named, and what is said to and by them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers.endpoints import Model, model_endpoint

Message = dict[str, Any]
"""Plain JSON in OpenAI's form, with `content` a string or None.

A model's own message also has `model`, which is never sent: its reasoning goes back to it alone.
"""


@dataclass(frozen=True)
class Chat:
    """The models for one job, and what the user allows a run."""

    model: Model
    fallback: Model | None
    retries: int
    max_cost: float | None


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
