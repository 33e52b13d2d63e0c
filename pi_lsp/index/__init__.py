"""What a workspace's files hold: their terms, outlines and imports, kept fresh and cached.

Knows no question, no ranking and no protocol.
"""

from pi_lsp.index.index import Index, IndexStatus
from pi_lsp.index.view import View

__all__ = ["Index", "IndexStatus", "View"]
