"""What a query points at outright: frames, files, folders, patterns, quoted text and names.

In a question these are instructions, so they earn a bonus that is set. It is in the units of the
fitted score, where 1 multiplies the odds by e. In a bug report they are only evidence, and
`signals` weighs them.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np

from pi_lsp import globs
from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.query.terms import Lookup, parts_of
from pi_lsp.explore.ranking.frames import resolve_frames, resolve_location
from pi_lsp.explore.ranking.messages import find_echoes
from pi_lsp.explore.ranking.names import files_named, files_of_module, find_definitions
from pi_lsp.explore.ranking.sources import Sources
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index import View
from pi_lsp.search import Array, best_of
from pi_lsp.text import RelPath

SEED = 2.5
UNMATCHED_SEED = -8.0
"""A neighbour with no word of the question is listed, but after the files that have one."""
SCOPE = 4.0
MESSAGE = 4.0
SOLE_WORD = 5.0
PHRASE = 8.0
NAMED_FILE = 10.0
SOLE_DEFINITION = 16.0
PATTERN = 20.0
NAMED_PROSE = 20.0
"""For a named file that is not code, which has its role's penalty to make up."""
NAMED_LINE = 30.0
"""For `path:line`, and a few times over for a trace's inner frames, which no message outweighs."""

IN_TRACE = "in the trace"

_ADMITTED = 20
"""How many files one pointer of a question may add to the candidates."""
_ADMITTED_BY_PASTE = 2
_PHRASE_READS = 12
_TELLING_WORDS = 2.5
"""Of a message. Two will do if they open a clause."""

Evidence = Literal["frame", "innermost_frame", "location", "named_file", "message", "defines"]


class Pointer(NamedTuple):
    doc: int
    line: int = 0
    """0 for the file as a whole."""
    reason: str = ""
    bonus: float = 0.0
    evidence: Evidence | None = None
    strength: float = 1.0

    @property
    def is_firm(self) -> bool:
        """Whether its line is where to jump."""
        return bool(self.reason or self.bonus)


def neighbours(view: View, seeds: Sequence[RelPath]) -> dict[RelPath, str]:
    """The seeds and the files next to them in the import graph, each with its reason."""
    near = dict.fromkeys(seeds, "a given file")
    for seed in seeds:
        for path in view.graph.imports(seed):
            near.setdefault(path, f"imported by {seed}")
        for path in view.graph.importers(seed):
            near.setdefault(path, f"imports {seed}")
    return near


