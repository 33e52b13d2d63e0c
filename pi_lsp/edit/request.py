"""One replacement as it was asked for, with any line numbers that were pasted along."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from pi_lsp.edit.normalise import indent_of, is_blank

_NUMBERED = re.compile(r" *L?(\d{1,7})(?:(\t|→|:| *[|│])(.*)| *$)")


@dataclass(frozen=True)
class Pair:
    """Old text and new. The other fields carry what a patch format knows besides."""

    old: str
    new: str
    whole_lines: bool = False
    """`old` may not begin or end in the middle of a line."""
    hunk: bool = False
    """Its unchanged lines are only context, which another hunk may share."""
    line: int | None = None
    """Of several matches, take the one that starts exactly here."""
    below: tuple[str, ...] = ()
    """Lines of the file, each under the one before. The match lies under the last."""
    at_end: bool = False
    """Of several matches, take the one that ends the file. Without old text, add to its end."""
    final_newline: bool | None = None
    """Whether the file is to end with a line ending; None leaves it as it is."""


@dataclass(frozen=True)
class EditText:
    """Text with LF endings, seen as a core of lines between blank ones."""

    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n") if self.text else []

    @cached_property
    def lead(self) -> int:
        return next((n for n, line in enumerate(self.lines) if not is_blank(line)), len(self.lines))

    @cached_property
    def trail(self) -> int:
        return next((n for n, line in enumerate(self.lines[::-1]) if not is_blank(line)), 0)

    @cached_property
    def core(self) -> list[str]:
        return self.lines[self.lead : len(self.lines) - self.trail]

    @property
    def ends_line(self) -> bool:
        return self.trail > 0 or self.text.endswith("\n")


def without_numbers(old: str, new: str) -> tuple[str, str] | None:
    """Both texts without their numbers, or None unless every line of `old` bears the next one."""
    rows = [_NUMBERED.match(line) for line in old.split("\n") if not is_blank(line)]
    numbered = [row for row in rows if row]
    marks = {row[2].lstrip(" ") for row in numbered if row[2]}
    if len(numbered) < len(rows) or len(marks) != 1:
        return None
    if any(int(b[1]) != int(a[1]) + 1 for a, b in pairwise(numbered)):
        return None
    mark = marks.pop()
    new_lines = [line for line in new.split("\n") if not is_blank(line)]
    new_is_numbered = 2 * sum(_code(line, mark) != line for line in new_lines) >= len(new_lines)
    code = [row[3] for row in numbered if row[3] and not is_blank(row[3])]
    padded = mark not in "\t→" and _is_padded(code, [] if new_is_numbered else new_lines)
    return _strip(old, mark, padded), _strip(new, mark, padded) if new_is_numbered else new


def _is_padded(code: list[str], plain: list[str]) -> bool:
    """Whether the space after `12:` belongs to the number or to the code."""
    if not code or not all(line.startswith(" ") for line in code):
        return False
    if plain and indent_of(plain[0]) in (indent_of(code[0]), indent_of(code[0][1:])):
        return indent_of(plain[0]) != indent_of(code[0])
    return any((len(line) - len(line.lstrip(" "))) % 2 for line in code)


def _code(line: str, mark: str, padded: bool = False) -> str:
    row = _NUMBERED.match(line)
    if not row or (row[2] or mark).lstrip(" ") != mark:
        return line
    return (row[3] or "").removeprefix(" " if padded else "")


def _strip(text: str, mark: str, padded: bool) -> str:
    return "\n".join(_code(line, mark, padded) for line in text.split("\n"))
