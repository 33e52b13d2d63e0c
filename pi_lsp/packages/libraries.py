"""An installed package, opened as a root of its own with a snapshot and an index."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pi_lsp.app import Project
from pi_lsp.commands import Context
from pi_lsp.index import Index
from pi_lsp.packages.finding import InstalledPackages
from pi_lsp.packages.installed.package import InstalledPackage
from pi_lsp.workspace import Listing, Snapshot, Workspace, listing_of, root_key

_MOST_OPEN = 4


@dataclass(frozen=True)
class OpenLibrary:
    """A package for one request. Its snapshot holds that package's files, and no others."""

    package: InstalledPackage
    snapshot: Snapshot
    index: Index
    warnings: Sequence[str] = ()

    @property
    def folder(self) -> Path:
        """What its paths are relative to."""
        return self.package.folder


def open_library(ctx: Context, library: str) -> OpenLibrary:
    """Blocks while the package is first indexed. Refuses one that is not installed."""
    package, warnings = InstalledPackages(ctx.snapshot, ctx.settings).choose(library)
    return replace(open_package(ctx.project, package), warnings=warnings)


def open_package(project: Project, package: InstalledPackage) -> OpenLibrary:
    """As `open_library`, for a package that is already found."""
    workspace, index = project.part(_PackageIndexes).of(package)
    return OpenLibrary(package, workspace.snapshot(), index)


class _PackageIndexes:
    """The indexes of the packages that one project asked about last."""

    def __init__(self, project: Workspace) -> None:
        self._buffers = project.buffers
        self._lock = threading.Lock()
        self._open: dict[InstalledPackage, tuple[Workspace, Index]] = {}
        self._closed = False

    def of(self, package: InstalledPackage) -> tuple[Workspace, Index]:
        """Builds the index on first use, and closes the one that was used longest ago."""
        with self._lock:
            known = self._open.pop(package, None)
            self._open[package] = workspace, index = known or self._new(package)
            oldest = list(self._open) if self._closed else list(self._open)[:-_MOST_OPEN]
            evicted = [self._open.pop(it)[1] for it in oldest]
        for other in evicted:
            other.close()
        if not known:
            index.build()
        return workspace, index

    def close(self) -> None:
        with self._lock:
            self._closed = True
            opened, self._open = self._open, {}
        for _, index in opened.values():
            index.close()

    def _new(self, package: InstalledPackage) -> tuple[Workspace, Index]:
        def list_files() -> Listing:
            return listing_of(package.folder, package.list_files() if package.list_files else ())

        workspace = Workspace(package.folder, self._buffers, list_files=list_files)
        # The key includes the folder, since two environments may hold the same version.
        label = f"{package.name}-{package.version}".replace("/", "+")
        return workspace, Index(workspace, cache_name=root_key(package.folder / label))
