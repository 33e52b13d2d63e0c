"""Every reply that Exa and Context7 document, as the model and the user then see it."""

import os
import time

import pytest

from pi_lsp.providers.sources.rest import REPLY_BYTES
from tests.librarian.conftest import (
    BLOG,
    BLOG_URL,
    CONTEXT,
    DOCS,
    DOCS_URL,
    SEARCH,
    WEB_FETCH,
    WEB_SEARCH,
    context7_error,
    pages,
)
from tests.support.services import Response, call

pytestmark = pytest.mark.slow

CALLS = {
    SEARCH: call("context7_search", libraryName="httpx", query="timeouts"),
    CONTEXT: call("context7_docs", libraryId="/encode/httpx", query="timeouts"),
    WEB_SEARCH: call("web_search", query="timeouts"),
    WEB_FETCH: call("web_fetch", urls=[BLOG_URL]),
}
HTML = "<html><body><h1>Bad gateway</h1></body></html>"


def exa_error(status, tag):
    return Response({"requestId": "r", "error": "It failed", "tag": tag}, status)


def moved(to):
    return context7_error(301, "library_redirected", redirectUrl=to)


@pytest.fixture
def check(ask, services, model, wiki):
    """The result, and what the model read, when `route` gives `replies`."""

    async def run(route, *replies, tool_call=None):
        services.route(route, *replies)
        model(tool_call or CALLS[route])
        found = await ask(f"is {BLOG_URL} right?")
        assert found.answer == "## Summary\nDone."
        return found, services.chats[-1].tool_results[0]

    return run


