"""The fitted model: from signals to the chance of each file, and of each passage in its file.

A passage's score is the weighted sum of its signals. A file's is the soft maximum of its passages'
scores, plus the weighted sum of its own signals. A weight is a base value, plus one adjustment for
each of the `STYLES` that the query has.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.roles import Role
from pi_lsp.search import Array

STYLES = ("base", "keywords", "report", "output", "edit", "sentence", "tests")
PASSAGES = "passages"
"""The name of the weight that a file gives to the soft maximum of its passages."""

Weights = Mapping[str, Sequence[float]]
"""For each signal, a value for each of the `STYLES`."""


class Fitted(NamedTuple):
    """The weights that rank, and those that turn the scores into relevance."""

    signals: Weights
    file_relevance: Mapping[str, float]
    place_relevance: Mapping[str, float]


def styles_of(parsed: ParsedQuery) -> Array:
    is_keywords = not (parsed.is_paste or parsed.is_output or parsed.is_edit)
    return np.array(
        [
            1.0,
            is_keywords * (1 - parsed.wordiness),
            parsed.is_paste and not parsed.is_output,
            parsed.is_output,
            parsed.is_edit,
            parsed.wordiness,
            Role.TEST in parsed.asks_for,
        ]
    )


class Signals(NamedTuple):
    """Some named values for each file, or for each passage."""

    names: tuple[str, ...]
    values: Array
    """A row for each name."""
    bonuses: Array
    """What is added to each score whatever the weights."""

    @staticmethod
    def of(values: Mapping[str, Array], bonuses: Array) -> "Signals":
        return Signals(tuple(values), np.array(list(values.values()), np.float32), bonuses)

    def extended(self, values: Mapping[str, Array]) -> "Signals":
        rows = np.vstack([self.values, *values.values()], dtype=np.float32)
        return Signals((*self.names, *values), rows, self.bonuses)

    def weighted(self, weights: Weights, styles: Array) -> Array:
        """Without the bonuses. A signal that has no weight counts for nothing."""
        table = np.array([weights.get(name, [0.0] * len(STYLES)) for name in self.names])
        return np.asarray((table @ styles) @ self.values)


class Measurements(NamedTuple):
    """All that the weights apply to. The passages are in the order of their files."""

    styles: Array
    files: Signals
    passages: Signals
    owners: Array
    """The file of each passage."""


class Scores(NamedTuple):
    """The logarithms of chances that add up to 1, over the files and over the passages."""

    files: Array
    passages: Array


def score(measured: Measurements, weights: Weights) -> Scores:
    own = measured.passages.weighted(weights, measured.styles)
    raised = own + measured.passages.bonuses
    best, best_raised = soft_maxima(own, measured.owners), soft_maxima(raised, measured.owners)
    files = measured.files.weighted(weights, measured.styles) + measured.files.bonuses
    files += best * (measured.styles @ weights[PASSAGES]) + (best_raised - best)
    files -= np.logaddexp.reduce(files)
    passages = raised + (files - best_raised)[measured.owners]
    # A matrix product can round equal columns differently, and equals must stay in path order.
    return Scores(files.round(7), passages.round(7))


def soft_maxima(scores: Array, owners: Array) -> Array:
    """For each file, the log of the sum of the exponentials of its passages' scores."""
    starts = np.searchsorted(owners, np.arange(owners[-1] + 1))
    return np.asarray(np.logaddexp.reduceat(scores, starts))
