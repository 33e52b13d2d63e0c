"""The loop: ask, answer the calls, and stop at the first limit."""

import asyncio
import json
import posixpath
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pi_lsp.agent.conversation import Budget, Conversation, CostReached
from pi_lsp.agent.draft import Draft
from pi_lsp.agent.tools import Tool, answer_calls, describe
from pi_lsp.providers import Chat, Message, Prompt, ServiceError, ToolCall
from pi_lsp.usage import Meter, Usage

Ending = Literal["answered", "budget", "timeout", "loop", "cost", "length", "failure"]

CONCLUDE_AT = 0.8
"""The share of the time, or of the cost, after which the model is told to conclude."""

GRACE_TURNS = 2
"""The replies that a model gets once it has been told to conclude. Their calls are not run."""

LONGEST_CYCLE = 12

_LOOP_WARNING = (
    "Warning: you are repeating the same tool calls in a loop, and their results will not change."
    " Do something different, or give your final answer."
)
_WHY_TO_CONCLUDE = {
    "budget": "The tool-call budget is used up.",
    "timeout": "Time is nearly up.",
    "loop": "You are still repeating yourself.",
    "cost": "The cost limit is nearly reached.",
}


@dataclass(frozen=True)
class Outcome:
    """How a run ended, and what was said in it."""

    ending: Ending
    """Anything but "answered" names what cut the run short."""
    text: str
    """The final answer. Without one, the latest that the model wrote, finished or not, or ""."""
    concluded: bool
    """Whether `text` is a final answer, which a model may still give at a limit."""
    messages: list[Message]
    """The messages given, then the run's own. Every call has its result, so it can be continued."""
    calls: list[str]
    """The calls that were run, as progress named them."""
    warnings: list[str]


class RunFailed(ServiceError):
    """The model failed for good, and the message names the cure. `outcome` has the run so far."""

    def __init__(self, cause: ServiceError, outcome: Outcome) -> None:
        super().__init__(str(cause), cause.status, cause.wait, retryable=cause.retryable)
        self.outcome = outcome


async def run(
    chat: Chat,
    messages: Sequence[Message],
    tools: Sequence[Tool],
    *,
    budget: Budget,
    wrap_up: str,
    meter: Meter,
    progress: Callable[[str], None] = lambda message: None,
    draft: Draft | None = None,
) -> Outcome:
    """Continue `messages` until the model answers or a limit is reached.

    `wrap_up` tells the model what to write when it must conclude, and `draft` is given its text
    as it comes. A model that fails for good raises `RunFailed`. Cancelling closes the connection.
    The cost limit holds for all that `meter` counts, paid tools included.
    """
    prompt = Prompt(messages, [tool.schema() for tool in tools])
    conversation = Conversation(chat, prompt, budget, meter, progress, draft)
    state = _Run(chat, conversation, tools, budget, meter, progress)
    try:
        async with conversation.opened():
            await state.until_done(wrap_up)
    except TimeoutError:
        state.ending = "timeout"
    except CostReached:
        state.ending = "cost"
    except ServiceError as error:
        state.ending = "failure"
        raise RunFailed(error, state.outcome()) from error
    return state.outcome()


