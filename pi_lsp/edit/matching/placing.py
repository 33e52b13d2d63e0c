"""From old and new text to the one place where they land, or the reason why there is none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from types import MappingProxyType
from typing import NamedTuple

from pi_lsp.edit.indent import width
from pi_lsp.edit.matching.find import Match, TooRepetitive, find
from pi_lsp.edit.matching.landing import Landing, land, replace_rows
from pi_lsp.edit.matching.refusals import AlreadyApplied, Ambiguous, NoMatch, closest
from pi_lsp.edit.matching.target import EditTarget
from pi_lsp.edit.normalise import indent_of, skeleton
from pi_lsp.edit.request import EditText, Pair, without_numbers
from pi_lsp.errors import Refusal
from pi_lsp.text import File, FileEdit, RelPath, with_line_ending


class Patch(NamedTuple):
    """The edits that a request comes to."""

    edits: list[FileEdit]
    warnings: list[str]
    as_given: Mapping[RelPath, str] = MappingProxyType({})
    """For each file that was re-indented, what it would be without that."""
    inferences: Sequence[str] = ()
    """A title for each thing that had to be inferred. Such a patch needs the user's consent."""


def edit_file(file: File, pairs: Sequence[Pair]) -> FileEdit:
    """Match every pair against `file` as it is. Raises a Refusal unless all of them land."""
    return match_pairs(file, pairs).edits[0]


def match_pairs(file: File, pairs: Sequence[Pair]) -> Patch:
    """As `edit_file`, with what the checks and the user need to know."""
    target = EditTarget(file)
    landings = []
    for number, pair in enumerate(pairs, 1):
        try:
            landings.append(locate(target, pair))
        except Refusal as refusal:
            if len(pairs) == 1:
                raise
            raise Refusal(f"Edit {number} of {len(pairs)}: {refusal}") from refusal
    edit = combine(file, list(zip(pairs, landings, strict=True)))
    return Patch([edit], [], as_given(file, landings))


def as_given(file: File, landings: Sequence[Landing]) -> dict[RelPath, str]:
    """The file's entry in `Patch.as_given`, if it has one."""
    if all(landing.as_given is None for landing in landings):
        return {}
    changes = {change for one in landings for change in one.as_given or one.changes}
    return {file.path: FileEdit.change(file, *changes).after}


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


def locate(target: EditTarget, pair: Pair) -> Landing:
    """Raises Ambiguous, NoMatch, AlreadyApplied or a plain Refusal."""
    path = target.file.path
    pair = _cleaned(pair)
    if not pair.old:
        return _insert(target, pair)
    if pair.old == pair.new and pair.final_newline is None:
        raise AlreadyApplied(f"The old and new text for {path} are the same, so nothing changes.")
    pair, matches = search(target, pair)
    if not matches:
        raise _miss(target, pair)
    matches = _narrowed(target, pair, matches)
    if len(matches) > 1:
        lines = [target.line_numbers[match.row] for match in matches]
        raise Ambiguous(path, lines, lambda n: land(target, pair, matches[n]))
    landing = land(target, pair, matches[0])
    if not landing.changes or _is_there(target.file.text, landing):
        raise _already_applied(path, landing.line)
    return landing


def search(target: EditTarget, pair: Pair) -> tuple[Pair, list[Match]]:
    """The places of the old text, and the pair without line numbers if that is what it took."""
    pair = _cleaned(pair)
    try:
        matches = find(target, EditText(pair.old), pair.whole_lines) if pair.old else []
        if not matches and (plain := without_numbers(pair.old, pair.new)) and plain[0].strip():
            pair = replace(pair, old=plain[0], new=plain[1])
            matches = [m for m in find(target, EditText(pair.old), pair.whole_lines) if m.whole]
    except TooRepetitive as many:
        lines = [target.line_numbers[row] for row in many.rows]
        raise Ambiguous(target.file.path, lines) from many
    return pair, matches


def holds(target: EditTarget, text: str) -> bool:
    """Whether the lines of `text` stand in the file, once or more."""
    try:
        return bool(search(target, Pair(text, "", whole_lines=True))[1])
    except Ambiguous:
        return True


