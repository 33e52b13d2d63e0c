"""The place that a miss most resembles, and how it differs."""

from collections import Counter
from dataclasses import dataclass

from pi_lsp.edit.forms import skeleton
from pi_lsp.edit.request import Block
from pi_lsp.edit.target import Target, rows_by_term
from pi_lsp.text import differences, shared_lines

_VOTES_PER_LINE = 20
_SHOWN_LINES = 60
_SHOWN_COLUMNS = 300


@dataclass(frozen=True)
class Closest:
    """`diff` marks the request's lines with - and the file's with +."""

    line: int
    diff: str
    differs_at: int
    """The first line of the file that is not as the request has it."""


def closest(target: Target, old: Block) -> Closest | None:
    start = _best_start(target, old.core)
    if start is None:
        return None
    asked = [skeleton(line) for line in old.core]
    slack = len(asked) // 2 + 2
    first = max(0, start - slack)
    shared = list(shared_lines(asked, target.loose.lines[first : start + len(asked) + slack]))
    anchors = [(i, first + j) for i, j in shared if len(asked[i]) > 3] or [(0, start)]
    # Lines may be missing or extra, so the stretch from the first shared line to the last may fit.
    stretched = anchors[0][1] - anchors[0][0], anchors[-1][1] + len(asked) - anchors[-1][0]
    first, stop = min(
        ((max(0, first), stop) for first, stop in ((start, start + len(asked)), stretched)),
        key=lambda rows: _distance(asked, target.loose.lines[slice(*rows)]),
    )
    return _compare(target, old.core, first, stop)


def _distance(asked: list[str], found: list[str]) -> int:
    return len(asked) + len(found) - 2 * len(list(shared_lines(asked, found)))


def _best_start(target: Target, lines: list[str]) -> int | None:
    """Each line and word votes for the starts that would put it right; rare ones weigh more."""
    wanted, rows = rows_by_term(lines), target.rows_by_term
    votes: Counter[int] = Counter()
    effort = _VOTES_PER_LINE * (len(target.lines) + len(lines))
    for term in sorted(
        wanted.keys() & rows.keys(), key=lambda term: (len(rows[term]) * len(wanted[term]), term)
    ):
        weight = len(term) * len(target.lines) // len(rows[term])
        for n in wanted[term][: max(1, effort // len(rows[term])) if effort > 0 else 0]:
            effort -= len(rows[term])
            for row in rows[term]:
                votes[max(0, row - n)] += weight
    return min(votes, key=lambda start: (-votes[start], start), default=None)


def _compare(target: Target, asked: list[str], first: int, stop: int) -> Closest:
    """Shows differences of content if there are any, else those of spacing and nesting."""
    found = target.lines[first:stop]
    changes = differences([skeleton(line) for line in asked], target.loose.lines[first:stop])
    changes = changes or differences(asked, found)
    out, position = [], max(0, changes[0].new_start - 3) if changes else 0
    for i1, i2, j1, j2 in changes:
        out += [f" {line}" for line in found[position:j1]]
        out += [f"-{line}" for line in asked[i1:i2]] + [f"+{line}" for line in found[j1:j2]]
        position = j2
    out += [f" {line}" for line in found[position : position + 3]]
    shown = [line[:_SHOWN_COLUMNS] for line in out[:_SHOWN_LINES]]
    if len(out) > _SHOWN_LINES:
        shown.append(f"({len(out) - _SHOWN_LINES:,} more lines)")
    differs = first + (changes[0].new_start if changes else 0)
    return Closest(target.line_numbers[first], "\n".join(shown), target.line_numbers[differs])
