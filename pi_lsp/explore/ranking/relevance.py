"""From scores, which only order one query's candidates, to the chance that each is an answer."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.explore.ranking.model import STYLES, Fitted, Scores
from pi_lsp.search import Array

IN_PASSING = 0.75
"""What a word counts for when it stands only in the text, and in no name."""
CEILING_BY_COVERAGE = ((0.0, 0.3, 0.34, 0.45), (0.0, 0.09, 0.4, 1.0))
"""Something always comes first, even for nonsense. It must also hold enough of the question."""
FULL_COVERAGE_FLOOR = 0.2
"""What has all of the question is worth a mention, however much better another is."""
MISSING_NAME_CEILING = 0.25
"""For what has only the parts of the one name asked for."""
REPORT_CEILING = 0.55
"""For a place. Even a bug report's frame or message is where the fix goes only half the time."""

_FLOOR_REACH = 5
"""Among the first few, what has all of the question lifts those above it rather than sink."""
_SUREST_ODDS = 6.0
_SENTENCE_ALLOWANCE = 0.5
"""A spoken sentence has about this many words of filler for each word that the code has."""


class Support(NamedTuple):
    """How far some files or passages bear a query out, whatever their rivals do."""

    coverage: Array
    """The share of the query that each holds, unknown words included."""
    ceiling: Array


class Ranked(NamedTuple):
    """Files or passages, best first, and their chances, which never rise."""

    order: Array
    chances: Array

    def best(self, count: int) -> list[tuple[int, float]]:
        return list(zip(self.order[:count].tolist(), self.chances.tolist(), strict=False))


def support(candidates: Candidates) -> tuple[Support, Support]:
    """Of the files, then of the passages."""
    parsed, terms, passages = candidates.parsed, candidates.terms, candidates.passages
    shares = terms.asked_weights * ~terms.is_guess
    in_file = candidates.files.counts["body"] > 0
    in_text = in_file[:, passages.files] if parsed.is_paste else passages.counts["body"] > 0
    in_names = candidates.files.counts["symbols"][:, passages.files] > 0
    held = np.maximum(in_text * np.where(in_names, 1, IN_PASSING), candidates.in_context)
    for row, guess in enumerate(terms.all):
        if guess.is_guess and len(guess.parts) == 1 and guess.parts[0] in terms.rows:
            word = terms.rows[guess.parts[0]]
            held[word] = np.maximum(held[word], held[row])
    if shares.any():
        coverage = shares @ held / shares.sum()
    else:
        coverage = np.full(len(passages), float(bool(parsed.patterns or parsed.paths)))
    is_pointed_at = np.zeros(len(passages), bool)
    for pointer, _, passage in candidates.targets:
        is_pointed_at[passage] |= pointer.is_firm and pointer.evidence in (
            "frame",
            "location",
            "message",
        )
    coverage = np.where(is_pointed_at, 1.0, coverage).round(6)
    allowance = _SENTENCE_ALLOWANCE * max(parsed.wordiness, parsed.is_paste)
    ceiling = np.interp(coverage * (1 + allowance), *CEILING_BY_COVERAGE)
    if parsed.words and terms.unmatched == list(parsed.words):
        ceiling = np.where(is_pointed_at, ceiling, np.minimum(ceiling, MISSING_NAME_CEILING))
    by_file = (np.maximum.reduceat(values, passages.starts) for values in (coverage, ceiling))
    return Support(*by_file), Support(
        coverage, np.minimum(ceiling, REPORT_CEILING) if parsed.is_report else ceiling
    )


def evidence(scores: Array, coverage: Array, styles: Array) -> dict[str, Array]:
    """What the chance is judged from. None of it grows with the size of the repository."""
    odds = np.minimum(scores - np.log(np.maximum(-np.expm1(scores), 1e-9)), _SUREST_ODDS)
    leads = (scores == scores.max()) / np.count_nonzero(scores == scores.max())
    values = {"odds": odds, "coverage": coverage}
    for name, share in zip(STYLES, styles, strict=True):
        values |= {name: np.full(len(scores), share), f"{name}_leads": leads * share}
    return values


def judge(
    scores: Scores, supports: tuple[Support, Support], styles: Array, fitted: Fitted
) -> tuple[Ranked, Ranked]:
    """The files, then the passages."""
    return (
        _ranked(scores.files, supports[0], styles, fitted.file_relevance),
        _ranked(scores.passages, supports[1], styles, fitted.place_relevance),
    )


def _ranked(scores: Array, own: Support, styles: Array, weights: Mapping[str, float]) -> Ranked:
    order = np.argsort(-scores, kind="stable")
    odds = sum(
        weights[name] * values for name, values in evidence(scores, own.coverage, styles).items()
    )
    chance = np.minimum(0.5 + 0.5 * np.tanh(odds / 2), own.ceiling)[order]
    floor = FULL_COVERAGE_FLOOR * own.coverage[order] ** 2
    floor[:_FLOOR_REACH] = np.maximum.accumulate(floor[:_FLOOR_REACH][::-1])[::-1]
    return Ranked(order, np.minimum.accumulate(np.maximum(chance, floor)))
