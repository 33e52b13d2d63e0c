"""Places a lazy snippet. Its placeholders part it into segments, whose unchanged lines anchor them.

The best way to lay all the segments over the file in order is taken, unless another scores nearly
as well and would give another text.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from pi_lsp.edit.inference.alignment import Alignment, SnippetPart, Stretch, is_weak
from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.restyle import restyle
from pi_lsp.edit.inference.source import Change, ParsedCode, margin, resemblance
from pi_lsp.errors import Refusal
from pi_lsp.text import shorten

MARGIN = 2.0
"""By how much the best way must beat every other."""
WIDE_MARGIN = 6.0
"""The same, against a way whose anchors are as good, or when the best changes nothing."""
WIDEST_MARGIN = 12.0
"""The same, against a way that spares most of the lines that the best would drop."""

_NEARBY = 6
_IMPOSSIBLE = -1e9
_MORE_CONTEXT = "Give more unchanged lines around the change."
_JUMP = re.compile(r"\s*(?:return|raise|throw|break|continue)\b")
_SUBJECT = re.compile(r"return\b|[^=(]*[^=(!<>](?==(?!=))|[^(]*\(")


class Unanchored(Refusal):
    """A segment begins or ends with a line that the file lacks."""


class Anchors:
    """Lays the segments of a snippet over some rows of a file."""

    def __init__(self, snippet: SnippetSource, file: ParsedCode, rows: range) -> None:
        self._snippet, self._file = snippet, file
        self._stretch = Stretch(snippet, file, rows)

    def place(self, segments: Sequence[SnippetPart], lenient: bool = False) -> list[Change]:
        """One change for each segment. With `lenient`, new lines may stand beside a placeholder."""
        cores = [self._core(segment) for segment in segments] if lenient else segments
        fits = self._choose(cores, [self._fits(core) for core in cores])
        floors = [0, *(fit.stop for fit in fits)]
        ceilings = [*(fit.first for fit in fits[1:]), len(self._stretch.rows)]
        for segment, core, fit in zip(segments, cores, fits, strict=True):
            is_loose = lenient and (core != segment or core.at_start or core.at_end)
            self._check_dropped(core, fit, is_loose)
        rooms = map(range, floors, ceilings)
        return list(map(self._change, segments, cores, fits, rooms))

    def _core(self, segment: SnippetPart) -> SnippetPart:
        """The segment without the new lines at its open ends."""
        stretch, rows = self._stretch, segment.rows
        if stretch.fits(segment):
            return segment
        keys = [self._snippet.keys[row] for row in rows]
        firm = [n for n, key in enumerate(keys) if key in stretch.places and not is_weak(key)]
        first, stop = min(firm, default=len(rows)), max(firm, default=-1) + 1
        if segment.at_start:
            first, stop = 0, max(stop, stretch.run(rows, 0, 1))
        if segment.at_end:
            closing = stretch.run(rows[::-1], len(stretch.rows) - 1, -1)
            first, stop = min(first, len(rows) - closing), len(rows)
        if not firm and not segment.at_start and not segment.at_end:
            raise self._unanchored(rows[0])
        return replace(segment, rows=rows[first:stop])

    def _fits(self, segment: SnippetPart) -> list[Alignment]:
        if not segment.rows:
            edge = 0 if segment.at_start else len(self._stretch.rows)
            return [Alignment(0, edge, edge)]
        if fits := self._stretch.fits(segment):
            return fits
        is_headed = segment.at_start or self._snippet.keys[segment.rows[0]] in self._stretch.places
        raise self._unanchored(segment.rows[-1 if is_headed else 0])

    def _choose(
        self, segments: Sequence[SnippetPart], fits: list[list[Alignment]]
    ) -> list[Alignment]:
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
            if totals[best] < _IMPOSSIBLE / 2 or max(options).score - best.score > 2 * MARGIN:
                raise Refusal(
                    f"The snippet's parts are not in the order that they have in {self._file.path}."
                    " Put them in that order."
                )
            leads = {it: totals[best] - totals[it] for it in options if it != best}
            near = (it for it, lead in leads.items() if lead < WIDEST_MARGIN)
            close = (it for it in near if leads[it] < self._margin(segment, it, best))
            if rivals := [fit for fit in close if self._differ(segment, fit, best)]:
                raise self._ambiguous(segment, [best, *rivals])
            chosen.append(best)
        return chosen

    def _margin(self, segment: SnippetPart, other: Alignment, best: Alignment) -> float:
        keys = [self._snippet.keys[row] for row in segment.rows]
        if self._stretch.keys[best.first : best.stop] == keys:
            return WIDE_MARGIN if other.head + other.tail + 1 >= len(keys) else MARGIN
        lost, spared = (len(self._stretch.changed(segment, it)[0]) for it in (best, other))
        is_anchored = min(other.head, other.tail) >= 2 or min(best.head, best.tail) < 3
        if is_anchored and lost > _NEARBY and 3 * spared < lost:
            return WIDEST_MARGIN
        moved = keys[: other.head] if other.first != best.first else keys[len(keys) - other.tail :]
        if len(moved) == 1 and lost and not spared:
            return WIDE_MARGIN
        is_as_good = other.head + other.tail >= best.head + best.tail or (
            is_anchored and spared < lost
        )
        return WIDE_MARGIN if is_as_good and not all(map(is_weak, moved)) else MARGIN

    def _differ(self, segment: SnippetPart, one: Alignment, other: Alignment) -> bool:
        """Whether two fits give different texts."""
        old, new = self._stretch.keys, [self._snippet.keys[row] for row in segment.rows]
        low, high = min(one.first, other.first), max(one.stop, other.stop)
        texts = [[*old[low : it.first], *new, *old[it.stop : high]] for it in (one, other)]
        return texts[0] != texts[1]

    def _check_dropped(self, segment: SnippetPart, fit: Alignment, is_loose: bool) -> None:
        """A new line may stand in the file by chance, so one line is too little to delete by."""
        keys = [self._snippet.keys[row] for row in segment.rows]
        ends = [] if segment.at_start else [keys[: fit.head]]
        ends += [] if segment.at_end else [keys[len(keys) - fit.tail :]]
        dropped, added = self._stretch.changed(segment, fit)
        thin = [end for end in ends if len(end) == 1]
        allowed = 1 if any(is_weak(end[0]) for end in thin) else 4
        is_doubtful = is_loose or (thin and resemblance(dropped, added) < 0.3)
        if is_doubtful and len(dropped) > allowed:
            raise Refusal(
                f"The snippet may add lines at line {self._number(fit.first)} of {self._file.path},"
                f" or replace those up to line {self._number(fit.stop - 1)}. {_MORE_CONTEXT}"
            )

    def _change(
        self, segment: SnippetPart, core: SnippetPart, fit: Alignment, room: range
    ) -> Change:
        stretch, rows = self._stretch, segment.rows
        above = [row for row in rows if not core.rows or row < core.rows[0]]
        below = [row for row in rows if not core.rows or row > core.rows[-1]]
        first, stop = fit.first, fit.stop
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
        is_call = subject.endswith("(") and alike != [0]  # line 0 is a definition's header
        if alike == [*outwards[:1]] != [] and not is_call:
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

    def _ambiguous(self, segment: SnippetPart, fits: Sequence[Alignment]) -> Refusal:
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
