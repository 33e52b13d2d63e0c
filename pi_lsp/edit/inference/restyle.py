"""A snippet's lines, moved to a file's depth and written with its indentation.

A snippet has no old text to show how it indents. Its blocks, and the lines that it shares with
the file, do.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from pi_lsp.edit.indent import COMMON_UNITS, IndentStyle, LineSyntax, scan
from pi_lsp.edit.inference.source import Change, ParsedCode
from pi_lsp.edit.normalise import depth_of, margin, open_brackets
from pi_lsp.text import differences, shared_lines

_FEW = 4
_OPENS_BLOCK = re.compile(
    r"[:{]\s*$|\b(?:do|then|else|begin)(?: \|.*\|)?\s*$"
    r"|^\s*(?:def|class|module|if|unless|(?:local )?function) .*[^,(;&|]$"
)
_ENDS_VALUE = re.compile(r'(?:["\d\]}]|true|false|null)$')
_GOES_ON = re.compile(r"(?:[=>|+,\\]|\b(?:AS|as|is|where))\s*$")


@dataclass(frozen=True)
class _Shift:
    """Lines at `base` go to `to`, and each `unit` columns beyond it become one `step`."""

    base: str
    to: str
    unit: int
    step: str

    def indent(self, written: str) -> str:
        columns = len(written.expandtabs(self.unit)) - len(self.base.expandtabs(self.unit))
        levels, rest = divmod(columns, self.unit)
        if levels < 0:
            return self.to[: max(0, len(self.to) + levels * len(self.step))] + " " * rest
        if self.step == "\t" and written.startswith("\t"):  # spaces after tabs only align
            return self.to + written.removeprefix(self.base)
        return self.to + self.step * levels + " " * rest


def restyle(
    new: Sequence[str], file: ParsedCode, rows: range, anchor: int, indent: str
) -> list[str]:
    """`new` as it should stand in place of those rows, with its line `anchor` at `indent`."""
    keys = ["".join(line.split()) for line in new]
    shared = list(shared_lines(file.keys[rows.start : rows.stop], keys))
    clean = {j for i, j in shared if not file.lines[rows.start + i].endswith((" ", "\t"))}
    new = [line.rstrip(" \t") if j in clean and keys[j] else line for j, line in enumerate(new)]
    known = {j: margin(file.lines[rows.start + i]) for i, j in shared if keys[j]}
    base = margin(new[anchor])
    if base == indent and _is_in_style(new, known):
        return list(new)
    if new[anchor].lstrip().startswith("*") and base.endswith(" ") and indent.endswith(" "):
        base, indent = base[:-1], indent[:-1]  # a comment's stars stand one column in
    syntax = scan(file.language_name, new)
    if any(line.quote for line in syntax):  # what seems to open a string may close one
        syntax = scan(file.language_name, [*file.lines[: rows.start], *new])[rows.start :]
    code = {j: line for j, line in enumerate(new) if keys[j] and not syntax[j].quote}
    shift = _best_shift(code, known, file.unit_near(rows.start), base, indent)
    frozen = set(_unmoved_strings(new, syntax, known))
    lines: list[str] = []
    for j, line in enumerate(new):
        if j in frozen or not line:
            lines.append(line)
        elif not keys[j]:
            lines.append(shift.indent(line))
        elif j in known and (syntax[j].quote or _is_only_aligned(j, new, lines, known, syntax[j])):
            lines.append(known[j] + line.lstrip())
        else:
            lines.append((_aligned(j, new, lines) or shift.indent(margin(line))) + line.lstrip())
    return lines


def with_first_indent(lines: Sequence[str], language: str) -> list[str]:
    """The lines, the first with the indentation that a selection's start cut off."""
    syntax = scan(language, lines)
    code = [n for n, line in enumerate(lines) if line.strip() and not syntax[n].is_data]
    if len(code) < 2 or code[0] or margin(lines[0]) or not all(margin(lines[n]) for n in code[1:]):
        return list(lines)
    body = [n for n in code[1:] if not syntax[n].quote and syntax[n].bracket not in ("(", "[")]
    base = margin(min((lines[n] for n in body or code[1:]), key=depth_of))
    last_of_header = lines[max(n for n in code if not body or n < body[0])]
    if lines[1].lstrip().startswith("*") and syntax[1].is_prose:
        base = margin(lines[1])[:-1]
    elif last_of_header.lstrip().startswith((")", "]")):
        base = margin(last_of_header)
    elif not body:
        base = ""
    elif margin(lines[body[0]]) == base and (
        _opens_block(last_of_header, lines[body[0]]) or _GOES_ON.search(last_of_header)
    ):
        base = base.removesuffix(IndentStyle.of("", [lines[n] for n in body]).unit or base)
    return [base + lines[0], *lines[1:]]


