"""Finding where the names in a question are defined."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.index import Symbol
from pi_lsp.search import identifier

_KIND_SURENESS = {
    "heading": 0.0,
    "declaration": 0.4,
    "variable": 0.8,
    "property": 0.7,
    "method": 0.9,
}
_OTHER_SPELLING = 0.5
_OTHER_OWNER = 0.7

_key = lru_cache(maxsize=32_768)(identifier)


class Definition(NamedTuple):
    sureness: float
    """1 for the very name, as a function or type, inside the owner that the question gives."""
    symbol: Symbol


def find_definition(
    name: tuple[str, ...], path: str, symbols: Iterable[Symbol]
) -> Definition | None:
    """The symbol most likely to be `name`, whose last word is its own and the rest its owners."""
    wanted = identifier(name[-1])
    best = None
    for symbol in symbols:
        if _key(symbol.name) == wanted:
            sureness = _KIND_SURENESS.get(symbol.kind, 1.0)
            if symbol.name != name[-1]:
                sureness *= _OTHER_SPELLING
            if len(name) > 1 and not _is_owned(name[-2], symbol, path):
                sureness *= _OTHER_OWNER
            if sureness > (best.sureness if best else 0):
                best = Definition(sureness, symbol)
    return best


def _is_owned(owner: str, symbol: Symbol, path: str) -> bool:
    """Whether `owner` names the symbol's class, or else its module or package."""
    owners = [symbol.container] if symbol.container else path.rpartition(".")[0].split("/")[-2:]
    return any(identifier(found).endswith(identifier(owner)) for found in owners)
