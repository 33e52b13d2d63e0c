"""Finding the places where old text stands in a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from pi_lsp.edit.forms import BLANKS, indent_of, is_blank, skeleton, splits_token
from pi_lsp.edit.nesting import TAB, Levels, width
from pi_lsp.edit.request import Block
from pi_lsp.edit.target import Haystack, Point, Target

_SPARE_EFFORT = 2_000_000
_EFFORT_PER_CHARACTER = 8


@dataclass(frozen=True)
class Place:
    """An exact place covers all of the old text; any other covers its core."""

    start: Point
    end: Point
    exact: bool
    row: int
    """Of the first line that is not blank."""
    starts_line: bool
    ends_line: bool

    @property
    def whole(self) -> bool:
        return self.starts_line and self.ends_line


@dataclass(frozen=True)
class Fit:
    """With `bare`, the first line came without its indentation, so it says nothing of depth."""

    levels: Levels
    bare: bool


class TooRepetitive(Exception):
    """There are so many likely places that checking them all would take quadratic time."""

    def __init__(self, rows: list[int]) -> None:
        self.rows = rows


def find(target: Target, old: Block, whole_lines: bool) -> list[Place]:
    """The best places: exact ones, else those indented alike, else any that differ in form."""
    exact = list(_exact_places(target, old, whole_lines))
    is_phrase = "\n" not in old.text and not indent_of(old.text)
    aligned = [place for place in exact if place.whole and place.start.column == 0]
    if aligned and not is_phrase:
        return aligned
    if not old.core or any(place.whole for place in exact):
        return exact if is_phrase else [place for place in exact if place.whole] or exact
    loose = [p for p in _whole_places(target, old) if fits(target, old, p, whole_lines)]
    if exact:
        # Part of a line has no better claim than a whole line elsewhere.
        rows = {place.row for place in exact}
        return sorted(exact + [p for p in loose if p.row not in rows], key=lambda p: p.start)
    if loose or whole_lines:
        return [place for place in loose if _indented_alike(target, old, place)] or loose
    return [p for p in _partial_places(target, old) if fits(target, old, p, whole_lines)]


def fits(target: Target, old: Block, place: Place, whole_lines: bool) -> list[Fit]:
    """Each way in which the old lines nest as those at `place` do."""
    first, *rest = _indents(target, old, place)
    is_entered = not place.starts_line or (place.exact and place.start.column > 0)
    may_be_bare = is_entered or (first[1] and not first[0] and (rest or not whole_lines))
    first = first if place.starts_line else ("", first[1])
    return _fits(first, tuple(rest), target.style_near(place.row).unit, bool(may_be_bare))


@lru_cache(16)
def _fits(
    first: tuple[str, str], rest: tuple[tuple[str, str], ...], unit: str, may_be_bare: bool
) -> list[Fit]:
    """Cached, since the thousands of places in a repetitive file are mostly indented alike."""
    has_tabs = any("\t" in asked + found for asked, found in (first, *rest))
    found = []
    for tab in (TAB, 4, 2) if has_tabs else (TAB,):
        full = Levels.fit([first, *rest], tab)
        if full and not full.skips_a_level(width(unit, tab)):
            found.append(Fit(full, bare=False))
        bare = Levels.fit(rest or [(first[1], first[1])], tab) if may_be_bare else None
        if bare and _explains(bare, width(unit, tab), len(rest)):
            found.append(Fit(bare, bare=True))
    return found


def is_in_string(target: Target, old: Block, place: Place) -> bool:
    """Whether the old text has lines of a multi-line string, all indented as in the file."""
    rows = enumerate(old.core[1:], place.row + 1)
    inside = [(row, line) for row, line in rows if target.quotes[row] and not is_blank(line)]
    return bool(inside) and all(indent_of(a) == indent_of(target.lines[row]) for row, a in inside)


def _explains(levels: Levels, unit: int, lines: int) -> bool:
    """Whether a bare first line is likelier than a mistake about what nests under it."""
    if all(asked == width(found, levels.tab) for asked, found in levels.indents.items()):
        return True
    if levels.skips_a_level(unit) or 0 in levels.indents:
        return False
    return lines > 1 or (levels.scaled_unit(unit) or 0) > 1


def _indents(target: Target, old: Block, place: Place) -> list[tuple[str, str]]:
    """The request's indent and the file's, for each line that shows nesting."""
    skip_strings = is_in_string(target, old, place)
    return [
        (indent_of(line), indent_of(target.lines[row]))
        for row, line in enumerate(old.core, place.row)
        if not is_blank(line) and not (skip_strings and row > place.row and target.quotes[row])
    ]


def _indented_alike(target: Target, old: Block, place: Place) -> bool:
    first, *rest = _indents(target, old, place)
    bare = bool(rest) and not first[0]
    return all(asked == found for asked, found in (rest if bare else [first, *rest]))


def _exact_places(target: Target, old: Block, whole_lines: bool) -> Iterator[Place]:
    text = f"\n{old.text}" if whole_lines else old.text
    for offset in _occurrences(target.exact, text):
        start, stop = offset + whole_lines, offset + len(text)
        # A last line matches though it lacks its ending.
        unended = stop == len(target.exact.text)
        if start == 0 or (unended and (old.trail or not old.core)):
            continue
        first, last = target.exact.point(start), target.exact.point(stop - unended)
        head, tail = target.lines[first.row], target.lines[last.row]
        if splits_token(head, first.column) or splits_token(tail, last.column):
            continue
        starts = old.lead > 0 or first.column <= target.filled(first.row).start
        ends = old.ends_line or last.column >= target.filled(last.row).end
        if starts and first.column and len(old.core) == 1 and indent_of(old.text) and not old.lead:
            continue  # the line is deeper than it was said to be
        yield Place(first, last, True, first.row + old.lead, starts, ends)


def _whole_places(target: Target, old: Block) -> Iterator[Place]:
    for offset in _occurrences(target.loose, "\n" + skeleton("\n".join(old.core)) + "\n"):
        row = target.loose.point(offset + 1).row
        if _agree(target, row, old.core):
            last = row + len(old.core) - 1
            end = Point(last, len(target.lines[last]))
            yield Place(Point(row, 0), end, False, row, starts_line=True, ends_line=True)


def _partial_places(target: Target, old: Block) -> Iterator[Place]:
    core = "\n".join(old.core)
    needle = skeleton(core)
    for offset in _occurrences(target.loose, needle, whole_line_cost=True):
        start = target.start_of(target.loose.point(offset))
        end = target.end_of(target.loose.point(offset + len(needle)))
        head, tail = target.lines[start.row], target.lines[end.row]
        before, after = head[: start.column], tail[end.column :]
        if splits_token(head, start.column) or splits_token(tail, end.column):
            continue
        starts, ends = is_blank(before), is_blank(after)
        if (not starts and (old.lead or indent_of(core))) or (not ends and old.ends_line):
            continue
        if _agree(target, start.row, (before + core.strip(BLANKS) + after).split("\n")):
            yield Place(start, end, False, start.row, starts, ends)


def _agree(target: Target, first: int, lines: list[str]) -> bool:
    return all(is_blank(line) or target.agrees(row, line) for row, line in enumerate(lines, first))


def _occurrences(haystack: Haystack, needle: str, whole_line_cost: bool = False) -> list[int]:
    """Every offset, overlapping ones too."""
    found: list[int] = []
    effort = _SPARE_EFFORT + _EFFORT_PER_CHARACTER * len(haystack.text)
    offset = haystack.text.find(needle)
    while offset >= 0:
        found.append(offset)
        effort -= len(needle) + 20 * (needle.count("\n") + 1)
        if whole_line_cost:
            effort -= len(haystack.lines[haystack.point(offset).row])
        if effort < 0 and len(found) > 2:
            skip = len(needle) - len(needle.lstrip("\n"))
            raise TooRepetitive([haystack.point(at + skip).row for at in found])
        offset = haystack.text.find(needle, offset + 1)
    return found
