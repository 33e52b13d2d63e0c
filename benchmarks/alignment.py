"""Fits the weights by which a lazy snippet's place is chosen, by conditional logistic regression.

It learns from older commits of the four repositories that the inference benchmark is tuned on. Its
snippets vary as models' do: uneven or long context, no outer placeholders, lines shown unchanged.
"""

import argparse
import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from benchmarks.commits import CONTEXTS, Commit, commits, lazy_lines, shown_rows
from benchmarks.inference import COMMITS, TUNED_ON
from pi_lsp.edit.inference.alignment import Evidence, Stretch, segments_of
from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.omissions import placeholder_rows
from pi_lsp.edit.inference.source import ParsedCode

TRAINING_COMMITS = 800
RIDGE = 0.3

Choice = tuple[np.ndarray, np.ndarray]
"""The evidence for each alignment of one segment, and whether it gives the commit's text."""


def choices(commit: Commit) -> Iterator[Choice]:
    chance = random.Random(commit.id)
    above, below = (chance.choice((*CONTEXTS, 5)) for _ in range(2))
    shown = shown_rows(commit, above, above if chance.random() < 0.7 else below)
    filled = [row for row, line in enumerate(commit.new) if line.strip()]
    if filled and chance.random() < 0.1:
        start = chance.choice(filled)
        shown.update(range(start, start + 3))
    lines = lazy_lines(commit, chance, shown)
    file = ParsedCode(commit.path, commit.old, None)
    if chance.random() < 0.2:
        outer = placeholder_rows(lines, file) & {0, len(lines) - 1}
        lines = [line for row, line in enumerate(lines) if row not in outer]
    snippet = SnippetSource(file, lines, placeholder_rows(lines, file))
    segments = segments_of(snippet, range(len(lines)))
    runs = [list(run) for is_shown, run in groupby(filled, shown.__contains__) if is_shown]
    if list(map(len, runs)) != [len(it.rows) for it in segments]:
        return
    stretch = Stretch(snippet, file, range(len(commit.old)))
    places = [[bisect_left(stretch.rows, row) for row in _old_rows(commit, run)] for run in runs]
    bounds = [[0, 0], *places, [len(stretch.rows)]]
    for n, (segment, (first, stop)) in enumerate(zip(segments, places, strict=True)):
        old, new = stretch.keys, [snippet.keys[row] for row in segment.rows]
        room = range(bounds[n][1], bounds[n + 2][0] + 1)
        fits = [it for it in stretch.alignments(segment) if it.first in room and it.stop in room]
        wanted = old[:first] + new + old[stop:]
        right = [old[: it.first] + new + old[it.stop :] == wanted for it in fits]
        if any(right) and not all(right):
            yield np.array([stretch.evidence(segment, it) for it in fits], float), np.array(right)


def _old_rows(commit: Commit, run: Sequence[int]) -> tuple[int, int]:
    """The first and the stop of the rows that became that run of new ones."""
    first = run[0] + sum(len(old) - len(new) for old, new in commit.hunks if new.stop <= run[0])
    shift = sum(len(old) - len(new) for old, new in commit.hunks if new.start <= run[-1])
    return first, run[-1] + 1 + shift


def fit(data: Sequence[Choice]) -> np.ndarray:
    """By Newton's method, in half steps."""
    evidence, right = np.vstack([it[0] for it in data]), np.concatenate([it[1] for it in data])
    sizes = [len(it[1]) for it in data]
    starts, group = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(data)), sizes)
    weights = np.zeros(evidence.shape[1])
    for _ in range(30):
        odds = np.exp(evidence @ weights)
        given = odds / np.add.reduceat(odds, starts)[group]
        wanted = given * right / np.add.reduceat(given * right, starts)[group]
        weighted = evidence * given[:, None]
        means = np.add.reduceat(weighted, starts)
        curvature = weighted.T @ evidence - means.T @ means + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, evidence.T @ (wanted - given) - RIDGE * weights) / 2
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", type=Path, help="the checkouts, each with its history")
    trees = parser.parse_args().trees
    data = [
        choice
        for name in TUNED_ON
        for commit in islice(commits(trees / name), COMMITS, COMMITS + TRAINING_COMMITS)
        if commit.is_small
        for choice in choices(commit)
    ]
    print(Evidence(*fit(data).round(1).tolist()))


if __name__ == "__main__":
    main()
