"""A document without the patches that were pasted into it, and the way back."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from pi_lsp.edit.formats import FilePatch, wraps
from pi_lsp.text import File, Replace, Span


def paste_rows(file: File, parts: Iterable[FilePatch]) -> set[int]:
    """The rows of those parts, with their path lines and whatever wraps them and nothing else."""
    rows: set[int] = set()
    for part in parts:
        rows.update(part.rows, (label.row for label in part.labels if label.row is not None))
    for _ in ("an envelope", "its fence"):
        for run in _runs(rows):
            following = _next_filled(file, run.stop, 1)
            if following in rows:
                rows.update(range(run.stop, following))
        for run in _runs(rows):
            above, below = _next_filled(file, run.start - 1, -1), _next_filled(file, run.stop, 1)
            if wraps(_text(file, above), _text(file, below)):
                rows.update(range(above, below + 1))
    return rows


class Remainder:
    """What is left of `document` without `rows`. A paste may sit inside the lines it replaces."""

    def __init__(self, document: File, rows: set[int], line_numbers: Sequence[int]) -> None:
        self._document = document
        kept = [row for row in range(len(document.lines)) if row not in rows]
        self.line_numbers = [line_numbers[row] for row in kept] + [line_numbers[-1]]
        self._spans = [self._span(run) for run in _runs(kept)] or [Span(0, 0)]
        self._starts = [0, *accumulate(end - start for start, end in self._spans)]
        text = "".join(document.text[start:end] for start, end in self._spans)
        self.file = replace(document, text=text)

    def restore(self, changes: Iterable[Replace], removed: set[int]) -> list[Replace]:
        """`changes` as changes to the document, with the removal of those rows."""
        parts = [part for change in changes for part in self._parts(change)]
        parts += [Replace(self._span(run), "") for run in _runs(removed)]
        merged: list[Replace] = []
        for part in sorted(parts, key=lambda part: part.span):
            if merged and part.span.start <= merged[-1].span.end:
                last = merged.pop()
                span = Span(last.span.start, max(last.span.end, part.span.end))
                part = Replace(span, last.text + part.text)
            merged.append(part)
        return merged

    def _parts(self, change: Replace) -> Iterator[Replace]:
        start, end = change.span
        text = change.text
        for n in range(
            min(bisect_right(self._starts, start), len(self._spans)) - 1, len(self._spans)
        ):
            shift = self._spans[n].start - self._starts[n]
            stop = min(end, self._starts[n + 1])
            yield Replace(Span(start + shift, stop + shift), text)
            if stop == end:
                return
            start, text = stop, ""

    def _span(self, rows: range) -> Span:
        lines = self._document.lines
        return Span(lines.full_span(rows.start + 1).start, lines.full_span(rows.stop).end)


def _runs(rows: Iterable[int]) -> list[range]:
    runs: list[range] = []
    for row in sorted(rows):
        start = runs.pop().start if runs and runs[-1].stop == row else row
        runs.append(range(start, row + 1))
    return runs


def _next_filled(file: File, row: int, step: int) -> int:
    while 0 <= row < len(file.lines) and not _text(file, row).strip():
        row += step
    return row


def _text(file: File, row: int) -> str:
    return file.lines.text(row + 1) if 0 <= row < len(file.lines) else ""
