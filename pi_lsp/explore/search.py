"""The way in: from a question to ranked files."""

from collections.abc import Sequence

from pi_lsp.explore.hits import Ranking
from pi_lsp.explore.planner import plan_query
from pi_lsp.explore.query_terms import weigh
from pi_lsp.explore.ranker import Question, rank
from pi_lsp.explore.users import rank_users
from pi_lsp.index import View
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot


def search(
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
    asked = plan_query(plan.subject) if plan.subject else plan
    question = Question(asked, weigh(asked, view), directory, files, limit)
    hits = rank_users(view, snapshot, question, plan.asks_for) if plan.subject else []
    hits = hits or rank(view, snapshot, question)
    warnings = []
    if unmatched := question.terms.unmatched:
        warnings.append(f"Nothing matches: {', '.join(unmatched)}.")
    elif not hits:
        warnings.append(f"No file{f' in {directory}' * bool(directory)} matches the question.")
    return Ranking(plan.intent, asked.entities, hits, warnings)
