"""Ignore files, for the paths that git cannot judge: unsaved ones, or all where there is no git."""

import os
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from pi_lsp import limits, system
from pi_lsp.errors import Refusal
from pi_lsp.text import split_lines
from pi_lsp.workspace.disk import read_bytes
from pi_lsp.workspace.git_files import exclude_files, is_second_worktree

# Without git, nobody has listed these, and nobody wants them searched.
_DEFAULTS = [
    "node_modules/",
    "__pycache__/",
    ".venv/",
    "venv/",
    ".tox/",
    ".mypy_cache/",
    ".pytest_cache/",
    ".ruff_cache/",
]
_EVERYTHING = ["*"]
# These come last, so that an allow-list's `!*/` does not bring them back.
_VERSION_CONTROL = [".git", ".hg/", ".svn/", ".jj/"]
# pathspec lets a pattern match all that lies below a folder, where git matches the entry alone:
# `!*/` would bring back every file in a folder. So each pattern and each entry gets a last name
# that no real one has, which also tells a folder from a file.
_FOLDER_END, _FILE_END, _EITHER_END = "/\x01d", "/\x01f", "/\x01?"
# Git knows POSIX's classes, as in `[[:digit:]]`, and pathspec does not.
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "lower": "a-z",
    "space": " \t",
    "upper": "A-Z",
    "xdigit": "a-fA-F0-9",
}
_CLASS = re.compile(rf"\[:({'|'.join(_CLASSES)}):\]")


class IgnoreRules:
    """Reads each folder's `.gitignore` and `.ignore` once. The nearest match decides."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._specs: dict[str, GitIgnoreSpec] = {}
        # Git ignores letter case where the disk does.
        folds_case = system.folds_case(str(root), [".git", ".gitignore"])
        self._spelled: Callable[[str], str] = str.lower if folds_case else str

    def excludes(self, path: str) -> bool:
        """Whether the file at `path`, or a folder above it, is ignored."""
        parts = path.split("/")
        folders = ("/".join(parts[:depth]) + "/" for depth in range(1, len(parts)))
        return any(map(self.matches, (*folders, path)))

    def matches(self, entry: str) -> bool:
        """Whether this entry itself is ignored. A folder ends in a slash."""
        entry = os.fsencode(entry).decode(errors="replace")  # RE2 takes only UTF-8
        parts = entry.rstrip("/").split("/")
        entry = "/".join(parts) + (_FOLDER_END if entry.endswith("/") else _FILE_END)
        for depth in reversed(range(len(parts))):
            folder = "".join(f"{part}/" for part in parts[:depth])
            verdict = self._spec(folder).check_file(self._spelled(entry[len(folder) :])).include
            if verdict is not None:
                return verdict
        return False

    def _spec(self, folder: str) -> GitIgnoreSpec:
        if folder not in self._specs:
            self._specs[folder] = _compile(tuple(map(self._spelled, self._patterns(folder))))
        return self._specs[folder]

    def _patterns(self, folder: str) -> list[str]:
        place = self._root / folder
        if folder and is_second_worktree(self._root, place):
            return _EVERYTHING
        lines = [] if folder else list(_DEFAULTS)
        is_checkout = not folder or os.path.lexists(place / ".git")
        kept_outside = exclude_files(place) if is_checkout else []
        for file in (*kept_outside, place / ".gitignore", place / ".ignore"):
            lines += _lines(file)
        return [*lines, *_VERSION_CONTROL] if lines else []


def _lines(file: Path) -> list[str]:
    try:
        data = read_bytes(file, file.name, limits.INDEXED_FILE_BYTES)
    except Refusal:  # git follows no link here; of any other file, the patterns are unknown
        return _EVERYTHING if os.path.isfile(file) and not os.path.islink(file) else []
    return [line.rstrip("\r\n") for line in split_lines(data.decode("utf-8-sig", "replace"))]


@lru_cache(256)
def _compile(lines: tuple[str, ...]) -> GitIgnoreSpec:
    """Git skips a malformed line, where pathspec would reject the whole file."""
    spelled = [_for_one_entry(line) for line in lines if line.strip("!/ ") and line[0] != "#"]
    return _try_compile(spelled) or GitIgnoreSpec.from_lines(
        [line for line in spelled if _try_compile([line])]
    )


def _for_one_entry(line: str) -> str:
    """An ignore file's line, as a pattern that pathspec matches against one entry alone."""
    line = _CLASS.sub(
        lambda match: _CLASSES[match[1]], re.sub(r"(?<![\\ ]) +$|(?<=\\ ) +$", "", line)
    )
    negation = "!" if line.startswith("!") else ""
    pattern = line.removeprefix(negation).removesuffix("/")
    if "/" not in pattern:
        pattern = f"**/{pattern}"
    if pattern.endswith("/**"):
        pattern += "/*"
    return negation + pattern + (_FOLDER_END if line.endswith("/") else _EITHER_END)


def _try_compile(lines: list[str]) -> GitIgnoreSpec | None:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except Exception:  # pathspec, `re` and RE2 each raise their own
        return None
