"""Fitting the ranker's weights by Newton's method, on signals that were measured once."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.retrieval import Case
from pi_lsp.explore.ranking.model import PASSAGES, STYLES, Measurements, Weights, soft_maxima
from pi_lsp.explore.ranking.relevance import Support
from pi_lsp.search import Array

SET_WEIGHTS = {"questions": 3.0, "tests": 2.0, "docs": 0.7, "plain": 2.0}
"""The other sets have 1."""
SHRINKAGE = np.array([0.4, 1.2, 2.5, 2.0, 6.0, 1.5, 3.0])
"""For each style: how hard its weights are pulled towards 0."""
KNOWN_SHRINKAGE = 20.0
LONGEST_STEP = 1.5
PASSAGE_WEIGHT = 0.7
"""What the right passage within a file counts for, beside the right file."""
HOPELESS = 0.02
"""An answer that is given less chance than this pulls little: some subjects name no file."""


class Example(NamedTuple):
    case: Case
    measured: Measurements
    paths: Sequence[str]
    lines: Array
    """One for each passage."""
    right_files: Array
    right_passages: Array
    supports: tuple[Support, Support]
    closeness: Array | None = None


class Trainer:
    """The weights are a matrix, with a row for each style and a column for each signal."""

    def __init__(self, examples: Sequence[Example], without: Collection[str] = ()) -> None:
        self._examples = [example for example in examples if example.right_files.any()]
        first = self._examples[0].measured
        self._names = [PASSAGES, *first.files.names, *first.passages.names]
        self._is_free = np.tile([name not in without for name in self._names], len(STYLES))
        self._styles = np.array([example.measured.styles for example in self._examples])
        self._repos = np.array([example.case.repo for example in self._examples])

    def fit(
        self, start: Weights | None, steps: int, leave_out: str = "", known: Weights | None = None
    ) -> Weights:
        """Weights are pulled towards 0, or much harder towards those that are `known`."""
        prior = self._matrix(known or {PASSAGES: [1.0, *[0.0] * (len(STYLES) - 1)]})
        trust = [KNOWN_SHRINKAGE if known and name in known else 1.0 for name in self._names]
        shrinkage = np.outer(SHRINKAGE, trust).ravel()
        weights = prior.copy() if start is None else self._matrix(start)
        kept = np.flatnonzero(self._repos != leave_out)
        for step in range(steps):
            is_robust = start is not None or step >= steps // 2
            slope, curvature = self._derivatives(weights, kept, is_robust)
            slope -= shrinkage * (weights - prior).ravel()
            weights += self._step(slope, curvature + np.diag(shrinkage)).reshape(weights.shape)
        return self._table(weights)

    def _derivatives(self, weights: Array, kept: Array, is_robust: bool) -> tuple[Array, Array]:
        """Each example's are for its own mix of styles, and are spread over those styles."""
        styles = self._styles[kept]
        own = [
            _slope_and_curvature(self._examples[at], mix, is_robust)
            for at, mix in zip(kept, styles @ weights, strict=True)
        ]
        slope = (styles.T @ np.array([slope for slope, _ in own])).ravel()
        pairs = (styles[:, :, None] * styles[:, None, :]).reshape(len(kept), -1)
        blocks = pairs.T @ np.array([curvature.ravel() for _, curvature in own])
        blocks = blocks.reshape(len(STYLES), len(STYLES), len(self._names), len(self._names))
        return slope, blocks.transpose(0, 2, 1, 3).reshape(len(slope), -1)

    def _step(self, slope: Array, curvature: Array) -> Array:
        move, free = np.zeros(len(slope)), self._is_free
        move[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
        return move / max(1.0, np.abs(move).max() / LONGEST_STEP)

    def _matrix(self, weights: Weights) -> Array:
        matrix = np.array([weights.get(name, [0.0] * len(STYLES)) for name in self._names]).T
        return matrix * self._is_free.reshape(matrix.shape)

    def _table(self, weights: Array) -> Weights:
        rows = zip(self._names, (weights.T.round(2) + 0.0).tolist(), self._is_free, strict=False)
        return {name: tuple(row) for name, row, is_used in rows if is_used}


def _slope_and_curvature(example: Example, weights: Array, is_robust: bool) -> tuple[Array, Array]:
    """Of the log-likelihood of the right files, and of the right passages within them.

    The passages' bonuses are left out, or the weights would learn to undo them.
    """
    _, files, passages, owners = example.measured
    split = 1 + len(files.names)
    own = weights[split:].astype(np.float32) @ passages.values
    best = soft_maxima(own, owners)
    within = np.exp(own - best[owners]).astype(np.float32)
    shares = (owners == np.arange(len(best))[:, None]) * within
    means = passages.values @ shares.T
    values = np.vstack([best, files.values, weights[0] * means])
    scores = weights[1:split] @ files.values + files.bonuses + weights[0] * best
    chances = np.exp(scores - np.logaddexp.reduce(scores))

    pull = example.right_files / example.right_files.sum()
    if is_robust:
        pull = pull * chances / (chances + HOPELESS)
    centred = values - (values @ chances)[:, None]
    slope = centred @ pull
    curvature = pull.sum() * (centred * chances) @ centred.T

    answers = np.unique(owners[example.right_passages])
    for file in answers:
        inside = owners == file
        centred, chance = passages.values[:, inside] - means[:, [file]], within[inside] + 1e-30
        right = chance * example.right_passages[inside]
        strength = (
            PASSAGE_WEIGHT / len(answers) * right.sum() / (right.sum() + is_robust * HOPELESS)
        )
        slope[split:] += strength * centred @ (right / right.sum())
        curvature[split:, split:] += strength * (centred * chance) @ centred.T
    weight = SET_WEIGHTS.get(example.case.set, 1.0)
    return weight * slope, weight * curvature


def fit_logistic(
    evidence: Sequence[Mapping[str, Array]], right: Sequence[Array], counts: Sequence[Array]
) -> dict[str, float]:
    """The weights of a logistic regression, from each query's values, labels and counts."""
    values = np.concatenate([np.stack(list(row.values()), 1) for row in evidence])
    labels, count = np.concatenate(right), np.concatenate(counts)
    fitted, shrinkage = np.zeros(values.shape[1]), 0.5
    for _ in range(12):
        chances = 0.5 + 0.5 * np.tanh(values @ fitted / 2)
        curvature = (values.T * count * chances * (1 - chances)) @ values + shrinkage * np.eye(
            len(fitted)
        )
        fitted += np.linalg.solve(
            curvature, (count * (labels - chances)) @ values - shrinkage * fitted
        )
    return dict(zip(evidence[0], fitted.round(2).tolist(), strict=True))
