"""Which version of each file is wanted, and which segment holds it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pi_lsp.index.storage.segment import Segment, State
from pi_lsp.search import Array, Mask
from pi_lsp.text import RelPath
from pi_lsp.workspace import Stamp

_GONE = (-1, 0)


class Job(NamedTuple):
    """A file to index: `data` if given, else what the disk holds by then."""

    path: RelPath
    stamp: Stamp
    data: bytes | None = None


class WantedFiles:
    """The files to have in an index, with their stamps. A file's slot is its place in `paths`."""

    paths: list[RelPath]
    slots: dict[RelPath, int]
    _slots_in: WeakKeyDictionary[Segment, Array]

    def __init__(
        self, files: Mapping[RelPath, Stamp], max_bytes: int, previous: WantedFiles | None = None
    ) -> None:
        if previous and previous.slots.keys() == files.keys():
            self.paths, self.slots = previous.paths, previous.slots
            self._slots_in = previous._slots_in
        else:
            self.paths = sorted(files)
            self.slots = dict(zip(self.paths, range(len(files)), strict=True))
            self._slots_in = WeakKeyDictionary()
        stamps = chain.from_iterable(map(files.__getitem__, self.paths))
        self.stamps = np.fromiter(stamps, np.int64, 2 * len(files)).reshape(-1, 2)
        self.max_bytes = max_bytes
        self.amended = False

    def jobs(self, slots: Array) -> list[Job]:
        stamps = zip(*self.stamps[slots].T.tolist(), strict=True)
        return list(map(Job, map(self.paths.__getitem__, slots.tolist()), stamps))

    def amend(self, jobs: Sequence[Job], segment: Segment) -> None:
        """Take the stamps that `jobs` really met, where the disk had changed since its listing."""
        met = dict(zip(segment.paths, map(tuple, segment.stamps.tolist()), strict=True))
        for job in jobs:
            stamp, slot = met.get(job.path, _GONE), self.slots.get(job.path)
            if stamp != job.stamp and slot is not None and tuple(self.stamps[slot]) == job.stamp:
                self.stamps[slot] = stamp
                self.amended = True

    def coverage(self, segments: Sequence[Segment]) -> Coverage:
        """Of two equal copies, the later segment's counts."""
        sizes = self.stamps[:, 0]
        states = np.full(len(self.paths), State.MISSING, np.uint8)
        states[sizes > self.max_bytes] = State.TOO_LARGE
        states[sizes < 0] = State.UNREADABLE
        holders = np.full(len(self.paths) + 1, -1)  # the last one answers for slot -1
        for holder, segment in enumerate(segments):
            slots = self._slots_of(segment)
            docs = np.flatnonzero(slots >= 0)
            same = self.stamps.take(slots[docs], axis=0) == segment.stamps.take(docs, axis=0)
            docs = docs[same[:, 0] & same[:, 1]]
            docs = docs[segment.states[docs] <= states[slots[docs]]]
            states[slots[docs]], holders[slots[docs]] = segment.states[docs], holder
        held = {}
        for holder, segment in enumerate(segments):
            slots = self._slots_of(segment)
            held[segment] = np.where(holders[slots] == holder, slots, -1)
        return Coverage(self, states, held)

    def _slots_of(self, segment: Segment) -> Array:
        if segment not in self._slots_in:
            slots = map(self.slots.get, segment.paths, repeat(-1))
            self._slots_in[segment] = np.fromiter(slots, np.intp, len(segment.paths))
        return self._slots_in[segment]


class Coverage(NamedTuple):
    """How far some segments cover the wanted files."""

    wanted: WantedFiles
    states: Array
    """By slot."""
    slots: Mapping[Segment, Array]
    """For each document, the slot that it fills, or -1 if it is out of date."""

    @property
    def searchable(self) -> Mask:
        return np.less_equal(self.states, int(State.UNPARSED))

    @property
    def pending(self) -> Mask:
        missing: Mask = self.states == int(State.MISSING)
        unparsed: Mask = self.states == int(State.UNPARSED)
        return missing | unparsed

    def count(self, state: State) -> int:
        return int(np.count_nonzero(self.states == int(state)))
