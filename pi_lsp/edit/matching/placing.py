"""From old and new text to the one place where they land, or the reason why there is none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pi_lsp.edit.formats import inline_placeholder, is_ellipsis, is_placeholder
from pi_lsp.edit.matching.find import Match, TooRepetitive, find
from pi_lsp.edit.matching.hints import anchor_rows, narrowed
from pi_lsp.edit.matching.landing import Landing, land, replace_rows, with_lone_crs
from pi_lsp.edit.matching.refusals import (
    AlreadyAdded,
    AlreadyApplied,
    Ambiguous,
    NoMatch,
    already_applied,
    closest,
    resembles,
)
from pi_lsp.edit.matching.repairs import Counterparts, blank_line_repairs, near_misses, rebased
from pi_lsp.edit.matching.target import EditTarget
from pi_lsp.edit.normalise import indent_of, is_blank, skeleton
from pi_lsp.edit.request import EditText, Pair, without_numbers
from pi_lsp.errors import Refusal
from pi_lsp.syntax import IMPORT_LINE
from pi_lsp.text import Span, differences, shorten, with_line_ending

_TELLING_CHARACTERS = 30
"""Text this long does not stand in a file by chance."""


class Candidate(NamedTuple):
    """A match, and the pair as it had to be read to make it."""

    pair: Pair
    match: Match


def locate(target: EditTarget, pair: Pair, infer: bool = False) -> Landing:
    """Raises Ambiguous, NoMatch, AlreadyApplied or a plain Refusal.

    With `infer`, a near miss lands too, and its landing says so.
    """
    path = target.file.path
    request, pair = pair, _cleaned(pair)
    if not pair.old:
        return _insert(target, pair)
    if pair.old == pair.new and pair.final_newline is None:
        raise AlreadyApplied(f"The old and new text for {path} are the same, so nothing changes.")
    candidates = search(target, pair)
    if not candidates:
        miss = _miss(target, pair)
        if infer and isinstance(miss, NoMatch) and (landing := _infer(target, pair)):
            return landing
        raise miss
    chosen = narrowed(target, candidates[0].pair, [match for _, match in candidates])
    if len(chosen) < len(candidates):
        starts = {match.start for match in chosen}
        candidates = [one for one in candidates if one.match.start in starts]
    if len(candidates) > 1:
        rows = [match.row for _, match in candidates]
        if all(_is_applied(target, *one) for one in candidates):
            raise AlreadyApplied(already_applied(path, target.line_numbers[rows[0]]))
        raise Ambiguous(target, rows, lambda n: _land(target, *candidates[n]))
    return with_lone_crs(target, _land(target, *candidates[0]), request)


def search(target: EditTarget, pair: Pair) -> list[Candidate]:
    """The places of the old text: as it is, without line numbers, or with other blank lines."""
    pair = _cleaned(pair)
    if not pair.old:
        return []
    try:
        matches = find(target, EditText(pair.old), pair.whole_lines)
        if is_ellipsis(pair.old):  # within a line or a string, it is not what was meant
            matches = [m for m in matches if m.whole and not target.syntax[m.row].quote]
        if not matches and (plain := without_numbers(pair.old, pair.new)) and plain[0].strip():
            pair = replace(pair, old=plain[0], new=plain[1])
            matches = [m for m in find(target, EditText(pair.old), pair.whole_lines) if m.whole]
        return [Candidate(pair, match) for match in matches] or [
            Candidate(repair.pair, match)
            for repair in blank_line_repairs(target, pair)
            for match in find(target, EditText(repair.pair.old), pair.whole_lines)
            if match.row == repair.row
        ]
    except TooRepetitive as many:
        raise Ambiguous(target, [min(row, len(target.lines)) for row in many.rows]) from many


def holds(target: EditTarget, text: str, whole_lines: bool = True) -> bool:
    """Whether the lines of `text` stand in the file, once or more."""
    try:
        return bool(search(target, Pair(text, "", whole_lines)))
    except Ambiguous:
        return True


def land_at_closest(target: EditTarget, miss: NoMatch) -> Landing | None:
    """The request's changes, made where the file most resembles its old text, if it does enough."""
    if not miss.closest:
        return None
    old, rows = EditText(miss.pair.old), miss.closest.rows
    actual = target.loose.lines[rows.start : rows.stop]
    text = "\n".join(target.lines[rows.start : rows.stop])
    if not actual or not actual[0] or not resembles(old.text, text):
        return None
    stretches = []
    for i1, i2, j1, j2 in differences([skeleton(line) for line in old.core], actual):
        asked, found = range(old.lead + i1, old.lead + i2), rows[j1:j2]
        if len(asked) == len(found):  # line by line, so that each is kept or changed alone
            stretches += [
                Counterparts(asked[n : n + 1], found[n : n + 1]) for n in range(len(asked))
            ]
        else:
            stretches.append(Counterparts(asked, found))
    pair = rebased(target, miss.pair, stretches, rows.start)
    pair = replace(pair, whole_lines=True, below=(), line=rows.start - old.lead + 1)
    try:
        return replace(locate(target, pair), inference="Apply at the closest place")
    except Refusal:
        return None


