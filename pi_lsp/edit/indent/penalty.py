"""How unlike real code some indented lines look. It decides between readings of a request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pi_lsp.edit.indent.levels import IndentStyle, nests_by_one, opens_block, width
from pi_lsp.edit.normalise import depth_of, indent_of, is_blank, open_brackets

BROKEN = 4
LEAVES_BLOCK = 3
_OFF_GRID = 2
UNUSUAL = 1

_CLOSES = re.compile(r"[})\]]|end\b")
_STATEMENT = re.compile(r"(?!if|for|while|switch|else)[\w.]+(?:\(| = ).*[);]")
_MAKE_CONDITION = re.compile(r"ifn?(?:eq|def)\b")
_DEFINES = re.compile(
    r"(?:def|class|func|fn|function|export|pub|impl|async|type|if __name__)\b|@\w|#+ |[\w./-]+:"
)


@dataclass(frozen=True)
class Surroundings:
    """The lines around an edit, against which its new lines are judged."""

    style: IndentStyle
    floor: int
    """The width of the shallowest matched line."""
    follows: int
    """The width of the next line that is not blank."""

    def broken(self, lines: Sequence[str]) -> int:
        """For blanks that the file never indents with, and blocks that do not nest."""
        pairs = (pair for pair in pairwise(lines) if not any(map(is_blank, pair)))
        faults = sum(self._breaks_nesting(*pair) for pair in pairs)
        return BROKEN * (self.has_foreign_blanks(lines) + faults)

    def has_foreign_blanks(self, lines: Sequence[str]) -> bool:
        blanks = {indent[0] for indent in map(indent_of, _filled(lines)) if indent not in ("", " ")}
        # Under a Makefile's `ifeq`, spaces are right and a tab would begin a recipe.
        is_conditional = any(map(_MAKE_CONDITION.match, lines))
        return bool(self.style.uses and blanks - self.style.uses) and not is_conditional

    def unusual(self, lines: Sequence[str]) -> int:
        filled = _filled(lines)
        steps = [self._step(*pair) for pair in pairwise(filled)]
        # The rest of the file would nest under a last line that opens nothing.
        strands = (
            filled and depth_of(filled[-1]) < self.follows <= self.floor and not _opens(filled[-1])
        )
        return max([*steps, _OFF_GRID if strands else 0])

    def leaves_block(self, lines: Sequence[str]) -> int:
        """For a line shallower than the old ones, unless their block has ended or it defines."""
        code = ""
        for above, line in pairwise(["-", *lines]):
            code += above
            if depth_of(line) < self.floor and not is_blank(line):
                if _CLOSES.match(line.lstrip()) or open_brackets(code, "(") < 0:
                    return 0
                after_block = is_blank(above) and self.follows <= depth_of(line)
                return 0 if after_block and _DEFINES.match(line.lstrip()) else LEAVES_BLOCK
        return 0

    def _breaks_nesting(self, above: str, line: str) -> bool:
        if _CLOSES.match(line.lstrip()):
            return not _opens(above) and depth_of(line) >= depth_of(above)
        if depth_of(line) <= depth_of(above):
            return _opens(above) and not line.lstrip().startswith(("- ", "case ", "default:"))
        if _STATEMENT.fullmatch(above.strip()) and line.lstrip()[0].isalpha():
            return not open_brackets(above, "(")
        if not self.style.unit or not nests_by_one(above, line) or above.strip() == "else":
            return False
        steps = (self.style.unit, *self.style.steps)
        return all(indent_of(line) != indent_of(above) + step for step in steps)

    def _step(self, above: str, line: str) -> int:
        unit, step = width(self.style.unit), depth_of(line) - depth_of(above)
        if not unit or not step or (abs(step) == 1 and "*" in above[-2:] + line.lstrip()[:1]):
            return 0
        if step > 0 and above.lstrip().startswith("- ") and above.endswith(":"):
            return _OFF_GRID * (step != unit + len("- ") and not line.lstrip().startswith("- "))
        if nests_by_one(above, line) or above.rstrip().endswith(("(", "[")):
            is_usual = step == unit or " " * step in self.style.steps
            return _OFF_GRID * (not is_usual if step > 0 else step % unit != 0)
        if open_brackets(above, "("):
            return 0  # aligned with a bracket
        if step % unit:
            return _OFF_GRID
        if step > 0:
            return _OFF_GRID if step > unit else 0 if opens_block(above) else UNUSUAL
        return UNUSUAL * (step < -unit and depth_of(line) < self.floor)


def _opens(line: str) -> bool:
    return opens_block(line) or line.rstrip().endswith(("(", "["))


def _filled(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if not is_blank(line)]
