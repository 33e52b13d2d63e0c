"""`pi.librarian` as users meet it."""

import asyncio

import pytest

from tests.librarian.conftest import (
    BLOG,
    BLOG_URL,
    CONTEXT,
    DOCS_URL,
    SEARCH,
    WEB_FETCH,
    WEB_SEARCH,
    context7_error,
    libraries,
    library,
    pages,
)
from tests.support.services import call, calls, fails, held

pytestmark = pytest.mark.slow

ALL_TOOLS = [
    "web_search",
    "web_fetch",
    "context7_search",
    "context7_docs",
    "wiki_search",
    "wiki_read",
]
READ_DOCS = call("context7_docs", libraryId="/encode/httpx", query="timeouts")


def test_a_run_uses_six_tools_and_lists_what_they_returned(cli, services, model, wiki):
    model(
        call("wiki_search", query="timeout"),
        call("wiki_read", path="deadlines"),
        call("context7_search", libraryName="httpx", query="timeouts"),
        READ_DOCS,
        call("web_search", query="httpx timeouts"),
        call("web_fetch", urls=[BLOG_URL]),
        answer=f"## Sources\n- [Docs]({DOCS_URL})\n- [[deadlines]]\n- https://made.test/up",
    )
    result = cli.json("librarian", "timeouts?", "--library", "httpx", "--focus", "api")
    assert services.chats[0].tools == ALL_TOOLS
    assert "Library: httpx" in services.chats[0].prompt
    assert "Focus: api" in services.chats[0].prompt
    assert "Trust: 9.1/10" in services.chats[-1].tool_results[2]
    assert result["answer"] == (
        f"## Sources\n- [Docs]({DOCS_URL})\n- [[deadlines]]\n- https://made.test/up (unverified)"
    )
    assert result["sources"] == [
        {"kind": "wiki", "title": "Deadlines", "url": "deadlines.md", "cited": True},
        {"kind": "context7", "title": "Timeouts", "url": DOCS_URL, "cited": True},
        {"kind": "web", "title": "A post", "url": BLOG_URL, "cited": False},
    ]
    assert "The whole post" not in str(result)
    assert result["usage"]["toolCalls"] == 6
    assert result["usage"]["cost"] == pytest.approx(7 * 0.001 + 2 * 0.007)
    assert result["warnings"] == [
        "1 of the answer's links came from no source. They are marked as unverified."
    ]


def test_a_source_that_is_not_set_up_is_not_offered(cli, services, model):
    model(call("web_search", query="a"))
    result = cli.json("librarian", "timeouts?", env={"EXA_API_KEY": ""})
    assert services.chats[0].tools == ["context7_search", "context7_docs"]
    assert "web_search" not in services.chats[0].prompt
    assert not services.to(WEB_SEARCH)
    exa, wiki = result["warnings"]
    assert "EXA_API_KEY" in exa and "PI_LSP_WIKI" in wiki


def test_without_a_model_each_source_is_quoted(cli, services, wiki):
    result = cli.json("librarian", "how do I set a timeout", "--library", "httpx")
    assert result["quoted"] and result["answer"].startswith("**No model wrote this.**")
    for passage in ("httpx.Client(timeout=10.0)", "bounds each read", "nine seconds"):
        assert passage in result["answer"]
    assert "tags:" not in result["answer"]
    assert {source["kind"] for source in result["sources"]} == {"context7", "web", "wiki"}
    assert (result["usage"], result["searchCost"]) == (None, 0.007)
    assert "CHEAP_MODEL" in result["warnings"][0]
    assert services.to(WEB_SEARCH)[0].json["query"] == "httpx how do I set a timeout"


@pytest.mark.parametrize(
    ("arguments", "code", "named"),
    [
        ([" "], 2, "query"),
        (["x" * 4001], 1, "4,000"),
        (["a", "--focus", "gossip"], 2, "best-practices"),
        (["a", "--path", "../elsewhere"], 1, "outside"),
    ],
)
def test_bad_arguments_are_refused_and_nothing_is_sent(cli, services, arguments, code, named):
    outcome = cli("librarian", *arguments)
    assert outcome.code == code
    assert named in outcome.err
    assert not services.requests


def test_at_its_budget_a_model_that_goes_on_is_replaced_by_passages(cli, services, model):
    model()
    services.chat(lambda request: calls(call("web_search", query=f"{len(request.messages)}")))
    result = cli.json("librarian", "timeout", "--max-tool-calls", "2")
    assert len(services.to(WEB_SEARCH)) == 2
    assert result["quoted"] and "bounds each read" in result["answer"]
    assert any("budget of 2" in warning for warning in result["warnings"])


