"""`pi.explore`: rank, then rerank and answer where a model is named.

The path without a model is timed, so it imports nothing that only a model needs.
"""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pi_lsp import agent, explore as engine, index, limits, providers
from pi_lsp.commands import Context, Effect, Result, Row, Shell, arg, command
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.explore import Hit, Intent, Place, Ranking, answer
from pi_lsp.explore.answer.citations import Citation
from pi_lsp.explore.commands.scope import LIBRARY_HELP, Scope
from pi_lsp.explore.places.render import as_markdown, as_rows
from pi_lsp.system import state_dir
from pi_lsp.text import RelPath, shorten
from pi_lsp.usage import Usage

BUDGETS = {"quick": (40, 300), "medium": (80, 300), "thorough": (160, 600)}
"""Tool calls and seconds."""

CANDIDATES = 30
"""How many places the reranker and the model choose from."""

_SCREEN_TOKENS = 400
"""Few enough that the best place has not scrolled away when the list ends."""
_NO_MATCH = "No file matches."


@dataclass(frozen=True)
class ExploreArgs:
    query: str = arg(
        "A question, a name, or a pasted error, trace or bug report. The CLI also reads stdin.",
        stdin_unless=(),
        minimum=1,
        maximum=limits.PASTE_CHARS,
    )
    directory: str | None = arg(
        "Rank only the files in this folder.", None, path=True, rooted_by="library"
    )
    thoroughness: Literal["quick", "medium", "thorough"] = arg(
        "The model's budget: 40, 80 or 160 tool calls.", "medium"
    )
    files: tuple[str, ...] = arg(
        "Files to start from. Their neighbours rank higher, and the model reads them first.",
        (),
        path=True,
        rooted_by="library",
    )
    library: str | None = arg(LIBRARY_HELP, None, maximum=limits.NAME_CHARS)
    limit: int = arg("The most places, and files, to list.", 15, minimum=1)
    max_tokens: int = arg(
        "The budget for all the excerpts together. A shell's list takes 400.", 1_200, minimum=0
    )
    follow_up: bool = arg("Continue the last conversation that a model answered.", False)
    answer: bool = arg("Go on to an answer, if a model is named.", True)
    rerank: bool = arg("Ask the reranker, if one is on.", True)
    max_tool_calls: int | None = arg("Overrides the model's budget of calls.", None, minimum=0)
    timeout_ms: int | None = arg(
        "Overrides the model's time limit, in milliseconds.", None, minimum=1, maximum=86_400_000
    )


@dataclass(frozen=True)
class SearchedIndex:
    files: int
    complete: bool


@dataclass(frozen=True, kw_only=True)
class Exploration(Result):
    query: str
    intent: Intent
    entities: list[str]
    places: Sequence[Place] = ()
    files: list[Hit]
    folder: str | None = None
    answer: str | None = None
    citations: Sequence[Citation] = ()
    cited: Sequence[Place] = ()
    index: SearchedIndex
    usage: Usage | None = None


@dataclass(frozen=True)
class _LocalSearch:
    """Where a question was asked, and what the index alone says."""

    scope: Scope
    directory: str
    seeds: list[RelPath]
    view: "index.View"
    ranking: Ranking


def _report(result: Exploration) -> str:
    parts = [as_markdown(result.places, result.folder) or _NO_MATCH, *_spending(result)]
    if result.answer:
        parts = [f"# {shorten(result.query, 200)}", result.answer, "---", *parts]
    return "\n\n".join(parts)


def _screen(result: Exploration) -> list[str | Row]:
    rows: list[str | Row] = [*as_rows(result.places, result.folder)] or [_NO_MATCH]
    paragraphs = [result.answer, *_spending(result)] if result.answer else _spending(result)
    return [*rows, *(f"\n{paragraph}" for paragraph in paragraphs)]


def _spending(result: Exploration) -> list[str]:
    return [f"Usage: {result.usage}"] if result.usage and result.usage.turns else []


def _sends_question(settings: Settings, args: ExploreArgs) -> bool:
    embedder = settings.code_embed_model or "local"
    is_served = embedder.lower() != "local" and not Path(embedder).is_absolute()
    may_rerank = args.rerank and (settings.cheap_model or settings.rerank_model)
    return bool(is_served or may_rerank or (args.answer and settings.cheap_model))


