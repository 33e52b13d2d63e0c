"""Terms, postings and BM25F, for code and wiki alike. Knows no file, language or ranking signal."""

from pi_lsp.search.corpus import Corpus, Layer, Postings, Weight, bm25f, idf
from pi_lsp.search.invert import WINDOWS, count_lines, invert, invert_exact, window_height
from pi_lsp.search.table import Array, Mask, Table, merge
from pi_lsp.search.tokens import identifier, terms, words

__all__ = [
    "WINDOWS",
    "Array",
    "Corpus",
    "Layer",
    "Mask",
    "Postings",
    "Table",
    "Weight",
    "bm25f",
    "count_lines",
    "identifier",
    "idf",
    "invert",
    "invert_exact",
    "merge",
    "terms",
    "window_height",
    "words",
]
