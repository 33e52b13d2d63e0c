"""Finding pages: by keywords, then by embeddings and a reranker where they are set."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.wiki.search.embeddings import EmbeddingIndex as EmbeddingIndex
    from pi_lsp.wiki.search.keywords import KeywordIndex as KeywordIndex
    from pi_lsp.wiki.search.ranking import search_wiki as search_wiki
else:
    __getattr__ = lazy.exports(__name__)
