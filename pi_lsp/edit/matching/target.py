"""A file made ready for matching, once for any number of edits."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from pi_lsp.edit.indent import IndentStyle, LineSyntax, scan
from pi_lsp.edit.normalise import BLANKS, content, skeleton
from pi_lsp.syntax import language_of
from pi_lsp.text import File, Span, line_ending, with_line_ending

_STYLE_LINES = 200
_TOKEN = re.compile(r"\w+|[^\w\s]")


class RowColumn(NamedTuple):
    """A row and a column, both counted from 0."""

    row: int
    column: int


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text)


def rows_by_term(lines: Sequence[str]) -> dict[str, list[int]]:
    """The rows in which each word, sign and whole line stands."""
    rows = defaultdict(list)
    for row, line in enumerate(lines):
        for term in {skeleton(line), *tokens_of(line)} - {""}:
            rows[term].append(row)
    return rows


class Haystack:
    """Lines joined by LF, with one before the first and after the last."""

    def __init__(self, text: str) -> None:
        self.text = f"\n{text}\n"
        self.lines = text.split("\n")
        self._starts = list(accumulate((len(line) + 1 for line in self.lines), initial=1))

    def point(self, offset: int) -> RowColumn:
        row = bisect_right(self._starts, offset) - 1
        return RowColumn(row, offset - self._starts[row])


class EditTarget:
    """A file's lines, and what matching learns about them.

    `line_numbers` gives each row's line as the user sees it, if rows were taken out.
    """

    def __init__(self, file: File, line_numbers: Sequence[int] = ()) -> None:
        self.file = file
        self.lines = with_line_ending(file.text).split("\n")
        self.line_numbers = line_numbers or range(1, len(self.lines) + 2)
        self.exact = Haystack("\n".join(self.lines))
        language = language_of(file.path, self.lines[0])
        self.language = language.name if language else ""
        self.is_freely_spaced = bool(language and language.freely_spaced)
        self._styles: dict[int, IndentStyle] = {}
        self._filled: dict[int, Span] = {}
        self._columns: dict[int, list[int]] = {}

    @cached_property
    def loose(self) -> Haystack:
        return Haystack(skeleton(self.exact.text[1:-1]))

    @cached_property
    def filled_rows(self) -> list[int]:
        return [row for row, line in enumerate(self.loose.lines) if line]

    @cached_property
    def compact(self) -> Haystack:
        """The skeletons of `filled_rows`."""
        return Haystack("\n".join(filter(None, self.loose.lines)))

    @cached_property
    def syntax(self) -> list[LineSyntax]:
        return scan(self.language, self.lines)

    @cached_property
    def rows_by_term(self) -> dict[str, list[int]]:
        return rows_by_term(self.lines)

    @cached_property
    def ending(self) -> str:
        return line_ending(self.file.text)

    def offset(self, point: RowColumn) -> int:
        return self.file.lines.span(point.row + 1).start + point.column

    def ending_of(self, row: int) -> str:
        lines = self.file.lines
        return self.file.text[lines.span(row + 1).end : lines.full_span(row + 1).end]

    def filled(self, row: int) -> Span:
        """The columns between the row's leading and trailing blanks."""
        if row not in self._filled:
            line = self.lines[row]
            self._filled[row] = Span(len(line) - len(line.lstrip(BLANKS)), len(line.rstrip(BLANKS)))
        return self._filled[row]

    def style_near(self, row: int) -> IndentStyle:
        stretch = row // _STYLE_LINES
        if stretch not in self._styles:
            near = self.lines[max(0, stretch - 1) * _STYLE_LINES : (stretch + 2) * _STYLE_LINES]
            self._styles[stretch] = IndentStyle.of(self.file.path, near)
        return self._styles[stretch]

    def agrees(self, row: int, line: str) -> bool:
        """Whether `line` differs from that row in form alone."""
        if line.lstrip(" \t") == self.lines[row].lstrip(" \t"):
            return True
        quote = self.syntax[row].quote
        how = "" if quote == "*/" else quote, self.is_freely_spaced
        return content(line, *how) == content(self.lines[row], *how)

    def start_of(self, loose: RowColumn) -> RowColumn:
        """Where the skeleton's character at `loose` begins."""
        return RowColumn(
            loose.row, bisect_right(self._skeleton_columns(loose.row), loose.column) - 1
        )

    def end_of(self, loose: RowColumn) -> RowColumn:
        """Where the skeleton's character before `loose` ends."""
        return RowColumn(loose.row, bisect_left(self._skeleton_columns(loose.row), loose.column))

    def _skeleton_columns(self, row: int) -> list[int]:
        if row not in self._columns:
            lengths = {character: len(skeleton(character)) for character in set(self.lines[row])}
            self._columns[row] = [0, *accumulate(map(lengths.__getitem__, self.lines[row]))]
        return self._columns[row]
