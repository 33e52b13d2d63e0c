"""Finding the places where old text stands in a file."""

from collections.abc import Iterator
from dataclasses import dataclass

from pi_lsp.edit.indent import Site
from pi_lsp.edit.matching.target import EditTarget, Haystack, RowColumn
from pi_lsp.edit.normalise import BLANKS, indent_of, is_blank, skeleton, splits_token
from pi_lsp.edit.request import EditText

_SPARE_EFFORT = 2_000_000
_EFFORT_PER_CHARACTER = 8


@dataclass(frozen=True)
class Match:
    """Where old text stands. An exact match covers all of it; any other covers its core."""

    start: RowColumn
    end: RowColumn
    exact: bool
    row: int
    """Of the first line that is not blank."""
    starts_line: bool
    ends_line: bool

    @property
    def whole(self) -> bool:
        return self.starts_line and self.ends_line


class TooRepetitive(Exception):
    """There are so many likely places that checking them all would take quadratic time."""

    def __init__(self, rows: list[int]) -> None:
        self.rows = rows


def find(target: EditTarget, old: EditText, whole_lines: bool) -> list[Match]:
    """The best places: exact ones, else those indented alike, else any that differ in form."""
    exact = list(_exact_matches(target, old, whole_lines))
    is_phrase = "\n" not in old.text and not indent_of(old.text)
    aligned = [match for match in exact if match.whole and match.start.column == 0]
    if aligned and not is_phrase:
        return aligned
    if not old.core or any(match.whole for match in exact):
        return exact if is_phrase else [match for match in exact if match.whole] or exact
    loose = [m for m in _whole_matches(target, old) if site_of(target, old, m, whole_lines).fits]
    if exact:
        # Part of a line has no better claim than a whole line elsewhere.
        rows = {match.row for match in exact}
        return sorted(exact + [m for m in loose if m.row not in rows], key=lambda m: m.start)
    if loose or whole_lines:
        return [m for m in loose if site_of(target, old, m, whole_lines).is_indented_alike] or loose
    return [m for m in _partial_matches(target, old) if site_of(target, old, m, whole_lines).fits]


def site_of(target: EditTarget, old: EditText, match: Match, whole_lines: bool) -> Site:
    return Site(
        path=target.file.path,
        lines=target.lines,
        language=target.language,
        syntax=target.syntax,
        style=target.style_near(match.row),
        row=match.row,
        old=old.core,
        starts_line=match.starts_line,
        starts_in_indent=match.exact and match.start.column > 0,
        whole_lines=whole_lines,
    )


def _exact_matches(target: EditTarget, old: EditText, whole_lines: bool) -> Iterator[Match]:
    text = f"\n{old.text}" if whole_lines else old.text
    for offset in occurrences(target.exact, text):
        start, stop = offset + whole_lines, offset + len(text)
        # A last line matches though it lacks its ending.
        unended = stop == len(target.exact.text)
        if start == 0 or (unended and (old.trail or not old.core)):
            continue
        first, last = target.exact.point(start), target.exact.point(stop - unended)
        head, tail = target.lines[first.row], target.lines[last.row]
        if splits_token(head, first.column) or splits_token(tail, last.column):
            continue
        starts = old.lead > 0 or first.column <= target.filled(first.row).start
        ends = old.ends_line or last.column >= target.filled(last.row).end
        if starts and first.column and len(old.core) == 1 and indent_of(old.text) and not old.lead:
            continue  # the line is deeper than it was said to be
        yield Match(first, last, True, first.row + old.lead, starts, ends)


def _whole_matches(target: EditTarget, old: EditText) -> Iterator[Match]:
    for offset in occurrences(target.loose, "\n" + skeleton("\n".join(old.core)) + "\n"):
        row = target.loose.point(offset + 1).row
        if _agree(target, row, old.core):
            last = row + len(old.core) - 1
            end = RowColumn(last, len(target.lines[last]))
            yield Match(RowColumn(row, 0), end, False, row, starts_line=True, ends_line=True)


def _partial_matches(target: EditTarget, old: EditText) -> Iterator[Match]:
    core = "\n".join(old.core)
    needle = skeleton(core)
    for offset in occurrences(target.loose, needle, whole_line_cost=True):
        start = target.start_of(target.loose.point(offset))
        end = target.end_of(target.loose.point(offset + len(needle)))
        head, tail = target.lines[start.row], target.lines[end.row]
        before, after = head[: start.column], tail[end.column :]
        if splits_token(head, start.column) or splits_token(tail, end.column):
            continue
        starts, ends = is_blank(before), is_blank(after)
        if (not starts and (old.lead or indent_of(core))) or (not ends and old.ends_line):
            continue
        if _agree(target, start.row, (before + core.strip(BLANKS) + after).split("\n")):
            yield Match(start, end, False, start.row, starts, ends)


def _agree(target: EditTarget, first: int, lines: list[str]) -> bool:
    return all(is_blank(line) or target.agrees(row, line) for row, line in enumerate(lines, first))


def occurrences(haystack: Haystack, needle: str, whole_line_cost: bool = False) -> list[int]:
    """Every offset, overlapping ones too."""
    offsets: list[int] = []
    effort = _SPARE_EFFORT + _EFFORT_PER_CHARACTER * len(haystack.text)
    offset = haystack.text.find(needle)
    while offset >= 0:
        offsets.append(offset)
        effort -= len(needle) + 20 * (needle.count("\n") + 1)
        if whole_line_cost:
            effort -= len(haystack.lines[haystack.point(offset).row])
        if effort < 0 and len(offsets) > 2:
            skip = len(needle) - len(needle.lstrip("\n"))
            raise TooRepetitive([haystack.point(at + skip).row for at in offsets])
        offset = haystack.text.find(needle, offset + 1)
    return offsets
