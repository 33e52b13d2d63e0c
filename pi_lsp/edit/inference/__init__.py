"""Edits that a chat reply only implies: a rewritten definition, a lazy snippet, a whole file.

`proposals` leads a reply through: `snippets` reads it, `targets` finds each snippet's file, and
`forms` tells which of these it is there.

- The whole file: `whole`.
- Definitions: `definitions`, with `twins` (the file's definition that each stands for),
  `additions`, `imports` and `preamble`.
- A lazy snippet: `omissions` finds its placeholders, and `anchors` chooses among the `alignment`s.

`source` and `fragment` outline the file and the snippet, and `restyle` indents the new lines.
`offers` and `pasted` serve an editor.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.edit.inference.offers import (
        Offer as Offer,
        offer_for_whole_reply as offer_for_whole_reply,
        offers_for_paste as offers_for_paste,
        offers_in_reply as offers_in_reply,
        offers_in_source as offers_in_source,
    )
    from pi_lsp.edit.inference.pasted import latest_paste as latest_paste
    from pi_lsp.edit.inference.proposals import ChatReply as ChatReply
else:
    __getattr__ = lazy.exports(__name__)
