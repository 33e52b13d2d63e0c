"""OpenAI's Responses API, for the models that take tools nowhere else.

The history stays in the form of Chat Completions, and nothing is stored at the server.
"""

from collections.abc import Iterator
from typing import Any

from pi_lsp.providers.chat.models import Message, Prompt, Turn
from pi_lsp.providers.chat.quirks import Quirk
from pi_lsp.providers.replies import amount, dig, rows
from pi_lsp.usage import Usage

PATH = "/responses"

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


def request(prompt: Prompt, model: str, quirks: set[Quirk]) -> dict[str, object]:
    body: dict[str, object] = {
        "input": [item for message in prompt.messages for item in _items(message)],
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    # Unless it is told otherwise, this API holds schemas to its strict subset.
    if prompt.tools:
        body["tools"] = [
            {"type": "function", **tool["function"], "strict": False} for tool in prompt.tools
        ]
    if prompt.schema and Quirk.NO_SCHEMA not in quirks:
        form = {"type": "json_schema", "name": "answer", "schema": prompt.schema, "strict": False}
        body["text"] = {"format": form}
    if prompt.max_tokens:
        body["max_output_tokens"] = prompt.max_tokens
    if Quirk.NO_STREAM not in quirks:
        body["stream"] = True
    return body


def read(event: object, turn: Turn) -> None:
    """Add an event of the stream, or the whole reply of a server that did not stream."""
    kind, delta = dig(event, "type"), dig(event, "delta")
    if kind == "error":
        turn.error = dig(event, "error") or event
    elif kind == "response.output_text.delta" and isinstance(delta, str):
        turn.has_begun = True
        turn.write(delta)
    elif isinstance(delta, str):
        turn.size += len(delta)
    elif kind == "response.output_item.done":
        _read_item(dig(event, "item"), turn)
    elif kind in _ENDINGS:
        _read_response(dig(event, "response"), turn)
    elif kind is None:
        _read_response(event, turn)


def _items(message: Message) -> Iterator[dict[str, Any]]:
    if message["role"] == "tool":
        output = message["content"]
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": output}
        return
    yield from message.get("response_items", ())
    if message.get("content"):
        yield {"role": message["role"], "content": message["content"]}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _read_item(item: Any, turn: Turn) -> None:
    """Encrypted reasoning must go back with the calls that it led to."""
    if dig(item, "type") == "function_call":
        function = {"name": item.get("name"), "arguments": item.get("arguments")}
        turn.calls.append({"id": item.get("call_id"), "function": function})
        turn.size += len(str(function))
    elif dig(item, "type") == "reasoning" and item.get("encrypted_content"):
        turn.extras.setdefault("response_items", []).append(item)
        turn.size += len(str(item))


def _read_response(response: object, turn: Turn) -> None:
    usage = dig(response, "usage")
    sent, written = int(amount(usage, "input_tokens")), int(amount(usage, "output_tokens"))
    cached = int(amount(usage, "input_tokens_details", "cached_tokens"))
    turn.usage = Usage(sent, written, cached, sent + written, float(amount(usage, "cost")))
    turn.error = dig(response, "error")
    turn.has_begun |= isinstance(dig(response, "output"), list)
    turn.is_finished = True
    turn.cut_off = dig(response, "status") == "incomplete"
    if output := rows(response, "output"):
        turn.calls, turn.extras = [], {}
        for item in output:
            _read_item(item, turn)
    if not turn.pieces:
        messages = (item for item in output if dig(item, "type") == "message")
        for part in (part for message in messages for part in rows(message, "content")):
            turn.write(str(dig(part, "text") or dig(part, "refusal") or ""))
