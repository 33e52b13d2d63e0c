"""Getting the model's next reply, through retries, a full context and the fallback model."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping, Sequence

from pi_lsp import providers
from pi_lsp.agent.tools import truncate
from pi_lsp.errors import Refusal
from pi_lsp.providers import Chat, ContextOverflow, Message, Reply, ServiceError, complete, retrying
from pi_lsp.usage import Meter

EMPTY_REPLIES = 3
_SHORTEST_OUTPUT = 200
_SMALLEST_CONTEXT = 2_000
_MOST_CHARS_PER_TOKEN = 8
_NUDGE = "Your reply was empty. Go on with the task, or give your final answer now."


class CostReached(Refusal):
    """The run has cost what the user allows, so no further request is sent."""


class Conversation:
    """The history of one run, and the requests that extend it.

    `messages` holds what the model has read. Once read, it is cut from later requests alone.
    """

    def __init__(
        self,
        client: providers.ApiClient,
        chat: Chat,
        messages: Sequence[Message],
        meter: Meter,
        deadline: float,
        progress: Callable[[str], None],
    ) -> None:
        self.messages = list(messages)
        self.warnings: list[str] = []
        self._client = client
        self._chat = chat
        self._model = chat.model
        self._meter = meter
        self._deadline = deadline
        self._progress = progress
        self._shortened: dict[int, Message] = {}

    def say(self, text: str) -> None:
        self.messages.append({"role": "user", "content": text})

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    async def reply(self, options: Mapping[str, object]) -> Reply:
        """The next reply that holds text or calls. It joins the history."""
        try:
            reply = await self._not_empty(options, self._chat.retries)
        except ServiceError as error:
            fallback = self._chat.fallback
            if not error.transient or fallback is None or fallback is self._model:
                raise
            self._model = fallback
            self._progress(f"Trying {fallback.name}")
            try:
                reply = await self._not_empty(options, retries=0)
            except ServiceError as second:
                raise ServiceError(f"{error} The fallback failed too: {second}") from second
            self.warn(f"The fallback model {fallback.name} took over. {error}")
        self.messages.append(reply.message)
        return reply

    async def _not_empty(self, options: Mapping[str, object], retries: int) -> Reply:
        for attempt in range(EMPTY_REPLIES):
            if attempt == 1:
                self.say(_NUDGE)
            left = self._deadline - asyncio.get_running_loop().time()
            reply = await retrying(
                lambda: self._fitted(options),
                retries,
                patience=left,
                on_wait=lambda error, wait: self._progress(
                    f"Retrying in {wait:.0f} s after {error.status or 'no reply'}"
                ),
            )
            if reply.text or reply.calls:
                return reply
        raise ServiceError(
            f"{self._model.name} gave {EMPTY_REPLIES} empty replies."
            f" Try again, or change {self._model.setting}."
        )

    async def _fitted(self, options: Mapping[str, object]) -> Reply:
        while True:
            self._check_cost()
            sent = [self._shortened.get(n, message) for n, message in enumerate(self.messages)]
            try:
                reply = await complete(self._client, self._model, sent, options, self._meter)
                self._check_all_was_read(sent, reply)
                return reply
            except ContextOverflow:
                if not await asyncio.to_thread(self._halve_tool_output, sent):
                    raise
                self.warn(f"{self._model.name}'s context filled up, so tool output was shortened.")

    def _check_all_was_read(self, sent: Sequence[Message], reply: Reply) -> None:
        """Ollama drops what does not fit without a word. Only its token count tells."""
        chars = sum(len(message.get("content") or "") for message in sent)
        if _SMALLEST_CONTEXT <= reply.prompt_tokens < chars / _MOST_CHARS_PER_TOKEN:
            self.warn(
                f"{self._model.name} seems to have read only part of the conversation."
                " Give it a larger context (in Ollama, OLLAMA_CONTEXT_LENGTH=64000)."
            )

    def _check_cost(self) -> None:
        cap, cost = self._chat.max_cost, self._meter.total.cost
        if cap is not None and cost >= cap:
            raise CostReached(f"The run has cost ${cost:.4f}, and PI_LSP_MAX_COST is ${cap:g}.")

    def _halve_tool_output(self, sent: Sequence[Message]) -> bool:
        """Keep the newest half of the tool output. False when there is no more to cut."""
        outputs = {n: it["content"] for n, it in enumerate(sent) if it["role"] == "tool"}
        allowance = sum(map(len, outputs.values())) // 2
        read = max((n for n, it in enumerate(sent) if it["role"] == "assistant"), default=0)
        cut = False
        for n in reversed(outputs):
            keep = max(allowance, _SHORTEST_OUTPUT)
            allowance -= len(outputs[n])
            if len(outputs[n]) > keep:
                self._shortened[n] = {**sent[n], "content": truncate(outputs[n], keep)}
                if n > read:
                    self.messages[n] = self._shortened[n]
                cut = True
        return cut


def system(text: str) -> Message:
    return {"role": "system", "content": text}


def user(text: str) -> Message:
    return {"role": "user", "content": text}
