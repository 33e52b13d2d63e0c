"""Offsets to and from the protocol's UTF-16 positions."""

import re

from lsprotocol import types as lsp

from pi_lsp.text import File, LineIndex, Span

LONE_CR = re.compile(r"\r(?!\n)")


def line_range(line: int) -> lsp.Range:
    start = lsp.Position(line=max(line - 1, 0), character=0)
    return lsp.Range(start=start, end=start)


class Positions:
    """One text as an editor counts it. The protocol ends a line at a lone CR; some do not."""

    def __init__(self, file: File, *, lone_cr_ends_line: bool) -> None:
        self._text = file.text
        self.hides_lone_cr = not lone_cr_ends_line and bool(LONE_CR.search(file.text))
        self._lines = LineIndex(LONE_CR.sub(" ", file.text)) if self.hides_lone_cr else file.lines
        # Editors hide the BOM of a file on disk; one that a client sent in a buffer is a column.
        self._first_column = 1 if file.bom and file.version is not None else 0

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(start=self._position(span.start), end=self._position(span.end))

    def span(self, range_: lsp.Range) -> Span:
        return Span(*sorted((self.offset(range_.start), self.offset(range_.end))))

    def offset(self, position: lsp.Position) -> int:
        """A position past the end of its line, or of the file, means that end."""
        line = position.line + 1
        if line > len(self._lines):
            return len(self._text)
        units = max(position.character - self._margin(line), 0)
        before = _utf16(self._lines.text(line))[: 2 * units].decode("utf-16-le", "surrogatepass")
        return self._lines.span(line).start + len(before)

    def _position(self, offset: int) -> lsp.Position:
        line = self._lines.line_at(offset)
        before = self._text[self._lines.full_span(line).start : offset]
        return lsp.Position(line=line - 1, character=len(_utf16(before)) // 2 + self._margin(line))

    def _margin(self, line: int) -> int:
        return self._first_column if line == 1 else 0


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
