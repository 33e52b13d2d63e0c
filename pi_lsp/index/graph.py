"""Which files a file imports, and which import it, worked out one hop at a time."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from pi_lsp.errors import Refusal
from pi_lsp.index.imports import RESOLVERS, resolver_of
from pi_lsp.index.imports.resolver import Resolver, want_key
from pi_lsp.index.outline import Outline
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot


class Indexed(Protocol):
    """The part of an index view that the graph reads."""

    def doc(self, path: RelPath) -> int | None: ...

    def outline(self, doc: int) -> Outline: ...

    def keyed(self, prefix: str) -> Iterable[tuple[str, Sequence[RelPath]]]: ...


class ImportGraph:
    """The graph at one moment. Making one is cheap, and it remembers what it has worked out."""

    def __init__(self, index: Indexed, snapshot: Snapshot) -> None:
        self._index = index
        self._files = _Files(index, snapshot)
        self._resolvers: dict[type[Resolver], Resolver] = {
            family: family(self._files) for family in RESOLVERS
        }

    def imports(self, path: RelPath) -> list[RelPath]:
        """The workspace's files that this one imports, sorted."""
        doc = self._index.doc(path)
        specifiers = () if doc is None else self._index.outline(doc).imports
        family = specifiers and (resolver_of(path) or resolver_of(path, self._files.text(path)))
        if not family:
            return []
        resolve = self._resolvers[family].resolve
        return _others(path, (target for name in specifiers for target in resolve(path, name)))

    def importers(self, path: RelPath) -> list[RelPath]:
        """The files that import this one, sorted."""
        found: set[str] = set()
        for family, resolver in self._resolvers.items():
            for handle in set(resolver.handles(path)):
                prefix = want_key(family, handle)
                for key, candidates in self._index.keyed(prefix):
                    specifier = key[len(prefix) :]
                    found.update(
                        importer
                        for importer in candidates
                        if importer not in found and path in resolver.resolve(importer, specifier)
                    )
        return _others(path, found)


class _Files:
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
