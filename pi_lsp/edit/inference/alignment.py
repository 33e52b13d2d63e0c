"""The ways to lay one segment of a lazy snippet over a file, each with a score.

Scores are roughly log-likelihoods: unchanged lines at a segment's ends speak for a way, and lines
that it would drop, or brackets and indentation that it would upset, speak against it.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import accumulate, groupby, pairwise
from math import log1p
from typing import NamedTuple

from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.source import ParsedCode, resemblance

# Fitted on four of the benchmark's repositories.
ANCHOR = 3.0
"""For each of the first few unchanged lines at an end of a segment."""
WEAK_ANCHOR = 1.5
"""For one such as `}` or `end`, which new code has as often as old."""
CONTEXT_LINES = 3
FURTHER_ANCHOR = 0.1
"""For each line beyond those few. New code often repeats a whole block from elsewhere."""
DROP = 2.0
"""Times the logarithm of the lines that are dropped with nothing like them in their place."""
LOPSIDED = 1.5
"""For each line of context that one end has more than the other."""
REWRITE = 4.0
"""Times the resemblance of the new lines to those that they replace."""
KEPT = 1.0
"""Times the logarithm of the unchanged lines between its changes."""
UPSET = 6.0
"""For unbalanced brackets, and for ends at other depths than the file's."""

_MOST_DROPPED = 200
_MOST_ANCHORS = 40
_MOST_PAIRS = 1_000
_LONGEST_RUN = 12
_MOST_FITS = 24

_WEAK_LINE = re.compile(r"\W*+(?:end|else|do|try|finally|fi|done|break|\w)?\W*+")
_NOT_CODE = re.compile(r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\]){1,2}'|//.*|^\s*(?:/?\*|#\s|--).*""")


@dataclass(frozen=True)
class SnippetPart:
    """The rows of a snippet between two placeholders, without the blank ones."""

    rows: list[int]
    at_start: bool = False
    """It is known to begin where the stretch of the file does."""
    at_end: bool = False


class Alignment(NamedTuple):
    """A segment laid over the stretch's lines from `first` up to `stop`."""

    score: float
    first: int
    stop: int
    head: int = 0
    """How many unchanged lines it begins with."""
    tail: int = 0


def segments_of(snippet: SnippetSource, rows: range) -> list[SnippetPart]:
    runs = groupby(snippet.filled(rows), key=snippet.gaps.__contains__)
    return [SnippetPart(list(run)) for is_gap, run in runs if not is_gap]


def is_weak(key: str) -> bool:
    return _WEAK_LINE.fullmatch(key) is not None


def brackets(lines: Sequence[str]) -> int:
    """How many more they open than they close."""
    code = "".join(_NOT_CODE.sub("", line) for line in lines)
    return sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))


