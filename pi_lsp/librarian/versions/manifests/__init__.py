"""The dependencies that a manifest or a lock file names. Nothing is run, and no file is opened."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pi_lsp.librarian.versions.manifests import cargo, go, npm, python
from pi_lsp.librarian.versions.manifests.dependency import Dependency as Dependency
from pi_lsp.syntax import Ecosystem


@dataclass(frozen=True)
class ManifestFormat:
    """`read` raises ValueError on broken syntax, and skips what has an unknown shape."""

    names: str
    ecosystem: Ecosystem
    is_lock: bool
    read: Callable[[str], Iterable[Dependency]]


_FORMATS = (
    ManifestFormat(r"pyproject\.toml", "python", False, python.pyproject),
    ManifestFormat(r"pipfile", "python", False, python.pipfile),
    ManifestFormat(r"setup\.cfg", "python", False, python.setup_cfg),
    ManifestFormat(r"setup\.py", "python", False, python.setup_py),
    ManifestFormat(r"environment\.ya?ml", "python", False, python.conda),
    ManifestFormat(
        r"(?:[^/]*(?:requirements|constraints)[^/]*|requirements/[^/]+)\.(?:txt|in)",
        "python",
        False,
        python.requirements,
    ),
    ManifestFormat(
        r"(?:uv|poetry|pdm)\.lock|pylock(?:\.[^/]+)?\.toml", "python", True, python.toml_lock
    ),
    ManifestFormat(r"pipfile\.lock", "python", True, python.pipfile_lock),
    ManifestFormat(r"package\.json", "npm", False, npm.package_json),
    ManifestFormat(r"(?:package-lock|npm-shrinkwrap)\.json", "npm", True, npm.package_lock),
    ManifestFormat(r"yarn\.lock", "npm", True, npm.yarn_lock),
    ManifestFormat(r"pnpm-lock\.yaml", "npm", True, npm.pnpm_lock),
    ManifestFormat(r"bun\.lock", "npm", True, npm.bun_lock),
    ManifestFormat(r"cargo\.toml", "cargo", False, cargo.manifest),
    ManifestFormat(r"cargo\.lock", "cargo", True, cargo.lock),
    ManifestFormat(r"go\.mod", "go", False, go.module),
)
_PATHS = re.compile(rf"(?:^|/)(?:{'|'.join(f'({it.names})' for it in _FORMATS)})\Z", re.IGNORECASE)
_ENDINGS = (".toml", "file", ".cfg", "setup.py", "ml", ".txt", ".in", ".lock", ".json", ".mod")
"""Each name in `_FORMATS` must end in one of these, which spare most paths the pattern."""


def format_of(path: str) -> tuple[ManifestFormat, str] | None:
    """The file's format, and the folder that it governs: "" or a path that ends in a slash."""
    match = _PATHS.search(path) if path.lower().endswith(_ENDINGS) else None
    if match is None or match.lastindex is None:
        return None
    return _FORMATS[match.lastindex - 1], path[: match.start(match.lastindex)]
