"""The ways to lay one segment of a lazy snippet over a file, and the evidence for each.

An alignment's score is a log-likelihood: the sum of its `Evidence`, each kind times its weight.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import groupby, pairwise
from math import log1p
from operator import mul
from typing import NamedTuple

from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.source import ParsedCode, overlap, resemblance, words_in
from pi_lsp.edit.normalise import defined_name, open_brackets


class Evidence(NamedTuple):
    """What speaks for or against an alignment. Counts of changed lines are logarithms."""

    anchors: float = 0
    """Unchanged lines among the first three and the last three."""
    weak_anchors: float = 0
    """Those such as `}` or `end`, which new code has as often as old."""
    lopsided: float = 0
    """How many more anchors one end has than the other."""
    appends: float = 0
    """It adds to the file's end, and so needs no anchor below."""
    at_edge: float = 0
    """The file begins or ends there, and no placeholder says otherwise."""
    other_blanks: float = 0
    """Blank lines between the anchors that are not the file's."""
    other_slope: float = 0
    """Its ends differ in depth by another amount than the file's lines do."""
    other_depth: float = 0
    """It stands at another depth than in the file."""
    deeper: float = 0
    """It is deeper, which no dedenting explains."""
    misplaced_gap: float = 0
    """The placeholder below it is not indented as the lines that it would stand for."""
    unbalanced: float = 0
    """It opens or closes other brackets than the lines that it replaces."""
    unchanged: float = 0
    only_deletes: float = 0
    drops: float = 0
    lost: float = 0
    """Lines that it drops, less what they have in common with its new ones."""
    likeness: float = 0
    """The square of the resemblance between its new lines and those that it drops."""
    doubled: float = 0
    """New lines that would stand twice, close together."""
    drops_definition: float = 0
    doubled_definition: float = 0


WEIGHTS = Evidence(
    anchors=1.8,
    weak_anchors=0.7,
    lopsided=-1.0,
    appends=4.0,
    at_edge=3.0,
    other_blanks=-1.5,
    other_slope=-3.7,
    other_depth=-3.9,
    deeper=-2.7,
    misplaced_gap=-2.2,
    unbalanced=-3.6,
    unchanged=1.2,
    only_deletes=4.4,
    drops=-1.6,
    lost=-1.2,
    likeness=4.1,
    doubled=-1.4,
    drops_definition=-1.3,
    doubled_definition=-3.3,
)
"""As `benchmarks.alignment` fits them."""

_CONTEXT_LINES = 3
_NEARBY = 30
_MOST_DROPPED = 200
_MOST_ANCHORS = 40
_MOST_PAIRS = 1_000
_MOST_COMPARED = 60
_LONGEST_RUN = 12
_MOST_ALIGNMENTS = 24

_WEAK_LINE = re.compile(r"\W*+(?:end|else|do|try|finally|fi|done|break|\w)?\W*+")
_NOT_CODE = re.compile(r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\]){1,2}'|//.*|^\s*(?:/?\*|#\s|--).*""")


@dataclass(frozen=True)
class Segment:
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


def segments_of(snippet: SnippetSource, rows: range) -> list[Segment]:
    runs = groupby(snippet.filled(rows), key=snippet.gaps.__contains__)
    return [Segment(list(run)) for is_gap, run in runs if not is_gap]


def is_weak(key: str) -> bool:
    return _WEAK_LINE.fullmatch(key) is not None


