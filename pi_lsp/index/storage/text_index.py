"""The store and the overlay, for texts that need no parser and so no worker."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from pi_lsp import limits
from pi_lsp.cache import Cache, code_version
from pi_lsp.errors import Refusal
from pi_lsp.index.storage.coverage import Job
from pi_lsp.index.storage.overlay import FileCorpus, Overlay
from pi_lsp.index.storage.segment import Segment
from pi_lsp.index.storage.store import Store
from pi_lsp.search import STEMMER_VERSION, invert
from pi_lsp.text import File, RelPath
from pi_lsp.workspace import Stamp

_BATCH_FILES = 500  # that are tokenised at once, which bounds the memory
_WORTH_SAVING = 50  # files; fewer are quicker to read again


class TextIndex:
    """Postings of some files' fields, kept in `folder`. Safe to use from any thread.

    `fields` gives a file's text for each field. `version` is the `code_version` of what it runs.
    """

    def __init__(
        self, folder: Path, version: str, fields: Callable[[File], Mapping[str, str]]
    ) -> None:
        version = code_version("index/storage", "search", also=version + STEMMER_VERSION)
        self._fields = fields
        self._lock = threading.Lock()
        self._store = Store(Cache(folder, version), limits.FILE_BYTES)
        self._overlay = Overlay(self._extract_buffers, limits.FILE_BYTES)
        self._unsaved_files = 0

    def view(
        self,
        saved: Mapping[RelPath, Stamp],
        read: Callable[[RelPath], File],
        unsaved: Mapping[RelPath, File],
    ) -> FileCorpus:
        """Reads the saved files whose stamps are new. A `Refusal` of `read` becomes a warning."""
        with self._lock:
            self._store.set_files(saved)
            coverage = self._store.coverage()
            jobs = coverage.wanted.jobs(np.flatnonzero(coverage.pending))
            warnings = []
            for first in range(0, len(jobs), _BATCH_FILES):
                warnings += self._add(jobs[first : first + _BATCH_FILES], read)
            if self._unsaved_files >= _WORTH_SAVING:
                self._store.compact()
                self._unsaved_files = 0
            return FileCorpus(self._store.coverage(), self._overlay.coverage(unsaved), warnings)

    def _add(self, jobs: Sequence[Job], read: Callable[[RelPath], File]) -> list[str]:
        files, warnings = {}, []
        for job in jobs:
            try:
                files[job] = read(job.path)
            except Refusal as refusal:
                warnings.append(str(refusal))
        if files:
            self._store.add(self._extract(files))
            self._unsaved_files += len(files)
        return warnings

    def _extract_buffers(self, jobs: Sequence[Job]) -> Segment:
        return self._extract({job: File(job.path, (job.data or b"").decode()) for job in jobs})

    def _extract(self, files: Mapping[Job, File]) -> Segment:
        rows = [self._fields(file) for file in files.values()]
        tables = {
            field: invert([row[field].encode(errors="replace") for row in rows])
            for field in rows[0]
        }
        return Segment.of_tables({job.path: job.stamp for job in files}, tables)
