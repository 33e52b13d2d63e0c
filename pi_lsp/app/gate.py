"""The write gate: every write that a feature asks for passes here, whoever applies it."""

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from pi_lsp.app import plan_mode
from pi_lsp.app.project import Project
from pi_lsp.errors import Refusal
from pi_lsp.text import FileEdit, RelPath
from pi_lsp.workspace import confine, create_file, is_too_wide


class Destination(Protocol):
    """Where a text lives: on the disk, or in an editor's buffer."""

    async def apply(self, project: Project, label: str, edits: Sequence[FileEdit]) -> None: ...


async def write(
    project: Project, destination: Destination, label: str, edits: Sequence[FileEdit]
) -> None:
    """Apply all of `edits` or raise a Refusal: `ChangedMeanwhile` if a base is out of date."""
    await asyncio.to_thread(check, project.root, [edit.path for edit in edits])
    await destination.apply(project, label, edits)


def create(root: Path, path: RelPath, data: bytes) -> None:
    """Make a new file below `root`, such as a wiki page. Raises FileExistsError, or any OSError."""
    check(root, [confine(root, path)])
    create_file(root / path, data)


def check(root: Path, paths: Iterable[str]) -> None:
    """Refuse to write inside `.git` or, in plan mode, to write anything but plans and todos.

    The mode of every folder above a file counts, so that another root is no way round it.
    """
    if ".git" in root.parts:
        raise Refusal(f"{root} is inside .git, which pi-lsp leaves alone.")
    sources = [root / path for path in paths if not plan_mode.is_note(path)]
    folders = {folder for source in sources for folder in source.parents}
    if any(plan_mode.is_on(f) and (f == root or not is_too_wide(f)) for f in folders):
        raise Refusal(
            "Plan mode is on, so pi-lsp writes no source here."
            " Leave it with pi.plan.stop, or run a step with pi.plan.execute."
        )
