"""Re-indenting new lines into the file's own style.

The old lines seldom settle how the request indents: one line shows no unit, and a first line at
column 0 may be bare or dedented. So each reading is tried, and the least odd result is taken.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pi_lsp.edit.forms import BLANKS, indent_of, is_blank, open_quotes
from pi_lsp.edit.match import Fit, Place, fits, is_in_string
from pi_lsp.edit.nesting import Levels, Style, width
from pi_lsp.edit.oddness import BROKEN, UNUSUAL, Setting
from pi_lsp.edit.request import Block
from pi_lsp.edit.target import Target

_COMMON_UNITS = (4, 2, 8, 3)


@dataclass(frozen=True)
class _Reading:
    """`asked` columns of the request make one `unit` of the file. 0 takes lines as written."""

    fit: Fit
    asked: int = 0
    unit: str = ""
    doubt: int = 0
    """For a unit that nothing in the old text suggests."""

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

    def line(self, line: str) -> str:
        if not self.asked:
            return line
        return "" if is_blank(line) else self.indent(indent_of(line)) + line.lstrip(BLANKS)

    def keeps_nesting(self, lines: Sequence[str]) -> bool:
        written = {indent_of(line) for line in lines if not is_blank(line)} if self.asked else ()
        return Levels.fit(((w, self.indent(w)) for w in written), self.fit.levels.tab) is not None


def reindent(
    target: Target, old: Block, place: Place, new: Sequence[str], whole_lines: bool
) -> list[str]:
    """`new` as it should stand in the file, its first line with the indentation of a whole one."""
    setting = _setting(target, old, place, new)
    quotes = list(open_quotes(new, target.quotes[place.row]))
    code = [n for n, line in enumerate(new) if not quotes[n] and not is_blank(line)]
    leading = next((n for n, line in enumerate(new) if not is_blank(line)), 0)
    frozen = is_in_string(target, old, place)
    found = fits(target, old, place, whole_lines)
    blanks = {indent_of(line)[:1] for line in (*old.core, *new) if not is_blank(line)}
    depth_is_unsure = any(fit.bare for fit in found) or blanks >= {" ", "\t"}
    results = []
    for reading in _readings(target, old, place, found, setting.style.unit or "    ", blanks):
        lines = [
            line if frozen and quotes[n] and n != leading else reading.line(line)
            for n, line in enumerate(new)
        ]
        bare = reading.fit.bare and bool(new) and not is_blank(new[leading])
        if bare and indent_of(new[leading]) == indent_of(old.core[0]):
            lines[leading] = indent_of(target.lines[place.row]) + new[leading].lstrip(BLANKS)
        judged = [line for n, line in enumerate(lines) if not quotes[n]]
        oddness = setting.broken(judged) + depth_is_unsure * setting.leaves_block(judged)
        if reading.asked:
            oddness += reading.doubt + setting.unusual(judged)
            oddness += BROKEN * (not reading.keeps_nesting([new[n] for n in code[bare:]]))
        if not oddness:
            return lines
        results.append((oddness, lines))
    return min(results, key=lambda result: result[0])[1] if results else list(new)


def _setting(target: Target, old: Block, place: Place, new: Sequence[str]) -> Setting:
    style = target.style_near(place.row)
    if not style.unit:
        style = replace(style, unit=Style.of(target.file.path, new).unit)
    stop = place.row + len(old.core)
    floor = min(_widths(target, range(place.row, stop)))
    return Setting(style, floor, next(_widths(target, range(stop, len(target.lines))), 0))


def _widths(target: Target, rows: range) -> Iterator[int]:
    lines = map(target.lines.__getitem__, rows)
    return (width(indent_of(line)) for line in lines if not is_blank(line))


def _readings(
    target: Target, old: Block, place: Place, found: list[Fit], unit: str, blanks: set[str]
) -> Iterator[_Reading]:
    """Likeliest first. `blanks` are those that the request indents with."""
    rows = [(line, target.lines[row]) for row, line in enumerate(old.core, place.row)]
    alike = [is_blank(a) or indent_of(a) == indent_of(b) for a, b in rows]
    yield from [_Reading(fit) for fit in found if all(alike[fit.bare :])][:1]
    for fit in found:
        if "\t" in blanks:
            yield _Reading(fit, fit.levels.tab, unit)
        if " " in blanks or "\t" not in blanks or fit.levels.steps():
            yield from _by_unit(fit, unit)
    if len(old.core) == 1 and any(fit.bare for fit in found):
        # One bare line says nothing of how wide the request's levels are.
        base = indent_of(rows[0][1])
        for asked in _COMMON_UNITS:
            levels = Levels({width(base) // width(unit) * asked: base}, asked)
            yield _Reading(Fit(levels, bare=True), asked, unit)


def _by_unit(fit: Fit, unit: str) -> list[_Reading]:
    """A reading for each unit that the request may have."""
    own, steps = width(unit, fit.levels.tab), fit.levels.steps()
    if not steps:
        scaled = fit.levels.scaled_unit(own)
        likely = (scaled, 4, 2, 8) if unit == "\t" else (own, scaled)
        doubts = dict.fromkeys(filter(None, likely), 0)
        for asked in (*_COMMON_UNITS, 1, 5, 6, 7):
            doubts.setdefault(asked, UNUSUAL * (1 if asked in _COMMON_UNITS else 2))
        return [_Reading(fit, asked, unit, doubt) for asked, doubt in doubts.items()]
    if all(asked == found for asked, found in steps):
        return [_Reading(fit, own, unit)]
    steps.sort(key=lambda step: step[1] != own)
    for asked, found in steps:
        if found % own == 0 and asked * own % found == 0:
            return [_Reading(fit, asked * own // found, unit)]
    return [_Reading(fit, steps[0][0], " " * steps[0][1])]
