"""The files worth a closer look, and what the index knows of each."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.query.terms import QueryTerms
from pi_lsp.explore.ranking.names import Definition, Fit, NameMatcher, file_name, find_definition
from pi_lsp.explore.roles import FOLDER_CHARS, Role, role_of
from pi_lsp.index import Symbol, View
from pi_lsp.search import WINDOWS, Array, Weight, bm25f, window_height
from pi_lsp.text import RelPath

POOL = 300
"""How many of the best text matches have their role looked at."""
CANDIDATES = 60
UNWANTED_ROLE_FACTOR = 0.6

_PROSE_ROLES = (Role.DOCS, Role.HISTORY, Role.CONFIG)
_FIELDS = {
    "body": Weight(0.5, 0.6),
    "symbols": Weight(1.5, 0.5),
    "name": Weight(4.0, 0.3),
    "folders": Weight(1.5, 0.3),
}


def text_scores(view: View, query: QueryTerms) -> Array:
    """BM25F for every file."""
    scores = np.zeros(len(view), np.float32)
    for term in query.found:
        scores += term.emphasis * bm25f(view, term.text, _FIELDS)
    return scores


def best_of(scores: Array, docs: Array, count: int) -> Array:
    """The `count` of `docs` that score most, best first. Ties keep their order."""
    if len(docs) > count:
        docs = docs[scores[docs] >= np.partition(scores[docs], -count)[-count]]
    return docs[np.argsort(-scores[docs], kind="stable")[:count]]


def shortlist(
    view: View, parsed: ParsedQuery, scores: Array, scope: range, count: int
) -> list[int]:
    """The best text matches in `scope`, favouring code and the roles that the question names."""
    matching = np.flatnonzero(scores[scope.start : scope.stop]) + scope.start
    pool = best_of(scores, matching, max(POOL, count))
    wanted = (Role.CODE, *parsed.asks_for, *parsed.hints_at)
    unwanted = [role_of(view.paths[doc]) not in wanted for doc in pool.tolist()]
    favoured = scores[pool] * np.where(unwanted, UNWANTED_ROLE_FACTOR, 1.0)
    return list(pool[np.argsort(-favoured, kind="stable")[:count]].tolist())


@dataclass
class Candidates:
    """Files in path order. A matrix has a row for each term found and a column for each file."""

    view: View
    parsed: ParsedQuery
    query: QueryTerms
    docs: Array
    scores: Array
    """Their BM25F scores."""
    directory: str
    _symbols: dict[int, tuple[Symbol, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.docs)

    @cached_property
    def paths(self) -> list[RelPath]:
        return [self.view.paths[doc] for doc in self.docs.tolist()]

    @cached_property
    def roles(self) -> list[Role]:
        return [role_of(path) for path in self.paths]

    @cached_property
    def is_prose(self) -> Array:
        """Documents and settings."""
        return np.array([role in _PROSE_ROLES for role in self.roles])

    @cached_property
    def depths(self) -> Array:
        return np.array([path.count("/") for path in self.paths])

    @cached_property
    def body_counts(self) -> Array:
        return self._matrix("body", "counts")

    @cached_property
    def symbol_counts(self) -> Array:
        return self._matrix("symbols", "counts")

    @cached_property
    def windows(self) -> Array:
        """By term, file and window of lines: 1 where the window holds the term."""
        masks = self._matrix("body", "windows").astype("<u4").view(np.uint8)
        bits = np.unpackbits(masks, bitorder="little")
        return bits.reshape(len(self.query.found), len(self), WINDOWS)

    @cached_property
    def window_shares(self) -> Array:
        """By file and window: the share of the terms' weight that the window holds."""
        shares = self.query.weights / (self.query.weights.sum() or 1)
        # Not a matrix product, whose rounding can differ between equal columns.
        return np.asarray((self.windows * shares[:, None, None]).sum(axis=0))

    @cached_property
    def name_fits(self) -> list[Fit]:
        return [self._matcher.fit(file_name(path)) for path in self.paths]

    @cached_property
    def folder_matches(self) -> list[dict[str, float]]:
        """Of the folders below the one searched."""
        start = len(self.directory)
        folders = (path[start:].rpartition("/")[0][:FOLDER_CHARS] for path in self.paths)
        return [self._matcher.in_folders(folder) for folder in folders]

    @cached_property
    def definitions(self) -> dict[tuple[str, ...], dict[int, Definition]]:
        """For each name in the question, and each owner of one, its definition by column."""
        names = {name[:end]: None for name in self.parsed.names for end in range(len(name), 0, -1)}
        return {
            name: {
                at: found
                for at in self.among(self.view.defining(name[-1])).tolist()
                if (found := find_definition(name, self.paths[at], self.symbols(at)))
            }
            for name in names
        }

    def symbols(self, at: int) -> tuple[Symbol, ...]:
        if at not in self._symbols:
            self._symbols[at] = self.view.outline(int(self.docs[at])).symbols
        return self._symbols[at]

    def window_height(self, at: int) -> int:
        return window_height(int(self.view.line_counts[self.docs[at]]))

    def among(self, docs: Array) -> Array:
        """The columns of those of `docs` that are candidates, in order."""
        columns = self._columns[docs]
        return np.sort(columns[columns >= 0])

    @cached_property
    def _matcher(self) -> NameMatcher:
        return NameMatcher(self.query)

    @cached_property
    def _columns(self) -> Array:
        columns = np.full(len(self.view), -1, np.int32)
        columns[self.docs] = np.arange(len(self))
        return columns

    def _matrix(self, field: str, values: str) -> Array:
        matrix = np.zeros((len(self.query.found), len(self) + 1), np.uint32)
        for row, term in zip(matrix, self.query.found, strict=True):
            postings = self.view.postings(field, term.text)
            if len(postings.docs):
                row[self._columns[postings.docs]] = getattr(postings, values)
        return matrix[:, :-1]  # the last column took the other files
