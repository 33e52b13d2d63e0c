"""The way in: from a question or a paste to ranked places and files."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np

from pi_lsp import packages
from pi_lsp.explore import usages
from pi_lsp.explore.hits import Hit, Ranking
from pi_lsp.explore.query.parse import ParsedQuery, parse_query
from pi_lsp.explore.query.terms import QueryTerms
from pi_lsp.explore.ranking.exact import with_definition_first
from pi_lsp.explore.ranking.gather import MOST_HITS, Search
from pi_lsp.explore.ranking.meaning import Similarity
from pi_lsp.explore.ranking.pointers import IN_TRACE
from pi_lsp.explore.ranking.ranker import rank
from pi_lsp.index import View
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

EXCERPT_TERMS = 20


def search_code(
    view: View,
    snapshot: Snapshot,
    query: str,
    *,
    directory: str = "",
    files: Sequence[RelPath] = (),
    limit: int = 15,
    similarity: Similarity | None = None,
) -> Ranking:
    """The best `limit` places and files in `directory`. `files` are seeds, whose neighbours rise.

    By words alone, the result depends only on the files' text, and equals are in path order.
    """
    parsed = parse_query(query)
    ranking = _usages(view, snapshot, query, parsed, directory, files, limit)
    if ranking is None:
        searched = parse_query(parsed.subject) if parsed.subject else parsed
        search = Search.of(searched, view, directory, files, limit)
        hits, places = rank(view, snapshot, search, similarity)
        hits, places = with_definition_first(view, query, search, hits, places)
        warnings = _warnings(view, search, hits, limit)
        terms = _weightiest(search.lookup.terms)
        ranking = Ranking(parsed.intent, searched.entities, hits, warnings, places, terms)
    return ranking if view.complete else ranking.unsure()


def _usages(
    view: View,
    snapshot: Snapshot,
    query: str,
    parsed: ParsedQuery,
    directory: str,
    seeds: Sequence[RelPath],
    limit: int,
) -> Ranking | None:
    def best_file(description: str) -> list[Hit]:
        return rank(view, snapshot, Search.of(parse_query(description), view, "", seeds, 1))[0]

    if parsed.is_paste or parsed.is_output or not (asked := usages.usage_question(query, parsed)):
        return None
    return usages.answer_usages(
        view, snapshot, asked, parsed, best_file, directory=directory, seeds=seeds, limit=limit
    )


def _warnings(view: View, search: Search, hits: list[Hit], limit: int) -> list[str]:
    """A partial index cannot tell that something is missing."""
    terms = search.lookup.terms
    warnings = _foreign_frame(search.parsed, hits)
    if terms.unmatched and view.complete:
        warnings.append(f"No file has {', '.join(terms.unmatched)}.")
    elif not hits and view.complete:
        warnings.append(f"Nothing in {search.directory or 'the workspace'} matches the question.")
    if limit > len(hits) == MOST_HITS:
        warnings.append(f"Only the best {MOST_HITS} files are listed. Narrow the question.")
    return warnings


def _weightiest(terms: QueryTerms) -> dict[str, float]:
    weights = terms.passage_weights
    rows = np.argsort(-weights, kind="stable")[:EXCERPT_TERMS].tolist()
    return {terms.all[row].text: float(weights[row]) for row in rows if weights[row]}


def _foreign_frame(parsed: ParsedQuery, hits: list[Hit]) -> list[str]:
    """Says so if a trace ends in an installed package that is not this repository."""
    for frame in parsed.frames[:1]:
        if package := packages.package_of_path(frame.path):
            name, path = package
            traced = (hit.path for hit in hits if IN_TRACE in hit.why)
            if PurePosixPath(path).stem not in (PurePosixPath(own).stem for own in traced):
                return [
                    f"The trace ends at {path}:{frame.line}, in the installed package {name}."
                    " Explore that package to search there (`library`)."
                ]
    return []
