"""The index terms of a query, where they stand, and how much each of them tells."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import compress, pairwise, takewhile
from typing import NamedTuple

import numpy as np

from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.query.vocabulary import (
    BASE_FORMS,
    SHORT_FORMS,
    STOP_WORDS,
    in_american_spelling,
)
from pi_lsp.explore.roles import is_known_suffix
from pi_lsp.index import Matches, View
from pi_lsp.search import Array, terms, words

MAX_TERMS = 200
IDENTIFIER_EMPHASIS = 1.3
PAIR_EMPHASIS = 0.3
"""Of two neighbouring words read as one name: "thread pool" finds `ThreadPool`."""
SHORT_FORM_EMPHASIS = 0.4
PART_DECAY = 0.3
"""Each of an identifier's n parts counts for n to the minus this."""
RARITY_POWER = 0.7
"""Below 1, since the rarest word of a question is often only the asker's way of putting it."""

_COMMON_TERM_PASSAGES = 20_000
"""A paste is not searched for by a term that more passages hold, which bounds its memory."""
_POSTINGS_BUDGET = 150_000
"""A question finds its candidates by its rarest terms, up to this many matches. Only a very large
repository has more. The other terms count once the candidates are known.
"""


class Term(NamedTuple):
    text: str
    word: str
    """What the query says."""
    emphasis: float
    parts: tuple[str, ...] = ()
    """The terms that this one joins or abbreviates, if any."""
    is_guess: bool = False
    """Whether it is only how code might put what the query says."""

    @property
    def spelling(self) -> str:
        """The word, or this part of it, as the query has it."""
        start = self.word.lower().find(self.text[:-1])
        if start < 0 or self.text == whole_of(self.word):
            return self.word
        end = start + len(self.text)
        return self.word[start:end] + "".join(takewhile(str.islower, self.word[end:]))


@dataclass(frozen=True)
class QueryTerms:
    """Each array has a value for each of `all`."""

    all: list[Term]
    files: Array
    """How many files have the term."""
    passages: Array
    names: Array
    """How many passages have it in their text, and in the name of a symbol."""
    file_count: int
    passage_count: int
    unmatched: list[str]
    """The query's words that no file has."""

    @cached_property
    def simple(self) -> list[Term]:
        """The words and the parts of identifiers, in the query's order."""
        return [term for term in self.all if not term.parts]

    @cached_property
    def is_simple(self) -> Array:
        return np.array([not term.parts for term in self.all], bool)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {term.text: row for row, term in enumerate(self.all)}

    @cached_property
    def emphases(self) -> Array:
        return np.array([term.emphasis for term in self.all])

    @cached_property
    def is_guess(self) -> Array:
        return np.array([term.is_guess for term in self.all], bool)

    @cached_property
    def asked_weights(self) -> Array:
        """By rarity among files. A word that no file has is the rarest of all."""
        return np.asarray(self.emphases * rarity(self.files, self.file_count) ** RARITY_POWER)

    @cached_property
    def weights(self) -> Array:
        return np.asarray(self.asked_weights * (self.files > 0))

    @cached_property
    def passage_weights(self) -> Array:
        """By rarity among passages."""
        rarities = rarity(self.passages, self.passage_count) ** RARITY_POWER
        return np.asarray(self.emphases * rarities * (self.files > 0))

    def texts_where(self, is_wanted: Array) -> list[str]:
        """One for each row. The others are empty, which matches nothing."""
        return [term.text if is_wanted[row] else "" for row, term in enumerate(self.all)]


class Lookup(NamedTuple):
    """A query's terms, and their postings. The rows of the matches count `terms.all`."""

    terms: QueryTerms
    body: Matches
    symbols: Matches
    put_off: tuple[int, ...] = ()
    """The rows of the terms that `body` lacks for being too common."""

    def within(self, view: View, docs: Array) -> "Lookup":
        """In these files alone, and so with every term."""
        terms = self.terms
        body, symbols = (
            view.passages.matches_in(docs, field, terms.texts_where(holders > 0))
            for field, holders in (("body", terms.passages), ("symbols", terms.names))
        )
        return Lookup(terms, body, symbols)


def rarity(holders: Array, total: int) -> Array:
    """BM25's inverse document frequency."""
    holders = np.maximum(holders, 1)
    return np.asarray(np.log1p((np.maximum(total - holders, 0) + 0.5) / (holders + 0.5)))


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


