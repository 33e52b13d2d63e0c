"""SEARCH/REPLACE blocks, as aider, Cline and Roo Code write them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from pi_lsp.edit.formats.file_patch import (
    FilePatch,
    PartsRead,
    PatchFormat,
    fence_of,
    joined,
)
from pi_lsp.edit.normalise import margin
from pi_lsp.edit.request import EditText, Pair
from pi_lsp.errors import Refusal

SEARCH = re.compile(r"\s*(?P<signs><{3,}|-{3,}) ?SEARCH>?\s*$", re.IGNORECASE)
_REPLACE = re.compile(r"\s*(?:>{3,}|\+{3,}) ?REPLACE>?\s*$", re.IGNORECASE)
_RULE = re.compile(r"\s*={3,}\s*$")
_DIVIDER = "======="
_ROO_LINE = re.compile(r":(start|end)_line:\s*(\d{1,9})\s*$")
_ESCAPED = re.compile(r"^\\(?=<{7}|={7}|>{7}|-{7}|:(?:start|end)_line:)", re.MULTILINE)
_CONFLICT = re.compile(r"(?:<{7}|>{7}|\+{7})(?: |$)")
_APPENDABLE = re.compile(
    r"\n*(?:@\w|(?:async |export |pub )*(?:def|class|func|fn|function) |import |from \S+ import )"
)
_MOST_DIVIDERS = 50
_LONGEST_UNMARKED = 500
_NEEDS_DIVIDER = "The block needs one ======= line between its old and new text."


def _read(lines: Sequence[str], row: int, in_source: bool) -> PartsRead | None:
    if SEARCH.match(lines[row]):
        block = _read_block(lines, row)
        return [block], block.rows.stop
    return ([_without_search_line(lines, row)], row + 1) if _REPLACE.match(lines[row]) else None


def _read_block(lines: Sequence[str], start: int) -> FilePatch:
    """The block whose SEARCH line is at `start`."""
    stop = start + 1
    while stop < len(lines) and not _REPLACE.match(lines[stop]) and not SEARCH.match(lines[stop]):
        stop += 1
    body = list(lines[start + 1 : stop])
    if stop == len(lines) or not _REPLACE.match(lines[stop]):
        return FilePatch(
            range(start, start + 1),
            problem="The block has no >>>>>>> REPLACE line, so it may be cut short. Complete it.",
            may_be_conflict="SEARCH" not in lines[start]
            or any(line.startswith(">>>>>>> ") for line in body),
        )
    indent = margin(lines[stop])
    if all(line.startswith(indent) or not line.strip() for line in body):
        body = [line.removeprefix(indent) for line in body]
    signs = lines[start].strip().upper().partition("SEARCH")[0].strip()
    return _divided(range(start, stop + 1), body, signs)


def _without_search_line(lines: Sequence[str], end: int) -> FilePatch:
    """A block of which only the REPLACE line at `end` is left. A fence may show where it began."""
    for row in range(end - 1, max(end - _LONGEST_UNMARKED, -1), -1):
        if _REPLACE.match(lines[row]) or lines[row].lstrip().startswith("<<<"):
            break
        if fence_of(lines[row]):
            block = _divided(range(row + 1, end + 1), list(lines[row + 1 : end]), "<<<<<<<")
            if len(block.pairs) == 1 and block.pairs[0].old.strip() and not block.splits:
                inference = "Read a block that lacks its SEARCH line"
                return replace(block, inference=inference, may_be_conflict=True)
            break
    problem = "This REPLACE line ends a block that has no <<<<<<< SEARCH line. Complete it."
    return FilePatch(range(end, end + 1), problem=problem, may_be_conflict=True)


def _divided(rows: range, body: list[str], signs: str) -> FilePatch:
    """`signs` are those of the SEARCH line. A divider is as long as they are, or the usual one."""
    usual = {_DIVIDER, "=" * len(signs)}
    rules = [n for n, line in enumerate(body) if _RULE.match(line)]
    dividers = [n for n in rules if body[n].rstrip() in usual]
    is_odd = not dividers
    if is_odd:
        dividers = [n for n in rules if not _is_underline(body, n)]
    if not 0 < len(dividers) <= _MOST_DIVIDERS:
        return FilePatch(rows, problem=_NEEDS_DIVIDER)
    line, _ = _roo_header(body)
    splits = []
    for n in reversed(dividers):
        old, new = (side[_roo_header(side)[1] :] for side in (body[:n], body[n + 1 :]))
        # aider adds what follows an empty SEARCH to the file's end, and Cline replaces the file.
        appends = not old and signs.startswith("<") and _APPENDABLE.match(joined(new)) is not None
        splits.append(Pair(joined(old), joined(new), whole_lines=True, line=line, at_end=appends))
    is_plain = len(rules) == 1 and not is_odd and not any(map(_needs_a_look, body))
    if is_plain and splits[0].new.startswith("\n"):
        is_plain = False  # as it would if the divider were lost, and this were an underline
    return FilePatch(rows, pairs=(splits[-1],), splits=() if is_plain else tuple(splits))


def _needs_a_look(line: str) -> bool:
    return bool(_ESCAPED.match(line) or _CONFLICT.match(line) or _ROO_LINE.match(line))


def _is_underline(lines: Sequence[str], n: int) -> bool:
    """Whether the rule at `n` would do for a heading above it. If it is indented, it is one."""
    if margin(lines[n]):
        return lines[n].strip() != _DIVIDER or (n > 0 and len(lines[n - 1]) == len(lines[n]))
    return n > 0 and len(lines[n - 1].rstrip()) == len(lines[n].rstrip()) and lines[n - 1].istitle()


def _roo_header(lines: Sequence[str]) -> tuple[int | None, int]:
    """The line number that Roo Code puts above the old text, and how many lines that takes."""
    fields: dict[str, int] = {}
    for line in lines[:2]:
        if not (match := _ROO_LINE.match(line)):
            break
        fields[match[1]] = int(match[2])
    has_rule = bool(fields) and "".join(lines[len(fields) :][:1]).startswith("-----")
    return fields.get("start"), len(fields) + has_rule


def choose_split(splits: Sequence[Pair], lines_after: Callable[[Pair], list[str]]) -> Pair:
    """The right way to read a block that holds more than its three markers. Refuses a stray one.

    `lines_after` gives the file's line after each match of a pair's old text.
    """
    for written in splits:
        unescaped = replace(
            written, old=_ESCAPED.sub("", written.old), new=_ESCAPED.sub("", written.new)
        )
        # A file may itself show escaped markers, and then they are text.
        for pair in (written, unescaped) if written.old != unescaped.old else (unescaped,):
            after = lines_after(pair)
            if after and not (any(map(_RULE.match, after)) and _ends_elsewhere(pair, splits)):
                _check_no_marker(written)
                return pair
    if len(splits) > 1 and splits[-1].old:
        raise Refusal("The block has several ======= lines, and its old text matches up to none.")
    if lines_after(unescaped):
        raise Refusal(f"{_NEEDS_DIVIDER} The one that it has is the file's own underline.")
    _check_no_marker(splits[-1])
    return unescaped


def _ends_elsewhere(pair: Pair, splits: Sequence[Pair]) -> bool:
    """For old text that the file underlines: whether the new text gives that no heading."""
    old, new = EditText(pair.old), EditText(pair.new)
    return len(splits) > 1 or (len(new.lines) > 1 and new.lines[-1:] != old.lines[-1:])


def _check_no_marker(pair: Pair) -> None:
    old, new = EditText(pair.old).lines, EditText(pair.new).lines
    signs = {line[0] for line in new if _CONFLICT.match(line)}
    if signs >= {"<", ">"} and _DIVIDER in new:
        return  # a whole merge conflict, as a test or a guide may hold
    for n, line in enumerate(new):
        if line.rstrip() == _DIVIDER:
            is_stray = not _rules_a_heading(old, new, n)
        else:
            is_stray = bool(_CONFLICT.match(line) or _ROO_LINE.match(line)) and line not in old
        if is_stray:
            raise Refusal(
                f"The new text holds the marker {line.strip()[:20]}, which would be written into"
                " the file. Remove it, or put a backslash before it if it is meant as text."
            )


def _rules_a_heading(old: Sequence[str], new: Sequence[str], n: int) -> bool:
    """Whether the ======= at `n` of the new text stands under or over a heading."""
    if new[n + 2 : n + 3] == [new[n]] and new[n + 1].strip()[:1].isalnum():
        return True
    title = new[n - 1].strip() if n else ""
    if n == len(new) - 1 and not any(map(_RULE.match, old[-1:])):
        return False
    fits = len(title) == len(_DIVIDER) and title[0].isupper() and "=" not in title
    return fits or (title[:1].isalnum() and (any(map(_RULE.match, old)) or new[n - 2] == new[n]))


SEARCH_REPLACE = PatchFormat(
    "SEARCH/REPLACE blocks", ("<search", "< search", "-search", "- search"), "<->+", _read
)
