"""Re-indenting new lines into the file's own style.

The old lines seldom settle how the request indents: one line shows no unit, and a first line at
column 0 may be bare or dedented. So each reading is tried, and the least penalised is taken. If
another is as good and means something else, the edit is refused.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from pi_lsp.edit.indent.levels import COMMON_UNITS, TAB, IndentFit, IndentStyle, Levels, Site, width
from pi_lsp.edit.indent.lexing import NO_QUOTE, LineSyntax
from pi_lsp.edit.indent.penalty import BROKEN, LEAVES_BLOCK, UNUSUAL, Surroundings
from pi_lsp.edit.indent.structure import Structure, has_offside_rule, structure_of, syntax_of
from pi_lsp.edit.normalise import BLANKS, depth_of, indent_of, is_blank
from pi_lsp.errors import Refusal

_WIDE_UNIT = " " * 8
_CURE = "Give the old and new text as whole lines, with the file's own indentation."
_SHOWN_LINES = 12
_SHOWN_COLUMNS = 200


@dataclass(frozen=True)
class _Reading:
    """`asked` columns of the request make one `unit` of the file. 0 takes lines as written."""

    fit: IndentFit
    asked: int = 0
    unit: str = ""
    doubt: int = 0
    """For a reading that nothing in the old text suggests."""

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


class _Outcome(NamedTuple):
    """The new lines under one reading, and what speaks against them."""

    lines: list[str]
    structure: Structure
    as_given: bool
    has_claim: bool
    """It is the text as given and makes sense, so no matter of style may overrule its meaning."""
    is_doubtful: bool
    objections: int
    """Evidence that the reading is wrong."""
    quibbles: int
    """Matters of style, which choose only between readings that mean the same."""
    leeway: int
    """The part of the `objections` that is too slight to rule out another meaning."""

    @property
    def rank(self) -> tuple[bool, int, int, int]:
        """Lower is better. A doubtful reading counts only if it is wholly sound."""
        faults = self.structure.faults
        return self.is_doubtful and faults > 0, faults, self.objections, self.quibbles

    def rivals(self, best: "_Outcome") -> bool:
        """Whether it means something else than `best`, and may be what was meant."""
        if self.structure.faults or self.structure.means_the_same(best.structure):
            return False
        is_likelier = best.is_doubtful and not self.is_doubtful
        return self.objections - self.leeway <= best.objections or is_likelier or self.has_claim


def reindent(site: Site, new: Sequence[str]) -> list[str]:
    """`new` as it should stand in the file, its first line with the indentation of a whole one.

    Refuses if the request leaves open what the lines mean.
    """
    if all(map(is_blank, new)):
        return list(new)
    around = _surroundings(site, new)
    outcomes: dict[tuple[str, ...], _Outcome] = {}
    best = None
    units = [around.style.unit or "    "]
    if units[0] == _WIDE_UNIT:  # a file whose lines skip a level looks the same
        units.append("    ")
        around = replace(around, style=replace(around.style, steps=around.style.steps | {"    "}))
    for reading in (reading for unit in units for reading in _readings(site, new, unit)):
        if best and not best.structure.faults and reading.doubt > best.objections and reading.asked:
            continue
        for lines, syntax in _shapes(site, new, reading):
            known = outcomes.get(tuple(lines))
            if known and (known.as_given or known.objections <= reading.doubt):
                continue
            outcome = _judge(site, around, reading, new, lines, syntax)
            outcomes[tuple(lines)] = min(known or outcome, outcome, key=lambda it: it.rank)
            best = min(best or outcome, outcome, key=lambda it: it.rank)
        if best and best.as_given and not reading.fit.bare and not any(best.rank):
            break
    if best is None:
        return list(new)
    if best.as_given and site.is_anchored:
        return best.lines
    if rival := next((other for other in outcomes.values() if other.rivals(best)), None):
        raise _undecided(site, *sorted((best, rival), key=lambda it: not it.as_given))
    # The grammar of YAML overlooks such faults, so the check of the result would not find them.
    if site.language == "yaml" and best.structure.faults and not best.as_given:
        matched = site.lines[site.row : site.row + len(site.old)]
        if best.structure.faults > structure_of(site, matched).faults:
            raise Refusal(f"No re-indenting makes the new text valid in {site.path}. {_CURE}")
    return best.lines


def _surroundings(site: Site, new: Sequence[str]) -> Surroundings:
    style = site.style
    if not style.unit:
        style = replace(style, unit=IndentStyle.of(site.path, new).unit)
    below = map(site.lines.__getitem__, range(site.row + len(site.old), len(site.lines)))
    follows = next((depth_of(line) for line in below if not is_blank(line)), 0)
    return Surroundings(style, site.floor, follows)


def _readings(site: Site, new: Sequence[str], unit: str) -> Iterator[_Reading]:
    """Likeliest first."""
    rows = [(line, site.lines[row]) for row, line in enumerate(site.old, site.row)]
    alike = [is_blank(a) or indent_of(a) == indent_of(b) for a, b in rows]
    as_given = next((fit for fit in site.fits if all(alike[fit.bare :])), None)
    base = indent_of(rows[0][1])
    if as_given:
        yield _Reading(as_given)
    elif site.fits and _starts_in_place(site, new):
        yield _Reading(replace(site.fits[0], bare=False))
    blanks = _blanks(site, new)
    shown = {len(step) for step in IndentStyle.of(site.path, new).steps}
    for fit in site.fits:
        # Lines after the first that stand as they do in the file are seldom so by chance.
        doubt = UNUSUAL if as_given and fit.bare != as_given.bare and len(site.old) > 1 else 0
        if fit.bare and len(site.old) == 1:
            doubt = LEAVES_BLOCK  # it would be bare, and in another style as well
        if "\t" in blanks:
            yield _Reading(fit, fit.levels.tab, unit, doubt)
        if " " in blanks or "\t" not in blanks or fit.levels.steps():
            for reading in _by_unit(fit, unit):
                # Under old text that is indented rightly, a slip is no sign of another unit.
                if not (reading.doubt and site.is_anchored) or reading.asked in shown:
                    yield replace(reading, doubt=reading.doubt + doubt)
    for asked in COMMON_UNITS if not all(alike) else ():
        # Old lines that hang between two levels are a poor base, so count from the margin too.
        reading = _Reading(IndentFit(Levels({0: ""}, TAB), bare=False), asked, unit)
        if all(is_blank(a) or reading.indent(indent_of(a)) == indent_of(b) for a, b in rows):
            yield reading
    if len(site.old) == 1 and any(fit.bare for fit in site.fits):
        # One bare line says nothing of how wide the request's levels are.
        for asked in COMMON_UNITS:
            levels = Levels({width(base) // width(unit) * asked: base}, asked)
            yield _Reading(IndentFit(levels, bare=True), asked, unit, LEAVES_BLOCK)


def _starts_in_place(site: Site, new: Sequence[str]) -> bool:
    """Whether only the old text lost its indentation, and the new text has the file's."""
    first = next(line for line in new if not is_blank(line))
    return not indent_of(site.old[0]) and indent_of(first) == indent_of(site.lines[site.row]) != ""


