"""From a question to the files that answer it.

Importing this package is cheap: the ranker, `pi_lsp.explore.search`, loads on its own.
Nothing here knows a protocol, opens a workspace file itself or writes one.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.explore import assists as assists, commands as commands
    from pi_lsp.explore.citations import UNVERIFIED as UNVERIFIED
    from pi_lsp.explore.hits import Hit, Intent, Ranking, Tier, tier_of
    from pi_lsp.explore.search import search_code as search_code
    from pi_lsp.explore.tools import CodeTools as CodeTools, summarise as summarise
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["Hit", "Intent", "Ranking", "Tier", "tier_of"]

COMMANDS = ("pi.explore",)
