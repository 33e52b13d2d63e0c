"""Re-indenting new lines into the file's own style.

The old lines seldom settle how the request indents: one line shows no unit, and a first line at
column 0 may be bare or dedented. So each reading is tried, and the least penalised is taken.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pi_lsp.edit.indent.levels import IndentFit, IndentStyle, Levels, Site, width
from pi_lsp.edit.indent.penalty import BROKEN, UNUSUAL, Surroundings
from pi_lsp.edit.normalise import BLANKS, indent_of, is_blank, open_quotes

_COMMON_UNITS = (4, 2, 8, 3)


@dataclass(frozen=True)
class _Reading:
    """`asked` columns of the request make one `unit` of the file. 0 takes lines as written."""

    fit: IndentFit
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


def reindent(site: Site, new: Sequence[str]) -> list[str]:
    """`new` as it should stand in the file, its first line with the indentation of a whole one."""
    around = _surroundings(site, new)
    quotes = list(open_quotes(new, site.quotes[site.row]))
    code = [n for n, line in enumerate(new) if not quotes[n] and not is_blank(line)]
    leading = next((n for n, line in enumerate(new) if not is_blank(line)), 0)
    frozen = site.keeps_strings
    blanks = {indent_of(line)[:1] for line in (*site.old, *new) if not is_blank(line)}
    depth_is_unsure = any(fit.bare for fit in site.fits) or blanks >= {" ", "\t"}
    results = []
    for reading in _readings(site, around.style.unit or "    ", blanks):
        lines = [
            line if frozen and quotes[n] and n != leading else reading.line(line)
            for n, line in enumerate(new)
        ]
        bare = reading.fit.bare and bool(new) and not is_blank(new[leading])
        if bare and indent_of(new[leading]) == indent_of(site.old[0]):
            lines[leading] = indent_of(site.lines[site.row]) + new[leading].lstrip(BLANKS)
        judged = [line for n, line in enumerate(lines) if not quotes[n]]
        penalty = around.broken(judged) + depth_is_unsure * around.leaves_block(judged)
        if reading.asked:
            penalty += reading.doubt + around.unusual(judged)
            penalty += BROKEN * (not reading.keeps_nesting([new[n] for n in code[bare:]]))
        if not penalty:
            return lines
        results.append((penalty, lines))
    return min(results, key=lambda result: result[0])[1] if results else list(new)


def _surroundings(site: Site, new: Sequence[str]) -> Surroundings:
    style = site.style
    if not style.unit:
        style = replace(style, unit=IndentStyle.of(site.path, new).unit)
    stop = site.row + len(site.old)
    floor = min(_widths(site, range(site.row, stop)))
    return Surroundings(style, floor, next(_widths(site, range(stop, len(site.lines))), 0))


def _widths(site: Site, rows: range) -> Iterator[int]:
    lines = map(site.lines.__getitem__, rows)
    return (width(indent_of(line)) for line in lines if not is_blank(line))


def _readings(site: Site, unit: str, blanks: set[str]) -> Iterator[_Reading]:
    """Likeliest first. `blanks` are those that the request indents with."""
    rows = [(line, site.lines[row]) for row, line in enumerate(site.old, site.row)]
    alike = [is_blank(a) or indent_of(a) == indent_of(b) for a, b in rows]
    yield from [_Reading(fit) for fit in site.fits if all(alike[fit.bare :])][:1]
    for fit in site.fits:
        if "\t" in blanks:
            yield _Reading(fit, fit.levels.tab, unit)
        if " " in blanks or "\t" not in blanks or fit.levels.steps():
            yield from _by_unit(fit, unit)
    if len(site.old) == 1 and any(fit.bare for fit in site.fits):
        # One bare line says nothing of how wide the request's levels are.
        base = indent_of(rows[0][1])
        for asked in _COMMON_UNITS:
            levels = Levels({width(base) // width(unit) * asked: base}, asked)
            yield _Reading(IndentFit(levels, bare=True), asked, unit)


def _by_unit(fit: IndentFit, unit: str) -> list[_Reading]:
    """A reading for each unit that the request may have."""
    own, steps = width(unit, fit.levels.tab), fit.levels.steps()
    if not steps:
        scaled = fit.levels.scaled_unit(own)
        likely = (scaled, 4, 2, 8) if unit == "\t" else (own, scaled)
        doubts = dict.fromkeys(filter(None, likely), 0)
        for asked in (*_COMMON_UNITS, 1, 5, 6, 7):
            doubts.setdefault(asked, UNUSUAL * (1 if asked in _COMMON_UNITS else 2))
        return [_Reading(fit, asked, unit, doubt) for asked, doubt in doubts.items()]
    if all(asked == actual for asked, actual in steps):
        return [_Reading(fit, own, unit)]
    steps.sort(key=lambda step: step[1] != own)
    for asked, actual in steps:
        if actual % own == 0 and asked * own % actual == 0:
            return [_Reading(fit, asked * own // actual, unit)]
    return [_Reading(fit, steps[0][0], " " * steps[0][1])]
