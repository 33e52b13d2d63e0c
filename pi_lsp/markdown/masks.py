"""A text with its inert stretches blanked, so that a pattern sees only live Markdown.

A mask has the length and the line endings of its text, so one offset serves both.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from pi_lsp.markdown.blocks import Block
from pi_lsp.text import Span

BLANK = "\0"

_CODE = r"(?P<whole>\\[!-/:-@\[-`{-~])|`+"
_COMMONMARK = re.compile(_CODE)
_OBSIDIAN = re.compile(
    r"(?P<live>\[\[[^\[\]\r\n]*+\]\])"
    r"|(?P<maths>\$(?![\s$])(?:\\.|[^$`\\])*+(?<!\s)\$(?!\d))"
    rf"|{_CODE}|%%|\$\$|<!--"
)
_CLOSERS = {"%%": "%%", "$$": r"\$\$", "<!--": "-->"}


def blank(text: str, spans: Iterable[Span]) -> str:
    """`text` with `spans`, which are in order and apart, filled with `BLANK`."""
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], re.sub(r"[^\r\n]", BLANK, text[start:end])]
        position = end
    return "".join([*pieces, text[position:]])


def without_code(text: str, blocks: list[Block]) -> str:
    """Blanks code blocks, code spans and backslash escapes."""
    text = blank(text, (block.span for block in blocks if block.kind == "code"))
    live = [block.span for block in blocks if block.kind in ("prose", "heading")]
    return blank(text, _inert_spans(text, live, _COMMONMARK))


def as_obsidian_reads(text: str, blocks: list[Block]) -> str:
    """Also blanks HTML blocks, comments and maths, where Obsidian sees no link."""
    text = blank(text, (block.span for block in blocks if block.kind == "code"))
    live = [block.span for block in blocks if block.kind != "code"]
    text = blank(text, _inert_spans(text, live, _OBSIDIAN))
    return blank(text, (block.span for block in blocks if block.kind == "html"))


def _inert_spans(text: str, blocks: list[Span], openers: re.Pattern[str]) -> Iterator[Span]:
    """Code spans end within their block. Comments and display maths may run past it."""
    unclosed: set[tuple[str, int]] = set()  # searching again would make the scan quadratic
    position = index = 0
    ends = [block.end for block in blocks]
    while (index := bisect_right(ends, position, index)) < len(blocks):
        start, end = blocks[index]
        opener = openers.search(text, max(start, position), end)
        position = opener.end() if opener else end
        if opener is None or opener.lastgroup == "live":
            continue
        if opener.lastgroup is None:
            limit = len(text) if opener[0] in _CLOSERS else end
            if (opener[0], limit) in unclosed:
                continue
            pattern = _CLOSERS.get(opener[0]) or f"(?<!`)`{{{len(opener[0])}}}(?!`)"
            closer = re.compile(pattern).search(text, position, limit)
            if closer is None:
                unclosed.add((opener[0], limit))
                continue
            position = closer.end()
        yield Span(opener.start(), position)
