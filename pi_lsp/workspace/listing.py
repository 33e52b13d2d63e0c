"""Which files a workspace has on disk, each with a stamp that changes when the file does."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from pi_lsp import system, workspace
from pi_lsp.errors import Refusal
from pi_lsp.text import RelPath
from pi_lsp.workspace import git
from pi_lsp.workspace.disk import Stamp, stamp_of, walk
from pi_lsp.workspace.git_files import is_second_worktree
from pi_lsp.workspace.roots import find_repository, is_too_wide
from pi_lsp.workspace.secrets import is_secret

TEMPORARY_SUFFIX = ".pi-lsp-tmp"
"""Ends the name of a file that is still being written. It is never listed."""

_Stamper = Callable[[os.stat_result], Stamp]


@dataclass(frozen=True, eq=False)
class Listing:
    """Regular files that are neither ignored nor secret. The same object means the same files."""

    files: Mapping[RelPath, Stamp] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)
    """The other entries that are not ignored, each with its reason."""
    warnings: tuple[str, ...] = ()
    repositories: tuple[str, ...] = ()
    """If git listed the root: "" for it, then each repository inside it, with a final slash."""

    @property
    def skipped(self) -> Mapping[str, int]:
        return Counter(self.left_out.values())

    def sharing(self, earlier: "Listing") -> "Listing":
        """The same, but with `earlier`'s objects for what is unchanged.

        Views and snapshots keep older listings alive, and a large one takes tens of megabytes.
        """
        files = {path: it for path, it in earlier.files.items() if self.files.get(path) == it}
        files |= {path: it for path, it in self.files.items() if path not in files}
        return replace(self, files=files)


def scan(root: Path, stamp: _Stamper = stamp_of) -> Listing:
    """List and stat every file."""
    if is_too_wide(root):
        return Listing(
            warnings=(
                f"{root} is too wide to index, so only open files are searched."
                " Work in a project's folder instead.",
            )
        )
    if not os.path.isdir(root):
        return Listing(warnings=(f"{root} no longer exists. Open another folder.",))

    survey = _Survey(root, stamp)
    warnings, by_git = [], False
    for prefix in survey.folders:
        ignoring = folder = root / prefix
        try:
            if (repository := find_repository(folder)) and survey.add_from_git(prefix):
                by_git |= not prefix
                continue
        except Refusal as refusal:
            warnings.append(f"Files were listed without git. {refusal}")
            ignoring = repository or folder
        survey.add(prefix + name for name in _unignored(folder, ignoring))
    repositories = tuple(survey.folders) if by_git else ()
    return Listing(survey.files, survey.left_out, tuple(warnings), repositories)


def listing_of(root: Path, paths: Iterable[str]) -> Listing:
    """Those paths, ignored or not. Secrets, links and the like are left out as by `scan`."""
    survey = _Survey(root, stamp_of)
    survey.add(paths)
    return Listing(survey.files, survey.left_out)


def revise(
    root: Path, listing: Listing, paths: Collection[str], stamp: _Stamper = stamp_of
) -> Listing | None:
    """`listing` after another look at `paths`, or None if only a scan can tell."""
    known = [path for path in paths if path in listing.files or path in listing.left_out]
    new = [path for path in paths if path not in known]
    if any(_reaches_far(root, path) for path in paths) or not _git_can_judge(listing, new):
        return None
    survey = _Survey(root, stamp)
    try:
        if new:
            survey.add_from_git("", *new)
    except Refusal:
        return None
    survey.add(known)
    if all(
        listing.files.get(path) == survey.files.get(path)
        and listing.left_out.get(path) == survey.left_out.get(path)
        for path in map(RelPath, paths)
    ):
        return listing
    files, left_out = dict(listing.files), dict(listing.left_out)
    for path in known:
        files.pop(RelPath(path), None)
        left_out.pop(path, None)
    return replace(listing, files=files | survey.files, left_out=left_out | survey.left_out)


def _reaches_far(root: Path, path: str) -> bool:
    name = path.rpartition("/")[2]
    return name in ("", ".git", ".gitignore", ".ignore") or os.path.isdir(root / path)


def _git_can_judge(listing: Listing, new: list[str]) -> bool:
    """Whether these unlisted paths belong to the root's repository, and none was a folder."""
    if not new:
        return True
    if not listing.repositories:
        return False
    folders = tuple(f"{path}/" for path in new)
    return not (
        any(path.startswith(listing.repositories[1:]) for path in new)
        or any(path.startswith(folders) for path in (*listing.files, *listing.left_out))
    )


