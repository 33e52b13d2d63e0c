"""The loop: its limits, the replies that it survives, and the history that it sends."""

import asyncio
import json
import threading
from itertools import count

import pytest

from pi_lsp import limits
from pi_lsp.agent import ask_json, tool, user
from pi_lsp.errors import Refusal
from pi_lsp.usage import Meter
from tests.support.models import run_with
from tests.support.services import Response, call, calls, fails, held, says, text_of

READ = {"path": "src/retry.py"}


def never_done():
    numbers = count()
    return lambda request: calls(call("find", pattern=f"name{next(numbers)}"))


@pytest.mark.slow
async def test_usage_is_summed_over_the_turns(ask):
    result = await ask(calls(call("read", **READ), call("ls")), says("Done."))
    assert result["usage"] == {
        "inputTokens": 200,
        "outputTokens": 20,
        "cachedTokens": 80,
        "contextTokens": 110,
        "cost": 0.002,
        "turns": 2,
        "toolCalls": 2,
    }


@pytest.mark.slow
async def test_at_the_budget_the_model_is_told_to_conclude(ask, services):
    three = calls(call("read", **READ), call("ls"), call("grep", pattern="fetch"))
    result = await ask(three, says("Done."), maxToolCalls=2)
    assert services.chats[1].tool_results[2].startswith("Not run")
    assert "Conclude now" in text_of(services.chats[1].messages[-1])
    assert (result["answer"], result["usage"]["toolCalls"]) == ("Done.", 2)
    assert "budget of 2 tool calls" in result["warnings"][0]


@pytest.mark.parametrize(("level", "budget"), [("quick", 40), ("medium", 80), ("thorough", 160)])
@pytest.mark.slow
async def test_a_model_that_never_concludes_is_stopped(ask, services, level, budget):
    numbers = count()
    result = await ask(
        lambda request: calls(*(call("find", pattern=f"x{next(numbers)}") for _ in range(20))),
        thoroughness=level,
    )
    assert result["usage"]["toolCalls"] == budget
    assert len(services.chats) == budget // 20 + 2


@pytest.mark.slow
async def test_a_timeout_keeps_what_was_found_and_is_not_retried(ask, services, pass_time):
    def too_slow(request):
        pass_time(1000)
        return held()

    result = await ask(
        calls(call("read", **READ), text="It looks like a loop."),
        too_slow,
        timeoutMs=900_000,
        env={"SUBAGENT_MAX_RETRIES": "3", "FALLBACK_MODEL": "test/fallback"},
    )
    assert "It looks like a loop." in result["answer"]
    assert {"path": "src/retry.py", "line": 1, "verified": True} in result["citations"]
    assert "ran out of time" in result["warnings"][0]
    assert len(services.chats) == 2
    assert services.chats[1].hung_up.wait(30)


async def test_a_timeout_in_a_tool_leaves_a_history_that_goes_on(chat, services, pass_time):
    async def stall() -> str:
        pass_time(1000)
        await asyncio.Event().wait()

    services.chat(calls(call("stall")))
    outcome = await run_with(chat, tool(stall))
    assert (outcome.ending, outcome.concluded) == ("timeout", False)
    assert [message["role"] for message in outcome.messages] == ["user", "assistant", "tool"]


@pytest.mark.slow
async def test_near_the_deadline_the_model_is_told_to_conclude(ask, services, monkeypatch):
    monkeypatch.setattr("pi_lsp.agent.runner.CONCLUDE_AT", 0)
    result = await ask(calls(call("ls")), says("Done."))
    assert "Time is nearly up" in text_of(services.chats[1].messages[-1])
    assert result["answer"] == "Done."


@pytest.mark.slow
async def test_no_request_follows_the_cost_limit(ask, services):
    result = await ask(never_done(), env={"PI_LSP_MAX_COST": "0.0048"})
    assert len(services.chats) == 5
    assert "cost limit is nearly reached" in text_of(services.chats[4].messages[-1])
    assert "PI_LSP_MAX_COST" in result["warnings"][0]


