"""The way in: from a question to ranked files."""

from collections.abc import Sequence

from pi_lsp.explore import usages
from pi_lsp.explore.hits import Hit, Ranking
from pi_lsp.explore.query.parse import parse_query
from pi_lsp.explore.ranking.places import place_at
from pi_lsp.explore.ranking.ranker import MOST_HITS, Search, rank
from pi_lsp.index import View
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot


def search_code(
    view: View,
    snapshot: Snapshot,
    query: str,
    *,
    directory: str = "",
    files: Sequence[RelPath] = (),
    limit: int = 15,
) -> Ranking:
    """The best `limit` files in `directory`. `files` are seeds, whose neighbours rise.

    The result depends on the files' text alone, and equal files are in path order.
    """
    parsed = parse_query(query)
    if asked := usages.usage_question(query, parsed):

        def best_file(description: str) -> list[Hit]:
            return rank(view, snapshot, Search.of(parse_query(description), view, "", files, 1))

        if ranking := usages.answer_usages(
            view, snapshot, asked, parsed, best_file, directory=directory, seeds=files, limit=limit
        ):
            return ranking
    searched = parse_query(parsed.subject) if parsed.subject else parsed
    question = Search.of(searched, view, directory, files, limit)
    hits = rank(view, snapshot, question)
    places = [
        place_at(view, snapshot, hit.path, hit.line).with_relevance(hit.relevance) for hit in hits
    ]
    warnings = _warnings(question, hits, limit)
    return Ranking(parsed.intent, question.parsed.entities, hits, warnings, places)


def _warnings(question: Search, hits: list[Hit], limit: int) -> list[str]:
    warnings = []
    if unmatched := question.terms.unmatched:
        warnings.append(f"No file has {', '.join(unmatched)}.")
    elif not hits:
        warnings.append(f"Nothing in {question.directory or 'the workspace'} matches the question.")
    if limit > len(hits) == MOST_HITS:
        warnings.append(f"Only the best {MOST_HITS} files are listed. Narrow the question.")
    return warnings
