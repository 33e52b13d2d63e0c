"""The workers that turn files into segments, and what happens when one of them dies."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from pi_lsp.index.build.worker import extract
from pi_lsp.index.storage.coverage import Job
from pi_lsp.index.storage.segment import Segment, State, merge_segments
from pi_lsp.syntax import Worker, WorkerCrashed, WorkerStalled

_FILE_SECONDS = 20.0
_BATCH_SECONDS = 60.0


class WorkerPool:
    """Lends a worker to each thread that asks, and keeps up to `idle` of them waiting."""

    def __init__(self, root: Path, idle: int = 1) -> None:
        self.root = root
        self._most_idle = idle
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._lent: set[Worker] = set()
        self._closed = False

    @contextmanager
    def worker(self) -> Iterator[Worker]:
        with self._lock:
            worker = self._idle.pop() if self._idle else Worker()
            self._lent.add(worker)
        try:
            yield worker
        finally:
            with self._lock:
                self._lent.remove(worker)
                is_kept = len(self._idle) < self._most_idle and not self._closed
                if is_kept:
                    self._idle.append(worker)
            if not is_kept:
                worker.close()

    def extract(self, jobs: Sequence[Job], state: State = State.WHOLE) -> Segment:
        """A file that kills its parser is indexed as text. Raises `WorkerError` if that fails."""
        with self.worker() as worker:
            with suppress(WorkerCrashed, WorkerStalled):
                timeout = _BATCH_SECONDS if len(jobs) > 1 else _FILE_SECONDS
                return worker.call(extract, str(self.root), jobs, state, timeout=timeout)
            # So a file is blamed only on its second failure: the first may have been a kill.
            parts = [self._extract_alone(worker, job, state) for job in jobs]
        return merge_segments([(part, np.ones(len(part.paths), bool)) for part in parts])

    def close(self, *, abandon: bool = False) -> None:
        """Keep no worker from now on. With `abandon`, the running calls raise `WorkerClosed`."""
        with self._lock:
            workers = [*self._idle, *self._lent] if abandon else self._idle
            self._idle, self._closed = [], True
        for worker in workers:
            worker.close()

    def _extract_alone(self, worker: Worker, job: Job, state: State) -> Segment:
        try:
            return worker.call(extract, str(self.root), [job], state, timeout=_FILE_SECONDS)
        except WorkerCrashed:
            state = State.PARSER_FAILED
        except WorkerStalled:
            state = State.PARSER_TIMED_OUT
        return worker.call(extract, str(self.root), [job], state, timeout=_FILE_SECONDS)
