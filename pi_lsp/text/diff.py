"""Where two lists of lines differ, in near-linear time.

difflib is quadratic on repetitive lines, and its cure for that reports them all as changed.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_CONTEXT = 3
_STEPS_PER_LINE = 40
"""Past this effort a stretch is reported as one change: still right, but not the smallest."""


class Difference(NamedTuple):
    """`old[old_start:old_end]` became `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def differences(old: Sequence[str], new: Sequence[str]) -> list[Difference]:
    found, i, j = [], 0, 0
    for next_i, next_j in (*shared_lines(old, new), (len(old), len(new))):
        if (i, j) != (next_i, next_j):
            found.append(Difference(i, next_i, j, next_j))
        i, j = next_i + 1, next_j + 1
    return found


def shared_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The indexes in `old` and `new` of each line that stays, in order."""
    i = j = 0
    for next_i, next_j in (*_landmarks(old, new), (len(old), len(new))):
        if i < next_i and j < next_j:
            yield from ((i + x, j + y) for x, y in _between(old[i:next_i], new[j:next_j]))
        if next_i < len(old):
            yield next_i, next_j
        i, j = next_i + 1, next_j + 1


def unified(old: Sequence[str], new: Sequence[str], changes: Sequence[Difference]) -> str:
    """The hunks of a unified diff. The lines keep their endings."""
    out = []
    for hunk in _hunks(changes):
        lead = min(_CONTEXT, hunk[0].old_start)
        trail = min(_CONTEXT, len(old) - hunk[-1].old_end)
        position, end = hunk[0].old_start - lead, hunk[-1].old_end + trail
        added = _range(hunk[0].new_start - lead, hunk[-1].new_end + trail)
        out.append(f"@@ -{_range(position, end)} +{added} @@\n")
        for i1, i2, j1, j2 in hunk:
            out += _marked(" ", old[position:i1])
            out += _marked("-", old[i1:i2]) + _marked("+", new[j1:j2])
            position = i2
        out += _marked(" ", old[position:end])
    return "".join(out)


def _landmarks(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Patience diff: the longest ordered run of lines that each side holds exactly once."""
    in_old, in_new = Counter(old), Counter(new)
    place = {line: j for j, line in enumerate(new) if in_new[line] == in_old[line] == 1}
    tops: list[int] = []
    links: dict[int, tuple[int, int]] = {}
    for i, line in enumerate(old):
        if (j := place.get(line)) is not None:
            pile = bisect_left(tops, j)
            links[j] = (i, tops[pile - 1] if pile else -1)
            tops[pile : pile + 1] = [j]
    run, j = [], tops[-1] if tops else -1
    while j >= 0:
        i, previous = links[j]
        run.append((i, j))
        j = previous
    return run[::-1]


def _between(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    head, tail = shared_ends(old, new)
    yield from ((n, n) for n in range(head))
    middle = _myers(old[head : len(old) - tail], new[head : len(new) - tail])
    yield from ((head + x, head + y) for x, y in middle)
    yield from ((len(old) - n, len(new) - n) for n in range(tail, 0, -1))


def shared_start(old: Sequence[object], new: Sequence[object]) -> int:
    """The length of the common prefix of two texts, or of two lists of lines."""
    start, stop = 0, min(len(old), len(new))
    while start < stop:  # by halves, since comparing slices is far quicker than a loop
        middle = (start + stop + 1) // 2
        if old[start:middle] == new[start:middle]:
            start = middle
        else:
            stop = middle - 1
    return start


def shared_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """The lengths of their common prefix, and of the common suffix of what follows it."""
    head = shared_start(old, new)
    return head, shared_start(old[head:][::-1], new[head:][::-1])


class _Path(NamedTuple):
    """A run of `length` shared lines that ends at `x`, `y`, and the path that led to it."""

    x: int
    y: int
    length: int
    before: "_Path | None"


def _myers(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Myers's greedy search for the most shared lines; none if it takes too long."""
    steps = 0 if set(old).isdisjoint(new) else _STEPS_PER_LINE * (len(old) + len(new))
    starts: list[tuple[int, int, _Path | None]] = [(0, 0, None)]
    while steps > 0:
        paths = []
        for start, y, before in starts:
            x = start
            while x < len(old) and y < len(new) and old[x] == new[y]:
                x, y = x + 1, y + 1
            steps -= 1 + x - start
            paths.append(_Path(x, y, x - start, before))
            if x >= len(old) and y >= len(new):
                return _walk_back(paths[-1])
        inserting = [(path.x, path.y + 1, path) for path in paths]
        deleting = [(path.x + 1, path.y, path) for path in paths]
        inner = (a if a[0] > b[0] else b for a, b in zip(deleting, inserting[1:], strict=False))
        starts = [inserting[0], *inner, deleting[-1]]
    return []


def _walk_back(path: _Path | None) -> list[tuple[int, int]]:
    shared = []
    while path:
        shared += [(path.x - n, path.y - n) for n in range(1, path.length + 1)]
        path = path.before
    return shared[::-1]


def _hunks(changes: Sequence[Difference]) -> list[list[Difference]]:
    hunks: list[list[Difference]] = []
    for change in changes:
        if hunks and change.old_start - hunks[-1][-1].old_end <= 2 * _CONTEXT:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    return hunks


def _range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"


def _marked(mark: str, lines: Sequence[str]) -> list[str]:
    return [
        mark + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n")
        for line in lines
    ]
