"""The question stays in the window, whether that is set, asked for or learnt from the counts."""

import json
from itertools import count

import pytest

from pi_lsp.agent import Budget, system, tool, user, window_of
from pi_lsp.errors import Refusal
from tests.support.models import QUESTION, chat_at, run_with
from tests.support.services import Response, call, calls, says, text_of

pytestmark = pytest.mark.slow

OPENING = [system("Answer from the code. " * 40), user(QUESTION, "A ranked place.\n" * 120)]


def tokens_in(messages, request, chars=4):
    text = "".join(text_of(it) + json.dumps(it.get("tool_calls", "")) for it in messages)
    return int(len(text + json.dumps(request.json.get("tools"))) / chars) + 4 * len(messages)


def reader(lines):
    def read(part: int) -> str:
        """Read a part."""
        return f"line of part {part}: x = 1\n" * lines

    return tool(read)


class Ollama:
    """Keeps the system messages and the newest others that fit, as `server/prompt.go` does."""

    def __init__(self, services, *, reads=5, window=4096, strict=False, chars=4):
        self.reads, self.window, self.strict, self.chars = reads, window, strict, chars
        self.losses = 0
        self._parts = count(1)
        services.chat(self)

    def __call__(self, request):
        first, *kept = request.messages
        while len(kept) > 1 and tokens_in([first, *kept], request, self.chars) > self.window:
            kept.pop(0)
        tokens = min(tokens_in([first, *kept], request, self.chars), self.window)
        usage = {"prompt_tokens": tokens, "completion_tokens": 9}
        if not any(QUESTION in text_of(it) for it in kept):
            self.losses += 1
            error = {"error": {"message": "no user query found in messages", "type": "api_error"}}
            return Response(error, 500) if self.strict else says("How can I help?", usage=usage)
        if (part := next(self._parts)) <= self.reads:
            return calls(call("read", part=part), usage=usage)
        return says("Signed in a.py.", usage=usage)


def loaded(window):
    return Response({"models": [{"name": "test/cheap:latest", "context_length": window}]})


@pytest.mark.parametrize("lines", [40, 200, 2000])
@pytest.mark.parametrize("source", ["set", "ollama", "ollama loading", "llama.cpp", "vllm"])
async def test_a_known_window_is_never_passed(services, source, lines):
    server = Ollama(services, reads=12)
    routes = {
        "ollama": ("/api/ps", loaded(4096)),
        "ollama loading": ("/api/ps", Response({"models": []}), loaded(4096)),
        "llama.cpp": ("/props", Response({"default_generation_settings": {"n_ctx": 4096}})),
        "vllm": ("/v1/models", Response({"data": [{"id": "test/cheap", "max_model_len": 4096}]})),
    }
    if source != "set":
        services.route(*routes[source])
    chat = chat_at(services, model_context=4096 if source == "set" else None)
    outcome = await run_with(chat, reader(lines), messages=OPENING)
    assert (outcome.text, server.losses) == ("Signed in a.py.", 0)
    assert max(tokens_in(it.messages, it) for it in services.chats) < 4096 * 0.8
    assert services.chats[-1].tool_results[-1].count("line of part 12") >= min(lines, 100)
    assert "context filled up" in outcome.warnings[0]


@pytest.mark.parametrize("lines", [160, 250, 600, 2000])
@pytest.mark.parametrize("strict", [False, True])
async def test_a_window_is_learnt_from_one_loss_and_remembered(services, strict, lines):
    for losses in (1, 0):
        server = Ollama(services, strict=strict)
        outcome = await run_with(chat_at(services), reader(lines), messages=OPENING)
        assert (outcome.text, server.losses) == ("Signed in a.py.", losses)
    assert await window_of(chat_at(services)) == 4096


async def test_text_that_takes_more_tokens_than_was_thought_is_cut_further(services):
    services.route("/api/ps", loaded(4096))
    server = Ollama(services, chars=1.5)
    outcome = await run_with(chat_at(services), reader(400), messages=OPENING)
    assert (outcome.text, server.losses) == ("Signed in a.py.", 0)


async def test_a_large_window_is_left_alone_once_the_model_is_loaded(services):
    services.route("/api/ps", Response({"models": []}), loaded(65536))
    Ollama(services, window=65536)
    outcome = await run_with(chat_at(services), reader(600), messages=OPENING)
    assert (outcome.text, outcome.warnings) == ("Signed in a.py.", [])
    services.route("/api/ps", Response({"models": []}))
    assert await window_of(chat_at(services)) == 65536


async def test_a_server_that_drops_nothing_and_never_says_is_not_suspected(services):
    services.route("/api/ps", Response({"models": []}))
    Ollama(services, window=200_000)
    assert (await run_with(chat_at(services), reader(900), messages=OPENING)).warnings == []


async def test_a_long_run_drops_old_turns_whole(services):
    Ollama(services, reads=60)
    chat = chat_at(services, model_context=4096)
    outcome = await run_with(chat, reader(30), messages=OPENING, budget=Budget(99, 900))
    sent = services.chats[-1].messages
    asked = [it["id"] for message in sent for it in message.get("tool_calls", ())]
    assert asked == [message["tool_call_id"] for message in sent if message["role"] == "tool"]
    assert outcome.text == "Signed in a.py." and 3 < len(asked) < 60


async def test_earlier_answers_outlast_their_reading_and_the_latest_question_all(services):
    Ollama(services, reads=0)
    exchanges = [
        message
        for n in range(12)
        for message in (user(f"Ask {n}", "x " * 900), {"role": "assistant", "content": "y " * 400})
    ]
    messages = [OPENING[0], *exchanges, user(QUESTION)]
    await run_with(chat_at(services, model_context=4096), messages=messages)
    prompt = services.chats[0].prompt
    assert "Ask 11" in prompt and "Ask 0" not in prompt and prompt.endswith(QUESTION)
    assert [it["role"] for it in services.chats[0].messages[:3]] == ["system", "user", "assistant"]


async def test_a_question_that_cannot_fit_is_pointed_out(services):
    services.chat(says("Perhaps."))
    outcome = await run_with(chat_at(services, model_context=2048), messages=[user("why " * 4000)])
    assert "may not fit" in outcome.warnings[0]


def thinker(needs):
    """llama.cpp with a thinking model: a window that fills while it writes is a normal stop."""

    def step(request):
        sent = tokens_in(request.messages, request)
        if not request.tool_results:
            return calls(call("read", part=1), usage={"prompt_tokens": sent})
        written = min(needs, 4096 - sent, request.json.get("max_tokens", needs))
        usage = {"prompt_tokens": sent, "completion_tokens": written}
        if written < needs:
            return says("", finish_reason="length", reasoning_content="Hm", usage=usage)
        return says("Signed in a.py.", usage=usage)

    return step


@pytest.mark.parametrize("window", [None, 4096])
async def test_a_window_that_fills_while_the_model_thinks_gets_more_room(services, window):
    services.chat(thinker(needs=1700))
    outcome = await run_with(chat_at(services, model_context=window), reader(420), messages=OPENING)
    assert (outcome.text, len(services.chats)) == ("Signed in a.py.", 3)


@pytest.mark.parametrize(
    ("settings", "cure"), [({}, "larger context"), ({"max_output_tokens": 50}, "MAX_OUTPUT_TOKENS")]
)
async def test_thinking_that_never_fits_names_its_cure(services, settings, cure):
    services.chat(thinker(needs=9000))
    with pytest.raises(Refusal, match=cure):
        await run_with(chat_at(services, **settings), reader(420), messages=OPENING)
    assert len(services.chats) <= 3
