"""The text of the indexed files, for the few that one search reads."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pi_lsp.errors import Refusal
from pi_lsp.text import RelPath, with_line_ending
from pi_lsp.workspace import Snapshot

if TYPE_CHECKING:
    from pi_lsp.index import Outline, Symbol, View


def text_of(snapshot: Snapshot, path: RelPath) -> str:
    """With every line ending as LF. Empty if the file has gone since it was indexed."""
    try:
        return with_line_ending(snapshot.peek(path).text)
    except Refusal:
        return ""


@dataclass(frozen=True)
class Sources:
    """Reads each file, and unpacks each outline, once. `hide` masks the text."""

    view: View
    snapshot: Snapshot
    hide: Callable[[str], str] | None = None
    _lines: dict[int, list[str]] = field(default_factory=dict)
    _outlines: dict[int, Outline] = field(default_factory=dict)

    def outline(self, doc: int) -> Outline:
        if doc not in self._outlines:
            self._outlines[doc] = self.view.outline(doc)
        return self._outlines[doc]

    def symbol(self, doc: int, position: int) -> Symbol | None:
        """That of a passage, whose `position` is -1 if it has none."""
        return next(self.view.symbols_from(doc, position)) if position >= 0 else None

    def lines(self, doc: int, first: int, last: int) -> list[str]:
        if doc not in self._lines:
            text = text_of(self.snapshot, self.view.paths[doc])
            self._lines[doc] = [self.hide(text) if self.hide else text]
        lines = self._lines[doc]  # the last item is the rest of the text, which is split on demand
        if len(lines) <= last:
            lines += lines.pop().split("\n", last - len(lines))
        return lines[max(first, 1) - 1 : last]

    def line(self, doc: int, number: int) -> str:
        """Empty if there is no such line."""
        return "".join(self.lines(doc, number, number))
