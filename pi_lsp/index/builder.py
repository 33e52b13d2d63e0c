"""Brings the store up to date with the disk, in the background."""

import ctypes
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pi_lsp.index.crew import Crew
from pi_lsp.index.extract import Job
from pi_lsp.index.inventory import Holdings, Inventory
from pi_lsp.index.progress import Tally
from pi_lsp.index.segment import Segment, State
from pi_lsp.index.store import Store
from pi_lsp.syntax import Worker, WorkerClosed
from pi_lsp.workspace import Listing

_BATCH_BYTES = 768 << 10
_BATCH_FILES = 256
_BATCHES_PER_SAVE = 96
_TEXT_FIRST_BYTES = 48 << 20
"""With more than this to parse, nobody should wait for it, so all the text goes ahead."""
_MOST_WORKERS = 4

_C_LIBRARY = ctypes.CDLL(None)
_log = logging.getLogger(__name__)


class _Batch(NamedTuple):
    jobs: list[Job]
    state: State


class Builder:
    """Safe to use from any thread. Its own threads only wait for workers, merge and save."""

    def __init__(self, store: Store, crew: Crew) -> None:
        self.text_first = True
        self.failure: str | None = None
        self.progress = Tally()
        self._store = store
        self._crew = crew
        self._changed = threading.Condition()
        self._tidying = threading.Lock()
        self._listing: Listing | None = None
        self._inventory = Inventory({})
        self._holdings: Holdings | None = None
        self._queue: deque[_Batch] | None = None
        self._running: list[_Batch] = []
        self._workers: set[Worker] = set()
        self._threads = self._unsaved = 0
        self._closed = False

    def aim(self, newest: Callable[[], Listing]) -> None:
        """Want the files of the newest listing from now on."""
        with self._changed:
            self._store.drop_altered()
            listing = newest()
            if listing is not self._listing or (self._inventory.amended and not self._running):
                if self._listing is None:
                    self._store.adopt()
                self._listing = listing
                self._inventory = Inventory(listing.files, self._inventory)
                self._holdings = self._queue = None
            if self.holdings().pending.any():
                self._store.adopt()

    def holdings(self) -> Holdings:
        """The same object until the listing or the segments change."""
        with self._changed:
            segments = self._store.segments
            if self._holdings is None or tuple(self._holdings.slots) != segments:
                self._holdings = self._inventory.match(segments)
            return self._holdings

    def go(self) -> None:
        """Start on whatever is pending."""
        with self._changed:
            if self._closed:
                return
            self.progress.update(self.holdings())
            if not self.holdings().pending.any():
                return
            self.failure = None
            queue = self._queue = self._queue or self._plan()
            wanted = min(len(queue) + len(self._running), _processors(), _MOST_WORKERS)
            while self._threads < wanted:
                self._threads += 1
                threading.Thread(target=self._work, name="index", daemon=True).start()

    def wait(self, deadline: float, *, for_long_parse: bool) -> Holdings:
        """The holdings, once nothing is pending or can be done, or at the monotonic `deadline`."""
        with self._changed:
            while True:
                holdings = self.holdings()
                missing = holdings.count(State.MISSING)
                sizes = holdings.inventory.stamps[holdings.pending, 0]
                futile = not (missing or for_long_parse) and sizes.sum() > _TEXT_FIRST_BYTES
                if not len(sizes) or futile or self._stopped or time.monotonic() >= deadline:
                    return holdings
                if not self._threads:
                    self.go()
                self._changed.wait(deadline - time.monotonic())

    def join(self) -> None:
        """Until the work has ended and is saved."""
        with self._changed:
            self._changed.wait_for(lambda: not self._threads)

    def close(self) -> None:
        """Abandon the running batches, and save the finished ones."""
        with self._changed:
            self._closed = True
            workers = list(self._workers)
        for worker in workers:
            worker.close()
        self.join()

    def _work(self) -> None:
        try:
            with self._changed:
                short = len(self._queue or ()) <= 1
            # A long build ends its worker, which gives back the memory that parsing took.
            with self._crew.worker() if short else Worker() as worker:
                while True:
                    while batch := self._take():
                        self._run(batch, worker)
                    self._tidy_when_idle()
                    with self._changed:
                        if self._stopped or not (self._queue or self._plan()):
                            self._leave()
                            return
        except Exception as error:
            self._fail(error)
            self._leave()

    @property
    def _stopped(self) -> bool:
        return self._closed or self.failure is not None

    def _take(self) -> _Batch | None:
        with self._changed:
            self._queue = self._queue or self._plan()
            if self._stopped or not self._queue:
                return None
            self._running.append(self._queue.popleft())
            return self._running[-1]

    def _run(self, batch: _Batch, worker: Worker) -> None:
        segment: Segment | None = None
        try:
            with self._changed:
                if self._closed:
                    raise WorkerClosed
                self._workers.add(worker)
            segment = self._crew.run(worker, batch.jobs, batch.state)
        except WorkerClosed:
            pass
        except Exception as error:
            self._fail(error)
        with self._changed:
            self._workers.discard(worker)
            self._running.remove(batch)
            if segment:
                self._store.add(segment)
                self._inventory.amend(batch.jobs, segment)
                self._unsaved += 1
                self.progress.update(self.holdings())
            self._changed.notify_all()
            due = self._unsaved >= _BATCHES_PER_SAVE
        if due:
            self._tidy()

    def _tidy_when_idle(self) -> None:
        if self._unsaved and not self._running:
            self._tidy()

    def _tidy(self) -> None:
        self._unsaved = 0
        with self._tidying:
            self._store.drop_altered()
            self._store.tidy(self.holdings().slots)
        self.holdings()  # the earlier ones hold on to the parts
        _return_freed_memory()

    def _fail(self, error: Exception) -> None:
        _log.error("Indexing stopped", exc_info=error)
        self.failure = f"Indexing stopped, and starts again with the next query: {error}"

    def _leave(self) -> None:
        with self._changed:
            self._threads -= 1
            if not self._threads:
                self._queue = None
                self.progress.end()
            self._changed.notify_all()

    def _plan(self) -> deque[_Batch]:
        """The next pass: the missing files, else those whose outlines are still to come."""
        holdings = self.holdings()
        inventory, waiting = holdings.inventory, holdings.pending
        running = (inventory.slots.get(job.path) for batch in self._running for job in batch.jobs)
        waiting[[slot for slot in running if slot is not None]] = False
        missing = waiting & (holdings.states == State.MISSING)
        slots = np.flatnonzero(missing if missing.any() else waiting)
        ahead = self.text_first and inventory.stamps[missing, 0].sum() > _TEXT_FIRST_BYTES
        return deque(_batches(inventory.jobs(slots), State.UNPARSED if ahead else State.WHOLE))


def _batches(jobs: list[Job], state: State) -> Iterator[_Batch]:
    start = size = 0
    for end, job in enumerate(jobs, 1):
        size += job.stamp[0]
        if size >= _BATCH_BYTES or end - start == _BATCH_FILES or end == len(jobs):
            yield _Batch(jobs[start:end], state)
            start, size = end, 0


def _processors() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def _return_freed_memory() -> None:
    """glibc would keep what a merge used, which can exceed all that a server needs."""
    if trim := getattr(_C_LIBRARY, "malloc_trim", None):
        trim(0)
