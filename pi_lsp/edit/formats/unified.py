"""Unified diffs, from git or from a model that guesses or omits the line numbers."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace

from pi_lsp.edit.formats.file_patch import FilePatch, PatchFormat, Reading, margin_of
from pi_lsp.edit.formats.hunks import counted_length, has_changes, hunk_length, hunk_pair
from pi_lsp.edit.formats.search_replace import SEARCH
from pi_lsp.edit.request import Pair

_HUNK = re.compile(r"@@(?:\s|@@|-\d|\.\.\.|$)")
_NUMBERS = re.compile(r"@@ ?-(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? ?@@")
_GIT = re.compile(r'diff --git ("(?:\\.|[^"\\])*"|.*?) ("b/.*"|b/.*|\S+)$')
_GIT_FACT = re.compile(
    r"(index|(?:old|new|new file|deleted file) mode|(?:dis)?similarity index"
    r"|(?:rename|copy) (?:from|to)|Binary files|GIT binary) (.*)"
)
_ENDS_HUNK = re.compile(r"```|~~~|\*\*\* |diff -|Index: ")
_DATE = re.compile(r"(?:\t| +\d{4}-\d\d-\d\d ).*")
_LONGEST_HEADER = 2_000


class _Lines:
    """The patch without the margin that its first line has. Past the end, lines are empty."""

    def __init__(self, lines: Sequence[str], start: int) -> None:
        self._lines = lines
        self._margin = margin_of(lines[start])
        self.count = len(lines)

    def __getitem__(self, row: int) -> str:
        return self._lines[row].removeprefix(self._margin) if row < self.count else ""

    def names_files(self, row: int) -> bool:
        return self[row].startswith("--- ") and self[row + 1].startswith("+++ ")

    def after_blanks(self, row: int) -> int:
        while row < self.count and not self[row].strip():
            row += 1
        return row


def _read(lines: Sequence[str], start: int, in_source: bool) -> Reading | None:
    """One file's part of a diff, unless it only looked like one, and the row after it."""
    view, row = _Lines(lines, start), start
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


def _read_hunks(view: _Lines, row: int, in_source: bool, named: bool) -> tuple[list[Pair], int]:
    pairs: list[Pair] = []
    stop = row
    while (row := view.after_blanks(stop)) < view.count:
        header = view[row] if _is_hunk(view[row]) else ""
        if not header and not (named and not pairs and view[row].startswith((" ", "+", "-"))):
            break
        first = row + bool(header)
        lines = _until_next_header(view, first)
        numbers = _NUMBERS.match(header)
        counts = [int(count or 1) for count in numbers.group(2, 3)] if numbers else [0, 0]
        counted = counted_length(lines, *counts)
        lines = lines[: hunk_length(lines, counted, in_source)]
        if not lines and not header:
            break
        stop = first + len(lines)
        if has_changes(lines):
            # Right counts show that a tool wrote the header, so its line number deserves trust.
            line = int(numbers[1]) if numbers and counted == len(lines) else None
            pairs.append(replace(hunk_pair(lines), line=line))
    return pairs, stop


def _until_next_header(view: _Lines, first: int) -> list[str]:
    lines = []
    for row in range(first, view.count):
        line = view[row]
        if _is_hunk(line) or _ENDS_HUNK.match(line) or SEARCH.match(line) or view.names_files(row):
            break
        lines.append(line)
    return lines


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


UNIFIED = PatchFormat("a unified diff", ("@@", "+++ ", "diff --git"), "-@d", _read)
