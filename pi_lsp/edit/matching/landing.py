"""The changes that put new text at a place."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from pi_lsp.edit.indent import reindent
from pi_lsp.edit.matching.find import Match, site_of
from pi_lsp.edit.matching.target import EditTarget, RowColumn
from pi_lsp.edit.normalise import BLANKS, indent_of, is_blank, skeleton
from pi_lsp.edit.request import EditText, Pair
from pi_lsp.text import Replace, Span, differences, shared_lines, split_lines

_LONE_CR = re.compile(r"\r(?!\n)")
_MINIFIED_COLUMNS = 10_000
"""So long a line has no indentation to suit, and each reading of it would lex it again."""


@dataclass(frozen=True)
class Landing:
    """What one pair of old and new text does to a file."""

    line: int
    span: Span
    """What the old text matched. It begins on `line`."""
    text: str
    """What stands in `span` afterwards."""
    changes: tuple[Replace, ...]
    as_given: tuple[Replace, ...] | None = None
    """What `changes` would be without re-indenting, if there was any."""
    warning: str | None = None
    inference: str | None = None
    """What had to be inferred for it to land."""


def land(target: EditTarget, pair: Pair, match: Match) -> Landing:
    """`pair` has LF endings."""
    old, new = EditText(pair.old), EditText(pair.new)
    ragged = old.lead > 0 or (old.trail > 0 and not old.text.endswith("\n"))
    respaced = skeleton(pair.old).strip("\n") == skeleton(pair.new).strip("\n")
    if match.exact and not pair.whole_lines and (ragged or respaced or not old.core):
        return _splice(target, match.row, match.start, match.end, pair.new.split("\n"))
    is_from_a_tool = pair.hunk and pair.line == match.start.row + 1
    if match.exact and (respaced or is_from_a_tool or not old.core):
        return replace_rows(
            target, match.start.row, match.start.row + len(old.lines), new.lines, pair.final_newline
        )
    if match.whole:
        return _land_lines(target, pair, match)
    return _land_part(target, old, new, match)


def replace_rows(
    target: EditTarget, first: int, stop: int, lines: list[str], final_newline: bool | None = None
) -> Landing:
    """Put `lines` in place of those rows. Lines that stay keep their own endings."""
    before = target.lines[first:stop]
    ending = _ending(target, first, stop)
    old = [line + target.ending_of(row) for row, line in enumerate(before, first)]
    new = [line + ending for line in lines]
    for i, j in shared_lines(before, lines):
        new[j] = lines[j] + (target.ending_of(first + i) or ending)
    for i1, i2, j1, j2 in differences(before, lines) if ending != "\r" else ():
        for i, j in zip(range(i1, i2), range(j1, j2), strict=True) if i2 - i1 == j2 - j1 else ():
            if target.ending_of(first + i) == "\r":  # it is text, in a file of other endings
                new[j] = lines[j] + "\r"
    unended = stop == len(target.lines)
    at_end = unended or target.lines[stop : stop + 2] == [""]
    if new and at_end and (unended if final_newline is None else not final_newline):
        new[-1] = lines[-1]
    starts = [target.offset(RowColumn(first, 0))]
    for line in old:
        starts.append(starts[-1] + len(line))
    changes = tuple(
        Replace(Span(starts[i1], starts[i2]), "".join(new[j1:j2]))
        for i1, i2, j1, j2 in differences(old, new)
    )
    return Landing(target.line_numbers[first], Span(starts[0], starts[-1]), "".join(new), changes)


def _land_lines(target: EditTarget, pair: Pair, match: Match) -> Landing:
    old, new = EditText(pair.old), EditText(pair.new)
    stop = match.row + len(old.core)
    lead = _blank_rows(target, range(match.row - 1, -1, -1)[: old.lead])
    trail = _blank_rows(target, range(stop, len(target.lines) - 1)[: old.trail])
    # Blank lines that the file lacks around the old text are not wanted around the new.
    asked = new.lines[min(new.lead, old.lead - lead) :]
    asked = asked[: len(asked) - min(new.trail, old.trail - trail)]
    lines = reindent(site_of(target, old, match, pair.whole_lines), asked)
    given = list(asked)
    if given and not indent_of(old.core[0]) and not indent_of(given[0]) and not old.lead:
        given[0] = indent_of(target.lines[match.row]) + given[0]
    first = match.row - lead
    for i, j in shared_lines(old.lines[old.lead - lead :][: stop + trail - first], asked):
        kept = target.lines[first + i]
        if first + i != match.row or indent_of(kept) == indent_of(lines[j]):
            lines[j] = given[j] = kept
    is_reshaped = any(a != b and not is_blank(a) for a, b in zip(given, lines, strict=True))
    if match.exact and not old.ends_line and len(old.lines) == len(lines) == 1:
        untouched = target.lines[match.end.row][match.end.column :]
        lines[-1] = lines[-1].removesuffix(untouched) + untouched
    landing = replace_rows(target, first, stop + trail, lines, pair.final_newline)
    as_given = replace_rows(target, first, stop + trail, given).changes if is_reshaped else None
    return replace(landing, line=target.line_numbers[match.row], as_given=as_given)


def _land_part(target: EditTarget, old: EditText, new: EditText, match: Match) -> Landing:
    """For old text that begins or ends in the middle of a line."""
    text, start = new.text, match.start
    if not match.exact:
        shared_end = old.text[len(old.text.rstrip(BLANKS + "\n")) :]
        text = text.removeprefix("\n" * old.lead).removesuffix(shared_end)
    elif old.text.endswith("\n") and (text or match.end.column):
        text = text.removesuffix("\n") + ("" if match.end.column else "\n")
    head, *rest = text.split("\n")
    if len(target.lines[start.row]) > _MINIFIED_COLUMNS:
        return _splice(target, match.row, start, match.end, [head, *rest])
    before = target.lines[start.row][: start.column]
    site = site_of(target, old, match, whole_lines=False)
    after = target.lines[match.end.row][match.end.column :] if match.end.column else ""
    if match.starts_line:
        lines = reindent(site, (text + after).split("\n"))
        start = RowColumn(start.row, 0)
    else:
        lines = reindent(site, (before.lstrip(BLANKS) + text + after).split("\n"))
        lines[0] = head if rest else head + after
    # The rest of the last line took part so as to be indented too, and stays in the file.
    words = after.lstrip(BLANKS)
    lines[-1] = lines[-1].removesuffix(words).removesuffix(after.removesuffix(words))
    landing = _splice(target, match.row, start, match.end, lines)
    if lines[1:] == rest:
        return landing
    as_given = _splice(target, match.row, match.start, match.end, [head, *rest])
    return replace(landing, as_given=as_given.changes)


def _splice(
    target: EditTarget, row: int, start: RowColumn, end: RowColumn, lines: list[str]
) -> Landing:
    span = Span(target.offset(start), target.offset(end))
    text = _ending(target, start.row, end.row + 1).join(lines)
    changed = text != target.file.text[span.start : span.end]
    return Landing(target.line_numbers[row], span, text, (Replace(span, text),) if changed else ())


def _ending(target: EditTarget, first: int, stop: int) -> str:
    """The line ending of those rows if they have just one, else the file's."""
    endings = Counter(filter(None, map(target.ending_of, range(first, stop))))
    return next(iter(endings)) if len(endings) == 1 and "\r" not in endings else target.ending


def _blank_rows(target: EditTarget, rows: range) -> int:
    return next((n for n, row in enumerate(rows) if not is_blank(target.lines[row])), len(rows))


def with_lone_crs(target: EditTarget, landing: Landing, request: Pair) -> Landing:
    """Puts back each CR of the request's new text that is text, rather than its line ending."""
    matched = target.file.text[slice(*landing.span)]
    is_text = "\n" in request.old + request.new or _LONE_CR.search(matched)
    if target.ending == "\r" or not is_text or not _LONE_CR.search(request.new):
        return landing
    changes = list(landing.changes)
    for line in split_lines(request.new):
        if line.endswith("\r") and (words := line.strip()):
            broken = words + target.ending
            for n, change in enumerate(changes):
                if broken in change.text:
                    changes[n] = Replace(change.span, change.text.replace(broken, f"{words}\r", 1))
                    break
    return replace(landing, changes=tuple(changes))
