"""Terms, postings and BM25F, for code and wiki alike. Knows no file, language or ranking signal."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.search.corpus import Corpus, Layer, Postings, Weight, bm25f, idf
    from pi_lsp.search.strings import Dictionary as Dictionary, Strings as Strings
    from pi_lsp.search.table import (
        WINDOWS,
        Array,
        Mask,
        Table,
        best_of as best_of,
        count_lines,
        invert,
        invert_exact,
        locate as locate,
        merge,
        run_starts as run_starts,
        spans as spans,
        window_height,
    )
    from pi_lsp.search.tokens import (
        STEMMER_VERSION as STEMMER_VERSION,
        common_start as common_start,
        forget_words as forget_words,
        identifier,
        key_of as key_of,
        term_keys as term_keys,
        terms,
        words,
    )
    from pi_lsp.search.vectors import (
        VectorCache as VectorCache,
        content_key as content_key,
        fuse as fuse,
        unit as unit,
    )
else:
    __getattr__ = lazy.exports(__name__)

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
