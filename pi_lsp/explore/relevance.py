"""From scores, which only order one question's files, to the chance that each is an answer."""

import numpy as np

from pi_lsp.explore.candidates import Candidates
from pi_lsp.search import Array


def evidence(found: Candidates, scores: Array) -> dict[str, Array]:
    """What the chance is judged from. None of it grows with the size of the repository."""
    behind = scores - scores.max()
    return {
        "base": np.ones(len(found)),
        "standing": behind - np.log(np.exp(behind).sum()),
        "leads": (behind == 0).astype(float),
        "coverage": coverage(found),
        "known": np.full(len(found), known(found)),
    }


def known(found: Candidates) -> float:
    asked = [term for term in found.query.all if " " not in term.word]
    total = sum(term.weight for term in asked)
    return sum(term.weight for term in asked if term.holders) / total if total else 0.0


def coverage(found: Candidates) -> Array:
    """The share of the whole question, unknown words too, in a file's name and best window."""
    terms = found.query.found
    total = sum(term.weight for term in found.query.all if " " not in term.word) or 1
    shares = np.array([term.weight * (" " not in term.word) / total for term in terms])
    named = np.zeros((len(terms), len(found), 1))
    for at, fit in enumerate(found.name_fits):
        if matched := found.folder_matches[at] | fit.matched:
            named[:, at, 0] = [matched.get(term.text, 0.0) for term in terms]
    return np.asarray((np.maximum(found.windows, named) * shares[:, None, None]).sum(0).max(1))


def chances(
    found: Candidates, scores: Array, order: Array, weights: dict[str, float]
) -> list[float]:
    """For the files in `order`, never rising."""
    odds = sum(weights[name] * values[order] for name, values in evidence(found, scores).items())
    return list(np.minimum.accumulate(0.5 + 0.5 * np.tanh(odds / 2)).tolist())
