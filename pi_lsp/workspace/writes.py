"""Writing to disk so that a kill leaves each file whole, old or new."""

import codecs
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pi_lsp.workspace
from pi_lsp import system
from pi_lsp.errors import Refusal
from pi_lsp.text import FileEdit
from pi_lsp.workspace.listing import TEMPORARY_SUFFIX
from pi_lsp.workspace.snapshot import Snapshot
from pi_lsp.workspace.workspace import Workspace


class ChangedMeanwhile(Refusal):
    """A file is no longer what an edit was made against. Making the edit again may succeed."""


def check_unchanged(snapshot: Snapshot, edits: Sequence[FileEdit]) -> None:
    """Refuse unless each file is still what its edit was made against."""
    for edit in edits:
        if edit.base is None:
            unchanged = not snapshot.exists(edit.path)
        else:
            now = snapshot.peek(edit.path) if snapshot.exists(edit.path) else None
            unchanged = now is not None and (now.text, now.bom) == (edit.before, edit.base.bom)
        if not unchanged or snapshot.confine(edit.path) != edit.path:
            raise ChangedMeanwhile(
                f"{edit.path} changed meanwhile, so nothing was applied. Try again."
            )


def apply_to_disk(workspace: Workspace, edits: Sequence[FileEdit]) -> None:
    """Apply all of `edits` or none. Modes, links and BOMs are kept."""
    root = workspace.root
    try:
        # The lock keeps other pi-lsp processes from writing between our check and our rename.
        with _explained(str(root)), system.locked(root), ExitStack() as undo:
            for folder in {(root / edit.path).parent for edit in edits}:
                _remove_leftovers(folder)
            with ExitStack() as staging:
                check_unchanged(workspace.snapshot(), edits)
                staged = {edit.path: _stage(root, edit, staging, undo) for edit in edits}
                # Again, since staging waits for the disk and an editor takes no lock.
                check_unchanged(workspace.snapshot(), edits)
                # Deletions come last, so that a kill in the middle of a move loses no text.
                for edit in sorted(edits, key=lambda edit: edit.delete):
                    _commit(root / edit.path, edit, staged[edit.path], undo)
            undo.pop_all()
    finally:
        for edit in edits:
            workspace.touch(edit.path)


def replace_file(location: Path, data: bytes) -> None:
    """Write `location` atomically, with its folders. Raises OSError."""
    _remove_leftovers(location.parent)
    with _staged(location, data) as temporary:
        system.replace(temporary, location)


def create_file(location: Path, data: bytes) -> None:
    """As `replace_file`, but raises FileExistsError rather than overwrite."""
    _remove_leftovers(location.parent)
    with _staged(location, data) as temporary:
        try:
            os.link(temporary, location)
        except FileExistsError:
            raise
        except OSError:  # a disk without hard links, such as an exFAT one
            location.touch(exist_ok=False)
            system.replace(temporary, location)


def _stage(root: Path, edit: FileEdit, staging: ExitStack, undo: ExitStack) -> Path | None:
    location, origin = root / edit.path, edit.base or edit.moved_from
    with _explained(edit.path):
        # A rename would get past a file's own permissions.
        if edit.base and not os.access(location, os.W_OK):
            raise Refusal(f"{edit.path} is read-only, so nothing was changed. Make it writable.")
        if edit.delete:
            return None
        for folder in reversed([f for f in location.parents if not f.exists()]):
            folder.mkdir()
            undo.callback(_remove_if_empty, folder)
        like = (root / origin.path).stat() if origin else None
        return staging.enter_context(_staged(location, _encode(edit, edit.after), like))


def _commit(location: Path, edit: FileEdit, staged: Path | None, undo: ExitStack) -> None:
    with _explained(edit.path):
        if edit.base is None and os.path.lexists(location):
            raise Refusal(
                f"{edit.path} is made twice, in spellings that this disk takes for one file, so"
                " nothing was changed. Give it one name."
            )
        status = location.stat() if edit.base else None
        if staged:
            system.replace(staged, location)
        else:
            location.unlink()
    undo.callback(_restore, location, edit, status)


def _restore(location: Path, edit: FileEdit, status: os.stat_result | None) -> None:
    try:
        if edit.base is None:
            location.unlink()
        else:
            with _staged(location, _encode(edit, edit.before), status) as temporary:
                system.replace(temporary, location)
    except OSError as error:
        raise Refusal(
            f"A write failed, and {edit.path} could not be put back: {error.strerror}."
            " It stays edited; undo that by hand."
        ) from error


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _encode(edit: FileEdit, text: str) -> bytes:
    origin = edit.base or edit.moved_from
    try:
        return (codecs.BOM_UTF8 if origin and origin.bom else b"") + text.encode()
    except UnicodeEncodeError as error:
        raise Refusal(f"The new text for {edit.path} is not UTF-8. Convert it first.") from error


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"Cannot write {name}: {error.strerror}. Nothing was changed.") from error


@contextmanager
def _staged(location: Path, data: bytes, like: os.stat_result | None = None) -> Iterator[Path]:
    """A synced temporary file beside `location`, with its mode and owner or those of `like`."""
    location.parent.mkdir(parents=True, exist_ok=True)
    temporary = location.with_name(f".{os.getpid()}-{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")
    try:
        with temporary.open("xb") as stream:
            with suppress(FileNotFoundError):
                system.copy_permissions(like or location.stat(), temporary)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def _remove_leftovers(folder: Path) -> None:
    """Delete what killed writers staged here."""
    for leftover in folder.glob(f".*{TEMPORARY_SUFFIX}"):
        pid = leftover.name[1:].partition("-")[0]
        if pid.isdecimal() and not pi_lsp.workspace.is_running(int(pid)):
            leftover.unlink(missing_ok=True)
