"""From a ranked passage to a place with a line to jump to, and from a file to why it ranks."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import compress, islice, takewhile

import numpy as np

from pi_lsp.explore.hits import Place
from pi_lsp.explore.query.terms import parts_of
from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.explore.ranking.pointers import Pointer
from pi_lsp.explore.ranking.sources import Sources
from pi_lsp.explore.roles import Role
from pi_lsp.index import Outline, PassageKind, Symbol
from pi_lsp.search import Array, common_start, words
from pi_lsp.syntax import IMPORT_LINE
from pi_lsp.text import RelPath, one_line, shorten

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


class Describer:
    """Makes the places and reasons of one query's candidates, which are given by column."""

    def __init__(self, sources: Sources, candidates: Candidates) -> None:
        self._sources = sources
        self._candidates = candidates
        self._places: dict[int, Place] = {}
        self._by_file: defaultdict[int, list[Pointer]] = defaultdict(list)
        self._by_passage: defaultdict[int, list[Pointer]] = defaultdict(list)
        for pointer, file, passage in sorted(
            candidates.targets, key=lambda it: (it.pointer.evidence == "defines", -it.pointer.bonus)
        ):
            self._by_file[file].append(pointer)
            self._by_passage[passage].append(pointer)

    def place(self, passage: int) -> Place:
        if passage not in self._places:
            self._places[passage] = self._place(passage)
        return self._places[passage]

    def symbols(self, passages: list[int]) -> list[str]:
        """The names that match in one file, from its passages in rank order."""
        files, own = self._candidates.files, self._candidates.passages
        outline = self._sources.outline(int(files.docs[own.files[passages[0]]]))
        matching = compress(passages, own.counts["symbols"][:, passages].sum(axis=0).tolist())
        terms = self._candidates.terms.rows
        best = self.place(passages[0])
        names = [
            it.name
            for it in outline.symbols
            if it.first_line == best.first and it.qualified == best.symbol
        ][:1]
        for passage in islice(matching, SHOWN_SYMBOLS):
            if (position := own.records["symbol"][passage]) >= 0:
                names.append(outline.symbols[position].name)
        return [name for name in dict.fromkeys(names) if terms.keys() & parts_of(name)][
            :SHOWN_SYMBOLS
        ]

    def reasons(self, file: int) -> list[str]:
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
        spelled = (
            term.word if term.word in whole else term.spelling
            for term in terms.simple
            if term.word in whole or term.text in held
        )
        return list(dict.fromkeys(spelled))

    def _place(self, passage: int) -> Place:
        """At the line that the query points at, else at the one that holds most of it."""
        candidates, view = self._candidates, self._sources.view
        doc = int(candidates.files.docs[candidates.passages.files[passage]])
        first, last, position = candidates.passages.records[passage].item()[:3]
        symbol = self._sources.outline(doc).symbols[position] if position >= 0 else None
        if pointer := next((it for it in self._by_passage[passage] if it.is_firm), None):
            if pointer.evidence == "defines" or symbol is None:
                return _place_around(self._sources, doc, pointer.line)
            return _place_of(view.paths[doc], pointer.line, symbol)
        weights, line = self._weights[:, passage], symbol.line if symbol else first
        in_name = weights @ (candidates.passages.counts["symbols"][:, passage] > 0)
        if symbol and in_name * NAME_PREFERENCE >= weights.sum() and not self._seeks_a_use(passage):
            return _place_of(view.paths[doc], line, symbol)  # no line can beat it, so none is read
        if symbol and candidates.passages.records["kind"][passage] != PassageKind.FUNCTION:
            last = _end_of_head(self._sources.outline(doc), position)
        scores = self._line_scores(weights, self._sources.lines(doc, line, last))
        best = min(scores, key=lambda at: (-scores[at], at), default=0)
        if symbol is None:
            return _place_around(self._sources, doc, line + best)
        if scores[best] > scores[0] * NAME_PREFERENCE or self._seeks_a_use(passage):
            line += best
        return _place_of(view.paths[doc], line, symbol)

    def _seeks_a_use(self, passage: int) -> bool:
        """Whether the query is one identifier, which the passage has but does not define."""
        own = self._candidates.passages
        return self._candidates.parsed.is_only_a_name and bool(own.counts["body"][:, passage].all())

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
            for at in _lines_with(text, common_start(terms[row].text)) if weight else ():
                scores[at] += weight
        most = max(scores.values(), default=0)
        for at, score in scores.items():
            if score > most / 2 and IMPORT_LINE.match(lines[at][:_LINE_CHARS]):
                scores[at] /= 2
        return scores


def _place_around(sources: Sources, doc: int, line: int) -> Place:
    view = sources.view
    around = sources.outline(doc).around(line)
    if symbols := [it for it in around if it.line == line] or [
        it for it in around if it.kind != "module"
    ]:
        return _place_of(view.paths[doc], line, symbols[-1])
    first, last = max(1, line - WINDOW_REACH), min(line + WINDOW_REACH, int(view.line_counts[doc]))
    text = shorten(one_line(sources.line(doc, line)[:_LINE_CHARS]), _SIGNATURE_CHARS)
    return Place(view.paths[doc], line, first, max(line, last), None, None, text)


def _place_of(path: RelPath, line: int, symbol: Symbol) -> Place:
    return replace(Place.of(path, symbol), line=line)


def _end_of_head(outline: Outline, position: int) -> int:
    """The last line of a class or a section before the first passage inside it."""
    own = outline.symbols[position]
    later = islice(outline.symbols, position + 1, None)
    inside = takewhile(lambda symbol: symbol.line <= own.end_line, later)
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


def _lines_with(text: str, part: str) -> Iterator[int]:
    """The positions of the lines that have `part`."""
    line = end = 0
    while (start := text.find(part, end)) >= 0:
        line += text.count("\n", end, start)
        yield line
        end = text.find("\n", start)
        if end < 0:
            return