async def test_a_failed_model_costs_only_its_own_words(ask, services, model):
    model()
    services.chat(fails(401))
    found = await ask(library="httpx")
    assert found.quoted and "httpx.Client(timeout=10.0)" in found.answer
    assert any("PI_LSP_MODEL_KEY" in warning for warning in found.warnings)


async def test_a_stalled_source_costs_only_its_own_passages(ask, services):
    services.route(WEB_SEARCH, held())
    found = await ask(library="httpx", seconds=5)
    assert "httpx.Client(timeout=10.0)" in found.answer
    assert "Nothing came from Exa within the timeout" in found.warnings[-1]


async def test_cancelling_hangs_up_on_a_source(ask, services):
    services.route(WEB_SEARCH, held())
    running = asyncio.create_task(ask())
    request = await asyncio.to_thread(services.wait_for, 1, WEB_SEARCH)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert await asyncio.to_thread(request.hung_up.wait, 30)


async def test_exas_cost_counts_towards_the_cost_limit(ask, services, model, monkeypatch):
    monkeypatch.setenv("PI_LSP_MAX_COST", "0.012")
    model(*(call("web_search", query=query) for query in "abcde"))
    found = await ask()
    assert len(services.to(WEB_SEARCH)) == 2
    assert any("PI_LSP_MAX_COST" in warning for warning in found.warnings)


async def test_passages_are_the_best_few_and_cut_where_they_match(ask, services):
    filler = "Nothing of note stands in this line.\n" * 30
    dull = [{"url": f"https://dull.test/{n}", "highlights": [f"Dull {n}"]} for n in range(20)]
    best = {"url": BLOG_URL, "highlights": [f"{filler}A keepalive expires.\n{filler}"]}
    services.route(WEB_SEARCH, pages(*dull, best))
    services.route(SEARCH, libraries())
    found = await ask("when does a keepalive expire")
    assert found.answer.split("## Findings")[1].startswith(
        f"\n\n### [{BLOG_URL}]({BLOG_URL})\n\n> …\n> A keepalive expires."
    )
    assert sum(source.cited for source in found.sources) == 8


async def test_without_a_model_the_next_library_is_tried_and_links_are_read(ask, services):
    unready = library("/a/unready", state="processing")
    services.route(SEARCH, libraries(unready, library("/b/httpx"), library("/c/httpx")))
    services.route(CONTEXT, context7_error(202, "library_not_finalized"), pages())
    services.route(WEB_SEARCH, pages())
    found = await ask("what does blog.test/post say?", "httpx")
    assert [it.query["libraryId"] for it in services.to(CONTEXT)] == ["/b/httpx", "/c/httpx"]
    assert services.to(WEB_FETCH)[0].json["urls"] == [BLOG_URL]
    assert "The whole post." in found.answer


async def test_a_guessed_library_is_named_as_a_guess(ask):
    assert "guessed that /encode/httpx is meant" in (await ask()).warnings[-1]


async def test_when_nothing_is_found_it_says_so(ask, services):
    services.route(SEARCH, context7_error(404, "no_libraries_found"))
    services.route(WEB_SEARCH, pages())
    found = await ask(library="nonesuch")
    assert "no passages" in found.answer and not found.sources


@pytest.mark.parametrize(
    "written",
    [
        f"See {BLOG_URL}.",
        f"[a]({BLOG_URL}/#part), <{BLOG_URL}>, **{BLOG_URL}**, `{BLOG_URL}`",
        "[a](https://made.test/up)¡ and (https://made.test/up_(too)¡), <https://made.test>¡",
        f"[a]({BLOG_URL}?page=2)¡ {BLOG_URL}s¡ www.made.test/up¡",
        f"[https://made.test/up¡]({BLOG_URL}) [https://made.test/up](https://made.test/up)¡",
        "[a][1]¡\n\n[1]: https://made.test/up¡",
        "`https://made.test/up`¡ `http://localhost:8000` `get('https://api.test')`",
        "```\nhttps://api.test\n```",
        "[[deadlines|ours]] [a](deadlines.md) [[Invented page]]¡ [b](other.md)¡ [c](#summary)",
        "https://ours.test/why and https://user.test/typed",
    ],
)
async def test_invented_links_are_marked(ask, model, wiki, written):
    """`¡` stands where the mark belongs."""
    searches = call("web_search", query="a"), call("wiki_read", path="deadlines")
    model(*searches, answer=written.replace("¡", ""))
    found = await ask("is https://user.test/typed right?")
    assert found.answer == written.replace("¡", " (unverified)")


async def test_a_page_found_twice_is_one_source(ask, services, model):
    services.route(WEB_SEARCH, pages(BLOG, BLOG | {"url": f"{BLOG_URL}/#top"}))
    model(call("web_search", query="a"), call("web_fetch", urls=[BLOG_URL]))
    assert [source.url for source in (await ask()).sources] == [BLOG_URL]
