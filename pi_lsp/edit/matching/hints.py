"""What a request says of its place: a line number, the file's end, an anchor line, or prose."""

import re
from collections.abc import Sequence

from pi_lsp.edit.matching.find import Match
from pi_lsp.edit.matching.target import EditTarget
from pi_lsp.edit.normalise import defined_name, depth_of, is_blank, skeleton
from pi_lsp.edit.request import EditText, Pair
from pi_lsp.errors import Refusal
from pi_lsp.text import shorten

_MOST_ANCHORS = 100
_AMPLE_LINES = 4
"""So many old lines name their place better than an anchor that a model recalls wrongly."""
_BEGINS_STATEMENT = re.compile(r"[\w@]")
_PLACES_IT = re.compile(
    r"\b(?<!as )(?<!like )(?:in|inside|within|(?:modif|updat|chang|fix|edit)\w*)"
    r" (?:the )?`([\w.:]+)",
    re.IGNORECASE,
)


def narrowed(target: EditTarget, pair: Pair, matches: list[Match]) -> list[Match]:
    """The matches that the header singles out, else all. Refuses if its anchor rules out all."""
    old = EditText(pair.old)
    if numbered := [match for match in matches if match.row - old.lead + 1 == pair.line]:
        return numbered
    if pair.below:
        matches = _anchored(target, pair, matches)
    if pair.at_end:
        last = next((n for n in range(len(target.lines) - 1, 0, -1) if target.lines[n].strip()), 0)
        return [match for match in matches if match.row + len(old.core) > last] or matches
    return matches


def named_place(target: EditTarget, rows: Sequence[int], prose: str) -> int | None:
    """The index of the one row that lies where the prose says, as in "Fix it in `Lamp.on`".

    None if the prose also names a definition that holds only other rows.
    """
    quoted = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", prose))))
    placing = set(re.findall(r"\w+", " ".join(_PLACES_IT.findall(prose))))
    if not placing or len(rows) > _MOST_ANCHORS:
        return None
    names = [_definitions_around(target, row) & quoted for row in rows]
    best = max(range(len(rows)), key=lambda n: len(names[n]))
    others = names[:best] + names[best + 1 :]
    return best if all(it < names[best] and (names[best] - it) & placing for it in others) else None


def _definitions_around(target: EditTarget, row: int) -> set[str]:
    names, depth = set(), depth_of(target.lines[row]) + 1
    for above in range(row, -1, -1):
        if (
            _BEGINS_STATEMENT.match(target.loose.lines[above])
            and depth_of(target.lines[above]) < depth
        ):
            depth = depth_of(target.lines[above])
            names.add(defined_name(target.lines[above]))
    return names


def anchor_rows(target: EditTarget, headings: Sequence[str]) -> list[int]:
    """The rows of the last of `headings`, each of which lies under the one before."""
    rows: list[int] = []
    for heading in headings:
        hits = [row for row in _rows_like(target, heading) if not rows or row > rows[0]]
        blocks = [block_of(target, row) for row in rows]
        rows = [row for row in hits if any(row in block for block in blocks)] or hits
        if not rows:
            raise Refusal(
                f"The hunk is for `{shorten(heading, 80)}`, which is not in {target.file.path}."
                " Correct the @@ line."
            )
    return rows


def block_of(target: EditTarget, row: int) -> range:
    """The row and those that lie under it. Closing brackets and comments end no block."""
    depth = depth_of(target.lines[row])
    beyond = (
        other
        for other in range(row + 1, len(target.lines))
        if _BEGINS_STATEMENT.match(target.loose.lines[other])
        and depth_of(target.lines[other]) <= depth
        and not target.syntax[other].quote
    )
    return range(row, next(beyond, len(target.lines)))


def _anchored(target: EditTarget, pair: Pair, matches: list[Match]) -> list[Match]:
    old = EditText(pair.old)
    rows = anchor_rows(target, pair.below)
    blocks = [block_of(target, row) for row in rows]
    inside = [
        match
        for match in matches
        if any(
            match.row in block or block.start - match.row in range(len(old.core))
            for block in blocks
        )
    ]
    if inside:
        return inside
    # What follows a block at its own depth, or follows a plain line, is in no other block.
    opens = any(depth_of(target.lines[row]) > depth_of(target.lines[rows[0]]) for row in blocks[0])
    below = [
        match
        for match in matches
        if match.row > rows[0]
        and (not opens or depth_of(target.lines[match.row]) <= depth_of(target.lines[rows[0]]))
    ]
    is_ample = sum(not is_blank(line) for line in old.core) >= _AMPLE_LINES
    if not below and not is_ample:
        raise Refusal(
            f"The old text is in {target.file.path}, but not under `{shorten(pair.below[-1], 80)}`."
            " Correct the @@ line."
        )
    return below or matches


def _rows_like(target: EditTarget, heading: str) -> list[int]:
    """Those that equal it, else begin with it, else hold it, else hold it up to its bracket."""
    wanted, lines = skeleton(heading), target.loose.lines
    name = "".join(wanted.partition("(")[:2])
    candidates = [row for row, line in enumerate(lines) if name in line]
    rows = (
        [row for row in candidates if lines[row] == wanted]
        or [row for row in candidates if lines[row].startswith(wanted)]
        or [row for row in candidates if wanted in lines[row]]
        or candidates
    )
    return rows[:_MOST_ANCHORS]
