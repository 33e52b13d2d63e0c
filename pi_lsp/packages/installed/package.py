"""What the finders of every ecosystem are given, and what they give back."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pi_lsp import limits
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.syntax import Ecosystem
from pi_lsp.text import with_line_ending
from pi_lsp.workspace import read_bytes, walk

_NOT_SOURCE = ("/.git/", "/node_modules/", "/__pycache__/", ".map", ".min.js", ".min.mjs")


@dataclass(frozen=True)
class InstalledPackage:
    """One version of a package, as it lies on this machine."""

    ecosystem: Ecosystem
    name: str
    version: str
    folder: Path
    """With links resolved. Python packages share theirs, as does an npm package with its types."""
    record: Path = field(compare=False)
    """The file that gives its version."""
    list_files: Callable[[], Iterable[str]] | None = field(default=None, compare=False)
    """Its files below `folder`. None if that is someone's working copy, which is not read."""

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


@dataclass(frozen=True)
class PackageSearch:
    """Where a project's packages are looked for."""

    folders: Sequence[Path]
    """The project's folders that may have dependencies, nearest first."""
    settings: Settings


def files_below(folder: Path, prefix: str = "") -> list[str]:
    """The source files in `folder / prefix`, relative to `folder`, without nested packages."""
    entries = walk(folder / prefix, lambda entry: not f"/{entry.path}".endswith(_NOT_SOURCE))
    return [prefix + entry.path for entry in entries if not entry.is_folder]


def text_of(file: Path) -> str:
    """With LF for each line ending. Empty if it is missing or cannot be read."""
    try:
        data = read_bytes(file, file.name, limits.FILE_BYTES)
    except Refusal:
        return ""
    return with_line_ending(data.decode("utf-8-sig", "replace"))


def json_of(file: Path) -> object:
    """None if it is missing or malformed."""
    try:
        return json.loads(text_of(file))
    except (ValueError, RecursionError):
        return None


def names_in(folder: Path) -> list[str]:
    """Sorted; none if there is no such folder."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
