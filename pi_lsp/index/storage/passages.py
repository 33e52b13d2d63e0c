"""Passages: the definitions and windows that a file's lines are dealt into, and their postings.

Each line belongs to one passage, so a file's postings are the sum of its passages'.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pi_lsp.search import Array, Mask, Table, key_of, locate, merge, run_starts, spans

PASSAGE_FIELDS = ("body", "symbols", "defines", "comments", "containers")

RECORD = np.dtype(
    {
        "names": ["first", "last", "symbol", "line", "kind", "name"],
        "formats": ["<u4", "<u4", "<i4", "<u4", "u1", "<u8"],
    }
)
"""A passage's span; its symbol's position in the outline, or -1; the line of its name, or else its
first; its kind; and the key of the term that a call of it has.
"""

_NO_MATCHES = [np.empty(0, kind) for kind in (np.intp, np.intp, np.intp, np.uint8, np.uint32)]


class PassageKind(IntEnum):
    WINDOW = 0
    """Lines that are in no definition."""
    FUNCTION = 1
    TYPE = 2
    """The lines of a class or the like that are in none of its methods."""
    SECTION = 3


class Spread(NamedTuple):
    """How widely a term is used."""

    files: int
    passages: int


@dataclass(frozen=True, eq=False)
class StoredPassages:
    """A segment's passages, by file and then by first line. They are its tables' documents."""

    counts: Array
    """For each file; at least 1."""
    records: Array
    fields: Mapping[str, Table]
    _spreads: dict[int, Spread] = field(default_factory=dict)

    @cached_property
    def starts(self) -> Array:
        return np.cumsum(self.counts, dtype=np.intp) - self.counts

    @cached_property
    def files(self) -> Array:
        """For each passage."""
        numbers = np.arange(len(self.counts), dtype=np.min_scalar_type(len(self.counts)))
        return np.repeat(numbers, self.counts)

    @cached_property
    def file_lengths(self) -> Mapping[str, Array]:
        return {
            field: np.add.reduceat(table.lengths, self.starts)
            for field, table in self.fields.items()
        }

    def spread(self, key: int) -> Spread:
        """Of a term in the text."""
        if key not in self._spreads:
            table = self.fields["body"]
            [start], [size] = locate(table, np.array([key], np.uint64))
            files = run_starts(self.files.take(table.docs[start : start + size]))
            self._spreads[key] = Spread(len(files), int(size))
        return self._spreads[key]

    @staticmethod
    def merge(parts: Sequence[tuple[StoredPassages, Mask]]) -> StoredPassages:
        """Of the files that each mask keeps."""
        kept = [(part, keep[part.files]) for part, keep in parts]
        return StoredPassages(
            np.concatenate([part.counts[keep] for part, keep in parts]),
            np.concatenate([part.records[keep] for part, keep in kept]),
            {
                field: merge([(part.fields[field], keep) for part, keep in kept])
                for field in PASSAGE_FIELDS
            },
        )


class FileMatches(NamedTuple):
    """One entry for each term and each file that has it."""

    rows: Array
    docs: Array
    counts: Array
    passages: Array
    """How many of the file's passages have the term."""


@dataclass(frozen=True)
class Matches:
    """One entry for each term and each passage that has it. `rows` counts the terms asked for."""

    rows: Array
    passages: Array
    docs: Array
    counts: Array
    lengths: Array
    """How many terms the passage has in the field."""

    @cached_property
    def by_file(self) -> FileMatches:
        starts = run_starts(self.rows << 32 | self.docs)
        counts = np.add.reduceat(self.counts, starts, dtype=np.intp)
        sizes = np.diff(starts, append=len(self.rows))
        return FileMatches(self.rows[starts], self.docs[starts], counts, sizes)


