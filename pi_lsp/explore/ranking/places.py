"""Where in a file to jump, which of its symbols match, and why it ranks."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import compress
from typing import NamedTuple

from pi_lsp.errors import Refusal
from pi_lsp.explore.hits import Place
from pi_lsp.explore.query.terms import parts_of
from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.explore.roles import Role
from pi_lsp.index import Symbol, View
from pi_lsp.search import Array, words
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

SHOWN_SYMBOLS = 5
WINDOW_REACH = 3
"""How many lines a place has on each side of a line that is in no definition."""
PATH_TERM_FACTOR = 0.3
"""A term in the file's own path says little about where in the file to look."""
SYMBOL_PREFERENCE = 2.0
"""A symbol is chosen over a line of text unless the line holds this many times its weight."""

IMPORT_LINE = re.compile(
    r"\s*(?:import\b|from \S+ import\b|export .* from ['\"]|#\s*include\b|autoload\b"
    r"|require\w*[ (]+['\"]"
    r"|(?:pub(?:\(\w+\))? )?use \S+[;{,]|using [\w.]+;|package \S+$"
    r"|(?:local|const|let|var) [^=]*= *require\b)"
)
_LINE_CHARS = 1_000
_MINOR_KINDS = ("declaration", "variable", "property", "constant")
_SHOWN_WORDS = 5


class _Jump(NamedTuple):
    line: int
    symbols: list[str]


def text_of(snapshot: Snapshot, path: RelPath) -> str:
    """With every line ending as LF. Empty if the file has gone since it was indexed."""
    try:
        text = snapshot.peek(path).text
    except Refusal:
        return ""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def place_at(view: View, snapshot: Snapshot, path: RelPath, line: int) -> Place:
    """The innermost definition around a line of an indexed file, else a short window."""
    doc = view.doc(path)
    assert doc is not None
    around = [
        symbol for symbol in view.outline(doc).symbols if symbol.line <= line <= symbol.end_line
    ]
    if not around:
        last = max(line, min(line + WINDOW_REACH, int(view.line_counts[doc])))
        return Place(path, line, max(1, line - WINDOW_REACH), last, None, None, None)
    symbol = around[-1]
    name = ".".join(filter(None, [symbol.container, symbol.name]))
    signature = "".join(
        text_of(snapshot, path).split("\n", symbol.line)[symbol.line - 1 : symbol.line]
    )
    return Place(
        path, line, symbol.line, symbol.end_line, name, symbol.kind, signature.strip()[:200]
    )


def best_place(found: Candidates, at: int, snapshot: Snapshot) -> _Jump:
    """A definition that the question names, else the best symbol, else the best line of text.

    The file is read only if the index shows a window with enough to beat the best symbol.
    """
    in_path = found.name_fits[at].matched | found.folder_matches[at]
    weights = [
        term.weight
        * (PATH_TERM_FACTOR if term.text in in_path else 1)
        * (not term.parts or term.is_guess)
        for term in found.query.found
    ]
    windows = (weights @ found.windows[:, at]).round(6).tolist()
    defined = sorted(
        (by_file[at] for by_file in found.definitions.values() if at in by_file),
        key=lambda definition: -definition.sureness,
    )
    ranked = _matching_symbols(found, at, weights, windows)
    symbols = [symbol for _, symbol in (*defined, *ranked)]
    names = list(dict.fromkeys(symbol.name for symbol in symbols))[:SHOWN_SYMBOLS]
    to_beat = ranked[0][0] * SYMBOL_PREFERENCE if ranked else 0.0
    if not defined and max(windows) > to_beat:
        # In code the first window is mostly imports, so it wins no tie.
        skip_first = not found.is_prose[at] and max(windows) in windows[1:]
        window = windows.index(max(windows), skip_first)
        score, line = _best_line(found, at, window, weights, snapshot)
        if score > to_beat or not symbols:
            return _Jump(line, names)
    return _Jump(symbols[0].line if symbols else 1, names)


