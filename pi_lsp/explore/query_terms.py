"""The index terms of a question, each weighted by how much it tells."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from pi_lsp.explore.planner import Plan
from pi_lsp.explore.vocabulary import STOP_WORDS
from pi_lsp.index import View
from pi_lsp.search import Array, idf, terms, words

MAX_TERMS = 64
IDENTIFIER_EMPHASIS = 1.3
PAIR_EMPHASIS = 0.3
"""Of two neighbouring words read as one name: "thread pool" finds `ThreadPool`."""
PART_DECAY = 0.3
"""Each of an identifier's n parts counts for n to the minus this."""
RARITY_POWER = 0.7
"""Below 1, since the rarest word of a question is often only the asker's way of putting it."""


@dataclass(frozen=True)
class Term:
    text: str
    word: str
    """What the question says."""
    emphasis: float
    holders: int
    """How many files have it."""
    rarity: float
    parts: tuple[str, ...] = ()
    """The terms that this one joins, if any."""

    @property
    def spelling(self) -> str:
        """The word, or this part of it."""
        return self.word if self.text == whole_of(self.word) else self.text

    @property
    def weight(self) -> float:
        return self.emphasis * self.rarity


@dataclass(frozen=True)
class QueryTerms:
    all: list[Term]
    unmatched: list[str]
    """The question's words that no file has, whole or in parts."""

    @cached_property
    def simple(self) -> list[Term]:
        """The words and the parts of identifiers, in the question's order."""
        return [term for term in self.all if not term.parts]

    @cached_property
    def found(self) -> list[Term]:
        return [term for term in self.all if term.holders]

    @cached_property
    def weights(self) -> Array:
        """Of the terms that were found."""
        return np.array([term.weight for term in self.found])


@lru_cache(maxsize=32_768)
def parts_of(name: str) -> tuple[str, ...]:
    """The terms of a name's parts, without those for whole identifiers."""
    parts: list[str] = []
    for word in words(name):
        found = terms(word)
        parts += found[:-1] if len(found) > 1 and word.isascii() else found
    return tuple(parts)


@lru_cache(maxsize=1_024)
def whole_of(word: str) -> str:
    """The term that stands for all of a word, or "" if it has none."""
    return "".join(terms(word)[-1:])


def weigh(plan: Plan, view: View) -> QueryTerms:
    chosen: dict[str, Term] = {}

    def add(text: str, word: str, emphasis: float, parts: tuple[str, ...] = ()) -> None:
        if text and text not in chosen and len(chosen) < MAX_TERMS:
            holders = _holders(view, text)
            rarity = idf(max(holders, 1), len(view)) ** RARITY_POWER
            chosen[text] = Term(text, word, emphasis, holders, rarity, parts)

    for word in plan.words:
        emphasis = IDENTIFIER_EMPHASIS if word in plan.identifiers else 1.0
        parts = parts_of(word)
        for part in parts:
            if len(parts) == 1 or part not in STOP_WORDS:
                add(part, word, emphasis / len(parts) ** PART_DECAY)
        add(whole_of(word), word, emphasis, parts)
    for first, second in pairwise(plan.words):
        for start in (first, whole_of(first)):
            if _holders(view, joined := whole_of(f"{start}_{second}")):
                add(joined, f"{first} {second}", PAIR_EMPHASIS, parts_of(first) + parts_of(second))
    unmatched = [word for word in plan.words if not _holders(view, whole_of(word) or word)]
    return QueryTerms(list(chosen.values()), [word for word in unmatched if whole_of(word)])


def _holders(view: View, term: str) -> int:
    counts = (len(view.postings(field, term).docs) for field in ("body", "name", "folders"))
    return next(filter(None, counts), 0)
