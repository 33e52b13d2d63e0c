"""Retries, the fallback model, and failures that name their cure."""

import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from pi_lsp.providers import ServiceError, failures, retry_after, retrying
from tests.support.services import USAGE, Response, call, calls, fails, says

RETRY = {"SUBAGENT_MAX_RETRIES": "2"}
FALLBACK = {**RETRY, "FALLBACK_MODEL": "test/fallback"}
IN_CHOICE = {"message": {"content": "Part"}, "finish_reason": "error", "error": {"code": 502}}


@pytest.mark.parametrize(
    "failure",
    [
        *(fails(status) for status in (408, 429, 500, 502, 503, 524, 529)),
        fails(429, inside_200=True),
        fails("server_error", inside_200=True),
        Response({"choices": [IN_CHOICE]}),
        Response("<html>Bad gateway</html>", 502),
        Response("<html>Welcome</html>"),
        Response('{"choices": [{"mess'),
        Response({"choices": []}),
        Response([]),
        Response("", status=0),
    ],
)
@pytest.mark.slow
async def test_a_transient_failure_is_retried_with_the_same_request(ask, services, failure):
    result = await ask(failure, says("Found."), env=RETRY)
    assert (result["answer"], result["warnings"]) == ("Found.", [])
    assert [request.text for request in services.chats] == [services.chats[0].text] * 2


@pytest.mark.parametrize(
    ("failure", "cure"),
    [
        (fails(401, "Error 500: overloaded"), "PI_LSP_MODEL_KEY"),
        (fails(401, inside_200=True), "PI_LSP_MODEL_KEY"),
        (fails(402), "Add credit"),
        (Response({"error": {"code": "insufficient_quota"}}, 429), "Add credit"),
        (Response({"choices": [{**IN_CHOICE, "error": {"code": 402}}]}), "Add credit"),
        (fails(403, "Flagged"), "CHEAP_MODEL"),
        (fails(404, "No endpoints found that support tool use"), "CHEAP_MODEL to a model that"),
        (Response({"error": "tiny does not support tools"}, 400), "CHEAP_MODEL to a model that"),
        (Response("Not found", 404), "PI_LSP_MODEL_URL"),
        (fails(400, type="exceed_context_size_error"), "larger context"),
    ],
)
@pytest.mark.slow
async def test_a_final_failure_costs_only_the_answer(ask, services, failure, cure):
    result = await ask(failure, env=FALLBACK)
    assert len(services.chats) == 1
    assert result["answer"] is None
    assert result["files"][0]["path"] == "src/retry.py"
    assert cure in result["warnings"][-1]


@pytest.mark.slow
async def test_a_server_that_is_down_is_named(ask, services):
    services.close()
    result = await ask()
    assert "PI_LSP_MODEL_URL" in result["warnings"][-1]


@pytest.mark.slow
async def test_the_fallback_continues_the_conversation_and_the_totals(ask, services):
    thought = {"reasoning_details": [{"type": "reasoning.encrypted", "data": "abc"}]}
    billed = Response({"error": {"code": 503}, "usage": USAGE})
    result = await ask(
        calls(call("read", path="src/retry.py"), **thought),
        *(billed, fails(503), fails(503)),
        calls(call("ls")),
        says("See src/retry.py:3."),
        env=FALLBACK,
    )
    models = [request.json["model"] for request in services.chats]
    assert models == ["test/cheap"] * 4 + ["test/fallback"] * 2
    assert "reasoning_details" in services.chats[3].text
    assert "reasoning_details" not in services.chats[4].text
    assert result["citations"] == [{"path": "src/retry.py", "line": 3, "verified": True}]
    assert (result["usage"]["inputTokens"], result["usage"]["toolCalls"]) == (400, 2)
    assert "test/fallback took over" in result["warnings"][0]


@pytest.mark.slow
async def test_three_retries_by_default_then_one_try_of_the_fallback(ask, services):
    result = await ask(fails(503), env={**FALLBACK, "SUBAGENT_MAX_RETRIES": ""})
    assert len(services.chats) == 5
    assert "FALLBACK_MODEL" in result["warnings"][-1]


@pytest.mark.slow
async def test_retry_after_is_waited_for(ask, services):
    await ask(fails(429, headers={"Retry-After": "0.4"}), says("Found."), env=RETRY)
    assert services.chats[1].at - services.chats[0].at >= 0.4


@pytest.mark.slow
async def test_a_wait_past_the_deadline_goes_straight_to_the_fallback(ask, services):
    await ask(fails(429, headers={"Retry-After": "500"}), says("Found."), env=FALLBACK)
    assert [request.json["model"] for request in services.chats] == ["test/cheap", "test/fallback"]


def test_retry_after_may_be_a_date_or_nonsense():
    assert 40 < retry_after({"retry-after": formatdate(time.time() + 100, usegmt=True)}) <= 100
    assert [retry_after({"retry-after": it}) for it in ("soon", "nan", "-1")] == [None, None, 0]


async def test_waits_double_with_jitter(monkeypatch):
    monkeypatch.setattr(failures, "FIRST_WAIT_SECONDS", 0.001)
    waits = []

    async def attempt():
        raise ServiceError("Down.", 503)

    with pytest.raises(ServiceError):
        await retrying(attempt, 5, on_wait=lambda error, wait: waits.append(wait))
    ratios = [later / earlier for earlier, later in pairwise(waits)]
    assert len(set(ratios)) == 4
    assert all(1.2 <= ratio <= 3.4 for ratio in ratios)
