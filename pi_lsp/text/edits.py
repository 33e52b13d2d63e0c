"""One version of a file, and changes made against it."""

from __future__ import annotations

import difflib
from dataclasses import dataclass
from functools import cached_property
from typing import NewType

from pi_lsp.text.lines import LineIndex, Span, split_lines

RelPath = NewType("RelPath", str)
"""A POSIX path below a workspace's root, links resolved. `Workspace.confine` makes one."""

_DIFF_CONTEXT = 3


@dataclass(frozen=True)
class File:
    """`text` keeps its line endings and never holds a BOM. `version` is None on disk."""

    path: RelPath
    text: str
    version: int | None = None
    bom: bool = False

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
            for i1, i2, j1, j2 in _differences(old, new)
        )
        return FileEdit.change(base, *changes)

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
        old, new = split_lines(self.before), split_lines(self.after)
        out = [
            f"--- {f'a/{self.path}' if self.base else '/dev/null'}\n",
            f"+++ {'/dev/null' if self.delete else f'b/{self.path}'}\n",
        ]
        for hunk in _hunks(_differences(old, new)):
            lead = min(_DIFF_CONTEXT, hunk[0][0])
            trail = min(_DIFF_CONTEXT, len(old) - hunk[-1][1])
            position, end = hunk[0][0] - lead, hunk[-1][1] + trail
            added = _range(hunk[0][2] - lead, hunk[-1][3] + trail)
            out.append(f"@@ -{_range(position, end)} +{added} @@\n")
            for i1, i2, j1, j2 in hunk:
                out += _marked(" ", old[position:i1])
                out += _marked("-", old[i1:i2]) + _marked("+", new[j1:j2])
                position = i2
            out += _marked(" ", old[position:end])
        return FileDiff(self.path, "".join(out))


_Difference = tuple[int, int, int, int]


def _differences(old: list[str], new: list[str]) -> list[_Difference]:
    """Where `old[i1:i2]` became `new[j1:j2]`.

    difflib is quadratic on repetitive lines, so it sees only what lies between the common ends.
    """
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    matcher = difflib.SequenceMatcher(
        None, old[head : len(old) - tail], new[head : len(new) - tail]
    )
    return [
        (head + i1, head + i2, head + j1, head + j2)
        for tag, i1, i2, j1, j2 in matcher.get_opcodes()
        if tag != "equal"
    ]


def _shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((count for count, (a, b) in pairs if a != b), min(len(old), len(new)))


def _hunks(differences: list[_Difference]) -> list[list[_Difference]]:
    hunks: list[list[_Difference]] = []
    for difference in differences:
        if hunks and difference[0] - hunks[-1][-1][1] <= 2 * _DIFF_CONTEXT:
            hunks[-1].append(difference)
        else:
            hunks.append([difference])
    return hunks


def _range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"


def _marked(mark: str, lines: list[str]) -> list[str]:
    return [
        mark + line + ("" if line.endswith(("\n", "\r")) else "\n\\ No newline at end of file\n")
        for line in lines
    ]
