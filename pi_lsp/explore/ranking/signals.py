"""The named signals whose weighted sum ranks a file. `benchmarks/fit.py` fits the weights."""

import math
from itertools import pairwise

import numpy as np

from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.explore.roles import Role
from pi_lsp.search import Array

BODY_SATURATION = 6.0
"""BM25's k1, set high: the file that is about a word repeats it many times."""
SYMBOL_SATURATION = 0.7
LENGTH_DILUTION = 0.5
LENGTH_POWER = 0.3
"""A longer question's text score grows with it, but a little less than in proportion."""
ORDER_DECAY = 0.7


def text(found: Candidates) -> Array:
    """BM25 over the whole file."""
    weights = found.query.weights
    saturated = _saturate(found, "body", found.body_counts, BODY_SATURATION)
    return _weighted(saturated, weights / (weights.sum() or 1) ** LENGTH_POWER)


def passage(found: Candidates) -> Array:
    """The share of the question that the file's best window of lines holds."""
    return np.asarray(found.window_shares.max(axis=1))


def symbols(found: Candidates) -> Array:
    """BM25 over symbol names and headings, with each term as rare as it is among those."""
    view, terms = found.view, found.query.found
    holders = np.array([len(view.postings("symbols", term.text).docs) for term in terms])
    weights = np.log1p(len(view) / (holders + 0.5)) * [term.emphasis for term in terms]
    saturated = _saturate(found, "symbols", found.symbol_counts, SYMBOL_SATURATION)
    return _scaled(_weighted(saturated, weights))


def defines(found: Candidates) -> Array:
    """The file defines a name in the question, or two of its words as one, and few others do."""
    shares = np.zeros(len(found))
    for definitions in found.definitions.values():
        total = sum(definition.sureness for definition in definitions.values())
        for at, definition in definitions.items():
            shares[at] += definition.sureness / max(total, 1) ** 0.5
    for first, second in pairwise(found.parsed.words):
        if len(docs := found.view.defining(first + second)):
            shares[found.among(docs)] += 1 / len(docs) ** 0.5
    return shares / math.sqrt(max(len(found.parsed.words), len(found.definitions), 1))


def name(found: Candidates) -> list[float]:
    """How much of the file's name is in the question, and how much of the question in the name."""
    shares = _term_shares(found)
    return [fit.share and fit.share * _held(shares, fit.matched) ** 0.5 for fit in found.name_fits]


def name_leads(found: Candidates) -> list[float]:
    """The file is named by one of the question's first words, which tend to be its topic."""
    lead = {term.text: (1 + at) ** -ORDER_DECAY for at, term in enumerate(found.query.simple)}
    return [
        fit.share and fit.share * max(lead.get(t, 0) * sure for t, sure in fit.matched.items())
        for fit in found.name_fits
    ]


def folder(found: Candidates) -> list[float]:
    """The share of the question that the file's folders hold and its name does not."""
    shares = _term_shares(found)
    return [
        _held(shares, {term: sure for term, sure in matched.items() if term not in fit.matched})
        if matched
        else 0.0
        for matched, fit in zip(found.folder_matches, found.name_fits, strict=True)
    ]


def code_size(found: Candidates) -> Array:
    return _among_code(found, np.log1p(found.view.lengths("body")[found.docs]))


def code_depth(found: Candidates) -> Array:
    """A question is more often about the core than an edit or a test is."""
    if found.parsed.is_edit or Role.TEST in found.parsed.asks_for:
        return np.zeros(len(found))
    return _among_code(found, np.log1p(found.depths))


_PRIORS = {
    Role.TEST: ("test", "test_hinted", "test_asked"),
    Role.DOCS: ("docs", "docs_hinted", "docs_asked"),
    Role.CONFIG: ("config", "config_hinted", "config_asked"),
    Role.HISTORY: ("aside", "aside", "docs_asked"),
    Role.EXAMPLE: ("aside", "aside", "docs_asked"),
    Role.FOREIGN: ("aside", "aside", "aside"),
}
"""The prior that a role takes when the question ignores it, hints at it and asks for it."""


def measure(found: Candidates) -> dict[str, Array]:
    """Each signal's value for each candidate."""
    signals = (text, passage, symbols, defines, name, name_leads, folder, code_size, code_depth)
    values = {signal.__name__: np.asarray(signal(found), float) for signal in signals}
    values["name_in_edit"] = (values["name"] + values["name_leads"]) * found.parsed.is_edit
    values["prose_name"] = values["name"] * found.is_prose
    values["prose_top_level"] = found.is_prose / (1 + found.depths)
    return values | _priors(found)


def _priors(found: Candidates) -> dict[str, Array]:
    values = {f"role_{prior}": np.zeros(len(found)) for row in _PRIORS.values() for prior in row}
    for at, role in enumerate(found.roles):
        if role is not Role.CODE:
            interest = 2 if role in found.parsed.asks_for else role in found.parsed.hints_at
            values[f"role_{_PRIORS[role][interest]}"][at] = 1
    return values


def _among_code(found: Candidates, values: Array) -> Array:
    """Against the candidates' mean, so that no repository's layout tips code against prose."""
    is_code = ~found.is_prose
    return np.asarray((values - values[is_code].sum() / max(is_code.sum(), 1)) * is_code)


def _term_shares(found: Candidates) -> dict[str, float]:
    total = sum(term.weight for term in found.query.simple)
    return {term.text: term.weight / total for term in found.query.simple}


def _held(shares: dict[str, float], matched: dict[str, float]) -> float:
    return sum(shares.get(term, 0.0) * sureness for term, sureness in matched.items())


def _saturate(found: Candidates, field: str, counts: Array, k1: float) -> Array:
    lengths = found.view.lengths(field)
    mean = lengths.sum() / max(np.count_nonzero(lengths), 1) or 1
    dilution = 1 - LENGTH_DILUTION + LENGTH_DILUTION * lengths[found.docs] / mean
    return np.asarray(counts / (counts + k1 * dilution))


def _weighted(matrix: Array, weights: Array) -> Array:
    return np.asarray((matrix * weights[:, None]).sum(axis=0))


def _scaled(values: Array) -> Array:
    return np.asarray(values / (values.max() or 1))