class _Survey:
    """Sorts entries into files, those left out, and the folders that git does not look into."""

    def __init__(self, root: Path, stamp: _Stamper) -> None:
        self.files: dict[RelPath, Stamp] = {}
        self.left_out: dict[str, str] = {}
        self.folders = [""]
        self._root = root
        self._stamp = stamp

    def add_from_git(self, prefix: str, *paths: str) -> bool:
        """False if git lists nothing, as in a folder that the repository around it ignores."""
        folder = self._root / prefix
        with ThreadPoolExecutor(1) as pool:
            # This takes as long as the listing and the stats together.
            ignored = pool.submit(git.list_tracked_but_ignored, folder, *paths)
            names = system.as_listed(str(folder), git.list_files(folder, *paths))
            from_git = _Survey(self._root, self._stamp)
            from_git.add([prefix + name for name in names] if prefix else names)
        for name in system.as_listed(str(folder), ignored.result()):
            from_git.files.pop(RelPath(prefix + name), None)
            from_git.left_out.pop(prefix + name, None)
        self.files |= from_git.files
        self.left_out |= from_git.left_out
        self.folders += from_git.folders[1:]
        return bool(names)

    def add(self, paths: Iterable[str]) -> None:
        base = f"{self._root}/"
        linked = _LinkedFolders(base)
        for path in paths:
            try:
                status = os.lstat(base + path)
            except OSError:
                continue  # tracked, but deleted
            if linked[path.rpartition("/")[0]]:
                self.left_out[path] = "symbolic link"
            elif not stat.S_ISREG(status.st_mode):
                self._add_irregular(path, status.st_mode)
            elif not path.isascii() and path != path.encode(errors="replace").decode():
                self.left_out[path] = "name is not UTF-8"
            elif is_secret(path):
                self.left_out[path] = "secret"
            elif not path.endswith(TEMPORARY_SUFFIX):
                self.files[RelPath(path)] = self._stamp(status)

    def _add_irregular(self, path: str, mode: int) -> None:
        if not stat.S_ISDIR(mode):
            self.left_out[path] = "symbolic link" if stat.S_ISLNK(mode) else "not a regular file"
        elif path.strip("./") and is_second_worktree(self._root, self._root / path):
            self.left_out[path.rstrip("/")] = "another worktree"
        elif path.strip("./") and os.path.lexists(self._root / path / ".git"):
            self.folders.append(path.rstrip("/") + "/")


class _LinkedFolders(dict[str, bool]):
    """Whether a link lies on the way to a folder. Git lists tracked paths even through one."""

    def __init__(self, base: str) -> None:
        super().__init__({"": False})
        self._base = base

    def __missing__(self, folder: str) -> bool:
        self[folder] = self[folder.rpartition("/")[0]] or system.is_link(self._base + folder)
        return self[folder]


def _unignored(folder: Path, ignoring: Path) -> list[str]:
    """The files below `folder`, by the ignore files from `ignoring` down."""
    rules = workspace.IgnoreRules(ignoring)
    above = "".join(f"{name}/" for name in folder.relative_to(ignoring).parts)
    entries = walk(folder, lambda entry: not rules.matches(above + entry.path))
    return [entry.path for entry in entries if not entry.is_folder]
