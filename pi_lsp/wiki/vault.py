"""The vault as it is at one moment: its files, which of them are pages, and their text."""

import os
import posixpath
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from pi_lsp.config import cache_dir
from pi_lsp.text import File, RelPath
from pi_lsp.wiki.names import Names, is_page
from pi_lsp.workspace import Listing, Snapshot, Stamp, root_key, stamp_of

IGNORE_FILES = (".gitignore", ".ignore")

_SECOND = 1_000_000_000
_CLOCK_TICK = _SECOND // 50

_names = lru_cache(1)(Names)  # typing makes a new vault, but no new name


@dataclass(frozen=True)
class Place:
    """Where the vault is. `prefix` is `wiki/` in the original layout, and otherwise empty."""

    root: Path
    prefix: str
    original: bool

    @staticmethod
    def of(configured: Path) -> "Place":
        root = Path(os.path.realpath(configured))
        if not os.path.isdir(root / "wiki"):
            return Place(root, "", original=False)
        if os.path.islink(root / "wiki"):
            return Place(Path(os.path.realpath(root / "wiki")), "", original=True)
        return Place(root, "wiki/", original=True)

    @property
    def folder(self) -> Path:
        """The pages' folder."""
        return self.root / self.prefix

    @property
    def cache_folder(self) -> Path:
        return cache_dir() / "wiki" / root_key(self.folder)

    def holds_page(self, path: str) -> bool:
        return path.startswith(self.prefix) and is_page(path) and "/." not in f"/{path}"

    def shown(self, path: str) -> str:
        """`path` as results give it: relative to the pages' folder, and printable."""
        relative = path[len(self.prefix) :] if path.startswith(self.prefix) else f"../{path}"
        return os.fsencode(relative).decode(errors="replace")


@dataclass(frozen=True, eq=False)
class Vault:
    """Its paths are relative to the vault's root. The same object means the same content."""

    place: Place
    snapshot: Snapshot
    files: Mapping[RelPath, Stamp]
    """Whatever a link can name, though ignored or secret."""
    saved: Mapping[RelPath, Stamp]
    """The pages on disk that the index and models may see."""

    @cached_property
    def unsaved(self) -> dict[RelPath, File]:
        """The open pages."""
        buffers = self.snapshot.public_buffers
        return {path: file for path, file in buffers.items() if self.place.holds_page(path)}

    @cached_property
    def pages(self) -> list[RelPath]:
        return sorted({*self.saved, *self.unsaved})

    @cached_property
    def left_out(self) -> list[str]:
        """Why each file that Obsidian may show as a page is none here, unless it is secret."""
        return [
            f"{self.place.shown(path)}: {reason}."
            for path, reason in sorted(self.snapshot.listing.left_out.items())
            if self.place.holds_page(path) and reason != "secret"
        ]

    @cached_property
    def names(self) -> Names:
        return _names(frozenset([*self.files, *self.unsaved]))

    def has_page(self, path: RelPath) -> bool:
        return path in self.saved or path in self.unsaved

    def read(self, path: RelPath) -> File:
        """Raises a Refusal for a file that is too large, binary or outside the vault."""
        return self.snapshot.peek(path if self.has_page(path) else self.snapshot.confine(path))

    def read_saved(self, path: RelPath) -> File:
        """One of `saved` as it is on disk, though it be open."""
        return Snapshot(self.place.root, {}, Listing).peek(path)


def walk(root: Path, entering: Callable[[str], None]) -> Mapping[RelPath, Stamp]:
    """Every file that Obsidian shows, and the ignore files. Links to folders are not followed."""
    files: dict[RelPath, Stamp] = {}
    folders = [""]
    for folder in folders:
        location = posixpath.join(root, folder)
        entering(location)
        try:
            entries = list(os.scandir(location))
        except OSError:
            continue
        for entry in entries:
            if entry.name.startswith(".") and entry.name not in IGNORE_FILES:
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}{entry.name}/")
                continue
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:
                continue
            files[RelPath(folder + entry.name)] = _stamp(status)
    return files


def _stamp(status: os.stat_result) -> Stamp:
    """A file written within a tick of the clock can change again and keep its stamp, so it gets
    one that no later walk will repeat.
    """
    changed, now = status.st_ctime_ns, time.time_ns()
    tick = _CLOCK_TICK if changed % _SECOND else 2 * _SECOND
    return (status.st_size, -now) if 0 <= now - changed < tick else stamp_of(status)
