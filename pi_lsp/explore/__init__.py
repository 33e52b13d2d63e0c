"""From a question to the files that answer it.

Importing this package is cheap: the ranker, `pi_lsp.explore.search`, loads on its own.
Nothing here knows a protocol, opens a workspace file itself or writes one.
"""

from pi_lsp.explore.hits import Hit, Intent, Ranking, Tier, tier_of

__all__ = ["Hit", "Intent", "Ranking", "Tier", "tier_of"]
