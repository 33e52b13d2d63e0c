"""Lands a model's edit exactly right, or not at all: it forgives form and never content.

It returns edits and never applies them, and knows no protocol, no index and no model.
"""

from pi_lsp.edit.locate import edit_file
from pi_lsp.edit.request import Pair

__all__ = ["Pair", "edit_file"]
