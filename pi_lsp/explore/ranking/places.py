"""From a ranked passage to a place with a line to jump to, and from a file to why it ranks."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from pi_lsp.explore.hits import Place
from pi_lsp.explore.query.terms import parts_of
from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.explore.ranking.pointers import Pointer
from pi_lsp.explore.ranking.sources import Sources
from pi_lsp.explore.roles import Role
from pi_lsp.index import Symbol, View
from pi_lsp.search import Array, words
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
        outline = self._sources.view.outline(int(files.docs[own.files[passages[0]]]))
        matching = compress(passages, own.counts["symbols"][:, passages].sum(axis=0).tolist())
        terms = {term.text for term in self._candidates.terms.all}
        names: list[str] = []
        for passage in list(matching)[:SHOWN_SYMBOLS]:
            first, last, position = own.records[passage].item()[:3]
            if position >= 0 and terms.intersection(parts_of(outline.symbols[position].name)):
                names.append(outline.symbols[position].name)
                continue
            inside = (symbol.name for symbol in outline.symbols if first <= symbol.line <= last)
            held = {name: len(terms.intersection(parts_of(name))) for name in inside}
            names += [name for name, count in held.items() if 0 < count == max(held.values())][:2]
        return list(dict.fromkeys(names))[:SHOWN_SYMBOLS]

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
        symbol = view.outline(doc).symbols[position] if position >= 0 else None
        if pointer := next((it for it in self._by_passage[passage] if it.is_firm), None):
            if pointer.evidence == "defines" or symbol is None:
                return _place_around(self._sources, doc, pointer.line)
            return _place_of(view.paths[doc], pointer.line, symbol)
        scores = self._line_scores(passage, doc, symbol.line if symbol else first, last)
        line = min(scores, key=lambda number: (-scores[number], number), default=first)
        if symbol is None:
            return _place_around(self._sources, doc, line)
        if scores[line] <= scores[symbol.line] * NAME_PREFERENCE and not self._seeks_a_use(passage):
            line = symbol.line
        return _place_of(view.paths[doc], max(line, symbol.line), symbol)

    def _seeks_a_use(self, passage: int) -> bool:
        """Whether the query is one identifier, which the passage has but does not define."""
        own = self._candidates.passages
        return self._candidates.parsed.is_only_a_name and bool(own.counts["body"][:, passage].all())

    def _line_scores(
        self, passage: int, doc: int, first: int, last: int
    ) -> defaultdict[int, float]:
        """The weight that each of a passage's own lines holds. An import counts for half."""
        candidates = self._candidates
        file, terms = int(candidates.passages.files[passage]), candidates.terms
        in_path = candidates.files.name_fits[file].matched | candidates.files.folder_matches[file]
        weights = terms.passage_weights * (candidates.passages.counts["body"][:, passage] > 0)
        scores: defaultdict[int, float] = defaultdict(float)
        if not weights.any():
            return scores
        lines = _folded("\n".join(self._sources.lines(doc, first, last)))
        for number in _lines_of_others(self._sources.view, doc, first, last):
            lines[number - first : number - first + 1] = [""]
        heaviest: Array = np.argsort(-weights, kind="stable")[:_LINE_TERMS]
        for row in heaviest[weights[heaviest] > 0].tolist():
            term = terms.all[row]
            weight = float(weights[row]) * (PATH_TERM_FACTOR if term.text in in_path else 1)
            start = _common_start(term.text)
            for number in [number for number, line in enumerate(lines, first) if start in line]:
                scores[number] += weight
        for number in scores:
            if IMPORT_LINE.match(self._sources.line(doc, number)[:_LINE_CHARS]):
                scores[number] /= 2
        return scores


def _place_around(sources: Sources, doc: int, line: int) -> Place:
    view = sources.view
    around = view.outline(doc).around(line)
    if symbols := [it for it in around if it.line == line] or [
        it for it in around if it.kind != "module"
    ]:
        return _place_of(view.paths[doc], line, symbols[-1])
    first, last = max(1, line - WINDOW_REACH), min(line + WINDOW_REACH, int(view.line_counts[doc]))
    text = shorten(one_line(sources.line(doc, line)[:_LINE_CHARS]), _SIGNATURE_CHARS)
    return Place(view.paths[doc], line, first, max(line, last), None, None, text)


def _place_of(path: RelPath, line: int, symbol: Symbol) -> Place:
    return replace(Place.of(path, symbol), line=line)


def _lines_of_others(view: View, doc: int, first: int, last: int) -> list[int]:
    """Those in a span that belong to passages inside it."""
    records = view.passages.records(view.passages.of(np.array([doc])))
    inside = records[(records["first"] > first) & (records["last"] <= last)]
    return [n for start, end in inside[["first", "last"]].tolist() for n in range(start, end + 1)]


def _folded(text: str) -> list[str]:
    """Its lines, without the letter case, underscores and accents that terms lack."""
    return [
        line if line.isascii() else " ".join(words(line[:_LINE_CHARS])).casefold()
        for line in text.lower().replace("_", "").split("\n")
    ]


def _common_start(term: str) -> str:
    """What every form of a term starts with: the stemmer makes "queri" of "query"."""
    return term[:-1] if len(term) > 3 and term[-1] in "ie" else term
