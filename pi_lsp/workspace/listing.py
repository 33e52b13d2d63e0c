"""Which files a workspace has on disk, each with a stamp that changes when the file does."""

import os
import stat
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pi_lsp.errors import Refusal
from pi_lsp.text import RelPath
from pi_lsp.workspace import git
from pi_lsp.workspace.roots import find_repository, is_too_wide
from pi_lsp.workspace.secrets import is_secret

TEMPORARY_SUFFIX = ".pi-lsp-tmp"
"""Ends the name of a file that is still being written. It is never listed."""

Stamp = tuple[int, int]
"""Size and change time in nanoseconds. Unlike mtime, no tool can set the change time back."""


@dataclass(frozen=True, eq=False)
class Listing:
    """Regular files that are neither ignored nor secret. The same object means the same files."""

    files: Mapping[RelPath, Stamp] = field(default_factory=dict)
    skipped: Mapping[str, int] = field(default_factory=dict)
    """How many entries were left out, by reason."""
    warnings: tuple[str, ...] = ()


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_ctime_ns


def sweep(root: Path) -> Listing:
    """List and stat every file."""
    if is_too_wide(root):
        return Listing(
            warnings=(
                f"{root} is too wide to index, so only open files are searched."
                " Open a project's folder, or pass --root.",
            )
        )
    if not root.is_dir():
        return Listing(warnings=(f"{root} no longer exists. Open another folder.",))

    files: dict[RelPath, Stamp] = {}
    skipped: Counter[str] = Counter()
    warnings: list[str] = []
    base = f"{root}/"
    repositories = [""]
    for prefix in repositories:
        linked = _LinkedFolders(base)
        for name in _names(root / prefix, warnings):
            path = prefix + name
            try:
                status = os.lstat(base + path)
            except OSError:
                continue  # tracked, but deleted
            if stat.S_ISDIR(status.st_mode):
                if os.path.lexists(f"{base}{path}/.git"):
                    repositories.append(path.rstrip("/") + "/")
            elif stat.S_ISLNK(status.st_mode) or linked[path.rpartition("/")[0]]:
                skipped["symbolic link"] += 1
            elif not stat.S_ISREG(status.st_mode):
                skipped["not a regular file"] += 1
            elif not path.isascii() and path != path.encode(errors="replace").decode():
                skipped["name is not UTF-8"] += 1
            elif is_secret(path):
                skipped["secret"] += 1
            elif not path.endswith(TEMPORARY_SUFFIX):
                files[RelPath(path)] = stamp_of(status)
    return Listing(files, dict(skipped), tuple(warnings))


class _LinkedFolders(dict[str, bool]):
    """Whether a link lies on the way to a folder. Git lists tracked paths even through one."""

    def __init__(self, base: str) -> None:
        super().__init__({"": False})
        self._base = base

    def __missing__(self, folder: str) -> bool:
        self[folder] = self[folder.rpartition("/")[0]] or os.path.islink(self._base + folder)
        return self[folder]


def _names(folder: Path, warnings: list[str]) -> list[str]:
    if find_repository(folder):
        try:
            if names := git.list_files(folder):
                ignored = set(git.list_tracked_but_ignored(folder))
                return [name for name in names if name not in ignored]
        except Refusal as refusal:
            warnings.append(f"Files were listed without git. {refusal}")
    return _walk(folder)


def _walk(root: Path) -> list[str]:
    from pi_lsp.workspace.ignore import IgnoreRules

    rules = IgnoreRules(root)
    names: list[str] = []
    folders = [""]
    for folder in folders:
        try:
            entries = list(os.scandir(root / folder))
        except OSError:
            continue
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            path = folder + entry.name + "/" * is_folder
            if not rules.matches(path):
                (folders if is_folder else names).append(path)
    return names
