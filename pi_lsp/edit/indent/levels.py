"""How a file indents, and whether a request's lines nest as the file's do."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import PurePosixPath

from pi_lsp.edit.indent.lexing import LineSyntax
from pi_lsp.edit.normalise import depth_of, indent_of, is_blank

TAB = 8
COMMON_UNITS = (4, 2, 8, 3)
_OPENS_BLOCK = re.compile(r"(?:[:{]|[-:] [|>][-+]?|\b(?:then|do|else))$")
_BULLET = re.compile(r"[-*+] ")
_TABS_ONLY = re.compile(r"(gnu)?makefile.*|.*\.(mk|go)")


def width(indent: str, tab: int = TAB) -> int:
    return len(indent.expandtabs(tab))


def opens_block(line: str) -> bool:
    return _OPENS_BLOCK.search(line.rstrip()[-8:]) is not None


def nests_by_one(parent: str, child: str) -> bool:
    """Whether `child`, if it is deeper than `parent`, should be deeper by exactly one level."""
    if _BULLET.match(parent.lstrip()):  # under YAML's `- key:`, the dash counts as a level too
        return not opens_block(parent) and _BULLET.match(child.lstrip()) is not None
    return opens_block(parent)


@dataclass(frozen=True)
class IndentStyle:
    """How some lines are indented."""

    unit: str
    """One level; "" if unknown."""
    uses: frozenset[str]
    """Each blank that begins a line."""
    steps: frozenset[str] = frozenset()
    """Each indentation by which some block nests. A file may quote code in another style."""

    @staticmethod
    def of(path: str, lines: Sequence[str]) -> "IndentStyle":
        filled = [(line, indent_of(line)) for line in lines if not is_blank(line)]
        votes: Counter[str] = Counter()
        steps = set()
        for (parent, outer), (child, inner) in pairwise(filled):
            step = inner[len(outer) :]
            if inner.startswith(outer) and (
                step == "\t" or (1 < len(step) <= TAB and "\t" not in step)
            ):
                votes[step] += 1
                if nests_by_one(parent, child):
                    votes[step] += 4
                    steps.add(step)
        uses = frozenset(indent[0] for _, indent in filled if indent not in ("", " "))
        if " " not in uses and _TABS_ONLY.fullmatch(PurePosixPath(path).name.lower()):
            return IndentStyle("\t", frozenset("\t"))
        return IndentStyle(max(votes, key=votes.__getitem__, default=""), uses, frozenset(steps))


@dataclass(frozen=True)
class Levels:
    """The file's indentation for each width that the request uses, a tab being `tab` columns."""

    indents: dict[int, str]
    tab: int

    @staticmethod
    def fit(pairs: Iterable[tuple[str, str]], tab: int) -> "Levels | None":
        """From the request's and the file's indent of each line; None if they nest differently."""
        indents: dict[int, str] = {}
        for asked, actual in pairs:
            if width(indents.setdefault(width(asked, tab), actual), tab) != width(actual, tab):
                return None
        ordered = sorted(indents.items())
        if any(width(a, tab) >= width(b, tab) for (_, a), (_, b) in pairwise(ordered)):
            return None
        return Levels(dict(ordered), tab)

    def steps(self) -> list[tuple[int, int]]:
        """From each level to the next: the request's columns and the file's."""
        return [
            (b - a, width(inner, self.tab) - width(outer, self.tab))
            for (a, outer), (b, inner) in pairwise(self.indents.items())
        ]

    def scaled_unit(self, unit: int) -> int | None:
        """The request's unit, if it has every line at the file's own depth."""
        widths = [(asked, width(indent, self.tab)) for asked, indent in self.indents.items()]
        asked, deepest = widths[-1]
        if not deepest or not asked or any(a * deepest != f * asked for a, f in widths):
            return None
        return None if asked * unit % deepest else asked * unit // deepest

    def skips_a_level(self, unit: int) -> bool:
        """Whether the file goes several levels in or out where the request goes another number."""
        steps = self.steps()
        if not unit or self.scaled_unit(unit) or all(asked == actual for asked, actual in steps):
            return False
        known = {asked for asked, actual in steps if actual == unit}
        return any(
            actual > unit
            and actual % unit == 0
            and asked != actual
            and all(asked * unit != actual * own for own in known)
            for asked, actual in steps
        )


@dataclass(frozen=True)
class IndentFit:
    """One way in which the request's indentation answers to the file's."""

    levels: Levels
    bare: bool
    """The first line came without its indentation, so it says nothing of depth."""


