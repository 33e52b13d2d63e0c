"""From a ranked passage to a place with a line to jump to, and from a file to why it ranks."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import compress, takewhile
from typing import NamedTuple

import numpy as np

from pi_lsp.explore.hits import Hit, Place, tier_of
from pi_lsp.explore.query.terms import Term, parts_of
from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.explore.ranking.pointers import Pointer
from pi_lsp.explore.ranking.sources import Sources, positions_with
from pi_lsp.explore.roles import Role
from pi_lsp.index import PassageKind, Symbol
from pi_lsp.search import Array, common_start, words
from pi_lsp.syntax import IMPORT_LINE
from pi_lsp.text import one_line, shorten

WINDOW_REACH = 3
"""How many lines a place has on each side of a line that is in no definition."""
SHOWN_SYMBOLS = 5
PATH_TERM_FACTOR = 0.3
"""A term in the file's own path says little about where in the file to look."""
NAME_PREFERENCE = 2.0
"""A definition's own line is chosen unless another holds this many times its weight."""

_LINE_CHARS = 1_000
_SIGNATURE_CHARS = 240
_LINE_TERMS = 10
_INNER_KINDS = ("function", "method", "class", "heading")
_SHOWN_WORDS = 5


class _Spot(NamedTuple):
    doc: int
    line: int
    symbol: Symbol | None