@command(
    "pi.explore",
    effect=Effect.READ,
    render=_report,
    report=True,
    shell=Shell(_screen, {"maxTokens": _SCREEN_TOKENS}),
    mcp=True,
    brief=(
        "Find code, ranked, with excerpts. query: a question, a name, a pasted error, trace or bug"
        ' report, "who uses X", "subclasses of X" or "what breaks if I change X".'
        " library: search that installed package."
    ),
    advice="Call explore before you grep or list files: it returns the definitions themselves.",
    online=True,
    sends=_sends_question,
    examples=(
        'pi-lsp explore "where is the session cookie signed"',
        'pi-lsp explore "who uses parse_header" --directory src --no-answer',
        'pi-lsp explore "where are redirects followed" --library httpx',
        'pi-lsp explore "how does retry work" --thoroughness quick --files src/client.py',
        'pi-lsp explore "and does it expire?" --follow-up',
    ),
)
async def explore(ctx: Context, args: ExploreArgs) -> Exploration:
    """Find where and how this repository does something, unsaved text included.

    Ranks the definitions for a question, each with its code and the line to jump to. With a model
    named, it goes on to an answer whose citations are checked.
    """
    started, follows, query = time.monotonic(), None, args.query
    if ctx.caller.is_typing:
        args = replace(args, answer=False, rerank=False)
    if args.follow_up:
        follows = await asyncio.to_thread(lambda: agent.last_thread(ctx.project.root, "explore"))
        args = replace(args, library=args.library or follows.state["library"])
        query = f"{args.query} {follows.questions[0]}"  # which says what "it" is
    if not ctx.app.lasting:  # git lists the files while numpy loads
        listing = asyncio.to_thread(lambda: ctx.snapshot.listing)
        await asyncio.gather(listing, asyncio.to_thread(_load_engine))
    settings = ctx.settings
    reranker = settings.rerank_model or settings.rerank_url or settings.rerank_key
    named = settings.cheap_model or reranker
    limit = max(args.limit, CANDIDATES) if named else args.limit
    search = await asyncio.to_thread(_search, ctx, args, query, limit)
    scope, view, ranking = search.scope, search.view, search.ranking
    if named and args.rerank:
        ranking = await _reranked(ctx, view, query, ranking)
        ranking = ranking if view.complete else ranking.unsure()
    result = Exploration(
        query=args.query,
        intent=ranking.intent,
        entities=ranking.entities,
        places=await asyncio.to_thread(_shown, ctx, args, scope, ranking),
        folder=scope.folder,
        files=ranking.hits[: args.limit],
        index=SearchedIndex(view.files, view.complete),
        usage=ctx.meter.spent(),
        warnings=[*scope.warnings, *view.warnings, *ranking.warnings],
    )
    # Without a model, only someone who follows up or sets a budget was expecting an answer.
    if args.answer and (settings.cheap_model or args.max_tool_calls or args.timeout_ms or follows):
        try:
            search = replace(search, ranking=ranking)
            result = await _answered(ctx, args, search, result, follows, started)
        except Refusal as refusal:
            result = replace(result, warnings=[*result.warnings, f"There is no answer. {refusal}"])
        result = replace(result, usage=ctx.meter.spent())
    return result


def _load_engine() -> object:
    """Naming these imports them."""
    return engine.search_code, engine.with_code, index.Index


def _search(ctx: Context, args: ExploreArgs, query: str, limit: int) -> _LocalSearch:
    scope = Scope.of(ctx, args.library)
    directory, seeds = scope.directory(args.directory), scope.seeds(args.files)
    view = scope.index.view(scope.snapshot)
    similarity = engine.similarity_for(ctx) if ctx.settings.code_embed_model else None
    ranking = engine.search_code(
        view,
        scope.snapshot,
        query,
        directory=directory,
        files=seeds,
        limit=limit,
        similarity=similarity,
    )
    scope.index.release_pages()  # in a very large repository, a search touches hundreds of MB
    if similarity and not args.library:
        similarity.embed_the_rest(view)
    more = similarity.warnings if similarity else _hint(ctx, view, ranking)
    ranking = replace(ranking, warnings=[*ranking.warnings, *more])
    return _LocalSearch(scope, directory, seeds, view, ranking)


def hint_marker() -> Path:
    """It exists once the user has been told of `pi-lsp setup embeddings`."""
    return state_dir() / "embeddings-hint"


def _hint(ctx: Context, view: "index.View", ranking: Ranking) -> list[str]:
    is_sure = ranking.lists_uses or any(place.tier == "high" for place in ranking.places[:1])
    if is_sure or not view.complete or ctx.caller.is_typing or ctx.settings.code_embed_model:
        return []
    try:
        hint_marker().parent.mkdir(0o700, parents=True, exist_ok=True)
        hint_marker().touch(exist_ok=False)
    except OSError:
        return []
    return [
        "No hit is sure by its words alone. To match meaning too, with a small model on this"
        " machine, run `pi-lsp setup embeddings`. This is said only once."
    ]


def _shown(ctx: Context, args: ExploreArgs, scope: Scope, ranking: Ranking) -> list[Place]:
    return engine.with_code(
        ranking.places[: args.limit],
        scope.snapshot,
        ranking.terms,
        args.max_tokens,
        hide=engine.masker_for(ctx),
        line_only=ranking.lists_uses,
    )


async def _reranked(ctx: Context, view: "index.View", query: str, ranking: Ranking) -> Ranking:
    rerank, reranker_for = await asyncio.to_thread(
        lambda: (answer.rerank_places, providers.reranker_for)
    )
    try:
        if (reranker := reranker_for(ctx.settings)) is None:
            return ranking
        ctx.caller.progress("Reranking")
        return await rerank(reranker, view, query, ranking, CANDIDATES, ctx.meter)
    except Refusal as refusal:
        warning = f"The reranker failed, so the order is the index's own. {refusal}"
        return replace(ranking, warnings=[*ranking.warnings, warning])


async def _answered(
    ctx: Context,
    args: ExploreArgs,
    search: _LocalSearch,
    ranked: Exploration,
    follows: "agent.Thread | None",
    started: float,
) -> Exploration:
    answer_question = await asyncio.to_thread(lambda: answer.answer_question)
    chat = providers.chat_for(ctx.settings)
    ctx.caller.preview(ranked)
    calls, seconds = BUDGETS[args.thoroughness]
    budget = agent.Budget.for_command(
        calls if args.max_tool_calls is None else args.max_tool_calls,
        seconds,
        args.timeout_ms,
        time.monotonic() - started if ctx.caller.is_model else None,
    )
    places, lists_uses = search.ranking.places, search.ranking.lists_uses
    inquiry = answer.Inquiry(
        args.query, args.thoroughness, search.directory, search.seeds, places, lists_uses
    )
    reply = await answer_question(
        ctx, chat, search.scope, inquiry, budget, library=args.library, follows=follows
    )
    return replace(
        ranked,
        answer=reply.text,
        citations=reply.citations,
        cited=reply.cited,
        warnings=[*ranked.warnings, *reply.warnings],
    )
