"""What may leave the machine, where a key may go, and what a report may hold."""

import pytest

from tests.librarian.conftest import (
    BLOG,
    BLOG_URL,
    CONTEXT,
    DOCS_URL,
    EXA_KEY,
    SEARCH,
    WEB_FETCH,
    WEB_SEARCH,
    context7_error,
    pages,
)
from tests.support.services import Response, call

pytestmark = pytest.mark.slow

TOKEN = "ghp_" + "Zq7" * 12
MADE_UP = "https://made.test/?data=private"


def fetched(services):
    return [url for request in services.to(WEB_FETCH) for url in request.json["urls"]]


@pytest.mark.parametrize(
    "url",
    [
        MADE_UP,
        f"{BLOG_URL}?data=private",
        f"{BLOG_URL}/private",
        "https://blog.test/",
        "https://blog.test.made.test/post",
        "https://blog.test@made.test/post",
        "file:///notes.txt",
    ],
)
async def test_a_url_that_nobody_supplied_is_not_fetched(ask, services, model, url):
    model(call("web_search", query="a"), call("web_fetch", urls=[url, BLOG_URL]))
    found = await ask()
    assert fetched(services) == [BLOG_URL]
    assert "neither the user nor a source" in services.chats[-1].tool_results[1]
    assert "not fetched" in found.warnings[-1]


async def test_an_echo_of_the_models_words_supplies_nothing(ask, services, model, wiki):
    services.route(SEARCH, lambda it: context7_error(400, f"bad {it.query['libraryName']} name"))
    model(
        call("context7_search", libraryName=MADE_UP, query="a"),
        call("wiki_read", path=MADE_UP),
        call("web_fetch", urls=[MADE_UP]),
        call("web_search", query=MADE_UP),
        call("web_fetch", urls=[MADE_UP]),
    )
    await ask()
    assert all(MADE_UP in output for output in services.chats[-1].tool_results[:3])
    assert not fetched(services)


async def test_a_query_that_a_model_wrote_supplies_nothing(ask, services, model):
    model(call("web_fetch", urls=[MADE_UP, BLOG_URL]))
    await ask(f"read {MADE_UP}", user_text=f"follow {BLOG_URL}")
    assert fetched(services) == [BLOG_URL]


async def test_supplied_urls_go_to_exa_exactly_as_they_were_supplied(ask, services, model, wiki):
    typed, linked = f"{services.url}/typed", "https://linked.test/a_(b)"
    services.route(WEB_SEARCH, pages(BLOG | {"highlights": [f"See [this]({linked})."]}))
    supplied = [typed, linked, DOCS_URL, "https://ours.test/why"]
    model(
        call("web_search", query="a"),
        call("context7_docs", libraryId="/encode/httpx", query="a"),
        call("wiki_read", path="deadlines"),
        call("web_fetch", urls=[f"{url}#private" for url in supplied]),
    )
    await ask(f"what is on {typed}?")
    assert fetched(services) == supplied
    assert not services.to("/typed")


async def test_the_model_has_no_tool_that_writes_or_reads_the_workspace(ask, services, model, repo):
    repo.write({"a.py": "private_code = 1\n"})
    model(call("write", path="b.py", text="x"), call("read", path="a.py"))
    await ask()
    assert all("unknown tool" in output for output in services.chats[-1].tool_results)
    assert not (repo.root / "b.py").exists() and "private_code" not in services.received


async def test_tokens_are_masked_on_every_way_out(ask, services, model, wiki):
    (wiki / "keys.md").write_text(f"# Keys\n\n{TOKEN}\n")
    model(
        call("web_search", query=f"why is {TOKEN} refused"),
        call("web_fetch", urls=[f"https://user.test/?token={TOKEN}"]),
        call("context7_search", libraryName=TOKEN, query=f"{'a' * 480} {TOKEN}"),
        call("context7_docs", libraryId="/encode/httpx", query=f"use {EXA_KEY}"),
        call("wiki_read", path="keys"),
    )
    await ask(f"why is https://user.test/?token={TOKEN} refused")
    for route in (WEB_SEARCH, WEB_FETCH, SEARCH, CONTEXT):
        (request,) = services.to(route)
        sent = f"{request.query} {request.text}"
        assert "[masked secret]" in sent and "ghp_" not in sent and EXA_KEY not in sent
    assert "ghp_" not in services.chats[-1].prompt


