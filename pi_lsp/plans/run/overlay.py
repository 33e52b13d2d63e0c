"""A step's changes, held in memory, and the `edit` and `write` tools that make them."""

import os
from pathlib import PurePosixPath
from typing import Annotated

from pi_lsp import limits
from pi_lsp.agent import Tool, tool
from pi_lsp.app import plan_mode
from pi_lsp.edit import Pair, check_no_mask, check_syntax, edit_for_model
from pi_lsp.errors import Refusal
from pi_lsp.plans.run import prompts
from pi_lsp.plans.run.session import PlanSession
from pi_lsp.text import File, FileEdit, RelPath, line_ending, with_line_ending
from pi_lsp.workspace import ChangedMeanwhile, Snapshot, Workspace, is_secret

_NAME_BYTES = 255


class StepOverlay:
    """The files that a model has changed. Nothing here writes to disk, though all of it reads.

    Each change gives the session a new snapshot, in which it stands in for an unsaved buffer.
    """

    def __init__(self, session: PlanSession, workspace: Workspace) -> None:
        self._session = session
        self._workspace = workspace
        self._listing = workspace.rescan()
        self._open = session.snapshot.buffers
        self._bases: dict[RelPath, File | None] = {}
        """Each changed file as it was before the step; None if the step creates it."""
        self._changed: dict[RelPath, File] = {}
        self._targets: set[RelPath] = set()
        self._publish()

    def tools(self) -> list[Tool]:
        return [tool(self.edit, writes=True), tool(self.write, writes=True)]

    def edit(
        self,
        path: str,
        old: Annotated[str, "Text that occurs once in the file, without line numbers."],
        new: Annotated[str, "What takes its place."],
    ) -> str:
        """Replace one passage of an existing file."""
        target = self._writable(path)
        if (file := self._current(target)) is None:
            raise Refusal(f"{path} does not exist. Create it with write.")
        return self._put(target, file, edit_for_model(self._session.project, file, Pair(old, new)))

    def write(self, path: str, text: Annotated[str, "The whole file."]) -> str:
        """Create a file, or replace all of one."""
        target = self._writable(path)
        if file := self._current(target):
            text = with_line_ending(text.removeprefix("\ufeff"), line_ending(file.text))
        return self._put(target, file, text)

    def edits(self) -> list[FileEdit]:
        """All the changes. Each syntax error or rule check that they leave broken is a warning."""
        edits = (_edit(path, base, self._changed[path].text) for path, base in self._bases.items())
        effective = [edit for edit in edits if edit.changes]
        for edit in effective:
            self._session.warn(self._broken_syntax(edit.path) + self._broken_checks(edit.path))
        return effective

    def check_undisturbed(self) -> None:
        """Refuse if a file that the model tried to change was saved since the step began.

        One that was saved before the model read it would look up to date, yet be overwritten.
        """
        now = self._workspace.rescan().files
        for path in sorted(self._targets - self._open.keys()):
            if now.get(path) != self._listing.files.get(path):
                raise ChangedMeanwhile(
                    f"{path} changed meanwhile, so nothing was applied. Try again."
                )

    def _writable(self, raw: str) -> RelPath:
        """The path that a model named, if it may be changed or created."""
        snapshot = self._session.snapshot
        path = snapshot.confine(raw)
        if plan_mode.is_note(path):
            raise Refusal(f"{raw} is the user's plan or todo list. Leave it; the step is ticked.")
        names = path.split("/")
        if not path.isprintable() or any(len(os.fsencode(name)) > _NAME_BYTES for name in names):
            raise Refusal(f"{raw!r} is not a usable file name. Choose another.")
        if self._is_folder(path) or raw.endswith("/"):
            raise Refusal(f"{raw} is a folder. Name a file.")
        self._targets.add(path)
        if is_secret(raw) or not snapshot.is_public(path):
            raise Refusal(f"{raw} is ignored, secret or not a regular file, so it is not written.")
        for folder in map(str, PurePosixPath(path).parents):
            if snapshot.exists(RelPath(folder)) and not self._is_folder(folder):
                raise Refusal(f"{folder} is a file, so it cannot hold {raw}. Choose another path.")
        return path

    def _is_folder(self, path: str) -> bool:
        snapshot = self._session.snapshot
        holds_new = any(other.startswith(f"{path}/") for other in snapshot.buffers)
        return holds_new or os.path.isdir(snapshot.root / path)

    def _current(self, path: RelPath) -> File | None:
        snapshot = self._session.snapshot
        return snapshot.read_for_edit(path) if snapshot.exists(path) else None

    def _put(self, path: RelPath, before: File | None, text: str) -> str:
        """Give a writable path new text. Returns what the model is told."""
        check_no_mask([_edit(path, before, text)])
        try:
            size = len(text.encode())
        except UnicodeEncodeError as error:
            raise Refusal("The text holds half of a surrogate pair. Send it again.") from error
        if size > limits.FILE_BYTES or "\0" in text:
            raise Refusal(f"A file must be text, of at most {limits.FILE_BYTES:,} bytes.")
        self._bases.setdefault(path, before)
        self._changed[path] = File(path, text, version=0)
        self._publish()
        report = prompts.sections(
            ("Broken syntax", prompts.bullets(self._broken_syntax(path))),
            ("Broken rule checks", prompts.bullets(self._broken_checks(path))),
            ("Rules", self._session.new_rules([path])),
        )
        return f"Changed {path}.\n\n{report}".strip()

    def _publish(self) -> None:
        buffers = {**self._open, **self._changed}
        self._session.snapshot = Snapshot(self._workspace.root, buffers, lambda: self._listing)

    def _broken_syntax(self, path: RelPath) -> list[str]:
        edit = _edit(path, self._bases[path], self._changed[path].text)
        return check_syntax(self._session.project, [edit])

    def _broken_checks(self, path: RelPath) -> list[str]:
        """The rule checks that a changed file fails now, apart from those that it failed before."""
        change = (self._bases[path], self._changed[path])
        try:
            return self._session.rules.newly_broken(self._session.snapshot, [change])
        except Refusal as refusal:
            self._session.warn([f"The rules were not checked. {refusal}"])
            return []


def _edit(path: RelPath, base: File | None, text: str) -> FileEdit:
    return FileEdit.rewrite(base, text) if base else FileEdit.create(path, text)
