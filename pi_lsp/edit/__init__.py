"""Lands a model's edit as it was meant, or refuses it: it forgives form and never content.

A patch is read by `formats`, given its files by `files`, found there by `matching` and shaped by
`indent`; `patch` leads it through, and `checks` judges the result. Nothing here writes by itself,
or knows a protocol or a model.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.edit import assists as assists, commands as commands
    from pi_lsp.edit.checks import (
        check_no_mask as check_no_mask,
        check_syntax as check_syntax,
        edit_for_model as edit_for_model,
    )
    from pi_lsp.edit.matching import edit_file
    from pi_lsp.edit.request import Pair
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["Pair", "edit_file"]

COMMANDS = ("pi.edit",)
