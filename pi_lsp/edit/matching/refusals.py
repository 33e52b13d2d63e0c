"""Why an edit does not land, and the place that a miss most resembles.

The first line of each message stands alone.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pi_lsp.edit.matching.landing import Landing
from pi_lsp.edit.matching.target import EditTarget, rows_by_term, tokens_of
from pi_lsp.edit.normalise import skeleton
from pi_lsp.edit.request import EditText, Pair
from pi_lsp.errors import Refusal
from pi_lsp.text import Span, differences, shared_lines

_LISTED_LINES = 50
_LEAST_SHARED = 0.5
_VOTES_PER_LINE = 20
_SHOWN_LINES = 60
_SHOWN_COLUMNS = 300


@dataclass(frozen=True)
class Closest:
    """The place that most resembles the old text."""

    line: int
    diff: str
    """It marks the request's lines with - and the file's with +."""
    differs_at: int
    """The first line of the file that is not as the request has it."""
    rows: range


class Ambiguous(Refusal):
    """The old text stands in several places, which begin on `rows` of the target.

    `land` takes an index into those; it is None when there were too many to check.
    """

    def __init__(
        self, target: EditTarget, rows: Sequence[int], land: Callable[[int], Landing] | None = None
    ) -> None:
        path, lines = target.file.path, [target.line_numbers[row] for row in rows]
        listed = ", ".join(map(str, lines[:_LISTED_LINES]))
        more = " and more" if len(lines) > _LISTED_LINES or not land else ""
        count = f"matches {len(lines):,}" if land else "resembles too many"
        super().__init__(
            f"The old text is ambiguous: it {count} places in {path}, at lines"
            f" {listed}{more}. Add neighbouring lines until it matches one."
        )
        self.target = target
        self.rows = rows
        self.lines = lines
        self.land = land


class NoMatch(Refusal):
    """The old text is not in the file."""

    def __init__(self, path: str, pair: Pair, closest: Closest | None) -> None:
        super().__init__(
            f"The old text is not in {path}. The closest place is line {closest.line}, which"
            f" differs at line {closest.differs_at}. Correct the old text.\n"
            f"--- old text\n+++ {path}:{closest.line}\n{closest.diff}"
            if closest
            else f"The old text is not in {path}, nor is anything like it. Check the path."
        )
        self.path = path
        self.pair = pair
        self.closest = closest


class AlreadyApplied(Refusal):
    """The file is as the edit would leave it."""


class AlreadyAdded(AlreadyApplied):
    """The old text is there, and so are the lines that the new text adds to it.

    Those lie in `span`. `landing` would add them once more.
    """

    def __init__(self, target: EditTarget, landing: Landing, span: Span) -> None:
        super().__init__(already_applied(target.file.path, landing.line))
        self.target = target
        self.landing = landing
        self.span = span


def already_applied(path: str, line: int) -> str:
    return f"The edit is already applied: {path} has the new text at line {line}."


def closest(target: EditTarget, old: EditText) -> Closest | None:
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


def _distance(asked: list[str], actual: list[str]) -> int:
    return len(asked) + len(actual) - 2 * len(list(shared_lines(asked, actual)))


def _best_start(target: EditTarget, lines: list[str]) -> int | None:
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


def _compare(target: EditTarget, asked: list[str], first: int, stop: int) -> Closest:
    """Shows differences of content if there are any, else those of spacing and nesting."""
    actual = target.lines[first:stop]
    changes = differences([skeleton(line) for line in asked], target.loose.lines[first:stop])
    changes = changes or differences(asked, actual)
    out, position = [], max(0, changes[0].new_start - 3) if changes else 0
    for i1, i2, j1, j2 in changes:
        out += [f" {line}" for line in actual[position:j1]]
        out += [f"-{line}" for line in asked[i1:i2]] + [f"+{line}" for line in actual[j1:j2]]
        position = j2
    out += [f" {line}" for line in actual[position : position + 3]]
    shown = [line[:_SHOWN_COLUMNS] for line in out[:_SHOWN_LINES]]
    if len(out) > _SHOWN_LINES:
        shown.append(f"({len(out) - _SHOWN_LINES:,} more lines)")
    differs = first + (changes[0].new_start if changes else 0)
    return Closest(
        target.line_numbers[first],
        "\n".join(shown),
        target.line_numbers[differs],
        range(first, min(stop, len(target.lines))),
    )


def resembles(ours: str, theirs: str) -> bool:
    """Whether two texts share most of their words and signs, in order."""
    a, b = tokens_of(ours), tokens_of(theirs)
    return 2 * len(list(shared_lines(a, b))) >= _LEAST_SHARED * (len(a) + len(b))
