"""A document's leaf blocks, with their offsets. CommonMark with tables, read by markdown-it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from markdown_it import MarkdownIt

from pi_lsp.text import LineIndex, Span

Kind = Literal["prose", "heading", "code", "html", "definition"]

_KINDS: dict[str, Kind] = {
    "paragraph_open": "prose",
    "tr_open": "prose",
    "heading_open": "heading",
    "fence": "code",
    "code_block": "code",
    "html_block": "html",
    "definition": "definition",
}


@dataclass(frozen=True)
class Block:
    """`span` covers whole lines, with the markers of any list or quote around them."""

    kind: Kind
    span: Span
    level: int = 0
    """Of a heading."""
    name: str = ""
    """A heading's text, or a definition's normalised label."""


@dataclass(frozen=True)
class Layout:
    blocks: list[Block]
    definitions: Mapping[str, str]
    """The destination of each `[label]: destination`, by normalised label."""


class Parser(MarkdownIt):
    """Takes every link as it is written: judging and encoding one is left to the caller."""

    def __init__(self) -> None:
        super().__init__("js-default", {"html": True, "inline_definitions": True})

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


@cache
def _block_parser() -> MarkdownIt:
    return Parser().disable(["inline", "text_join"])


@cache
def _inline_parser() -> MarkdownIt:
    return Parser()


def plain_text(inline: str) -> str:
    """What a reader sees of one line of Markdown: no markup, tags or images."""
    tokens = _inline_parser().parseInline(inline)[0].children or []
    return "".join(token.content for token in tokens if token.type in ("text", "code_inline"))


def lay_out(text: str, start: int = 0) -> Layout:
    """The blocks of `text[start:]` in order, with offsets into `text`."""
    body = text[start:]
    lines = LineIndex(body)
    tokens = _block_parser().parse(body)
    blocks: list[Block] = []
    definitions: dict[str, str] = {}
    for position, token in enumerate(tokens):
        if token.type not in _KINDS or token.map is None:
            continue
        first, last = lines.full_span(token.map[0] + 1), lines.full_span(token.map[1])
        kind, span = _KINDS[token.type], Span(start + first.start, start + last.end)
        if kind == "heading":
            blocks.append(Block(kind, span, int(token.tag[1]), tokens[position + 1].content))
        elif kind != "definition":
            blocks.append(Block(kind, span))
        elif token.meta["id"].startswith("^"):  # a footnote
            blocks.append(Block("prose", span))
        else:
            definitions.setdefault(token.meta["id"], token.meta["url"])
            blocks.append(Block(kind, span, name=token.meta["id"]))
    return Layout(blocks, definitions)