def _cleaned(pair: Pair) -> Pair:
    old, new = (with_line_ending(text.removeprefix("\ufeff")) for text in (pair.old, pair.new))
    return replace(pair, old=old, new=new)


def _land(target: EditTarget, pair: Pair, match: Match) -> Landing:
    warning = check_placeholders(target.file.path, pair)
    landing = land(target, pair, match)
    if there := _already_there(target.file.text, landing):
        raise AlreadyAdded(target, landing, there)
    if not landing.changes:
        raise AlreadyApplied(already_applied(target.file.path, landing.line))
    return replace(landing, warning=warning)


def _is_applied(target: EditTarget, pair: Pair, match: Match) -> bool:
    try:
        _land(target, pair, match)
    except Refusal as refusal:
        return isinstance(refusal, AlreadyApplied)
    return False


def check_placeholders(path: str, pair: Pair) -> str | None:
    """Refuses new text that leaves out lines that the edit would delete. Warns of other such."""
    old, new = (
        [line for line in EditText(text).lines if not is_blank(line)]
        for text in (pair.old, pair.new)
    )
    if not any(
        is_placeholder(line) or is_ellipsis(line) or inline_placeholder(line) for line in new
    ):
        return None
    old_keys, new_keys = ([skeleton(line) for line in lines] for lines in (old, new))
    quoted, warning = set(old_keys), None
    for i1, i2, j1, j2 in differences(old_keys, new_keys):
        for n in (n for n in range(j1, j2) if new_keys[n] not in quoted):
            if is_ellipsis(new[n]):
                is_stub = path.endswith((".py", ".pyi")) and _is_whole_body(new, n, old[i1:i2])
                deletes = i2 > i1 and not (is_stub and (j2 - j1 == 1 or i2 - i1 <= j2 - j1))
            elif is_placeholder(new[n]):
                mark = new_keys[n][0]
                deletes = any(key[0] != mark for key in old_keys[i1:i2])  # not just a comment
                warning = f"The new text for {path} has `{_shown(new[n])}`. It is written as it is."
            elif inline := inline_placeholder(new[n]):
                deletes = i2 > i1 and not any(inline in line for line in old[i1:i2])
            else:
                continue
            if deletes:
                raise Refusal(
                    f"The new text for {path} has `{_shown(new[n])}` in place of lines that would"
                    " be deleted. Write them out, or leave them out of the old text too."
                )
    return warning


def _is_whole_body(lines: Sequence[str], n: int, replaced: Sequence[str]) -> bool:
    """Whether the `...` at `n` is all of its block but for a docstring, as in a Python stub."""
    depth = len(indent_of(lines[n]))
    if any(len(indent_of(line)) >= depth for line in lines[n + 1 : n + 2]):
        return False
    return lines[n - 1].rstrip().endswith((":", '"""')) if n else len(lines) == 1 or not replaced


def _shown(line: str) -> str:
    return shorten(line.strip(), 60)


def _infer(target: EditTarget, pair: Pair) -> Landing | None:
    try:
        for title, pairs in near_misses(target, pair):
            try:
                landings = [locate(target, one) for one in pairs]
            except (NoMatch, AlreadyApplied):
                continue
            except Ambiguous as ambiguous:  # so that no choice lands without the inference's name
                raise Refusal(str(ambiguous)) from ambiguous
            first, last = landings[0], landings[-1]
            return replace(
                first,
                span=Span(first.span.start, last.span.end),
                changes=tuple(change for landing in landings for change in landing.changes),
                inference=f"{title}, at line {first.line} of {target.file.path}",
            )
    except TooRepetitive:
        pass
    return None


