"""List items and their checkboxes, read from Markdown as people type it.

Nesting goes by indentation alone, which is looser than CommonMark and is what writers mean.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from pi_lsp.text import File, Replace, Span, line_ending

_ITEM = re.compile(
    r"\s*(?:[-*+]|(?P<number>[0-9]{1,9})[.)])(?:\s+|(?=\[))"
    r"(?P<box>\[\s?[xX]?\s?\](?![(\[:])|)\s*(?P<text>.*)",
    re.DOTALL,
)
_OPENS_LITERAL = re.compile("```|~~~|<!--")
_TAB_WIDTH = 4


@dataclass(eq=False)
class Item:
    """`text` and its `span` cover the rest of the first line. Without a box, `box` is empty."""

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
    children: list[Item] = field(default_factory=list)

    @property
    def boxed(self) -> bool:
        return self.box.end > self.box.start

    def descendants(self) -> list[Item]:
        """This item and all beneath it, in the file's order."""
        found = [self]
        for item in found:
            found += item.children
        return sorted(found, key=lambda item: item.line)

    def mark(self, done: bool) -> Replace:
        """The change that ticks or clears the box, adding one if there is none."""
        return Replace(self.box, ("[x]" if done else "[ ]") + ("" if self.boxed else " "))


@dataclass(frozen=True)
class Prose:
    """A heading or a line of text outside every list."""

    line: int
    text: str


def read_blocks(file: File) -> list[Item | Prose]:
    """The outermost items and the prose between them. Code and comments hold neither."""
    literal = literal_lines(file)
    blocks: list[Item | Prose] = []
    holders: list[Item] = []
    for line in range(1, len(file.lines) + 1):
        text = file.lines.text(line)
        if not text.strip():
            continue
        indent = indent_of(text)
        while holders and indent <= holders[-1].indent:
            holders.pop()
        item = None if line in literal else _item_at(file, line)
        if item and holders:
            holders[-1].children.append(item)
        elif line not in literal:
            if not holders:
                blocks.append(item or Prose(line, text.strip()))
            elif line == holders[-1].line + len(holders[-1].wrapped) + 1:
                holders[-1].wrapped.append(text.strip())
        for holder in holders:
            holder.last_line = line
        if item:
            holders.append(item)
    return blocks


def _item_at(file: File, line: int) -> Item | None:
    text = file.lines.text(line).rstrip()
    match = _ITEM.match(text)
    if not match or not match["text"]:
        return None
    start = file.lines.span(line).start
    return Item(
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
    """The lines of fenced code and of HTML comments."""
    if not _OPENS_LITERAL.search(file.text):
        return set()
    from pi_lsp.markdown import lay_out

    found: set[int] = set()
    for block in lay_out(file.text).blocks:
        first, last = (file.lines.line_at(at) for at in (block.span.start, block.span.end - 1))
        if block.kind in ("code", "html") and _OPENS_LITERAL.search(file.lines.text(first)):
            found.update(range(first, last + 1))
    return found


def one_line(text: str) -> str:
    return " ".join(text.split())


def insert_after(file: File, line: int, lines: list[str]) -> Replace:
    """The change that adds `lines` below `line` (0 for the top), in the file's own endings.

    It goes before that line's ending, so a file that has no final one stays so.
    """
    if not line:
        return Replace(Span(0, 0), joined(file, lines))
    at, ending = file.lines.span(line).end, line_ending(file.text)
    return Replace(Span(at, at), "".join(ending + new for new in lines))


def joined(file: File, lines: list[str]) -> str:
    ending = line_ending(file.text)
    return "".join(line + ending for line in lines)


def last_text_line(file: File) -> int:
    """The last line that is not blank; 0 when there is none."""
    end = len(file.text.rstrip())
    return file.lines.line_at(end) if end else 0
