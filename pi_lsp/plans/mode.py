"""Plan mode: a marker in the user's state folder, so every process and restart sees it."""

import os
from collections.abc import Iterable
from pathlib import Path

from pi_lsp.config import state_dir
from pi_lsp.errors import Refusal
from pi_lsp.workspace import root_key
from pi_lsp.workspace.roots import is_too_wide

NOTES_FOLDER = ".pi"
PLANS_FOLDER = f"{NOTES_FOLDER}/plans"
TODO_FILE = f"{NOTES_FOLDER}/todo.md"


def state_folder(root: Path) -> Path:
    """Where the mode, the current plan's name and the journal of `root` are kept."""
    return state_dir() / root_key(root)


def marker(root: Path) -> Path:
    return state_folder(root) / "plan-mode"


def is_on(root: Path) -> bool:
    return os.path.exists(marker(root))


def turn_on(root: Path) -> None:
    try:
        state_folder(root).mkdir(parents=True, exist_ok=True)
        marker(root).touch()
    except OSError as error:
        raise state_refusal(error) from error


def turn_off(root: Path) -> None:
    try:
        if is_on(root):
            marker(root).unlink(missing_ok=True)
    except OSError as error:
        raise state_refusal(error) from error


def state_refusal(error: OSError) -> Refusal:
    return Refusal(
        f"Cannot use {error.filename or state_dir()}: {error.strerror}."
        " Mend that, or point XDG_STATE_HOME at a writable folder."
    )


def is_plan(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder == PLANS_FOLDER and name.lower().endswith((".md", ".markdown"))


def is_todo_list(path: str) -> bool:
    return path.startswith(NOTES_FOLDER) and path.lower() == TODO_FILE


def is_note(path: str) -> bool:
    """Whether `path` is a plan or the todo list. The rest of `.pi/` can hold source."""
    return is_plan(path) or is_todo_list(path)


def check_writable(root: Path, paths: Iterable[str]) -> None:
    """Refuse, in plan mode, to write anything but plans and todos.

    The mode of every folder above a file counts, so that another root is no way round it.
    """
    sources = [root / path for path in paths if not is_note(path)]
    folders = {folder for source in sources for folder in source.parents}
    if any(is_on(folder) for folder in folders if folder == root or not is_too_wide(folder)):
        raise Refusal(
            "Plan mode is on, so pi-lsp writes no source here."
            " Leave it with pi.plan.stop (`pi-lsp plan stop`), or run a step with pi.plan.execute."
        )
