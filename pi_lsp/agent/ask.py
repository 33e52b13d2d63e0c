"""One question without tools, answered in JSON."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pi_lsp.agent.conversation import Budget, Conversation
from pi_lsp.errors import Refusal
from pi_lsp.providers import Chat, Message, Prompt
from pi_lsp.usage import Meter


async def ask_json(
    chat: Chat,
    messages: Sequence[Message],
    *,
    meter: Meter,
    schema: Mapping[str, object] | None = None,
    seconds: float = 120.0,
    progress: Callable[[str], None] = lambda message: None,
) -> tuple[Any, list[str]]:
    """The object or list in the model's reply, and warnings; or a Refusal.

    Some servers enforce `schema`, and others ignore or refuse it, so describe the shape in the
    prompt too, and check what comes back. Calls with one `meter` share the cost limit.
    """
    prompt, budget = Prompt(messages, schema=schema), Budget(0, seconds, overtime=2 * seconds)
    conversation = Conversation(chat, prompt, budget, meter, progress)
    try:
        async with conversation.opened():
            reply = await conversation.reply()
    except TimeoutError as error:
        raise Refusal(
            f"{chat.model.name} timed out after {seconds:g} s."
            f" Try again, or set {chat.model.setting} to a faster model."
        ) from error
    if (value := _json_in(reply.text)) is None:
        raise Refusal(chat.model.bad_reply("did not answer in JSON"))
    return value, conversation.warnings


async def ask_list(
    chat: Chat,
    messages: Sequence[Message],
    key: str,
    *,
    meter: Meter,
    schema: Mapping[str, object] | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> tuple[list[Any], list[str]]:
    """As `ask_json`, for a reply of the form `{key: [...]}`. The bare list will do too."""
    value, warnings = await ask_json(chat, messages, meter=meter, schema=schema, progress=progress)
    listed = value.get(key) if isinstance(value, dict) else value
    if not isinstance(listed, list):
        raise Refusal(chat.model.bad_reply(f"gave no list of {key}"))
    return listed, warnings


def _json_in(text: str) -> Any:
    """Models wrap JSON in fences and prose. Only the first value counts, never a piece of one."""
    opening = re.search(r'\{\s*["}]|\[\s*[{"]|^\[\s*\]', text, re.MULTILINE)
    try:
        return json.JSONDecoder().raw_decode(text, opening.start())[0] if opening else None
    except (ValueError, RecursionError):
        return None
