"""Fixtures that drive the model's loop through `pi.explore`, in the test's own process."""

import pytest

from pi_lsp.app import App
from pi_lsp.commands.arguments import parse_arguments, to_json
from pi_lsp.commands.context import Caller, Context
from pi_lsp.explore.commands.explore import explore
from pi_lsp.providers import failures
from tests.support.services import calls, says

PROJECT = '''
    -- src/retry.py --
    """Retry with backoff."""

    def retry_request(send):
        for attempt in range(3):
            send(attempt)  # body_only_marker
    -- src/client.py --
    from retry import retry_request

    def fetch(url):
        return retry_request(url)
    -- docs/guide.md --
    # Guide
    A failed request gets a retry.
'''


@pytest.fixture
def project(repo):
    repo.write(PROJECT)
    return repo


@pytest.fixture
def ask(project, services, monkeypatch):
    """`await ask(*chat_steps, env=, **arguments)` runs `pi.explore` in this process."""
    monkeypatch.setattr(failures, "FIRST_WAIT_SECONDS", 0.01)

    async def run(*steps, env=None, query="where is a request retried", **arguments):
        if steps:
            services.chat(*steps)
        for name, value in services.env(**(env or {})).items():
            monkeypatch.setenv(name, value)
        app = App()
        try:
            ctx = Context(app, app.project(project.root), Caller())
            args = parse_arguments(explore.args, {"query": query, **arguments})
            return to_json(await explore.run(ctx, args))
        finally:
            app.close()

    return run


@pytest.fixture
def use(ask, services):
    """`await use(*tool_calls)` gives what the model is told in answer to them."""

    async def run(*tool_calls, **options):
        await ask(calls(*tool_calls), says("Done."), **options)
        return services.chats[-1].tool_results

    return run
