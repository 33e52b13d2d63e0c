"""The text of the indexed files, for the few that one search reads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from pi_lsp.errors import Refusal
from pi_lsp.index import StoredOutline, Symbol, View
from pi_lsp.text import RelPath, with_line_ending
from pi_lsp.workspace import Snapshot

Masker = Callable[[str], str]


def text_of(snapshot: Snapshot, path: RelPath, hide: Masker | None = None) -> str:
    """With every line ending as LF. Empty if the file has gone since it was indexed.

    All of it is masked, since half a key has no shape.
    """
    try:
        text = with_line_ending(snapshot.peek(path).text)
    except Refusal:
        return ""
    return hide(text) if hide else text


def positions_with(text: str, part: str) -> Iterator[int]:
    """The position of each line that has `part`."""
    line = end = 0
    while (start := text.find(part, end)) >= 0:
        line += text.count("\n", end, start)
        yield line
        end = text.find("\n", start)
        if end < 0:
            return


class Lines:
    """A text whose lines end in LF. Only the lines that are asked for are cut out."""

    def __init__(self, text: str) -> None:
        self._data = f"\n{text}\n".encode(errors="surrogatepass")
        self._breaks = (np.frombuffer(self._data, np.uint8) == ord("\n")).nonzero()[0]

    def __len__(self) -> int:
        return len(self._breaks) - 1

    def between(self, first: int, last: int) -> list[str]:
        """As many of these lines as there are."""
        first, last = max(first, 1), min(last, len(self))
        if first > last:
            return []
        data = self._data[self._breaks.item(first - 1) + 1 : self._breaks.item(last)]
        return data.decode(errors="surrogatepass").split("\n")


@dataclass(frozen=True)
class Sources:
    """Reads each file, and unpacks each outline, once. `hide` masks the text."""

    view: View
    snapshot: Snapshot
    hide: Masker | None = None
    _lines: dict[int, Lines] = field(default_factory=dict)
    _outlines: dict[int, StoredOutline] = field(default_factory=dict)

    def outline(self, doc: int) -> StoredOutline:
        if doc not in self._outlines:
            self._outlines[doc] = self.view.stored_outline(doc)
        return self._outlines[doc]

    def symbol(self, doc: int, position: int) -> Symbol | None:
        """That of a passage, whose `position` is -1 if it has none."""
        return self.outline(doc).symbol(position) if position >= 0 else None

    def lines(self, doc: int, first: int, last: int) -> list[str]:
        if doc not in self._lines:
            self._lines[doc] = Lines(text_of(self.snapshot, self.view.paths[doc], self.hide))
        return self._lines[doc].between(first, last)

    def line(self, doc: int, number: int) -> str:
        """Empty if there is no such line."""
        return "".join(self.lines(doc, number, number))
