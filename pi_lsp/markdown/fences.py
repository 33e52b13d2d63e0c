"""Fenced code blocks: finding them, and writing one.

They are found line by line, with no parser, so this is light and suits text that is only partly
Markdown. A fence may have any indentation, and may follow a list's or a quote's marker.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pi_lsp.text import Span, split_lines

_OPENING = re.compile(
    r"(?P<prefix>(?:[ \t>]|[-*+] |\d{1,9}[.)] )*+)(?P<marker>`{3,}+(?![^`]*+`)|~{3,}+)(?P<info>.*)"
)
_PLAIN_BLOCK = re.compile(r"^(`{3,}+)\w*+\n(?:[^`]++|(?!\1)`++)*+(?<=\n)\1$", re.MULTILINE)
_TAG_OR_LINK = re.compile(r"<|\][(:]")


@dataclass(frozen=True)
class Fence:
    """The line that opens a code block."""

    marker: str
    """Its backticks or tildes."""
    info: str
    """What follows them, such as a language."""
    quoted: bool = False

    def is_closed_by(self, line: str) -> bool:
        run = line.lstrip(" \t>" if self.quoted else " \t").rstrip()
        return run.startswith(self.marker) and not run.strip(self.marker[0])


@dataclass(frozen=True)
class FencedBlock:
    """A fence, and all up to the line that closes it."""

    fence: Fence
    span: Span
    """Whole lines, the two fences included."""
    code: Span
    lines: range
    """The numbers of the lines of `span`."""

    @property
    def closed(self) -> bool:
        return self.code.end < self.span.end


def fence_opening(line: str) -> Fence | None:
    """The fence that `line` would open, if it stood outside any block."""
    match = _OPENING.match(line)
    if match is None:
        return None
    return Fence(match["marker"], match["info"].strip(), quoted=">" in match["prefix"])


def find_fences(text: str) -> Iterator[FencedBlock]:
    """A block that is left open runs to the end of its quote, or else of the text."""
    if "```" not in text and "~~~" not in text:
        return
    fence, first = None, 0
    start = code_start = offset = number = 0
    for number, line in enumerate(split_lines(text), 1):
        end = offset + len(line)
        if fence and fence.quoted and not line.lstrip().startswith(">"):
            code = Span(code_start, offset)
            yield FencedBlock(fence, Span(start, offset), code, range(first, number))
            fence = None
        if fence is None:
            fence, first, start, code_start = fence_opening(line), number, offset, end
        elif fence.is_closed_by(line):
            code = Span(code_start, offset)
            yield FencedBlock(fence, Span(start, end), code, range(first, number + 1))
            fence = None
        offset = end
    if fence:
        code = Span(code_start, offset)
        yield FencedBlock(fence, Span(start, offset), code, range(first, number + 1))


def fenced(text: str, language: str = "") -> str:
    """A code block whose fence is longer than any run of backticks in `text`."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    end = "" if text.endswith(("\n", "\r")) else "\n"
    return f"{fence}{language}\n{text}{end}{fence}\n"


def may_have_tag_or_link(text: str) -> bool:
    """False only if there is none outside code blocks, which then are all as `fenced` writes them.

    Any other fence could make a block's opening line close it instead, so it leaves a doubt.
    """
    if not _TAG_OR_LINK.search(text):
        return False
    rest = _PLAIN_BLOCK.sub("", text)
    return "```" in rest or "~~~" in rest or _TAG_OR_LINK.search(rest) is not None


def code_span(text: str) -> str:
    """One line as inline code, whatever backticks it holds; "" for none."""
    if "`" not in text:
        return f"`{text}`" if text else ""
    marker = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{marker} {text} {marker}"
