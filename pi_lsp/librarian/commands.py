"""`pi.librarian`."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

import pi_lsp.librarian
from pi_lsp import agent, limits
from pi_lsp.commands import Context, Effect, Result, arg, command
from pi_lsp.errors import Refusal
from pi_lsp.librarian.records import Focus, Pin, Question, Source
from pi_lsp.text import shorten
from pi_lsp.usage import Usage

_SECONDS = 240
_UNCITED = 8


@dataclass(frozen=True)
class LibrarianArgs:
    query: str = arg("What you want to know.", minimum=1, maximum=limits.QUERY_CHARS)
    library: str | None = arg(
        "The library that it is about: a name, `name@version` or a Context7 id.", None, maximum=500
    )
    focus: Focus | None = arg("What kind of material to look for.", None)
    path: str | None = arg(
        "A file or folder whose nearest manifest pins the version. Default: the root.",
        None,
        path=True,
    )
    max_tool_calls: int = arg("The model's budget of calls.", 60, minimum=0)
    timeout_ms: int = arg(
        "The time limit, in milliseconds.", _SECONDS * 1000, minimum=1, maximum=86_400_000
    )
    follow_up: bool = arg("Continue the last conversation that a model answered.", False)


@dataclass(frozen=True, kw_only=True)
class LibrarianResult(Result):
    query: str
    answer: str
    quoted: bool
    sources: Sequence[Source]
    pin: Pin | None
    search_cost: float
    usage: Usage | None


def _render(result: LibrarianResult) -> str:
    notes = []
    if uncited := [f"- {source.link()}" for source in result.sources if not source.cited]:
        if len(uncited) > _UNCITED:
            uncited[_UNCITED:] = [f"- and {len(uncited) - _UNCITED} more"]
        notes.append("\n".join(["Also returned:", *uncited]))
    if result.pin and result.pin.path:
        notes.append(f"Version: {result.pin}, from `{result.pin.path}`")
    if result.usage:
        notes.append(f"Usage: {result.usage}")
    elif result.search_cost:
        notes.append(f"Exa's cost: ${result.search_cost:.4f}")
    title = f"# {shorten(result.query, 200)}"
    return "\n\n".join([title, result.answer, *(["---", *notes] if notes else [])])


@command(
    "pi.librarian",
    effect=Effect.READ,
    render=_render,
    report=True,
    mcp=True,
    advice="Ask librarian about a dependency: it answers for the version that this project has.",
    online=True,
    examples=(
        'pi-lsp librarian "how do I set a timeout" --library httpx',
        'pi-lsp librarian "what broke in routing" --library next@15 --focus changelog',
        'pi-lsp librarian "how do I test a hook" --library react --path packages/web',
        'pi-lsp librarian "and for one request only" --follow-up',
    ),
)
async def librarian(ctx: Context, args: LibrarianArgs) -> LibrarianResult:
    """Research a question in installed packages, documentation, the web and the wiki.

    Asks about the version that the workspace pins, and lists only sources that were really
    returned. Without a model, it quotes the best passages.
    """
    started, root = time.monotonic(), ctx.project.root

    def prepare() -> tuple[Question, "agent.Thread | None", "agent.Budget"]:
        near = _near(ctx, args.path) if args.path else None
        timeout_ms = None if args.timeout_ms == _SECONDS * 1000 else args.timeout_ms
        waited = time.monotonic() - started if ctx.caller.is_model else None
        return (
            Question(args.query, args.library, args.focus, near),
            agent.last_thread(root, "librarian") if args.follow_up else None,
            agent.Budget.for_command(args.max_tool_calls, _SECONDS, timeout_ms, waited),
        )

    research = await asyncio.to_thread(lambda: pi_lsp.librarian.research_question)
    question, follows, budget = await asyncio.to_thread(prepare)
    result = await research(ctx, question, budget, show_draft=ctx.caller.draft, follows=follows)
    warnings = [*result.warnings]
    if result.thread:
        warnings += await asyncio.to_thread(agent.keep_thread, root, "librarian", result.thread)
    return LibrarianResult(
        query=args.query,
        answer=result.answer,
        quoted=result.quoted,
        sources=result.sources,
        pin=result.pin,
        search_cost=result.search_cost,
        usage=ctx.meter.total if ctx.meter.total.turns else None,
        warnings=warnings,
    )


def _near(ctx: Context, raw: str) -> str:
    """The path need not exist: a file that is yet to be written has a nearest manifest too."""
    try:
        return ctx.snapshot.confine(raw)
    except Refusal as refusal:
        raise Refusal(f"`path`: {refusal}") from refusal
