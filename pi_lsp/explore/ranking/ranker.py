"""Ranking by text, names and roles: the answer to every question but "who uses X"."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pi_lsp.explore.hits import Hit
from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.query.terms import QueryTerms, weigh
from pi_lsp.explore.ranking import relevance, weights
from pi_lsp.explore.ranking.candidates import CANDIDATES, Candidates, shortlist, text_scores
from pi_lsp.explore.ranking.hints import Hint, hints_for, neighbours, pointed_at
from pi_lsp.explore.ranking.places import best_place, reasons_for
from pi_lsp.explore.ranking.signals import measure
from pi_lsp.index import View
from pi_lsp.search import Array
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

MOST_HITS = 500


class Search(NamedTuple):
    parsed: ParsedQuery
    terms: QueryTerms
    directory: str
    seeds: Sequence[RelPath]
    limit: int

    @staticmethod
    def of(
        parsed: ParsedQuery,
        view: View,
        directory: str = "",
        seeds: Sequence[RelPath] = (),
        limit: int = 15,
    ) -> "Search":
        return Search(parsed, weigh(parsed, view), directory, seeds, min(limit, MOST_HITS))


class Measured(NamedTuple):
    """All that the fitted weights apply to."""

    found: Candidates
    signals: dict[str, Array]
    hints: list[Hint]

    @property
    def bonuses(self) -> Array:
        bonuses = np.zeros(len(self.found))
        for hint in self.hints:
            bonuses[hint.at] += hint.bonus
        return bonuses

    def scores(self, signal_weights: dict[str, float]) -> Array:
        return sum((signal_weights[name] * v for name, v in self.signals.items()), self.bonuses)


def measure_candidates(view: View, snapshot: Snapshot, question: Search) -> Measured | None:
    """None when nothing matches."""
    parsed, terms, directory, seeds, limit = question
    scope, scores, near = view.under(directory), text_scores(view, terms), neighbours(view, seeds)
    chosen = pointed_at(view, parsed, near, scores, scope)
    chosen.update(shortlist(view, parsed, scores, scope, max(CANDIDATES, limit)))
    if not chosen:
        return None
    docs = np.array(sorted(chosen))
    found = Candidates(view, parsed, terms, docs, scores[docs], directory)
    return Measured(found, measure(found), hints_for(found, snapshot, near))


def rank(view: View, snapshot: Snapshot, question: Search) -> list[Hit]:
    measured = measure_candidates(view, snapshot, question)
    if measured is None:
        return []
    found, _, hints = measured
    scores = measured.scores(weights.SIGNALS)
    order = np.argsort(-scores, kind="stable")
    chances = relevance.chances(found, scores, order, weights.RELEVANCE)
    return [
        _hit(found, at, chance, [hint for hint in hints if hint.at == at], snapshot)
        for at, chance in zip(order[: question.limit].tolist(), chances, strict=False)
    ]


def _hit(found: Candidates, at: int, chance: float, hints: list[Hint], snapshot: Snapshot) -> Hit:
    line, symbols = best_place(found, at, snapshot)
    line = next((hint.line for hint in hints if hint.line), line)
    why = [*(hint.reason for hint in hints if hint.reason), *reasons_for(found, at)]
    return Hit.of(found.paths[at], line, chance, symbols, why)
