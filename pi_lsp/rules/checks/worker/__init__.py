"""What runs in the worker process, where a grammar may crash and a regex may crawl.

tree-sitter loads with the first check that needs a tree.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.rules.checks.worker import queries as queries, trees as trees
else:
    __getattr__ = lazy.exports(__name__)