def with_commas(changes: Sequence[Change], file: ParsedCode) -> list[Change]:
    """Changes to JSON with a comma between members, and none after the last, where they meet."""
    lines: list[str] = []
    ends, position = [], 0
    for first, stop, new in sorted(changes, key=lambda it: (it.first, it.stop)):
        lines += file.lines[position:first]
        ends += [len(lines), len(lines) + len(new)]
        lines += new
        position = stop
    result = ParsedCode(file.path, [*lines, *file.lines[position:]], file.outliner)
    code = [row for row in result.rows if not result.is_comment(row)]
    lines = list(result.lines)
    for above, below in pairwise(code):
        line = lines[above].rstrip().removesuffix(",")
        if any(above < end <= below for end in ends) and _ENDS_VALUE.search(line):
            lines[above] = line if result.is_closer(below) else f"{line},"
    return [Change(i1, i2, lines[j1:j2]) for i1, i2, j1, j2 in differences(file.lines, lines)]


def _opens_block(line: str, following: str) -> bool:
    code = line.partition("  #")[0]
    is_comment = code.lstrip().startswith(("#", "//", "--"))
    is_empty = following.lstrip().startswith("}") or following.strip() == "end"
    return _OPENS_BLOCK.search(code) is not None and not is_comment and not is_empty


def _is_in_style(new: Sequence[str], known: Mapping[int, str]) -> bool:
    """Whether most of the indented lines that it shares with the file show no slip."""
    agree = [margin(new[j]) == actual for j, actual in known.items() if actual]
    return 3 * sum(agree) > 2 * len(agree)


def _best_shift(
    code: Mapping[int, str], known: Mapping[int, str], step: str, base: str, to: str
) -> _Shift:
    """The shift by which most blocks nest by one level, then by which most shared lines agree.

    Blocks come first, since the change itself may re-indent shared lines.
    """
    blocks = {
        (margin(above), margin(below))
        for above, below in pairwise(code.values())
        if depth_of(below) > depth_of(above)
        and _opens_block(above, below)
        and open_brackets(above, "(") >= 0
    }

    def merit(shift: _Shift) -> tuple[int, int, int]:
        level = sum(
            shift.indent(inner) == shift.indent(outer) + shift.step for outer, inner in blocks
        )
        agreeing = sum(shift.indent(margin(code[j])) == known[j] for j in known if j in code)
        on_grid = sum(
            len(shift.indent(it).lstrip("\t")) % max(len(shift.step), 2) == 0 for it in margins
        )
        is_exact = agreeing == len(known) > len(blocks) > 0 and len(set(known.values())) > 1
        steps = (len(shift.indent(inner)) - len(shift.indent(outer)) for outer, inner in blocks)
        keeps_levels = all(it and it % len(shift.step) == 0 for it in steps)
        return (
            len(blocks) if is_exact and keeps_levels else level,
            agreeing,
            on_grid == len(margins),
        )

    margins = set(map(margin, code.values()))
    own = IndentStyle.of("", list(code.values())).unit
    shifts = list(_shifts(own, step or own or "    ", base, to))
    if own and len(known) > _FEW:  # the file may be indented in another way here than around
        shifts.append(_Shift(base, to, len(own.expandtabs(4)), own))
    return max(shifts, key=merit)


def _shifts(own: str, step: str, base: str, to: str) -> Iterator[_Shift]:
    """Each unit that the snippet may have, likeliest first. Its `own` may be a continuation's."""
    scaled = len(base) * len(step) // len(to) if base.strip("\t") and to else 0
    likely = (scaled, *(len(unit) for unit in (step, own) if unit.startswith(" ")))
    yield from (_Shift(base, to, unit, step) for unit in (*likely, *COMMON_UNITS) if unit > 1)


def _unmoved_strings(
    new: Sequence[str], syntax: Sequence[LineSyntax], known: Mapping[int, str]
) -> Iterator[int]:
    """The lines of multi-line strings that did not move with the code, and must not move back."""
    for is_string, run in groupby(range(len(new)), key=lambda j: syntax[j].is_data):
        rows = list(run)
        stayed = [margin(new[j]) == known[j] for j in rows if j in known]
        opening = depth_of(new[max(rows[0] - 1, 0)])
        juts_out = any(new[j].strip() and depth_of(new[j]) < opening for j in rows)
        if is_string and (all(stayed) if stayed else juts_out):
            yield from rows


def _is_only_aligned(
    j: int, new: Sequence[str], done: Sequence[str], known: Mapping[int, str], syntax: LineSyntax
) -> bool:
    """Whether a shared line keeps its column: it goes on from one that did, or is a directive."""
    if new[j].startswith("#") and not known[j]:
        return True
    above = next((n for n in range(j - 1, -1, -1) if new[n].strip()), None)
    if above is None or margin(done[above]) != known.get(above):
        return False
    goes_on = new[above].rstrip().endswith((",", "(", "=", "\\", "&&", "||"))
    return (goes_on and syntax.bracket != "{") or len(known[j].lstrip("\t")) % 2 == 1


def _aligned(j: int, new: Sequence[str], done: Sequence[str]) -> str:
    """The indentation of a line that stands just under an open bracket, else ""."""
    column = len(margin(new[j]))
    outer = (n for n in range(j - 1, max(-1, j - 20), -1) if len(margin(new[n])) < column)
    if (above := next(outer, None)) is None:
        return ""
    line, beyond = new[above].rstrip(), column - len(margin(new[above]))
    is_open = open_brackets(line, "([") > 0
    is_under = is_open and beyond > 4 and column < len(line) and line[column - 1] in "(["
    return margin(done[above]) + " " * beyond if is_under else ""
