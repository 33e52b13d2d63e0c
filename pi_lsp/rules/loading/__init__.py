"""From rule files to rules, and what is wrong with those files.

Each tool's format is one entry in `formats.py`. YAML loads with the first file that needs it.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.rules.loading.frontmatter import (
        list_items as list_items,
        quote as quote,
        read_block as read_block,
    )
    from pi_lsp.rules.loading.lint import lint_rule as lint_rule
    from pi_lsp.rules.loading.reader import read_rule as read_rule
else:
    __getattr__ = lazy.exports(__name__)
