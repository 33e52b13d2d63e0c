"""Saving a text as a new page, and the additions that it proposes to other pages."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.wiki.stash.additions import (
        Addition as Addition,
        edit_to_add as edit_to_add,
        find_additions as find_additions,
    )
    from pi_lsp.wiki.stash.page import Clipping as Clipping, stash_text as stash_text
else:
    __getattr__ = lazy.exports(__name__)
