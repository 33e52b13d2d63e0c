"""What a named model adds to a ranking: a reranker's order, and an answer with citations."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.explore.answer.prompt import Inquiry as Inquiry
    from pi_lsp.explore.answer.rerank import rerank_places as rerank_places
    from pi_lsp.explore.answer.run import answer_question as answer_question
else:
    __getattr__ = lazy.exports(__name__)
