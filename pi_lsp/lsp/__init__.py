"""The language server. Only this package knows pygls, lsprotocol, URIs or UTF-16 columns."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.lsp.server import run
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["run"]
