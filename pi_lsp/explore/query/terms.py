"""The index terms of a question, each weighted by how much it tells."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import pairwise, takewhile

import numpy as np

from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.query.vocabulary import SHORT_FORMS, STOP_WORDS
from pi_lsp.explore.roles import is_known_suffix
from pi_lsp.index import View
from pi_lsp.search import Array, idf, terms, words

MAX_TERMS = 64
IDENTIFIER_EMPHASIS = 1.3
PAIR_EMPHASIS = 0.3
"""Of two neighbouring words read as one name: "thread pool" finds `ThreadPool`."""
SHORT_FORM_EMPHASIS = 0.4
PART_DECAY = 0.3
"""Each of an identifier's n parts counts for n to the minus this."""
RARITY_POWER = 0.7
"""Below 1, since the rarest word of a question is often only the asker's way of putting it."""

_Spelling = tuple[str, str, float, tuple[str, ...]]
"""A term's text, word, emphasis and parts."""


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
    """The terms that this one joins or abbreviates, if any."""
    is_guess: bool = False
    """Whether it is only how code might put what the question says."""

    @cached_property
    def spelling(self) -> str:
        """The word, or this part of it, as the question has it."""
        start = self.word.lower().find(self.text[:-1])
        if start < 0 or self.text == whole_of(self.word):
            return self.word
        end = start + len(self.text)
        return self.word[start:end] + "".join(takewhile(str.islower, self.word[end:]))

    @cached_property
    def weight(self) -> float:
        return self.emphasis * self.rarity


@dataclass(frozen=True)
class QueryTerms:
    all: list[Term]
    unmatched: list[str]
    """The question's words that no file has."""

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


def weigh(parsed: ParsedQuery, view: View) -> QueryTerms:
    chosen: dict[str, Term] = {}
    for is_guess, spellings in ((False, _said(parsed)), (True, _guessed(parsed))):
        for text, word, emphasis, parts in spellings:
            if text and text not in chosen and len(chosen) < MAX_TERMS:
                holders = _holders(view, text)
                rarity = idf(max(holders, 1), len(view)) ** RARITY_POWER
                if holders or not is_guess:
                    chosen[text] = Term(text, word, emphasis, holders, rarity, parts, is_guess)
    guessed = {term.word for term in chosen.values() if term.is_guess}
    suffixes = {path.rpartition(".")[2] for path in parsed.paths if "." in path}
    excused = guessed | set(filter(is_known_suffix, suffixes))
    unmatched = [word for word in parsed.words if word not in excused and _is_missing(view, word)]
    return QueryTerms(list(chosen.values()), unmatched)


def _said(parsed: ParsedQuery) -> Iterator[_Spelling]:
    for word in parsed.words:
        emphasis = IDENTIFIER_EMPHASIS if word in parsed.identifiers else 1.0
        parts = parts_of(word)
        for part in parts:
            if len(parts) == 1 or part not in STOP_WORDS:
                yield part, word, emphasis / len(parts) ** PART_DECAY, ()
        yield whole_of(word), word, emphasis, parts


def _guessed(parsed: ParsedQuery) -> Iterator[_Spelling]:
    for first, second in pairwise(parsed.words):
        for start in (first, whole_of(first)):
            parts = parts_of(first) + parts_of(second)
            yield whole_of(f"{start}_{second}"), f"{first} {second}", PAIR_EMPHASIS, parts
    for word in parsed.words:
        if short := _short_forms().get(whole_of(word)):
            yield short, word, SHORT_FORM_EMPHASIS, parts_of(word)


@cache
def _short_forms() -> dict[str, str]:
    return {whole_of(word): whole_of(short) for word, short in SHORT_FORMS.items()}


def _is_missing(view: View, word: str) -> bool:
    """An identifier must be there whole. Of a run of Chinese or Thai, any word will do."""
    wanted = terms(word)[-1:] if word.isascii() else terms(word)
    return bool(wanted) and not any(_holders(view, term) for term in wanted)


def _holders(view: View, term: str) -> int:
    counts = (len(view.postings(field, term).docs) for field in ("body", "name", "folders"))
    return next(filter(None, counts), 0)
