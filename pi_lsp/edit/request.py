"""One replacement, as it was asked for."""

from dataclasses import dataclass
from functools import cached_property

from pi_lsp.edit.forms import is_blank


@dataclass(frozen=True)
class Pair:
    """Old text and new. The other fields carry what a patch format knows besides."""

    old: str
    new: str
    whole_lines: bool = False
    """`old` may not begin or end in the middle of a line."""
    hunk: bool = False
    """Its unchanged lines are only context, which another hunk may share."""
    line: int | None = None
    """Of several matches, take the one that starts exactly here."""
    below: tuple[str, ...] = ()
    """Of several matches, take the one in the block that these lines open."""
    at_end: bool = False
    """Of several matches, take the one that ends the file."""
    final_newline: bool | None = None
    """Whether the file is to end with a line ending; None leaves it as it is."""


@dataclass(frozen=True)
class Block:
    """Text with LF endings, seen as a core of lines between blank ones."""

    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n") if self.text else []

    @cached_property
    def lead(self) -> int:
        return next((n for n, line in enumerate(self.lines) if not is_blank(line)), len(self.lines))

    @cached_property
    def trail(self) -> int:
        return next((n for n, line in enumerate(self.lines[::-1]) if not is_blank(line)), 0)

    @cached_property
    def core(self) -> list[str]:
        return self.lines[self.lead : len(self.lines) - self.trail]

    @property
    def ends_line(self) -> bool:
        return self.trail > 0 or self.text.endswith("\n")
