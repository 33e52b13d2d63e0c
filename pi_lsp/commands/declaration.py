"""Declaring a command, running it, and telling how it failed."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Generic, TypeVar, get_type_hints

from pi_lsp.app import privacy
from pi_lsp.commands.arguments import parameters
from pi_lsp.commands.context import Context, Result
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal

logger = logging.getLogger(__name__)

A = TypeVar("A")
R = TypeVar("R", bound=Result)


class Effect(Enum):
    """What a command may write. Notes are plans, todos, wiki pages and pi-lsp's own state."""

    READ = auto()
    NOTES = auto()
    SOURCE = auto()


@dataclass(frozen=True)
class Row:
    """One entry of a numbered list of locations. A terminal fits it to its width."""

    rank: int
    path: str
    line: int
    label: str
    note: str
    code: str
    is_excerpt: bool = True
    """Whether long lines of `code` may be cut."""


@dataclass(frozen=True)
class Shell(Generic[R]):
    """How a result is printed for a person, where its Markdown would not do."""

    parts: Callable[[R], Sequence[str | Row]]
    defaults: Mapping[str, object] = field(default_factory=dict)
    """Arguments that suit a screen, for those that the user leaves out."""


@dataclass(frozen=True)
class Command(Generic[A, R]):
    name: str
    handler: Callable[[Context, A], Awaitable[R]]
    args: type[A]
    result: type[R]
    doc: str
    effect: Effect
    render: Callable[[R], str]
    summary: Callable[[R], str]
    report: bool
    shell: Shell[R] | None
    mcp: bool
    brief: str
    advice: str
    online: bool
    sends: Callable[[Settings, A], bool] | None
    examples: tuple[str, ...]
    failed: Callable[[R], bool] | None
    opens: Callable[[R], str | None] | None
    formats: Mapping[str, Callable[[R], str]]

    @property
    def words(self) -> list[str]:
        return self.name.split(".")[1:]

    async def run(self, ctx: Context, args: A) -> R:
        if self.online and not ctx.caller.is_typing:
            await self._check_texts(ctx, args)
        result = await self.handler(ctx, args)
        return replace(result, warnings=[*ctx.app.settings_problems, *result.warnings])

    async def _check_texts(self, ctx: Context, args: A) -> None:
        """Refuse to send what a client took from a secret or ignored file."""
        if self.sends and not self.sends(ctx.settings, args):
            return
        is_stored = self.effect is not Effect.READ
        names = (it.name for it in parameters(self.args) if not it.about.path)
        given = (getattr(args, name) for name in names if is_stored or name == "query")
        if texts := [value for value in given if isinstance(value, str) and value]:
            of_a_package = bool(getattr(args, "library", None))
            await asyncio.to_thread(
                privacy.check, ctx.app.buffers, ctx.snapshot, texts, of_a_package=of_a_package
            )

    def to_markdown(self, result: R) -> str:
        """The rendered result, followed by its warnings."""
        warnings = "".join(f"\n\n> Warning: {warning}" for warning in result.warnings)
        return (self.render(result).rstrip("\n") + warnings).lstrip("\n") + "\n"


AnyCommand = Command[Any, Any]


def command(
    name: str,
    *,
    effect: Effect,
    render: Callable[[R], str],
    examples: tuple[str, ...],
    summary: Callable[[R], str] | None = None,
    report: bool = False,
    shell: Shell[R] | None = None,
    mcp: bool = False,
    brief: str = "",
    advice: str = "",
    online: bool = False,
    sends: Callable[[Settings, A], bool] | None = None,
    failed: Callable[[R], bool] | None = None,
    opens: Callable[[R], str | None] | None = None,
    formats: Mapping[str, Callable[[R], str]] | None = None,
) -> Callable[[Callable[[Context, A], Awaitable[R]]], Command[A, R]]:
    """Declare `async def handler(ctx, args) -> result`, whose docstring is the help.

    `render` gives compact Markdown that also reads well as plain text, without the warnings.
    With `report` it is worth a window of its own; otherwise an editor shows its first line, or
    `summary` where that line would not do.
    `examples` are shell lines. `online` says that it may use the network, and `sends` whether this
    call may; by default it does. `failed` makes the CLI exit 1, and `formats` are renderings for
    `--format`. `opens` names a file that an editor shows in place of the report.

    `mcp` offers the command to agents. For them, `brief` replaces the help of the command and of
    its arguments, and `advice` says in the server's instructions when to choose it.
    """

    def declare(handler: Callable[[Context, A], Awaitable[R]]) -> Command[A, R]:
        hints = get_type_hints(handler)
        return Command(
            name=name,
            handler=handler,
            args=hints["args"],
            result=hints["return"],
            doc=inspect.getdoc(handler) or "",
            effect=effect,
            render=render,
            summary=summary or render,
            report=report,
            shell=shell,
            mcp=mcp,
            brief=brief,
            advice=advice,
            online=online,
            sends=sends,
            examples=examples,
            failed=failed,
            opens=opens,
            formats=formats or {},
        )

    return declare


def explain(error: Exception) -> str:
    """What every front end tells the user of a failure. Anything but a refusal is logged too."""
    if isinstance(error, Refusal):
        return str(error)
    logger.error("A request failed", exc_info=error)
    if isinstance(error, OSError):
        return system_failure(error)
    if isinstance(error, ImportError):
        return f"{error}. If pi-lsp was just upgraded, restart it; otherwise install it again."
    return f"This is a bug, and the server's log has its trace: {error!r}"


def system_failure(error: OSError) -> str:
    where = f" ({error.filename})" if error.filename else ""
    return f"{error.strerror or error}{where}. Mend that, and try again."
