"""Which lines a model is shown, and whether what it quotes really stands there or in a rule."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from pi_lsp import index
from pi_lsp.rules.records import Rule
from pi_lsp.text import File

_LONGEST_DEFINITION = 300
_CONTEXT_LINES = 5
_FUNCTIONS = ("function", "method")
_SHORTEST_CODE = 3
_MARKER = r"(?:[-*+>]|\d{1,9}[.)]|#{1,6})[ \t]"
_BETWEEN_SENTENCES = re.compile(
    rf"(?<=[.!?])[*_)\"']*+\s++|(?<=[。！？])|(?:\r\n?+|\n)[ \t]*+(?=[\r\n|`]|{_MARKER})"
)
_HEADING = re.compile(r"\s*+#{1,6}[ \t]([^\r\n]*+)")
_NUMBERING = re.compile(r"^ *+\d++\| ?", re.MULTILINE)


def lines_around(file: File, outline: index.Outline, changed: Iterable[int]) -> set[int]:
    """The lines of each changed definition, and the line that names each one around it."""
    functions = [symbol for symbol in outline.symbols if symbol.kind in _FUNCTIONS]
    in_functions = {line for function in functions for line in _lines_of(function)}
    shown: set[int] = set()
    for line in (line for line in changed if file.lines.text(line).strip()):
        holders = [symbol for symbol in outline.around(line) if symbol.kind != "heading"]
        shown.update(holder.line for holder in holders)
        # A class is sent whole only if it has no methods.
        whole = (
            it for it in holders if it.kind in _FUNCTIONS or in_functions.isdisjoint(_lines_of(it))
        )
        if 0 < len(lines := next(map(_lines_of, whole), range(0))) <= _LONGEST_DEFINITION:
            shown.update(lines)
        else:
            near = range(max(1, line - _CONTEXT_LINES), line + _CONTEXT_LINES + 1)
            shown.update(near if line in in_functions else set(near) - in_functions)
    return shown


def _lines_of(symbol: index.Symbol) -> range:
    return range(symbol.first_line, symbol.end_line + 1)


def numbered(line: int, text: str) -> str:
    """A line as the model sees it."""
    return f"{line}| {text}"


def find_sentence(rule: Rule, quote: str) -> str | None:
    """The rule's sentence that `quote` opens with, or gives at least half of.

    Letter case, punctuation and Markdown's emphasis are forgiven. A changed word is not.
    """
    wanted = _words(quote)
    if not wanted.strip() or wanted not in _words(rule.text):
        return None
    for sentence in _sentences(rule):
        words = _words(sentence)
        if wanted.startswith(words) or (wanted in words and 2 * len(wanted) >= len(words)):
            return sentence
    return None


def find_code(lines: Sequence[str], quote: str, near: int) -> tuple[int, int] | None:
    """The first and last of the `lines` nearest to `near` that hold `quote`, spacing apart."""
    wanted = "".join(_NUMBERING.sub("", quote).split())
    if len(wanted) < _SHORTEST_CODE:
        return None
    packed = ["".join(line.split()) for line in lines]
    ends, text = list(accumulate(map(len, packed))), "".join(packed)
    places = (
        (bisect_right(ends, match.start()), bisect_right(ends, match.end() - 1))
        for match in re.finditer(re.escape(wanted), text)
    )
    return min(places, key=lambda place: abs(place[0] - near), default=None)


def _sentences(rule: Rule) -> Iterator[str]:
    for piece in _BETWEEN_SENTENCES.split(rule.content.text[rule.body_start :]):
        if heading := _HEADING.match(piece):
            if len(heading[1].split()) > 2:  # shorter ones are titles
                yield heading[1].strip()
            piece = piece[heading.end() :]
        if re.search(r"[^\W\d_]", piece):
            yield re.sub(rf"^{_MARKER}", "", piece.strip()).strip()


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "
