"""What a search returns."""

from dataclasses import dataclass, replace
from typing import Literal

from pi_lsp.text import RelPath

Intent = Literal["change", "use", "arch", "define"]
Tier = Literal["high", "probable", "mentioned"]

_TIER_FLOORS: dict[Tier, float] = {"high": 0.6, "probable": 0.3, "mentioned": 0.1}


def tier_of(relevance: float) -> Tier | None:
    return next((tier for tier, floor in _TIER_FLOORS.items() if relevance >= floor), None)


@dataclass(frozen=True)
class Hit:
    """A file, the line to jump to, the names in it that match, and why it ranks."""

    path: RelPath
    line: int
    relevance: float
    tier: Tier | None
    symbols: list[str]
    why: list[str]

    def with_relevance(self, relevance: float) -> "Hit":
        """This hit with another relevance, and the tier that goes with it."""
        relevance = round(relevance, 3)
        return replace(self, relevance=relevance, tier=tier_of(relevance))


@dataclass(frozen=True)
class Ranking:
    """How the question was read, and its hits, best first."""

    intent: Intent
    entities: list[str]
    hits: list[Hit]
    warnings: list[str]
