"""An outline as a segment stores it: marshalled and compressed, with its symbols by column.

A search wants a few symbols of a long file, and makes only those.
"""

import marshal
import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import starmap
from typing import Any

from pi_lsp.index.outline.symbols import Outline, Supertype, Symbol

_MARSHAL_VERSION = 4
"""The latest that every supported Python reads."""
_FIRST_LINE, _END_LINE = map(Symbol._fields.index, ("first_line", "end_line"))
_RECALLED_BYTES = 16 << 10
"""Large files recur as hits, so the latest outlines are kept unpacked, up to this packed size."""


def pack_outline(outline: Outline) -> bytes:
    if not any(outline):
        return b""
    symbols, exports, imports, description, supertypes = outline
    columns = list(zip(*symbols, strict=True))
    parts = columns, exports, imports, description, list(map(tuple, supertypes))
    return zlib.compress(marshal.dumps(parts, _MARSHAL_VERSION), 1)


class StoredOutline:
    """One file's outline, unpacked. A symbol's position is its place in `Outline.symbols`."""

    def __init__(self, packed: bytes) -> None:
        parts: Any = marshal.loads(zlib.decompress(packed)) if packed else Outline()
        self._columns: list[tuple[Any, ...]] = parts[0] or [()] * len(Symbol._fields)
        self._exports, self.imports, self._description, self._supertypes = parts[1:]
        self.names: tuple[str, ...] = self._columns[0]

    def symbol(self, position: int) -> Symbol:
        return Symbol._make([column[position] for column in self._columns])

    def symbols_from(self, position: int) -> Iterator[Symbol]:
        return map(self.symbol, range(position, len(self.names)))

    def called(self, name: str) -> list[Symbol]:
        """The symbols of exactly that bare name."""
        return [self.symbol(at) for at, own in enumerate(self.names) if own == name]

    def spans(self) -> Iterator[tuple[int, int]]:
        """Each symbol's first and last line."""
        return zip(self._columns[_FIRST_LINE], self._columns[_END_LINE], strict=True)

    def near(self, line: int) -> Outline:
        """Only the symbols that hold a line, which is enough for `around` and `parents` there."""
        spans = enumerate(self.spans())
        return Outline(tuple([self.symbol(at) for at, it in spans if it[0] <= line <= it[1]]))

    @property
    def supertypes(self) -> tuple[Supertype, ...]:
        return tuple(starmap(Supertype, self._supertypes))

    def whole(self) -> Outline:
        symbols = tuple(map(Symbol._make, zip(*self._columns, strict=True)))
        return Outline(symbols, self._exports, self.imports, self._description, self.supertypes)


def unpack_outline(packed: bytes) -> StoredOutline:
    return _recall(packed) if len(packed) <= _RECALLED_BYTES else StoredOutline(packed)


_recall = lru_cache(256)(StoredOutline)
