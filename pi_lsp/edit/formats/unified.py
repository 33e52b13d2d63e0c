"""Unified diffs, from git or from a model that guesses or omits the line numbers."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from pi_lsp.edit.formats.file_patch import FilePatch, PartsRead, PatchFormat, fence_of
from pi_lsp.edit.formats.hunks import (
    counted_length,
    has_changes,
    hunk_length,
    hunk_pair,
    is_plain_change,
    through_last_change,
)
from pi_lsp.edit.formats.search_replace import SEARCH
from pi_lsp.edit.normalise import margin
from pi_lsp.edit.request import Pair
from pi_lsp.markdown import Fence

_HUNK = re.compile(r"@@(?:\s|@@|-\d|\.\.\.|$)")
_NUMBERS = re.compile(r"@@ ?-(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? ?@@")
_GIT = re.compile(r'diff --git ("(?:\\.|[^"\\])*"|.*?) ("b/.*"|b/.*|\S+)$')
_GIT_FACT = re.compile(
    r"(index|(?:old|new|new file|deleted file) mode|(?:dis)?similarity index"
    r"|(?:rename|copy) (?:from|to)|Binary files|GIT binary) (.*)"
)
_BEGINS_PATCH = re.compile(
    r"diff -|Index: |\*\*\* ?(?:Begin|End|Update|Add|Delete) ", re.IGNORECASE
)
_DIFF_FENCE = re.compile(r"\s*(?:`{3,}|~{3,}) ?(?:u?diff|patch)\b", re.IGNORECASE)
_MAY_END_HUNK = re.compile(r"```|~~~|\*\*\* ")
_DEFINITION = re.compile(
    r"(?:\w+ )*(?:def|class|func|fn|function|struct|impl|interface) .*|.*\w\(.*[(){:,]"
)
_DATE = re.compile(r"(?:\t| +\d{4}-\d\d-\d\d ).*")
_LONGEST_HEADER = 2_000
_FARTHEST_CHANGE = 40
_FARTHEST_FENCE = 200


class _DiffLines:
    """The patch without the margin that its first line has. Past the end, lines are empty."""

    def __init__(self, lines: Sequence[str], start: int, indent: str) -> None:
        self._lines = lines
        self._start = start
        self._indent = indent
        self.count = len(lines)

    @cached_property
    def fence(self) -> Fence | None:
        """The fence that the patch stands in, as far as the lines above it show."""
        for row in range(self._start - 1, max(self._start - _FARTHEST_FENCE, -1), -1):
            if self[row].startswith(("`", "~")) and (fence := fence_of(self[row])):
                is_right_above = row == self._start - 1
                return fence if is_right_above or _DIFF_FENCE.match(self[row]) else None
        return None

    def __getitem__(self, row: int) -> str:
        return self._lines[row].removeprefix(self._indent) if row < self.count else ""

    def names_files(self, row: int) -> bool:
        return self[row].startswith("--- ") and self[row + 1].startswith("+++ ")

    def begins_patch(self, row: int) -> bool:
        """Whether a header of any format stands there."""
        line = self[row]
        is_header = _is_hunk(line) or self.names_files(row) or SEARCH.match(line)
        return bool(is_header or _BEGINS_PATCH.match(line) or _DIFF_FENCE.match(line))

    def after_blanks(self, row: int) -> int:
        while row < self.count and not self[row].strip():
            row += 1
        return row


def _read(lines: Sequence[str], start: int, in_source: bool) -> PartsRead | None:
    """One file's part of a diff, unless it only looked like one, and the row after it."""
    if _DIFF_FENCE.match(lines[start]):
        return _read_bare_hunk(lines, start, in_source)
    view, row = _DiffLines(lines, start, margin(lines[start])), start
    if not (view[row].startswith("diff --git ") or view.names_files(row) or _is_hunk(view[row])):
        return None
    names, facts = ("", ""), {}
    if git := _GIT.match(view[row][:_LONGEST_HEADER].rstrip()):
        names, row = (git[1], git[2]), row + 1
        while fact := _GIT_FACT.match(view[view.after_blanks(row)]):
            facts[fact[1]], row = fact[2].strip(), view.after_blanks(row) + 1
    if view.names_files(header := view.after_blanks(row)):
        names, row = (view[header][4:], view[header + 1][4:]), header + 2
    pairs, stop = _read_hunks(view, row, in_source, named=row > start)
    if not pairs and not facts:
        return [], max(stop, start + 1)
    return [_describe(FilePatch(range(start, stop), pairs=tuple(pairs)), names, facts)], stop


def _is_hunk(line: str) -> bool:
    return _HUNK.match(line) is not None


