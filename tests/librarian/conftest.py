import pytest

from pi_lsp.agent import Budget
from pi_lsp.app import App
from pi_lsp.commands import Caller, Context
from pi_lsp.librarian.records import Question
from pi_lsp.librarian.research import research_question
from pi_lsp.providers import failures
from tests.support.services import Response, calls, says

EXA_KEY = "exa-0f3c9a7e-canary"
DOCS_URL = "https://docs.test/timeouts"
BLOG_URL = "https://blog.test/post"
SEARCH, CONTEXT = "/v2/libs/search", "/v2/context"
WEB_SEARCH, WEB_FETCH = "/exa/search", "/exa/contents"


def library(id="/encode/httpx", title="HTTPX", state="finalized", versions=()):
    return {
        "id": id,
        "title": title,
        "description": "An HTTP client",
        "state": state,
        "totalSnippets": 12,
        "trustScore": 9.1,
        "versions": list(versions),
    }


def libraries(*found):
    return Response({"results": list(found), "searchFilterApplied": False})


def context7_error(status, code, headers=None, **fields):
    return Response({"error": code, "message": "It failed", **fields}, status, headers or {})


def pages(*results, **fields):
    return Response({"results": list(results), "costDollars": {"total": 0.007}, **fields})


DOCS = Response(
    {
        "codeSnippets": [
            {
                "codeTitle": "Timeouts",
                "codeDescription": "Set a timeout on the client.",
                "codeId": DOCS_URL,
                "codeList": [{"language": "python", "code": "httpx.Client(timeout=10.0)"}],
            }
        ],
        "infoSnippets": [],
    }
)
BLOG = {
    "id": BLOG_URL,
    "url": BLOG_URL,
    "title": "A post",
    "publishedDate": None,
    "author": None,
    "score": None,
    "highlights": ["A timeout bounds each read."],
}


@pytest.fixture(autouse=True)
def sources(services, monkeypatch, home):
    """Exa and Context7 on loopback, both in good health. No model is named."""
    monkeypatch.setenv("PI_LSP_CONTEXT7_URL", f"{services.url}/context7")
    monkeypatch.setenv("PI_LSP_EXA_URL", f"{services.url}/exa")
    monkeypatch.setenv("EXA_API_KEY", EXA_KEY)
    monkeypatch.setenv("PI_LSP_WIKI", str(home / "Documents/wiki"))
    services.route(SEARCH, libraries(library()))
    services.route(CONTEXT, DOCS)
    services.route(WEB_SEARCH, pages(BLOG))
    services.route(WEB_FETCH, pages({"id": BLOG_URL, "url": BLOG_URL, "text": "The whole post."}))


@pytest.fixture
def wiki(home):
    folder = home / "Documents/wiki"
    folder.mkdir(parents=True)
    (folder / "deadlines.md").write_text(
        "---\ntags: [net]\n---\n# Deadlines\n\nOur timeout is nine seconds: https://ours.test/why\n"
    )
    return folder


@pytest.fixture
def model(services, monkeypatch):
    """`model(*calls, answer=)` names a model that makes one call a turn, then answers."""

    def script(*tool_calls, answer="## Summary\nDone."):
        for name, value in services.env().items():
            monkeypatch.setenv(name, value)
        services.chat(*map(calls, tool_calls), says(answer))

    return script


@pytest.fixture
def ask(repo, monkeypatch):
    """The one function that the command calls, with short pauses between retries."""
    monkeypatch.setattr(failures, "FIRST_WAIT_SECONDS", 0.01)

    async def run(query="how do I set a timeout", library=None, seconds=60, **fields):
        app = App()
        try:
            ctx = Context(app, app.project(repo.root), Caller())
            return await research_question(
                ctx, Question(query, library, **fields), Budget(60, seconds)
            )
        finally:
            app.close()

    return run
