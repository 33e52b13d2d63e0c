"""The scratch copy of the workspace that a step edits. Nothing here writes to disk."""

import os
from pathlib import PurePosixPath

from pi_lsp import limits
from pi_lsp.app import plan_mode
from pi_lsp.errors import Refusal
from pi_lsp.text import File, FileEdit, RelPath
from pi_lsp.workspace import ChangedMeanwhile, Snapshot, Workspace, is_secret


class Overlay(Snapshot):
    """A snapshot in which the model's changes stand in for unsaved buffers.

    Making one lists the disk, so do it off the event loop.
    """

    def __init__(self, workspace: Workspace, start: Snapshot) -> None:
        listing = workspace.sweep()
        super().__init__(start.root, start.buffers, lambda: listing)
        self._workspace = workspace
        self._open = set(start.buffers)
        self._bases: dict[RelPath, File | None] = {}
        self._targets: set[RelPath] = set()

    def writable(self, raw: str) -> RelPath:
        """The path that a model named, if it may be changed or created."""
        path = self.confine(raw)
        if plan_mode.is_note(path):
            raise Refusal(f"{raw} is the user's plan or todo list. Leave it; the step is ticked.")
        if not path.isprintable() or any(len(os.fsencode(name)) > 255 for name in path.split("/")):
            raise Refusal(f"{raw!r} is not a usable file name. Choose another.")
        if self._is_folder(path) or raw.endswith("/"):
            raise Refusal(f"{raw} is a folder. Name a file.")
        self._targets.add(path)
        if is_secret(raw) or not self.is_public(path):
            raise Refusal(f"{raw} is ignored, secret or not a regular file, so it is not written.")
        for folder in map(str, PurePosixPath(path).parents):
            if self.exists(RelPath(folder)) and not self._is_folder(folder):
                raise Refusal(f"{folder} is a file, so it cannot hold {raw}. Choose another path.")
        return path

    def put(self, path: RelPath, text: str) -> File:
        """Give a writable path new text."""
        try:
            size = len(text.encode())
        except UnicodeEncodeError as error:
            raise Refusal("The text holds half of a surrogate pair. Send it again.") from error
        if size > limits.FILE_BYTES or "\0" in text:
            raise Refusal(f"A file must be text, of at most {limits.FILE_BYTES:,} bytes.")
        if path not in self._bases:
            self._bases[path] = self.read_for_edit(path) if self.exists(path) else None
        file = self._read[path] = File(path, text, version=0)
        self.buffers = {**self.buffers, path: file}
        vars(self).pop("public_buffers", None)
        return file

    def base(self, path: RelPath) -> File | None:
        """A changed file as it was before the step; None if the step creates it."""
        return self._bases[path]

    def edits(self) -> list[FileEdit]:
        edits = (
            FileEdit.rewrite(base, self.buffers[path].text)
            if base
            else FileEdit.create(path, self.buffers[path].text)
            for path, base in self._bases.items()
        )
        return [edit for edit in edits if edit.changes]

    def check_undisturbed(self) -> None:
        """Refuse if a file that the model tried to change was saved since the step began.

        One that was saved before the model read it would look up to date, yet be overwritten.
        """
        now = self._workspace.sweep().files
        for path in sorted(self._targets - self._open):
            if now.get(path) != self.listing.files.get(path):
                raise ChangedMeanwhile(
                    f"{path} changed meanwhile, so nothing was applied. Try again."
                )

    def _is_folder(self, path: str) -> bool:
        holds_new = any(other.startswith(f"{path}/") for other in self.buffers)
        return holds_new or os.path.isdir(self.root / path)