def _read_hunks(view: _DiffLines, row: int, in_source: bool, named: bool) -> tuple[list[Pair], int]:
    pairs: list[Pair] = []
    stop = row
    while (row := view.after_blanks(stop)) < view.count:
        header = view[row] if _is_hunk(view[row]) else ""
        if not header and not (named and not pairs and view[row].startswith((" ", "+", "-"))):
            break
        first = row + bool(header)
        lines = _until_next_header(view, first, in_source)
        numbers = _NUMBERS.match(header)
        counts = [int(count or 1) for count in numbers.group(2, 3)] if numbers else [0, 0]
        counted = counted_length(lines, *counts)
        length = hunk_length(lines, counted, in_source)
        if view.fence and counted is None:
            length = max(length, through_last_change(lines))
            if all(line.startswith("+") or not line.strip() for line in lines[:length]):
                length = len(lines)  # all its context follows, and has lost its spaces
        lines = lines[:length]
        if not lines and not header:
            break
        stop = first + len(lines)
        if has_changes(lines):
            # Right counts show that a tool wrote the header, so its line number deserves trust.
            line = int(numbers[1]) if numbers and counted == len(lines) else None
            heading = header[2:].rpartition("@@")[2].strip() or header.strip("@ ")
            below = (heading,) if _DEFINITION.fullmatch(heading[:200]) else ()
            pair = hunk_pair(lines)
            pairs.append(replace(pair, line=line, below=below if pair.old else ()))
    return pairs, stop


def _until_next_header(view: _DiffLines, first: int, in_source: bool) -> list[str]:
    lines = []
    for row in range(first, view.count):
        line = view[row]
        if view.begins_patch(row):
            break
        if _MAY_END_HUNK.match(line) and not _is_context(view, row, in_source):
            break
        lines.append(line)
    return lines


def _is_context(view: _DiffLines, row: int, in_source: bool) -> bool:
    """Whether a fence is the file's own and lost its leading space, so that the hunk goes on."""
    if view.fence and not view.fence.is_closed_by(view[row]) and len(view.fence.marker) > 3:
        return True
    for later in range(row + 1, min(row + _FARTHEST_CHANGE, view.count)):
        line = view[later]
        if view.begins_patch(later) or (in_source and line[:1] not in " +-`~"):
            break
        if is_plain_change(line):
            return view.fence is None or len(view.fence.marker) == 3
    return False


def _read_bare_hunk(lines: Sequence[str], start: int, in_source: bool) -> PartsRead | None:
    """A `diff` fence whose lines are one hunk, with no header of any kind."""
    view = _DiffLines(lines, start + 1, margin(lines[start]))
    body = _until_next_header(view, start + 1, in_source)
    stop = start + 1 + len(body)
    if not has_changes(body) or not (view.fence and view.fence.is_closed_by(view[stop])):
        return None
    pair = hunk_pair(body)
    return [FilePatch(range(start + 1, stop), pairs=(pair,), may_be_sample=True)], stop + 1


def _describe(part: FilePatch, names: tuple[str, str], facts: dict[str, str]) -> FilePatch:
    old, new = map(_unquoted, names)
    if old.startswith(("a/", "/dev/null")) and new.startswith(("b/", "/dev/null")):
        old, new = old.removeprefix("a/"), new.removeprefix("b/")
    modes = {value for fact, value in facts.items() if fact.endswith("mode")}
    if facts.keys() & {"Binary files", "GIT binary", "copy from"} or modes & {"120000", "160000"}:
        return replace(part, problem="Binary files, links and copies need `git apply`.")
    if "new mode" in facts or facts.get("new file mode") == "100755":
        part = replace(part, warning=f"The mode that the patch gives {new} was not set.")
    if old == "/dev/null" or "new file mode" in facts:
        return replace(part, path=new, action="create")
    if new == "/dev/null" or "deleted file mode" in facts:
        # git lists every line of a file that it deletes, so with none listed the file is empty.
        empty = (Pair("", ""),) if "index" in facts else ()
        return replace(part, path=old, action="delete", pairs=part.pairs or empty)
    if "rename from" in facts:
        return replace(part, path=old, move_to=new)
    return replace(part, path=new or None)


def _unquoted(name: str) -> str:
    name = _DATE.sub("", name[:_LONGEST_HEADER]).strip()
    if not (name.startswith('"') and name.endswith('"')):
        return name
    escapes = re.compile(r'(?:\\(?:[0-3][0-7]{2}|[\\"tn]))+')
    return escapes.sub(
        lambda run: (
            codecs.decode(run[0], "unicode_escape").encode("latin-1").decode(errors="replace")
        ),
        name[1:-1],
    )


UNIFIED = PatchFormat(
    "a unified diff", ("@@", "+++ ", "diff --git", "`diff", "`patch", "~diff"), "-@d`~", _read
)