@pytest.mark.parametrize(
    ("route", "reply", "requests", "said"),
    [
        (CONTEXT, context7_error(202, "library_not_finalized"), 1, "not finished indexing"),
        (CONTEXT, context7_error(400, "invalid_library_id"), 1, "/owner/repo"),
        (CONTEXT, context7_error(401, "invalid_api_key"), 1, "Set CONTEXT7_API_KEY"),
        (CONTEXT, context7_error(402, "spending_limit_exceeded"), 1, "Add credit"),
        (CONTEXT, context7_error(403, "access_denied"), 1, "access_denied"),
        (CONTEXT, context7_error(404, "library_not_found"), 1, "another library id"),
        (CONTEXT, context7_error(404, "tag_not_found"), 1, "tag_not_found"),
        (CONTEXT, context7_error(422, "library_too_large"), 1, "library_too_large"),
        (CONTEXT, context7_error(429, "rate_limit_exceeded"), 3, "set CONTEXT7_API_KEY"),
        (CONTEXT, context7_error(429, "rate_limit", {"Retry-After": 900}), 1, "in 900 s"),
        (CONTEXT, context7_error(500, "internal_error"), 3, "Try again later"),
        (CONTEXT, moved("/encode/httpx"), 1, "library_redirected"),
        (CONTEXT, lambda it: moved(f"{it.query['libraryId']}x"), 4, "library_redirected"),
        (CONTEXT, moved(None), 1, "library_redirected"),
        (CONTEXT, Response(HTML), 1, "not documentation"),
        (CONTEXT, Response('{"codeSnippets": [{"cod'), 1, "not documentation"),
        (CONTEXT, Response("x" * (REPLY_BYTES + 1)), 1, "longer than"),
        (SEARCH, context7_error(503, "search_failed"), 3, "search_failed"),
        (SEARCH, Response(HTML, 404), 1, "PI_LSP_CONTEXT7_URL"),
        (SEARCH, Response(HTML), 1, "not a JSON object"),
        (WEB_SEARCH, exa_error(400, "INVALID_REQUEST_BODY"), 1, "INVALID_REQUEST_BODY"),
        (WEB_SEARCH, exa_error(401, "INVALID_API_KEY"), 1, "Set EXA_API_KEY"),
        (WEB_SEARCH, exa_error(402, "NO_MORE_CREDITS"), 1, "Add credit"),
        (WEB_SEARCH, exa_error(403, "A_TAG_OF_TOMORROW"), 1, "what EXA_API_KEY allows"),
        (WEB_SEARCH, Response({"error": "Slow down"}, 429), 3, "Slow down"),
        (WEB_SEARCH, exa_error(503, "SERVICE_OVERLOADED"), 3, "503"),
        (WEB_SEARCH, Response(HTML, 504), 3, "504: Bad gateway."),
        (WEB_SEARCH, Response(HTML), 1, "not a JSON object"),
        (WEB_FETCH, Response("", 0), 3, "no usable reply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_failure_is_told_and_the_run_goes_on(check, services, route, reply, requests, said):
    found, output = await check(route, reply)
    assert output.startswith("Error: ") and said in output
    assert found.warnings == [output.removeprefix("Error: ")]
    assert len(services.to(route)) == requests
    assert not found.sources


@pytest.mark.parametrize(
    ("route", "reply"),
    [
        (SEARCH, context7_error(404, "no_libraries_found")),
        (SEARCH, Response({"results": [None, {"id": 7}]})),
        (CONTEXT, context7_error(404, "no_snippets_found")),
        (CONTEXT, Response("")),
        (CONTEXT, Response({"codeSnippets": None, "infoSnippets": [{}, 3]})),
        (WEB_SEARCH, pages()),
        (WEB_SEARCH, Response({"results": [{"title": "No address"}], "costDollars": None})),
    ],
)
async def test_finding_nothing_is_no_failure(check, route, reply):
    found, output = await check(route, reply)
    assert output.startswith("No ")
    assert not found.warnings and not found.sources


@pytest.mark.parametrize(("route", "reply"), [(CONTEXT, DOCS), (WEB_SEARCH, pages(BLOG))])
async def test_retry_after_is_waited_for(check, services, route, reply):
    found, _ = await check(route, Response({"error": "busy"}, 429, {"Retry-After": 1}), reply)
    first, second = services.to(route)
    assert second.at - first.at >= 1
    assert found.sources and not found.warnings


async def test_a_moved_library_is_asked_for_under_its_new_id(check, services):
    found, output = await check(CONTEXT, moved("/new/httpx"), DOCS)
    assert [it.query["libraryId"] for it in services.to(CONTEXT)] == ["/encode/httpx", "/new/httpx"]
    assert "/new/httpx" in output and "```python\nhttpx.Client(timeout=10.0)\n```" in output
    assert not found.warnings


async def test_documentation_in_plain_text_keeps_its_sources(check):
    text = f"### Timeouts\n\nSource: {DOCS_URL}\n\nSet one.\n\n{'-' * 32}\n\nA loose remark."
    found, output = await check(CONTEXT, Response(text))
    assert [(it.title, it.url) for it in found.sources] == [
        ("Timeouts", DOCS_URL),
        ("/encode/httpx", "https://context7.com/encode/httpx"),
    ]
    assert "Set one." in output and "A loose remark." in output


@pytest.mark.parametrize(
    ("query", "sent"),
    [("a&b=c " * 200, "a&b=c " * 83 + "a&"), ("a" + "🙂" * 400, "a" + "🙂" * 249)],
)
async def test_context7_gets_at_most_500_characters(ask, services, query, sent):
    await ask(query)
    assert services.to(SEARCH)[0].query == {"libraryName": sent, "query": sent}
    assert services.to(CONTEXT)[0].query["query"] == sent


async def test_each_url_that_exa_could_not_read_is_named(ask, services, model):
    gone, silent = "https://gone.test/a", "https://silent.test/b"
    error = {"tag": "CRAWL_NOT_FOUND", "httpStatusCode": 404}
    statuses = [
        {"id": BLOG_URL, "status": "success"},
        {"id": gone, "status": "error", "error": error},
    ]
    services.route(WEB_FETCH, pages(BLOG | {"text": "The whole post."}, statuses=statuses))
    model(call("web_fetch", urls=[BLOG_URL, gone, silent]))
    found = await ask(f"compare {BLOG_URL}, {gone} and {silent}")
    (output,) = services.chats[-1].tool_results
    assert f"{gone} was not read: CRAWL_NOT_FOUND, HTTP 404" in output
    assert f"{silent} was not read" in output and "The whole post." in output
    assert [source.url for source in found.sources] == [BLOG_URL]
    assert sum("Exa could not read" in warning for warning in found.warnings) == 2


async def test_exa_is_asked_in_its_current_form(ask, services):
    await ask(f"see {BLOG_URL}")
    assert services.to(WEB_SEARCH)[0].json == {
        "query": f"see {BLOG_URL}",
        "type": "auto",
        "numResults": 8,
        "contents": {"highlights": {"maxCharacters": 2000}},
    }
    assert services.to(WEB_FETCH)[0].json == {"urls": [BLOG_URL], "text": {"maxCharacters": 9000}}


async def test_huge_documentation_is_cut(check):
    _, output = await check(CONTEXT, Response("word " * 100_000))
    assert len(output) <= 50_000 and "Truncated" in output


def test_documentation_is_cached_between_processes(cli, services):
    first = cli.json("librarian", "timeout", "--library", "httpx")
    assert cli.json("librarian", "timeout", "--library", "httpx")["answer"] == first["answer"]
    assert len(services.to(SEARCH)) == len(services.to(CONTEXT)) == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: os.utime(file, (time.time() - 7 * 3600,) * 2),
        lambda file: file.write_bytes(file.read_bytes()[:60]),
        lambda file: file.write_bytes(file.read_bytes().replace(b"10.0", b"11.0")),
    ],
    ids=["old", "cut", "flipped"],
)
async def test_an_old_or_damaged_cache_is_a_miss(ask, services, home, spoil):
    await ask(library="httpx")
    for file in home.glob(".cache/pi-lsp/docs/*"):
        spoil(file)
    assert "timeout=10.0" in (await ask(library="httpx")).answer
    assert len(services.to(CONTEXT)) == 2


@pytest.mark.parametrize("first", [context7_error(202, "library_not_finalized"), Response("")])
async def test_only_documentation_is_cached(ask, services, first):
    services.route(CONTEXT, first, DOCS)
    assert "timeout=10.0" not in (await ask(library="httpx")).answer
    assert "timeout=10.0" in (await ask(library="httpx")).answer


async def test_a_cache_that_cannot_be_written_costs_nothing(ask, home):
    (home / ".cache").write_text("not a folder")
    assert "timeout=10.0" in (await ask(library="httpx")).answer
