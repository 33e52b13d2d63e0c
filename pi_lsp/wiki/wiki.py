"""One vault, followed over time: what it holds now, and the indexes that are kept of it."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pi_lsp.app import App
from pi_lsp.errors import Refusal
from pi_lsp.text import RelPath
from pi_lsp.wiki.tripwire import Tripwire
from pi_lsp.wiki.vault import Place, Vault, walk
from pi_lsp.workspace import Buffers, Listing, Snapshot, Stamp, Workspace, is_too_wide

if TYPE_CHECKING:
    from pi_lsp.wiki.keywords import KeywordIndex
    from pi_lsp.wiki.meanings import MeaningIndex


class Wiki:
    """Safe to use from any thread. With `watch`, an unchanged vault is not looked at again."""

    def __init__(self, vault: Path, buffers: Buffers, *, watch: bool) -> None:
        self.location = vault
        self._buffers = buffers
        self._tripwire = Tripwire(watch)
        self._lock = threading.Lock()
        self._vault: Vault | None = None
        self._keywords: KeywordIndex | None = None
        self._meanings: MeaningIndex | None = None

    def exists(self) -> bool:
        return self.location.is_dir()

    def vault(self) -> Vault:
        """The vault with every change made before this call, saved or not."""
        place = self._place()
        buffers = self._buffers.under(place.root)
        with self._lock:
            old = self._vault if self._vault and self._vault.place == place else None
            if self._tripwire.tripped() or old is None:
                self._tripwire.reset(place.root)
                files = walk(place.root, self._tripwire.cover)
            else:
                files = old.files
            if old and (files is old.files or files == old.files):
                if buffers == old.snapshot.buffers:
                    return old
                listing, files, saved = old.snapshot.listing, old.files, old.saved
            else:
                listing = self._public(place, files, old)
                saved = {
                    path: stamp
                    for path, stamp in files.items()
                    if path in listing.files and place.holds_page(path)
                }
            self._vault = Vault(place, Snapshot(place.root, buffers, lambda: listing), files, saved)
            return self._vault

    @property
    def keywords(self) -> KeywordIndex:
        from pi_lsp.wiki.keywords import KeywordIndex

        with self._lock:
            self._keywords = self._keywords or KeywordIndex()
            return self._keywords

    @property
    def meanings(self) -> MeaningIndex:
        from pi_lsp.wiki.meanings import MeaningIndex

        with self._lock:
            self._meanings = self._meanings or MeaningIndex()
            return self._meanings

    def close(self) -> None:
        """Stop watching. Requests that are still running may finish."""
        self._tripwire = Tripwire(enabled=False)

    def _place(self) -> Place:
        if not self.exists():
            raise Refusal(
                f"There is no wiki at {self.location}."
                " Create that folder, or set PI_LSP_WIKI to your vault."
            )
        place = Place.of(self.location)
        if is_too_wide(place.root):
            raise Refusal(f"{place.root} is too wide for a wiki. Set PI_LSP_WIKI to your vault.")
        return place

    def _public(self, place: Place, files: Mapping[RelPath, Stamp], old: Vault | None) -> Listing:
        """What is neither ignored nor secret. Editing a page cannot change that."""
        if old and files.keys() == old.files.keys():
            changed = {path for path, stamp in files.items() if stamp != old.files[path]}
            if changed <= old.saved.keys():
                return old.snapshot.listing
        return Workspace(place.root, self._buffers).listing()


def wiki_of(app: App) -> Wiki:
    """The user's wiki, which need not exist."""
    vault = app.settings.wiki
    return app.part((Wiki, vault), lambda: Wiki(vault, app.buffers, watch=app.lasting))
