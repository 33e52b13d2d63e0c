"""From an error message to the format string that made it.

Code is cut at its quotes and placeholders, with no regard to its language. A piece that stands
word for word in the message was very likely printed.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.query.reports import ERROR, MOST_MESSAGES
from pi_lsp.explore.ranking.sources import Sources
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index import View
from pi_lsp.search import Array, best_of, terms

READS = 120
"""How many passages are read for a line that is plainly a program's output."""
REPORT_READS = 16
"""For such a line in a bug report, which has several, and whose fix is often elsewhere."""
DOUBTFUL_READS = 6

_MOST_TERMS = 48
_HOLDERS_PER_READ = 250
"""The commoner words of a doubtful message are not worth their time."""
_CHANCE = 4
_REACH = 5
"""How many lines apart the pieces of one message may be."""
_LINE_CHARS = 1_000
_WORD = re.compile(r"[^\W\d]{2,}")
_OPENS_CLAUSE = re.compile(r"(?:^|[:\]] |[A-Z]{4} |\(['\"]?)$")
_BETWEEN_PIECES = re.compile(
    r"[\"`']|\\[nrt\"'\\]?|[#$]?\{[^{}]*\}|%(?:\(\w+\)|\d\$)?[-+#0-9.*]*(?:l{1,2}|z)?[a-zA-Z]"
    r"|\$\w+|(?<=\w[.;]) "
)


class Echo(NamedTuple):
    """A passage that holds pieces of a message."""

    doc: int
    line: int
    """Of the longest piece."""
    words: float
    """How many words of the message the pieces have. They count for more if they open a clause,
    and for less in a quoted value.
    """


def find_echoes(sources: Sources, parsed: ParsedQuery) -> list[Echo]:
    """The longest in each passage that was read."""
    passages = sources.view.passages
    echoes: dict[int, Echo] = {}
    for_errors = READS if parsed.is_output else REPORT_READS
    for message in parsed.messages:
        count = for_errors if ERROR.search(message) else DOUBTFUL_READS
        likeliest = _likeliest(sources.view, message, count)
        spans = passages.records(likeliest)[["first", "last"]].tolist()
        docs = passages.docs(likeliest).tolist()
        for passage, doc, (first, last) in zip(likeliest.tolist(), docs, spans, strict=True):
            echo = _echo(message, doc, first, sources.lines(doc, first, last))
            if echo and (passage not in echoes or echo.words > echoes[passage].words):
                echoes[passage] = echo
    return list(echoes.values())


def _likeliest(view: View, message: str, count: int) -> Array:
    """The passages least likely to have so many of the message's words by chance.

    The program's own code comes first, since tests and documents quote its messages.
    """
    passages, said = view.passages, list(dict.fromkeys(terms(message)))[:_MOST_TERMS]
    matches = passages.matches("body", said, most=_HOLDERS_PER_READ * count)
    holders = np.bincount(matches.rows)[matches.rows]
    sizes = np.sqrt(np.maximum(matches.lengths / passages.mean_length, 1))
    surprises = np.log1p(passages.count / (holders * sizes * _CHANCE))
    # A bit for each term that a passage has, to tell which of them follow one another.
    (matching, own), bits = np.unique(matches.passages, return_inverse=True), 1 << matches.rows
    held = np.bincount(own, bits).astype(np.int64)
    in_pairs = held[own] & held[own] >> 1
    in_threes = in_pairs & in_pairs >> 1
    runs = (
        0.2
        + 0.4 * ((in_pairs | in_pairs << 1) & bits > 0)
        + 0.6 * ((in_threes | in_threes << 1 | in_threes << 2) & bits > 0)
    )
    scores = np.bincount(own, surprises * runs).round(6)
    best = best_of(scores, np.flatnonzero(scores), 8 * count, ties=True)
    pool = passages.in_order(matching[best])
    is_code = [role_of(view.paths[doc]) is Role.CODE for doc in passages.docs(pool).tolist()]
    favoured = scores[matching.searchsorted(pool)] * np.where(is_code, 1.0, 0.5)
    return np.asarray(pool[np.argsort(-favoured, kind="stable")[:count]])


def _echo(message: str, doc: int, first: int, lines: list[str]) -> Echo | None:
    """A piece of one word counts only close to the longest piece, which must have several."""
    text = "\n".join(lines)
    pairs = [pair for pair in _pairs(message) if pair in text]
    likely = {at for pair in pairs for at, line in enumerate(lines) if pair in line}
    near = {at for line in likely for at in range(max(line - _REACH, 0), line + _REACH + 1)}
    pieces = [
        (first + at, span)
        for at in sorted(near.intersection(range(len(lines))))
        for span in _printed_pieces(message, lines[at])
    ]
    if not pieces:
        return None
    line, longest = max(pieces, key=lambda piece: len(piece[1]))
    if " " not in message[longest.start : longest.stop]:
        return None
    covered = {at for number, span in pieces if abs(number - line) <= _REACH for at in span}
    words = sum(covered.issuperset(range(*word.span())) for word in _WORD.finditer(message))
    before = message[: min(covered)]
    if _OPENS_CLAUSE.search(before):
        return Echo(doc, line, words * 1.4)
    return Echo(doc, line, words * (0.7 if before.endswith(("'", '"')) else 1))


@lru_cache(maxsize=MOST_MESSAGES)
def _pairs(message: str) -> set[str]:
    """Each two neighbouring words. Looking for these is far quicker than cutting every line."""
    return set(re.findall(r"\b(?=(\w+\W{0,2} \W{0,2}\w+))", message))


def _printed_pieces(message: str, line: str) -> Iterator[range]:
    if message in line:
        yield range(len(message))
    for piece in _BETWEEN_PIECES.split(line[:_LINE_CHARS]):
        text = piece.strip()
        is_spaced = " " in text or len(piece) - len(text) in (1, 2)
        if is_spaced and len(text) > 2 and (start := message.find(text)) >= 0:
            end = start + len(text)
            if not _is_inside_word(message, start) and not _is_inside_word(message, end):
                yield _widened(range(start, end), message, line.replace("\\", ""))


def _widened(span: range, message: str, line: str) -> range:
    """As far as the line and the message agree, since a string may quote a word of its own."""
    before, _, after = line.partition(message[span.start : span.stop])
    left = _shared_start(before[::-1], message[: span.start][::-1]).rstrip("\"'`( ")
    right = _shared_start(after, message[span.stop :]).rstrip()
    return range(span.start - len(left), span.stop + len(right))


def _shared_start(one: str, other: str) -> str:
    pairs = enumerate(zip(one, other, strict=False))
    return one[: next((at for at, (mine, theirs) in pairs if mine != theirs), len(other))]


def _is_inside_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and text[at - 1 : at + 1].isalpha()