class Describer:
    """Makes the places and hits of one query's candidates, which are given by column.

    Only the `leading` definitions are read for their best line, since reading costs more than
    ranking. The others are placed at their names.
    """

    def __init__(self, sources: Sources, candidates: Candidates, leading: Collection[int]) -> None:
        self._sources = sources
        self._candidates = candidates
        self._leading = leading
        self._has_matching_name: Array = candidates.passages.counts["symbols"].sum(axis=0) > 0
        self._spots: dict[int, _Spot] = {}
        self._by_file: defaultdict[int, list[Pointer]] = defaultdict(list)
        self._by_passage: defaultdict[int, list[Pointer]] = defaultdict(list)
        for pointer, file, passage in sorted(
            candidates.targets, key=lambda it: (it.pointer.evidence == "defines", -it.pointer.bonus)
        ):
            self._by_file[file].append(pointer)
            self._by_passage[passage].append(pointer)

    def place(self, passage: int, relevance: float) -> Place:
        doc, line, symbol = self._spot(passage)
        path, relevance = self._sources.view.paths[doc], round(relevance, 3)
        if symbol:
            span = symbol.first_line, symbol.end_line
            names = symbol.qualified, symbol.kind, symbol.signature
            return Place(path, line, *span, *names, None, relevance, tier_of(relevance))
        last = min(line + WINDOW_REACH, int(self._sources.view.line_counts[doc]))
        span = max(1, line - WINDOW_REACH), max(line, last)
        text = shorten(one_line(self._sources.line(doc, line)[:_LINE_CHARS]), _SIGNATURE_CHARS)
        return Place(path, line, *span, None, None, text, None, relevance, tier_of(relevance))

    def hit(self, file: int, passages: Array, relevance: float) -> Hit:
        """`passages` are the file's own, best first."""
        best = self._spot(int(passages[0]))
        path = self._candidates.files.paths[file]
        return Hit.of(path, best.line, relevance, self._names(best, passages), self._reasons(file))

    def _names(self, best: _Spot, passages: Array) -> list[str]:
        """The names in a file that match, in the order of their passages."""
        own, terms = self._candidates.passages, self._candidates.terms.rows.keys()
        matching = passages[self._has_matching_name[passages]][:SHOWN_SYMBOLS]
        positions = own.records["symbol"][matching].tolist()
        names = [best.symbol.name] if best.symbol else []
        names += [self._sources.outline(best.doc).names[at] for at in positions if at >= 0]
        shown = [name for name in dict.fromkeys(names) if not terms.isdisjoint(parts_of(name))]
        return shown[:SHOWN_SYMBOLS]

    def _reasons(self, file: int) -> list[str]:
        """The strongest first. A word is credited once, to the best place that has it."""
        files, terms = self._candidates.files, self._candidates.terms.all
        pointed = dict.fromkeys(pointer.reason for pointer in self._by_file[file] if pointer.reason)
        reasons = list(pointed)[:_SHOWN_WORDS]
        said = {
            pointer.reason.split()[1]
            for pointer in self._by_file[file]
            if pointer.evidence == "defines"
        }
        held = {
            field: {term.text for term in compress(terms, counts[:, file].tolist())}
            for field, counts in files.counts.items()
        }
        role = files.roles[file]
        by_label: dict[str, Collection[str]] = {
            "name matches": files.name_fits[file].matched,
            "folder matches": files.folder_matches[file],
            "headings match" if role is Role.DOCS else "symbols match": held["symbols"],
            "text has": held["body"],
        }
        for label, texts in by_label.items():
            if texts and (new := [word for word in self._words_in(texts) if word not in said]):
                reasons.append(f"{label} {', '.join(new[:_SHOWN_WORDS])}")
                said.update(new)
        if role is not Role.CODE:
            reasons.append(f"{role.value} file")
        return reasons or ["matches weakly"]

    def _words_in(self, held: Collection[str]) -> list[str]:
        """As the query spells them. Of an identifier that is there only in part, the parts."""
        terms = self._candidates.terms
        joined = [term for term in terms.all if term.parts and term.text in held]
        whole = {word for term in joined for word in term.word.split()}
        spelled = [
            term.word if term.word in whole else spelling
            for term, spelling in self._spellings
            if term.word in whole or term.text in held
        ]
        return list(dict.fromkeys(spelled))

    @cached_property
    def _spellings(self) -> list[tuple[Term, str]]:
        return [(term, term.spelling) for term in self._candidates.terms.simple]

    def _spot(self, passage: int) -> _Spot:
        if passage not in self._spots:
            self._spots[passage] = self._find_spot(passage)
        return self._spots[passage]

    def _find_spot(self, passage: int) -> _Spot:
        """At the line that the query points at, else at the one that holds most of it."""
        candidates, sources = self._candidates, self._sources
        doc = int(candidates.files.docs[candidates.passages.files[passage]])
        _, last, position, line, kind = candidates.passages.records[passage].item()[:5]
        symbol = sources.symbol(doc, position)
        if pointer := next((it for it in self._by_passage[passage] if it.is_firm), None):
            if pointer.evidence == "defines" or symbol is None:
                return _spot_at(sources, doc, pointer.line)
            return _Spot(doc, pointer.line, symbol)
        seeks_a_use = self._seeks_a_use(passage)
        if symbol and not seeks_a_use and not self._may_beat_its_name(passage):
            return _Spot(doc, line, symbol)
        if symbol and kind != PassageKind.FUNCTION:
            last = _end_of_head(sources.outline(doc).symbols_from(position))
        scores = self._line_scores(self._weights[:, passage], sources.lines(doc, line, last))
        best = min(scores, key=lambda at: (-scores[at], at), default=0)
        if symbol is None:
            return _spot_at(sources, doc, line + best)
        if seeks_a_use or scores[best] > scores[0] * NAME_PREFERENCE:
            line += best
        return _Spot(doc, line, symbol)

    def _may_beat_its_name(self, passage: int) -> bool:
        """Whether a definition is worth reading for a better line than its first."""
        if passage not in self._leading:
            return False
        weights = self._weights[:, passage]
        in_name = weights @ (self._candidates.passages.counts["symbols"][:, passage] > 0)
        return bool(in_name * NAME_PREFERENCE < weights.sum())

    def _seeks_a_use(self, passage: int) -> bool:
        """Whether the query is one identifier, which the passage has but does not define."""
        candidates = self._candidates
        if not candidates.parsed.is_only_a_name:
            return False
        return bool(candidates.passages.counts["body"][~candidates.terms.is_guess, passage].all())

    @cached_property
    def _weights(self) -> Array:
        """By term and passage: what a line gains by having the term."""
        candidates = self._candidates
        in_path = (candidates.in_names + candidates.in_folders)[:, candidates.passages.files] > 0
        held = (candidates.passages.counts["body"] > 0) * np.where(in_path, PATH_TERM_FACTOR, 1)
        return np.asarray(held * candidates.terms.passage_weights[:, None])

    def _line_scores(self, weights: Array, lines: list[str]) -> defaultdict[int, float]:
        """The weight that each line holds, by its position. An import counts for half."""
        text, terms = _folded("\n".join(lines)), self._candidates.terms.all
        scores: defaultdict[int, float] = defaultdict(float)
        heaviest = sorted(enumerate(weights.tolist()), key=lambda it: -it[1])[:_LINE_TERMS]
        for row, weight in heaviest:
            for at in positions_with(text, common_start(terms[row].text)) if weight else ():
                scores[at] += weight
        most = max(scores.values(), default=0)
        for at, score in scores.items():
            if score > most / 2 and IMPORT_LINE.match(lines[at][:_LINE_CHARS]):
                scores[at] /= 2
        return scores


def _spot_at(sources: Sources, doc: int, line: int) -> _Spot:
    """In the definition that is named on a line, or else in the innermost one around it."""
    around = sources.outline(doc).around(line)
    named_here = [symbol for symbol in around if symbol.line == line]
    symbols = named_here or [symbol for symbol in around if symbol.kind != "module"]
    return _Spot(doc, line, symbols[-1] if symbols else None)


def _end_of_head(symbols: Iterator[Symbol]) -> int:
    """The last line of the first symbol, a class or a section, before any passage inside it."""
    own = next(symbols)
    inside = takewhile(lambda symbol: symbol.line <= own.end_line, symbols)
    starts = (
        it.first_line for it in inside if it.kind in _INNER_KINDS and it.first_line > own.line
    )
    return next(starts, own.end_line + 1) - 1


def _folded(text: str) -> str:
    """Without the letter case, underscores and accents that terms lack."""
    text = text.lower().replace("_", "")
    if text.isascii():
        return text
    return "\n".join(
        line if line.isascii() else " ".join(words(line[:_LINE_CHARS])).casefold()
        for line in text.split("\n")
    )
