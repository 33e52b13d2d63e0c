"""The two commands, each loaded on its own."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.explore.commands import explore as explore, read as read
else:
    __getattr__ = lazy.exports(__name__)
