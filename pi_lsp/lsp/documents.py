"""The editor's open documents and folders: the repository of each, and whether it is saved.

The protocol does not say whether a buffer has unsaved changes, so its text is compared with the
disk. The plain functions here touch the disk, and `Documents` calls them through a thread.
"""

import asyncio
import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from pi_lsp import limits, system
from pi_lsp.app import root_of_report
from pi_lsp.errors import Refusal
from pi_lsp.text import File, RelPath, line_ending, shared_start, with_line_ending
from pi_lsp.workspace import Buffers, find_repository, is_too_wide, read_bytes

BOM = "\ufeff"

_PASTES_KEPT = 8
_WRITES_KEPT = 32
_ONE_CHANGE_SECONDS = 1


class Folder(NamedTuple):
    """A workspace folder."""

    spelled: Path
    """As the editor names it, perhaps through a link."""
    location: Path
    root: Path | None
    """Its repository, or else itself. None if it is too wide to list."""
    spelled_root: Path | None
    """The editor's name for `root`, if it has one."""


class Located(NamedTuple):
    """What the disk tells of a document's URI."""

    location: Path | None = None
    """With links resolved. None for a buffer that has no file."""
    root: Path | None = None
    """None outside every repository and folder."""
    is_report: bool = False


class _Deletion(NamedTuple):
    """A change that only took text out."""

    before: str
    time: float


@dataclass(frozen=True)
class OpenDocument:
    """A buffer of the editor's. `file` is marked as outside, since it names no project."""

    uri: str
    language: str
    location: Path | None
    root: Path | None
    is_report: bool
    file: File
    is_saved: bool = False
    """It has no unsaved change, though the disk may have changed since."""
    saved_texts: tuple[str, ...] = ()
    """What it held when it was last saved, then what pi-lsp has written to its file since."""
    pastes: tuple[tuple[str, str], ...] = ()
    """Its text before and after each of the latest pastes, newest first."""
    deletion: _Deletion | None = None
    """Its latest change, if that may be the first half of a paste over a selection."""

    def path_in(self, root: Path) -> RelPath | None:
        """None outside `root`, and for git's own files, such as a commit message."""
        if self.location is None or not self.location.is_relative_to(root):
            return None
        relative = self.location.relative_to(root)
        return None if ".git" in relative.parts else RelPath(relative.as_posix())