def _blanks(site: Site, new: Sequence[str]) -> set[str]:
    """Those that the request indents with."""
    return {indent_of(line)[:1] for line in (*site.old, *new) if not is_blank(line)}


def _by_unit(fit: IndentFit, unit: str) -> list[_Reading]:
    """A reading for each unit that the request may have."""
    own, steps = width(unit, fit.levels.tab), fit.levels.steps()
    if not steps:
        scaled = fit.levels.scaled_unit(own)
        likely = (scaled, 4, 2, 8) if unit == "\t" else (own, scaled)
        doubts = dict.fromkeys(filter(None, likely), 0)
        for asked in (*COMMON_UNITS, 1, 5, 6, 7):
            doubts.setdefault(asked, UNUSUAL * (1 if asked in COMMON_UNITS else 2))
        return [_Reading(fit, asked, unit, doubt) for asked, doubt in doubts.items()]
    if all(asked == actual for asked, actual in steps):
        return [_Reading(fit, own, unit)]
    steps.sort(key=lambda step: step[1] != own)
    for asked, actual in steps:
        if actual % own == 0 and asked * own % actual == 0:
            return [_Reading(fit, asked * own // actual, unit)]
    return [_Reading(fit, steps[0][0], " " * steps[0][1])]


def _shapes(
    site: Site, new: Sequence[str], reading: _Reading
) -> Iterator[tuple[list[str], list[LineSyntax]]]:
    """Each way in which `new` may stand under the reading, with its syntax."""
    lines = [reading.line(line) for line in new]
    yield from _with_strings(site, new, reading, lines)
    if (
        site.language == "yaml"
        and reading.asked
        and (aligned := _under_dashes(new, reading)) != lines
    ):
        yield from _with_strings(site, new, reading, aligned)


def _under_dashes(new: Sequence[str], reading: _Reading) -> list[str]:
    """YAML in which the keys of a list's item line up after its dash, whatever the unit is."""
    lines: list[str] = []
    items: list[tuple[int, _Reading]] = []
    for line in new:
        column = len(indent_of(line))
        while items and column < items[-1][0] and not is_blank(line):
            items.pop()
        lines.append((items[-1][1] if items else reading).line(line))
        if line.startswith("- ", column):
            levels = Levels({column + 2: indent_of(lines[-1]) + "  "}, TAB)
            items.append((column + 2, replace(reading, fit=IndentFit(levels, bare=False))))
    return lines


def _with_strings(
    site: Site, new: Sequence[str], reading: _Reading, lines: list[str]
) -> Iterator[tuple[list[str], list[LineSyntax]]]:
    """`lines` with their first line, their continuation lines and their strings put right."""
    lines = list(lines)
    leading = next(n for n, line in enumerate(new) if not is_blank(line))
    if reading.fit.bare and indent_of(new[leading]) == indent_of(site.old[0]):
        lines[leading] = indent_of(site.lines[site.row]) + new[leading].lstrip(BLANKS)
    syntax = syntax_of(site, lines)
    for n in range(leading + 1, len(new)) if site.hanging_indents else ():
        indent = site.hanging_indents.get(indent_of(new[n]))
        if indent is not None and site.is_continuation(syntax[n]) and not is_blank(new[n]):
            lines[n] = indent + new[n].lstrip(BLANKS)
    other = list(lines)
    for in_string, run in groupby(range(leading + 1, len(new)), lambda n: bool(syntax[n].quote)):
        if in_string:
            numbers = list(run)
            rows = slice(numbers[0], numbers[-1] + 1)
            ways = _string_shapes(site, new, lines, rows, syntax[rows.start - 1 : rows.start + 1])
            lines[rows], other[rows] = ways[0], ways[-1]
    yield lines, syntax
    if other != lines:
        yield other, syntax


def _string_shapes(
    site: Site, new: Sequence[str], lines: Sequence[str], rows: slice, syntax: Sequence[LineSyntax]
) -> list[list[str]]:
    """How the `rows` of a string may stand, given `syntax` of the line above and of their first."""
    written, moved = list(new[rows]), list(lines[rows])
    filled = [(a, b) for a, b in zip(written, moved, strict=True) if not is_blank(a)]
    if not filled or written == moved:
        return [moved]
    if site.language == "yaml":  # a block moves as one, whatever is indented within it
        asked, actual = map(indent_of, filled[0])
        if syntax[0].quote or not all(a.startswith(asked) for a, _ in filled):
            return [moved]
        return [moved, ["" if is_blank(a) else actual + a.removeprefix(asked) for a in written]]
    shifts = {_shift(*pair) for pair in filled}
    indents = [len(indent_of(line)) for line, _ in filled]
    if site.keeps_strings:
        # Old lines at the margin would look the same if the request had rescaled its strings.
        is_shown = any(indent_of(site.lines[row]) for row in site.string_rows)
        return [written] if is_shown or len(shifts) == 1 or syntax[1].is_prose else [written, moved]
    if syntax[1].is_prose or syntax[0].quote or site.string_rows:
        return [moved]
    if syntax[1].quote == NO_QUOTE and not indents[-1]:
        return [written]  # the word that ends a here-document must stay at the margin
    opener = new[rows.start - 1], lines[rows.start - 1]
    # A string at the margin may have been left there, or dedented to it along with its code.
    at_margin = min(indents) < len(indent_of(opener[0])) or not all(indents[:-1] or indents)
    return [moved] if shifts == {_shift(*opener)} and not at_margin else [moved, written]


def _shift(written: str, moved: str) -> tuple[int, int]:
    """How many spaces and tabs a line's indentation gained."""
    before, after = indent_of(written), indent_of(moved)
    return after.count(" ") - before.count(" "), after.count("\t") - before.count("\t")


def _judge(
    site: Site,
    around: Surroundings,
    reading: _Reading,
    new: Sequence[str],
    lines: list[str],
    syntax: Sequence[LineSyntax],
) -> _Outcome:
    structure = structure_of(site, lines)
    judged = ["" if place.quote else line for line, place in zip(lines, syntax, strict=True)]
    objections = reading.doubt + around.broken(judged) + BROKEN * structure.oddities
    misplaced = unusual = 0
    if any(fit.bare for fit in site.fits) or _blanks(site, new) >= {" ", "\t"}:
        misplaced = around.leaves_block(judged)
    if reading.asked:
        code = [line for line, place in zip(new, syntax, strict=True) if not place.quote]
        code = [line for line in code if not is_blank(line)][reading.fit.bare :]
        if not site.hanging_indents and not reading.keeps_nesting(code):
            objections += BROKEN
        unusual = around.unusual(judged)
    as_given = not reading.asked
    if has_offside_rule(site.language):
        structure.faults += around.has_foreign_blanks(judged)
        quibbles, leeway = misplaced + unusual, 0
        has_claim = as_given and not structure.is_senseless
    else:
        # Where braces do the nesting, code that is plainly misplaced shows that its strings are.
        objections += misplaced + unusual
        quibbles, leeway = 0, unusual
        has_claim = as_given and site.syntax[site.row].is_data
    is_doubtful = reading.doubt > 0
    return _Outcome(
        lines, structure, as_given, has_claim, is_doubtful, objections, quibbles, leeway
    )


def _undecided(site: Site, first: _Outcome, second: _Outcome) -> Refusal:
    differs = next(
        n for n, (a, b) in enumerate(zip(first.lines, second.lines, strict=True)) if a != b
    )
    start = max(0, differs - 2)

    def shown(title: str, outcome: _Outcome) -> str:
        lines = outcome.lines[start : start + _SHOWN_LINES]
        return "\n".join([title, *(f"|{line[:_SHOWN_COLUMNS]}" for line in lines)])

    titles = ("As given:", "Re-indented:") if first.as_given else ("One way:", "The other:")
    return Refusal(
        f"The new text can be indented in two ways in {site.path}, which mean different things."
        f" {_CURE}\n{shown(titles[0], first)}\n{shown(titles[1], second)}"
    )
