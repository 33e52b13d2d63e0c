"""Brings the store up to date with the disk, in the background.

One thread coordinates: it plans the batches, takes in their segments, reports progress, merges
and saves. The threads of its executor only wait for a worker's reply.
"""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent import futures
from typing import NamedTuple

import numpy as np

from pi_lsp import system
from pi_lsp.cache import delete_unused
from pi_lsp.index.build.pool import WorkerPool
from pi_lsp.index.storage.coverage import Coverage, Job
from pi_lsp.index.storage.segment import Segment, State
from pi_lsp.index.storage.store import Store
from pi_lsp.syntax import WorkerClosed
from pi_lsp.workspace import Listing, Workspace

Progress = Callable[[int, int], None]
"""Told the files done and the total, on the builder's thread. The last call has them equal."""

_BATCH_BYTES = 768 << 10
_BATCH_FILES = 256
_BATCHES_PER_SAVE = 96
_SMALL_BYTES = 4 << 20
"""This much is parsed in a moment. Of more, all the text goes ahead of the outlines."""
_LARGE_BYTES = 64 << 20
"""Nobody should wait for more than this to be parsed, or for long for its text."""
_OVERTIME = 6
"""How many times its seconds a wait may take, to get a small build or all the text."""
_MOST_WORKERS = 4
_CATCH_UP_SECONDS = 0.5
"""How long changes on disk gather before they are read, unless a query needs them sooner."""
_UNUSED_SECONDS = 30 * 24 * 3600
"""How long the index of a repository that nobody opens is kept."""
_QUIET_FILES = 100
_PARSING_SHARE = 0.75
"""Of a file's work, what is left when its text has gone ahead."""

_log = logging.getLogger(__name__)


class _Batch(NamedTuple):
    jobs: list[Job]
    state: State


