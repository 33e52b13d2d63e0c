"""The unit of the index: everything known about one version of each of some files."""

from __future__ import annotations

import json
import mmap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, partial
from itertools import chain, compress
from typing import cast

import numpy as np

from pi_lsp import system
from pi_lsp.index.storage.passages import PASSAGE_FIELDS, RECORD, StoredPassages
from pi_lsp.search import Array, Dictionary, Mask, Strings, Table, merge
from pi_lsp.text import RelPath
from pi_lsp.workspace import Stamp

_ALIGNMENT = 8
_BULK = (".docs", ".counts", "outlines.data", "passage_records", "defines.keys", "defines.starts")
"""These arrays are packed last. Each query reads other parts of them, so their pages are let go."""


class State(IntEnum):
    """How far a file got. Those up to `UNPARSED` are searchable."""

    WHOLE = 0
    PARSER_FAILED = 1
    PARSER_TIMED_OUT = 2
    UNPARSED = 3
    """Its text went ahead, and its outline is still to come."""
    BINARY = 4
    TOO_LARGE = 5
    UNREADABLE = 6
    MISSING = 7
    """No segment holds this version."""


@dataclass(frozen=True, eq=False)
class Segment:
    """Some files' postings and outlines. Immutable; each column has one entry for each file."""

    paths: Sequence[RelPath]
    stamps: Array
    states: Array
    line_counts: Array
    outlines: Strings
    graph: Dictionary
    fields: Mapping[str, Table]
    passages: StoredPassages | None = None
    """Only source files are cut into passages; a wiki's pages are not."""
    release: Callable[[], None] | None = None
    """Gives back the mapped pages that queries have touched. They return when they are read."""

    @staticmethod
    def of_tables(files: Mapping[RelPath, Stamp], fields: Mapping[str, Table]) -> Segment:
        """The segment of files that have postings and nothing else."""
        return Segment(
            list(files),
            np.array(list(files.values()), np.int64).reshape(-1, 2),
            np.full(len(files), State.WHOLE, np.uint8),
            np.zeros(len(files), np.uint32),
            Strings.of([b""] * len(files)),
            Dictionary.of([()] * len(files)),
            fields,
        )

    @cached_property
    def size(self) -> int:
        """In bytes, paths aside."""
        return sum(array.nbytes for _, array in self._columns())

    def pack(self) -> list[bytes | memoryview]:
        """A line of JSON that lists the arrays, then the arrays, aligned to be used as they lie."""
        paths = np.frombuffer("\0".join(self.paths).encode(errors="surrogatepass"), np.uint8)
        arrays = sorted([("paths", paths), *self._columns()], key=lambda it: it[0].endswith(_BULK))
        header = json.dumps([(name, array.dtype.str, len(array)) for name, array in arrays])
        padding = " " * (-(len(header) + 1) % _ALIGNMENT)
        pieces: list[bytes | memoryview] = [f"{header}{padding}\n".encode()]
        for _, array in arrays:
            pieces += [array.data, bytes(-array.nbytes % _ALIGNMENT)]
        return pieces

    @staticmethod
    def unpack(content: bytes | mmap.mmap) -> Segment:
        offset = bulk = content.find(b"\n") + 1
        arrays = {}
        for name, dtype, count in json.loads(content[:offset]):
            arrays[name] = array = np.frombuffer(content, dtype, count, offset)
            offset += array.nbytes + -array.nbytes % _ALIGNMENT
            bulk = bulk if name.endswith(_BULK) else offset
        segment = Segment._from_arrays(arrays)
        if isinstance(content, bytes):
            return segment
        return replace(segment, release=partial(system.release_pages, content, bulk))

    @staticmethod
    def _from_arrays(arrays: Mapping[str, Array]) -> Segment:
        def table(name: str) -> Table:
            return Table(*(arrays[f"{name}.{column}"] for column in Table._fields))

        def strings(name: str) -> Strings:
            return Strings(arrays[f"{name}.offsets"], arrays[f"{name}.data"])

        paths = arrays["paths"].tobytes().decode(errors="surrogatepass")
        fields = (name.removesuffix(".keys") for name in arrays if name.endswith(".keys"))
        tables = {field: table(field) for field in fields if field != "graph"}
        passages = None
        if "passage_records" in arrays:
            passages = StoredPassages(
                arrays["passage_counts"],
                arrays["passage_records"].view(RECORD),
                {field: tables.pop(field) for field in PASSAGE_FIELDS},
            )
        return Segment(
            cast(list[RelPath], paths.split("\0")) if paths else [],
            arrays["stamps"].reshape(-1, 2),
            arrays["states"],
            arrays["line_counts"],
            strings("outlines"),
            Dictionary(strings("graph"), table("graph")),
            tables,
            passages,
        )

    def _columns(self) -> Iterator[tuple[str, Array]]:
        yield "stamps", self.stamps.ravel()
        yield "states", self.states
        yield "line_counts", self.line_counts
        for name, strings in (("outlines", self.outlines), ("graph", self.graph.terms)):
            yield f"{name}.offsets", strings.starts
            yield f"{name}.data", strings.data
        tables = {"graph": self.graph.table, **self.fields}
        if self.passages:
            yield "passage_counts", self.passages.counts
            yield "passage_records", self.passages.records.view(np.uint8)
            tables |= self.passages.fields
        for name, table in tables.items():
            for column, array in table._asdict().items():
                yield f"{name}.{column}", array


def merge_segments(parts: Sequence[tuple[Segment, Mask]]) -> Segment:
    """One segment of the files that each mask keeps."""
    passages = [(part.passages, keep) for part, keep in parts if part.passages]
    return Segment(
        list(chain.from_iterable(compress(part.paths, keep) for part, keep in parts)),
        np.concatenate([part.stamps[keep] for part, keep in parts]),
        np.concatenate([part.states[keep] for part, keep in parts]),
        np.concatenate([part.line_counts[keep] for part, keep in parts]),
        Strings.of(chain.from_iterable(compress(part.outlines, keep) for part, keep in parts)),
        Dictionary.merge([(part.graph, keep) for part, keep in parts]),
        {
            field: merge([(part.fields[field], keep) for part, keep in parts])
            for field in parts[0][0].fields
        },
        StoredPassages.merge(passages) if passages else None,
    )
