"""What an embedder reads of a passage, and the signals that its vectors give."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from pi_lsp.explore.query.vocabulary import KEYWORDS, STOP_WORDS
from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.explore.ranking.model import Measurements, Scores
from pi_lsp.explore.ranking.names import module_of
from pi_lsp.explore.ranking.sources import Masker, Sources
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index import View
from pi_lsp.search import Array
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

COMPARED = 48
"""How many of the best passages are compared with the query."""
TOKENS = 64
"""How much of a text the local model reads."""

_FROM_ONE_FILE = 8
_SHARED_TOPIC = 0.6
"""How much of the passages' mean vector is taken from the query's. It tells none of them apart."""
_LEAST_SPREAD = 0.05
_UNCOMPARED = -0.5

_BODY_CHARS = 6_000
_COMMENT_WORDS = 24
_PROSE_WORDS = 30
_TEXT_WORDS = 46
"""About what `TOKENS` hold."""
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d{3}\b|[^\W\d_A-Za-z]+")
_REMARK = re.compile(r"(?:^|\s)(?:/{2,3}!?|#|-{2,3}|/\*{1,2}|\*) +([^\W\d_].*)")
_SENTENCE = re.compile(r'"([^"\n ]* [^"\n ]* [^"\n]*)"')


class Similarity(Protocol):
    hide: Masker | None
    """Masks a file for a model elsewhere. It comes first: a token in pieces has no known shape."""

    def vectors(self, query: str, texts: Sequence[str], paths: Sequence[RelPath]) -> Array | None:
        """A row of length 1 for the query, then for each text. None if the model fails."""


def closeness(
    similarity: Similarity, sources: Sources, candidates: Candidates, scores: Scores
) -> Array | None:
    """How near each passage is to the query, in standard deviations, which suit any model.

    None where the words alone decide: for a name, a program's output, and a question that a
    test, a document or a setting answers best.
    """
    parsed, files, passages = candidates.parsed, candidates.files, candidates.passages
    is_code = np.array([role_of(path) is Role.CODE for path in files.paths])
    if parsed.is_only_a_name or parsed.is_output or not is_code[scores.files.argmax()]:
        return None
    order = np.argsort(-scores.passages, kind="stable")
    compared = _best_few(order[is_code[passages.files[order]]], passages.files)
    if similarity.hide:
        sources = Sources(sources.view, sources.snapshot, similarity.hide)
    docs = files.docs[passages.files[compared]].tolist()
    texts = [_text_of(sources, *it) for it in zip(docs, passages.records[compared], strict=True)]
    vectors = similarity.vectors(parsed.title, texts, [sources.view.paths[doc] for doc in docs])
    if vectors is None:
        return None
    products = vectors[1:] @ (vectors[0] - _SHARED_TOPIC * vectors[1:].mean(axis=0))
    values = np.full(len(passages), _UNCOMPARED)
    values[compared] = (products - products.mean()) / max(products.std(), _LEAST_SPREAD)
    return values


def with_closeness(measured: Measurements, values: Array) -> Measurements:
    starts = np.searchsorted(measured.owners, np.arange(measured.owners[-1] + 1))
    return measured._replace(
        files=measured.files.extended({"best_meaning": np.maximum.reduceat(values, starts)}),
        passages=measured.passages.extended({"meaning": values}),
    )


def embedding_texts(view: View, snapshot: Snapshot, doc: int) -> list[str]:
    """All that a query may want embedded of a file."""
    if role_of(view.paths[doc]) is not Role.CODE:
        return []
    sources, passages = Sources(view, snapshot), view.passages.of(np.array([doc]))
    return [_text_of(sources, doc, record) for record in view.passages.records(passages)]


def _best_few(order: Array, owners: Array) -> list[int]:
    """Without letting one file take them all."""
    taken: Counter[int] = Counter()
    chosen: list[int] = []
    for passage, file in zip(order.tolist(), owners[order].tolist(), strict=True):
        taken[file] += 1
        if taken[file] <= _FROM_ONE_FILE:
            chosen.append(passage)
        if len(chosen) == COMPARED:
            break
    return chosen


def _text_of(sources: Sources, doc: int, record: np.void) -> str:
    _, last, position, line = record.item()[:4]
    symbol = sources.symbol(doc, position)
    module = module_of(sources.view.paths[doc]).rpartition("/")[2]
    code = "\n".join(sources.lines(doc, line, last))[:_BODY_CHARS]
    name, comment = (symbol.qualified, symbol.comment) if symbol else (module, "")
    return _in_plain_words(name, module, comment, code)


@lru_cache(maxsize=512)
def _in_plain_words(name: str, module: str, comment: str, code: str) -> str:
    """The model knows English, not code: so the name, the prose, then the commonest other words."""
    heading = f"{' '.join(_parts(name))} in {' '.join(_parts(module))}."
    remarks = [it.removesuffix("*/") for it in _REMARK.findall(code) if it[:20] not in comment]
    inside = " ".join([*remarks, *_SENTENCE.findall(code)]).split()
    above = comment.split()[:_COMMENT_WORDS]
    prose = [*heading.split(), *above, *inside[: max(_PROSE_WORDS - len(above), 12)]]
    counts = Counter(_parts(code))
    for word in counts.keys() & {*_parts(" ".join(prose)), *KEYWORDS, *STOP_WORDS}:
        del counts[word]
    ranked = [word for word, _ in counts.most_common() if len(word) > 2]
    chosen = set(ranked[: max(_TEXT_WORDS - len(prose), 8)])
    return " ".join([*prose, *(word for word in counts if word in chosen)])


def _parts(text: str) -> list[str]:
    return " ".join(_PART.findall(text)).lower().split()