class Builder:
    """Runs one build at a time, when asked. Its public methods may be called from any thread."""

    def __init__(self, workspace: Workspace, store: Store, pool: WorkerPool) -> None:
        self.text_first = True
        self.failure: str | None = None
        self.progress = ProgressReporter()
        self._workspace = workspace
        self._store = store
        self._pool = pool
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._coordinate, name="index", daemon=True)
        self._due: float | None = None
        """When the next build is to begin, by the monotonic clock."""
        self._rescan = False
        self._build_pool: WorkerPool | None = None
        """The running build's own workers, whose end gives back the memory that parsing took."""
        self._running: dict[futures.Future[Segment], _Batch] = {}
        self._closed = False

    @property
    def is_busy(self) -> bool:
        """Whether a build is running, or has been asked for."""
        return not self._closed and (self._due is not None or self._build_pool is not None)

    def set_listing(self, listing: Listing) -> None:
        """Give the store this listing's files, or a newer one's if the workspace has one."""
        with self._changed:
            files = (self._workspace.latest or listing).files
            self._store.set_files(files, keep_amended=bool(self._running))

    def start(self, delay: float = 0.0, *, rescan: bool = False) -> None:
        """Ask for a build of what is pending, or with `rescan` of what a new listing shows."""
        with self._changed:
            if self._closed:
                return
            self.failure = None
            self._due = min(self._due or math.inf, time.monotonic() + delay)
            self._rescan |= rescan
            if self._thread.ident is None:
                self._thread.start()
            self._changed.notify_all()

    def catch_up(self) -> None:
        """Ask for a build of what has changed on disk."""
        self.start(_CATCH_UP_SECONDS, rescan=True)

    def wait(self, seconds: float, *, for_long_parse: bool) -> Coverage:
        """The coverage, once nothing is pending or can be done, or is worth more waiting."""
        started = time.monotonic()
        with self._changed:
            while True:
                coverage = self._store.coverage()
                left = started + seconds * _patience(coverage, for_long_parse) - time.monotonic()
                if left <= 0 or self._has_stopped:
                    return coverage
                if self._build_pool is None:
                    self.start()
                self._changed.wait(left)

    def join(self) -> None:
        """Wait until the work has ended and is saved."""
        with self._changed:
            self._changed.wait_for(lambda: not self.is_busy)

    def close(self) -> None:
        """Abandon the running batches, and save the finished ones."""
        with self._changed:
            self._closed = True
            pool = self._build_pool
            self._changed.notify_all()
        if pool:
            pool.close(abandon=True)
            self._pool.close(abandon=True)
            self._thread.join()

    @property
    def _has_stopped(self) -> bool:
        return self._closed or self.failure is not None

    # The rest runs on the coordinating thread.

    def _coordinate(self) -> None:
        while pool := self._begin_build():
            try:
                if self._take_rescan():
                    self.set_listing(self._workspace.listing())
                self._build(pool)
            except Exception as error:
                self._fail(error)
            pool.close()
            self.progress.end()
            with self._changed:
                self._build_pool = None
                self._running.clear()
                self._changed.notify_all()

    def _begin_build(self) -> WorkerPool | None:
        """Waits until a build is due, and gives it its pool. None once closed."""
        with self._changed:
            while not self._closed and (self._due is None or self._due > time.monotonic()):
                self._changed.wait(None if self._due is None else self._due - time.monotonic())
            if not self._closed:
                self._due, self._build_pool = None, WorkerPool(self._pool.root, _MOST_WORKERS)
            return self._build_pool

    def _take_rescan(self) -> bool:
        with self._changed:
            rescan, self._rescan = self._rescan, False
        return rescan

    def _build(self, own_pool: WorkerPool) -> None:
        workers = min(system.processors(), _MOST_WORKERS)
        queue: deque[_Batch] = deque()
        planned_for, unsaved = None, 0
        with futures.ThreadPoolExecutor(workers, "index-wait") as waiters:
            while True:
                coverage = self._store.coverage()
                self.progress.update(coverage)
                if not queue or planned_for is not coverage.wanted:
                    queue, planned_for = self._plan(coverage), coverage.wanted
                # A lone batch should not wait for a process to start.
                is_short = len(queue) == 1 and not (self._running or unsaved)
                pool = self._pool if is_short else own_pool
                # Twice as many as can run, so that the workers go on while segments are merged.
                while queue and len(self._running) < 2 * workers and not self._has_stopped:
                    batch = queue.popleft()
                    self._running[waiters.submit(self._extract, pool, batch)] = batch
                if not self._running:
                    break
                unsaved += self._collect()
                if unsaved >= _BATCHES_PER_SAVE:
                    self._save()
                    unsaved = 0
        if unsaved:
            self._save()

    def _plan(self, coverage: Coverage) -> deque[_Batch]:
        """The next pass: the missing files, else those whose outlines are still to come."""
        wanted, waiting = coverage.wanted, coverage.pending
        jobs = (job for batch in self._running.values() for job in batch.jobs)
        running = (wanted.slots.get(job.path) for job in jobs)
        waiting[[slot for slot in running if slot is not None]] = False
        missing = waiting & (coverage.states == State.MISSING)
        slots = np.flatnonzero(missing if missing.any() else waiting)
        ahead = self.text_first and wanted.stamps[missing, 0].sum() > _SMALL_BYTES
        return deque(_batches(wanted.jobs(slots), State.UNPARSED if ahead else State.WHOLE))

    def _extract(self, pool: WorkerPool, batch: _Batch) -> Segment:
        """The one method that runs on a waiting thread."""
        if self._closed:
            raise WorkerClosed
        return pool.extract(batch.jobs, batch.state)

    def _collect(self) -> int:
        """Waits for a batch to end. Returns how many segments that added."""
        done, _ = futures.wait(self._running, return_when=futures.FIRST_COMPLETED)
        added = 0
        with self._changed:
            for future in done:
                batch, error = self._running.pop(future), future.exception()
                if error is None:
                    self._store.add(future.result(), batch.jobs)
                    added += 1
                elif not isinstance(error, WorkerClosed):
                    self._fail(error)
            self._changed.notify_all()
        return added

    def _save(self) -> None:
        self._store.compact()
        delete_unused(self._store.cache.folder.parent, _UNUSED_SECONDS)
        system.return_freed_memory()

    def _fail(self, error: BaseException) -> None:
        _log.error("Indexing stopped", exc_info=error)
        self.failure = f"Indexing stopped, and starts again with the next query: {error}"


class ProgressReporter:
    """Counts a build in files. It reports the first however small, and then only large ones."""

    def __init__(self, progress: Progress | None = None) -> None:
        self._progress = progress
        self._least = 1
        self._done = self._total = 0

    def update(self, coverage: Coverage) -> None:
        if not self._progress:
            return
        unparsed = coverage.count(State.UNPARSED) * _PARSING_SHARE
        left = coverage.count(State.MISSING) + math.ceil(unparsed)
        if left >= (1 if self._total else self._least):
            self._total = max(self._total, self._done + left)
            self._done = self._total - left
            self._progress(self._done, self._total)
        self._least = _QUIET_FILES

    def end(self) -> None:
        if self._progress and self._total:
            self._progress(self._total, self._total)
        self._done = self._total = 0


def _patience(coverage: Coverage, for_long_parse: bool) -> int:
    """How many times its seconds a wait may take for what is pending."""
    sizes = coverage.wanted.stamps[coverage.pending, 0]
    if not len(sizes):
        return 0
    lacks_text = coverage.count(State.MISSING) > 0
    if sizes.sum() > _LARGE_BYTES:
        return int(lacks_text or for_long_parse)
    return _OVERTIME if lacks_text or sizes.sum() <= _SMALL_BYTES else 1


def _batches(jobs: list[Job], state: State) -> Iterator[_Batch]:
    start = size = 0
    for end, job in enumerate(jobs, 1):
        size += job.stamp[0]
        if size >= _BATCH_BYTES or end - start == _BATCH_FILES or end == len(jobs):
            yield _Batch(jobs[start:end], state)
            start, size = end, 0
