"""The vault's pages: which there are, what they are called, their links, and their faults."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.wiki.vault.links import broken_links as broken_links
    from pi_lsp.wiki.vault.lint import lint_vault as lint_vault
    from pi_lsp.wiki.vault.read import (
        READ_CHARS as READ_CHARS,
        excerpt as excerpt,
        read_page as read_page,
    )
else:
    __getattr__ = lazy.exports(__name__)