@dataclass(frozen=True)
class Site:
    """The old lines of a request, laid over a file's `lines` from `row` on."""

    path: str
    language: str
    """Its name in the table of languages, or ""."""
    lines: Sequence[str]
    syntax: Sequence[LineSyntax]
    """Of each of `lines`."""
    style: IndentStyle
    row: int
    old: Sequence[str]
    starts_line: bool
    starts_in_indent: bool
    """The old text matches exactly, but not from the first column."""
    whole_lines: bool

    @cached_property
    def fits(self) -> list[IndentFit]:
        """Each way in which the old lines nest as the file's do."""
        return self._fits_of(self._indents) or self._fits_of(self._statement_indents)

    @cached_property
    def hanging_indents(self) -> dict[str, str]:
        """The file's indent for each that the request gives continuation lines, if they differ."""
        if self._fits_of(self._indents):
            return {}
        return dict(
            pair for row, pair in self._indents.items() if row not in self._statement_indents
        )

    @property
    def is_indented_alike(self) -> bool:
        first, *rest = self._indents.values()
        bare = bool(rest) and not first[0]
        return all(asked == actual for asked, actual in (rest if bare else [first, *rest]))

    @cached_property
    def is_anchored(self) -> bool:
        """Whether the old text is indented, and just as the file is, so that it shows no slip."""
        indents = self._indents.values()
        is_alike = self.starts_line and all(asked == actual for asked, actual in indents)
        return is_alike and any(asked for asked, _ in indents)

    @cached_property
    def floor(self) -> int:
        """The width of the shallowest line that is matched."""
        matched = self.lines[self.row : self.row + len(self.old)]
        return min(depth_of(line) for line in matched if not is_blank(line))

    @cached_property
    def string_rows(self) -> list[int]:
        """The matched rows, after the first, that lie in a multi-line string."""
        rows = enumerate(self.old[1:], self.row + 1)
        return [row for row, line in rows if self.syntax[row].quote and not is_blank(line)]

    @cached_property
    def keeps_strings(self) -> bool:
        """Whether there are `string_rows`, all indented in the request as in the file."""
        return bool(self.string_rows) and all(
            indent_of(self.old[row - self.row]) == indent_of(self.lines[row])
            for row in self.string_rows
        )

    def is_continuation(self, syntax: LineSyntax) -> bool:
        """In most languages, braces hold statements rather than the rest of one."""
        return bool(syntax.bracket) and (syntax.bracket != "{" or self.language == "python")

    @cached_property
    def _indents(self) -> dict[int, tuple[str, str]]:
        """The request's indent and the file's, for each row that shows nesting."""
        frozen = set(self.string_rows if self.keeps_strings else ())
        return {
            row: (indent_of(line), indent_of(self.lines[row]))
            for row, line in enumerate(self.old, self.row)
            if not is_blank(line) and row not in frozen
        }

    @cached_property
    def _statement_indents(self) -> dict[int, tuple[str, str]]:
        return {
            row: pair
            for row, pair in self._indents.items()
            if row == self.row
            or self.syntax[row].quote
            or not self.is_continuation(self.syntax[row])
        }

    def _fits_of(self, indents: dict[int, tuple[str, str]]) -> list[IndentFit]:
        (asked, actual), *rest = indents.values()
        lacks_indent = bool(actual) and not asked and (len(self.old) > 1 or not self.whole_lines)
        may_be_bare = not self.starts_line or self.starts_in_indent or lacks_indent
        first = (asked if self.starts_line else "", actual)
        return _fits(first, tuple(rest), self.style.unit, may_be_bare)


@lru_cache(16)
def _fits(
    first: tuple[str, str], rest: tuple[tuple[str, str], ...], unit: str, may_be_bare: bool
) -> list[IndentFit]:
    """Cached, since the thousands of places in a repetitive file are mostly indented alike."""
    has_tabs = any("\t" in asked + actual for asked, actual in (first, *rest))
    fits = []
    for tab in (TAB, 4, 2) if has_tabs else (TAB,):
        full = Levels.fit([first, *rest], tab)
        if full and not full.skips_a_level(width(unit, tab)):
            fits.append(IndentFit(full, bare=False))
        bare = Levels.fit(rest or [(first[1], first[1])], tab) if may_be_bare else None
        if bare and _is_likely_bare(bare, width(unit, tab), len(rest)):
            fits.append(IndentFit(bare, bare=True))
    return fits


def _is_likely_bare(levels: Levels, unit: int, lines: int) -> bool:
    """Whether a bare first line is likelier than a mistake about what nests under it."""
    if all(asked == width(actual, levels.tab) for asked, actual in levels.indents.items()):
        return True
    if levels.skips_a_level(unit) or 0 in levels.indents:
        return False
    return lines > 1 or (levels.scaled_unit(unit) or 0) > 1
