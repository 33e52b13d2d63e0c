"""One request's view of a workspace: buffers over disk, and one version of each file."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

from pi_lsp import limits, workspace
from pi_lsp.errors import Refusal
from pi_lsp.text import File, RelPath
from pi_lsp.workspace.disk import decode_file, read_bytes
from pi_lsp.workspace.listing import Listing
from pi_lsp.workspace.roots import confine
from pi_lsp.workspace.secrets import is_secret


class Snapshot:
    """Taking one is cheap. Its methods may touch the disk, so call them off the event loop."""

    def __init__(
        self, root: Path, buffers: Mapping[RelPath, File], list_files: Callable[[], Listing]
    ) -> None:
        self.root = root
        self.buffers = buffers
        self._list_files = list_files
        self._read: dict[RelPath, File] = {}

    def confine(self, raw: str | Path) -> RelPath:
        return confine(self.root, raw)

    @cached_property
    def listing(self) -> Listing:
        return self._list_files()

    @cached_property
    def public_buffers(self) -> Mapping[RelPath, File]:
        """The open files that the index and models may see."""
        return {path: file for path, file in self.buffers.items() if self.is_public(path)}

    def paths(self) -> list[RelPath]:
        """Every file that the index and models may see, on disk or only in a buffer, sorted."""
        return sorted({*self.listing.files, *self.public_buffers})

    def is_public(self, path: RelPath) -> bool:
        """Whether a file there is, or would be, neither secret nor ignored."""
        if path in self.listing.files:
            return True
        if is_secret(path) or ".git" in path.split("/"):
            return False
        # An existing file that is not listed was left out for a reason, if there is a listing.
        if os.path.lexists(self.root / path) and (self.listing.files or path not in self.buffers):
            return False
        return not workspace.IgnoreRules(self.root).excludes(path)

    def exists(self, path: RelPath) -> bool:
        return path in self.buffers or os.path.lexists(self.root / path)

    def read(self, path: RelPath) -> File:
        """The file's text, the same each time. Bytes that are not UTF-8 read as U+FFFD."""
        if path not in self._read:
            self._read[path] = self.peek(path)
        return self._read[path]

    def peek(self, path: RelPath) -> File:
        """As `read`, but not kept: for a pass over many files."""
        return self.buffers.get(path) or self._read.get(path) or self._from_disk(path, "replace")

    def read_public(self, raw: str) -> File:
        """The file that a model asked for, unless it is outside, ignored or secret."""
        path = self.confine(raw)
        if is_secret(raw) or not self.is_public(path):
            raise Refusal(f"{raw} is ignored, secret or not a regular file, so it is not read.")
        return self.read(path)

    def read_for_edit(self, path: RelPath) -> File:
        """As `read`, but refuses a file whose other bytes an edit could not keep."""
        file = self.read(path)
        if file.version is None and "\ufffd" in file.text:
            try:
                self._from_disk(path, "strict")
            except UnicodeDecodeError as error:
                raise Refusal(
                    f"{path} is not UTF-8 (byte {error.start}). Convert it to UTF-8 first."
                ) from error
        return file

    def _from_disk(self, path: RelPath, errors: str) -> File:
        data = read_bytes(os.path.join(self.root, path), path, limits.FILE_BYTES)
        return decode_file(path, data, errors)
