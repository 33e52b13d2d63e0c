"""Byte strings packed into arrays, and postings whose terms can be read back."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pi_lsp.search.table import Array, Mask, Table, invert_exact, merge


@dataclass(frozen=True)
class Strings:
    """A list of byte strings in two arrays: string `i` is `data[starts[i]:starts[i + 1]]`."""

    starts: Array
    data: Array

    @staticmethod
    def of(strings: Iterable[bytes]) -> Strings:
        listed = list(strings)
        starts = np.cumsum([0, *map(len, listed)], dtype=np.uint32)
        return Strings(starts, np.frombuffer(b"".join(listed), np.uint8))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, at: int) -> bytes:
        return self.data[self.starts.item(at) : self.starts.item(at + 1)].tobytes()

    def __iter__(self) -> Iterator[bytes]:
        data = self.data.tobytes()
        return (data[start:end] for start, end in pairwise(self.starts.tolist()))


class Dictionary(NamedTuple):
    """Exact terms in sorted order. The table's key for a term is its position."""

    terms: Strings
    table: Table

    @staticmethod
    def of(documents: Sequence[Collection[str]]) -> Dictionary:
        ordered = sorted({term for terms in documents for term in terms}, key=_encode)
        positions = {term: at for at, term in enumerate(ordered)}
        table = invert_exact(map(list, documents), positions.__getitem__)
        return Dictionary(Strings.of(map(_encode, ordered)), table)

    @staticmethod
    def merge(parts: Sequence[tuple[Dictionary, Mask]]) -> Dictionary:
        ordered = sorted(dict.fromkeys(term for part, _ in parts for term in part.terms))
        positions = {term: at for at, term in enumerate(ordered)}
        tables = [
            (table._replace(keys=np.fromiter(map(positions.get, terms), np.uint64)), keep)
            for (terms, table), keep in parts
        ]
        merged = merge(tables)
        terms = Strings.of(map(ordered.__getitem__, merged.keys.tolist()))
        return Dictionary(terms, merged._replace(keys=np.arange(len(terms), dtype=np.uint64)))

    def starting_with(self, prefix: str) -> Iterator[tuple[str, Array]]:
        """Each such term, with the documents that hold it."""
        wanted, starts = _encode(prefix), self.table.starts
        for at in range(bisect_left(self.terms, wanted), len(self.terms)):
            if not (term := self.terms[at]).startswith(wanted):
                break
            yield term.decode(errors="surrogatepass"), self.table.docs[starts[at] : starts[at + 1]]


def _encode(term: str) -> bytes:
    return term.encode(errors="surrogatepass")
