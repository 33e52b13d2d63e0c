"""What a search returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from pi_lsp.index import Symbol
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

    @staticmethod
    def of(path: RelPath, line: int, relevance: float, symbols: list[str], why: list[str]) -> "Hit":
        """A hit with the tier that goes with its relevance."""
        relevance = round(relevance, 3)
        return Hit(path, line, relevance, tier_of(relevance), symbols, why)

    def with_relevance(self, relevance: float) -> "Hit":
        return Hit.of(self.path, self.line, relevance, self.symbols, self.why)


@dataclass(frozen=True)
class Place:
    """A definition, or a short window of lines where there is none, and the line to jump to."""

    path: RelPath
    line: int
    first: int
    last: int
    symbol: str | None
    """Qualified, as `Oven.preheat` is."""
    kind: str | None
    signature: str | None
    code: str | None = None
    relevance: float | None = None
    tier: Tier | None = None

    @staticmethod
    def of(path: RelPath, symbol: Symbol) -> "Place":
        """A definition with its comment and decorators, and the line of its name."""
        span = symbol.first_line, symbol.end_line
        return Place(path, symbol.line, *span, symbol.qualified, symbol.kind, symbol.signature)

    @property
    def label(self) -> str:
        """What a list shows: the line, if that is all the code, and otherwise the signature."""
        line = self.code if self.code and "\n" not in self.code else None
        return (line or self.signature or self.symbol or "").strip()

    def with_relevance(self, relevance: float) -> "Place":
        relevance = round(relevance, 3)
        return replace(self, relevance=relevance, tier=tier_of(relevance))


@dataclass(frozen=True)
class Ranking:
    """How the question was read, and its files and places, best first."""

    intent: Intent
    entities: list[str]
    hits: list[Hit]
    warnings: list[str]
    places: list[Place] = field(default_factory=list)
    terms: Mapping[str, float] = field(default_factory=dict)
    """The question's weightiest terms, by which an excerpt chooses its lines."""
    lists_uses: bool = False
    """Whether each place is one use of a name, so that its line is all there is to show."""

    def unsure(self) -> "Ranking":
        """With nothing "high", as suits a partial index, which may lack the best file."""
        ceiling = _TIER_FLOORS["high"] - 0.01
        return replace(
            self,
            hits=[hit.with_relevance(min(hit.relevance, ceiling)) for hit in self.hits],
            places=[it.with_relevance(min(it.relevance or 0, ceiling)) for it in self.places],
        )
