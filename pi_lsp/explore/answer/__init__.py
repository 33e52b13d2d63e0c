"""What a named model adds to a ranking: a reranker's order, and an answer with citations."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.explore.answer.rerank import rerank_hits as rerank_hits
    from pi_lsp.explore.answer.run import (
        Question as Question,
        answer_question as answer_question,
        shown_to_model as shown_to_model,
    )
else:
    __getattr__ = lazy.exports(__name__)
