"""One version of a file, and changes made against it."""

from __future__ import annotations

import io
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NewType

from pi_lsp.text.diff import differences, unified
from pi_lsp.text.lines import LineIndex, Span, split_lines

RelPath = NewType("RelPath", str)
"""A POSIX path below a workspace's root, links resolved. `confine` makes one."""


@dataclass(frozen=True)
class File:
    """`text` keeps its line endings and never holds a BOM. `version` is None on disk."""

    path: RelPath
    text: str
    version: int | None = None
    bom: bool = False
    outside: str | None = None
    """For a file outside the workspace: its absolute location, or the editor's name for a buffer
    that has none. `path` is then only for display."""

    def at(self, location: Path) -> File:
        """The same text, as the file at `location`, outside the workspace."""
        path = RelPath(location.relative_to(location.anchor).as_posix())
        return replace(self, path=path, outside=str(location))

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)


@dataclass(frozen=True, order=True)
class Replace:
    span: Span
    text: str


@dataclass(frozen=True)
class FileDiff:
    """An edit as results show it."""

    path: str
    diff: str


@dataclass(frozen=True)
class FileEdit:
    """Changes that do not overlap, against `base`. Without a base, the file is created."""

    path: RelPath
    base: File | None
    changes: tuple[Replace, ...]
    delete: bool = False
    moved_from: File | None = None
    """For a created file: the one whose mode and BOM it takes over."""

    @staticmethod
    def create(path: RelPath, text: str) -> FileEdit:
        return FileEdit(path, None, (Replace(Span(0, 0), text),))

    @staticmethod
    def change(base: File, *changes: Replace) -> FileEdit:
        return FileEdit(base.path, base, changes)

    @staticmethod
    def remove(base: File) -> FileEdit:
        return FileEdit(base.path, base, (Replace(Span(0, len(base.text)), ""),), delete=True)

    @staticmethod
    def rewrite(base: File, text: str) -> FileEdit:
        """The changes, line by line, that turn `base` into `text`."""
        old, new = split_lines(base.text), split_lines(text)
        starts = [base.lines.full_span(n + 1).start for n in range(len(old))] + [len(base.text)]
        changes = (
            Replace(Span(starts[i1], starts[i2]), "".join(new[j1:j2]))
            for i1, i2, j1, j2 in differences(old, new)
        )
        return FileEdit.change(base, *changes)

    @property
    def outside(self) -> str | None:
        return self.base.outside if self.base else None

    @property
    def before(self) -> str:
        return self.base.text if self.base else ""

    @cached_property
    def after(self) -> str:
        pieces, position = [], 0
        for change in sorted(self.changes, key=lambda change: change.span):
            pieces += [self.before[position : change.span.start], change.text]
            position = change.span.end
        return "".join([*pieces, self.before[position:]])

    def diff(self) -> FileDiff:
        """The edit as a unified diff that `git apply` takes."""
        bom = "\ufeff" if self.base and self.base.bom else ""
        old = _git_lines(bom + self.before)
        new = [] if self.delete else _git_lines(bom + self.after)
        end = "\t\n" if " " in self.path else "\n"
        source = f"a/{self.path}{end}" if self.base else "/dev/null\n"
        target = "/dev/null\n" if self.delete else f"b/{self.path}{end}"
        hunks = unified(old, new, differences(old, new))
        return FileDiff(self.path, f"--- {source}+++ {target}{hunks}")


def _git_lines(text: str) -> list[str]:
    """To git, a lone CR ends no line."""
    return io.StringIO(text, newline="\n").readlines()