def _matching_symbols(
    found: Candidates, at: int, weights: list[float], windows: list[float]
) -> list[tuple[float, Symbol]]:
    """The best few: by the weight that a name holds, how little else it has, and what is near."""
    counts = found.symbol_counts[:, at].tolist()
    if not any(counts):
        return []
    symbols = found.symbols(at)
    names = _folded("\n".join([symbol.name for symbol in symbols]))
    held: defaultdict[int, float] = defaultdict(float)
    letters: defaultdict[int, int] = defaultdict(int)
    for term, weight, count in zip(found.query.found, weights, counts, strict=True):
        if weight and count:
            spelling = _spelling(term.text)
            for n in [n for n, name in enumerate(names) if spelling in name]:
                if len(spelling) > 3 or term.text in parts_of(symbols[n].name):
                    held[n] += weight
                    letters[n] += len(spelling) + 2
    height, last, most = found.window_height(at), len(windows) - 1, max(windows) or 1
    ranked = []
    for n in sorted(held, key=held.__getitem__, reverse=True)[: 4 * SHOWN_SYMBOLS]:
        symbol = symbols[n]
        score = held[n] * (0.7 + 0.3 * min(1, letters[n] / len(symbol.name)))
        score *= 0.8 + 0.2 * windows[min((symbol.line - 1) // height, last)] / most
        ranked.append((score * (0.7 if symbol.kind in _MINOR_KINDS else 1), symbol))
    return sorted(ranked, key=lambda scored: (-scored[0], scored[1].line))


def _best_line(
    found: Candidates, at: int, window: int, weights: list[float], snapshot: Snapshot
) -> tuple[float, int]:
    """The line of a window that holds the most weight. An import counts for half."""
    numbers = found.view.window_lines(int(found.docs[at]), window)
    first, last = numbers.start, numbers.stop - 1
    text = text_of(snapshot, found.paths[at])
    lines = _folded("\n".join(text.split("\n", last)[first - 1 : last]))
    scores: defaultdict[int, float] = defaultdict(float)
    present = found.windows[:, at, window].tolist()
    for term, weight, is_there in zip(found.query.found, weights, present, strict=True):
        if is_there:
            spelling = _spelling(term.text)
            for n in [n for n, line in enumerate(lines) if spelling in line]:
                scores[n] += weight / 2 if IMPORT_LINE.match(lines[n][:_LINE_CHARS]) else weight
    best = min(scores, key=lambda n: (-scores[n], n), default=0)
    return scores[best], first + best


def _folded(text: str) -> list[str]:
    """Its lines, without the letter case and accents that terms lack."""
    return [
        line if line.isascii() else " ".join(words(line[:_LINE_CHARS])).casefold()
        for line in text.lower().split("\n")
    ]


def _spelling(term: str) -> str:
    """What every form of a term starts with: the stemmer makes "queri" of "query"."""
    return term[:-1] if len(term) > 3 and term[-1] in "ie" else term


def reasons_for(found: Candidates, at: int) -> list[str]:
    """The strongest first. A word is credited once, to the best place that has it."""
    reasons, said = [], set()
    for name, definitions in found.definitions.items():
        if at in definitions and name[-1] not in said:
            symbol = definitions[at].symbol
            verb = "declares" if symbol.kind == "declaration" else "defines"
            reasons.append(f"{verb} {symbol.name}")
            said.add(name[-1])
    role = found.roles[at]
    places: dict[str, Collection[str]] = {
        "name matches": found.name_fits[at].matched,
        "folder matches": found.folder_matches[at],
        "headings match" if role is Role.DOCS else "symbols match": _held(
            found, found.symbol_counts, at
        ),
        "text has": _held(found, found.body_counts, at),
    }
    for label, held in places.items():
        if held and (words := [word for word in _words_in(found, held) if word not in said]):
            reasons.append(f"{label} {', '.join(words[:_SHOWN_WORDS])}")
            said.update(words)
    if role is not Role.CODE:
        reasons.append(f"{role.value} file")
    return reasons or ["matches weakly"]


def _held(found: Candidates, counts: Array, at: int) -> set[str]:
    return {term.text for term in compress(found.query.found, counts[:, at].tolist())}


def _words_in(found: Candidates, held: Collection[str]) -> list[str]:
    """Of an identifier that is there only in part, the parts."""
    joined = [term for term in found.query.all if term.parts and term.text in held]
    whole = {word for term in joined for word in term.word.split()}
    words = (
        term.word if term.word in whole else term.spelling
        for term in found.query.simple
        if term.word in whole or term.text in held
    )
    return list(dict.fromkeys(words))
