"""Noticing changes on disk: one watcher, over whichever source of events the system has."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.workspace.watch.inotify import Inotify as Inotify
    from pi_lsp.workspace.watch.portable import PortableEvents as PortableEvents
    from pi_lsp.workspace.watch.watcher import Watcher as Watcher
else:
    __getattr__ = lazy.exports(__name__)
