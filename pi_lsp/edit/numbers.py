"""Line numbers that were pasted along with the code, as viewers and `grep -n` print them."""

import re
from itertools import pairwise

from pi_lsp.edit.forms import indent_of, is_blank

_NUMBERED = re.compile(r" *L?(\d{1,7})(?:(\t|→|:| *[|│])(.*)| *$)")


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
