"""Re-indenting new lines into the file's own style.

The old lines seldom settle how the request indents: one line shows no unit, and a first line at
column 0 may be bare or dedented. So each reading is tried, and the least odd result is taken.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pi_lsp.edit.forms import BLANKS, indent_of, is_blank, open_quotes
from pi_lsp.edit.match import Fit, Place, fits, is_in_string
from pi_lsp.edit.nesting import Levels, Style, nests_by_one, opens_block, width
from pi_lsp.edit.request import Block
from pi_lsp.edit.target import Target

_COMMON_UNITS = (4, 2, 8, 3)
_CLOSES = re.compile(r"[})\]]|end\b")
_DEFINES = re.compile(
    r"(?:def|class|func|fn|function|export|pub|impl|async|type|if __name__)\b|@\w|#+ |[\w./-]+:"
)

# How odd each thing is in a result.
_BROKEN = 4
_LEAVES_BLOCK = 3
_UNUSUAL = 1


@dataclass(frozen=True)
class _Reading:
    """`asked` columns of the request make one `unit` of the file. 0 takes lines as written."""

    fit: Fit
    asked: int
    unit: str

    def indent(self, written: str) -> str:
        indents, tab = self.fit.levels.indents, self.fit.levels.tab
        column = width(written, tab)
        if column in indents:
            return indents[column]
        near = min(indents, key=lambda at: ((column - at) % self.asked != 0, abs(column - at)))
        levels, rest = divmod(column - near, self.asked)
        total = width(indents[near], tab) + levels * width(self.unit, tab)
        if "\t" not in self.unit + indents[near]:
            return " " * (total + rest)
        if levels >= 0:
            return indents[near] + self.unit * levels + " " * rest
        return "\t" * (total // tab) + " " * (max(total, 0) % tab + rest)


def reindent(
    target: Target, old: Block, place: Place, new: Sequence[str], whole_lines: bool
) -> list[str]:
    """`new` as it should stand in the file, its first line with the indentation of a whole one."""
    style = target.style_near(place.row)
    if not style.unit:
        style = Style(Style.of(target.file.path, new).unit, style.uses)
    quotes = list(open_quotes(new, target.quotes[place.row]))
    frozen = [bool(quote) for quote in quotes] if is_in_string(target, old, place) else None
    floor = min(
        width(indent_of(line))
        for line in target.lines[place.row : place.row + len(old.core)]
        if not is_blank(line)
    )
    follows = _depth_after(target, place.row + len(old.core))
    base = indent_of(target.lines[place.row])
    best: tuple[int, list[str]] | None = None
    for reading in _readings(target, old, place, fits(target, old, place, whole_lines), style):
        lines = _apply(reading, new, indent_of(old.core[0]), base, frozen)
        code = [line for line, quote in zip(lines, quotes, strict=True) if not quote]
        oddness = _oddness(code, style, bool(reading.asked))
        oddness += _LEAVES_BLOCK * _leaves_block(code, floor, follows)
        if best is None or oddness < best[0]:
            best = oddness, lines
        if not oddness:
            break
    return best[1] if best else list(new)


def _readings(
    target: Target, old: Block, place: Place, found: list[Fit], style: Style
) -> Iterator[_Reading]:
    """Likeliest first."""
    unit = style.unit or "    "
    rows = list(zip(old.core, target.lines[place.row :][: len(old.core)], strict=True))
    for fit in found:
        compared = rows[1:] if fit.bare else rows
        if all(is_blank(a) or indent_of(a) == indent_of(b) for a, b in compared):
            yield _Reading(fit, 0, unit)
            break
    for fit in found:
        yield from (_Reading(fit, asked, own) for asked, own in _units(fit.levels, unit))
    if len(old.core) > 1:
        return
    for fit in found:
        # One bare line says nothing of how wide the request's levels are.
        depth = width(indent_of(rows[0][1])) // width(unit)
        for asked in _COMMON_UNITS if fit.bare else ():
            levels = Levels({depth * asked: indent_of(rows[0][1])}, asked)
            yield _Reading(Fit(levels, bare=True), asked, unit)


def _units(levels: Levels, unit: str) -> list[tuple[int, str]]:
    """What the request's unit may be, each with the file's."""
    own = width(unit, levels.tab)
    steps = levels.steps()
    if not steps:
        scaled = levels.scaled_unit(own)
        likeliest = (scaled, levels.tab) if unit == "\t" else (own, scaled)
        return [(asked, unit) for asked in dict.fromkeys((*likeliest, *_COMMON_UNITS)) if asked]
    if all(asked == found for asked, found in steps):
        return [(own, unit)]
    single = [(asked, unit) for asked, found in steps if found == own]
    multiple = [
        (a * own // found, unit) for a, found in steps if not (found % own or a * own % found)
    ]
    return single[:1] or multiple[:1] or [(steps[0][0], " " * steps[0][1])]


def _apply(
    reading: _Reading, new: Sequence[str], first: str, base: str, frozen: list[bool] | None
) -> list[str]:
    """`first` is the indent of the old text's first line, and `base` that line's in the file."""
    lines = list(new)
    leading = next((n for n, line in enumerate(new) if not is_blank(line)), None)
    for n, line in enumerate(new):
        written = indent_of(line)
        if frozen and frozen[n] and n != leading:
            continue
        if is_blank(line):
            lines[n] = "" if reading.asked else line
        elif n == leading and reading.fit.bare and written == first:
            lines[n] = base + line.lstrip(BLANKS)
        elif reading.asked:
            lines[n] = reading.indent(written) + line.lstrip(BLANKS)
    return lines


def _oddness(lines: list[str], style: Style, rescaled: bool) -> int:
    """Lines taken as written are judged only on what is broken, not on what is unusual."""
    indents = {indent_of(line) for line in lines if not is_blank(line)} - {"", " "}
    total = _BROKEN * any(style.uses and indent[0] not in style.uses for indent in indents)
    for above, line in pairwise(lines):
        if not is_blank(above) and not is_blank(line):
            total += _BROKEN * _breaks_nesting(above, line, style.unit)
    if rescaled and style.unit:
        for above, line in pairwise(line for line in lines if not is_blank(line)):
            step = abs(width(indent_of(line)) - width(indent_of(above)))
            aligned = above.count("(") != above.count(")") or above.endswith((",", "\\"))
            total += _UNUSUAL * (step not in (0, 1, width(style.unit)) and not aligned)
    return total


def _breaks_nesting(above: str, line: str, unit: str) -> bool:
    outer, inner = indent_of(above), indent_of(line)
    opens = opens_block(above) or above.rstrip().endswith(("(", "["))
    if _CLOSES.match(line.lstrip()):
        return not opens and width(inner) >= width(outer)
    if width(inner) <= width(outer):
        return opens and not line.lstrip().startswith(("- ", "case ", "default:"))
    return bool(unit) and nests_by_one(above, line) and inner != outer + unit


def _leaves_block(lines: list[str], floor: int, follows: int) -> bool:
    """Whether a line is shallower than every old one, other than a definition after their block."""
    for above, line in pairwise(["-", *lines]):
        depth = width(indent_of(line))
        if depth < floor and not is_blank(line):
            return not (is_blank(above) and follows <= depth and _DEFINES.match(line.lstrip()))
    return False


def _depth_after(target: Target, row: int) -> int:
    following = (target.lines[n] for n in range(row, len(target.lines)))
    return next((width(indent_of(line)) for line in following if not is_blank(line)), 0)
