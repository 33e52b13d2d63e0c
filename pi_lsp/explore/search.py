"""The way in: from a question to ranked files."""

from collections.abc import Sequence

from pi_lsp.explore.hits import Hit, Ranking
from pi_lsp.explore.planner import plan_query
from pi_lsp.explore.ranker import MOST_HITS, Question, rank
from pi_lsp.explore.roles import Role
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
    plan = plan_query(query)
    hits: list[Hit] = []
    if plan.subject:
        from pi_lsp.explore.users import rank_users

        question = Question.of(plan_query(plan.subject), view, directory, files, limit)
        hits = rank_users(view, snapshot, question, tests=Role.TEST in plan.asks_for)
    else:
        question = Question.of(plan, view, directory, files, limit)
    hits = hits or rank(view, snapshot, question)
    return Ranking(plan.intent, question.plan.entities, hits, _warnings(question, hits, limit))


def _warnings(question: Question, hits: list[Hit], limit: int) -> list[str]:
    warnings = []
    if unmatched := question.terms.unmatched:
        warnings.append(f"No file has {', '.join(unmatched)}.")
    elif not hits:
        warnings.append(f"Nothing in {question.directory or 'the workspace'} matches the question.")
    if limit > len(hits) == MOST_HITS:
        warnings.append(f"Only the best {MOST_HITS} files are listed. Narrow the question.")
    return warnings
