"""The reranker's request, the blend, and its failures."""

import pytest

from pi_lsp.providers import rerank
from tests.support.services import Response, fails, held, reranks

pytestmark = pytest.mark.slow


@pytest.fixture
def rank(ask, services):
    async def run(step, env=None, **arguments):
        services.rerank(step)
        return await ask(env=services.rerank_env() | (env or {}), answer=False, **arguments)

    return run


def relevance(result):
    return {hit["path"]: hit["relevance"] for hit in result["files"]}


async def test_the_top_thirty_go_without_source_text(rank, project, services):
    project.write({f"more/m{n}.py": "x = 1  # a request is retried\n" for n in range(40)})
    result = await rank(reranks(lambda text: 0), limit=40)
    documents = services.to("/v1/rerank")[0].json["documents"]
    assert len(documents) == 30
    assert (
        "src/retry.py | retry_request | def retry_request(send) | Retry with backoff." in documents
    )
    assert "body_only_marker" not in services.received
    scores = list(relevance(result).values())
    assert (len(scores), scores) == (40, sorted(scores, reverse=True))
    assert (result["usage"]["cost"], services.chats) == (0.002, [])


async def test_scores_are_blended_and_can_lift_a_file_into_the_limit(rank, project):
    project.write({f"{name}.py": "def twin(): pass\n" for name in "abc"})
    ours = relevance(await rank(fails(500), query="twin", rerank=False))
    result = await rank(reranks(lambda text: float(text.startswith("c.py"))), query="twin", limit=2)
    blended = {"c.py": 0.6 * ours["c.py"] + 0.4, "a.py": 0.6 * ours["a.py"]}
    assert list(relevance(result)) == ["c.py", "a.py"]
    assert [place["path"] for place in result["places"]] == ["c.py", "a.py"]
    assert relevance(result) == pytest.approx(blended, abs=0.001)


async def test_logits_become_scores_between_zero_and_one(rank):
    result = await rank(reranks(lambda text: 9.5 if "retry.py" in text else -11.0))
    assert all(0 <= score <= 1 for score in relevance(result).values())
    assert result["warnings"] == []


async def test_coheres_own_models_use_its_second_api(rank, services):
    env = {"PI_LSP_RERANK_MODEL": "rerank-v4.0-fast", "PI_LSP_RERANK_URL": services.url}
    result = await rank(reranks(lambda text: 1), env | {"PI_LSP_RERANK_KEY": "mine"})
    assert services.to("/v2/rerank")[0].headers["authorization"] == "Bearer mine"
    assert result["warnings"] == []


@pytest.mark.parametrize(
    ("version", "model"), [("v1", "cohere/rerank-4-fast"), ("v2", "rerank-v4.0-fast")]
)
async def test_a_url_beside_a_named_chat_model_turns_it_on(rank, services, version, model):
    env = {"PI_LSP_RERANK_MODEL": "", "PI_LSP_RERANK_URL": f"{services.url}/{version}"}
    assert (await rank(reranks(lambda text: 1), env))["warnings"] == []
    assert [request.json["model"] for request in services.to(f"/{version}/rerank")] == [model]


async def test_a_key_that_belongs_to_no_reranker_is_pointed_out(ask, services):
    result = await ask(env={"PI_LSP_RERANK_KEY": "mine"}, answer=False)
    assert "Set PI_LSP_RERANK_MODEL" in result["warnings"][0]
    assert services.requests == []


@pytest.mark.parametrize(
    ("failure", "told"),
    [
        (fails(401), "PI_LSP_RERANK_KEY"),
        (fails(402), "Add credit"),
        (fails(429, inside_200=True), "429"),
        (Response("<html>Down</html>", 503), "503"),
        (Response("<html>Welcome</html>"), "PI_LSP_RERANK_URL"),
        (Response({"results": [{"index": 99, "relevance_score": 1}]}), "scores"),
        (Response({"results": [{"index": 0}]}), "scores"),
        (Response([1]), "PI_LSP_RERANK_URL"),
        (Response("", status=0), "PI_LSP_RERANK_URL"),
    ],
)
async def test_a_failure_leaves_our_order_with_a_warning(rank, services, failure, told):
    ours, result = await rank(failure, rerank=False), await rank(failure)
    assert result["files"] == ours["files"]
    assert told in result["warnings"][0]
    assert len(services.requests) == 1


async def test_a_slow_reranker_is_left(rank, monkeypatch):
    monkeypatch.setattr(rerank, "TIMEOUT_SECONDS", 0.2)
    assert "timed out" in (await rank(held()))["warnings"][0]
