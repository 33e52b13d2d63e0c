"""What an embedder reads of a passage, and the signals that its cosines give."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.explore.ranking.model import Measurements, Scores
from pi_lsp.explore.ranking.sources import Sources
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index import PassageKind, View
from pi_lsp.search import Array
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

COMPARED = 48
"""How many of the best passages are compared with the query."""

_FROM_ONE_FILE = 8
_LEAST_SPREAD = 0.05
_UNCOMPARED = -0.5
_BODY_CHARS = 6_000
_BODY_WORDS = 100
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d{3}\b|[^\W\d_A-Za-z]+")
_KEYWORDS = frozenset(
    [
        "and",
        "async",
        "await",
        "break",
        "case",
        "class",
        "const",
        "continue",
        "def",
        "do",
        "elif",
        "else",
        "end",
        "err",
        "false",
        "fn",
        "for",
        "func",
        "function",
        "if",
        "in",
        "int",
        "is",
        "let",
        "local",
        "mut",
        "new",
        "nil",
        "none",
        "not",
        "null",
        "of",
        "or",
        "private",
        "pub",
        "public",
        "return",
        "self",
        "static",
        "struct",
        "the",
        "then",
        "this",
        "to",
        "true",
        "var",
        "void",
        "while",
    ]
)


class Similarity(Protocol):
    hide: Callable[[str], str] | None
    """Masks a file for a model elsewhere. It comes first: a token in pieces has no known shape."""

    def cosines(self, query: str, texts: Sequence[str], paths: Sequence[RelPath]) -> Array:
        """One for each text, or NaN where there is no vector yet."""


def embedding_texts(view: View, snapshot: Snapshot, doc: int) -> Iterator[tuple[int, str]]:
    """The first line and the text of each passage that is worth embedding ahead of a query."""
    if role_of(view.paths[doc]) is Role.CODE:
        sources = Sources(view, snapshot)
        records = view.passages.records(view.passages.of(np.array([doc])))
        for record in records[records["kind"] != PassageKind.WINDOW]:
            yield int(record["first"]), text_to_embed(sources, doc, record)


def text_to_embed(sources: Sources, doc: int, record: np.void) -> str:
    """Its name, the end of its path, its comment and its body's distinct words, as plain words."""
    _, last, position, line = record.item()[:4]
    symbol = sources.outline(doc).symbols[position] if position >= 0 else None
    path = " ".join(sources.view.paths[doc].rpartition(".")[0].split("/")[-2:])
    heading = f"{_spelled_out(symbol.qualified) if symbol else ''} in {_spelled_out(path)}"
    body = _distinct_words("\n".join(sources.lines(doc, line, last))[:_BODY_CHARS])
    return f"{heading}. {symbol.comment if symbol else ''} {body}"


def can_help(parsed: ParsedQuery) -> bool:
    """A name or a program's output is found by its very words."""
    return not (parsed.is_only_a_name or parsed.is_output)


def with_cosines(measured: Measurements, cosines: Array) -> Measurements:
    """Cosines count by their distance from their mean, which differs from model to model."""
    known = ~np.isnan(cosines)
    spread = max(float(cosines[known].std()), _LEAST_SPREAD)
    closeness = np.where(known, (cosines - cosines[known].mean()) / spread, _UNCOMPARED)
    starts = np.searchsorted(measured.owners, np.arange(measured.owners[-1] + 1))
    return measured._replace(
        files=measured.files.extended({"best_meaning": np.maximum.reduceat(closeness, starts)}),
        passages=measured.passages.extended({"meaning": closeness}),
    )


def compared_passages(measured: Measurements, scores: Scores) -> Array:
    """The best by words alone, best first, without letting one file take them all."""
    order = np.argsort(-scores.passages, kind="stable")
    taken = dict.fromkeys(measured.owners.tolist(), 0)
    chosen = []
    for passage, file in zip(order.tolist(), measured.owners[order].tolist(), strict=True):
        taken[file] += 1
        if taken[file] <= _FROM_ONE_FILE:
            chosen.append(passage)
    return np.array(chosen[:COMPARED])


def cosines_of(
    similarity: Similarity, sources: Sources, candidates: Candidates, compared: Array
) -> Array:
    """For each passage; NaN for those that were not compared."""
    passages, files = candidates.passages, candidates.passages.files[compared].tolist()
    docs = candidates.files.docs[files].tolist()
    if similarity.hide:
        sources = Sources(sources.view, sources.snapshot, similarity.hide)
    texts = [
        text_to_embed(sources, *it) for it in zip(docs, passages.records[compared], strict=True)
    ]
    paths = [candidates.files.paths[file] for file in files]
    cosines = np.full(len(passages), np.nan)
    cosines[compared] = similarity.cosines(candidates.parsed.title, texts, paths)
    return cosines


def _spelled_out(name: str) -> str:
    return " ".join(_PART.findall(name)).lower()


@lru_cache(maxsize=512)
def _distinct_words(code: str) -> str:
    distinct = dict.fromkeys(_spelled_out(code).split())
    return " ".join(
        [word for word in distinct if len(word) > 1 and word not in _KEYWORDS][:_BODY_WORDS]
    )
