"""Writing to disk so that a kill leaves each file whole, old or new."""

import codecs
import fcntl
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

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
            unchanged = snapshot.exists(edit.path) and snapshot.peek(edit.path).text == edit.before
        if not unchanged or snapshot.confine(edit.path) != edit.path:
            raise ChangedMeanwhile(
                f"{edit.path} changed meanwhile, so nothing was applied. Try again."
            )


def apply_to_disk(workspace: Workspace, edits: Sequence[FileEdit]) -> None:
    """Apply all of `edits` or none. Modes, links and BOMs are kept."""
    root = workspace.root
    try:
        with _writer_lock(root), ExitStack() as cleanup:
            check_unchanged(workspace.snapshot(), edits)
            staged = {
                edit.path: cleanup.enter_context(
                    _staged(root / edit.path, _encode(edit, edit.after))
                )
                for edit in edits
                if not edit.delete
            }
            check_unchanged(workspace.snapshot(), edits)
            with ExitStack() as undo:
                # Deletions come last, so that a kill in the middle of a move loses no text.
                for edit in sorted(edits, key=lambda edit: edit.delete):
                    if edit.delete:
                        os.unlink(root / edit.path)
                    else:
                        os.replace(staged[edit.path], root / edit.path)
                    undo.callback(_restore, root / edit.path, edit)
                undo.pop_all()
    except OSError as error:
        raise Refusal(
            f"Cannot write {error.filename or root}: {error.strerror}. Nothing was changed."
        ) from error
    finally:
        for edit in edits:
            workspace.touch(edit.path)


def replace_file(location: Path, data: bytes) -> None:
    """Write `location` atomically, with its folders. Raises OSError."""
    with _staged(location, data) as temporary:
        os.replace(temporary, location)


def create_file(location: Path, data: bytes) -> None:
    """As `replace_file`, but raises FileExistsError rather than overwrite."""
    with _staged(location, data) as temporary:
        os.link(temporary, location)


def _encode(edit: FileEdit, text: str) -> bytes:
    try:
        return (codecs.BOM_UTF8 if edit.base and edit.base.bom else b"") + text.encode()
    except UnicodeEncodeError as error:
        raise Refusal(f"The new text for {edit.path} is not UTF-8. Convert it first.") from error


def _restore(location: Path, edit: FileEdit) -> None:
    if edit.base is None:
        location.unlink()
    else:
        replace_file(location, _encode(edit, edit.before))


@contextmanager
def _writer_lock(root: Path) -> Iterator[None]:
    """Keeps other pi-lsp processes from writing between our check and our rename.

    The lock is on the root folder itself: it needs no file, and a kill releases it.
    """
    descriptor = os.open(root, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _staged(location: Path, data: bytes) -> Iterator[Path]:
    """A synced temporary file beside `location`, with its mode."""
    location.parent.mkdir(parents=True, exist_ok=True)
    _remove_leftovers(location.parent)
    temporary = location.with_name(f".{os.getpid()}-{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")
    try:
        with temporary.open("xb") as stream:
            with suppress(FileNotFoundError):
                shutil.copymode(location, temporary)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def _remove_leftovers(folder: Path) -> None:
    """Delete what killed writers staged here."""
    for leftover in folder.glob(f".*{TEMPORARY_SUFFIX}"):
        import psutil

        pid = leftover.name[1:].partition("-")[0]
        if pid.isdecimal() and not psutil.pid_exists(int(pid)):
            leftover.unlink(missing_ok=True)
