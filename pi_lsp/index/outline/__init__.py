"""What a file defines, offers and imports. Only `worker` loads a grammar."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.index.outline.worker.outliner import outline_of as outline_of
else:
    __getattr__ = lazy.exports(__name__)