class Documents:
    """Used on the event loop only. The methods that wait must not overlap."""

    def __init__(self, buffers: Buffers) -> None:
        self.open: dict[str, OpenDocument] = {}
        self.folders: list[Folder] = []
        self.edits = 0
        """How many changes the user has made, to tell whether they are typing."""
        self._buffers = buffers
        self._by_location: dict[Path, OpenDocument] = {}
        self.home = system.real_path(Path.home())
        self._latest_root: Path | None = None
        self._changed = asyncio.Event()

    @property
    def current_root(self) -> Path:
        """Where the user last worked. The home folder stands for nowhere, and is never listed."""
        if self._latest_root:
            return self._latest_root
        return (self.folders[0].root or self.folders[0].location) if self.folders else self.home

    def roots(self) -> set[Path]:
        holders: list[Folder | OpenDocument] = [*self.folders, *self.open.values()]
        return {holder.root for holder in holders if holder.root}

    def at(self, location: Path) -> OpenDocument | None:
        return self._by_location.get(location)

    def uri_of(self, location: Path) -> str:
        """In the editor's own spelling, or it would open the file again under another name."""
        if document := self.at(location):
            return document.uri
        for folder in self.folders:
            for real, spelled in (
                (folder.location, folder.spelled),
                (folder.root, folder.spelled_root),
            ):
                if real and spelled and location.is_relative_to(real):
                    return (spelled / location.relative_to(real)).as_uri()
        return location.as_uri()

    async def next_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def set_folders(self, spelled: Sequence[Path]) -> None:
        uris = list(self.open)

        def look() -> tuple[list[Folder], list[Located]]:
            folders = _folders(spelled)
            return folders, [locate(system.path_of_uri(uri), folders) for uri in uris]

        self.folders, places = await asyncio.to_thread(look)
        for uri, place in zip(uris, places, strict=True):
            self._store(replace(self.open[uri], root=place.root))
        if self._latest_root not in self.roots():
            self._latest_root = None

    async def add(self, uri: str, language: str, text: str, version: int) -> OpenDocument:
        def look() -> tuple[Located, str | None]:
            place = locate(system.path_of_uri(uri), self.folders)
            return place, _saved_text(place.location)

        (location, root, is_report), on_disk = await asyncio.to_thread(look)
        name = uri.rpartition(":")[2].strip("/") or "unnamed"
        blank = File(RelPath(name), "", outside=uri)
        file = _with_text(blank.at(location) if location else blank, text, version)
        document = OpenDocument(uri, language, location, root, is_report, file)
        # An editor reports a buffer some time after it loads it, and a paste may come first.
        if on_disk and on_disk != _normalised(file.text):
            last_ending = "\n" if file.text.endswith(("\n", "\r")) else ""
            loaded = with_line_ending(on_disk + last_ending, line_ending(file.text))
            document = replace(document, pastes=((loaded, file.text),))
        return self._store_as_latest(document, on_disk)

    async def update(
        self, uri: str, text: str, version: int, *, splits_pastes: bool
    ) -> OpenDocument:
        """An editor that `splits_pastes` reports one over a selection as a deletion first."""
        self.edits += 1
        now, old = time.monotonic(), self.open[uri]
        file, before = _with_text(old.file, text, version), old.file.text
        inserted, pastes, deletion = _inserted(before, file.text), old.pastes, None
        if inserted.count("\n") > 1:
            if old.deletion and now - old.deletion.time < _ONE_CHANGE_SECONDS:
                before = old.deletion.before
            pastes = ((before, file.text), *pastes[: _PASTES_KEPT - 1])
        elif splits_pastes and not inserted:
            deletion = _Deletion(before, now)
        on_disk = await asyncio.to_thread(_saved_text, old.location)
        # Read again, since a write to the file may have been noted meanwhile.
        document = replace(self.open[uri], file=file, pastes=pastes, deletion=deletion)
        return self._store_as_latest(document, on_disk)

    async def save(self, uri: str) -> None:
        """Taken at its word, since a hook may already have rewritten the file."""
        if await asyncio.to_thread(_saved_text, self.open[uri].location) is not None:
            document = self.open[uri]
            text = _normalised(document.file.text)
            self._store(replace(document, is_saved=True, saved_texts=(text,)))

    def expect_reload(self, location: Path, text: str) -> None:
        """pi-lsp is writing `text` to the file. A buffer that reloads it counts as saved."""
        if document := self.at(location):
            first, later = document.saved_texts[:1], document.saved_texts[1:]
            texts = (*first, *later[-_WRITES_KEPT:], _normalised(text))
            self._store(replace(document, saved_texts=texts))

    def remove(self, uri: str) -> OpenDocument:
        document = self.open.pop(uri)
        # A glance at a file of another repository must not keep the commands there.
        if document.root == self._latest_root and document.root not in self.roots():
            others = (other.root for other in reversed(self.open.values()) if other.root)
            self._latest_root = next(others, None if self.folders else document.root)
        if document.location:
            del self._by_location[document.location]
            self._buffers.drop(document.location)
            for twin in self.open.values():  # the same file, open through a link
                if twin.location == document.location:
                    self._store(twin)
        return document

    def _store_as_latest(self, document: OpenDocument, on_disk: str | None) -> OpenDocument:
        text, saved = _normalised(document.file.text), document.saved_texts
        if text == on_disk:
            saved = (text,)
        elif text in saved:
            saved = saved[saved.index(text) :]
        document = replace(document, is_saved=text in saved[:1], saved_texts=saved)
        self.open.pop(document.uri, None)
        self._store(document)
        self._latest_root = document.root or self._latest_root
        self._changed.set()
        return document

    def _store(self, document: OpenDocument) -> None:
        self.open[document.uri] = document
        if document.location:
            self._by_location[document.location] = document
            self._buffers.put(document.location, document.file, saved=document.is_saved)


def locate(path: Path | None, folders: Iterable[Folder]) -> Located:
    if path is None:
        return Located()
    location = system.real_path(path)
    if root := root_of_report(location):
        return Located(location, root, is_report=True)
    around = (f.location for f in folders if f.root and location.is_relative_to(f.location))
    return Located(location, find_repository(location) or max(around, default=None))


def _folders(paths: Iterable[Path]) -> list[Folder]:
    folders = []
    for spelled in paths:
        location = system.real_path(spelled)
        root = find_repository(location) or (None if is_too_wide(location) else location)
        names = (name for name in spelled.parents if system.real_path(name) == root)
        folders.append(Folder(spelled, location, root, next(names, None)))
    return folders


def newer_text_on_disk(document: OpenDocument) -> str | None:
    """The file's text, if it is no longer what its buffer last loaded or saved. "" if deleted."""
    if not document.saved_texts:
        return None
    on_disk = _saved_text(document.location)
    known = (document.saved_texts[0], _normalised(document.file.text))
    return None if on_disk in known else on_disk


def _saved_text(location: Path | None) -> str | None:
    """The file's normalised text: "" if it is missing, None if it is unreadable or not UTF-8."""
    if location is None:
        return None
    try:
        data = read_bytes(location, location.name, limits.FILE_BYTES)
        return _normalised(data.decode("utf-8-sig"))
    except (Refusal, UnicodeDecodeError):
        return None if os.path.lexists(location) else ""


def _normalised(text: str) -> str:
    """Without what editors change as they load a file: its line endings, and a missing last one."""
    return with_line_ending(text).removesuffix("\n")


def _with_text(file: File, text: str, version: int) -> File:
    return replace(file, text=text.removeprefix(BOM), version=version, bom=text.startswith(BOM))


def _inserted(old: str, new: str) -> str:
    """What `new` holds between the start and the end that it shares with `old`."""
    start = shared_start(old, new)
    tail = shared_start(old[start:][::-1], new[start:][::-1])
    return new[start : len(new) - tail]
