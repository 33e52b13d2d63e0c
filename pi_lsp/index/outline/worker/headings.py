"""Markdown's headings and first paragraph, read line by line: its grammar crashes on deep nests."""

import re
from collections.abc import Iterator

from pi_lsp.index.outline.symbols import DESCRIPTION_CHARS, NAME_CHARS, Outline, Symbol
from pi_lsp.markdown import Fence, fence_opening, split_frontmatter

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t](.*)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)\s*$")
_PROSE = re.compile(r" {0,3}(?!\d+[.)] |import |export )(?:\w|[*_`\[\"']+\w)")
_DECORATION = re.compile(r"\s#+\s*$|\{#[^}]*\}|\]\([^)]*\)|!?\[|[\]`*\0]")


def outline_markdown(text: str) -> Outline:
    body = split_frontmatter(text).body_start
    lines = ("\n" * text.count("\n", 0, body) + text[body:]).rstrip().split("\n")
    symbols: list[Symbol] = []
    sections: list[tuple[int, int]] = []  # the level and the place in `symbols` of each open one
    description = ""
    for number, level, words in _blocks(lines):
        if not level:
            description = description or _plain(words, DESCRIPTION_CHARS)
            if symbols and not symbols[-1].comment:
                symbols[-1] = symbols[-1]._replace(comment=_plain(words, DESCRIPTION_CHARS))
        elif name := _plain(words, NAME_CHARS):
            while sections and sections[-1][0] >= level:
                place = sections.pop()[1]
                symbols[place] = symbols[place]._replace(end_line=number - 1)
            container = symbols[sections[-1][1]].name if sections else ""
            sections.append((level, len(symbols)))
            starts, signature = (number, number, number), f"{'#' * level} {name}"
            symbols.append(
                Symbol(name, "heading", number, len(lines), container, *starts, signature)
            )
    return Outline(tuple(symbols), description=description)


def _blocks(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """The line, level and text of each heading, and of each paragraph as level 0."""
    fence: Fence | None = None
    in_comment = False
    paragraph: list[str] = []
    for number, line in enumerate([*lines, ""], 1):
        if fence:
            fence = None if fence.is_closed_by(line) else fence
        elif in_comment or line.startswith("<!--"):
            in_comment = "-->" not in line
        elif paragraph and _UNDERLINE.match(line):
            yield number - len(paragraph), 1 if "=" in line else 2, " ".join(paragraph)
            paragraph = []
        elif _PROSE.match(line) and not fence_opening(line):
            paragraph.append(line)
        else:
            if paragraph:
                yield number - len(paragraph), 0, " ".join(paragraph)
                paragraph = []
            fence = fence_opening(line)
            if heading := _HEADING.match(line):
                yield number, len(heading[1]), heading[2]


def _plain(words: str, limit: int) -> str:
    return " ".join(_DECORATION.sub("", words[: 4 * limit]).split())[:limit]
