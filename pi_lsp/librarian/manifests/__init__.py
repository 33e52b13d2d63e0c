"""The dependencies that a manifest or a lock file names. Nothing is run, and no file is opened."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from pi_lsp.librarian.manifests import cargo, go, npm, python
from pi_lsp.librarian.manifests.entry import Entry

__all__ = ["Ecosystem", "Entry", "Format", "format_of"]

Ecosystem = Literal["python", "npm", "cargo", "go"]


@dataclass(frozen=True)
class Format:
    """`read` raises ValueError on broken syntax, and skips what has an unknown shape."""

    names: str
    ecosystem: Ecosystem
    is_lock: bool
    read: Callable[[str], Iterable[Entry]]


_FORMATS = (
    Format(r"pyproject\.toml", "python", False, python.pyproject),
    Format(r"pipfile", "python", False, python.pipfile),
    Format(r"setup\.cfg", "python", False, python.setup_cfg),
    Format(r"setup\.py", "python", False, python.setup_py),
    Format(r"environment\.ya?ml", "python", False, python.conda),
    Format(
        r"(?:[^/]*(?:requirements|constraints)[^/]*|requirements/[^/]+)\.(?:txt|in)",
        "python",
        False,
        python.requirements,
    ),
    Format(r"(?:uv|poetry|pdm)\.lock|pylock(?:\.[^/]+)?\.toml", "python", True, python.toml_lock),
    Format(r"pipfile\.lock", "python", True, python.pipfile_lock),
    Format(r"package\.json", "npm", False, npm.package_json),
    Format(r"(?:package-lock|npm-shrinkwrap)\.json", "npm", True, npm.package_lock),
    Format(r"yarn\.lock", "npm", True, npm.yarn_lock),
    Format(r"pnpm-lock\.yaml", "npm", True, npm.pnpm_lock),
    Format(r"bun\.lock", "npm", True, npm.bun_lock),
    Format(r"cargo\.toml", "cargo", False, cargo.manifest),
    Format(r"cargo\.lock", "cargo", True, cargo.lock),
    Format(r"go\.mod", "go", False, go.module),
)
_PATHS = re.compile(rf"(?:^|/)(?:{'|'.join(f'({it.names})' for it in _FORMATS)})\Z", re.IGNORECASE)
_ENDINGS = (".toml", "file", ".cfg", "setup.py", "ml", ".txt", ".in", ".lock", ".json", ".mod")


def format_of(path: str) -> tuple[Format, str] | None:
    """The file's format, and the folder that it governs: "" or a path that ends in a slash."""
    match = _PATHS.search(path) if path.lower().endswith(_ENDINGS) else None
    if match is None or match.lastindex is None:
        return None
    return _FORMATS[match.lastindex - 1], path[: match.start(match.lastindex)]
