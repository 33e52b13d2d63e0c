"""A reranker's second opinion on the best places."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from pi_lsp.explore.hits import Hit, Place, Ranking
from pi_lsp.index import View
from pi_lsp.providers import Reranker
from pi_lsp.text import shorten
from pi_lsp.usage import Meter

RERANKER_SHARE = 0.4  # it sees signatures and comments; the ranker has also read the bodies

_PART_CHARS = 160
_QUERY_CHARS = 2_000

Ranked = TypeVar("Ranked", Hit, Place)


async def rerank_places(
    reranker: Reranker,
    view: View,
    query: str,
    ranking: Ranking,
    top: int,
    meter: Meter,
) -> Ranking:
    """`ranking` with the reranker's scores of its `top` places blended in, or a Refusal.

    A file takes the score of its best place. A list of uses has no order to improve.
    """
    head = ranking.places[:top]
    if len(head) < 2 or ranking.lists_uses:
        return ranking
    mask = reranker.model.endpoint.mask

    def texts() -> tuple[str, list[str]]:
        """Each part is masked before it is cut, since half a token has no known shape."""
        rows = (_describe(view, place) for place in head)
        documents = [" | ".join(shorten(mask(it), _PART_CHARS) for it in row if it) for row in rows]
        return mask(query)[:_QUERY_CHARS], documents

    scores = await reranker.scores(*await asyncio.to_thread(texts), meter)
    best: dict[str, float] = {}
    for place, score in zip(head, scores, strict=True):
        best[place.path] = max(score, best.get(place.path, 0.0))
    by_file = {n: best[hit.path] for n, hit in enumerate(ranking.hits) if hit.path in best}
    places = _blended(ranking.places, dict(enumerate(scores)))
    lines = {place.path: place.line for place in reversed(places)}
    hits = [replace(it, line=lines.get(it.path, it.line)) for it in _blended(ranking.hits, by_file)]
    return replace(ranking, places=places, hits=hits)


def _blended(ranked: Sequence[Ranked], scores: Mapping[int, float]) -> list[Ranked]:
    """Those with a score in their new order, and then the others, which stay below them."""
    scored: list[Ranked] = [
        it.with_relevance((1 - RERANKER_SHARE) * (it.relevance or 0) + RERANKER_SHARE * scores[n])
        for n, it in enumerate(ranked)
        if n in scores
    ]
    scored.sort(key=lambda it: -(it.relevance or 0))
    floor: float = min((it.relevance or 0 for it in scored), default=1.0)
    for n, it in enumerate(ranked):
        if n not in scores:
            scored.append(it.with_relevance(min(it.relevance or 0, floor)))
    return scored


def _describe(view: View, place: Place) -> list[str]:
    """The path, name, signature and comment, and the file's description. Nothing of the body."""
    doc = view.doc(place.path)
    if doc is None:
        return [place.path]
    outline = view.outline(doc)
    around = outline.around(place.line)
    if not around:
        return [place.path, outline.description]
    symbol = around[-1]
    has_value = symbol.kind in ("constant", "variable", "key", "property")
    signature = "" if has_value else symbol.signature
    return [place.path, symbol.qualified, signature, symbol.comment, outline.description]
