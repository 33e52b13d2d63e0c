"""How a file indents, and whether a request's lines nest as the file's do."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath

from pi_lsp.edit.forms import indent_of, is_blank

TAB = 8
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
class Style:
    """`unit` is one level of indentation, "" if unknown; `uses` holds each blank that indents."""

    unit: str
    uses: frozenset[str]
    steps: frozenset[str] = frozenset()
    """Each indentation by which some block nests. A file may quote code in another style."""

    @staticmethod
    def of(path: str, lines: Sequence[str]) -> "Style":
        filled = [(line, indent_of(line)) for line in lines if not is_blank(line)]
        votes: Counter[str] = Counter()
        steps = set()
        for (parent, outer), (child, inner) in pairwise(filled):
            step = inner[len(outer) :]
            if inner.startswith(outer) and (step == "\t" or (len(step) > 1 and "\t" not in step)):
                votes[step] += 1
                if nests_by_one(parent, child):
                    votes[step] += 4
                    steps.add(step)
        uses = frozenset(indent[0] for _, indent in filled if indent not in ("", " "))
        if " " not in uses and _TABS_ONLY.fullmatch(PurePosixPath(path).name.lower()):
            return Style("\t", frozenset("\t"))
        return Style(max(votes, key=votes.__getitem__, default=""), uses, frozenset(steps))


@dataclass(frozen=True)
class Levels:
    """The file's indentation for each width that the request uses, a tab being `tab` columns."""

    indents: dict[int, str]
    tab: int

    @staticmethod
    def fit(pairs: Iterable[tuple[str, str]], tab: int) -> "Levels | None":
        """From the request's and the file's indent of each line; None if they nest differently."""
        indents: dict[int, str] = {}
        for asked, found in pairs:
            if width(indents.setdefault(width(asked, tab), found), tab) != width(found, tab):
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
        found = [(asked, width(indent, self.tab)) for asked, indent in self.indents.items()]
        asked, deepest = found[-1]
        if not deepest or not asked or any(a * deepest != f * asked for a, f in found):
            return None
        return None if asked * unit % deepest else asked * unit // deepest

    def skips_a_level(self, unit: int) -> bool:
        """Whether the file goes several levels in or out where the request goes another number."""
        steps = self.steps()
        if not unit or self.scaled_unit(unit) or all(asked == found for asked, found in steps):
            return False
        known = {asked for asked, found in steps if found == unit}
        return any(
            found > unit
            and found % unit == 0
            and asked != found
            and all(asked * unit != found * own for own in known)
            for asked, found in steps
        )
