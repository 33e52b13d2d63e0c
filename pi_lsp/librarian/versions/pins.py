"""Which library a question is about, and which version of it the workspace uses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.librarian.records import Pin, Question, shown_path
from pi_lsp.librarian.versions import ranges
from pi_lsp.librarian.versions.manifests import Dependency, ManifestFormat, format_of
from pi_lsp.librarian.versions.ranges import version_in
from pi_lsp.packages import (
    InstalledPackage,
    InstalledPackages,
    name_key,
    python_forms,
    short_name,
    split_version,
)
from pi_lsp.syntax import Ecosystem, language_of
from pi_lsp.text import with_line_ending
from pi_lsp.workspace import Snapshot

MANIFESTS = 200
"""The most manifests and lock files that are looked at, nearest first."""

_PACKAGE = re.compile(r"@?[\w./-]{1,214}", re.ASCII)
_WORD = re.compile(r"(`|\b(?:in|with|using|of) )?(@?\w(?:[\w./:-]*\w)?)")
_NOT_OURS = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third_party|testdata|(?:__)?fixtures(?:__)?|examples?)/"
)

_MENTIONS = 3
_CUED_WORDS = 10


@dataclass(frozen=True)
class _Manifest:
    path: str
    folder: str
    format: ManifestFormat


@dataclass(frozen=True)
class _Declaration:
    file: _Manifest
    entry: Dependency

    def pin(self) -> Pin | None:
        entry = self.entry
        return (
            Pin(entry.name, entry.version, entry.exact, self.file.path) if entry.version else None
        )


class Pins:
    """The versions that a workspace's manifests and lock files name, seen from the path `near`.

    It reads the disk. An unreadable file costs a warning.
    """

    def __init__(self, snapshot: Snapshot, near: str | None) -> None:
        self._snapshot = snapshot
        self._near = f"{near}/" if near else ""
        language = language_of(near or "")
        self._ecosystem = language.ecosystem if language else None
        self._entries: dict[str, list[Dependency]] = {}
        self.warnings: list[str] = []

    def find(self, library: str) -> Pin | None:
        """`library` is a package's name, an import's, or what people call it."""
        for loosely in (False, True):
            for is_lock in (False, True):
                files = [file for file in self._files if file.format.is_lock == is_lock]
                for declaration in self._matches(library, files, loosely):
                    return self._settled(declaration)
        return None

    def mentioned(self, query: str) -> list[str]:
        """The words of `query` that name a direct dependency, the likeliest subject first."""
        declared = set()
        for file in self._files:
            for entry in () if file.format.is_lock else self._read(file):
                declared |= {name_key(entry.alias or entry.name), _nickname(entry)}
        cued = {}
        for cue, written in _WORD.findall(query):
            for word in (written, re.split(r"\.|::", written)[0]):
                if {name_key(word), short_name(word)} & declared:
                    cued[word] = bool(cue)
                    break
        return sorted(cued, key=lambda word: not cued[word])

    @cached_property
    def _files(self) -> list[_Manifest]:
        """Those above the path, deepest first, then those below it; failing both, any."""
        files = [
            _Manifest(path, known[1], known[0])
            for path in self._snapshot.paths()
            if (known := format_of(path)) and self._ecosystem in (None, known[0].ecosystem)
        ]
        files.sort(key=lambda file: file.folder.count("/"))
        above = [file for file in files if self._near.startswith(file.folder)]
        above.sort(key=lambda file: -len(file.folder))
        others = [it for it in files if it not in above and not _NOT_OURS.search(it.folder)]
        below = [file for file in others if file.folder.startswith(self._near)]
        return (above + below or others)[:MANIFESTS]

    def _read(self, file: _Manifest) -> list[Dependency]:
        if file.path not in self._entries:
            try:
                text = with_line_ending(self._snapshot.read_public(file.path).text, "\n")
                entries = [it for it in file.format.read(text) if _PACKAGE.fullmatch(it.name)]
            except (Refusal, ValueError, RecursionError) as error:
                entries = []
                # One in some other folder is nothing that the user asked about.
                if self._near.startswith(file.folder):
                    reason = str(error).rstrip(".")
                    self.warnings.append(
                        f"No version is taken from {file.path}: {reason}."
                        " Correct it, or give `library` as name@version."
                    )
            self._entries[file.path] = entries
        return self._entries[file.path]

    def _matches(
        self, library: str, files: Sequence[_Manifest], loosely: bool
    ) -> Iterator[_Declaration]:
        for file in files:
            entries = self._read(file)
            if loosely:
                named = (it for it in entries if _nickname(it) == short_name(library))
                yield from (_Declaration(file, it) for it in named if "/" not in library)
                continue
            by_key = {name_key(it.name): it for it in reversed(entries)}
            by_key |= {name_key(it.alias): it for it in entries if it.alias}
            forms = _forms(library, file.format.ecosystem)
            yield from (_Declaration(file, by_key[form]) for form in forms if form in by_key)

    def _settled(self, declared: _Declaration) -> Pin | None:
        """The version that the files in the declaring folder, or above it, come down to."""
        file, wanted = declared.file, declared.entry
        if wanted.version and wanted.exact and not file.format.is_lock:
            return declared.pin()
        related = [
            _Declaration(other, entry)
            for other in self._files
            if other.format.ecosystem == file.format.ecosystem
            and file.folder.startswith(other.folder)
            for entry in self._read(other)
            if entry.version and name_key(entry.name) == name_key(wanted.name)
        ]
        exact = [it for it in related if it.entry.exact and _allows(wanted, it.entry)]
        # A member of a workspace may leave the range to the root's manifest.
        ranged = (it for it in (declared, *related) if it.entry.version and not it.entry.exact)
        series = next(ranged, None)
        best = max(exact, key=lambda it: _fit(it, declared, series), default=series)
        return best.pin() if best else None


def _nickname(entry: Dependency) -> str:
    """Nobody calls @babel/core "core"."""
    return name_key(entry.name) if entry.name.startswith("@") else short_name(entry.name)


def _forms(library: str, ecosystem: Ecosystem) -> list[str]:
    """The keys of the packages that an import could come from, likeliest first."""
    if ecosystem == "python":
        return python_forms(library)
    parts = re.split("/|::", library)
    prefixes = ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]
    return [name_key(name) for name in (*prefixes, library.partition(".")[0])]


def _allows(wanted: Dependency, candidate: Dependency) -> bool:
    """A lock file that the range has left behind pins nothing."""
    if wanted.exact or wanted.version is None or candidate.version is None:
        return True
    recent = ranges.numbers(candidate.version) >= ranges.numbers(wanted.version)
    return recent and ranges.compatible(wanted.version, candidate.version)


def _fit(
    candidate: _Declaration, declared: _Declaration, series: _Declaration | None
) -> tuple[object, ...]:
    """Higher is likelier to be the copy that the declaring folder gets."""
    entry, file, version = candidate.entry, candidate.file, candidate.entry.version or ""
    return (
        len(file.folder),
        file.format.is_lock,
        entry.user is not None and file.folder + entry.user == declared.file.folder,
        entry.spec is not None and entry.spec == declared.entry.spec,
        series is not None and ranges.compatible(series.entry.version or "", version),
        entry.user == "",
        ranges.numbers(version),
    )


class AskedLibrary:
    """Which library a question is about, its version, and the copy of it that is installed.

    `library` is the package's name: the one asked about, else a dependency that the query names.
    It reads manifests, so make it and ask it off the event loop.
    """

    def __init__(self, question: Question, snapshot: Snapshot, settings: Settings) -> None:
        self._root = snapshot.root
        self._declared = Pins(snapshot, question.near)
        self._installed = InstalledPackages(snapshot, settings, question.near)
        given = (question.library or "").strip()
        mentioned = [given] if given else self._mentioned(question.query)[:_MENTIONS]
        self.library = mentioned[0] if mentioned else None
        self.copy: InstalledPackage | None = None
        self.absence: str | None = None
        """Why there is no copy of the library that was named."""
        self._mismatch: str | None = None

        pins: list[Pin | None]
        name, written = split_version(given)
        if (version := version_in(written)) and not given.startswith("/"):
            self.library, pins = name, [Pin(name, version, "." in version)]
        else:
            pins = [self._pin(name) for name in mentioned]
        self.pin = pins[0] if pins else None
        self.pins = [*dict.fromkeys(filter(None, pins))]
        if mentioned and not given.startswith("/"):
            self._find_copy(mentioned[0])
        if self.pin and self.library and short_name(self.library) != short_name(self.pin.name):
            self.library = self.pin.name

    @property
    def warnings(self) -> list[str]:
        return [*dict.fromkeys(filter(None, [*self._declared.warnings, self._mismatch]))]

    def pin_of(self, name: str) -> Pin | None:
        """For any library that a model asks about. A version that the user gave wins."""
        if self.pin and name_key(name) == name_key(self.pin.name):
            return self.pin
        if self.pin and "/" not in name and short_name(name) == short_name(self.pin.name):
            return self.pin
        return self._pin(name)

    def _mentioned(self, query: str) -> list[str]:
        """A package that is installed but not declared needs a cue, as in "with httpx"."""
        if declared := self._declared.mentioned(query):
            return declared
        cued = [word for cue, word in _WORD.findall(query) if cue][:_CUED_WORDS]
        return [
            word
            for word in cued
            if any(name_key(it.name) == name_key(word) for it in self._copies(word, None))
        ]

    def _pin(self, name: str) -> Pin | None:
        """The installed version, unless a lock file or a manifest names an exact one."""
        declared = self._declared.find(name)
        copies = [] if declared and declared.exact else self._copies(name, declared)
        if copies and (version := version_in(copies[0].version)):
            return Pin(copies[0].name, version, True, shown_path(copies[0].record, self._root))
        return declared

    def _copies(self, name: str, pin: Pin | None) -> list[InstalledPackage]:
        """Those of the ecosystem whose manifest pins it, if one does."""
        manifest = format_of(pin.path) if pin and pin.path else None
        return [
            copy
            for copy in self._installed.named(name)
            if copy.list_files and (manifest is None or manifest[0].ecosystem == copy.ecosystem)
        ]

    def _find_copy(self, asked: str) -> None:
        try:
            chosen, _ = self._installed.choose(asked)
        except Refusal as refusal:
            self.absence = str(refusal)
            return
        if self.pin is None or self.pin.path is None:
            self.copy = chosen
            return
        copies = self._copies(asked, self.pin)
        pinned = [it for it in copies if ranges.same(it.version, self.pin.version)]
        self.copy = next(iter(pinned or copies), None)
        if self.copy and not pinned:
            self._mismatch = (
                f"{self.pin.path} pins {self.pin}, but {self.copy.version} is installed,"
                " and that copy is the one read. Install the pinned version."
            )
