"""An outline as a segment stores it: marshalled and compressed, with its symbols by column.

A search wants a few symbols of a long file, and makes only those.
"""

import marshal
import zlib
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import repeat, starmap

import numpy as np

from pi_lsp.index.outline.symbols import Outline, Supertype, Symbol
from pi_lsp.search import Array

_MARSHAL_VERSION = 4
"""The latest that every supported Python reads."""
_RECALLED_BYTES = 16 << 10
"""Large files recur as hits, so the latest outlines are kept unpacked, up to this packed size."""


def pack_outline(outline: Outline) -> bytes:
    return zlib.compress(_marshalled(outline), 1) if any(outline) else b""


def _marshalled(outline: Outline) -> bytes:
    columns = list(zip(*outline.symbols, strict=True)) or [()] * len(Symbol._fields)
    names, kinds, lines, ends, containers, firsts, decorated, starts, signatures, comments = columns
    texts = names, kinds, containers, signatures, comments
    numbers = np.array([firsts, ends, lines, decorated, starts], "<u4").tobytes()
    rest = outline.exports, outline.imports, outline.description
    supertypes = list(map(tuple, outline.supertypes))
    return marshal.dumps((texts, numbers, *rest, supertypes), _MARSHAL_VERSION)


class StoredOutline:
    """One file's outline, unpacked. A symbol's position is its place in `Outline.symbols`."""

    names: tuple[str, ...]
    imports: tuple[str, ...]
    first_lines: Array
    end_lines: Array

    def __init__(self, packed: bytes) -> None:
        parts = marshal.loads(zlib.decompress(packed) if packed else _marshalled(Outline()))
        texts, numbers, self._exports, self.imports, self._description, self._supertypes = parts
        self.names, self._kinds, self._containers, self._signatures, self._comments = texts
        self._numbers = np.frombuffer(numbers, "<u4").reshape(5, -1)
        self.first_lines, self.end_lines = self._numbers[0], self._numbers[1]

    def symbol(self, at: int) -> Symbol:
        first, end, line, decorated, start = self._numbers[:, at].tolist()
        head = self.names[at], self._kinds[at], line, end, self._containers[at]
        return Symbol(*head, first, decorated, start, self._signatures[at], self._comments[at])

    def symbols_from(self, position: int) -> Iterator[Symbol]:
        return map(self.symbol, range(position, len(self.names)))

    def called(self, name: str) -> list[Symbol]:
        """The symbols of exactly that bare name."""
        symbols, at = [], -1
        for _ in range(self.names.count(name)):
            at = self.names.index(name, at + 1)
            symbols.append(self.symbol(at))
        return symbols

    def around(self, line: int) -> list[Symbol]:
        """As `Outline.around`."""
        [holding] = ((self.first_lines <= line) & (line <= self.end_lines)).nonzero()
        return Outline(tuple(map(self.symbol, holding.tolist()))).around(line)

    @cached_property
    def supertypes(self) -> tuple[Supertype, ...]:
        return tuple(starmap(Supertype, self._supertypes))

    def whole(self) -> Outline:
        firsts, ends, lines, decorated, starts = self._numbers.tolist()
        head = self.names, self._kinds, lines, ends, self._containers
        tail = firsts, decorated, starts, self._signatures, self._comments
        # Twice as quick as `Symbol._make`.
        symbols = map(tuple.__new__, repeat(Symbol), zip(*head, *tail, strict=True))
        rest = self._exports, self.imports, self._description
        return Outline(tuple(symbols), *rest, self.supertypes)


def unpack_outline(packed: bytes) -> StoredOutline:
    return _recall(packed) if len(packed) <= _RECALLED_BYTES else StoredOutline(packed)


_recall = lru_cache(256)(StoredOutline)
