"""`path:line` in prose: how reports write a location, and how one is found again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pi_lsp.text.lines import Span

_LINES = r":L?(\d{1,9})(?:[-–]L?(\d{1,9}))?"
_NAME = r"[\w./@+~$#%\[\]-]"
_BARE_PATH = rf"(?:[A-Za-z]:(?=\\))?(?:{_NAME}|\\){{1,500}}"  # also as Windows writes one
_LOCATION = re.compile(
    rf"`([^`\r\n]{{1,500}}?){_LINES}`|(?<![\w./\\@+~$#%\]:-])(?!\[)({_BARE_PATH}){_LINES}"
)


@dataclass(frozen=True)
class Location:
    """`span` covers `path:line`, or `path:line-last`, without any backticks."""

    span: Span
    path: str
    line: int
    last_line: int


def cite(path: str, line: int) -> str:
    """A location that terminals and editors can follow; in backticks if its name needs them."""
    location = f"{path}:{line}"
    return location if re.fullmatch(rf"(?!\[){_NAME}+", path) else f"`{location}`"


def find_locations(text: str) -> Iterator[Location]:
    """Whatever has the form of a location. The caller decides whether the path is real."""
    for match in _LOCATION.finditer(text):
        quoted = match[1] is not None
        path, line, last = match.group(1, 2, 3) if quoted else match.group(4, 5, 6)
        span = Span(match.start() + quoted, match.end() - quoted)
        yield Location(span, path, int(line), int(last or line))
