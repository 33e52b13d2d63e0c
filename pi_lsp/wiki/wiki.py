"""One vault, followed over time: what it holds now, and the indexes that are kept of it."""

from __future__ import annotations

import threading
import weakref
from pathlib import Path

from pi_lsp.app import App
from pi_lsp.errors import Refusal
from pi_lsp.wiki import search
from pi_lsp.wiki.vault.pages import Vault, VaultLayout
from pi_lsp.workspace import Buffers, Snapshot, Workspace, is_too_wide


class Wiki:
    """The user's vault and its indexes. Safe to use from any thread.

    With `watch`, an unchanged vault is not looked at again.
    """

    def __init__(self, vault: Path, buffers: Buffers, *, watch: bool) -> None:
        self.location = vault
        self._buffers = buffers
        self._watch = watch
        self._lock = threading.Lock()
        self._workspace: Workspace | None = None
        self._followers: weakref.WeakSet[Workspace] = weakref.WeakSet()
        self._vault: Vault | None = None
        self._keywords: search.KeywordIndex | None = None
        self._embeddings: search.EmbeddingIndex | None = None

    def exists(self) -> bool:
        return self.location.is_dir()

    def vault(self) -> Vault:
        """The vault with every change made before this call, saved or not."""
        layout = self._layout()
        buffers = self._buffers.under(layout.root)
        with self._lock:
            workspace = self._workspace_at(layout.root)
            workspace.catch_up()
            listing = workspace.listing()
            old = self._vault if self._vault and self._vault.layout == layout else None
            if old and old.snapshot.listing is listing:
                if old.snapshot.buffers == buffers:
                    return old
                saved = old.saved
            else:
                saved = {path: it for path, it in listing.files.items() if layout.holds_page(path)}
            self._vault = Vault(layout, Snapshot(layout.root, buffers, lambda: listing), saved)
            return self._vault

    def report_changes_to(self, workspace: Workspace) -> None:
        """Have the subscribers of `workspace` hear of changes in the vault too."""
        with self._lock:
            self._followers.add(workspace)

    @property
    def keywords(self) -> search.KeywordIndex:
        with self._lock:
            self._keywords = self._keywords or search.KeywordIndex()
            return self._keywords

    @property
    def embeddings(self) -> search.EmbeddingIndex:
        with self._lock:
            self._embeddings = self._embeddings or search.EmbeddingIndex()
            return self._embeddings

    meanings = embeddings  # its name in version 0.1.0

    def close(self) -> None:
        """Stop watching. Requests that are still running may finish."""
        self._watch = False
        if self._workspace:
            self._workspace.close()

    def _layout(self) -> VaultLayout:
        if not self.exists():
            raise Refusal(
                f"There is no wiki at {self.location}."
                " Create that folder, or set PI_LSP_WIKI to your vault."
            )
        layout = VaultLayout.of(self.location)
        if is_too_wide(layout.root):
            raise Refusal(f"{layout.root} is too wide for a wiki. Set PI_LSP_WIKI to your vault.")
        return layout

    def _workspace_at(self, root: Path) -> Workspace:
        """The root moves when a link to the vault is given another target."""
        if self._workspace is None or self._workspace.root != root:
            if self._workspace:
                self._workspace.close()
            self._workspace = Workspace(root, self._buffers, strict_stamps=True)
            self._workspace.subscribe(self._changed)
            if self._watch:
                self._workspace.watch()
        return self._workspace

    def _changed(self) -> None:
        with self._lock:
            followers = list(self._followers)
        for workspace in followers:
            workspace.notify()


def wiki_of(app: App) -> Wiki:
    """The user's wiki, which need not exist."""
    vault = app.settings.wiki
    return app.part((Wiki, vault), lambda: Wiki(vault, app.buffers, watch=app.lasting))