def _cleaned(pair: Pair) -> Pair:
    old, new = (with_line_ending(text.removeprefix("\ufeff")) for text in (pair.old, pair.new))
    return replace(pair, old=old, new=new)


def _insert(target: EditTarget, pair: Pair) -> Landing:
    """Text with nothing to match goes into an empty file, under a heading, or at the end."""
    lines = EditText(pair.new).lines
    if lines and not target.file.text.strip():  # Neovim's empty buffer holds a line ending
        ended = pair.new.endswith("\n") and pair.final_newline is not False
        return replace_rows(target, 0, len(target.lines), lines, ended)
    if pair.new.strip() and with_line_ending(target.file.text).rstrip() == pair.new.rstrip():
        raise _already_applied(target.file.path, 1)
    end = len(target.lines) - (target.lines[-1] == "")
    row = _scope(target, pair.below).start if pair.below else end if pair.at_end else 0
    if not row:
        raise Refusal(
            f"The old text is empty, and {target.file.path} is not. Quote the lines to replace,"
            " or those next to which the new text goes."
        )
    beside = target.lines[row:][: len(lines)] if pair.below else target.lines[:row][-len(lines) :]
    if beside == lines and pair.new.strip():
        raise _already_applied(target.file.path, target.line_numbers[row])
    if row == len(target.lines):
        return replace_rows(target, row - 1, row, [target.lines[-1], *lines])
    return replace_rows(target, row, row, lines)


def _narrowed(target: EditTarget, pair: Pair, matches: list[Match]) -> list[Match]:
    """The places that a hunk's header singles out, else all of them."""
    old, scope = EditText(pair.old), _scope(target, pair.below)
    if matches[-1].row + len(old.core) < scope.start:
        raise Refusal(
            f"The old text is in {target.file.path}, but not below {pair.below[-1]!r}."
            " Correct the @@ line."
        )
    last = next((n for n in range(len(target.lines) - 1, 0, -1) if target.lines[n].strip()), 0)
    return (
        [match for match in matches if match.row - old.lead + 1 == pair.line]
        or [match for match in matches if pair.at_end and match.row + len(old.core) > last]
        or [match for match in matches if scope.start - 1 <= match.row < scope.stop]
        or matches
    )


def _scope(target: EditTarget, headings: Sequence[str]) -> range:
    """The rows under the last of `headings`, each of which lies under the one before."""
    start, stop = 0, len(target.lines)
    for heading in map(skeleton, headings):
        rows = [row for row in range(start, stop) if target.loose.lines[row].startswith(heading)]
        rows = [row for row in rows if target.loose.lines[row] == heading] or rows
        if len(rows) != 1:
            return range(len(target.lines))
        start, depth = rows[0] + 1, width(indent_of(target.lines[rows[0]]))
        outer = (
            row
            for row in range(start, stop)
            if target.loose.lines[row][:1] not in "){"
            and width(indent_of(target.lines[row])) <= depth
        )
        stop = next(outer, stop)
    return range(start, stop)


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


def _miss(target: EditTarget, pair: Pair) -> Refusal:
    near = closest(target, EditText(pair.old))
    try:
        _, matches = search(target, replace(pair, old=pair.new))
    except Ambiguous:
        matches = []
    reach = pair.old.count("\n") + pair.new.count("\n") + 2
    for match in matches:
        line = target.line_numbers[match.row]
        if len(matches) == 1 or (near and abs(line - near.line) <= reach):
            if _is_done(pair, target.loose.lines[max(0, match.row - reach) : match.row + reach]):
                return _already_applied(target.file.path, line)
            break
    return NoMatch(target.file.path, near)


def _is_done(pair: Pair, around: list[str]) -> bool:
    """A deletion's new text stood there all along, so its removed lines must be gone too."""
    old, new = (set(skeleton(text).split()) for text in (pair.old, pair.new))
    return bool(new - old) or not any(len(line) > 3 for line in (old - new) & set(around))


def _already_applied(path: str, line: int) -> AlreadyApplied:
    return AlreadyApplied(f"The edit is already applied: {path} has the new text at line {line}.")
