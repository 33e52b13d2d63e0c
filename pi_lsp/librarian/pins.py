"""Which version of a library the workspace uses, by the manifest nearest to a file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pi_lsp.errors import Refusal
from pi_lsp.librarian import names, versions
from pi_lsp.librarian.manifests import Ecosystem, Entry, Format, format_of
from pi_lsp.librarian.records import Pin
from pi_lsp.syntax import language_of
from pi_lsp.workspace import Snapshot

MANIFESTS = 200
"""The most manifests and lock files that are looked at, nearest first."""

_ECOSYSTEMS: dict[str, Ecosystem] = {
    "python": "python",
    "rust": "cargo",
    "go": "go",
    **dict.fromkeys(("javascript", "typescript", "tsx", "vue", "svelte", "astro"), "npm"),
}
_PACKAGE = re.compile(r"@?[\w./-]{1,214}", re.ASCII)
_WORD = re.compile(r"(`|\b(?:in|with|using|of) )?(@?\w(?:[\w./:-]*\w)?)")
_NOT_OURS = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third_party|testdata|(?:__)?fixtures(?:__)?|examples?)/"
)


@dataclass(frozen=True)
class _File:
    path: str
    folder: str
    format: Format


@dataclass(frozen=True)
class _Found:
    file: _File
    entry: Entry

    def pin(self) -> Pin | None:
        entry = self.entry
        return (
            Pin(entry.name, entry.version, entry.exact, self.file.path) if entry.version else None
        )


class Pins:
    """Reads the disk, so call it off the event loop. An unreadable file costs a warning."""

    def __init__(self, snapshot: Snapshot, near: str | None) -> None:
        self._snapshot = snapshot
        self._near = f"{near}/" if near else ""
        language = language_of(near or "")
        self._ecosystem = _ECOSYSTEMS.get(language.name) if language else None
        self._entries: dict[str, list[Entry]] = {}
        self.warnings: list[str] = []

    def find(self, library: str) -> Pin | None:
        """`library` is a package's name, an import's, or what people call it."""
        for loosely in (False, True):
            for is_lock in (False, True):
                files = [file for file in self._files if file.format.is_lock == is_lock]
                for found in self._matches(library, files, loosely):
                    return self._settled(found)
        return None

    def mentioned(self, query: str) -> list[str]:
        """The words of `query` that name a direct dependency, the likeliest subject first."""
        declared = set()
        for file in self._files:
            for entry in () if file.format.is_lock else self._read(file):
                declared |= {names.key(entry.alias or entry.name), _nickname(entry)}
        found = {}
        for cue, written in _WORD.findall(query):
            for word in (written, re.split(r"\.|::", written)[0]):
                if {names.key(word), names.short(word)} & declared:
                    found[word] = bool(cue)
                    break
        return sorted(found, key=lambda word: not found[word])

    @cached_property
    def _files(self) -> list[_File]:
        """Those above the path, deepest first, then those below it; failing both, any."""
        files = [
            _File(path, known[1], known[0])
            for path in self._snapshot.paths()
            if (known := format_of(path)) and self._ecosystem in (None, known[0].ecosystem)
        ]
        files.sort(key=lambda file: file.folder.count("/"))
        above = [file for file in files if self._near.startswith(file.folder)]
        above.sort(key=lambda file: -len(file.folder))
        others = [it for it in files if it not in above and not _NOT_OURS.search(it.folder)]
        below = [file for file in others if file.folder.startswith(self._near)]
        return (above + below or others)[:MANIFESTS]

    def _read(self, file: _File) -> list[Entry]:
        if file.path not in self._entries:
            try:
                text = re.sub(r"\r\n?", "\n", self._snapshot.read_public(file.path).text)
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

    def _matches(self, library: str, files: Sequence[_File], loosely: bool) -> Iterator[_Found]:
        for file in files:
            entries = self._read(file)
            if loosely:
                named = (it for it in entries if _nickname(it) == names.short(library))
                yield from (_Found(file, it) for it in named if "/" not in library)
                continue
            by_key = {names.key(it.name): it for it in reversed(entries)}
            by_key |= {names.key(it.alias): it for it in entries if it.alias}
            forms = _forms(library, file.format.ecosystem)
            yield from (_Found(file, by_key[form]) for form in forms if form in by_key)

    def _settled(self, declared: _Found) -> Pin | None:
        """The version that the files in the declaring folder, or above it, come down to."""
        file, wanted = declared.file, declared.entry
        if wanted.version and wanted.exact and not file.format.is_lock:
            return declared.pin()
        related = [
            _Found(other, entry)
            for other in self._files
            if other.format.ecosystem == file.format.ecosystem
            and file.folder.startswith(other.folder)
            for entry in self._read(other)
            if entry.version and names.key(entry.name) == names.key(wanted.name)
        ]
        exact = [it for it in related if it.entry.exact and _allows(wanted, it.entry)]
        # A member of a workspace may leave the range to the root's manifest.
        ranges = (it for it in (declared, *related) if it.entry.version and not it.entry.exact)
        series = next(ranges, None)
        best = max(exact, key=lambda it: _fit(it, declared, series), default=series)
        return best.pin() if best else None


def _nickname(entry: Entry) -> str:
    """Nobody calls @babel/core "core"."""
    return names.key(entry.name) if entry.name.startswith("@") else names.short(entry.name)


def _forms(library: str, ecosystem: Ecosystem) -> list[str]:
    """The keys of the packages that an import could come from, likeliest first."""
    if ecosystem == "python":
        return names.python_forms(library)
    parts = re.split("/|::", library)
    prefixes = ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]
    return [names.key(name) for name in (*prefixes, library.partition(".")[0])]


def _allows(wanted: Entry, candidate: Entry) -> bool:
    """A lock file that the range has left behind pins nothing."""
    if wanted.exact or wanted.version is None or candidate.version is None:
        return True
    recent = versions.numbers(candidate.version) >= versions.numbers(wanted.version)
    return recent and versions.compatible(wanted.version, candidate.version)


def _fit(candidate: _Found, declared: _Found, series: _Found | None) -> tuple[object, ...]:
    """Higher is likelier to be the copy that the declaring folder gets."""
    entry, file, version = candidate.entry, candidate.file, candidate.entry.version or ""
    return (
        len(file.folder),
        file.format.is_lock,
        entry.user is not None and file.folder + entry.user == declared.file.folder,
        entry.spec is not None and entry.spec == declared.entry.spec,
        series is not None and versions.compatible(series.entry.version or "", version),
        entry.user == "",
        versions.numbers(version),
    )
