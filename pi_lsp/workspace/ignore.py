"""Ignore files, for the paths that git cannot judge: unsaved ones, or all where there is no git."""

import os
import re
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from pi_lsp import limits
from pi_lsp.config import config_home
from pi_lsp.errors import Refusal
from pi_lsp.text import split_lines
from pi_lsp.workspace.disk import read_bytes

# Without git, nobody has listed these, and nobody wants them searched.
_DEFAULTS = [
    ".git",
    ".hg/",
    ".svn/",
    ".jj/",
    "node_modules/",
    "__pycache__/",
    ".venv/",
    "venv/",
    ".tox/",
    ".mypy_cache/",
    ".pytest_cache/",
    ".ruff_cache/",
]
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

    def excludes(self, path: str) -> bool:
        """Whether the file at `path`, or a folder above it, is ignored."""
        parts = path.split("/")
        folders = ("/".join(parts[:depth]) + "/" for depth in range(1, len(parts)))
        return any(map(self.matches, (*folders, path)))

    def matches(self, entry: str) -> bool:
        """Whether this entry itself is ignored. A folder ends in a slash."""
        entry = os.fsencode(entry).decode(errors="replace")  # RE2 takes only UTF-8
        parts = entry.rstrip("/").split("/")
        for depth in reversed(range(len(parts))):
            folder = "".join(f"{part}/" for part in parts[:depth])
            verdict = self._spec(folder).check_file(entry[len(folder) :]).include
            if verdict is not None:
                return verdict
        return False

    def _spec(self, folder: str) -> GitIgnoreSpec:
        if folder not in self._specs:
            lines = [] if folder else list(_DEFAULTS)
            users_own = (config_home() / "git/ignore").resolve()
            files = [] if folder else [users_own, self._root / ".git/info/exclude"]
            for file in (
                *files,
                self._root / folder / ".gitignore",
                self._root / folder / ".ignore",
            ):
                lines += _lines(file)
            self._specs[folder] = _compile(tuple(lines))
        return self._specs[folder]


def _lines(file: Path) -> list[str]:
    try:
        data = read_bytes(file, file.name, limits.INDEXED_FILE_BYTES)
    except Refusal:
        return []
    return [line.rstrip("\r\n") for line in split_lines(data.decode("utf-8-sig", "replace"))]


@lru_cache(256)
def _compile(lines: tuple[str, ...]) -> GitIgnoreSpec:
    """Git skips a malformed line, where pathspec would reject the whole file."""
    spelled = [_CLASS.sub(lambda match: _CLASSES[match[1]], line) for line in lines]
    return _try_compile(spelled) or GitIgnoreSpec.from_lines(
        [line for line in spelled if _try_compile([line])]
    )


def _try_compile(lines: list[str]) -> GitIgnoreSpec | None:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except Exception:  # pathspec, `re` and RE2 each raise their own
        return None
