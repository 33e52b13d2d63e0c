"""Where real servers differ. Each script answers as that server's source or documentation says."""

import json

import pytest

from pi_lsp.agent import Budget, RunFailed, ask_json, tool, user
from pi_lsp.errors import Refusal
from pi_lsp.usage import Meter
from tests.support.models import chat_at, run_with
from tests.support.services import (
    DONE,
    USAGE,
    Response,
    Stream,
    call,
    calls,
    chunk,
    fails,
    says,
)

NO_TOOLS = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions."
OFFERS_NONE = (
    f"{NO_TOOLS} To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)
HAS_NO_NONE = "Unsupported value: 'reasoning_effort' does not support 'none' with this model."
GEMINI_FULL = "The input token count (9000) exceeds the maximum number of tokens allowed (4096)."
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}


def look(path: str) -> str:
    """Look at a file."""
    return f"the text of {path}"


def invalid(message, param=None, status=400):
    error = {"message": message, "type": "invalid_request_error", "param": param, "code": None}
    return Response({"error": error}, status)


def look_then_answer(request):
    return says("Found.") if request.tool_results else calls(call("look", path="a.py"))


async def test_openai_takes_tools_without_reasoning_and_is_not_refused_twice(services):
    def openai(request):
        if request.tools and request.json.get("reasoning_effort") != "none":
            return invalid(OFFERS_NONE, "reasoning_effort")
        return look_then_answer(request) if request.tools else says("{}")

    services.chat(openai)
    for _ in range(2):
        outcome = await run_with(chat_at(services), tool(look))
        assert (outcome.text, outcome.warnings) == ("Found.", [])
    await ask_json(chat_at(services), [user("Go.")], meter=Meter())
    efforts = [request.json.get("reasoning_effort") for request in services.chats]
    assert efforts == [None, "none", "none", "none", "none", None]


def responses_api(streamed):
    def step(request):
        if any(item.get("type") == "function_call_output" for item in request.json["input"]):
            output = [{"type": "message", "content": [{"type": "output_text", "text": "Found."}]}]
            deltas = [{"type": "response.output_text.delta", "delta": it} for it in ("Fo", "und.")]
        else:
            asked = {"call_id": "c1", "name": "look", "arguments": '{"path": "a.py"}'}
            output, deltas = [THOUGHT, {"type": "function_call", "id": "fc_1", **asked}], []
        cached = {"input_tokens_details": {"cached_tokens": 8}}
        usage = {"input_tokens": 20, "output_tokens": 5, **cached}
        response = {"status": "completed", "error": None, "output": output, "usage": usage}
        items = [{"type": "response.output_item.done", "item": item} for item in output]
        events = [*deltas, *items, {"type": "response.completed", "response": response}]
        lines = (f"event: {it['type']}\ndata: {json.dumps(it)}\n\n".encode() for it in events)
        return Stream(lines) if streamed else Response(response)

    return step


@pytest.mark.parametrize(
    ("refusals", "streamed"),
    [
        ([invalid(f"{NO_TOOLS} Please use /v1/responses instead.", "reasoning_effort")], True),
        ([invalid(it, "reasoning_effort") for it in (OFFERS_NONE, HAS_NO_NONE)], True),
        ([invalid("This model is only supported in v1/responses.", "model", 404)], False),
    ],
)
async def test_a_model_that_needs_the_responses_api_gets_it(services, refusals, streamed):
    services.chat(*refusals)
    services.route("/responses", responses_api(streamed))
    meter = Meter()
    for _ in range(2):
        outcome = await run_with(chat_at(services, max_output_tokens=900), tool(look), meter=meter)
        assert (outcome.text, outcome.warnings) == ("Found.", [])
    assert len(services.chats) == len(refusals)
    request = services.to("/responses")[1].json
    assert request["input"][1:] == [
        THOUGHT,
        {"type": "function_call", "call_id": "c1", "name": "look", "arguments": '{"path": "a.py"}'},
        {"type": "function_call_output", "call_id": "c1", "output": "the text of a.py"},
    ]
    assert (request["store"], request["max_output_tokens"]) == (False, 900)
    assert request["tools"][0]["name"] == "look"
    assert (meter.total.input_tokens, meter.total.cached_tokens, meter.total.turns) == (80, 32, 4)


