"""Resolving imports to files, with one `Resolver` for each family of languages.

No edge is stored, so none goes stale. Each file gives the index a few keys that depend on that
file alone, and everything that depends on two files is worked out when it is asked for. Nothing
here knows how keys are stored, or parses code.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.index.imports.graph import ImportGraph as ImportGraph, graph_keys as graph_keys
else:
    __getattr__ = lazy.exports(__name__)
