"""Places a lazy snippet. Its placeholders part it into segments, whose unchanged lines anchor them.

The best way to lay all the segments over the file in order is taken, unless the ways that would
give another text are too likely.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import exp

from pi_lsp.edit.inference.alignment import Alignment, Segment, Stretch, brackets, is_weak
from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.restyle import restyle
from pi_lsp.edit.inference.source import Change, ParsedCode, resemblance
from pi_lsp.edit.normalise import margin
from pi_lsp.errors import Refusal
from pi_lsp.text import shorten

_MOST_DOUBT = 1 / 30
"""The odds, at most, that a segment was meant to give another text than the one that is taken."""

_NEARBY = 6
_CAUTION = 5
_SLIGHT = 0.001
_OUT_OF_ORDER = 6.0
"""How much better a segment must fit out of order for the order itself to be in doubt."""
_IMPOSSIBLE = -1e9
_MORE_CONTEXT = "Give more unchanged lines around the change."
_JUMP = re.compile(r"\s*(?:return|raise|throw|break|continue)\b")
_SUBJECT = re.compile(r"return\b|[^=(]*[^=(!<>](?==(?!=))|[^(]*\(")


class Unanchored(Refusal):
    """A segment begins or ends with a line that the file lacks."""


class Anchors:
    """Lays the segments of a snippet over some rows of a file.

    If both begin with one function, `signatures` are its signature's rows in the snippet and in
    the file. The one replaces the other, however little they have in common.
    """

    def __init__(
        self,
        snippet: SnippetSource,
        file: ParsedCode,
        rows: range,
        signatures: tuple[range, range] = (range(0), range(0)),
    ) -> None:
        self._snippet, self._file = snippet, file
        self._new_signature, self._old_signature = signatures
        self._stretch = Stretch(snippet, file, rows)

    def place(self, segments: Sequence[Segment], lenient: bool = False) -> list[Change]:
        """One change for each segment. With `lenient`, new lines may stand beside a placeholder."""
        cores = [self._core(segment) for segment in segments] if lenient else segments
        fits = self._choose(cores, [self._fits(core) for core in cores])
        floors = [0, *(fit.stop for fit in fits)]
        ceilings = [*(fit.first for fit in fits[1:]), len(self._stretch.rows)]
        for segment, core, fit in zip(segments, cores, fits, strict=True):
            is_loose = lenient and (core != segment or core.at_start or core.at_end)
            if core.rows:
                self._check_dropped(core, fit, is_loose)
        rooms = map(range, floors, ceilings)
        return list(map(self._change, segments, cores, fits, rooms))

    def _core(self, segment: Segment) -> Segment:
        """The segment without the new lines at its open ends."""
        stretch, rows = self._stretch, segment.rows
        if stretch.alignments(segment):
            return segment
        keys = [self._snippet.keys[row] for row in rows]
        firm = [n for n, key in enumerate(keys) if key in stretch.places and not is_weak(key)]
        first, stop = min(firm, default=len(rows)), max(firm, default=-1) + 1
        if segment.at_start:
            first, stop = 0, max(stop, stretch.run(rows, 0, 1))
        if segment.at_end:
            closing = stretch.run(rows[::-1], len(stretch.rows) - 1, -1)
            lines = [self._snippet.lines[row] for row in rows]
            while first == len(rows) and closing > 1 and brackets(lines[:-closing]) > 0:
                closing -= 1  # it closes a block of the new lines
            first, stop = min(first, len(rows) - closing), len(rows)
        if not firm and not segment.at_start and not segment.at_end:
            raise self._unanchored(rows[0])
        return replace(segment, rows=rows[first:stop])

    def _fits(self, segment: Segment) -> list[Alignment]:
        if not segment.rows and segment.at_start:
            return [Alignment(0, 0, len(self._file.filled(self._old_signature)))]
        if not segment.rows:
            return [Alignment(0, len(self._stretch.rows), len(self._stretch.rows))]
        if fits := self._stretch.alignments(segment):
            return fits
        is_headed = segment.at_start or self._snippet.keys[segment.rows[0]] in self._stretch.places
        raise self._unanchored(segment.rows[-1 if is_headed else 0])

    def _choose(self, segments: Sequence[Segment], fits: list[list[Alignment]]) -> list[Alignment]:
        """The best fit of each segment, such that they keep their order."""
        forward = _best_totals(fits)
        mirrored = [[it._replace(first=-it.stop, stop=-it.first) for it in row] for row in fits]
        backward = _best_totals(mirrored[::-1])[::-1]
        chosen: list[Alignment] = []
        for segment, options, ahead, behind in zip(segments, fits, forward, backward, strict=True):
            floor = chosen[-1].stop if chosen else 0
            totals = {
                fit: a + b - fit.score for fit, a, b in zip(options, ahead, behind, strict=True)
            }
            best = max(options, key=lambda fit: (fit.first >= floor, totals[fit]))
            if totals[best] < _IMPOSSIBLE / 2 or max(options).score - best.score > _OUT_OF_ORDER:
                raise Refusal(
                    f"The snippet's parts are not in the order that they have in {self._file.path}."
                    " Put them in that order."
                )
            odds = {
                it: exp(min(totals[it] - totals[best], 0)) * self._caution(segment, it, best)
                for it in options
            }
            rivals = [
                it for it, n in odds.items() if n > _SLIGHT and self._differ(segment, it, best)
            ]
            if sum(map(odds.__getitem__, rivals)) > _MOST_DOUBT:
                raise self._ambiguous(segment, [best, *rivals])
            chosen.append(best)
        return chosen

    def _caution(self, segment: Segment, other: Alignment, best: Alignment) -> float:
        """The factor on a rival's odds. It is higher if the best fit only adds or only deletes.

        A rewritten line resembles the one that it replaces, and such a fit lacks that evidence.
        """
        count, anchors, length = len(segment.rows), best.head + best.tail, best.stop - best.first
        if anchors == count == length:  # it changes nothing
            return _CAUTION
        if anchors == count:  # it only deletes
            if other.head + other.tail == count:
                return 1
            _, added = self._stretch.changed(segment, other)
            return _CAUTION if added else _CAUTION**2
        is_elsewhere = other.stop <= best.first or best.stop <= other.first
        is_as_good = other.head >= best.head and other.tail >= best.tail
        return _CAUTION if anchors == length and is_elsewhere and is_as_good else 1

    def _differ(self, segment: Segment, one: Alignment, other: Alignment) -> bool:
        """Whether two fits give different texts."""
        old, new = self._stretch.keys, [self._snippet.keys[row] for row in segment.rows]
        low, high = min(one.first, other.first), max(one.stop, other.stop)
        texts = [[*old[low : it.first], *new, *old[it.stop : high]] for it in (one, other)]
        return texts[0] != texts[1]

    def _check_dropped(self, segment: Segment, fit: Alignment, is_loose: bool) -> None:
        """A new line may stand in the file by chance, so one line is too little to delete by."""
        keys = [self._snippet.keys[row] for row in segment.rows]
        ends = [] if segment.at_start else [keys[: fit.head]]
        ends += [] if segment.at_end else [keys[len(keys) - fit.tail :]]
        old, new = self._stretch.changed(segment, fit)
        gone = (row for row in old if self._file.keys[row] not in self._snippet.key_set)
        dropped, added = [self._file.lines[n] for n in gone], [self._snippet.lines[n] for n in new]
        thin = [end for end in ends if len(end) == 1]
        allowed = 1 if any(is_weak(end[0]) for end in thin) else 4
        is_doubtful = is_loose or (thin and resemblance(dropped, added) < 0.3)
        if (is_doubtful and len(dropped) > allowed) or self._may_be_new_block(segment, fit):
            raise Refusal(
                f"The snippet may add lines at line {self._number(fit.first)} of {self._file.path},"
                f" or replace those up to line {self._number(fit.stop - 1)}. {_MORE_CONTEXT}"
            )

    def _may_be_new_block(self, segment: Segment, fit: Alignment) -> bool:
        """Whether its last anchors may only end a new block, such as a guard, and drop nothing."""
        snippet, stretch = self._snippet, self._stretch
        old, new = stretch.changed(segment, fit)
        tail = segment.rows[len(segment.rows) - fit.tail :]
        if segment.at_end or not (old and new and tail):
            return False
        level = min(map(snippet.depth, tail)) + snippet.is_closer(tail[-1])
        outer = [row for row in segment.rows if row < tail[0] and snippet.depth(row) < level]
        if not outer or outer[-1] not in new or outer[-1] == segment.rows[0]:
            return False
        opening = [snippet.lines[outer[-1]]]
        is_rewritten = any(resemblance(opening, [self._file.lines[row]]) > 0.5 for row in old)
        is_weakly_held = all(is_weak(snippet.keys[row]) for row in tail) and not is_rewritten
        return is_weakly_held or snippet.is_said_to_add

    def _change(self, segment: Segment, core: Segment, fit: Alignment, room: range) -> Change:
        stretch, rows = self._stretch, segment.rows
        above = [row for row in rows if not core.rows or row < core.rows[0]]
        below = [row for row in rows if not core.rows or row > core.rows[-1]]
        below = [row for row in below if core.rows or row not in self._new_signature]
        first, stop = fit.first, fit.stop
        # Weak lines beyond the core are no anchors, but they may be the file's all the same.
        if (
            core.rows
            and stretch.run(above[::-1], first - 1, -1) == len(above) <= first - room.start
        ):
            first, above = first - len(above), []
        if core.rows and stretch.run(below, stop, 1) == len(below) <= room.stop - stop:
            stop, below = stop + len(below), []
        if above and not segment.at_start:
            first -= self._replaced(above, range(first - 1, room.start - 1, -1))
        if below and not segment.at_end:
            stop += self._replaced(below[::-1], range(stop, room.stop))
        start = stretch.rows[first] if first < len(stretch.rows) else stretch.rows[-1] + 1
        end = stretch.rows[stop - 1] + 1 if stop > first else start
        anchor = (core.rows or rows)[0]
        is_appended = not core.rows and segment.at_end
        indent = self._body_indent(anchor) if is_appended else margin(stretch.line(fit.first))
        lines = self._snippet.lines[rows[0] : rows[-1] + 1]
        return Change(
            start, end, restyle(lines, self._file, range(start, end), anchor - rows[0], indent)
        )

    def _body_indent(self, row: int) -> str:
        """For new lines that end a definition, as deep as the placeholder that begins its body."""
        stretch, snippet = self._stretch, self._snippet
        inner = [n for n in range(len(stretch.rows)) if stretch.depth(n) > stretch.depth(0)]
        gap = max(gap for gap in snippet.gaps if gap < row)
        if not inner or snippet.depth(gap) != snippet.depth(row):
            raise self._unanchored(row)
        return margin(stretch.line(min(inner, key=stretch.depth)))

    def _replaced(self, new: Sequence[int], outwards: range) -> int:
        """How many of the file's lines beyond an anchor the new lines there take the place of.

        `new` has the row beside the placeholder first. Lines like none nearby are only added.
        """
        stretch = self._stretch
        lines = [self._snippet.lines[row] for row in new if not is_weak(self._snippet.keys[row])]
        outermost = self._snippet.lines[new[0]]
        nearby, subject = outwards[: len(new) + _NEARBY], _subject(outermost)
        alike = [n for n in nearby if subject and _subject(stretch.line(n)) == subject]
        if alike and alike == [outwards[0]] and not subject.endswith("("):
            return 1
        is_near = any(resemblance([it], [stretch.line(n)]) > 0.6 for it in lines for n in nearby)
        follows_jump = outwards.step < 0 and any(
            _JUMP.match(stretch.line(n))
            and stretch.depth(n) > stretch.depth(0)
            and n + 2 >= len(stretch.rows)
            for n in nearby[:1]
        )
        if alike or is_near or follows_jump:
            raise Refusal(
                f"`{self._quoted(new[0])}` may be a new line of {self._file.path}, or take the"
                f" place of one near line {self._number(nearby[0])}. Give an unchanged line on each"
                " side of it."
            )
        return 0

    def _unanchored(self, row: int) -> Unanchored:
        return Unanchored(
            f"No unchanged line shows where `{self._quoted(row)}` goes in {self._file.path}."
            " Give one on each side of the change."
        )

    def _ambiguous(self, segment: Segment, fits: Sequence[Alignment]) -> Refusal:
        places = sorted({(self._number(it.first), self._number(it.stop - 1)) for it in fits})
        choices = " or ".join(f"{first}-{last}" for first, last in places[:10])
        anchor = segment.rows[0 if places[0][0] != places[-1][0] else -1]
        return Refusal(
            f"The anchor `{self._quoted(anchor)}` stands more than once in {self._file.path}, so"
            f" the snippet may be for lines {choices}. {_MORE_CONTEXT}"
        )

    def _quoted(self, row: int) -> str:
        return shorten(self._snippet.lines[row].strip(), 60)

    def _number(self, n: int) -> int:
        return self._stretch.rows[n] + 1


def _best_totals(fits: Sequence[Sequence[Alignment]]) -> list[list[float]]:
    """For each fit, its score with the best that the segments before it can add."""
    totals = [[fit.score for fit in fits[0]]]
    for earlier, options in pairwise(fits):
        before = list(zip(earlier, totals[-1], strict=True))
        best = (
            max((total for it, total in before if it.stop <= fit.first), default=_IMPOSSIBLE)
            for fit in options
        )
        totals.append([fit.score + total for fit, total in zip(options, best, strict=True)])
    return totals


def _subject(line: str) -> str:
    """What a line assigns to, calls or defines; or `return`."""
    match = _SUBJECT.match(line.strip())
    return "".join(match[0].split()) if match else ""