@pytest.mark.parametrize(
    ("cycle", "warned_at"),
    [
        ([["src"], ["./src"], ["src/"]], 3),
        ([["src"], ["docs"]], 4),
        ([["src"], ["docs"], [""]], 6),
        ([["src", "docs"], ["docs", "src"]], 2),
    ],
)
@pytest.mark.slow
async def test_a_loop_gets_one_warning_and_then_a_stop(ask, services, cycle, warned_at):
    result = await ask(*(calls(*(call("ls", path=it) for it in turn)) for turn in cycle * 9))
    warned = ["you are repeating" in request.prompt for request in services.chats]
    assert warned == [False] * warned_at + [True] * 3
    assert services.chats[-1].prompt.count("you are repeating") == 1
    assert "loop" in result["warnings"][0]


@pytest.mark.slow
async def test_a_model_that_heeds_the_warning_goes_on(ask):
    same = [calls(call("ls")) for _ in range(3)]
    result = await ask(*same, calls(call("read", **READ)), says("Done."))
    assert (result["answer"], result["warnings"]) == ("Done.", [])


@pytest.mark.slow
async def test_long_arguments_that_differ_late_are_no_loop(ask, services):
    await ask(*(calls(call("grep", pattern="a" * 300 + end)) for end in "wxyz"), says("Done."))
    assert "you are repeating" not in services.received


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        (call("read", '{"path": "src/re'), "not valid JSON"),
        (call("read", '["src/retry.py"]'), "not valid JSON"),
        (call("read", '{"path": "\\ud83d"}'), "not valid JSON"),
        (call("read"), "path is missing"),
        (call("read", path=["a"]), "path must be of type string"),
        (call("read", **READ, offset="far"), "offset must be of type integer"),
        (call("read", path="a\0b"), "is not a path"),
        (call("bash", command="ls"), "unknown tool bash"),
        ({"function": None}, "unknown tool"),
    ],
)
@pytest.mark.slow
async def test_a_bad_call_is_explained_to_the_model(use, services, bad, told):
    assert told in (await use(bad))[0]
    *_, asked, answered = services.chats[1].messages
    assert isinstance(json.loads(asked["tool_calls"][0]["function"]["arguments"]), dict)
    assert answered["tool_call_id"] == asked["tool_calls"][0]["id"]


@pytest.mark.slow
async def test_sloppy_but_clear_calls_are_run(use):
    sloppy = {"id": "same", "function": {"name": "read", "arguments": {**READ, "offset": "3"}}}
    first, second = await use(sloppy, {"id": "same", "function": {"name": "ls", "arguments": ""}})
    assert first.startswith("3\tdef retry_request")
    assert second == "docs/\nsrc/"


@pytest.mark.slow
async def test_an_empty_reply_is_asked_for_again(ask, services):
    result = await ask(says(None), says("<think>Hm.</think> "), says("Done."))
    assert (result["answer"], result["usage"]["turns"]) == ("Done.", 3)


@pytest.mark.slow
async def test_only_empty_replies_are_a_failure(ask, services):
    result = await ask(says(""))
    assert (result["answer"], len(services.chats)) == (None, 3)
    assert "empty replies" in result["warnings"][0]


@pytest.mark.slow
async def test_an_answer_that_was_cut_off_says_so(ask):
    result = await ask(says("It is", finish_reason="length"))
    assert "cut off" in result["warnings"][0]


@pytest.mark.parametrize(
    "overflow",
    [
        fails(400, "Too long", metadata={"error_type": "context_length_exceeded"}),
        fails(400, type="exceed_context_size_error"),
        fails(400, "The maximum context length is 4096 tokens", inside_200=True),
        Response("Too large", 413),
    ],
)
@pytest.mark.slow
async def test_a_full_context_drops_old_output_first(ask, project, services, overflow):
    project.write({"long.txt": "an old line of text\n" * 400})
    result = await ask(
        calls(call("read", path="long.txt")),
        calls(call("read", **READ)),
        lambda request: overflow if request.text.count("an old line") > 60 else says("Done."),
    )
    assert result["answer"] == "Done."
    assert "body_only_marker" in services.chats[-1].tool_results[1]
    assert "context filled up" in result["warnings"][0]


