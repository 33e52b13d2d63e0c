"""The language server. Only this package knows pygls, lsprotocol, URIs or UTF-16 columns."""

from pi_lsp.lsp.server import run

__all__ = ["run"]
