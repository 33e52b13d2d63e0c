"""Dealing each file's lines into passages, and inverting them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pi_lsp.index.outline.symbols import FUNCTION_KINDS, TYPE_KINDS, Symbol
from pi_lsp.index.storage.passages import RECORD, PassageKind, StoredPassages
from pi_lsp.search import identifier, invert, invert_exact, term_keys, window_height

_WHOLE_FUNCTION_LINES = 80
"""A function up to this long keeps the functions inside it, which are mostly its callbacks."""
_WINDOW_LINES = 25

_KINDS = {
    **dict.fromkeys(FUNCTION_KINDS, PassageKind.FUNCTION),
    **dict.fromkeys(TYPE_KINDS, PassageKind.TYPE),
    "heading": PassageKind.SECTION,
}
_LONG_MACRO_LINES = 4
"""A macro of this many lines is as good as a function."""


class _CutPassage(NamedTuple):
    first: int
    last: int
    position: int
    """Of its symbol in the outline, or -1."""
    kind: PassageKind
    lines: list[bytes]
    symbols: list[Symbol]
    """Its own, and those that have no passage to themselves."""


def invert_passages(files: Sequence[tuple[bytes, Sequence[Symbol]]]) -> StoredPassages:
    """From each file's text, whose lines end in LF, and its symbols."""
    counts, records, defines = [], [], []
    bodies, names, comments, containers = [], [], [], []
    for text, symbols in files:
        passages = _cut(text, symbols)
        counts.append(len(passages))
        for first, last, position, kind, lines, held in passages:
            owner = symbols[position] if position >= 0 else None
            line = owner.line if owner else first
            records.append((first, last, position, line, kind, _name_key(owner)))
            defined = [symbol.name for symbol in held]
            defines.append([*map(identifier, defined)])
            bodies.append(b"\n".join(lines))
            names.append(" ".join(defined))
            comments.append(owner.comment if owner else "")
            containers.append(held[0].container if held else "")
    texts = {"symbols": names, "comments": comments, "containers": containers}
    fields = {
        field: invert([text.encode(errors="replace") for text in column])
        for field, column in texts.items()
    }
    fields |= {"body": invert(bodies), "defines": invert_exact(defines)}
    return StoredPassages(np.array(counts, np.uint32), np.array(records, RECORD), fields)


def _cut(text: bytes, symbols: Sequence[Symbol]) -> list[_CutPassage]:
    """By first line, each before those inside it. There is at least one."""
    lines = text.split(b"\n")
    if text.endswith(b"\n"):
        lines.pop()
    owners = [-1] * len(lines)
    passages: list[_CutPassage] = []
    for line, _, position, kind in sorted(_definitions(symbols)):
        symbol = symbols[position]
        if line > len(lines):
            break
        outer = passages[owners[line - 1]] if owners[line - 1] >= 0 else None
        if outer is None or not _keeps(outer, symbol, symbols[outer.position]):
            first, last = min(symbol.first_line, line), min(symbol.end_line, len(lines))
            owners[first - 1 : last] = [len(passages)] * (last - first + 1)
            passages.append(_CutPassage(first, last, position, kind, [], []))

    height = _WINDOW_LINES if passages else window_height(len(lines))
    end = 0
    for owner, run in groupby(owners.copy()):
        start, end = end, end + len(list(run))
        if owner >= 0:
            passages[owner].lines.extend(lines[start:end])
        elif lines[start] or end > start + 1 or not passages:
            for top in range(start, end, height):
                window = lines[top : min(top + height, end)]
                if not passages or b"".join(window).strip(b" \t{}();"):
                    last = top + len(window)
                    owners[top:last] = [len(passages)] * len(window)
                    passages.append(_CutPassage(top + 1, last, -1, PassageKind.WINDOW, window, []))
    for symbol in symbols:
        passages[owners[symbol.line - 1 if symbol.line < len(lines) else -1]].symbols.append(symbol)
    return sorted(passages, key=lambda passage: (passage.first, -passage.last))


def _definitions(symbols: Sequence[Symbol]) -> Iterator[tuple[int, int, int, PassageKind]]:
    """Those that get a passage, to be sorted by line and then the longest first."""
    for position, symbol in enumerate(symbols):
        is_slight = symbol.kind == "macro" and symbol.end_line - symbol.line + 1 < _LONG_MACRO_LINES
        if not is_slight and (kind := _KINDS.get(symbol.kind)):
            yield symbol.line, -symbol.end_line, position, kind


def _keeps(outer: _CutPassage, inner: Symbol, outer_symbol: Symbol) -> bool:
    """Whether a passage keeps the lines of a definition inside it."""
    is_short = (
        outer.kind is PassageKind.FUNCTION and outer.last - outer.first < _WHOLE_FUNCTION_LINES
    )
    return is_short or inner.line == outer_symbol.line


def _name_key(symbol: Symbol | None) -> int:
    """Of the term that a call has. No term has the key 0."""
    name = symbol.name if symbol and symbol.kind != "heading" else ""
    return int.from_bytes(term_keys(name.encode(errors="replace"))[-8:], "little")