@pytest.mark.slow
async def test_a_server_that_silently_drops_messages_is_noticed(ask, project):
    project.write({"long.txt": ("word " * 20 + "\n") * 400})
    full = {"prompt_tokens": 4096}
    result = await ask(calls(call("read", path="long.txt")), says("Done.", usage=full))
    assert "larger context" in result["warnings"][0]


async def test_any_tools_output_is_capped(chat, services):
    def flood() -> str:
        return "x" * 1_000_000

    services.chat(calls(call("flood")), says("Done."))
    await run_with(chat, tool(flood))
    assert len(services.chats[1].tool_results[0]) == limits.TOOL_OUTPUT_CHARS


async def test_a_turns_calls_run_at_once(chat, services):
    everyone = threading.Barrier(3, timeout=30)

    def meet(name: str) -> str:
        everyone.wait()
        return name

    services.chat(calls(*(call("meet", name=name) for name in "abc")), says("Done."))
    await run_with(chat, tool(meet))
    assert services.chats[1].tool_results == ["a", "b", "c"]


async def test_a_turn_that_writes_runs_in_order(chat, services):
    written = []

    async def write(text: str) -> str:
        written.append(f"begin {text}")
        await asyncio.sleep(0)
        written.append(f"end {text}")
        return "Written."

    services.chat(calls(call("write", text="a"), call("write", text="b")), says("Done."))
    await run_with(chat, tool(write, writes=True))
    assert written == ["begin a", "end a", "begin b", "end b"]


@pytest.mark.slow
async def test_the_history_only_grows_and_reasoning_goes_back_unchanged(ask, services):
    thought = {"reasoning": "Hm.", "reasoning_details": [{"id": None, "data": "b"}, {"data": "a"}]}
    signed = {**call("ls"), "extra_content": {"thought_signature": "xyz"}}
    await ask(calls(signed, **thought), calls(call("read", **READ)), says("Done."))
    first, second, third = (request.json for request in services.chats)
    assert second["messages"][2] == {
        "role": "assistant",
        "content": None,
        "tool_calls": [signed],
        **thought,
    }
    assert first["messages"] == second["messages"][:2]
    assert second["messages"] == third["messages"][:4]
    assert first["tools"] == second["tools"] == third["tools"]


@pytest.mark.parametrize("model", ["anthropic/claude-haiku-4.5", "qwen/qwen3-coder-plus"])
@pytest.mark.slow
async def test_cache_markers_follow_the_end_of_a_stable_history(ask, services, model):
    await ask(never_done(), maxToolCalls=6, env={"CHEAP_MODEL": model})
    earlier = []
    for request in services.chats:
        messages = request.messages
        blocks = [message["content"][0] for message in messages if message["content"]]
        marked = [bool(block.pop("cache_control", None)) for block in blocks]
        assert marked[0] and marked[-1] and sum(marked) <= 4
        assert messages[: len(earlier)] == earlier
        earlier = messages


@pytest.mark.parametrize("model", ["openai/gpt-5-mini", "qwen/qwen3-32b", "deepseek/deepseek-r1"])
@pytest.mark.slow
async def test_other_models_get_no_markers(ask, services, model):
    await ask(says("Done."), env={"CHEAP_MODEL": model})
    assert "cache_control" not in services.chats[0].text


@pytest.mark.parametrize(
    "reply", ['{"a": [1]}', 'See [1] and {this}:\n```json\n{\n  "a": [1]\n}\n```\nBye {}']
)
async def test_json_is_found_in_a_reply(chat, services, reply):
    services.chat(says(reply))
    assert await ask_json(chat, [user("Go.")], meter=Meter()) == ({"a": [1]}, [])
    assert "tools" not in services.chats[0].json


@pytest.mark.parametrize("reply", ["No.", '{"all": [{"a": 1}, {"a"'])
async def test_a_reply_without_whole_json_is_refused(chat, services, reply):
    services.chat(says(reply))
    with pytest.raises(Refusal, match="did not answer in JSON"):
        await ask_json(chat, [user("Go.")], meter=Meter())
