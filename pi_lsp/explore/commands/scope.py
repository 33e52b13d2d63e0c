"""What a command looks in: the project or an installed package, and any part of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from pi_lsp import index, packages
from pi_lsp.commands import Context
from pi_lsp.errors import Refusal
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

LIBRARY_HELP = "Look in this installed package instead. Paths are then relative to `folder`."


@dataclass(frozen=True)
class Scope:
    """`folder` is None for the project itself."""

    snapshot: Snapshot
    index: "index.Index"
    folder: str | None = None
    warnings: Sequence[str] = ()

    @staticmethod
    def of(ctx: Context, library: str | None) -> "Scope":
        """Blocks while a package is first indexed."""
        if not library:
            return Scope(ctx.snapshot, ctx.project.index)
        opened = packages.open_library(ctx, library)
        return Scope(opened.snapshot, opened.index, str(opened.folder), opened.warnings)

    def directory(self, raw: str | None) -> str:
        """The `directory` argument, checked; "" for everything."""
        snapshot = self.snapshot
        try:
            folder = snapshot.confine(raw or "")
        except Refusal as refusal:
            raise Refusal(f"`directory`: {refusal}") from refusal
        if not folder or any(path.startswith(f"{folder}/") for path in snapshot.public_buffers):
            return folder
        if not snapshot.exists(folder):
            raise Refusal(f"`directory`: {raw} does not exist. Give a folder in {snapshot.root}.")
        if not any(f"{path}/".startswith(f"{folder}/") for path in snapshot.listing.files):
            package = packages.package_of_path(f"{folder}/file")
            name = f"`library` {package.name}" if package else "its name as `library`"
            raise Refusal(
                f"`directory`: {raw} is ignored or empty, so nothing in it is indexed."
                f" To search an installed package, give {name}."
            )
        return folder

    def seeds(self, raw_paths: Sequence[str]) -> list[RelPath]:
        """The `files` argument, checked."""
        try:
            return list(dict.fromkeys(map(self._seed, raw_paths)))
        except Refusal as refusal:
            raise Refusal(f"`files`: {refusal}") from refusal

    def _seed(self, raw: str) -> RelPath:
        snapshot = self.snapshot
        path = snapshot.confine(raw)
        if os.path.isdir(snapshot.root / path):
            raise Refusal(f"{raw} is a folder. Give it as `directory`.")
        if not snapshot.exists(path):
            raise Refusal(f"{raw} does not exist. Give a file in {snapshot.root}.")
        if not snapshot.is_public(path):
            raise Refusal(f"{raw} is ignored, secret or not a regular file. Leave it out.")
        return path
