"""From scores, which only order one question's files, to the chance that each is an answer."""

import numpy as np

from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.search import WINDOWS, Array

IN_PASSING = 0.75
"""What a word counts for when the file has it only in its text, and in no name."""
CEILING_BY_COVERAGE = ((0.0, 0.3, 0.34, 0.45), (0.0, 0.09, 0.4, 1.0))
"""Some file always comes first, even for nonsense. It must also hold enough of the question."""
FULL_COVERAGE_FLOOR = 0.2
"""A file with all of the question is worth a mention, however much better another is."""
_FLOOR_REACH = 5
"""Among the first few, such a file lifts those above it rather than sink to their level."""
MISSING_NAME_CEILING = 0.25
"""For files that have only the parts of the one name asked for."""


def evidence(scores: Array, covered: Array) -> dict[str, Array]:
    """What the chance is judged from. None of it grows with the size of the repository."""
    behind = scores - scores.max()
    return {
        "base": np.ones(len(scores)),
        "standing": behind - np.log(np.exp(behind).sum()),
        "leads": (behind == 0).astype(float),
        "coverage": covered,
    }


def coverage(found: Candidates) -> Array:
    """The share of the whole question, unknown words too, in a file's path and best window."""
    asked = [term for term in found.query.all if not term.is_guess]
    if not asked:
        return np.full(len(found), float(bool(found.parsed.patterns or found.parsed.paths)))
    held = np.zeros((len(asked), len(found), WINDOWS), np.float32)
    rows = {term.text: row for row, term in enumerate(asked)}
    for term, windows, counts in zip(
        found.query.found, found.windows, found.symbol_counts, strict=True
    ):
        if not term.is_guess:
            held[rows[term.text]] = windows * np.where(counts, 1, IN_PASSING)[:, None]
    named = np.zeros((len(asked), len(found), 1), np.float32)
    for at, fit in enumerate(found.name_fits):
        for text, sureness in (found.folder_matches[at] | fit.matched).items():
            if text in rows:
                named[rows[text], at] = sureness
    weights = np.array([term.weight for term in asked], np.float32)
    shares = (np.maximum(held, named) * weights[:, None, None]).sum(axis=0) / weights.sum()
    return np.asarray(shares.max(axis=1))


def chances(
    found: Candidates, scores: Array, order: Array, weights: dict[str, float]
) -> list[float]:
    """For all the files in `order`, never rising."""
    covered = coverage(found)
    odds = sum(weights[name] * values for name, values in evidence(scores, covered).items())
    chance = np.minimum(0.5 + 0.5 * np.tanh(odds / 2), np.interp(covered, *CEILING_BY_COVERAGE))
    if found.parsed.words and found.query.unmatched == found.parsed.words:
        chance = np.minimum(chance, MISSING_NAME_CEILING)
    floor = FULL_COVERAGE_FLOOR * covered[order] ** 2
    floor[:_FLOOR_REACH] = np.maximum.accumulate(floor[:_FLOOR_REACH][::-1])[::-1]
    return list(np.minimum.accumulate(np.maximum(chance[order], floor)).tolist())
