"""The text of the files that are open in the editor."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.text import File, RelPath
from pi_lsp.workspace.disk import Stamp, read_bytes, strict_stamp_of


class Buffers:
    """Open files by resolved location. One store serves every workspace and the wiki.

    A buffer with no unsaved change counts only while the disk holds just the same bytes, so it
    never hides a newer file.
    """

    def __init__(self) -> None:
        # Replaced, never changed in place, so that other threads can read it without a lock.
        self._open: dict[Path, _Buffer] = {}

    def put(self, location: Path, file: File, *, saved: bool = False) -> None:
        self._open = {**self._open, location: _Buffer(location, file, saved)}

    def drop(self, location: Path) -> None:
        self._open = {other: buffer for other, buffer in self._open.items() if other != location}

    def everything(self) -> dict[Path, File]:
        """What the editor shows, whatever the disk holds."""
        return {location: buffer.file for location, buffer in self._open.items()}

    def under(self, root: Path) -> dict[RelPath, File]:
        """The open files below `root`, named relative to it. It may touch the disk."""
        return dict(self.frozen_under(root).items())

    def frozen_under(self, root: Path, shown: File | None = None) -> Mapping[RelPath, File]:
        """As `under`, but touches no disk until the result is read. `shown` always counts."""
        return _BuffersUnder(root, self._open, shown)


@dataclass
class _Buffer:
    """One version of an open file."""

    location: Path
    file: File
    saved: bool
    _compared: tuple[Stamp, bool] | None = None

    def counts(self) -> bool:
        if not self.saved:
            return True
        try:
            stamp, compared = strict_stamp_of(os.lstat(self.location)), self._compared
            if compared is None or compared[0] != stamp:
                on_disk = read_bytes(self.location, self.file.path, limits.FILE_BYTES)
                bom = codecs.BOM_UTF8 if self.file.bom else b""
                is_same = on_disk == bom + self.file.text.encode(errors="replace")
                self._compared = compared = stamp, is_same
        except (OSError, Refusal):
            return False
        return compared[1]


class _BuffersUnder(Mapping[RelPath, File]):
    """The buffers of one moment that count, worked out on first use."""

    def __init__(self, root: Path, buffers: Mapping[Path, _Buffer], shown: File | None) -> None:
        self._prefix = root.as_posix().rstrip("/") + "/"
        self._buffers = buffers
        self._shown = shown

    @cached_property
    def _files(self) -> dict[RelPath, File]:
        files = {}
        for location, buffer in self._buffers.items():
            if location.as_posix().startswith(self._prefix) and buffer.counts():
                path = RelPath(location.as_posix().removeprefix(self._prefix))
                files[path] = replace(buffer.file, path=path, outside=None)
        return {**files, self._shown.path: self._shown} if self._shown else files

    def __getitem__(self, path: RelPath) -> File:
        return self._files[path]

    def __iter__(self) -> Iterator[RelPath]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)
