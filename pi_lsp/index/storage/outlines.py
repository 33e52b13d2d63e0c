"""An outline as a segment stores it: compressed JSON, in which one symbol can be decoded alone.

A search wants one symbol of a long file. The first line has all but the symbols. A list of those
follows, with a line break after each comma. No JSON string holds a line break, so the list can be
cut at `_BETWEEN_SYMBOLS`.
"""

import json
import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat, starmap

from pi_lsp.index.outline.symbols import Outline, Supertype, Symbol

_BETWEEN_SYMBOLS = "],\n["
_RECALLED_BYTES = 16 << 10
"""Large files recur as hits, so the latest outlines are kept unpacked, up to this packed size."""


def pack_outline(outline: Outline) -> bytes:
    if not any(outline):
        return b""
    rest = json.dumps(outline[1:], separators=(",", ":"))
    symbols = json.dumps(outline.symbols, separators=(",\n", ":"))
    return zlib.compress(f"{rest}\n{symbols}".encode(), 1)


def unpack_outline(packed: bytes) -> Outline:
    return (_recall_outline if len(packed) <= _RECALLED_BYTES else _decode_outline)(packed)


def unpack_symbols(packed: bytes, position: int) -> Iterator[Symbol]:
    """From the one at `position`, which must exist, each decoded when it is needed."""
    rows = (_recall_rows if len(packed) <= _RECALLED_BYTES else _symbol_rows)(packed)
    return (Symbol(*json.loads(f"[{rows[at]}]")) for at in range(position, len(rows)))


def _decode_outline(packed: bytes) -> Outline:
    if not packed:
        return Outline()
    rest, symbols = map(json.loads, zlib.decompress(packed).split(b"\n", 1))
    exports, imports, description, supertypes = rest
    return Outline(
        tuple(map(tuple.__new__, repeat(Symbol), symbols)),  # twice as quick as `Symbol._make`
        tuple(exports),
        tuple(imports),
        description,
        tuple(starmap(Supertype, supertypes)),
    )


def _symbol_rows(packed: bytes) -> list[str]:
    symbols = zlib.decompress(packed).decode().partition("\n")[2]
    return symbols.removeprefix("[[").removesuffix("]]").split(_BETWEEN_SYMBOLS)


_recall_outline = lru_cache(64)(_decode_outline)
_recall_rows = lru_cache(256)(_symbol_rows)
