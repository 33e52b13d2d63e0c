"""The distinct words of many texts, found without making an object for each occurrence.

A run is a stretch of ASCII letters, digits and underscores, and of any bytes beyond ASCII.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_lsp.search.tokens import BLANKS

_CHUNK = 8
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(_CHUNK + 1)], np.uint64)
_ODD = (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53)
_LONGEST_SHARED = 64
"""A longer run is seldom met twice, so each counts as distinct."""


class Runs(NamedTuple):
    """Each array has a value for each occurrence."""

    distinct: list[bytes]
    """A few may stand more than once."""
    which: NDArray[np.intp]
    """Its position in `distinct`."""
    texts: NDArray[np.intp]
    """The position of the text that it stands in."""


def find_runs(texts: Sequence[bytes]) -> Runs:
    data = b" ".join([b"", *texts, b" " * _CHUNK]).translate(BLANKS)
    in_run = np.frombuffer(data, np.uint8) != ord(" ")
    edges = np.flatnonzero(in_run[1:] != in_run[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]

    examples, which = _group(_fingerprints(data, starts, ends - starts))
    spans = zip(starts[examples].tolist(), ends[examples].tolist(), strict=True)

    text_ends = np.cumsum(np.fromiter(map(len, texts), np.intp, len(texts)) + 1)
    counts = np.diff(starts.searchsorted(text_ends), prepend=0)
    return Runs(
        [data[start:end] for start, end in spans], which, np.arange(len(texts)).repeat(counts)
    )


def _group(hashes: NDArray[np.uint64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The positions of some examples, and for each hash the example that equals it.

    This is a hash table, which is quicker than sorting. What loses its slot is its own example.
    """
    positions, slot_bits = np.arange(len(hashes)), len(hashes).bit_length() + 1
    slots = (hashes * np.uint64(_ODD[0]) >> np.uint64(64 - slot_bits)).astype(np.intp)
    table = np.empty(1 << slot_bits, np.intp)
    table[slots] = positions
    winners = table.take(slots)
    equals = np.where(hashes.take(winners) == hashes, winners, positions)
    is_example = equals == positions
    return np.flatnonzero(is_example), (np.cumsum(is_example) - 1).take(equals)


def _fingerprints(
    data: bytes, starts: NDArray[np.intp], sizes: NDArray[np.intp]
) -> NDArray[np.uint64]:
    """A 64-bit hash of each run, which takes in eight bytes at a time."""
    chunk_at = np.ndarray((len(data) - _CHUNK + 1,), "<u8", data, strides=(1,))
    hashes: NDArray[np.uint64] = chunk_at[starts] & _LOW_BYTES[np.minimum(sizes, _CHUNK)]
    longer, done = np.flatnonzero(sizes > _CHUNK), _CHUNK
    while len(longer) and done < _LONGEST_SHARED:
        left = sizes[longer] - done
        chunks = chunk_at[starts[longer] + done] & _LOW_BYTES[np.minimum(left, _CHUNK)]
        hashes[longer] = _scrambled(hashes[longer]) ^ chunks
        longer, done = longer[left > _CHUNK], done + _CHUNK
    hashes[longer] = _scrambled(starts[longer].astype(np.uint64))
    return hashes


def _scrambled(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """So that every bit depends on all the others."""
    for odd in _ODD:
        values = values * np.uint64(odd)
        values ^= values >> np.uint64(32)
    return values
