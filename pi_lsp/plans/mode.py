"""Plan mode: a marker in the user's state folder, so every process and restart sees it."""

import os
from collections.abc import Iterable
from pathlib import Path

from pi_lsp.config import state_dir
from pi_lsp.errors import Refusal
from pi_lsp.workspace import root_key

NOTES_FOLDER = ".pi"


def marker(root: Path) -> Path:
    return state_dir() / root_key(root) / "plan-mode"


def is_on(root: Path) -> bool:
    return os.path.exists(marker(root))


def check_writable(root: Path, paths: Iterable[str]) -> None:
    """Refuse, in plan mode, to write anything but plans and todos."""
    if is_on(root) and not all(path.startswith(f"{NOTES_FOLDER}/") for path in paths):
        raise Refusal(
            "Plan mode is on, so pi-lsp writes no source here."
            " Leave it with pi.plan.stop (`pi-lsp plan stop`), or run a step with pi.plan.execute."
        )