@pytest.mark.slow
async def test_a_change_that_did_not_help_is_not_remembered(services):
    services.chat(invalid("Use /v1/responses."), says("Found."))
    with pytest.raises(Refusal, match="404"):
        await run_with(chat_at(services))
    assert (await run_with(chat_at(services))).text == "Found."


@pytest.mark.parametrize(
    ("field", "refusal"),
    [
        ("response_format", invalid("This response_format type is unavailable now")),
        ("response_format", invalid("response_format.json_schema.strict: Field required")),
        (
            "response_format",
            fails(400, "Provider returned error", metadata={"raw": "json_schema is not supported"}),
        ),
        ("max_tokens", invalid("Unsupported parameter. Use 'max_completion_tokens' instead.")),
        ("stream_options", Response({"detail": [{"loc": ["body", "stream_options"]}]}, 422)),
        ("stream", invalid("Your organization must be verified to stream this model.", "stream")),
    ],
)
@pytest.mark.slow
async def test_a_refused_field_is_left_out_from_then_on(services, field, refusal):
    services.chat(lambda request: refusal if field in request.json else says('{"ok": true}'))
    for _ in range(2):
        chat = chat_at(services, max_output_tokens=900)
        answer = await ask_json(chat, [user("Go.")], meter=Meter(), schema={"type": "object"})
        assert answer == ({"ok": True}, [])
    assert [field in request.json for request in services.chats] == [True, False, False]
    assert 900 in services.chats[-1].json.values()


async def test_mistral_never_gets_a_user_after_a_tool_again(services):
    order = {"message": "Unexpected role 'user' after role 'tool'", "code": "3230"}

    def mistral(request):
        roles = " ".join(message["role"] for message in request.messages)
        return Response(order, 400) if "tool user" in roles else look_then_answer(request)

    services.chat(mistral)
    for _ in range(2):
        outcome = await run_with(chat_at(services), tool(look), budget=Budget(1, 900))
        assert (outcome.text, outcome.ending) == ("Found.", "budget")
    assert len(services.chats) == 5


@pytest.mark.parametrize(
    "refusal",
    [
        Response(
            [
                {
                    "error": {
                        "code": 400,
                        "message": GEMINI_FULL,
                    }
                }
            ],
            400,
        ),
        Response(
            {"error": "This model's maximum prompt length is 4096 but the request has 9000."}, 400
        ),
        fails(400, "Too long", type="exceed_context_size_error", n_prompt_tokens=9000, n_ctx=4096),
        fails(
            400,
            "Provider returned error",
            metadata={"raw": "prompt is too long: 9000 tokens > 4096"},
        ),
    ],
    ids=["Gemini", "xAI", "llama.cpp", "Anthropic through OpenRouter"],
)
@pytest.mark.slow
async def test_the_window_in_a_refusal_is_kept_to_from_then_on(services, refusal):
    def long() -> str:
        return "a line of text\n" * 2400

    def server(request):
        if len(request.prompt) > 4 * 4096:
            return refusal
        return says("Found.") if request.tool_results else calls(call("long"))

    services.chat(server)
    for _ in range(2):
        assert (await run_with(chat_at(services), tool(long))).text == "Found."
    assert [len(it.prompt) > 4 * 4096 for it in services.chats] == [False, True, *[False] * 3]


@pytest.mark.parametrize(("is_byok", "cost"), [(True, 0.021), (False, 0.001)])
@pytest.mark.slow
async def test_openrouter_counts_the_spend_on_the_users_own_key(chat, services, is_byok, cost):
    usage = {**USAGE, "is_byok": is_byok, "cost_details": {"upstream_inference_cost": 0.02}}
    services.chat(says("Found.", usage=usage))
    await run_with(chat, meter=(meter := Meter()))
    assert meter.total.cost == pytest.approx(cost)


