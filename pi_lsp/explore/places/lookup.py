"""From a name, a location or a file to the places that it means."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pi_lsp import search, system
from pi_lsp.errors import Refusal
from pi_lsp.explore.hits import Place
from pi_lsp.explore.places.excerpts import GAP
from pi_lsp.explore.ranking.sources import Masker, text_of
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index import QUALIFIER, Index, Outline, View
from pi_lsp.syntax import suffix_kind
from pi_lsp.text import RelPath, cite, counted, shorten
from pi_lsp.workspace import Snapshot, is_secret

_WINDOW_REACH = 10
_SHOWN_WHOLE = 3
"""A name with more definitions than this lists them without their code."""
_LISTED = 100
_SUGGESTED = 8

_LINES = re.compile(r"(?P<path>.+?)(?::L?|#L)(?P<first>\d{1,9})(?:[-–]L?(?P<last>\d{1,9})|:\d+)?:?")
_NAME_IN_FILE = re.compile(r"(?P<path>.+?\.\w+)(?:::?|#)(?P<name>\D.*)")


@dataclass
class PlaceReader:
    """One reading of a workspace. `hide` masks the code, and `chars` caps it. It may block."""

    snapshot: Snapshot
    index: Index
    hide: Masker | None = None
    chars: int | None = None
    warnings: list[str] = field(default_factory=list)

    def places(self, target: str) -> list[Place]:
        """For a file, `path:line`, `path:first-last`, `path:symbol` or a symbol."""
        target = target.strip().strip("`")
        if path := self._file(target):
            return self._outline_places(path)
        if located := _LINES.fullmatch(target):
            path = self._file(located["path"])
            if path is None:
                raise Refusal(f"There is no file {located['path']} in {self.snapshot.root}.")
            last = int(located["last"]) if located["last"] else None
            return [self._at(path, int(located["first"]), last)]
        within = _NAME_IN_FILE.fullmatch(target)
        if within and (path := self._file(within["path"])):
            name = within["name"].removesuffix("()")
            if symbols := self._outline(path).named(name):
                return self._definitions(name, [Place.of(path, symbol) for symbol in symbols])
            raise Refusal(f"{path} does not define {name}. Read {path} for its outline.")
        return self._named(target.removesuffix("()"))

    def _file(self, raw: str) -> RelPath | None:
        """The public file at that path, or the only one whose path ends so."""
        if system.is_unsafe_spelling(raw, self.snapshot.root):
            return None  # on Windows, as `path:line` and `Oven::preheat` are
        path = self.snapshot.confine(raw)
        if self.snapshot.exists(path) and not os.path.isdir(self.snapshot.root / path):
            if is_secret(raw) or not self.snapshot.is_public(path):
                raise Refusal(f"{raw} is ignored, secret or not a regular file, so it is not read.")
            return path
        if "." not in raw or not suffix_kind(raw.rpartition(".")[2].lower()):
            return None  # as `Oven.preheat` is, for which no listing need be searched
        ending = f"/{path}"
        files = (*self.snapshot.listing.files, *self.snapshot.public_buffers)
        alike = sorted({other for other in files if other.endswith(ending)})
        if len(alike) > 1:
            listed = ", ".join(alike[:_SUGGESTED])
            raise Refusal(f"{len(alike)} paths end in {raw}, such as {listed}. Give one in full.")
        return alike[0] if alike else None

    def _outline(self, path: RelPath) -> Outline:
        """From the index, but without waiting for it to be built."""
        view = self.index.view(self.snapshot, wait=0)
        doc = view.doc(path)
        if doc is not None and view.complete:
            return view.outline(doc)
        try:
            return self.index.outline(self.snapshot.read(path))
        except Refusal as refusal:
            self.warnings.append(str(refusal))
            return Outline()

    def _outline_places(self, path: RelPath) -> list[Place]:
        lines = self._lines(path)
        places = [Place.of(path, symbol) for symbol in self._outline(path).symbols]
        if not places:
            self.warnings.append(
                f"{path} defines nothing. Read {path}:1-{len(lines)} for its text."
            )
        return places

    def _at(self, path: RelPath, line: int, last: int | None) -> Place:
        lines = self._lines(path)
        if not 1 <= line <= len(lines) or (last is not None and last < line):
            size = counted(len(lines), "line")
            raise Refusal(f"{path} has {size}. Give a line among them, or a rising range.")
        if last is None and (around := self._outline(path).around(line)):
            return self._whole(replace(Place.of(path, around[-1]), line=line))
        first = line if last else max(line - _WINDOW_REACH, 1)
        last = min(last or line + _WINDOW_REACH, len(lines))
        return self._whole(Place(path, line, first, last, None, None, shorten(lines[line - 1])))

    def _named(self, name: str) -> list[Place]:
        view = self.index.view(self.snapshot)
        self.warnings += view.warnings
        bare = QUALIFIER.split(name)[-1]
        docs = sorted({*view.defining(name).tolist(), *view.defining(bare).tolist()})
        places = [
            Place.of(path, symbol)
            for path, outline in _outlines(view, _with_qualifier(view, name, docs))
            for symbol in outline.named(name) or outline.named(_without_module(name, path))
        ]
        if not places:
            raise Refusal(self._no_such_name(view, name, bare, docs))
        return self._definitions(name, places)

    def _no_such_name(self, view: View, name: str, bare: str, docs: list[int]) -> str:
        if name and os.path.isdir(self.snapshot.root / name):
            return f"{name} is a folder. Name a file in it, or give it to explore as `directory`."
        alike = [
            f"{symbol.qualified} ({cite(path, symbol.line)})"
            for path, outline in _outlines(view, docs)
            for symbol in outline.symbols
            if search.identifier(symbol.name) == search.identifier(bare)
        ]
        cause = f"No file or definition is named {shorten(name, 200)}"
        if not view.complete:
            cause += " in the part that is indexed so far"
        if alike:
            return f"{cause}. These are near: {', '.join(alike[:_SUGGESTED])}."
        return f"{cause}. Ask explore, or name the installed package in `library`."

    def _definitions(self, name: str, places: list[Place]) -> list[Place]:
        places.sort(key=lambda it: (it.kind == "declaration", role_of(it.path) is not Role.CODE))
        if len(places) <= _SHOWN_WHOLE:
            return [self._whole(place, len(places)) for place in places]
        shown = f" The first {_LISTED} are listed." if len(places) > _LISTED else ""
        self.warnings.append(
            f"{name} has {len(places):,} definitions.{shown} Read one by its path:line."
        )
        return places[:_LISTED]

    def _whole(self, place: Place, among: int = 1) -> Place:
        code = "\n".join(self._lines(place.path)[place.first - 1 : place.last])
        if self.chars and len(code) > (room := self.chars // among):
            code = code[:room].rpartition("\n")[0] or code[:room] + GAP
            following = place.first + code.count("\n") + 1
            rest = f" Read {place.path}:{following}-{place.last} for the rest."
            self.warnings.append(
                f"The code is cut in or after line {following - 1}."
                + (rest if following <= place.last else "")
            )
        return replace(place, code=code)

    def _lines(self, path: RelPath) -> list[str]:
        self.snapshot.read(path)  # refuses one that is binary or too large
        lines = text_of(self.snapshot, path, self.hide).split("\n")
        return lines[:-1] if len(lines) > 1 and not lines[-1] else lines


def _outlines(view: View, docs: list[int]) -> Iterator[tuple[RelPath, Outline]]:
    return ((view.paths[doc], view.outline(doc)) for doc in docs)


def _with_qualifier(view: View, name: str, docs: list[int]) -> list[int]:
    """Hundreds of files define `__init__`, and few have the `Oven` of `Oven.__init__`."""
    qualifier = "".join(QUALIFIER.split(name)[-2:-1])
    if len(docs) <= _SHOWN_WHOLE or not (terms := search.terms(qualifier)):
        return docs
    holders = set(view.postings("body", terms[0]).docs.tolist())
    return [doc for doc in docs if doc in holders or qualifier in _modules_in(view.paths[doc])]


def _modules_in(path: RelPath) -> set[str]:
    return {"crate", *re.split(r"[/.]", path.replace("-", "_"))}


def _without_module(name: str, path: RelPath) -> str:
    """`escape` of `django.utils.html.escape`, if the parts before it are in the file's path."""
    in_path = _modules_in(path)
    *qualifiers, bare = QUALIFIER.split(name)
    while qualifiers and qualifiers[0] in in_path:
        qualifiers.pop(0)
    return ".".join([*qualifiers, bare])
