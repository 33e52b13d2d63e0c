"""SEARCH/REPLACE blocks, as aider and Cline write them."""

import re
from collections.abc import Sequence

from pi_lsp.edit.formats.file_patch import FilePatch, PatchFormat, Reading, joined, margin_of
from pi_lsp.edit.request import Pair

SEARCH = re.compile(r"\s*(?:<{3,}|-{3,}) ?SEARCH>?\s*$", re.IGNORECASE)
REPLACE = re.compile(r"\s*(?:>{3,}|\+{3,}) ?REPLACE>?\s*$", re.IGNORECASE)
DIVIDER = re.compile(r"\s*={3,}\s*$")
_ROO_HEADER = re.compile(r":(?:start|end)_line:\s*\d+\s*$")
_MOST_DIVIDERS = 50


def _read(lines: Sequence[str], row: int, in_source: bool) -> Reading | None:
    if SEARCH.match(lines[row]):
        block = _read_block(lines, row)
        return [block], block.rows.stop
    return ([_stray_end(row)], row + 1) if REPLACE.match(lines[row]) else None


def _read_block(lines: Sequence[str], start: int) -> FilePatch:
    """The block whose SEARCH line is at `start`."""
    stop = start + 1
    while stop < len(lines) and not REPLACE.match(lines[stop]) and not SEARCH.match(lines[stop]):
        stop += 1
    body = list(lines[start + 1 : stop])
    if stop == len(lines) or not REPLACE.match(lines[stop]):
        return FilePatch(
            range(start, start + 1),
            problem="The block has no >>>>>>> REPLACE line, so it may be cut short. Complete it.",
            may_be_conflict="SEARCH" not in lines[start]
            or any(line.startswith(">>>>>>> ") for line in body),
        )
    rows = range(start, stop + 1)
    margin = margin_of(lines[stop])
    if all(line.startswith(margin) or not line.strip() for line in body):
        body = [line.removeprefix(margin) for line in body]
    dividers = [n for n, line in enumerate(body) if DIVIDER.match(line)]
    if not 0 < len(dividers) <= _MOST_DIVIDERS:
        return FilePatch(
            rows, problem="The block needs one ======= line between its old and new text."
        )
    first = _after_header(body)
    splits = tuple(
        Pair(joined(body[first:n]), joined(body[n + 1 :]), whole_lines=True) for n in dividers
    )
    return FilePatch(rows, pairs=splits[:1], splits=splits[::-1] if len(splits) > 1 else ())


def _stray_end(row: int) -> FilePatch:
    problem = "This REPLACE line ends a block that has no <<<<<<< SEARCH line. Complete it."
    return FilePatch(range(row, row + 1), problem=problem, may_be_conflict=True)


def _after_header(body: list[str]) -> int:
    """Roo Code, a fork of Cline, puts a line number and a rule above the old text."""
    count = next(n for n, line in enumerate(body) if not _ROO_HEADER.match(line))
    return count + 1 if count and body[count].startswith("-----") else 0


SEARCH_REPLACE = PatchFormat(
    "SEARCH/REPLACE blocks", ("<search", "< search", "-search", "- search"), "<->+", _read
)