def with_balance(tokens):
    def openrouter(request):
        asked = request.json.get("max_tokens", 65536)
        message = (
            "This request requires more credits, or fewer max_tokens."
            f" You requested up to {asked} tokens, but can only afford {tokens}."
        )
        return fails(402, message) if asked > tokens else says("Found.")

    return openrouter


async def test_a_small_balance_buys_a_shorter_reply_and_none_buys_nothing(services):
    services.chat(with_balance(3000))
    for _ in range(2):
        assert (await run_with(chat_at(services))).text == "Found."
    assert [request.json.get("max_tokens") for request in services.chats] == [None, 2400, 2400]
    services.chat(with_balance(40))
    with pytest.raises(Refusal, match="Add credit"):
        await run_with(chat_at(services))


async def test_the_providers_own_reason_is_shown(chat, services):
    raw = json.dumps({"error": {"message": "This region is not served"}})
    services.chat(fails(400, "Provider returned error", metadata={"raw": raw}))
    with pytest.raises(Refusal, match="Provider returned error: This region is not served"):
        await run_with(chat)


@pytest.mark.slow
async def test_openrouters_word_on_retrying_outranks_the_status(chat, services):
    patient = chat_at(services, max_retries=2)
    services.chat(fails(404, availability={"retryable": True}), says("Found."))
    assert (await run_with(patient)).text == "Found."
    services.chat(fails(503, availability={"retryable": False}), says("Found."))
    with pytest.raises(Refusal, match="503"):
        await run_with(patient)


def whole_call(path, **fields):
    return {"function": {"name": "look", "arguments": json.dumps({"path": path})}, **fields}


@pytest.mark.parametrize(
    "fragments",
    [
        [whole_call("a", id="1", index=0), whole_call("b", id="2", index=0)],
        [whole_call("a", id=""), whole_call("b", id="")],
        [
            {"index": 0, "id": "1", "function": {"name": "look"}},
            {"index": 1, "id": "2", "function": {"name": "look", "arguments": '{"path"'}},
            {"index": 0, "id": "1", "function": {"name": "look", "arguments": '{"path": "a"}'}},
            {"index": 1, "id": None, "function": {"name": None, "arguments": ': "b"}'}},
        ],
    ],
    ids=["one index", "no index", "interleaved"],
)
async def test_streamed_calls_are_put_together(chat, services, fragments):
    services.chat(Stream([*(chunk(tool_calls=[it]) for it in fragments), DONE]), says("Found."))
    await run_with(chat, tool(look))
    assert services.chats[1].tool_results == ["the text of a", "the text of b"]
    assert '"index"' not in services.chats[1].text


@pytest.mark.slow
async def test_streamed_reasoning_goes_back_whole_with_its_signature(chat, services):
    block = {"type": "reasoning.text", "index": 0}
    thinking = [
        chunk(reasoning="One ", reasoning_details=[{**block, "text": "One "}]),
        b": OPENROUTER PROCESSING\r\n\r\n",
        chunk(reasoning="two", reasoning_details=[{**block, "text": "two", "signature": "s"}]),
    ]
    services.chat(Stream([*thinking, chunk(tool_calls=[whole_call("a")]), DONE]), says("Found."))
    await run_with(chat, tool(look))
    sent = services.chats[1].messages[1]
    assert sent["reasoning"] == "One two"
    assert sent["reasoning_details"] == [{**block, "text": "One two", "signature": "s"}]


async def test_a_failure_keeps_the_run_so_far(chat, services):
    broken = Stream([chunk("It is in"), {"error": {"code": 502, "message": "Gone"}}])
    services.chat(calls(call("look", path="a.py")), broken)
    with pytest.raises(RunFailed, match="502: Gone") as failed:
        await run_with(chat, tool(look))
    outcome = failed.value.outcome
    assert (outcome.text, outcome.calls, outcome.concluded) == ("It is in", ["look a.py"], False)
