"""The text of the files that are open in the editor."""

from dataclasses import replace
from pathlib import Path

from pi_lsp.text import File, RelPath


class Buffers:
    """Open files by resolved location. One store serves every workspace and the wiki."""

    def __init__(self) -> None:
        # Replaced, never changed in place, so that other threads can read it without a lock.
        self._open: dict[Path, File] = {}

    def put(self, location: Path, file: File) -> None:
        self._open = {**self._open, location: file}

    def drop(self, location: Path) -> None:
        self._open = {other: file for other, file in self._open.items() if other != location}

    def under(self, root: Path) -> dict[RelPath, File]:
        """The open files below `root`, named relative to it."""
        prefix = str(root).rstrip("/") + "/"
        found = {}
        for location, file in self._open.items():
            if str(location).startswith(prefix):
                path = RelPath(str(location)[len(prefix) :])
                found[path] = file if file.path == path else replace(file, path=path)
        return found
