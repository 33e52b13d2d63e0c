"""Getting the model's next reply, through retries, a full window and the fallback model."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace

from pi_lsp import providers
from pi_lsp.agent.draft import Draft
from pi_lsp.agent.profiles import profile_of, remember
from pi_lsp.agent.window import Window
from pi_lsp.errors import Refusal
from pi_lsp.providers import (
    Chat,
    ContextOverflow,
    Message,
    Prompt,
    Reply,
    ServiceError,
    ask_window,
    complete,
    connect,
    retrying,
    visible_text,
)
from pi_lsp.usage import Meter

EMPTY_REPLIES = 3
AGENTS_SECONDS = 50.0
"""Most MCP clients give up on a call after 60 s, and would lose all that it had found."""

_SECONDS_AFTER_WORDS = 60
_NUDGE = "Your reply was empty. Go on with the task, or give your final answer now."
_LARGER = "Give it a larger context (in Ollama, OLLAMA_CONTEXT_LENGTH=64000)."


class CostReached(Refusal):
    """The run has cost what the user allows, so no further request is sent."""


@dataclass(frozen=True)
class Budget:
    """The most that a run may take. Retries and the fallback model get no more."""

    tool_calls: int
    seconds: float
    overtime: float = 0.0
    """Further seconds, which only a model that keeps writing can use."""

    @staticmethod
    def for_command(
        tool_calls: int, usual: float, timeout_ms: int | None, agent_waited: float | None
    ) -> Budget:
        """A limit that the caller set is firm, and the `usual` seconds are not.

        `agent_waited` is the time that an MCP client has waited so far, if one is the caller.
        """
        if timeout_ms is not None:
            return Budget(tool_calls, timeout_ms / 1000)
        if agent_waited is not None:
            return Budget(tool_calls, round(max(AGENTS_SECONDS - agent_waited, 1), 1))
        return Budget(tool_calls, usual, overtime=2 * usual)


def system(text: str) -> Message:
    return {"role": "system", "content": text}


def user(text: str, material: str = "") -> Message:
    """`material` follows the text. Unlike the text, it gives way when the window is full."""
    if not material:
        return {"role": "user", "content": text}
    return {"role": "user", "content": f"{text}\n\n{material}", "question_chars": len(text)}


class Conversation:
    """The history of one run, and the requests that extend it.

    `prompt` gives the first messages, and the tools or the schema of every request.
    """

    _client: providers.ApiClient
    _window: Window
    _timeout: asyncio.Timeout

    def __init__(
        self,
        chat: Chat,
        prompt: Prompt,
        budget: Budget,
        meter: Meter,
        progress: Callable[[str], None],
        draft: Draft | None = None,
    ) -> None:
        self.messages = list(prompt.messages)
        self.warnings: list[str] = []
        self.deadline = asyncio.get_running_loop().time() + budget.seconds
        self._chat = chat
        self._model = chat.model
        self._prompt = replace(prompt, max_tokens=chat.max_output_tokens)
        self._last_moment = self.deadline + budget.overtime
        self._meter = meter
        self._progress = progress
        self._draft = draft
        self._pieces: list[str] = []
        self._longest_attempt = ""
        self._window_is_proven = False

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """Raises TimeoutError at the deadline. Leaving the block, by a cancel too, hangs up."""
        async with AsyncExitStack() as stack:
            self._client = await stack.enter_async_context(connect(self._model.endpoint))
            if self._draft:
                await stack.enter_async_context(self._draft.showing())
            self._timeout = await stack.enter_async_context(asyncio.timeout_at(self.deadline))
            profile = await profile_of(self._client, self._chat, self._model)
            tools = len(json.dumps(self._prompt.tools))
            self._window = Window(self.messages, profile, tools, self._prompt.max_tokens)
            yield

    @property
    def unfinished(self) -> str:
        """The most that the model wrote of a reply that never came whole."""
        return visible_text(max(self._longest_attempt, "".join(self._pieces), key=len)).strip()

    def say(self, text: str) -> None:
        self.messages.append(user(text))

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    async def reply(self) -> Reply:
        """The next reply that holds text or calls. It joins the history."""
        try:
            reply = await self._nonempty_reply(self._chat.retries)
        except ServiceError as error:
            fallback = self._chat.fallback
            if not error.transient or fallback is None or fallback is self._model:
                raise
            self._model, self._window_is_proven = fallback, False
            self._progress(f"Trying {fallback.name}")
            self._window.profile = await profile_of(self._client, self._chat, fallback)
            try:
                reply = await self._nonempty_reply(retries=0)
            except ServiceError as second:
                raise ServiceError(f"{error} The fallback failed too: {second}") from second
            self.warn(f"The fallback model {fallback.name} took over. {error}")
        self.messages.append(reply.message)
        self._pieces, self._longest_attempt = [], ""
        return reply

    async def _nonempty_reply(self, retries: int) -> Reply:
        model = self._model
        for attempt in range(EMPTY_REPLIES):
            if attempt == 1:
                self.say(_NUDGE)
            reply = await retrying(
                self._reply_that_fits,
                retries,
                patience=self.deadline - asyncio.get_running_loop().time(),
                on_wait=lambda error, wait: self._progress(
                    f"Retrying in {wait:.0f} s after {error.status or 'no reply'}"
                ),
            )
            if reply.text or reply.calls:
                return reply
            if reply.cut_off:
                cure = "Raise PI_LSP_MAX_OUTPUT_TOKENS." if self._hit_the_cap(reply) else _LARGER
                raise ServiceError(f"{model.name} ran out of room while thinking. {cure}", 200)
        raise ServiceError(model.bad_reply(f"gave {EMPTY_REPLIES} empty replies"))

    async def _reply_that_fits(self) -> Reply:
        """Cuts the history and asks again, until the model has read it all and could reply."""
        window, name = self._window, self._model.name
        while True:
            try:
                reply = await self._request()
            except ContextOverflow as overflow:
                if await asyncio.to_thread(self._has_made_room, overflow):
                    continue
                raise
            if window.profile.is_loading:
                await ask_window(self._client, self._model, window.profile)
            if not await asyncio.to_thread(self._should_ask_again, reply):
                break
        if window.has_cut:
            self.warn(f"{name}'s context filled up, so older material was shortened. {_LARGER}")
        return reply

    async def _request(self) -> Reply:
        cap, cost = self._chat.max_cost, self._meter.total.cost
        if cap is not None and cost >= cap:
            raise CostReached(f"The run has cost ${cost:.4f}, and PI_LSP_MAX_COST is ${cap:g}.")
        prompt = await asyncio.to_thread(self._fitted)
        self._longest_attempt = max(self._longest_attempt, "".join(self._pieces), key=len)
        self._pieces = []
        if self._draft:
            self._draft.begin(self.messages)
        profile = self._window.profile
        return await complete(
            self._client, self._model, profile, prompt, self._meter, self._on_text
        )

    def _fitted(self) -> Prompt:
        messages = self._window.fitted()
        max_tokens = self._window.reply_limit(self._prompt.max_tokens)
        return replace(self._prompt, messages=messages, max_tokens=max_tokens)

    def _has_made_room(self, overflow: ContextOverflow) -> bool:
        window, wanted = self._window, self._prompt.max_tokens
        reply_limit = window.reply_limit(wanted)
        stated = window.guess() if overflow.dropped_messages else overflow.window
        self._window_is_proven |= bool(stated)
        has_cut = window.make_room(stated)
        self._remember()
        return has_cut or (
            wanted is not None and reply_limit == wanted != window.reply_limit(wanted)
        )

    def _should_ask_again(self, reply: Reply) -> bool:
        """Learn from a reply. True if it is to be set aside, and room was made for a better one."""
        window, again = self._window, False
        may_drop = self._model.endpoint.is_self_hosted
        if not window.was_read_whole(reply, may_drop=may_drop):
            self._window_is_proven = True
            again = window.make_room(window.guess(reply.prompt_tokens))
            if not again:
                self.warn(f"{self._model.name} read only part of the conversation. {_LARGER}")
        elif reply.cut_off and self._hit_the_cap(reply):
            window.profile.affordable_tokens = None  # the balance may have been raised since
        elif reply.cut_off:
            again = window.make_room_for_reply(reply)
        elif window.is_overfull() and not (again := window.make_room(None)):
            self.warn(f"The question may not fit {self._model.name}'s window. {_LARGER}")
        self._remember()
        return again

    def _hit_the_cap(self, reply: Reply) -> bool:
        caps = (self._prompt.max_tokens, self._window.profile.affordable_tokens)
        return any(cap and reply.output_tokens >= cap for cap in caps)

    def _remember(self) -> None:
        profile = self._window.profile
        is_known = self._window_is_proven or profile.window_is_stated
        remember(self._model, profile, with_window=is_known and not self._chat.window)

    def _on_text(self, text: str) -> None:
        """A model that is still writing pushes the deadline on, as far as the overtime goes."""
        if text:
            self._pieces.append(text)
            if self._draft:
                self._draft.add(text)
        wanted = min(asyncio.get_running_loop().time() + _SECONDS_AFTER_WORDS, self._last_moment)
        if wanted > (self._timeout.when() or 0) + 1 and not self._timeout.expired():
            self._timeout.reschedule(wanted)
