"""Running the model's loop against the scripted server, with no repository."""

import asyncio

import pytest

from pi_lsp.agent import Budget, run, user
from pi_lsp.config import Settings
from pi_lsp.providers import chat_for, failures
from pi_lsp.usage import Meter

QUESTION = "Where is the cookie signed?"


def chat_at(services, **settings):
    """As a new command would have it: it knows only what was remembered on disk."""
    settings = {"cheap_model": "test/cheap", "max_retries": 0, **settings}
    return chat_for(Settings(model_url=f"{services.url}/v1", **settings))


@pytest.fixture
def chat(services, monkeypatch):
    monkeypatch.setattr(failures, "FIRST_WAIT_SECONDS", 0.01)
    return chat_at(services)


async def run_with(chat, *tools, messages=None, budget=None, meter=None, **options):
    messages = messages or [user(QUESTION)]
    budget, meter = budget or Budget(20, 900), meter or Meter()
    return await run(chat, messages, tools, budget=budget, wrap_up="End.", meter=meter, **options)


@pytest.fixture
async def pass_time(monkeypatch):
    """`pass_time(seconds)` moves the event loop's clock on, from any thread."""
    loop = asyncio.get_running_loop()
    now = loop.time

    def skip(seconds):
        monkeypatch.setattr(loop, "time", lambda: now() + seconds)
        loop.call_soon_threadsafe(lambda: None)

    return skip
