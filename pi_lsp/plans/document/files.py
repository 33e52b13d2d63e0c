"""Where plans and the todo list are, and which plan is the current one."""

import json
import os
import re
import unicodedata
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath

from pi_lsp import limits
from pi_lsp.app import plan_mode
from pi_lsp.errors import Refusal
from pi_lsp.plans.document import compose
from pi_lsp.plans.document.plan import Plan, read_plan
from pi_lsp.text import File, FileEdit, RelPath
from pi_lsp.workspace import Snapshot, is_secret, replace_file, state_folder, walk

NOTE_CHARS = limits.INDEXED_FILE_BYTES
_SLUG_CHARS = 48


def read_note(snapshot: Snapshot, path: RelPath) -> File:
    file = snapshot.read_for_edit(path)
    limits.check_length(path, file.text, NOTE_CHARS)
    return file


def edit_to_save(plan: Plan, before: Plan | None) -> FileEdit:
    """The edit that turns `before` into `plan`, unless it would be too long to read again."""
    path, text = plan.file.path, plan.file.text
    limits.check_length(path, text, NOTE_CHARS)
    return FileEdit.rewrite(before.file, text) if before else FileEdit.create(path, text)


def todo_path(snapshot: Snapshot) -> RelPath:
    """`.pi/todo.md`, in whichever letter case it has been given."""
    names = filter(plan_mode.is_todo_list, _names_in(snapshot, plan_mode.NOTES_FOLDER))
    return _confine(snapshot, max(names, default=plan_mode.TODO_FILE))


def plan_paths(snapshot: Snapshot) -> list[RelPath]:
    """Every plan, beginning with the one that was last started, run or saved."""
    chosen, chosen_at = _read_choice(snapshot.root)

    def recency(name: str) -> float:
        try:
            return max(os.stat(snapshot.root / name).st_mtime, chosen_at if name == chosen else 0)
        except OSError:
            return float("inf")  # never saved, so it is being typed now

    names = map(RelPath, filter(plan_mode.is_plan, _names_in(snapshot, plan_mode.PLANS_FOLDER)))
    return sorted(names, key=lambda name: (recency(name), name == chosen, name), reverse=True)


def find_plan(snapshot: Snapshot, name: str | None) -> Plan | None:
    """The plan with that path or file name, or else the current one, if there is any."""
    paths = plan_paths(snapshot)
    if name is not None:
        paths = [_named(paths, name)]
    return _read_plan(snapshot, paths[0]) if paths else None


def plan_for(snapshot: Snapshot, goal: str) -> Plan | None:
    """The latest plan with that goal as its title."""
    for path in plan_paths(snapshot):
        with suppress(Refusal):
            plan = _read_plan(snapshot, path)
            if plan.goal.casefold() == compose.title_of(goal).casefold():
                return plan
    return None


def blank_plan(snapshot: Snapshot, goal: str) -> Plan:
    return compose.new_plan(_free_path(snapshot, compose.title_of(goal)), goal)


def name_of(path: str) -> str:
    return PurePosixPath(path).stem


def choose(root: Path, path: RelPath) -> None:
    """Make `path` the current plan, though its latest change may be only in a buffer."""
    with suppress(OSError):  # then the plan that was saved last is the current one
        replace_file(_choice_file(root), json.dumps({"version": 1, "path": path}).encode())


def _read_plan(snapshot: Snapshot, name: str) -> Plan:
    return read_plan(read_note(snapshot, _confine(snapshot, name)))


def _free_path(snapshot: Snapshot, title: str) -> RelPath:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", title).lower())
    slug = "-".join(words)
    if len(slug) > _SLUG_CHARS:
        slug = slug[: _SLUG_CHARS + 1].rpartition("-")[0] or slug[:_SLUG_CHARS]
    suffixes = (f"-{number}" if number > 1 else "" for number in count(1))
    names = (
        RelPath(f"{plan_mode.PLANS_FOLDER}/{slug or 'plan'}{suffix}.md") for suffix in suffixes
    )
    return _confine(snapshot, next(name for name in names if not snapshot.exists(name)))


def _choice_file(root: Path) -> Path:
    return state_folder(root) / "current-plan.json"


def _read_choice(root: Path) -> tuple[str | None, float]:
    with suppress(OSError, ValueError):
        match json.loads(_choice_file(root).read_bytes()):
            case {"version": 1, "path": str(path)}:
                return path, _choice_file(root).stat().st_mtime
    return None, 0


def _named(paths: list[RelPath], name: str) -> RelPath:
    given = PurePosixPath(name)
    if given.parent.name in ("", "plans"):
        for path in paths:
            if given.name in (PurePosixPath(path).name, name_of(path)):
                return path
    known = f"The plans are {', '.join(paths)}." if paths else "There is none yet."
    raise Refusal(f"{name} is not a plan in {plan_mode.PLANS_FOLDER}/. {known}")


def _names_in(snapshot: Snapshot, folder: str) -> set[str]:
    """The files directly in `folder`, saved or not. Editors' hidden swap files are left out."""
    names = {path for path in snapshot.buffers if path.rpartition("/")[0] == folder}
    entries = walk(snapshot.root / folder, keep=lambda entry: not entry.is_folder)
    on_disk = {f"{folder}/{entry.path}" for entry in entries if os.path.isfile(entry.location)}
    return {name for name in (*names, *on_disk) if not name.startswith(f"{folder}/.")}


def _confine(snapshot: Snapshot, name: str) -> RelPath:
    """A note may be a link, but a checkout must not turn one into source or a secret."""
    path = snapshot.confine(name)
    linked = path.lower().endswith(".md") and not is_secret(path)
    if plan_mode.is_note(path) or (linked and snapshot.is_public(path)):
        return path
    raise Refusal(f"{name} links to {path}, which is ignored or not Markdown. Remove the link.")
