"""The editor's open documents and folders, and the repository that each belongs to."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from pi_lsp.app import root_of_report
from pi_lsp.lsp.positions import to_location
from pi_lsp.text import File, RelPath
from pi_lsp.workspace import Buffers, find_repository, is_too_wide

_BOM = "\ufeff"


@dataclass(frozen=True)
class OpenDocument:
    """`root` is None outside every repository and folder. `file.path` is an absolute name."""

    uri: str
    location: Path | None
    language: str
    root: Path | None
    is_report: bool
    file: File

    def path_in(self, root: Path) -> RelPath | None:
        """None outside `root`, and for git's own files, such as a commit message."""
        if self.location is None or not self.location.is_relative_to(root):
            return None
        relative = self.location.relative_to(root)
        return None if ".git" in relative.parts else RelPath(relative.as_posix())


class Documents:
    """Used on the event loop only."""

    def __init__(self, buffers: Buffers) -> None:
        self.open: dict[str, OpenDocument] = {}
        self.folders: list[Path] = []
        self.edits = 0
        """How many changes the user has made, to tell whether they are typing."""
        self.created: set[Path] = set()
        """Files that an edit has asked the editor to create, and that it has not yet opened."""
        self._buffers = buffers
        self._latest_root: Path | None = None
        self._changed = asyncio.Event()

    @property
    def current_root(self) -> Path:
        """Where the user last worked. The home folder stands for nowhere, and is never listed."""
        if self._latest_root:
            return self._latest_root
        if self.folders:
            return self.root_of(self.folders[0]) or self.folders[0]
        return Path.home().resolve()

    def root_of(self, location: Path) -> Path | None:
        around = [f for f in self.folders if location.is_relative_to(f) and not is_too_wide(f)]
        return root_of_report(location) or find_repository(location) or max(around, default=None)

    def roots(self) -> set[Path]:
        found = [*map(self.root_of, self.folders), *(doc.root for doc in self.open.values())]
        return {root for root in found if root}

    def set_folders(self, folders: list[Path]) -> None:
        self.folders = folders
        for uri, document in self.open.items():
            if document.location:
                self.open[uri] = replace(document, root=self.root_of(document.location))
        if self._latest_root not in self.roots():
            self._latest_root = None

    def add(self, uri: str, language: str, text: str, version: int) -> OpenDocument:
        location = to_location(uri)
        root = self.root_of(location) if location else None
        is_report = bool(location and root_of_report(location))
        file = _file(uri, text, version)
        return self._put(OpenDocument(uri, location, language, root, is_report, file))

    def update(self, uri: str, text: str, version: int) -> OpenDocument:
        self.edits += 1
        return self._put(replace(self.open[uri], file=_file(uri, text, version)))

    def remove(self, uri: str) -> OpenDocument:
        document = self.open.pop(uri)
        # A glance at a file of another repository must not keep the commands there.
        if document.root == self._latest_root and document.root not in self.roots():
            others = (other.root for other in reversed(self.open.values()) if other.root)
            self._latest_root = next(others, None if self.folders else document.root)
        if document.location:
            self._buffers.drop(document.location)
            if twin := self.at(document.location):  # the same file, open through a link
                self._buffers.put(document.location, twin.file)
        return document

    def at(self, location: Path) -> OpenDocument | None:
        return next((d for d in reversed(self.open.values()) if d.location == location), None)

    def uri_of(self, location: Path) -> str:
        """The editor's own spelling, if it has the file open."""
        document = self.at(location)
        return document.uri if document else location.as_uri()

    async def next_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def _put(self, document: OpenDocument) -> OpenDocument:
        self.open.pop(document.uri, None)
        self.open[document.uri] = document
        if document.location:
            self._buffers.put(document.location, document.file)
        self._latest_root = document.root or self._latest_root
        self._changed.set()
        return document


def _file(uri: str, text: str, version: int) -> File:
    return File(RelPath(f"/{uri}"), text.removeprefix(_BOM), version, text.startswith(_BOM))
