"""One workspace's index: what the rest of the program asks for a view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pi_lsp import limits, system
from pi_lsp.cache import Cache, code_version
from pi_lsp.errors import Refusal
from pi_lsp.index.build.builder import Builder, Progress, ProgressReporter
from pi_lsp.index.build.pool import WorkerPool
from pi_lsp.index.outline.symbols import Outline
from pi_lsp.index.outline.text import outline_text
from pi_lsp.index.storage.coverage import Coverage
from pi_lsp.index.storage.overlay import Overlay
from pi_lsp.index.storage.segment import State
from pi_lsp.index.storage.store import Store
from pi_lsp.index.view import View
from pi_lsp.search import STEMMER_VERSION
from pi_lsp.syntax import WorkerError
from pi_lsp.text import File
from pi_lsp.workspace import Listing, Snapshot, Workspace, root_key

WAIT_SECONDS = 5.0

_REMEMBERED_OUTLINES = 8
_SOURCES = ("index", "search", "syntax", "markdown", "text")
"""The code that decides what a segment holds."""
_SKIPPED = {"binary": State.BINARY, "too large": State.TOO_LARGE, "unreadable": State.UNREADABLE}
_TEXT_ONLY = {"parser failed": State.PARSER_FAILED, "parser timed out": State.PARSER_TIMED_OUT}


@dataclass(frozen=True)
class IndexStatus:
    """How much of a workspace its index holds."""

    files: int
    complete: bool
    skipped: Mapping[str, int]
    """How many files are not searchable, by reason."""
    text_only: Mapping[str, int]
    """How many are searchable but have no outline, by reason."""
    warnings: Sequence[str]


class Index:
    """A workspace's index. Safe to use from any thread; all but `start` may block.

    It is cached under `cache_name`, or under a name made from the workspace's root.
    """

    def __init__(self, workspace: Workspace, cache_name: str | None = None) -> None:
        folder = system.cache_dir() / "index" / (cache_name or root_key(workspace.root))
        cache = Cache(folder, code_version(*_SOURCES, also=STEMMER_VERSION))
        self._workspace = workspace
        self._pool = WorkerPool(workspace.root)
        self._store = Store(cache, limits.INDEXED_FILE_BYTES)
        self._builder = Builder(workspace, self._store, self._pool)
        self._overlay = Overlay(self._pool.extract, limits.INDEXED_FILE_BYTES)
        self._outline = lru_cache(_REMEMBERED_OUTLINES)(self._parse_outline)
        self._serving = False
        self._latest: tuple[Coverage, Coverage, View] | None = None

    def start(self, progress: Progress | None = None) -> None:
        """Build in the background, now and whenever the disk changes, as a server does."""
        self._serving = self._store.thorough = True
        self._builder.progress = ProgressReporter(progress)
        self._workspace.subscribe(self._builder.catch_up)
        self._builder.start(rescan=True)

    def build(self, progress: Progress | None = None) -> IndexStatus:
        """Index everything and save it."""
        self._store.thorough = True
        self._builder.text_first = False  # no query is waiting, and one pass is quicker than two
        self._builder.progress = ProgressReporter(progress)
        listing = self._workspace.listing()
        self._builder.set_listing(listing)
        self._builder.start()
        self._builder.join()
        return self._status(listing)

    def view(self, snapshot: Snapshot, wait: float = WAIT_SECONDS) -> View:
        """The index, at least as fresh as `snapshot`, or as much of it as `wait` seconds give.

        To get all the text of any but a very large workspace, it may wait some times longer.
        """
        self._builder.set_listing(snapshot.listing)
        if self._store.coverage().pending.any():
            self._builder.start()
        self.release_pages()
        try:
            buffers = self._overlay.coverage(snapshot.public_buffers)
        except WorkerError as error:
            raise Refusal(f"The open files could not be indexed. {error} Try again.") from error
        # A one-shot command is the only thing that moves its build along, so it waits in any case.
        disk = self._builder.wait(wait, for_long_parse=not self._serving)
        warnings = self._warnings(snapshot.listing, disk)
        paths = []
        if self._latest:
            earlier_disk, earlier_buffers, view = self._latest
            if earlier_disk is disk and earlier_buffers is buffers and view.warnings == warnings:
                return view
            paths = view.paths
        view = View(snapshot, disk, buffers, warnings, paths, self._pool.worker)
        self._latest = disk, buffers, view
        return view

    def release_pages(self) -> None:
        """Give back the mapped memory that reading has touched. Views stay valid."""
        self._store.release()

    def outline(self, file: File) -> Outline:
        """The outline of any text, in the language of its path. Refuses one that cannot be parsed.

        It needs no built index, and the latest few are remembered.
        """
        return self._outline(file.path, file.text)

    def status(self) -> IndexStatus:
        """How the index stands against the disk now. Asking starts no build."""
        listing = self._workspace.cached_listing()
        self._builder.set_listing(listing)
        return self._status(listing)

    def close(self) -> None:
        """End the workers and save what they finished."""
        self._builder.close()
        self._pool.close()

    def _parse_outline(self, path: str, text: str) -> Outline:
        with self._pool.worker() as worker:
            return outline_text(worker, path, text)

    def _status(self, listing: Listing) -> IndexStatus:
        disk = self._store.coverage()
        return IndexStatus(
            int(disk.searchable.sum()),
            not disk.pending.any(),
            {**listing.skipped, **_counts(disk, _SKIPPED)},
            _counts(disk, _TEXT_ONLY),
            self._warnings(listing, disk),
        )

    def _warnings(self, listing: Listing, disk: Coverage) -> tuple[str, ...]:
        warnings = [*listing.warnings, self._store.problem, self._builder.failure]
        cure = "Run `pi-lsp index` to finish it."
        if self._serving:
            cure = "It is being built." if self._builder.is_busy else "The next query adds them."
        if missing := disk.count(State.MISSING):
            warnings.append(f"The index lacks {missing:,} of {len(disk.states):,} files. {cure}")
        elif unparsed := disk.count(State.UNPARSED):
            warnings.append(
                f"The index lacks the symbols and imports of {unparsed:,} files. {cure}"
            )
        return tuple(filter(None, warnings))


def _counts(coverage: Coverage, reasons: Mapping[str, State]) -> dict[str, int]:
    return {reason: n for reason, state in reasons.items() if (n := coverage.count(state))}