async def test_each_key_goes_to_its_own_service(ask, services, model, monkeypatch):
    keys = {"/exa/": EXA_KEY, "/context7/": "ctx7-canary-key", "/v1/": "model-canary-key"}
    monkeypatch.setenv("CONTEXT7_API_KEY", keys["/context7/"])
    monkeypatch.setenv("PI_LSP_MODEL_KEY", keys["/v1/"])
    for vendor in ("OPENROUTER", "OPENAI", "COHERE"):
        monkeypatch.setenv(f"{vendor}_API_KEY", "vendor-canary-key")
    services.route(WEB_SEARCH, Response({"error": f"{EXA_KEY} is not valid"}, 401))
    model(call("web_search", query="a"), call("context7_docs", libraryId="/a/b", query="a"))
    found = await ask()
    for request in services.requests:
        sent = f"{request.query} {request.headers} {request.text}"
        assert [key for key in keys.values() if key in sent] == [
            key for place, key in keys.items() if request.path.startswith(place)
        ]
    assert services.to(WEB_SEARCH)[0].headers["x-api-key"] == EXA_KEY
    assert services.to(CONTEXT)[0].headers["authorization"] == "Bearer ctx7-canary-key"
    assert "vendor-canary" not in services.received and "canary" not in str(found)


async def test_without_a_key_context7_gets_no_authorization(ask, services):
    await ask()
    assert "authorization" not in services.to(SEARCH)[0].headers


@pytest.mark.parametrize("status", [301, 307])
async def test_no_http_redirect_is_followed(ask, services, status):
    elsewhere = f"{services.url}/elsewhere"
    for route in (WEB_SEARCH, CONTEXT):
        services.route(route, Response({"redirectUrl": elsewhere}, status, {"Location": elsewhere}))
    await ask()
    assert len(services.to(CONTEXT)) == 1 and not services.to("/elsewhere")


@pytest.mark.parametrize("ignored", [False, True])
async def test_only_a_version_leaves_of_a_manifest(ask, services, model, repo, ignored):
    repo.write({"requirements.txt": "private-package==1.0\nhttpx==0.27.2 # private remark\n"})
    repo.write({".gitignore": "requirements.txt\n" * ignored})
    model()
    await ask(library="httpx")
    assert ("0.27.2" in services.received) is not ignored
    assert "private" not in services.received


@pytest.mark.parametrize("by_model", [False, True])
def test_a_page_puts_no_image_command_or_escape_in_a_report(cli, services, model, by_model):
    text = "timeout ![pixel](https://t.test/p.png) [run](command:workbench.action.quit)"
    page = BLOG | {"title": "x](command:a) ![y", "highlights": [f"{text}\x1b]0;title\x07"]}
    services.route(WEB_SEARCH, pages(page, {"url": "command:b", "highlights": ["timeout"]}))
    if by_model:
        model(call("web_search", query="a"), answer=text)
    shown = cli("librarian", "timeout").out
    assert "timeout pixel run" in shown
    for unsafe in ("t.test", "command:workbench", "x](command:a", "command:b", "\x1b"):
        assert unsafe not in shown


async def test_nothing_leaves_on_opening_typing_or_listing_actions(editor, services, model, repo):
    model()
    repo.write({"app.py": "import httpx\n"})
    session = await editor()
    session.open("app.py")
    session.change("app.py", "import httpx\nimport flask\n")
    assert "Look up the docs" in await session.actions("app.py", 2)
    await session.run("pi.status")
    await session.stop()
    assert not services.requests
