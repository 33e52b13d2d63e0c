"""Plan mode: a marker in the user's state folder, so every process and restart sees it."""

import os
from pathlib import Path

from pi_lsp.workspace import state_folder, state_refusal

NOTES_FOLDER = ".pi"
PLANS_FOLDER = f"{NOTES_FOLDER}/plans"
TODO_FILE = f"{NOTES_FOLDER}/todo.md"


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


def is_plan(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder == PLANS_FOLDER and name.lower().endswith((".md", ".markdown"))


def is_todo_list(path: str) -> bool:
    return path.startswith(NOTES_FOLDER) and path.lower() == TODO_FILE


def is_note(path: str) -> bool:
    """Whether `path` is a plan or the todo list. The rest of `.pi/` can hold source."""
    return is_plan(path) or is_todo_list(path)
