"""From old and new text to the one place where they land, or the reason why there is none."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from pi_lsp.edit.closest import closest
from pi_lsp.edit.forms import indent_of, is_blank, skeleton
from pi_lsp.edit.match import Place, TooRepetitive, find
from pi_lsp.edit.nesting import width
from pi_lsp.edit.numbers import without_numbers
from pi_lsp.edit.refusals import AlreadyApplied, Ambiguous, NoMatch
from pi_lsp.edit.replace import Landing, land, replace_rows
from pi_lsp.edit.request import Block, Pair
from pi_lsp.edit.target import Target, with_lf
from pi_lsp.errors import Refusal
from pi_lsp.text import File, FileEdit, Span


def edit_file(file: File, pairs: Sequence[Pair]) -> FileEdit:
    """Match every pair against `file` as it is. Raises a Refusal unless all of them land."""
    target = Target(file)
    landings = []
    for number, pair in enumerate(pairs, 1):
        try:
            landings.append(locate(target, pair))
        except Refusal as refusal:
            if len(pairs) == 1:
                raise
            raise Refusal(f"Edit {number} of {len(pairs)}: {refusal}") from refusal
    return combine(file, list(zip(pairs, landings, strict=True)))


def combine(file: File, landed: Sequence[tuple[Pair, Landing]]) -> FileEdit:
    """One edit from several landings, which must not overlap."""
    claims = sorted(
        (span, landing.line)
        for pair, landing in landed
        for span in ([c.span for c in landing.changes] if pair.hunk else [landing.span])
    )
    for (first, line), (second, other) in pairwise(claims):
        if second.start < first.end or first == second:
            raise Refusal(
                f"The edits at lines {line} and {other} of {file.path} overlap. Merge them."
            )
    return FileEdit.change(file, *sorted(c for _, landing in landed for c in landing.changes))


def locate(target: Target, pair: Pair) -> Landing:
    """Raises Ambiguous, NoMatch, AlreadyApplied or a plain Refusal."""
    path = target.file.path
    pair = _cleaned(pair)
    if not pair.old:
        return _insert(target, pair)
    if pair.old == pair.new and pair.final_newline is None:
        raise AlreadyApplied(f"The old and new text for {path} are the same, so nothing changes.")
    pair, places = search(target, pair)
    if not places:
        raise _miss(target, pair)
    places = _narrowed(target, pair, places)
    if len(places) > 1:
        lines = [place.row + 1 for place in places]
        raise Ambiguous(path, lines, lambda n: land(target, pair, places[n]))
    landing = land(target, pair, places[0])
    if not landing.changes or _is_there(target.file.text, landing):
        raise _already_applied(path, landing.line)
    return landing


def search(target: Target, pair: Pair) -> tuple[Pair, list[Place]]:
    """The places of the old text, and the pair without line numbers if that is what it took."""
    pair = _cleaned(pair)
    try:
        places = find(target, Block(pair.old), pair.whole_lines) if pair.old else []
        if not places and (plain := without_numbers(pair.old, pair.new)) and plain[0].strip():
            pair = replace(pair, old=plain[0], new=plain[1])
            places = [p for p in find(target, Block(pair.old), pair.whole_lines) if p.whole]
    except TooRepetitive as many:
        raise Ambiguous(target.file.path, [row + 1 for row in many.rows]) from many
    return pair, places


def _cleaned(pair: Pair) -> Pair:
    old, new = (with_lf(text.removeprefix("\ufeff")) for text in (pair.old, pair.new))
    return replace(pair, old=old, new=new)


def _insert(target: Target, pair: Pair) -> Landing:
    """Text with nothing to match goes into an empty file, or where a hunk's header puts it."""
    rows = len(target.lines) - (target.lines[-1] == "")
    if pair.hunk and pair.below:
        row = _scope(target, pair.below).start or None
    elif pair.hunk and (pair.at_end or pair.line):
        row = rows if pair.at_end or not pair.line else pair.line - 1
    else:
        row = 0 if not target.file.text else None
    if row is None or row > rows or not pair.new:
        raise Refusal(
            f"The old text is empty, and {target.file.path} is not. Quote the lines to replace,"
            " or those next to which the new text goes."
        )
    lines = Block(pair.new).lines
    if row == len(target.lines):
        return replace_rows(target, row - 1, row, [target.lines[-1], *lines])
    return replace_rows(target, row, row, lines, pair.final_newline)


def _narrowed(target: Target, pair: Pair, places: list[Place]) -> list[Place]:
    """The places that a hunk's header singles out, else all of them."""
    if len(places) == 1:
        return places
    old = Block(pair.old)
    scope = _scope(target, pair.below)
    last = max((row for row, line in enumerate(target.lines) if not is_blank(line)), default=0)
    return (
        [place for place in places if place.row - old.lead + 1 == pair.line]
        or [place for place in places if pair.at_end and place.row + len(old.core) > last]
        or [place for place in places if scope.start - 1 <= place.row < scope.end]
        or places
    )


def _scope(target: Target, headings: Sequence[str]) -> Span:
    """The rows under the last of `headings`, each of which lies under the one before."""
    start, stop = 0, len(target.lines)
    for heading in map(skeleton, headings):
        rows = [row for row in range(start, stop) if target.loose.lines[row].startswith(heading)]
        rows = [row for row in rows if target.loose.lines[row] == heading] or rows
        if len(rows) != 1:
            return Span(0, len(target.lines))
        start, depth = rows[0] + 1, width(indent_of(target.lines[rows[0]]))
        outer = (
            row
            for row in range(start, stop)
            if target.loose.lines[row][:1] not in "){"
            and width(indent_of(target.lines[row])) <= depth
        )
        stop = next(outer, stop)
    return Span(start, stop)


def _is_there(text: str, landing: Landing) -> bool:
    """Whether the new text only adds to the old, and the file has those additions already."""
    matched = text[landing.span.start : landing.span.end]
    if not matched.strip() or landing.text.split() == matched.split():
        return False
    starts = {
        landing.span.start - at for at in (landing.text.find(matched), landing.text.rfind(matched))
    }
    return matched in landing.text and any(
        at >= 0 and text.startswith(landing.text, at) for at in starts
    )


def _miss(target: Target, pair: Pair) -> Refusal:
    """New text that stands in the file means the edit was applied, if it is no commonplace."""
    near = closest(target, Block(pair.old))
    try:
        _, places = search(target, replace(pair, old=pair.new))
    except Ambiguous:
        places = []
    size = len(Block(pair.old).lines) + len(Block(pair.new).lines)
    for place in places:
        if len(places) == 1 or (near and abs(place.row + 1 - near.line) <= size):
            return _already_applied(target.file.path, place.row + 1)
    return NoMatch(target.file.path, near)


def _already_applied(path: str, line: int) -> AlreadyApplied:
    return AlreadyApplied(f"The edit is already applied: {path} has the new text at line {line}.")