class PointerFinder:
    """For one query. `scores` has a first, rough score for each file."""

    def __init__(
        self, sources: Sources, parsed: ParsedQuery, lookup: Lookup, scores: Array, scope: range
    ) -> None:
        self._sources = sources
        self._view = sources.view
        self._parsed = parsed
        self._lookup = lookup
        self._scores = scores
        self._scope = scope

    def find(self, shortlist: list[int], seeds: Sequence[RelPath]) -> list[Pointer]:
        """Into the shortlisted files, and into a few more for each thing pointed at."""
        pointers = [*self._frames(), *self._locations(), *self._messages()]
        docs = {*shortlist, *(pointer.doc for pointer in pointers)}
        pointers += [*self._paths(docs), *self._patterns(docs), *self._seeds(docs, seeds)]
        is_named = any(pointer.bonus >= NAMED_FILE for pointer in pointers)
        pointers += self._definitions(docs, self._parsed.is_only_a_name and not is_named)
        pointers += self._phrases()
        return [pointer for pointer in pointers if pointer.doc in self._scope]

    def _frames(self) -> Iterator[Pointer]:
        spots = resolve_frames(self._sources, self._parsed.frames)
        for depth, (doc, line) in enumerate(spots):
            yield Pointer(doc, line, IN_TRACE, evidence="frame", strength=(1 + depth) ** -0.5)
            if self._parsed.is_output:
                yield Pointer(doc, line, bonus=NAMED_LINE * (1 + 4 / (1 + depth)))
        for doc, line in spots[:1]:
            yield Pointer(doc, line, evidence="innermost_frame")

    def _locations(self) -> Iterator[Pointer]:
        """In a program's output, a location is more often the caller's than the cause."""
        parsed = self._parsed
        is_asked_for = not (parsed.is_paste or parsed.is_output)
        for location in parsed.locations[:_ADMITTED]:
            spots = resolve_location(self._view, location)
            for doc, line in spots:
                bonus = NAMED_LINE if is_asked_for else 0.0
                yield Pointer(doc, line, "named in the question", bonus, "location", 1 / len(spots))

    def _messages(self) -> Iterator[Pointer]:
        """When the query is a program's output, the longest piece in its own code earns a bonus."""
        view, echoes = self._view, find_echoes(self._sources, self._parsed)
        own = [echo for echo in echoes if role_of(view.paths[echo.doc]) is Role.CODE]
        most = max((echo.words for echo in own), default=0)
        for echo in echoes:
            is_sure = echo.words >= _TELLING_WORDS
            is_best = is_sure and self._parsed.is_output and echo in own and echo.words == most
            reason, bonus = "has the message" if is_sure else "", MESSAGE if is_best else 0.0
            yield Pointer(echo.doc, echo.line, reason, bonus, "message", echo.words)

    def _paths(self, docs: set[int]) -> Iterator[Pointer]:
        view, is_asked_for = self._view, not (self._parsed.is_paste or self._parsed.is_output)
        for hint in self._parsed.paths:
            named = _files_meant(view, hint)
            is_file_name = bool(named) and view.paths[named[0]].endswith(hint.rpartition("/")[2])
            for doc in self._admit(docs, named):
                bonus = NAMED_FILE if role_of(view.paths[doc]) is Role.CODE else NAMED_PROSE
                bonus = bonus if is_asked_for and is_file_name else 0.0
                yield Pointer(doc, 0, "named in the question", bonus, "named_file", 1 / len(named))
            if is_asked_for:
                self._admit(docs, view.under(hint))
                for doc in sorted(docs.difference(named)):
                    if f"/{hint}/" in f"/{view.paths[doc]}" or f"/{hint}." in f"/{view.paths[doc]}":
                        yield Pointer(doc, 0, f"in {hint}", SCOPE)

    def _patterns(self, docs: set[int]) -> Iterator[Pointer]:
        """A pattern may start in any folder."""
        view = self._view
        matching: set[str] = set()
        for pattern in self._parsed.patterns:
            with suppress(globs.BadGlob, globs.TooCostly):
                matching.update(globs.Glob(f"**/{pattern}").select(view.paths))
        reason = f"matches {' or '.join(self._parsed.patterns)}"
        for doc in self._admit(docs, [doc for doc in map(view.doc, matching) if doc is not None]):
            yield Pointer(doc, 0, reason, PATTERN)

    def _seeds(self, docs: set[int], seeds: Sequence[RelPath]) -> Iterator[Pointer]:
        view, near = self._view, neighbours(self._view, seeds)
        for doc in self._admit(docs, [doc for doc in map(view.doc, near) if doc is not None]):
            bonus = SEED if self._scores[doc] else UNMATCHED_SEED
            yield Pointer(doc, 0, near[view.paths[doc]], bonus)

    def _definitions(self, docs: set[int], is_sole_name: bool) -> Iterator[Pointer]:
        """Of each name, and of each owner of one. A name tells less the more files define it."""
        view, emphases = self._view, dict(self._parsed.names)
        for name, emphasis in self._parsed.names.items():
            for end in range(len(name) - 1, 0, -1):
                emphases.setdefault(name[:end], emphasis * 0.7)
        for name, emphasis in emphases.items():
            definers = view.defining(name[-1])
            definitions = [
                (doc, definition)
                for doc in self._admit(docs, definers)
                for definition in find_definitions(
                    name, view.paths[doc], self._sources.outline(doc)
                )
            ]
            surest = max((definition.sureness for _, definition in definitions), default=0)
            rivals = sum((sureness / surest) ** 4 for _, (sureness, _) in definitions)
            rivals += max(len(definers) - len(definitions), 0) * 0.1
            for doc, (sureness, symbol) in definitions:
                verb = "declares" if symbol.kind == "declaration" else "defines"
                bonus = 0.0
                if is_sole_name and name in self._parsed.names:
                    bonus = _sole_name_bonus(name, view.paths[doc]) * sureness**2
                strength = emphasis * sureness * (sureness / surest) ** 2 / rivals**0.5
                yield Pointer(doc, symbol.line, f"{verb} {symbol.name}", bonus, "defines", strength)

    def _phrases(self) -> Iterator[Pointer]:
        view, body = self._view, self._lookup.body
        for phrase in self._parsed.phrases:
            is_said = np.array([it.text in parts_of(phrase) for it in self._lookup.terms.all], bool)
            is_said[list(self._lookup.put_off)] = False
            passages, held = np.unique(body.passages[is_said[body.rows]], return_counts=True)
            docs = np.array(
                sorted({*view.passages.docs(passages[held == is_said.sum()]).tolist()}), int
            )
            for doc in best_of(self._scores, self._in_scope(docs), _PHRASE_READS).tolist():
                lines = enumerate(self._sources.lines(doc, 1, int(view.line_counts[doc])), 1)
                if line := next((n for n, text in lines if phrase.lower() in text.lower()), 0):
                    yield Pointer(doc, line, "has the quoted text", PHRASE)

    def _admit(self, docs: set[int], group: Sequence[int] | Array) -> list[int]:
        """Adds the best of `group` to `docs`, and returns all of it that is then among them."""
        members = self._in_scope(np.sort(np.asarray(group, np.intp)))
        room = _ADMITTED_BY_PASTE if self._parsed.is_paste else _ADMITTED
        docs.update(best_of(self._scores, members, room).tolist())
        return [doc for doc in members.tolist() if doc in docs]

    def _in_scope(self, docs: Array) -> Array:
        return np.asarray(docs[(docs >= self._scope.start) & (docs < self._scope.stop)])


def _files_meant(view: View, hint: str) -> list[int]:
    """By the end of a path, by another machine's path, or by a dotted module."""
    if "." not in hint:
        return files_named(view, hint)
    names = hint.split("/")
    namesakes = files_named(view, names[-1])
    for start in range(max(len(names) - 1, 1)):
        ending = "/" + "/".join(names[start:])
        if named := [doc for doc in namesakes if f"/{view.paths[doc]}".endswith(ending)]:
            return named
    modules = hint.split(".")
    for end in range(len(modules), 1, -1):
        if named := files_of_module(view, modules[:end]):
            return named
    return []


def _sole_name_bonus(name: tuple[str, ...], path: str) -> float:
    """A plain word may be a topic too, so it earns less, and nothing outside the code proper."""
    if len(name) > 1 or not name[0].islower() or len(parts_of(name[0])) > 1:
        return SOLE_DEFINITION
    return SOLE_WORD if role_of(path) is Role.CODE else 0.0
