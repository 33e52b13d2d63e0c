"""Asking a chat model for one turn, and its server for the model's window."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Any

from pi_lsp import limits, providers
from pi_lsp.providers.chat import completions, responses
from pi_lsp.providers.chat.models import OWN_KEYS, REASONING, Prompt, Reply, Turn
from pi_lsp.providers.chat.quirks import Profile, Quirk
from pi_lsp.providers.endpoints import Model
from pi_lsp.providers.failures import ContextOverflow, ServiceError
from pi_lsp.providers.replies import END_OF_STREAM, amount, dig, rows
from pi_lsp.usage import Meter

OLLAMA_WINDOW = 4_096
"""Ollama's smallest default, assumed until it has loaded the model and can say."""

_FIRST_PIECES = 20
_WAIT_SECONDS = 0.002
_GATHER_SECONDS = 0.05


async def complete(
    client: providers.ApiClient,
    model: Model,
    profile: Profile,
    prompt: Prompt,
    meter: Meter,
    on_text: Callable[[str], None],
) -> Reply:
    """One turn. Whatever it cost is counted, even when it fails.

    `on_text` is called at each event of the stream, with the raw text that it added, if any.
    A refusal that `profile` can learn from is not a failure: the request is changed and resent.
    """
    prompt = await asyncio.to_thread(_outbound, model, prompt)
    while True:
        caps = [cap for cap in (prompt.max_tokens, profile.affordable_tokens) if cap]
        capped = replace(prompt, max_tokens=min(caps, default=None))
        api = responses if Quirk.RESPONSES_API in profile.quirks else completions
        request = api.request(capped, model.name, profile.quirks)
        turn = Turn()
        try:
            async with client.stream(model, api.PATH, request) as (events, headers):
                async for event in _in_bursts(events, turn):
                    known = len(turn.pieces)
                    if event is not END_OF_STREAM:
                        api.read(event, turn)
                    if turn.error:
                        raise model.failure(200, turn.error, headers)
                    on_text("".join(turn.pieces[known:]))
                    if event is END_OF_STREAM or turn.size > limits.REPLY_CHARS:
                        turn.is_finished = True
                        break
            if not turn.has_begun:
                raise model.no_reply("it holds no message")
            if not turn.is_finished:
                raise model.no_reply("its stream broke off")
            turn.usage = replace(turn.usage, turns=1)
            return await asyncio.to_thread(turn.reply, model.name)
        except ServiceError as error:
            is_final = turn.pieces or isinstance(error, ContextOverflow)
            if is_final or not profile.adapt(error, request):
                raise
        finally:
            meter.add(turn.usage)


async def _in_bursts(events: AsyncIterator[Any], turn: Turn) -> AsyncIterator[Any]:
    """Once the first words are in, let events gather: waking for each costs more than its work."""
    asked_at = time.monotonic()
    async for event in events:
        had_to_wait = time.monotonic() - asked_at > _WAIT_SECONDS
        yield event
        if had_to_wait and len(turn.pieces) > _FIRST_PIECES and not turn.is_finished:
            await asyncio.sleep(_GATHER_SECONDS)
        asked_at = time.monotonic()


async def ask_window(client: providers.ApiClient, model: Model, profile: Profile) -> None:
    """Put the window in `profile`, if the server is llama.cpp, Ollama or vLLM."""
    base = model.endpoint.url
    root = base.removesuffix("/v1")
    urls = (f"{root}/props", f"{root}/api/ps", f"{base}/models")
    properties, loaded, served = await asyncio.gather(*map(client.get, urls))
    names = (model.name.lower(), f"{model.name.lower()}:latest")

    def entry(listed: list[Any], key: str) -> object:
        return next((it for it in listed if str(dig(it, key)).lower() in names), None)

    running = entry(rows(loaded, "models"), "name")
    stated = (
        amount(properties, "default_generation_settings", "n_ctx")
        or amount(running, "context_length")
        or amount(entry(rows(served, "data"), "id"), "max_model_len")
    )
    was_loading, profile.is_loading = profile.is_loading, False
    if stated:
        profile.window, profile.window_is_stated = int(stated), True
    elif was_loading and profile.window == OLLAMA_WINDOW:
        profile.window = None  # it will never say, as for a model that it only forwards to
    elif not (was_loading or running) and isinstance(dig(loaded, "models"), list):
        profile.window, profile.is_loading = profile.window or OLLAMA_WINDOW, True


def _outbound(model: Model, prompt: Prompt) -> Prompt:
    """Masked, and without the reasoning of other models."""
    messages = []
    for message in prompt.messages:
        private = OWN_KEYS if message.get("model") == model.name else (*OWN_KEYS, *REASONING)
        sent = {key: value for key, value in message.items() if key not in private}
        if sent.get("content"):
            sent["content"] = model.endpoint.mask(sent["content"])
        messages.append(sent)
    return replace(prompt, messages=messages)
