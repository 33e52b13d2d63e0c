"""From a question to the places that answer it.

`query` reads the question, `ranking` or `usages` finds the places, and `answer` asks a model.
Nothing here knows a protocol, opens a workspace file itself or writes one.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.explore import assists as assists, commands as commands
    from pi_lsp.explore.answer.citations import (
        UNVERIFIED as UNVERIFIED,
        Evidence as Evidence,
        check_citations as check_citations,
    )
    from pi_lsp.explore.answer.tools import CodeTools as CodeTools, summarise as summarise
    from pi_lsp.explore.embeddings import (
        embed_project as embed_project,
        similarity_for as similarity_for,
    )
    from pi_lsp.explore.hits import Hit, Intent, Place as Place, Ranking, Tier, tier_of
    from pi_lsp.explore.places.excerpts import masker_for as masker_for, with_code as with_code
    from pi_lsp.explore.search import search_code as search_code
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["Hit", "Intent", "Ranking", "Tier", "tier_of"]

COMMANDS = ("pi.explore", "pi.read")