def look_up(parsed: ParsedQuery, view: View) -> Lookup:
    chosen = _choose_terms(parsed)
    texts = [term.text for term in chosen]
    most = _COMMON_TERM_PASSAGES if parsed.is_paste else None
    put_off = [] if parsed.is_paste else _too_common(view.passages.sizes("body", texts))
    sought = ["" if row in put_off else text for row, text in enumerate(texts)]
    body = view.passages.matches("body", sought, most)
    symbols = view.passages.matches("symbols", texts, most)
    files = np.bincount(body.by_file.rows, minlength=len(chosen))
    passages = np.bincount(body.by_file.rows, body.by_file.passages, len(chosen))
    for row in put_off:
        files[row], passages[row] = view.passages.spread(texts[row])
    for row in np.flatnonzero(files == 0).tolist():
        files[row] = _paths_with(view, texts[row])
    held = set(compress(texts, files))
    query_terms = QueryTerms(
        chosen,
        files,
        passages,
        np.bincount(symbols.rows, minlength=len(chosen)),
        len(view),
        view.passages.count,
        [] if parsed.is_paste or parsed.is_output else _unmatched(parsed, chosen, held),
    )
    return Lookup(query_terms, body, symbols, tuple(put_off))


def _too_common(sizes: Array) -> list[int]:
    """The rows of the terms that no longer fit in the budget, when the rarest are taken first."""
    order = np.argsort(sizes, kind="stable")
    earlier = np.cumsum(sizes[order]) - sizes[order]
    return list(order[(earlier > 0) & (earlier + sizes[order] > _POSTINGS_BUDGET)].tolist())


def _choose_terms(parsed: ParsedQuery) -> list[Term]:
    """A term that several words share has the emphasis of the strongest."""
    chosen: dict[str, Term] = {}
    for term in _said(parsed):
        if term.text not in chosen or term.emphasis > chosen[term.text].emphasis:
            chosen[term.text] = term
    for term in _guessed(parsed):
        chosen.setdefault(term.text, term)
    chosen.pop("", None)
    strongest = set(sorted(chosen, key=lambda text: -chosen[text].emphasis)[:MAX_TERMS])
    return [term for term in chosen.values() if term.text in strongest]


def _said(parsed: ParsedQuery) -> Iterator[Term]:
    for word, emphasis in parsed.words.items():
        if word in parsed.identifiers:
            emphasis *= IDENTIFIER_EMPHASIS
        parts = parts_of(word)
        for part in parts:
            if len(parts) == 1 or part not in STOP_WORDS:
                yield Term(part, word, emphasis / len(parts) ** PART_DECAY)
        if whole_of(word) not in parts:
            yield Term(whole_of(word), word, emphasis, parts)


def _guessed(parsed: ParsedQuery) -> Iterator[Term]:
    in_title = [word for word, emphasis in parsed.words.items() if emphasis >= 1]
    for first, second in pairwise(in_title):
        parts = parts_of(first) + parts_of(second)
        for start in (first, whole_of(first)):
            joined = whole_of(f"{start}_{second}")
            yield Term(joined, f"{first} {second}", PAIR_EMPHASIS, parts, is_guess=True)
    for word in in_title:
        if short := _short_forms().get(whole_of(word)):
            yield Term(short, word, SHORT_FORM_EMPHASIS, parts_of(word), is_guess=True)
        form = BASE_FORMS.get(word.lower()) or in_american_spelling(word.lower())
        if form != word.lower():
            yield Term(whole_of(form), word, 1.0, parts_of(word), is_guess=True)


@cache
def _short_forms() -> dict[str, str]:
    return {whole_of(word): whole_of(short) for word, short in SHORT_FORMS.items()}


def _unmatched(parsed: ParsedQuery, chosen: list[Term], held: set[str]) -> list[str]:
    """An identifier must be there whole. Of a run of Chinese or Thai, any word will do."""
    guessed = {term.word for term in chosen if term.is_guess and term.text in held}
    suffixes = {path.rpartition(".")[2] for path in parsed.paths if "." in path}
    excused = guessed | set(filter(is_known_suffix, suffixes))
    lacking = {term.text for term in chosen} - held
    unmatched = []
    for word in parsed.words:
        wanted = terms(word)[-1:] if word.isascii() else terms(word)
        if wanted and word not in excused and lacking.issuperset(wanted):
            unmatched.append(word)
    return unmatched


def _paths_with(view: View, term: str) -> int:
    return len(view.postings("name", term).docs) or len(view.postings("folders", term).docs)
