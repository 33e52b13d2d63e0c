"""The segments of the open buffers. They stay in this process, and never reach the cache."""

import threading
from collections.abc import Mapping

import numpy as np

from pi_lsp.index.crew import Crew
from pi_lsp.index.inventory import Holdings, Inventory
from pi_lsp.index.segment import Segment, merge_segments
from pi_lsp.text import File, RelPath

_MOST_SEGMENTS = 3


class Overlay:
    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self._lock = threading.Lock()
        self._buffers: Mapping[RelPath, File] = {}
        self._holdings = Inventory({}).match([])

    def holdings(self, buffers: Mapping[RelPath, File]) -> Holdings:
        """Indexes the buffers that changed; the same object if none did. Raises `WorkerError`."""
        with self._lock:
            if buffers != self._buffers:
                self._holdings = self._update(buffers)
                self._buffers = buffers
            return self._holdings

    def _update(self, buffers: Mapping[RelPath, File]) -> Holdings:
        data = {path: file.text.encode(errors="replace") for path, file in buffers.items()}
        inventory = Inventory(
            {path: (len(data[path]), hash(file.text)) for path, file in buffers.items()}
        )
        holdings = inventory.match(list(self._holdings.slots))
        segments = _compact(holdings)
        if jobs := inventory.jobs(np.flatnonzero(holdings.pending)):
            with self._crew.worker() as worker:
                jobs = [job._replace(data=data[job.path]) for job in jobs]
                segments.append(self._crew.run(worker, jobs))
        return inventory.match(segments)


def _compact(holdings: Holdings) -> list[Segment]:
    parts = [(segment, slots >= 0) for segment, slots in holdings.slots.items()]
    parts = [(segment, keep) for segment, keep in parts if keep.any()]
    if len(parts) >= _MOST_SEGMENTS:
        return [merge_segments(parts)]
    return [segment for segment, _ in parts]
