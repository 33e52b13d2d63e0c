"""Which files a file imports, and which import it, worked out one hop at a time."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from pi_lsp.errors import Refusal
from pi_lsp.index.imports.by_table import ByTable
from pi_lsp.index.imports.dart import Dart
from pi_lsp.index.imports.go import Go
from pi_lsp.index.imports.javascript import JavaScript
from pi_lsp.index.imports.jvm import Jvm
from pi_lsp.index.imports.python import Python
from pi_lsp.index.imports.resolver import Resolver, offer_key, want_key
from pi_lsp.index.imports.rust import Rust
from pi_lsp.index.imports.search_path import C, Lua, Ruby
from pi_lsp.index.outline.symbols import Outline
from pi_lsp.index.storage.outlines import StoredOutline
from pi_lsp.syntax import language_of
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

_RESOLVERS: tuple[type[Resolver], ...] = (
    Python,
    JavaScript,
    Go,
    Rust,
    C,
    Jvm,
    Ruby,
    Lua,
    Dart,
    ByTable,
)
_REMEMBERED_FILES = 1_000
_BY_LANGUAGE = {language: family for family in _RESOLVERS for language in family.languages}


def _resolver_of(path: str, first_line: str = "") -> type[Resolver] | None:
    language = language_of(path, first_line)
    return _BY_LANGUAGE.get(language.name) if language else None


def graph_keys(path: str, data: bytes, outline: Outline) -> set[str]:
    """What the index must store for this file, for `ImportGraph` to find it by."""
    keys = {
        offer_key(family, name)
        for family in _RESOLVERS
        if path.endswith(family.offering)
        for name in family.offers(path, data)
    }
    if outline.imports and (family := _resolver_of(path, data[:200].decode(errors="replace"))):
        keys.update(
            want_key(family, handle, specifier)
            for specifier in outline.imports
            for handle in family.wants(path, specifier)
        )
    return {key for key in keys if key.replace("\t", "").isprintable()}


class Indexed(Protocol):
    """The part of an index view that the graph reads."""

    def doc(self, path: RelPath) -> int | None: ...

    def stored_outline(self, doc: int) -> StoredOutline: ...

    def keyed(self, prefix: str) -> Iterable[tuple[str, Sequence[RelPath]]]: ...


class ImportGraph:
    """The graph at one moment. Making one is cheap, and it remembers what it has worked out."""

    def __init__(self, index: Indexed, snapshot: Snapshot) -> None:
        self._index = index
        self._files = _SnapshotFiles(index, snapshot)
        self._resolvers: dict[type[Resolver], Resolver] = {
            family: family(self._files) for family in _RESOLVERS
        }
        self._importers: dict[RelPath, list[RelPath]] = {}

    def imports(self, path: RelPath) -> list[RelPath]:
        """The workspace's files that this one imports, sorted."""
        doc = self._index.doc(path)
        specifiers = () if doc is None else self._index.stored_outline(doc).imports
        return self._targets(path, specifiers) if specifiers else []

    def resolve(self, path: RelPath, specifier: str) -> list[RelPath]:
        """The workspace's files that one import of this file names."""
        return self._targets(path, [specifier])

    def importers(self, path: RelPath) -> list[RelPath]:
        """The files that import this one, sorted."""
        if (importers := self._importers.get(path)) is None:
            if len(self._importers) >= _REMEMBERED_FILES:
                self._importers = {}
            importers = self._importers[path] = self._find_importers(path)
        return list(importers)

    def _targets(self, path: RelPath, specifiers: Iterable[str]) -> list[RelPath]:
        family = _resolver_of(path) or _resolver_of(path, self._files.text(path))
        if family is None:
            return []
        resolve = self._resolvers[family].resolve
        return _others(path, (target for name in specifiers for target in resolve(path, name)))

    def _find_importers(self, path: RelPath) -> list[RelPath]:
        importers: set[str] = set()
        for family, resolver in self._resolvers.items():
            for handle in set(resolver.handles(path)):
                prefix = want_key(family, handle)
                for key, candidates in self._index.keyed(prefix):
                    specifier = key[len(prefix) :]
                    importers.update(
                        importer
                        for importer in candidates
                        if importer not in importers
                        and path in resolver.resolve(importer, specifier)
                    )
        return _others(path, importers)


class _SnapshotFiles:
    def __init__(self, index: Indexed, snapshot: Snapshot) -> None:
        self._index = index
        self._snapshot = snapshot

    def has(self, path: str) -> bool:
        return path in self._snapshot.listing.files or path in self._snapshot.public_buffers

    def text(self, path: str) -> str:
        try:
            return self._snapshot.read(RelPath(path)).text if self.has(path) else ""
        except Refusal:
            return ""

    def keyed(self, prefix: str) -> Iterable[tuple[str, Sequence[str]]]:
        return self._index.keyed(prefix)


def _others(path: str, paths: Iterable[str]) -> list[RelPath]:
    return [RelPath(other) for other in sorted(set(paths) - {path})]
