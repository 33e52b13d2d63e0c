"""A reranker's second opinion on the best hits."""

import asyncio
from collections.abc import Sequence

from pi_lsp.explore.hits import Hit
from pi_lsp.index import View
from pi_lsp.providers import Reranker, mask
from pi_lsp.usage import Meter

RERANKER_SHARE = 0.4  # it sees names and a description; the ranker has also read the bodies

_DOCUMENT_CHARS = 300
_DESCRIPTION_CHARS = 120
_EXPORTS = 8
_SYMBOLS = 6


async def rerank_hits(
    reranker: Reranker, view: View, query: str, hits: Sequence[Hit], top: int, meter: Meter
) -> list[Hit]:
    """`hits`, the first `top` in the order of their blended relevance, or a Refusal."""
    head, tail = hits[:top], hits[top:]
    if len(head) < 2:
        return list(hits)
    documents = await asyncio.to_thread(lambda: [_document(view, hit) for hit in head])
    scores = await reranker.scores(query, documents, meter)
    blended = [
        hit.with_relevance((1 - RERANKER_SHARE) * hit.relevance + RERANKER_SHARE * score)
        for hit, score in zip(head, scores, strict=True)
    ]
    blended.sort(key=lambda hit: -hit.relevance)
    floor = blended[-1].relevance
    return [*blended, *(hit.with_relevance(min(hit.relevance, floor)) for hit in tail)]


def _document(view: View, hit: Hit) -> str:
    """`path | description | exports | symbols`, with the symbols that matched first."""
    doc = view.doc(hit.path)
    assert doc is not None
    outline = view.outline(doc)
    symbols = list(dict.fromkeys([*hit.symbols, *(symbol.name for symbol in outline.symbols)]))
    start = f"{hit.path} | {mask(outline.description)[:_DESCRIPTION_CHARS]}"
    room = max(_DOCUMENT_CHARS - len(start) - 2 * len(" | "), 0)
    exports = mask(", ".join(outline.exports[:_EXPORTS]))[: room // 2]
    return f"{start} | {exports} | {mask(', '.join(symbols[:_SYMBOLS]))[: room - len(exports)]}"
