"""What a workspace's files hold: their terms, outlines and imports, kept fresh and cached.

Knows no question, no ranking and no protocol.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.index.index import Index, IndexStatus
    from pi_lsp.index.outline.symbols import (
        FUNCTION_KINDS as FUNCTION_KINDS,
        QUALIFIER as QUALIFIER,
        TYPE_KINDS as TYPE_KINDS,
        Outline as Outline,
        Supertype as Supertype,
        Symbol as Symbol,
    )
    from pi_lsp.index.outline.worker.outliner import outline_of as outline_of
    from pi_lsp.index.storage.outlines import StoredOutline as StoredOutline
    from pi_lsp.index.storage.overlay import FileCorpus as FileCorpus
    from pi_lsp.index.storage.passages import Matches as Matches, PassageKind as PassageKind
    from pi_lsp.index.storage.text_index import TextIndex as TextIndex
    from pi_lsp.index.view import View
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["Index", "IndexStatus", "View"]
