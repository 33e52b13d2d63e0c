"""Lines as editors count them: LF, CRLF and CR end one; form feed and U+2028 do not."""

from __future__ import annotations

import io
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple


class Span(NamedTuple):
    """The half-open range `text[start:end]`."""

    start: int
    end: int

    def touches(self, other: Span) -> bool:
        return self.start <= other.end and other.start <= self.end

    def overlaps(self, other: Span) -> bool:
        """Unlike `touches`, false for spans that only meet."""
        return self.start < other.end and other.start < self.end


def split_lines(text: str) -> list[str]:
    """The lines with their endings. Use this, never `str.splitlines`."""
    return io.StringIO(text, newline="").readlines()


def line_ending(text: str) -> str:
    """The ending that most lines have; LF when there is none."""
    crlf = text.count("\r\n")
    counts = {"\n": text.count("\n") - crlf, "\r\n": crlf, "\r": text.count("\r") - crlf}
    return max(counts, key=counts.__getitem__)


def with_line_ending(text: str, ending: str = "\n") -> str:
    """`text` with each LF, CRLF and CR as `ending`."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if ending == "\n" else text.replace("\n", ending)


class LineIndex:
    """Converts between offsets and line numbers. An empty line follows a final line ending."""

    def __init__(self, text: str) -> None:
        self._lines = split_lines(text)
        if not text or text.endswith(("\n", "\r")):
            self._lines.append("")
        self._starts = [0, *accumulate(map(len, self._lines[:-1]))]

    def __len__(self) -> int:
        return len(self._lines)

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def text(self, line: int) -> str:
        """The line without its ending."""
        return self._lines[line - 1].rstrip("\r\n")

    def span(self, line: int) -> Span:
        """The line without its ending."""
        start = self._starts[line - 1]
        return Span(start, start + len(self.text(line)))

    def full_span(self, line: int) -> Span:
        """The line with its ending."""
        start = self._starts[line - 1]
        return Span(start, start + len(self._lines[line - 1]))
