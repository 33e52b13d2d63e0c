"""The workers that turn files into segments, and what happens when one of them dies."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from pi_lsp.index.extract import Job, extract
from pi_lsp.index.segment import Segment, State, merge_segments
from pi_lsp.syntax import Worker, WorkerCrashed, WorkerStalled

_FILE_SECONDS = 20.0
_BATCH_SECONDS = 60.0


class Crew:
    """Any number of threads may run batches. Between them, one worker is kept waiting."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._lock = threading.Lock()
        self._idle: Worker | None = None
        self._closed = False

    @contextmanager
    def worker(self) -> Iterator[Worker]:
        """For a short job, which should not wait for a process to start."""
        with self._lock:
            worker, self._idle = self._idle or Worker(), None
        try:
            yield worker
        finally:
            with self._lock:
                if kept := not (self._idle or self._closed):
                    self._idle = worker
            if not kept:
                worker.close()

    def run(self, worker: Worker, jobs: Sequence[Job], state: State = State.WHOLE) -> Segment:
        """A file that kills its parser is indexed as text. Raises `WorkerError` if that fails."""
        with suppress(WorkerCrashed, WorkerStalled):
            timeout = _BATCH_SECONDS if len(jobs) > 1 else _FILE_SECONDS
            return worker.call(extract, self._root, jobs, state, timeout=timeout)
        # So a file is blamed only on its second failure: the first may have been a kill.
        parts = [self._run_alone(worker, job, state) for job in jobs]
        return merge_segments([(part, np.ones(len(part.paths), bool)) for part in parts])

    def close(self) -> None:
        with self._lock:
            worker, self._idle, self._closed = self._idle, None, True
        if worker:
            worker.close()

    def _run_alone(self, worker: Worker, job: Job, state: State) -> Segment:
        try:
            return worker.call(extract, self._root, [job], state, timeout=_FILE_SECONDS)
        except WorkerCrashed:
            state = State.PARSER_FAILED
        except WorkerStalled:
            state = State.PARSER_TIMED_OUT
        return worker.call(extract, self._root, [job], state, timeout=_FILE_SECONDS)
