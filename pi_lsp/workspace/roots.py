"""Where a workspace begins, and how a path is kept inside it."""

import os
import zlib
from functools import cache
from pathlib import Path

from pi_lsp import system
from pi_lsp.errors import Refusal
from pi_lsp.text import RelPath


def is_too_wide(folder: Path) -> bool:
    """Whether listing `folder` would crawl the machine: the home folder or anything above it."""
    return _real_home(Path.home()).is_relative_to(folder)


@cache
def _real_home(home: Path) -> Path:
    return system.real_path(home)


def find_repository(start: Path) -> Path | None:
    """The repository around `start`. A submodule belongs to the one that holds it.

    A repository of dotfiles in the home folder does not claim everything below it.
    """
    repository = None
    for folder in (start, *start.parents):
        if is_too_wide(folder):
            break
        if os.path.lexists(folder / ".git"):
            if repository and not _declares_submodule(folder, repository):
                break
            repository = folder
    return repository


def _declares_submodule(repository: Path, inner: Path) -> bool:
    modules = repository / ".gitmodules"
    if not modules.is_file():
        return False
    declared = (line.partition("=") for line in modules.read_text("utf-8", "replace").split("\n"))
    wanted = ("path", inner.relative_to(repository).as_posix())
    return any((key.strip(), value.strip()) == wanted for key, _, value in declared)


def root_key(root: Path) -> str:
    """A file name that stands for `root` in the cache and state folders."""
    raw = os.fsencode(root)
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in root.name[:24])
    return f"{name}-{zlib.crc32(raw):08x}{zlib.crc32(raw[::-1]):08x}"


def confine(root: Path, raw: str | Path) -> RelPath:
    """`raw` relative to `root`, in its one spelling; "" for the root. It need not exist."""
    if system.is_unsafe_spelling(str(raw), root):
        raise Refusal(f"{raw} is not the plain name of a file on this system. Give another path.")
    try:
        resolved = system.real_path(root / raw, below=root)
    except ValueError as error:
        raise Refusal(f"{str(raw)!r} is not a path: {error}.") from error
    if not resolved.is_relative_to(root):
        raise Refusal(f"{raw} is outside {root}. Give a path inside it.")
    parts = resolved.relative_to(root).parts
    if any(system.folded(part) == ".git" for part in parts):
        raise Refusal(f"{raw} is inside .git, which pi-lsp leaves alone. Give another path.")
    return RelPath("/".join(parts))


def state_folder(root: Path) -> Path:
    """Where the mode, the current plan's name and the journal of `root` are kept."""
    return system.state_dir() / root_key(root)


def state_refusal(error: OSError) -> Refusal:
    return Refusal(
        f"Cannot use {error.filename or system.state_dir()}: {error.strerror}."
        " Mend that, or point XDG_STATE_HOME at a writable folder."
    )
