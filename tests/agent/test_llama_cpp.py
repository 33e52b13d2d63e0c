"""The wire format against a real llama.cpp server. It says nothing of the answers' quality.

Opt in by setting LLAMA_CPP_URL to the base URL of a server whose chat template supports tools:
`llama-server --jinja -c 1024 -np 1 -n 64 --temp 0`. SmolLM2-135M-Instruct is enough.
"""

import json
import os

import pytest

from pi_lsp.agent import Budget, Draft, ask_json, run, tool, user, window_of
from pi_lsp.config import Settings
from pi_lsp.providers import Profile, chat_for
from pi_lsp.usage import Meter

URL = os.environ.get("LLAMA_CPP_URL")

pytestmark = [
    pytest.mark.skipif(not URL, reason="set LLAMA_CPP_URL to a running llama-server"),
    pytest.mark.timeout(900),
]


@pytest.fixture
def chat():  # in place of the scripted server's
    return chat_for(Settings(cheap_model="local", model_url=URL))


def has_read(path, text):
    """A small model calls a tool only once it has seen that done."""
    function = {"name": "read", "arguments": json.dumps({"path": path})}
    call = {"id": "first", "type": "function", "function": function}
    return [
        user(f"Read the file {path}"),
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "first", "content": text},
    ]


async def test_a_real_tool_call_is_run_and_answered(chat):
    asked, meter = [], Meter()

    def read(path: str) -> str:
        """Read a file."""
        asked.append(path)
        return "x = 1"

    history = [*has_read("b.py", "y = 2"), user("Read the file a.py")]
    await run(chat, history, [tool(read)], budget=Budget(1, 600), wrap_up="Say x.", meter=meter)
    assert asked == ["a.py"]
    assert meter.total.turns >= 2
    assert meter.total.input_tokens > meter.total.cached_tokens > 0


async def test_a_schema_shapes_the_answer(chat):
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
    schema["additionalProperties"] = False
    found, _ = await ask_json(chat, [user("Is it ok?")], meter=Meter(), schema=schema, seconds=600)
    assert isinstance(found["ok"], bool)


@pytest.mark.parametrize("is_asked", [True, False])
async def test_a_full_window_keeps_the_question_and_the_answer_streams(chat, is_asked):
    if not is_asked:  # then the server's refusal has to tell
        chat.profiles["local"] = Profile()
    shown = []
    draft = Draft(lambda text, messages: text, lambda text, replace: shown.append(text))
    history = [*has_read("b.py", "y = 2\n" * 2000), user("Tell me a story about a lighthouse.")]
    outcome = await run(
        chat, history, [], budget=Budget(1, 600), wrap_up="Go on.", meter=Meter(), draft=draft
    )
    assert "lighthouse" in outcome.text.lower()
    assert "context filled up" in outcome.warnings[0]
    assert len(shown) > 3 and outcome.text.startswith("".join(shown))
    assert await window_of(chat) == 1024


def test_explore_ends_in_an_answer(cli, project):
    env = {"CHEAP_MODEL": "local", "PI_LSP_MODEL_URL": URL}
    result = cli.json("explore", "where is a request retried", "--max-tool-calls", 2, env=env)
    assert result["files"][0]["path"] == "src/retry.py"
    assert result["answer"]
    assert result["usage"]["outputTokens"] > 0
