"""Prompt-cache markers, for the models that cache nothing without them."""

from collections.abc import Sequence
from typing import Any

_NEED_MARKERS = (
    "anthropic/",
    "qwen/qwen3-max",
    "qwen/qwen-plus",
    "qwen/qwen3.6-plus",
    "qwen/qwen3-coder-plus",
    "qwen/qwen3-coder-flash",
    "deepseek/deepseek-v3.2",
)


def needs_markers(model: str) -> bool:
    return model.lower().removeprefix("~").startswith(_NEED_MARKERS)


def with_markers(messages: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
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
