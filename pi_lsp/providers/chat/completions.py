"""Chat Completions: the request, and the reply put together from its stream."""

from collections.abc import Sequence
from typing import Any

from pi_lsp.providers.chat.models import REASONING, Message, Prompt, Turn
from pi_lsp.providers.chat.quirks import Quirk
from pi_lsp.providers.replies import amount, dig, rows
from pi_lsp.usage import Usage

PATH = "/chat/completions"

_BRIDGE = {"role": "assistant", "content": "Noted."}
_FRAGMENTED = ("text", "summary")

# The models that cache no prompt without `cache_control`. None of them says so in a refusal.
_NEED_MARKERS = (
    "anthropic/",
    "qwen/qwen3-max",
    "qwen/qwen-plus",
    "qwen/qwen3.6-plus",
    "qwen/qwen3-coder-plus",
    "qwen/qwen3-coder-flash",
    "deepseek/deepseek-v3.2",
)


def request(prompt: Prompt, model: str, quirks: set[Quirk]) -> dict[str, object]:
    messages = [
        {key: value for key, value in message.items() if key != "response_items"}
        for message in prompt.messages
    ]
    if Quirk.ALTERNATING_ROLES in quirks:
        messages = _alternating(messages)
    if model.lower().removeprefix("~").startswith(_NEED_MARKERS):
        messages = _with_markers(messages)
    body: dict[str, object] = {"messages": messages}
    if prompt.tools:
        body["tools"] = prompt.tools
        if Quirk.NO_REASONING_WITH_TOOLS in quirks:
            body["reasoning_effort"] = "none"
    if prompt.schema and Quirk.NO_SCHEMA not in quirks:
        named = {"name": "answer", "schema": prompt.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    if prompt.max_tokens:
        is_renamed = Quirk.MAX_COMPLETION_TOKENS in quirks
        body["max_completion_tokens" if is_renamed else "max_tokens"] = prompt.max_tokens
    if Quirk.NO_STREAM not in quirks:
        body["stream"] = True
        if Quirk.NO_STREAM_OPTIONS not in quirks:
            body["stream_options"] = {"include_usage": True}
    return body


def read(event: object, turn: Turn) -> None:
    """Add a chunk of the stream, or the whole reply of a server that did not stream."""
    choice = dig(event, "choices", 0)
    if dig(event, "usage"):
        turn.usage = _usage(dig(event, "usage"))
    turn.error = dig(event, "error") or dig(choice, "error")
    whole, delta = dig(choice, "message"), dig(choice, "delta")
    part = delta if isinstance(delta, dict) else whole
    if isinstance(part, dict):
        _read_content(part, turn)
        for call in rows(part, "tool_calls"):
            if part is delta and isinstance(call, dict):
                _merge_call(call, turn)
            else:
                turn.calls.append(call if isinstance(call, dict) else {})
        turn.has_begun = True
        turn.is_finished |= part is whole
    if reason := dig(choice, "finish_reason"):
        turn.is_finished, turn.cut_off = True, reason == "length"
        if reason == "error":
            turn.error = turn.error or "the reply ended in an error"


def _read_content(part: dict[str, Any], turn: Turn) -> None:
    content = part.get("content")
    if isinstance(content, list):
        content = "".join(str(dig(block, "text") or "") for block in content)
    if isinstance(content, str):
        turn.write(content)
    for key in REASONING:
        value = part.get(key)
        if isinstance(value, str):
            turn.size += len(value)
            turn.thoughts.setdefault(key, []).append(value)
        elif isinstance(value, list):
            turn.size += len(str(value))
            _merge_details(value, turn.extras.setdefault(key, []))


def _merge_details(fragments: list[Any], details: list[Any]) -> None:
    """OpenRouter streams a block of reasoning in fragments, and its signature in the last."""
    for fragment in fragments:
        last = details[-1] if details else None
        is_text = any(dig(last, key) is not None for key in _FRAGMENTED)
        is_same = all(dig(last, key) == dig(fragment, key) for key in ("type", "index"))
        if not (is_text and is_same and isinstance(fragment, dict)) or dig(last, "signature"):
            details.append(fragment)
            continue
        for key, value in fragment.items():
            if key in _FRAGMENTED:
                details[-1][key] = f"{details[-1].get(key) or ''}{value or ''}"
            elif value:
                details[-1][key] = value


def _merge_call(fragment: dict[str, Any], turn: Turn) -> None:
    """Fragments share an index. Some servers give none, or give every whole call the same."""
    turn.size += len(str(fragment.get("function")))
    index, name = fragment.get("index"), dig(fragment, "function", "name")
    call = next((it for it in reversed(turn.calls) if it.get("index") == index), None)
    is_another = name and (fragment.get("id") or None) not in (None, dig(call, "id"))
    if call is None or is_another or (name and index is None and not fragment.get("id")):
        turn.calls.append(fragment)
        return
    so_far, more = dig(call, "function", "arguments"), dig(fragment, "function", "arguments")
    call |= {key: value for key, value in fragment.items() if not call.get(key)}
    call["function"] = {
        "name": dig(call, "function", "name") or name,
        "arguments": f"{so_far or ''}{more}" if isinstance(more, str) else more or so_far,
    }


def _usage(usage: object) -> Usage:
    sent, written = int(amount(usage, "prompt_tokens")), int(amount(usage, "completion_tokens"))
    cached = amount(usage, "prompt_tokens_details", "cached_tokens")
    cached = cached or amount(usage, "cached_tokens")
    cost = float(amount(usage, "cost"))
    if dig(usage, "is_byok"):  # on the user's own provider key, `cost` is only OpenRouter's fee
        cost += amount(usage, "cost_details", "upstream_inference_cost")
    return Usage(sent, written, int(cached), sent + written, cost)


def _alternating(messages: Sequence[Message]) -> list[Message]:
    """With a word from the model before each user message that does not follow one."""
    bridged: list[Message] = []
    for message in messages:
        if message["role"] == "user" and bridged and bridged[-1]["role"] in ("tool", "user"):
            bridged.append(_BRIDGE)
        bridged.append(message)
    return bridged


def _with_markers(messages: Sequence[Message]) -> list[Message]:
    """A copy with at most four markers. All text becomes blocks, so that only markers ever move."""
    texts = [n for n, message in enumerate(messages) if message.get("content")]

    def latest(role: str) -> int:
        return max((n for n, it in enumerate(messages) if it["role"] == role), default=-1)

    # The system prompt, the history that the latest instruction continues, the previous request
    # and this one.
    ends = (latest("system") + 1, latest("user"), latest("assistant"), len(messages))
    marked = {max((n for n in texts if n < end), default=None) for end in ends}
    result = list(messages)
    for n in texts:
        marker = {"cache_control": {"type": "ephemeral"}} if n in marked else {}
        block = {"type": "text", "text": messages[n]["content"], **marker}
        result[n] = {**messages[n], "content": [block]}
    return result
