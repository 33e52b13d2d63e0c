"""The copy of a library that the project has installed: its README, declarations and code."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from pi_lsp import explore
from pi_lsp.agent import Tool
from pi_lsp.errors import Refusal
from pi_lsp.index import View
from pi_lsp.librarian.passages import scores_by_term
from pi_lsp.librarian.records import shown_path
from pi_lsp.markdown import fenced, find_fences
from pi_lsp.packages import OpenLibrary, name_key, short_name
from pi_lsp.providers import Message, Passage, mask
from pi_lsp.syntax import language_of
from pi_lsp.text import RelPath, cite, find_locations, split_lines

_PLACES = 6
_CANDIDATES = 100
_FROM_ONE_FILE = 2
_PRIVATE_DROP, _UNDOCUMENTED_DROP = 8, 3  # places in the ranking
_CODE_LINES = 80
_CODE_CHARS = 10_000
_SECTIONS = 3
_SECTION_LINES = 60
_DOCUMENTS = 10
_CONSTRUCTORS = ("__init__", "constructor")
_TOOLS = ("search", "definition", "read", "grep")

_README = re.compile(r"(?:^|/)(?:readme[^/]*|metadata|pkg-info)$", re.IGNORECASE)
_CHANGELOG = re.compile(
    r"(?:^|/)(?:change(?:s|log)|history|news|release[^/]*)[^/]*$", re.IGNORECASE
)
_HEADING = re.compile(r"#{1,6} +(\S.*)")
_UNDERLINE = re.compile(r"([=~^-])\1{2,}\s*$")
_HEADING_WEIGHT = 3.0


class InstalledSource:
    """One package for one run. Its methods read the disk.

    A model sees paths within the package. The user sees them from the workspace's `root`.
    """

    def __init__(self, library: OpenLibrary, root: Path, keys: Sequence[str]) -> None:
        self.package = library.package
        self._library = library
        self._root = root
        self._hide = partial(mask, keys=keys)
        self._code = explore.CodeTools(lambda: library.snapshot, library.index, keys)
        self._seen_before: Mapping[str, Sequence[int]] = {}

    def tools(self) -> list[Tool]:
        return [
            replace(
                tool,
                name=f"package_{tool.name}",
                description=f"In the installed {self.package} only. {tool.description}",
            )
            for tool in self._code.tools()
            if tool.name in _TOOLS
        ]

    def close(self) -> None:
        self._code.close()

    def passages(self, query: str, changes: bool) -> list[Passage]:
        """The best definitions and README sections, alternating. `changes` adds the changelog."""
        query = self._without_own_name(query)
        turns = zip_longest(self._sections(query, changes), self._definitions(query))
        return [passage for passage in chain.from_iterable(turns) if passage]

    def saved(self, messages: Sequence[Message]) -> dict[str, Any]:
        """What a follow-up needs, as JSON: the lines that the model has read."""
        lines = {path: sorted(numbers) for path, numbers in self._seen(messages).items()}
        return {"installed": {str(self.package): lines}}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._seen_before = saved.get("installed", {}).get(str(self.package), {})

    def has_location(self, target: str) -> bool:
        path, colon, _ = target.rpartition(":")
        return bool(colon) and path in self._library.snapshot.listing.files

    def check(self, answer: str, messages: Sequence[Message]) -> tuple[str, list[Passage], int]:
        """Check the answer's citations.

        Gives it with each one marked or made followable, what the model read, and how many failed.
        """
        seen = self._seen(messages)
        paths = self._library.snapshot.listing.files
        evidence = explore.Evidence(str(self._library.folder), paths, seen)
        answer, citations = explore.check_citations(answer, evidence)
        read = [(RelPath(it.path), it.line) for it in citations if it.verified]
        cited = {path for path, _ in read}
        read += [(path, min(lines)) for path, lines in seen.items() if path not in cited]
        sources = [self._passage(path, line, path, "") for path, line in read]
        return self._followable(answer), sources, sum(not it.verified for it in citations)

    def _seen(self, messages: Sequence[Message]) -> dict[RelPath, set[int]]:
        seen = self._code.seen(messages)
        for path, numbers in self._seen_before.items():
            seen.setdefault(RelPath(path), set()).update(numbers)
        return seen

    def _definitions(self, query: str) -> Iterator[Passage]:
        snapshot = self._library.snapshot
        view = self._library.index.view(snapshot)
        ranking = explore.search_code(view, snapshot, query, limit=_CANDIDATES)
        for place in _public_first(view, ranking.places)[:_PLACES]:
            with suppress(Refusal):
                lines = split_lines(self._hide(snapshot.peek(place.path).text))
                first = max(place.first, place.line - _CODE_LINES // 2)
                code = "".join(lines[first - 1 : min(place.last, first + _CODE_LINES - 1)])
                language = language_of(place.path)
                text = fenced(code[:_CODE_CHARS], language.name if language else "")
                yield self._passage(place.path, place.line, place.symbol or place.path, text)

    def _sections(self, query: str, changes: bool) -> list[Passage]:
        """Python keeps the README in METADATA, which the index does not take for a document."""
        paths = sorted(self._library.snapshot.listing.files, key=lambda path: path.count("/"))
        documents = [
            it for it in paths if _README.search(it) or (changes and _CHANGELOG.search(it))
        ]
        sections: list[Passage] = []
        for path in documents[:_DOCUMENTS]:
            with suppress(Refusal):
                text = self._hide(self._library.snapshot.peek(path).text)
                sections += (self._passage(path, *it) for it in _split(path, text))
        if not sections:
            return []
        texts = [(it.title.partition(": ")[2], it.text) for it in sections]
        scores = sum(scores_by_term(query, texts, _HEADING_WEIGHT).values(), np.zeros(len(texts)))
        return [sections[n] for n in np.argsort(-scores, kind="stable")[:_SECTIONS] if scores[n]]

    def _without_own_name(self, query: str) -> str:
        """Within the package, its name tells nothing."""
        names = {name_key(self.package.name), short_name(self.package.name)}
        rest = " ".join(it for it in query.split() if name_key(it.strip("`?,.")) not in names)
        return rest or query

    def _passage(self, path: RelPath, line: int, subject: str, text: str) -> Passage:
        return Passage(f"{self.package}: {subject}", f"{self._shown(path)}:{line}", text)

    def _shown(self, path: str) -> str:
        return shown_path(self._library.folder / path, self._root)

    def _followable(self, answer: str) -> str:
        pieces, position = [], 0
        for location in find_locations(answer):
            if location.path in self._library.snapshot.listing.files:
                start, end = location.span
                shown = self._shown(location.path)
                written = shown + answer[start + len(location.path) : end]
                needs_quotes = cite(shown, 1).startswith("`") and not answer.startswith("`", end)
                pieces += [answer[position:start], f"`{written}`" if needs_quotes else written]
                position = end
        return "".join([*pieces, answer[position:]])


def _public_first(view: View, places: Sequence[explore.Place]) -> list[explore.Place]:
    """Public and documented definitions first, few from one file, and no twins (.js and .mjs)."""
    kept: dict[object, tuple[int, explore.Place]] = {}
    for position, place in enumerate(places):
        doc = view.doc(place.path)
        if doc is None or _README.search(place.path):
            continue
        around = view.stored_outline(doc).around(place.line)
        symbol = around[-1] if around and place.symbol else None
        if symbol and symbol.name in _CONSTRUCTORS and not symbol.comment and len(around) > 1:
            symbol = around[-2]  # whose docstring says how to make one
            place = explore.Place.of(place.path, symbol)
        if symbol and re.match(r"[_#](?!_)", symbol.name):
            position += _PRIVATE_DROP
        if not (symbol and symbol.comment):
            position += _UNDOCUMENTED_DROP
        twin = (symbol.name, symbol.comment or symbol.signature) if symbol else place
        kept.setdefault(twin, (position, place))
    taken: Counter[RelPath] = Counter()
    varied = []
    for _, place in sorted(kept.values(), key=lambda it: it[0]):
        taken[place.path] += 1
        if taken[place.path] <= _FROM_ONE_FILE:
            varied.append(place)
    return varied


def _split(path: str, text: str) -> Iterator[tuple[int, str, str]]:
    """The first line, the heading and the text of each section of Markdown or reStructuredText."""
    lines = split_lines(text)
    code = {number for block in find_fences(text) for number in block.lines}
    first = 1
    if path.endswith(("METADATA", "PKG-INFO")):  # its fields end at the first blank line
        first += next((n for n, line in enumerate(lines, 1) if not line.strip("\r\n")), 0)
    starts = {first: "README" if _README.search(path) else path}
    for number, (line, below) in enumerate(pairwise([*lines, ""]), 1):
        if number < first or number in code:
            continue
        last = next(reversed(starts))
        if heading := _HEADING.match(line):
            starts[number] = heading[1].strip()
        elif re.search(r"\w", line) and _UNDERLINE.match(below):
            starts[number] = line.strip()
        elif number - last >= _SECTION_LINES and not lines[number - 2].strip():
            starts[number] = starts[last]
    for start, end in pairwise([*starts, len(lines) + 1]):
        section = "".join(lines[start - 1 : end - 1])
        if len(section.split()) > len(starts[start].split()) + 1:  # more than its heading
            yield start, starts[start], section
