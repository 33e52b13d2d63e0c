"""Dealing each file's lines into passages, and inverting them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from pi_lsp.index.outline.symbols import Symbol
from pi_lsp.index.storage.passages import RECORD, PassageKind, StoredPassages
from pi_lsp.search import (
    count_lines,
    identifier,
    invert,
    invert_exact,
    key_of,
    terms,
    window_height,
)

_WHOLE_FUNCTION_LINES = 80
"""A function up to this long keeps the functions inside it, which are mostly its callbacks."""
_WINDOW_LINES = 25

_KINDS = {
    **dict.fromkeys(("function", "method"), PassageKind.FUNCTION),
    **dict.fromkeys(("class", "struct", "enum", "interface", "trait", "type"), PassageKind.TYPE),
    "heading": PassageKind.SECTION,
}
_LONG_MACRO_LINES = 4
"""A macro of this many lines is as good as a function."""


@dataclass
class _Passage:
    first: int
    last: int
    position: int = -1
    """Of its symbol, in the outline."""
    kind: PassageKind = PassageKind.WINDOW
    lines: list[bytes] = field(default_factory=list)
    symbols: list[Symbol] = field(default_factory=list)
    """Its own, and those that have no passage to themselves."""


def invert_passages(files: Sequence[tuple[bytes, Sequence[Symbol]]]) -> StoredPassages:
    """From each file's text, whose lines end in LF, and its symbols."""
    cut = [_cut(text, symbols) for text, symbols in files]
    passages = [passage for passages in cut for passage in passages]
    owners = [
        symbols[passage.position] if passage.position >= 0 else None
        for (_, symbols), passages in zip(files, cut, strict=True)
        for passage in passages
    ]
    texts = {
        "symbols": [" ".join(symbol.name for symbol in passage.symbols) for passage in passages],
        "comments": [owner.comment if owner else "" for owner in owners],
        "containers": [
            passage.symbols[0].container if passage.symbols else "" for passage in passages
        ],
    }
    fields = {
        name: invert([text.encode(errors="replace") for text in column])
        for name, column in texts.items()
    }
    fields["body"] = invert([b"\n".join(passage.lines) for passage in passages])
    fields["defines"] = invert_exact(
        [identifier(symbol.name) for symbol in passage.symbols] for passage in passages
    )
    records = [
        (
            passage.first,
            passage.last,
            passage.position,
            owner.line if owner else passage.first,
            passage.kind,
            _name_key(owner),
        )
        for passage, owner in zip(passages, owners, strict=True)
    ]
    return StoredPassages(np.array([*map(len, cut)], np.uint32), np.array(records, RECORD), fields)


def _cut(text: bytes, symbols: Sequence[Symbol]) -> list[_Passage]:
    """By first line, each before those inside it. There is at least one."""
    lines = text.split(b"\n")[: count_lines(text)]
    owners = [-1] * len(lines)
    passages: list[_Passage] = []
    for position, symbol in sorted(
        enumerate(symbols), key=lambda it: (it[1].line, -it[1].end_line)
    ):
        kind, last = _kind_of(symbol), min(symbol.end_line, len(lines))
        if kind is None or symbol.line > last:
            continue
        outer = passages[owners[symbol.line - 1]] if owners[symbol.line - 1] >= 0 else None
        if outer is None or not _keeps(outer, symbol, symbols[outer.position]):
            first = min(symbol.first_line, symbol.line)
            owners[first - 1 : last] = [len(passages)] * (last - first + 1)
            passages.append(_Passage(first, last, position, kind))

    height = _WINDOW_LINES if passages else window_height(len(lines))
    end = 0
    for owner, run in groupby(owners.copy()):
        start, end = end, end + len(list(run))
        if owner >= 0:
            passages[owner].lines += lines[start:end]
            continue
        for top in range(start, end, height):
            window = lines[top : min(top + height, end)]
            if not passages or b"".join(window).strip(b" \t{}();"):
                owners[top : top + len(window)] = [len(passages)] * len(window)
                passages.append(_Passage(top + 1, top + len(window), lines=window))
    for symbol in symbols:
        passages[owners[min(symbol.line, len(lines)) - 1]].symbols.append(symbol)
    return sorted(passages, key=lambda passage: (passage.first, -passage.last))


def _kind_of(symbol: Symbol) -> PassageKind | None:
    if symbol.kind == "macro" and symbol.end_line - symbol.line + 1 >= _LONG_MACRO_LINES:
        return PassageKind.FUNCTION
    return _KINDS.get(symbol.kind)


def _keeps(outer: _Passage, inner: Symbol, outer_symbol: Symbol) -> bool:
    """Whether a passage keeps the lines of a definition inside it."""
    is_short = (
        outer.kind is PassageKind.FUNCTION and outer.last - outer.first < _WHOLE_FUNCTION_LINES
    )
    return is_short or inner.line == outer_symbol.line


def _name_key(symbol: Symbol | None) -> int:
    """Of the term that a call has. No term has the key 0."""
    whole = terms(symbol.name)[-1:] if symbol and symbol.kind != "heading" else []
    return key_of(whole[0]) if whole else 0
