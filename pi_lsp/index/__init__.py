"""What a workspace's files hold: their terms, outlines and imports, kept fresh and cached.

Knows no question, no ranking and no protocol.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.index.index import Index, IndexStatus
    from pi_lsp.index.outline import Symbol as Symbol
    from pi_lsp.index.view import View
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["Index", "IndexStatus", "View"]