@dataclass
class _Run:
    chat: Chat
    conversation: Conversation
    tools: Sequence[Tool]
    budget: Budget
    meter: Meter
    progress: Callable[[str], None]

    def __post_init__(self) -> None:
        self.ending: Ending = "answered"
        self._text = ""
        self._concluded = False
        self._calls: list[str] = []
        self._loops = _LoopDetector()
        self._warned_of_loop = False

    async def until_done(self, wrap_up: str) -> None:
        grace = GRACE_TURNS
        self.progress(f"Asking {self.chat.model.name}")
        while grace:
            reply = await self.conversation.reply()
            self._text = reply.text or self._text
            if not reply.calls:
                self._concluded = True
                if reply.cut_off and self.ending == "answered":
                    self.ending = "length"
                return
            if self.ending != "answered":
                grace -= 1
            await self._take_turn(reply.calls)
            if self.ending != "answered" and grace:
                self.progress("Concluding")
                self.conversation.say(
                    f"{_WHY_TO_CONCLUDE[self.ending]} Call no more tools. {wrap_up}"
                )

    async def _take_turn(self, calls: Sequence[ToolCall]) -> None:
        looping = self._loops.is_looping(calls)
        if self.ending == "answered" and looping and self._warned_of_loop:
            self.ending = "loop"
        left = self.budget.tool_calls - len(self._calls) if self.ending == "answered" else 0
        await self._answer(calls, calls[:left])
        if self.ending == "answered":
            self.ending = self._limit_reached()
        if self.ending == "answered" and looping:
            self._warned_of_loop = True
            self.conversation.say(_LOOP_WARNING)

    async def _answer(self, calls: Sequence[ToolCall], allowed: Sequence[ToolCall]) -> None:
        for call in allowed:
            self._calls.append(describe(call))
            self.progress(self._calls[-1])
        self.meter.add(Usage(tool_calls=len(allowed)))
        results: dict[str, str] = {}
        try:
            await answer_calls({tool.name: tool for tool in self.tools}, allowed, results)
        finally:
            skipped = "Not run: this run has reached its limit."
            self.conversation.messages += [
                {"role": "tool", "tool_call_id": call.id, "content": results.get(call.id, skipped)}
                for call in calls
            ]

    def _limit_reached(self) -> Ending:
        seconds_left = self.conversation.deadline - asyncio.get_running_loop().time()
        if len(self._calls) >= self.budget.tool_calls:
            return "budget"
        if self.chat.max_cost and self.meter.total.cost >= CONCLUDE_AT * self.chat.max_cost:
            return "cost"
        if seconds_left <= (1 - CONCLUDE_AT) * self.budget.seconds:
            return "timeout"
        return "answered"

    def outcome(self) -> Outcome:
        conversation, spent = self.conversation, self.meter.total
        if self.ending not in ("answered", "failure"):
            conversation.warn(f"{self._limit()}, so the result may be incomplete.")
        unpriced = spent.turns and not spent.cost and not self.chat.model.endpoint.is_local
        if self.chat.max_cost and unpriced:
            conversation.warn(
                f"{self.chat.model.endpoint.host} reported no cost, so PI_LSP_MAX_COST cannot act."
            )
        return Outcome(
            self.ending,
            conversation.unfinished or self._text,
            self._concluded,
            conversation.messages,
            self._calls,
            conversation.warnings,
        )

    def _limit(self) -> str:
        match self.ending:
            case "budget":
                return f"The model used up its budget of {self.budget.tool_calls} tool calls"
            case "timeout":
                return f"The model ran out of time (the timeout is {self.budget.seconds:g} s)"
            case "loop":
                return "The model was stopped in a loop of repeated tool calls"
            case "length":
                return "The answer was cut off at a limit on its length"
            case _:
                return (
                    f"The run was stopped at a cost of ${self.meter.total.cost:.4f}"
                    f" (PI_LSP_MAX_COST is ${self.chat.max_cost:g})"
                )


class _LoopDetector:
    """A loop is one call made three times running, or a block of calls made twice running."""

    def __init__(self) -> None:
        self._calls: list[str] = []

    def is_looping(self, turn: Iterable[ToolCall]) -> bool:
        """Record one turn's calls, and say whether the history now ends in a loop."""
        # Calls made together have no order, so a reshuffled turn is the same turn.
        self._calls += sorted(map(_identity, turn))
        return any(self._ends_in_cycle(period) for period in range(1, LONGEST_CYCLE + 1))

    def _ends_in_cycle(self, period: int) -> bool:
        repeats = 3 if period == 1 else 2
        return self._calls[-period * repeats :] == self._calls[-period:] * repeats


def _identity(call: ToolCall) -> str:
    arguments = {name: value for name, value in call.arguments.items() if value is not None}
    if isinstance(path := arguments.get("path"), str):
        arguments["path"] = posixpath.normpath(path)
    return json.dumps([call.name, arguments], sort_keys=True)
