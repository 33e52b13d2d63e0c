"""Lands a model's edit exactly right, or not at all: it forgives form and never content.

It returns edits and never applies them, and knows no protocol, no index and no model.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.edit import assists as assists, commands as commands
    from pi_lsp.edit.locate import edit_file
    from pi_lsp.edit.request import Pair
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["Pair", "edit_file"]

COMMANDS = ("pi.edit",)
