"""The headings of Markdown and reStructuredText, read line by line: deep nests crash a grammar."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pi_lsp.index.outline.symbols import DESCRIPTION_CHARS, NAME_CHARS, Outline, Symbol
from pi_lsp.markdown import Fence, fence_opening, split_frontmatter

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t](.*)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)\s*$")
_PROSE = re.compile(r" {0,3}(?!\d+[.)] |import |export )(?:\w|[*_`\[\"']+\w)")
_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1+\s*$")
_ROLE = re.compile(r":[\w:]+:(?=`)| <[^<>]*>(?=`)|(?<=`)_+")
_DECORATION = re.compile(r"\s#+\s*$|\{#[^}]*\}|\]\([^)]*\)|!?\[|[\]`*\0]")


class _TextBlock(NamedTuple):
    """A heading, or a paragraph as level 0."""

    line: int
    level: int
    words: str
    first_line: int = 0
    """Of the overline, where a heading has one."""


def outline_markdown(text: str) -> Outline:
    body = split_frontmatter(text).body_start
    lines = ("\n" * text.count("\n", 0, body) + text[body:]).rstrip().split("\n")
    return _outline(_markdown_blocks(lines), len(lines))


def outline_rst(text: str) -> Outline:
    lines = text.rstrip().split("\n")
    return _outline(_rst_blocks(lines), len(lines))


def _outline(blocks: Iterable[_TextBlock], last_line: int) -> Outline:
    symbols: list[Symbol] = []
    sections: list[tuple[int, int]] = []  # the level and the place in `symbols` of each open one
    description = ""
    for number, level, words, overline in blocks:
        first = overline or number
        if not level:
            description = description or _plain(words, DESCRIPTION_CHARS)
            if symbols and not symbols[-1].comment:
                symbols[-1] = symbols[-1]._replace(comment=_plain(words, DESCRIPTION_CHARS))
        elif name := _plain(words, NAME_CHARS):
            while sections and sections[-1][0] >= level:
                place = sections.pop()[1]
                symbols[place] = symbols[place]._replace(end_line=first - 1)
            container = symbols[sections[-1][1]].name if sections else ""
            sections.append((level, len(symbols)))
            signature = f"{'#' * level} {name}"
            symbols.append(
                Symbol(
                    name, "heading", number, last_line, container, first, first, first, signature
                )
            )
    return Outline(tuple(symbols), description=description)


def _markdown_blocks(lines: list[str]) -> Iterator[_TextBlock]:
    fence: Fence | None = None
    in_comment = False
    paragraph: list[str] = []
    for number, line in enumerate([*lines, ""], 1):
        if fence:
            fence = None if fence.is_closed_by(line) else fence
        elif in_comment:
            in_comment = "-->" not in line
        elif paragraph and _UNDERLINE.match(line):
            yield _TextBlock(number - len(paragraph), 1 if "=" in line else 2, " ".join(paragraph))
            paragraph = []
        elif _PROSE.match(line) and not fence_opening(line):
            paragraph.append(line)
        else:
            if paragraph:
                yield _TextBlock(number - len(paragraph), 0, " ".join(paragraph))
                paragraph = []
            in_comment = line.startswith("<!--") and "-->" not in line
            fence = fence_opening(line)
            if heading := _HEADING.match(line):
                yield _TextBlock(number, len(heading[1]), heading[2])


def _rst_blocks(lines: list[str]) -> Iterator[_TextBlock]:
    """A heading's level is the order in which its kind of adornment first appears."""
    styles: list[tuple[str, bool]] = []
    paragraph: list[str] = []
    padded = ["", "", *lines, ""]
    for number, line in enumerate(padded[2:], 1):
        above, title = padded[number - 1].rstrip(), padded[number].rstrip()
        if _is_underline(line, title, above):
            if (style := (line[0], bool(above))) not in styles:
                styles.append(style)
            overline = number - 2 if above else 0
            yield _TextBlock(number - 1, styles.index(style) + 1, _ROLE.sub("", title), overline)
            paragraph = []
        elif _PROSE.match(line) and not line.startswith(" "):
            paragraph.append(line)
        elif paragraph:
            yield _TextBlock(number - len(paragraph), 0, _ROLE.sub("", " ".join(paragraph)))
            paragraph = []


def _is_underline(line: str, title: str, above: str) -> bool:
    if not _ADORNMENT.match(line) or not title or _ADORNMENT.match(title):
        return False
    is_long_enough = len(line.rstrip()) >= min(len(title), 4)
    return is_long_enough and (above == line.rstrip() if above else not title[0].isspace())


def _plain(words: str, limit: int) -> str:
    return " ".join(_DECORATION.sub("", words[: 4 * limit]).split())[:limit]
