"""Which version of a library the workspace uses, by the manifest nearest to a file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pi_lsp.errors import Refusal
from pi_lsp.librarian import Pin, names, versions
from pi_lsp.librarian.manifests import Ecosystem, Entry, Format, format_of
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
_WORD = re.compile(r"@?\w[\w./-]*\w")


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
        """The words of `query` that name a direct dependency, those written as code first."""
        declared = {
            form(name)
            for file in self._files
            if not file.format.is_lock
            for entry in self._read(file)
            for name in (entry.name, entry.alias or entry.name)
            for form in (names.key, names.short)[: 1 if name.startswith("@") else 2]
        }
        words = [
            word
            for word in dict.fromkeys(_WORD.findall(query))
            if {names.key(word), names.short(word), names.key(word.partition(".")[0])} & declared
        ]
        return sorted(words, key=lambda word: f"`{word}" not in query)

    @cached_property
    def _files(self) -> list[_File]:
        """Those above the file, deepest first; then the others, shallowest first."""
        files = [
            _File(path, known[1], known[0])
            for path in self._snapshot.paths()
            if (known := format_of(path)) and "node_modules/" not in path
        ]

        def distance(file: _File) -> tuple[bool, int]:
            above, depth = self._near.startswith(file.folder), file.folder.count("/")
            return not above, -depth if above else depth

        usable = (file for file in files if self._ecosystem in (None, file.format.ecosystem))
        return sorted(usable, key=distance)[:MANIFESTS]

    def _read(self, file: _File) -> list[Entry]:
        if file.path not in self._entries:
            try:
                text = re.sub(r"\r\n?", "\n", self._snapshot.read_public(file.path).text)
                entries = [it for it in file.format.read(text) if _PACKAGE.fullmatch(it.name)]
            except (Refusal, ValueError, RecursionError) as error:
                entries = []
                # A stray fixture deep in the tree is nothing that the user asked about.
                if self._near.startswith(file.folder):
                    reason = str(error).rstrip(".")
                    self.warnings.append(f"No version is taken from {file.path}: {reason}.")
            self._entries[file.path] = entries
        return self._entries[file.path]

    def _matches(self, library: str, files: Sequence[_File], loosely: bool) -> Iterator[_Found]:
        for file in files:
            entries = self._read(file)
            if loosely:
                wanted = names.short(library)
                named = [
                    it for it in entries if it.name[0] != "@" and names.short(it.name) == wanted
                ]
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
        # A member of a workspace may leave the range to the root's manifest.
        ranges = (it for it in (declared, *related) if it.entry.version and not it.entry.exact)
        limit = next(ranges, None)
        exact = [it for it in related if it.entry.exact and _allows(limit, it)]
        best = max(exact, key=lambda it: _fit(declared, it), default=limit)
        return best.pin() if best else None


def _forms(library: str, ecosystem: Ecosystem) -> list[str]:
    """The keys of the packages that an import could come from, likeliest first."""
    if ecosystem == "python":
        return names.python_forms(library)
    parts = re.split("/|::", library)
    prefixes = ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]
    return [names.key(name) for name in (*prefixes, library.partition(".")[0])]


def _allows(limit: _Found | None, candidate: _Found) -> bool:
    """A lock file that the range has left behind pins nothing."""
    if limit is None or limit.entry.version is None or candidate.entry.version is None:
        return True
    return versions.numbers(candidate.entry.version) >= versions.numbers(limit.entry.version)


def _fit(declared: _Found, candidate: _Found) -> tuple[object, ...]:
    """Higher is likelier to be the copy that the declaring folder gets."""
    wanted, entry, file = declared.entry, candidate.entry, candidate.file
    return (
        len(file.folder),
        file.format.is_lock,
        entry.user is not None and file.folder + entry.user == declared.file.folder,
        entry.spec is not None and entry.spec == wanted.spec,
        not wanted.exact and versions.compatible(wanted.version or "", entry.version or ""),
        entry.user == "",
        versions.numbers(entry.version or ""),
    )
