"""How unlike real code some indented lines look. It decides between readings of a request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pi_lsp.edit.forms import indent_of, is_blank
from pi_lsp.edit.nesting import Style, nests_by_one, opens_block, width

BROKEN = 4
_LEAVES_BLOCK = 3
_UNUSUAL = 1

_CLOSES = re.compile(r"[})\]]|end\b")
_STATEMENT = re.compile(r"(?!if|for|while|switch|else)[\w.]+(?:\(| = ).*[);]")
_DEFINES = re.compile(
    r"(?:def|class|func|fn|function|export|pub|impl|async|type|if __name__)\b|@\w|#+ |[\w./-]+:"
)


@dataclass(frozen=True)
class Setting:
    """`floor` is the width of the shallowest matched line, and `follows` of the line after."""

    style: Style
    floor: int
    follows: int

    def broken(self, lines: Sequence[str]) -> int:
        """For blanks that the file never indents with, and blocks that do not nest."""
        blanks = {indent[0] for indent in map(indent_of, _filled(lines)) if indent not in ("", " ")}
        foreign = bool(self.style.uses and blanks - self.style.uses)
        pairs = (pair for pair in pairwise(lines) if not any(map(is_blank, pair)))
        return BROKEN * (foreign + sum(self._breaks_nesting(*pair) for pair in pairs))

    def unusual(self, lines: Sequence[str]) -> int:
        return _UNUSUAL * sum(self._is_unusual(*pair) for pair in pairwise(_filled(lines)))

    def leaves_block(self, lines: Sequence[str]) -> int:
        """For a line shallower than every old one, other than a definition after their block."""
        for above, line in pairwise(["-", *lines]):
            if _depth(line) < self.floor and not is_blank(line):
                after_block = is_blank(above) and self.follows <= _depth(line)
                return 0 if after_block and _DEFINES.match(line.lstrip()) else _LEAVES_BLOCK
        return 0

    def _breaks_nesting(self, above: str, line: str) -> bool:
        if _CLOSES.match(line.lstrip()):
            return not _opens(above) and _depth(line) >= _depth(above)
        if _depth(line) <= _depth(above):
            return _opens(above) and not line.lstrip().startswith(("- ", "case ", "default:"))
        if _STATEMENT.fullmatch(above.strip()) and line.lstrip()[0].isalpha():
            return above.count("(") == above.count(")")
        unit = self.style.unit
        return (
            bool(unit) and nests_by_one(above, line) and indent_of(line) != indent_of(above) + unit
        )

    def _is_unusual(self, above: str, line: str) -> bool:
        unit, step = width(self.style.unit), _depth(line) - _depth(above)
        if not unit or abs(step) <= 1:
            return False
        if _opens(above):
            return step != unit
        if above.count("(") != above.count(")"):
            return False  # aligned with a bracket
        if step > 0:
            return step != unit or not (nests_by_one(above, line) or above.endswith("\\"))
        return step % unit != 0 or (step != -unit and _depth(line) < self.floor)


def _opens(line: str) -> bool:
    return opens_block(line) or line.rstrip().endswith(("(", "["))


def _depth(line: str) -> int:
    return width(indent_of(line))


def _filled(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if not is_blank(line)]
