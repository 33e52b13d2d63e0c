"""One workspace's index: what the rest of the program asks for a view."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pi_lsp.config import cache_dir
from pi_lsp.errors import Refusal
from pi_lsp.index.builder import Builder
from pi_lsp.index.crew import Crew
from pi_lsp.index.inventory import Holdings
from pi_lsp.index.overlay import Overlay
from pi_lsp.index.progress import Progress, Tally
from pi_lsp.index.segment import State
from pi_lsp.index.store import Store
from pi_lsp.index.view import View
from pi_lsp.syntax import WorkerError
from pi_lsp.workspace import Listing, Snapshot, Workspace, root_key

WAIT_SECONDS = 5.0

_SKIPPED = {"binary": State.BINARY, "too large": State.TOO_LARGE, "unreadable": State.UNREADABLE}
_TEXT_ONLY = {"parser failed": State.PARSER_FAILED, "parser timed out": State.PARSER_TIMED_OUT}


@dataclass(frozen=True)
class IndexStatus:
    files: int
    complete: bool
    skipped: Mapping[str, int]
    """How many files are not searchable, by reason."""
    text_only: Mapping[str, int]
    """How many are searchable but have no outline, by reason."""
    warnings: Sequence[str]


class Index:
    """Safe to use from any thread. All but `start` may block, so keep them off the event loop."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._crew = Crew(workspace.root)
        self._store = Store(cache_dir() / "index" / root_key(workspace.root))
        self._builder = Builder(self._store, self._crew)
        self._overlay = Overlay(self._crew)
        self._serving = False
        self._latest: tuple[Holdings, Holdings, View] | None = None

    def start(self, progress: Progress | None = None) -> None:
        """Build in the background, as a server does. `progress` hears of later builds too."""
        self._serving = self._store.thorough = True
        self._builder.progress = Tally(progress)
        threading.Thread(target=self.status, name="index", daemon=True).start()

    def build(self, progress: Progress | None = None) -> IndexStatus:
        """Index everything and save it."""
        self._store.thorough = True
        self._builder.text_first = False  # no query is waiting, and one pass is quicker than two
        self._builder.progress = Tally(progress)
        listing = self._aim(self._workspace.listing())
        self._builder.go()
        self._builder.join()
        return self._status(listing)

    def view(self, snapshot: Snapshot, wait: float = WAIT_SECONDS) -> View:
        """The index, at least as fresh as `snapshot`, or as much of it as `wait` seconds give."""
        deadline = time.monotonic() + wait
        listing = self._aim(snapshot.listing)
        self._builder.go()
        self._store.release()
        try:
            buffers = self._overlay.holdings(snapshot.public_buffers)
        except WorkerError as error:
            raise Refusal(f"The open files could not be indexed. {error} Try again.") from error
        # A one-shot command is the only thing that moves its build along, so it waits in any case.
        disk = self._builder.wait(deadline, for_long_parse=not self._serving)
        warnings = self._warnings(listing, disk)
        paths = []
        if self._latest:
            earlier_disk, earlier_buffers, view = self._latest
            if earlier_disk is disk and earlier_buffers is buffers and view.warnings == warnings:
                return view
            paths = view.paths
        view = View(snapshot, disk, buffers, warnings, paths)
        self._latest = disk, buffers, view
        return view

    def status(self) -> IndexStatus:
        """How the index stands against the disk now. Only a server goes on to catch up."""
        listing = self._aim(self._workspace.glance())
        if self._serving:
            self._builder.go()
        return self._status(listing)

    def close(self) -> None:
        """End the workers and save what they finished."""
        self._builder.close()
        self._crew.close()

    def _aim(self, listing: Listing) -> Listing:
        self._builder.aim(lambda: self._workspace.latest or listing)
        return listing

    def _status(self, listing: Listing) -> IndexStatus:
        disk = self._builder.holdings()
        return IndexStatus(
            int(disk.searchable.sum()),
            not disk.pending.any(),
            {**listing.skipped, **_counts(disk, _SKIPPED)},
            _counts(disk, _TEXT_ONLY),
            self._warnings(listing, disk),
        )

    def _warnings(self, listing: Listing, disk: Holdings) -> tuple[str, ...]:
        warnings = [*listing.warnings, self._store.problem, self._builder.failure]
        cure = "It is being built." if self._serving else "Run `pi-lsp index` to finish it."
        if missing := disk.count(State.MISSING):
            warnings.append(f"The index lacks {missing:,} of {len(disk.states):,} files. {cure}")
        elif unparsed := disk.count(State.UNPARSED):
            warnings.append(
                f"The index lacks the symbols and imports of {unparsed:,} files. {cure}"
            )
        return tuple(filter(None, warnings))


def _counts(holdings: Holdings, reasons: Mapping[str, State]) -> dict[str, int]:
    return {reason: n for reason, state in reasons.items() if (n := holdings.count(state))}