def _insert(target: EditTarget, pair: Pair) -> Landing:
    """Text with nothing to match goes into an empty file, under a heading, or at the end."""
    path, lines = target.file.path, EditText(pair.new).lines
    if lines and not target.file.text.strip():  # Neovim's empty buffer holds a line ending
        ended = pair.new.endswith("\n") and pair.final_newline is not False
        return replace_rows(target, 0, len(target.lines), lines, ended)
    if pair.new.strip() and with_line_ending(target.file.text).rstrip() == pair.new.rstrip():
        raise AlreadyApplied(already_applied(path, 1))
    row, warning = 0, check_placeholders(path, pair)
    if pair.below:
        rows = anchor_rows(target, pair.below)
        row = rows[0] + 1 if len(rows) == 1 else 0
    elif pair.at_end:
        row = len(target.lines) - (target.lines[-1] == "")
    beside = target.lines[row:][: len(lines)] if pair.below else target.lines[:row][-len(lines) :]
    if row and beside == lines and pair.new.strip():
        raise AlreadyApplied(already_applied(path, target.line_numbers[row]))
    if pair.at_end and not pair.hunk:
        if (offset := target.exact.text.find(f"\n{pair.new.strip()}\n")) >= 0:
            line = target.line_numbers[target.exact.point(offset + 1).row]
            raise AlreadyApplied(already_applied(path, line))
        row = 0 if _repeats_file(target, lines) else row
        warning = f"The old text is empty, so the new text was added at the end of {path}."
    if not row:
        raise Refusal(
            f"The old text is empty, and {path} is not. Quote the lines to replace,"
            " or those next to which the new text goes."
        )
    if row == len(target.lines):
        landing = replace_rows(target, row - 1, row, [target.lines[-1], *lines])
    else:
        landing = replace_rows(target, row, row, lines)
    return replace(landing, warning=warning)


def _repeats_file(target: EditTarget, lines: Sequence[str]) -> bool:
    """Whether the lines define something anew, and so may be meant to replace the file's text."""

    def heads(lines: Sequence[str]) -> set[str]:
        top = (line for line in lines if line[:1].isalpha())
        return {skeleton(line).partition("(")[0].partition("=")[0] for line in top}

    only_imports = all(IMPORT_LINE.match(line) for line in lines if not is_blank(line))
    return not only_imports and not heads(lines).isdisjoint(heads(target.lines))


def _already_there(text: str, landing: Landing) -> Span | None:
    """Where the new text stands, if it only adds to the old and the file has those additions."""
    matched, new = text[landing.span.start : landing.span.end], landing.text
    if not matched.strip() or new.split() == matched.split() or matched not in new:
        return None
    starts = (landing.span.start - at for at in (new.find(matched), new.rfind(matched)))
    return next(
        (Span(at, at + len(new)) for at in starts if at >= 0 and text.startswith(new, at)), None
    )


def _miss(target: EditTarget, pair: Pair) -> Refusal:
    near = closest(target, EditText(pair.old))
    try:
        candidates = search(target, replace(pair, old=pair.new))
    except Ambiguous:
        candidates = []
    reach = pair.old.count("\n") + pair.new.count("\n") + 2
    rows = near.rows if near else range(0)
    # The new text may stand somewhere by chance, while the old is only misquoted.
    is_telling = (
        len(candidates) == 1
        and (not near or len(skeleton(pair.new)) >= _TELLING_CHARACTERS)
        and not resembles(pair.old, "\n".join(target.lines[rows.start : rows.stop]))
    )
    for read, match in candidates:
        stop = match.row + len(EditText(read.old).core)
        if is_telling or (match.row < rows.stop and rows.start < stop):
            if _is_done(pair, target.loose.lines[max(0, match.row - reach) : match.row + reach]):
                line = target.line_numbers[match.row]
                return AlreadyApplied(already_applied(target.file.path, line))
            break
    return NoMatch(target.file.path, pair, near)


def _is_done(pair: Pair, around: list[str]) -> bool:
    """A deletion's new text stood there all along, so its removed lines must be gone too."""
    old, new = (set(skeleton(text).split()) for text in (pair.old, pair.new))
    return bool(new - old) or not any(len(line) > 3 for line in (old - new) & set(around))
