"""Where in a file to jump, and which of its symbols match."""

import re
from typing import NamedTuple

from pi_lsp.errors import Refusal
from pi_lsp.explore.candidates import Candidates
from pi_lsp.explore.query_terms import Term, parts_of
from pi_lsp.index.outline import Symbol
from pi_lsp.text import RelPath, split_lines
from pi_lsp.workspace import Snapshot

SHOWN_SYMBOLS = 5
NAMED_TERM_FACTOR = 0.4
"""A term in the file's own name says little about where in the file to look."""
SYMBOL_PREFERENCE = 2.0
"""A symbol is chosen over a line of text unless the line holds this many times its weight."""

IMPORT_LINE = re.compile(
    r"\s*(?:import\b|from \S+ import\b|export .*\bfrom\b|#\s*include\b|(?:pub(?:\(\w+\))? )?use \S+[;{]"
    r"|using [\w.]+;|package \S+$|(?:require|autoload)\b|(?:local|const|let|var) .*\brequire\b)"
)
_MINOR_KINDS = ("declaration", "variable", "property", "constant")


class Place(NamedTuple):
    line: int
    symbols: list[str]


def lines_of(snapshot: Snapshot, path: RelPath) -> list[str]:
    """No lines, if the file has gone since it was indexed."""
    try:
        return split_lines(snapshot.peek(path).text)
    except Refusal:
        return []


def best_place(found: Candidates, at: int, snapshot: Snapshot) -> Place:
    """A definition that the question names, else the best symbol, else the best line of text."""
    named = found.name_fits[at].matched
    weights = {
        term.text: term.weight * (NAMED_TERM_FACTOR if term.text in named else 1)
        for term in found.query.found
        if not term.parts
    }
    ranked = _matching_symbols(found, at, weights)
    defined = [by_file[at] for by_file in found.definitions.values() if at in by_file]
    symbols = [symbol for _, symbol in sorted(defined, key=lambda found: -found.sureness)]
    symbols += [symbol for _, symbol in ranked]
    names = list(dict.fromkeys(symbol.name for symbol in symbols))[:SHOWN_SYMBOLS]
    best = ranked[0][0] * SYMBOL_PREFERENCE if ranked else 0.0
    if not defined and best < sum(weights.values()):
        score, line = _best_line(found, at, snapshot, weights)
        if score > best or not symbols:
            return Place(line, names)
    return Place(symbols[0].line if symbols else 1, names)


def _matching_symbols(
    found: Candidates, at: int, weights: dict[str, float]
) -> list[tuple[float, Symbol]]:
    """Best first: by the weight that the name holds, how little else it has, and what is near."""
    terms = [t for t, n in zip(found.query.found, found.symbol_counts[:, at], strict=True) if n]
    if not terms:
        return []
    may_match = re.compile("|".join(re.escape(_spelling(term)) for term in terms)).search
    height = found.window_height(at)
    nearby = found.window_shares[at].tolist()
    ranked = []
    for symbol in found.symbols(at):
        if may_match(symbol.name.lower()):
            parts = parts_of(symbol.name)
            held = [weight for term, weight in weights.items() if term in parts]
            if held:
                score = sum(held) * (0.5 + 0.5 * len(held) / len(parts))
                score *= 0.7 + 0.3 * nearby[min((symbol.line - 1) // height, len(nearby) - 1)]
                ranked.append((score * (0.7 if symbol.kind in _MINOR_KINDS else 1), symbol))
    return sorted(ranked, key=lambda scored: -scored[0])


def _best_line(
    found: Candidates, at: int, snapshot: Snapshot, weights: dict[str, float]
) -> tuple[float, int]:
    """Of the best window. Imports count for half, and the first window wins no tie."""
    shares = found.window_shares[at].tolist()
    window = max(range(len(shares)), key=lambda window: (shares[window], window > 0))
    if not shares[window]:
        return 0.0, 1
    present = zip(found.query.found, found.windows[:, at, window], strict=True)
    spellings = [(_spelling(t), weights.get(t.text, 0.0)) for t, there in present if there]
    numbers = found.view.window_lines(int(found.docs[at]), window)
    lines = lines_of(snapshot, found.paths[at])[numbers.start - 1 : numbers.stop - 1]
    best = 0.0, numbers.start
    for number, line in enumerate(lines, numbers.start):
        lowered = line.lower()
        score = sum([weight for spelling, weight in spellings if spelling in lowered])
        if score > best[0] and (score := score / (2 if IMPORT_LINE.match(line) else 1)) > best[0]:
            best = score, number
    return best


def _spelling(term: Term) -> str:
    """What every form of the term starts with: the stemmer makes "queri" of "query"."""
    return term.text[:-1] if len(term.text) > 3 and term.text[-1] in "ie" else term.text
