"""Where a text's Markdown links and images are, inline or by reference."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import markdown_it  # noqa: F401 - before its submodules, or two threads' imports can deadlock
from markdown_it.common.utils import normalizeReference
from markdown_it.helpers import parseLinkDestination

from pi_lsp.markdown.blocks import Layout
from pi_lsp.text import Span

_LABEL_CHARS = 999  # CommonMark's limit
_BRACKET = re.compile(r"!?\[|\]")
_OPEN = re.compile(r"\(\s*+")
_CLOSE = re.compile(r"""(?:\s++(?:"[^"]*+"|'[^']*+'|\([^()]*+\)))?\s*+\)""")
_LABEL = re.compile(r"\[([^\[\]]*+)\]")


@dataclass(frozen=True)
class MarkdownLink:
    span: Span
    text: Span
    """What stands between the first pair of brackets."""
    image: bool
    destination: str
    """With backslash escapes and entities undone, but not percent-encoding."""
    label: str | None = None
    """The definition that it uses, unless it is inline."""


def find_links(text: str, mask: str, layout: Layout) -> Iterator[MarkdownLink]:
    """The links that `mask` leaves live. One that holds another comes after it."""
    for block in layout.blocks:
        if block.kind not in ("prose", "heading"):
            continue
        opened: list[re.Match[str]] = []
        position, end = block.span
        while bracket := _BRACKET.search(mask, position, end):
            position = bracket.end()
            if bracket[0] != "]":
                opened.append(bracket)
            elif opened:
                opener = opened.pop()
                inner = Span(opener.end(), bracket.start())
                tail = _inline_tail(text, mask, position, end) or _reference_tail(
                    text, inner, end, layout.definitions
                )
                if tail:
                    position, destination, label = tail
                    span = Span(opener.start(), position)
                    yield MarkdownLink(span, inner, opener[0] == "![", destination, label)


def _inline_tail(text: str, mask: str, start: int, end: int) -> tuple[int, str, None] | None:
    """The end and the destination of `(destination "title")`."""
    opening = _OPEN.match(mask, start, end)
    if opening is None:
        return None
    destination = parseLinkDestination(text, opening.end(), end)
    closing = _CLOSE.match(mask, destination.pos, end) if destination.ok else None
    return (closing.end(), destination.str, None) if closing else None


def _reference_tail(
    text: str, inner: Span, end: int, definitions: Mapping[str, str]
) -> tuple[int, str, str] | None:
    """The end, destination and label of `[text][label]`, `[label][]` or `[label]`."""
    if not definitions:
        return None
    second = _LABEL.match(text, inner.end + 1, end)
    start, stop = second.span(1) if second and second[1] else inner
    label = normalizeReference(text[start:stop]) if stop - start <= _LABEL_CHARS else ""
    if label not in definitions:
        return None
    return second.end() if second else inner.end + 1, definitions[label], label