class Stretch:
    """Some rows of a file without the blank ones, numbered from 0, to lay a snippet over."""

    def __init__(self, snippet: SnippetSource, file: ParsedCode, rows: range) -> None:
        self._snippet, self._file = snippet, file
        self.rows = file.filled(rows)
        self.keys = [file.keys[row] for row in self.rows]
        self.places: dict[str, list[int]] = defaultdict(list)
        """Where each line of the snippet stands, if it does."""
        for n, key in enumerate(self.keys):
            if key in snippet.key_set:
                self.places[key].append(n)

    def line(self, n: int) -> str:
        return self._file.lines[self.rows[n]]

    def depth(self, n: int) -> int:
        return self._file.depth(self.rows[n])

    def run(self, rows: Sequence[int], at: int, step: int) -> int:
        """How many of the snippet's rows agree with the lines from `at` on, and nest alike."""
        for n, row in enumerate(rows):
            here = at + n * step
            if not 0 <= here < len(self.keys) or self.keys[here] != self._snippet.keys[row]:
                return n
            if n and not self._rises_alike(rows[n - 1], row, here - step, here, exactly=False):
                return n
        return len(rows)

    def fits(self, segment: SnippetPart) -> list[Alignment]:
        """The likeliest. None if the file lacks its first or its last line."""
        rough = nlargest(_MOST_FITS, self._rough_fits(segment))
        return [fit._replace(score=fit.score + self._inner_score(segment, fit)) for fit in rough]

    def changed(self, segment: SnippetPart, fit: Alignment) -> tuple[list[str], list[str]]:
        """The lines that it would drop, and those that it would add."""
        old = range(fit.first + fit.head, fit.stop - fit.tail)
        new = segment.rows[fit.head : len(segment.rows) - fit.tail]
        old_keys, new_keys = {self.keys[n] for n in old}, {self._snippet.keys[row] for row in new}
        return (
            [self.line(n) for n in old if self.keys[n] not in new_keys],
            [self._snippet.lines[row] for row in new if self._snippet.keys[row] not in old_keys],
        )

    def _rough_fits(self, segment: SnippetPart) -> Iterator[Alignment]:
        """Scored by their ends, and by the fewest lines that they can drop."""
        rows, count = segment.rows, len(segment.rows)
        keys = [self._snippet.keys[row] for row in rows]
        firsts = [0] if segment.at_start else self.places.get(keys[0], [])
        lasts = [len(self.keys) - 1] if segment.at_end else self.places.get(keys[-1], [])
        heads = {first: self.run(rows[:_LONGEST_RUN], first, 1) for first in firsts}
        tails = {last: self.run(rows[::-1][:_LONGEST_RUN], last, -1) for last in lasts}
        gains = _gains(keys), _gains(keys[::-1])
        reach = len(self.keys) if segment.at_start or segment.at_end else count + _MOST_DROPPED
        for first, last in _pairs(heads, tails, reach):
            length = last - first + 1
            if (length == 1) != (count == 1):
                continue
            if not self._rises_alike(rows[0], rows[-1], first, last, exactly=False):
                continue
            room = min(count, length)
            splits = {
                (head := min(heads[first], most), min(tails[last], room - head))
                for most in (max(room - 1, 1), max(room - tails[last], 1), max(room // 2, 1))
            }
            score, head, tail = max((_ends(gains, *split), *split) for split in splits)
            score -= DROP * log1p(max(0, length - count))
            yield Alignment(score, first, last + 1, head, tail)

    def _inner_score(self, segment: SnippetPart, fit: Alignment) -> float:
        rows, length = segment.rows, fit.stop - fit.first
        dropped, added = self.changed(segment, fit)
        likeness = resemblance(dropped, added)
        lost = max(0, length - len(rows), len(dropped) * (1 - likeness))
        score = REWRITE * likeness - DROP * (log1p(lost) - log1p(max(0, length - len(rows))))
        old = [self.line(n) for n in range(fit.first + fit.head, fit.stop - fit.tail)]
        score += KEPT * log1p(len(old) - len(dropped))
        new = [self._snippet.lines[row] for row in rows[fit.head : len(rows) - fit.tail]]
        if brackets(old) != brackets(new):
            score -= UPSET
        if not self._rises_alike(rows[0], rows[-1], fit.first, fit.stop - 1, exactly=True):
            score -= UPSET
        return score

    def _rises_alike(self, row: int, to_row: int, n: int, to_n: int, exactly: bool) -> bool:
        """Whether the depth changes between two rows of the snippet as between two lines here."""
        written = self._snippet.depth(to_row) - self._snippet.depth(row)
        actual = self.depth(to_n) - self.depth(n)
        if exactly and self._scale:
            return written * self._scale == actual
        return (written > 0, written < 0) == (actual > 0, actual < 0)

    @cached_property
    def _scale(self) -> float | None:
        """The file's columns for one of the snippet's, from lines that are neighbours in both."""
        snippet = self._snippet
        votes: Counter[float] = Counter()
        for above, below in pairwise(snippet.filled(range(len(snippet.lines)))):
            written = snippet.depth(below) - snippet.depth(above)
            for n in self.places.get(snippet.keys[above], [])[:3] if written else ():
                if self.keys[n + 1 : n + 2] == [snippet.keys[below]]:
                    votes[(self.depth(n + 1) - self.depth(n)) / written] += 1
        return max((scale for scale in votes if scale > 0), key=votes.__getitem__, default=None)


def _pairs(heads: dict[int, int], tails: dict[int, int], reach: int) -> Iterator[tuple[int, int]]:
    """Each likely first line with the likely last ones in its reach. The values are their runs."""
    if len(heads) > len(tails):
        heads, tails = ({-n: run for n, run in ends.items()} for ends in (tails, heads))
        yield from ((-first, -last) for last, first in _pairs(heads, tails, reach))
        return
    lasts = sorted(tails)
    firsts = nlargest(_MOST_ANCHORS, heads, key=heads.__getitem__)
    for first in firsts:
        near = lasts[bisect_left(lasts, first) : bisect_left(lasts, first + reach)]
        likely = nlargest(_MOST_PAIRS // len(firsts), near, key=tails.__getitem__)
        yield from ((first, last) for last in likely)


def _gains(keys: Sequence[str]) -> list[float]:
    """What the first so many lines are worth as anchors."""
    near = [WEAK_ANCHOR if is_weak(key) else ANCHOR for key in keys[:CONTEXT_LINES]]
    return [0, *accumulate([*near, *[FURTHER_ANCHOR] * (len(keys) - len(near))])]


def _ends(gains: tuple[list[float], list[float]], head: int, tail: int) -> float:
    lopsided = abs(min(head, CONTEXT_LINES) - min(tail, CONTEXT_LINES))
    return gains[0][head] + gains[1][tail] - LOPSIDED * lopsided