def brackets(lines: Sequence[str]) -> int:
    """How many more they open than they close, outside strings and comments."""
    return open_brackets("".join(_NOT_CODE.sub("", line) for line in lines))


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

    def alignments(self, segment: Segment) -> list[Alignment]:
        """The likeliest. None if the file lacks its first or its last line."""
        rough = nlargest(_MOST_ALIGNMENTS, self._by_ends(segment))
        if len(rough) == 1:
            return rough
        return [it._replace(score=_score(self.evidence(segment, it))) for it in rough]

    def changed(self, segment: Segment, fit: Alignment) -> tuple[list[int], list[int]]:
        """The file's rows that it would drop, and the snippet's that it would add."""
        old = self.rows[fit.first + fit.head : fit.stop - fit.tail]
        new = segment.rows[fit.head : len(segment.rows) - fit.tail]
        old_keys, new_keys = self._file.keys, self._snippet.keys
        shared = {old_keys[row] for row in old} & {new_keys[row] for row in new}
        return (
            [row for row in old if old_keys[row] not in shared],
            [row for row in new if new_keys[row] not in shared],
        )

    def evidence(self, segment: Segment, fit: Alignment) -> Evidence:
        weak = [is_weak(self._snippet.keys[row]) for row in segment.rows]
        kinds = self._of_layout(segment, fit), self._of_change(segment, fit)
        return Evidence(*map(sum, zip(_of_ends(weak, fit.head, fit.tail), *kinds, strict=True)))

    def _by_ends(self, segment: Segment) -> Iterator[Alignment]:
        """Scored roughly: by their anchors, and by the fewest lines that they can drop."""
        rows, count = segment.rows, len(segment.rows)
        keys = [self._snippet.keys[row] for row in rows]
        weak = list(map(is_weak, keys))
        firsts = [0] if segment.at_start else self.places.get(keys[0], [])
        lasts = [len(self.keys) - 1] if segment.at_end else self.places.get(keys[-1], [])
        heads = {first: self.run(rows[:_LONGEST_RUN], first, 1) for first in firsts}
        tails = {last: self.run(rows[::-1][:_LONGEST_RUN], last, -1) for last in lasts}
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
            score, head, tail = max((_score(_of_ends(weak, *it)), *it) for it in splits)
            score += WEIGHTS.lost * log1p(max(0, length - count))
            score += WEIGHTS.other_slope * (not self._rises_alike(rows[0], rows[-1], first, last))
            score += WEIGHTS.other_depth * (0 not in self._shifts(rows[0], first))
            yield Alignment(score, first, last + 1, head, tail)
        if rows[-1] == self._snippet.rows[-1] and len(self.rows) == len(self._file.rows):
            for first, head in heads.items():
                if first + head == len(self.keys) and head < count and not segment.at_end:
                    yield Alignment(_score(_of_ends(weak, head, 0)), first, first + head, head)

    def _of_layout(self, segment: Segment, fit: Alignment) -> Evidence:
        snippet, rows, last = self._snippet, segment.rows, fit.stop - 1
        steps = [(n, fit.first + n) for n in range(min(fit.head, _CONTEXT_LINES) - 1)]
        steps += [(-1 - n, last - n) for n in range(1, min(fit.tail, _CONTEXT_LINES))]
        shifts = self._shifts(rows[0], fit.first)
        gap = next((row for row in snippet.rows if row > rows[-1]), 0)
        is_last = fit.stop == len(self.keys)
        has_gap = gap and snippet.depth(gap) and not is_last
        return Evidence(
            at_edge=(rows[0] == snippet.rows[0] and not fit.first) + (is_last and not gap),
            other_blanks=sum(
                (rows[i + 1] - rows[i] > 1) != (self.rows[n + 1] - self.rows[n] > 1)
                for i, n in steps
            ),
            other_slope=bool(fit.tail)
            and not self._rises_alike(rows[0], rows[-1], fit.first, last),
            other_depth=0 not in shifts,
            deeper=max(shifts) < 0,
            misplaced_gap=has_gap and not self._rises_alike(rows[-1], gap, last, fit.stop, False),
        )

    def _of_change(self, segment: Segment, fit: Alignment) -> Evidence:
        snippet, file = self._snippet, self._file
        old = [self.line(n) for n in range(fit.first + fit.head, fit.stop - fit.tail)]
        new = [snippet.lines[row] for row in segment.rows[fit.head : len(segment.rows) - fit.tail]]
        dropped, added = self.changed(segment, fit)
        gone = [file.lines[row] for row in dropped if file.keys[row] not in snippet.key_set]
        come = [snippet.lines[row] for row in added]
        old_names, new_names = (set(map(defined_name, lines)) - {""} for lines in (old, new))
        nearby = range(fit.first - _NEARBY, fit.stop + _NEARBY)
        doubled = [row for row in added if self._landmarks.get(row) in nearby]
        return Evidence(
            unbalanced=brackets(old) != brackets(new),
            unchanged=not old and not new,
            only_deletes=bool(old) and not new,
            drops=bool(dropped),
            lost=log1p(_unexplained(gone, come)),
            likeness=resemblance([file.lines[row] for row in dropped], come) ** 2,
            doubled=log1p(len(doubled)),
            drops_definition=bool(old_names - new_names),
            doubled_definition=any(defined_name(snippet.lines[row]) for row in doubled),
        )

    def _rises_alike(self, row: int, to_row: int, n: int, to_n: int, exactly: bool = True) -> bool:
        """Whether the depth changes between two rows of the snippet as between two lines here."""
        written = self._snippet.depth(to_row) - self._snippet.depth(row)
        actual = self.depth(to_n) - self.depth(n)
        if exactly and self._scale:
            return written * self._scale == actual
        return (written > 0, written < 0) == (actual > 0, actual < 0)

    def _shifts(self, row: int, n: int) -> list[float]:
        """How much deeper a line here may be than that row of the snippet."""
        scales = [self._scale] if self._scale else [1, 2, 0.5]
        return [self.depth(n) - self._snippet.depth(row) * scale for scale in scales]

    @cached_property
    def _landmarks(self) -> dict[int, int]:
        """The place of each row of the snippet that stands here just once."""
        keys = ((row, self._snippet.keys[row]) for row in self._snippet.rows)
        return {
            row: self.places[key][0]
            for row, key in keys
            if len(self.places.get(key, ())) == 1 and not is_weak(key)
        }

    @cached_property
    def _scale(self) -> float | None:
        """The file's columns for one of the snippet's, from lines that are neighbours in both."""
        snippet = self._snippet
        votes: Counter[float] = Counter()
        for above, below in pairwise(snippet.rows):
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


def _of_ends(weak: Sequence[bool], head: int, tail: int) -> Evidence:
    above, below = min(head, _CONTEXT_LINES), min(tail, _CONTEXT_LINES)
    weak_anchors = sum(weak[:above]) + sum(weak[len(weak) - below :])
    return Evidence(
        anchors=above + below - weak_anchors,
        weak_anchors=weak_anchors,
        lopsided=abs(above - below),
        appends=not tail,
    )


def _unexplained(lines: Sequence[str], others: Sequence[str]) -> float:
    """How many of the lines resemble none of the others, a half-alike one counting half."""
    words = [words_in(other) for other in others[:_MOST_COMPARED]]
    own = (words_in(line) for line in lines if not is_weak(line.strip()))
    return sum(1 - max((overlap(it, other) for other in words), default=0) for it in own)


def _score(evidence: Evidence) -> float:
    return float(sum(map(mul, evidence, WEIGHTS)))
