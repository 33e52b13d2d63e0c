"""A follow-up, an answer that is cut short, and Context7's off switch."""

import pytest

from tests.librarian.conftest import BLOG_URL, CONTEXT, DOCS_URL, SEARCH, WEB_FETCH
from tests.support.services import Stream, call, calls, chunk, says

pytestmark = pytest.mark.slow


def test_a_follow_up_keeps_the_history_and_what_the_sources_returned(cli, model, services):
    model(call("web_search", query="timeout"), answer=f"See {BLOG_URL}")
    refused = cli("librarian", "and then?", "--follow-up")
    assert refused.code == 1 and "nothing to follow up" in refused.err
    cli("librarian", "how do I set a timeout", "--library", "httpx")
    model(call("web_fetch", urls=[BLOG_URL]), answer=f"See {BLOG_URL} and {DOCS_URL}")
    result = cli.json("librarian", "and then?", "--follow-up")
    before, after = services.chats[1:3]
    assert after.messages[:-2] == before.messages and "httpx" in after.messages[-1]["content"]
    assert result["answer"] == f"See {BLOG_URL} and {DOCS_URL} (unverified)"
    assert len(services.to(WEB_FETCH)) == 1
    assert cli.json("kickoff", "list")["tree"] == []


async def test_a_model_that_fails_leaves_the_passages_and_its_last_words(ask, model, services):
    model()
    broken = Stream([chunk("Pass timeout="), {"error": {"code": 402}}])
    services.chat(calls(call("web_search", query="timeout")), broken)
    result = await ask()
    assert result.quoted and "bounds each read" in result.answer
    assert result.answer.endswith("Pass timeout=")


async def test_context7_can_be_turned_off(ask, model, services, monkeypatch):
    monkeypatch.setenv("PI_LSP_CONTEXT7_URL", "off")
    assert [source.kind for source in (await ask(library="httpx")).sources] == ["web"]
    model()
    services.chat(says("Done."))
    await ask(library="httpx")
    assert "context7" not in services.chats[0].text.lower()
    assert services.to(SEARCH) == services.to(CONTEXT) == []
