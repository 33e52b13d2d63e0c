"""Edits that a chat reply only implies: a rewritten definition, a lazy snippet, a whole file.

`snippets` reads the reply, `targets` finds each snippet's file, and `forms` tells what it is there.
`definitions` or `anchors` then place it. `proposals` leads the way, and nothing here writes.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.edit.inference.offers import (
        Offer as Offer,
        offers_for_paste as offers_for_paste,
        offers_in_reply as offers_in_reply,
        offers_in_source as offers_in_source,
    )
    from pi_lsp.edit.inference.pasted import latest_paste as latest_paste
    from pi_lsp.edit.inference.proposals import ChatReply as ChatReply
else:
    __getattr__ = lazy.exports(__name__)
