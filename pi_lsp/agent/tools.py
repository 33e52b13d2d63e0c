"""Declaring a model's tools, and answering its calls."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.providers import ToolCall, mask
from pi_lsp.schema import Schema, object_schema, schema_of, without_none
from pi_lsp.text import one_line, shorten

_log = logging.getLogger(__name__)

# Not the loop's own pool: diagnostics must never queue behind a model's searches.
_THREADS = ThreadPoolExecutor(4, thread_name_prefix="tool")


@dataclass(frozen=True)
class ToolParameter:
    """One argument of a tool: its type, and what the model is told of it."""

    kind: object
    doc: str
    required: bool

    def schema(self) -> Schema:
        return schema_of(self.kind) | ({"description": self.doc} if self.doc else {})


@dataclass(frozen=True)
class Tool:
    """A function that a model may call. `tool` makes one."""

    name: str
    description: str
    parameters: Mapping[str, ToolParameter]
    function: Callable[..., str | Awaitable[str]]
    writes: bool

    def schema(self) -> dict[str, object]:
        properties = {name: it.schema() for name, it in self.parameters.items()}
        required = [name for name, it in self.parameters.items() if it.required]
        parameters = object_schema(properties, required)
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    async def call(self, arguments: Mapping[str, object]) -> str:
        bound = partial(self.function, **self._checked(arguments))
        if inspect.iscoroutinefunction(self.function):
            result = bound()
        else:
            result = await asyncio.get_running_loop().run_in_executor(_THREADS, bound)
        return result if isinstance(result, str) else await result

    def _checked(self, arguments: Mapping[str, object]) -> dict[str, object]:
        checked = {}
        for name, parameter in self.parameters.items():
            if (value := arguments.get(name)) is not None:
                checked[name] = _as_kind(name, value, parameter.kind)
            elif parameter.required:
                raise Refusal(f"{name} is missing. {self.name} takes {', '.join(self.parameters)}.")
        return checked


def tool(function: Callable[..., str | Awaitable[str]], *, writes: bool = False) -> Tool:
    """A tool with the function's name, docstring and parameters.

    A parameter is a `str`, `int`, `bool` or `list[str]`, perhaps `| None`, and perhaps
    `Annotated[..., "what it means"]`. A plain function runs in a thread. The model reads the
    message of any Refusal. A turn's calls run at once, or in order if one of them `writes`.
    """
    hints = get_type_hints(function, include_extras=True)
    parameters = {}
    for name, declared in inspect.signature(function).parameters.items():
        kind, doc = (
            get_args(hints[name]) if get_origin(hints[name]) is Annotated else (hints[name], "")
        )
        parameters[name] = ToolParameter(
            without_none(kind), doc, declared.default is declared.empty
        )
    description = one_line(inspect.getdoc(function) or "")
    return Tool(function.__name__, description, parameters, function, writes)


def _as_kind(name: str, value: Any, kind: object) -> object:
    """Forgives what models often do: a number in quotes, or one string for a list."""
    if kind is int and len(digits := str(value).removesuffix(".0")) < 12 and digits.isdecimal():
        return int(digits)
    if kind == list[str]:
        items = value if isinstance(value, list) else [value]
        if all(isinstance(item, str) for item in items):
            return items
    if type(value) is kind:
        return value
    raise Refusal(f"{name} must be of type {schema_of(kind)['type']}.")


def describe(call: ToolCall) -> str:
    """The call as progress shows it: its name and its first argument, on one line."""
    subject = next(
        (value for value in call.arguments.values() if isinstance(value, str | list)), ""
    )
    text = " ".join(map(str, subject)) if isinstance(subject, list) else subject
    return shorten(f"{call.name} {text}", 100)


async def answer_calls(
    tools: Mapping[str, Tool], calls: Sequence[ToolCall], results: dict[str, str]
) -> None:
    """Put each call's output in `results` as it comes, so that a timeout keeps the finished."""

    async def answer(call: ToolCall) -> None:
        output = await _output(tools, call)
        results[call.id] = await asyncio.to_thread(truncate, output, limits.TOOL_OUTPUT_CHARS)

    if any(tools[call.name].writes for call in calls if call.name in tools):
        for call in calls:
            await answer(call)
    else:
        await asyncio.gather(*map(answer, calls))


async def _output(tools: Mapping[str, Tool], call: ToolCall) -> str:
    if call.name not in tools:
        return f"Error: unknown tool {call.name}. The tools are: {', '.join(tools) or 'none'}."
    if call.malformed:
        return f"Error: the arguments are not valid JSON ({call.malformed}). Call again."
    try:
        return await tools[call.name].call(call.arguments) or "(no output)"
    except Refusal as refusal:
        return f"Error: {refusal}"
    except Exception:
        _log.exception("The tool %s failed", call.name)
        return f"Error: {call.name} failed unexpectedly. Try another way."


def truncate(output: str, limit: int) -> str:
    """At most `limit` characters. Masking comes first, since half a token has no known shape."""
    if len(output) <= limit:
        return output
    notice = f"\n[Truncated from {len(output):,} characters. Ask for less at a time.]"
    return mask(output)[: max(limit - len(notice), 0)] + notice
