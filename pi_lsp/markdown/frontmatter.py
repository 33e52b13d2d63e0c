"""Where a document's frontmatter ends and its body begins. The YAML is the caller's to read."""

import re
from dataclasses import dataclass

from pi_lsp.text import Span

_END_OF_LINE = r"[ \t]*+(?:\r\n?|\n|\Z)"
_OPENING = re.compile(rf"\ufeff?\s*+-{{3,}}+{_END_OF_LINE}")
_CLOSING = re.compile(rf"(?<=[\r\n])(?:-{{3,}}+|\.\.\.){_END_OF_LINE}")


@dataclass(frozen=True)
class Parts:
    """`frontmatter` lies between the fences. Without any, the body is the whole text."""

    frontmatter: Span | None
    body_start: int
    unclosed: bool = False
    """The text opens with a fence that nothing closes, so it counts as having no frontmatter."""


def split_frontmatter(text: str) -> Parts:
    """Tolerates any line ending, a BOM or blank lines before the fence, and spaces after it."""
    opening = _OPENING.match(text)
    if opening is None:
        return Parts(None, 0)
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        return Parts(None, 0, unclosed=True)
    return Parts(Span(opening.end(), closing.start()), closing.end())
