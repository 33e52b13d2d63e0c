"""The best of what the sources returned, quoted in place of a model's answer."""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from pi_lsp.librarian.records import Source, SourceKind
from pi_lsp.markdown import find_fences
from pi_lsp.providers import Passage
from pi_lsp.search import Corpus, Weight, bm25f, fuse, idf, invert
from pi_lsp.text import split_lines
from pi_lsp.wiki import best_start, parse_query

PASSAGES = 8
PASSAGE_CHARS = 1_200

_TITLE_WEIGHT = 2.0
_ORIGINS: dict[SourceKind, str] = {
    "installed": "the installed package",
    "wiki": "your wiki",
    "context7": "Context7",
    "web": "the web",
}


def quote_passages(query: str, returned: Sequence[tuple[SourceKind, Passage]]) -> str:
    """Sources, Findings and Summary, under a label that says that no model wrote them."""
    usable = list({it.text: (kind, it) for kind, it in returned if it.text}.values())
    if not usable:
        return "No model answered, and the sources returned no passages for this question."
    best, weights = _ranked(query, usable)
    listed = {Source(kind, it.title, it.url).link(): _ORIGINS[kind] for kind, it in best}
    quotes = (
        f"### {Source(kind, it.title, it.url).link()}\n\n{_quoted(_excerpt(it.text, weights))}"
        for kind, it in best
    )
    return "\n\n".join(
        [
            "**No model wrote this.** These are passages quoted from the sources, best first.",
            "## Sources",
            "\n".join(f"- {source}, from {origin}" for source, origin in listed.items()),
            "## Findings",
            *quotes,
            "## Summary",
            f"None was written. Of {len(usable)} passages found, {len(best)} are quoted above.",
        ]
    )


def scores_by_term(
    query: str, texts: Sequence[tuple[str, str]], title_weight: float
) -> dict[str, NDArray[np.floating]]:
    """For each term of `query`, the BM25 score of each title and body."""
    titles, bodies = ([text.encode() for text in column] for column in zip(*texts, strict=True))
    corpus = Corpus.of({"title": invert(titles), "body": invert(bodies)})
    weights = {"title": Weight(title_weight, 0.4), "body": Weight()}
    return {term: bm25f(corpus, term, weights) for term in parse_query(query).terms}


def _ranked(
    query: str, returned: Sequence[tuple[SourceKind, Passage]]
) -> tuple[list[tuple[SourceKind, Passage]], dict[str, float]]:
    """Each source's own order is fused with BM25, and the sources then take turns."""
    by_term = scores_by_term(query, [(it.title, it.text) for _, it in returned], _TITLE_WEIGHT)
    scores = sum(by_term.values(), np.zeros(len(returned)))
    queues = []
    for origin in _ORIGINS:
        if own := [n for n, (kind, _) in enumerate(returned) if kind == origin]:
            matching = sorted((n for n in own if scores[n]), key=lambda n: -scores[n])
            queues.append([*fuse([matching, own])])
    queues.sort(key=lambda queue: -scores[queue[0]])
    order = [n for n in chain.from_iterable(zip_longest(*queues)) if n is not None]
    weights = {term: idf(int(np.count_nonzero(it)), len(returned)) for term, it in by_term.items()}
    return [returned[n] for n in order[:PASSAGES]], weights


def _excerpt(text: str, weights: Mapping[str, float]) -> str:
    """The stretch that holds the telling terms. One that starts inside code reopens its fence."""
    if len(text) <= PASSAGE_CHARS:
        return text
    start = best_start(text, 0, weights) or 0
    start = 0 if start < PASSAGE_CHARS // 2 else start
    end = start + PASSAGE_CHARS
    if end < len(text):
        end = max(text.rfind("\n", end - PASSAGE_CHARS // 4, end), 0) or end
    lines = [text[start:end]]
    if start > 0:
        around = [it.fence for it in find_fences(text) if it.code.start <= start <= it.code.end]
        lines[:0] = [*(fence.marker + fence.info for fence in around[:1]), "…"]
    if end < len(text):
        lines.append("…")
    return "\n".join(lines)


def _quoted(text: str) -> str:
    """A block quote also ends whatever the text leaves open."""
    return "\n".join(f"> {line}".rstrip() for line in split_lines(text.strip()))
