"""The vault as it is at one moment: its files, which of them are pages, and their text."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from pi_lsp import system
from pi_lsp.text import File, RelPath
from pi_lsp.wiki.vault.names import NameIndex, is_page
from pi_lsp.workspace import Listing, Snapshot, Stamp, root_key, walk

_names = lru_cache(2)(NameIndex)  # typing makes a new vault, but no new name


@dataclass(frozen=True)
class VaultLayout:
    """Where the vault is, and where its pages are: in its `wiki/` folder if it has one."""

    root: Path
    prefix: str
    """Of the pages' paths. A `wiki/` that is a link becomes the root, and so has none."""
    has_wiki_folder: bool

    @staticmethod
    def of(configured: Path) -> "VaultLayout":
        root = system.real_path(configured)
        if not os.path.isdir(root / "wiki"):
            return VaultLayout(root, "", has_wiki_folder=False)
        if system.is_link(str(root / "wiki")):
            return VaultLayout(system.real_path(root / "wiki"), "", has_wiki_folder=True)
        return VaultLayout(root, "wiki/", has_wiki_folder=True)

    @property
    def folder(self) -> Path:
        """The pages' folder."""
        return self.root / self.prefix

    @property
    def cache_folder(self) -> Path:
        return system.cache_dir() / "wiki" / root_key(self.folder)

    def holds_page(self, path: str) -> bool:
        return path.startswith(self.prefix) and is_page(path) and not _is_hidden(path)

    def shown(self, path: str) -> str:
        """`path` as results give it: relative to the pages' folder, and printable."""
        relative = path[len(self.prefix) :] if path.startswith(self.prefix) else f"../{path}"
        return os.fsencode(relative).decode(errors="replace")


@dataclass(frozen=True, eq=False)
class Vault:
    """The vault at one moment: the same object means the same content.

    Its paths are relative to the vault's root.
    """

    layout: VaultLayout
    snapshot: Snapshot
    saved: Mapping[RelPath, Stamp]
    """The pages on disk that the index and models may see."""

    @cached_property
    def unsaved(self) -> dict[RelPath, File]:
        """The open pages."""
        buffers = self.snapshot.public_buffers
        return {path: file for path, file in buffers.items() if self.layout.holds_page(path)}

    @cached_property
    def pages(self) -> list[RelPath]:
        return sorted({*self.saved, *self.unsaved})

    @cached_property
    def left_out(self) -> list[str]:
        """Why each file that Obsidian may show as a page is none here, unless it is secret."""
        return [
            f"{self.layout.shown(path)}: {reason}."
            for path, reason in sorted(self.snapshot.listing.left_out.items())
            if self.layout.holds_page(path) and reason != "secret"
        ]

    @cached_property
    def names(self) -> NameIndex:
        """The files that are not ignored, attachments and open pages included."""
        listing = self.snapshot.listing
        paths = map(RelPath, (*listing.files, *listing.left_out, *self.unsaved))
        return _names(frozenset(path for path in paths if not _is_hidden(path)))

    def all_names(self) -> NameIndex:
        """Whatever a link can name, though it be ignored. Nobody watches those, so it walks."""
        return _names(frozenset([*self.files_in(""), *self.unsaved]))

    def files_in(self, folder: str) -> list[RelPath]:
        """The files that Obsidian shows below `folder`, which is empty or ends in a slash."""
        entries = walk(self.layout.root / folder, lambda entry: not _is_hidden(entry.path))
        return [RelPath(folder + entry.path) for entry in entries if not entry.is_folder]

    def has_page(self, path: RelPath) -> bool:
        return path in self.saved or path in self.unsaved

    def read(self, path: RelPath) -> File:
        """Raises a Refusal for a file that is too large, binary or outside the vault."""
        return self.snapshot.peek(path if self.has_page(path) else self.snapshot.confine(path))

    def read_saved(self, path: RelPath) -> File:
        """One of `saved` as it is on disk, though it be open."""
        return Snapshot(self.layout.root, {}, Listing).peek(path)


def _is_hidden(path: str) -> bool:
    return "/." in f"/{path}"
