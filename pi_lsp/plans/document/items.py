"""List items and their checkboxes, read from Markdown as people type it.

Nesting goes by indentation alone, which is looser than CommonMark and is what writers mean.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from pi_lsp import markdown
from pi_lsp.text import File, Replace, Span, line_ending

BOX = r"\[\s?[xX/~>?!-]?\s?\](?![(\[:])"
"""Only an x means done. Tools disagree on `[-]` and `[~]`, so they count as open, as `[/]` does."""

_ITEM = re.compile(
    r"\s*(?:[-*+]|(?P<number>[0-9]{1,9})[.)])(?:\s+|(?=\[))"
    rf"(?P<box>{BOX}|)\s*(?P<text>.*)",
    re.DOTALL,
)
_COMMENT = "<!--"
_TAB_WIDTH = 4


@dataclass(eq=False)
class ListItem:
    """An item of a list, with what is indented beneath it.

    `text` and its `span` cover the rest of the first line. Without a box, `box` is empty.
    """

    line: int
    indent: int
    number: int | None
    box: Span
    done: bool
    text: str
    span: Span
    last_line: int
    """The last line of what is indented beneath it."""
    wrapped: list[str] = field(default_factory=list)
    """The indented lines that carry on its sentence."""
    children: list[ListItem] = field(default_factory=list)

    @property
    def boxed(self) -> bool:
        return self.box.end > self.box.start

    @property
    def is_counted(self) -> bool:
        """Whether it has a box or a number, as a step would."""
        return self.boxed or self.number is not None

    def descendants(self) -> list[ListItem]:
        """This item and all beneath it, in the file's order."""
        items = [self]
        for item in items:
            items += item.children
        return sorted(items, key=lambda item: item.line)

    def mark(self, done: bool) -> Replace:
        """The change that ticks or clears the box, adding one if there is none."""
        return Replace(self.box, ("[x]" if done else "[ ]") + ("" if self.boxed else " "))


@dataclass(frozen=True)
class Prose:
    """A heading or a line of text outside every list."""

    line: int
    text: str


def read_blocks(file: File) -> list[ListItem | Prose]:
    """The outermost items and the prose between them. Code and comments hold neither."""
    literal = literal_lines(file)
    blocks: list[ListItem | Prose] = []
    parents: list[ListItem] = []
    for line in range(1, len(file.lines) + 1):
        text = file.lines.text(line)
        if not text.strip():
            continue
        indent = indent_of(text)
        while parents and indent <= parents[-1].indent:
            parents.pop()
        item = None if line in literal else _item_at(file, line)
        if item and parents:
            parents[-1].children.append(item)
        elif line not in literal:
            if not parents:
                blocks.append(item or Prose(line, text.strip()))
            elif line == parents[-1].line + len(parents[-1].wrapped) + 1:
                parents[-1].wrapped.append(text.strip())
        for parent in parents:
            parent.last_line = line
        if item:
            parents.append(item)
    return blocks


def _item_at(file: File, line: int) -> ListItem | None:
    text = file.lines.text(line).rstrip()
    match = _ITEM.match(text)
    if not match or not match["text"]:
        return None
    start = file.lines.span(line).start
    return ListItem(
        line=line,
        indent=indent_of(text),
        number=int(match["number"]) if match["number"] else None,
        box=Span(start + match.start("box"), start + match.end("box")),
        done="x" in match["box"].lower(),
        text=match["text"],
        span=Span(start + match.start("text"), start + len(text)),
        last_line=line,
    )


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(_TAB_WIDTH))


def literal_lines(file: File) -> set[int]:
    """The lines of fenced code and of HTML comments. Only a file with either is parsed."""
    if _COMMENT not in file.text and not any(markdown.find_fences(file.text)):
        return set()
    literal: set[int] = set()
    for block in markdown.lay_out(file.text).blocks:
        first, last = (file.lines.line_at(at) for at in (block.span.start, block.span.end - 1))
        opening = file.lines.text(first)
        is_fenced_or_comment = _COMMENT in opening or markdown.fence_opening(opening)
        if block.kind in ("code", "html") and is_fenced_or_comment:
            literal.update(range(first, last + 1))
    return literal


def insert_after(file: File, line: int, lines: list[str]) -> Replace:
    """The change that adds `lines` below `line` (0 for the top), in the file's own endings.

    It goes before that line's ending, so a file that has no final one stays so.
    """
    ending = line_ending(file.text)
    if not line:
        return Replace(Span(0, 0), "".join(new + ending for new in lines))
    at = file.lines.span(line).end
    return Replace(Span(at, at), "".join(ending + new for new in lines))


def last_text_line(file: File) -> int:
    """The last line that is not blank; 0 when there is none."""
    end = len(file.text.rstrip())
    return file.lines.line_at(end) if end else 0
