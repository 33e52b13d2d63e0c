"""What is known of the files and passages that a query may want. Signals are measured on this.

A matrix has a row for each of the query's terms, and a column for each file or passage.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.query.terms import QueryTerms
from pi_lsp.explore.ranking.names import Fit
from pi_lsp.explore.ranking.pointers import Evidence, Pointer
from pi_lsp.explore.roles import Role
from pi_lsp.search import Array
from pi_lsp.text import RelPath

_PROSE_ROLES = (Role.DOCS, Role.HISTORY, Role.CONFIG)


@dataclass(frozen=True)
class CandidateFiles:
    """In path order."""

    docs: Array
    paths: list[RelPath]
    roles: list[Role]
    counts: dict[str, Array]
    """A matrix for "body", and one for "symbols"."""
    lengths: dict[str, Array]
    """In the same fields, against the mean of all files."""
    passage_counts: Array
    name_fits: list[Fit]
    folder_matches: list[dict[str, float]]
    """Of the folders below the one searched."""
    namesakes: Array
    """For a source file: the best rough score of a test or a document with its name."""
    folder_sizes: Array
    """How many files are in its folder, or below."""

    def __len__(self) -> int:
        return len(self.docs)

    @cached_property
    def is_prose(self) -> Array:
        """Documents and settings."""
        return np.array([role in _PROSE_ROLES for role in self.roles])

    @cached_property
    def depths(self) -> Array:
        return np.array([path.count("/") for path in self.paths])


class Callers(NamedTuple):
    """For each passage, the others that have its name: its callers, tests and documents."""

    counts: Array
    best: Array
    """Their best rough score."""
    holders: Array
    """A matrix: how many of them have each term."""


@dataclass(frozen=True)
class CandidatePassages:
    """By file, then by line. Each file has at least one."""

    files: Array
    """The column of each one's file."""
    records: Array
    counts: dict[str, Array]
    """A matrix for each of "body", "symbols" and "containers"."""
    lengths: dict[str, Array]
    """In "body", "symbols" and "comments". Those of "body" are against the mean of all passages."""
    holders: Array
    """By term and file: how many of the file's passages have the term."""
    callers: Callers
    in_tests: Array
    """Whether each one's container is named as tests' are."""

    def __len__(self) -> int:
        return len(self.files)

    @cached_property
    def starts(self) -> Array:
        """The column of each file's first passage."""
        return np.searchsorted(self.files, np.arange(self.files[-1] + 1))

    @cached_property
    def saturated(self) -> Array:
        """BM25's term frequencies."""
        counts = self.counts["body"]
        return np.asarray(counts / (counts + 1.2 * (0.4 + 0.6 * self.lengths["body"])))

    @cached_property
    def code_lines(self) -> Array:
        """Without the comment above."""
        return np.asarray(self.records["last"] - self.records["line"] + 1.0)


class Target(NamedTuple):
    """A pointer, with the columns of its file and of its passage, which is -1 if it has no line."""

    pointer: Pointer
    file: int
    passage: int


@dataclass(frozen=True)
class Candidates:
    """One query's files and passages, and what it points at among them."""

    parsed: ParsedQuery
    terms: QueryTerms
    files: CandidateFiles
    passages: CandidatePassages
    targets: list[Target]

    @cached_property
    def by_evidence(self) -> Mapping[Evidence | None, list[Target]]:
        targets = defaultdict(list)
        for target in self.targets:
            targets[target.pointer.evidence].append(target)
        return targets

    @cached_property
    def name_shares(self) -> Array:
        """How much of each file's name the query accounts for."""
        return np.array([fit.share for fit in self.files.name_fits])

    @cached_property
    def in_names(self) -> Array:
        """A matrix: how surely each file's name has each term."""
        return self._matrix(fit.matched for fit in self.files.name_fits)

    @cached_property
    def in_folders(self) -> Array:
        return self._matrix(self.files.folder_matches)

    @cached_property
    def in_context(self) -> Array:
        """A matrix: how surely each passage's path or container has each term."""
        in_paths = np.maximum(self.in_names, self.in_folders)[:, self.passages.files]
        return np.asarray(np.maximum(in_paths, self.passages.counts["containers"] > 0))

    def _matrix(self, matches: Iterable[Mapping[str, float]]) -> Array:
        matrix, rows = np.zeros((len(self.terms.all), len(self.files)), np.float32), self.terms.rows
        for file, matched in enumerate(matches):
            for term, sureness in matched.items():
                if term in rows:
                    matrix[rows[term], file] = sureness
        return matrix
