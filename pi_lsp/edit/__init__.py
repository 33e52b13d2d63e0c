"""Lands a model's edit, or refuses it: it forgives form and never content.

Nothing here writes by itself, or knows a protocol or a model. To read it, follow one request:

1. `commands` takes it from a shell or an agent, and `assists` and `paste` from an editor.
2. `reply` parts it into patches and fences of new code.
3. `formats` reads each patch into `request.Pair`s of old and new text, and `files` finds its file.
4. `matching` finds the old text, and `indent` shapes the new. `patch` leads a whole patch through.
5. `inference` places the fences, which have no old text.
6. `checks` judges the result.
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
