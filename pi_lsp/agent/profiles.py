"""What is known of each model: remembered from its server's refusals, asked of it, or set."""

from __future__ import annotations

import asyncio
import hashlib
import json
from contextlib import suppress

from pi_lsp import providers, system
from pi_lsp.cache import Cache, code_version
from pi_lsp.providers import Chat, Model, Profile, Quirk, ask_window, connect

_REMEMBERED_SECONDS = 24 * 60 * 60  # servers get upgraded, and restarted with other windows


async def window_of(chat: Chat) -> int | None:
    """The tokens that the model can hold, if that can be known before it is asked anything."""
    async with connect(chat.model.endpoint) as client:
        return (await profile_of(client, chat, chat.model)).window


async def profile_of(client: providers.ApiClient, chat: Chat, model: Model) -> Profile:
    """One profile serves all of a command's requests to a model."""
    if model.name not in chat.profiles:
        profile = await asyncio.to_thread(_recall, model)
        if chat.window:
            profile.window = chat.window
        elif model.endpoint.is_self_hosted:
            await ask_window(client, model, profile)
        chat.profiles.setdefault(model.name, profile)
    return chat.profiles[model.name]


def remember(model: Model, learnt: Profile, *, with_window: bool) -> None:
    """Keep a profile for later commands. Without `with_window`, the kept window stays."""
    kept = _recall(model)
    window = learnt.window if with_window else kept.window
    lasting = Profile(learnt.quirks, window, affordable_tokens=learnt.affordable_tokens)
    if lasting != kept:
        fields = [sorted(lasting.quirks), lasting.window, lasting.affordable_tokens]
        with suppress(OSError):  # then the next command learns it again
            _cache().write(_name(model), json.dumps(fields).encode())
            _cache().prune(_REMEMBERED_SECONDS)


def _recall(model: Model) -> Profile:
    if (data := _cache().read(_name(model), _REMEMBERED_SECONDS)) is None:
        return Profile()
    quirks, window, affordable = json.loads(data)
    return Profile(set(map(Quirk, quirks)), window, affordable_tokens=affordable)


def _cache() -> Cache:
    version = code_version("agent/profiles.py", "providers/chat/quirks.py")
    return Cache(system.cache_dir() / "servers", version)


def _name(model: Model) -> str:
    return hashlib.sha256(ascii((model.endpoint.url, model.name)).encode()).hexdigest()[:24]