@dataclass(frozen=True)
class _Part:
    stored: StoredPassages
    docs: Array
    """The view's number for each of the segment's files; -1 leaves one out."""
    offset: int

    @cached_property
    def left_out(self) -> int:
        """How many passages."""
        return int(self.stored.counts[self.docs < 0].sum())

    def postings(self, field: str, rows: Array, starts: Array, sizes: Array) -> list[Array]:
        """The columns of `Matches`, for a run of a table's postings in each row."""
        table, positions = self.stored.fields[field], spans(starts, sizes)
        own = table.docs.take(positions).astype(np.intp)
        docs = self.docs.take(self.stored.files.take(own))
        counts, lengths = table.counts.take(positions), table.lengths.take(own)
        columns = [rows.repeat(sizes), own + self.offset, docs, counts, lengths]
        return _kept(columns, docs >= 0) if self.left_out else columns

    def holders(self, field: str, rows: Array, starts: Array, sizes: Array) -> list[Array]:
        """Only the first two of those columns."""
        own = self.stored.fields[field].docs.take(spans(starts, sizes)).astype(np.intp)
        columns = [rows.repeat(sizes), own + self.offset]
        return _kept(columns, self.docs[self.stored.files[own]] >= 0) if self.left_out else columns


class Passages:
    """A view's passages. Unlike its files' numbers, theirs have gaps and depend on the segments.

    So whatever must not depend on the order of indexing goes through `of` or `in_order`.
    """

    def __init__(self, layers: Sequence[tuple[StoredPassages, Array]], files: int) -> None:
        self._offsets = np.cumsum([0, *(len(stored.records) for stored, _ in layers)])
        self._parts = [
            _Part(stored, docs, int(offset))
            for (stored, docs), offset in zip(layers, self._offsets, strict=False)
        ]
        self._files = files

    def __len__(self) -> int:
        """One more than the highest number."""
        return int(self._offsets[-1])

    @cached_property
    def counts(self) -> Array:
        """For each file."""
        return self._by_file([part.stored.counts for part in self._parts])

    @cached_property
    def count(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def mean_length(self) -> float:
        """In terms of text."""
        return float(self.file_lengths("body").sum() / max(self.count, 1) or 1)

    def file_lengths(self, field: str) -> Array:
        return self._by_file([part.stored.file_lengths[field] for part in self._parts])

    def sizes(self, field: str, terms: Sequence[str]) -> Array:
        """How many postings each term has, counting those that are out of date."""
        keys = _keys(terms)
        sizes = [locate(part.stored.fields[field], keys)[1] for part in self._parts]
        return np.asarray(np.sum([np.zeros(len(keys), np.intp), *sizes], axis=0))

    def spread(self, term: str) -> Spread:
        """Of a term in the text, likewise. It is for the few whose matches are too many to list."""
        spreads = [part.stored.spread(key_of(term)) for part in self._parts]
        return Spread(*map(sum, zip(*spreads, strict=True)))

    def matches(self, field: str, terms: Sequence[str], most: int | None = None) -> Matches:
        """A term is left out if more than `most` passages have it."""
        runs = self._runs(field, _keys(terms), most)
        pieces = [part.postings(field, *run) for part, run in runs]
        return Matches(*_at_most(most, _joined(pieces, _NO_MATCHES)))

    def matches_in(self, docs: Array, field: str, terms: Sequence[str]) -> Matches:
        """Only in these files. It takes no longer for a common term than for a rare one."""
        keys, pieces = _keys(terms), []
        for part, places, firsts in self._split(self._starts[docs]):
            table = part.stored.fields[field]
            bounds = np.array([firsts, firsts + self.counts[docs[places]]], table.docs.dtype)
            starts, sizes = locate(table, keys)
            rows = np.flatnonzero(sizes)
            runs = [
                start + table.docs[start : start + size].searchsorted(bounds)
                for start, size in zip(starts[rows].tolist(), sizes[rows].tolist(), strict=True)
            ]
            if runs:
                begins, ends = np.concatenate(runs, axis=1)
                pieces.append(part.postings(field, rows.repeat(len(firsts)), begins, ends - begins))
        return Matches(*_joined(pieces, _NO_MATCHES))

    def mentions(self, records: Array, most: int) -> tuple[Array, Array]:
        """For each passage whose text has a record's name: the record's position, and the passage.

        A name is left out if more than `most` passages have it.
        """
        runs = self._runs("body", records["name"], most)
        pieces = [part.holders("body", *run) for part, run in runs]
        rows, passages = _at_most(most, _joined(pieces, _NO_MATCHES[:2]))
        return rows, passages

    def of(self, docs: Array) -> Array:
        """All the passages of these files, in order."""
        return spans(self._starts[docs], self.counts[docs])

    def at_line(self, doc: int, line: int) -> int:
        """The innermost passage around a line."""
        start = int(self._starts[doc])
        part = self._parts[int(self._offsets.searchsorted(start, "right")) - 1]
        records = part.stored.records[start - part.offset :][: self.counts[doc]]
        around = np.flatnonzero((records["first"] <= line) & (line <= records["last"]))
        return start + int(around[-1]) if len(around) else start

    def in_order(self, passages: Array) -> Array:
        """By file, then by line."""
        return np.asarray(passages[np.lexsort((passages, self.docs(passages)))])

    def docs(self, passages: Array) -> Array:
        docs = np.empty(len(passages), np.intp)
        for part, places, own in self._split(passages):
            docs[places] = part.docs[part.stored.files[own]]
        return docs

    def records(self, passages: Array) -> Array:
        records = np.empty(len(passages), RECORD)
        for part, places, own in self._split(passages):
            records[places] = part.stored.records.take(own)
        return records

    def lengths(self, field: str, passages: Array) -> Array:
        lengths = np.empty(len(passages), np.intp)
        for part, places, own in self._split(passages):
            lengths[places] = part.stored.fields[field].lengths[own]
        return lengths

    @cached_property
    def _starts(self) -> Array:
        return self._by_file([part.stored.starts + part.offset for part in self._parts])

    def _runs(
        self, field: str, keys: Array, most: int | None
    ) -> Iterator[tuple[_Part, tuple[Array, Array, Array]]]:
        """The rows, starts and sizes of the keys' postings in each part that has some.

        Those of a key that seems to have more than `most` are not worth reading, and are left out.
        """
        rows = np.arange(len(keys))
        located = [(part, *locate(part.stored.fields[field], keys)) for part in self._parts]
        is_wanted = np.ones(len(keys), bool)
        if most is not None:
            # Most of a segment is up to date, so a quarter of a key's postings is taken to be.
            # That is wrong only for a key that stood mostly in the files that have changed.
            fewest = sum(np.maximum(sizes - it.left_out, sizes // 4) for it, _, sizes in located)
            is_wanted &= fewest <= most
        for part, starts, sizes in located:
            if (wanted := sizes * is_wanted).any():
                yield part, (rows, starts, wanted)

    def _split(self, passages: Array) -> Iterator[tuple[_Part, Array, Array]]:
        """Each part, the places in `passages` of its own, and its numbers for them."""
        holders = self._offsets.searchsorted(passages, "right") - 1
        for holder in np.bincount(holders).nonzero()[0].tolist():
            part, places = self._parts[holder], (holders == holder).nonzero()[0]
            yield part, places, passages[places] - part.offset

    def _by_file(self, columns: Sequence[Array]) -> Array:
        values: Array = np.zeros(self._files + 1, np.intp)  # the last one takes those left out
        for part, column in zip(self._parts, columns, strict=True):
            values[part.docs] = column
        return values[:-1]


def _keys(terms: Sequence[str]) -> Array:
    return np.array([key_of(term) for term in terms], np.uint64)


def _joined(pieces: list[list[Array]], empty: list[Array]) -> list[Array]:
    if len(pieces) == 1:
        return pieces[0]
    return [np.concatenate(column) for column in zip(empty, *pieces, strict=True)]


def _at_most(most: int | None, columns: list[Array]) -> list[Array]:
    """Without the rows, which the first column names, that have more entries."""
    if most is None or (sizes := np.bincount(columns[0])).max(initial=0) <= most:
        return columns
    return _kept(columns, (sizes <= most)[columns[0]])


def _kept(columns: list[Array], keep: Mask) -> list[Array]:
    return columns if keep.all() else [column[keep] for column in columns]
