"""A search from end to end: keywords, then vectors and a reranker where they are set."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from pi_lsp import limits
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers import Reranker, keys_in, mask, reranker_for
from pi_lsp.search import fuse
from pi_lsp.text import RelPath, counted
from pi_lsp.usage import Meter
from pi_lsp.wiki.records import PageHit
from pi_lsp.wiki.search.keywords import KeywordMatches, KeywordView, parse_query
from pi_lsp.wiki.search.snippets import best_start, snippet_at
from pi_lsp.wiki.vault.pages import Vault
from pi_lsp.wiki.vault.titles import titles_of
from pi_lsp.wiki.wiki import Wiki

_CANDIDATES = 50  # from each ranking
_RERANKED = 20
_CONVINCING = 0.3  # a keyword score below it is a stray word or two, and yields ties to the vectors


@dataclass(frozen=True)
class SearchResults:
    pages: list[PageHit]
    folder: Path
    warnings: list[str]


@dataclass(frozen=True)
class _Ranking:
    vault: Vault
    scores: Mapping[RelPath, float]
    weights: Mapping[str, float]
    lines: Mapping[RelPath, int] = field(default_factory=dict)
    """Where to quote a page that holds none of the terms."""


async def search_wiki(
    wiki: Wiki,
    settings: Settings,
    meter: Meter,
    query: str,
    limit: int = 5,
    *,
    for_model: bool = False,
    progress: Callable[[str], None] = lambda message: None,
) -> SearchResults:
    """A stage that fails adds a warning. Snippets `for_model` are cut from masked text."""
    limits.check_length("The query", query, limits.QUERY_CHARS)
    view, matches = await asyncio.to_thread(_by_keywords, wiki, query, max(limit, _CANDIDATES))
    ranking = _Ranking(view.vault, matches.scores, matches.weights)
    folder, warnings = view.vault.layout.folder, list(view.warnings)
    if left_out := len(view.vault.left_out):
        warnings.append(f"The search left out {counted(left_out, 'page')}. pi.wiki.lint says why.")
    if settings.embed_model:
        try:
            ranking, more = await _with_vectors(wiki, ranking, query, settings, meter, progress)
            warnings += more
        except Refusal as refusal:
            warnings.append(f"The wiki was searched by keyword alone. {refusal}")
    try:
        if len(ranking.scores) > 1 and (reranker := reranker_for(settings)):
            count, secrets = max(limit, _RERANKED), keys_in(settings)
            hits = await asyncio.to_thread(_hits, ranking, count, secrets)
            return SearchResults(
                (await _reranked(reranker, query, hits, meter))[:limit], folder, warnings
            )
    except Refusal as refusal:
        warnings.append(f"The pages were not reranked. {refusal}")
    masked = keys_in(settings) if for_model else None
    return SearchResults(await asyncio.to_thread(_hits, ranking, limit, masked), folder, warnings)


def _by_keywords(wiki: Wiki, query: str, limit: int) -> tuple[KeywordView, KeywordMatches]:
    view = wiki.keywords.view(wiki.vault())
    return view, view.match(parse_query(query), limit)


async def _with_vectors(
    wiki: Wiki,
    ranking: _Ranking,
    query: str,
    settings: Settings,
    meter: Meter,
    progress: Callable[[str], None],
) -> tuple[_Ranking, list[str]]:
    index = await asyncio.to_thread(lambda: wiki.embeddings)
    lines, warnings = await index.nearest(ranking.vault, query, settings, meter, progress)
    near = list(islice(lines, max(_CANDIDATES, len(ranking.scores))))
    rankings = [list(ranking.scores), near]
    if max(ranking.scores.values(), default=0) < _CONVINCING:
        rankings.reverse()
    return replace(ranking, scores=fuse(rankings), lines=lines), warnings


async def _reranked(
    reranker: Reranker, query: str, hits: Sequence[PageHit], meter: Meter
) -> list[PageHit]:
    documents = [f"{hit.title} ({hit.path})\n{hit.snippet}" for hit in hits]
    scores = await reranker.scores(query, documents, meter)
    scored = (replace(hit, score=round(s, 4)) for hit, s in zip(hits, scores, strict=True))
    return sorted(scored, key=lambda hit: -hit.score)


def _hits(ranking: _Ranking, limit: int, secrets: Sequence[str] | None) -> list[PageHit]:
    hits = []
    for path, score in islice(ranking.scores.items(), limit):
        try:
            file = ranking.vault.read(path)
        except Refusal:
            continue  # deleted since it was ranked
        if secrets is not None:
            file = replace(file, text=mask(file.text, secrets))
        titles = titles_of(file)
        start = best_start(file.text, titles.content_start, ranking.weights)
        if start is None and path in ranking.lines:
            start = file.lines.span(min(ranking.lines[path], len(file.lines))).start
        line, snippet = snippet_at(file.text, titles.content_start if start is None else start)
        shown = ranking.vault.layout.shown(path)
        hits.append(PageHit(shown, titles.title, round(score, 4), snippet, line))
    return hits
