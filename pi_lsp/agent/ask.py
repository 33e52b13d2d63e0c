"""One question without tools, answered in JSON."""

import asyncio
import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pi_lsp.agent.conversation import Conversation
from pi_lsp.errors import Refusal
from pi_lsp.providers import Chat, Message, connect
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

    Some servers enforce `schema` and others ignore it, so describe the shape in the prompt too,
    and check what comes back. Calls that count into the same `meter` share the cost limit.
    """
    form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    async with connect(chat.model.endpoint) as client:
        deadline = asyncio.get_running_loop().time() + seconds
        conversation = Conversation(client, chat, messages, meter, deadline, progress)
        try:
            async with asyncio.timeout_at(deadline):
                reply = await conversation.reply({"response_format": form} if schema else {})
        except TimeoutError as error:
            raise Refusal(
                f"{chat.model.name} timed out after {seconds:g} s."
                f" Try again, or set {chat.model.setting} to a faster model."
            ) from error
    if (value := _json_in(reply.text)) is None:
        raise Refusal(
            f"{chat.model.name} did not answer in JSON. Try again, or change {chat.model.setting}."
        )
    return value, conversation.warnings


def _json_in(text: str) -> Any:
    """Models wrap JSON in fences and prose. Only the first value counts, never a piece of one."""
    opening = re.search(r'\{\s*["}]|\[\s*[{"]|^\[\s*\]', text, re.MULTILINE)
    try:
        return json.JSONDecoder().raw_decode(text, opening.start())[0] if opening else None
    except (ValueError, RecursionError):
        return None
