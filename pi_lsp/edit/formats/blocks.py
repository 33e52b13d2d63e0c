"""SEARCH/REPLACE blocks, as aider and Cline write them."""

import re
from collections.abc import Sequence

from pi_lsp.edit.formats.piece import Piece, joined, margin_of
from pi_lsp.edit.request import Pair

SEARCH = re.compile(r"\s*(?:<{3,}|-{3,}) ?SEARCH>?\s*$", re.IGNORECASE)
REPLACE = re.compile(r"\s*(?:>{3,}|\+{3,}) ?REPLACE>?\s*$", re.IGNORECASE)
DIVIDER = re.compile(r"\s*={3,}\s*$")
_ROO_HEADER = re.compile(r":(?:start|end)_line:\s*\d+\s*$")
_MOST_DIVIDERS = 50


def read_block(lines: Sequence[str], start: int) -> Piece:
    """The block whose SEARCH line is at `start`."""
    stop = start + 1
    while stop < len(lines) and not REPLACE.match(lines[stop]) and not SEARCH.match(lines[stop]):
        stop += 1
    body = list(lines[start + 1 : stop])
    if stop == len(lines) or not REPLACE.match(lines[stop]):
        return Piece(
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
        return Piece(rows, problem="The block needs one ======= line between its old and new text.")
    first = _after_header(body)
    splits = tuple(
        Pair(joined(body[first:n]), joined(body[n + 1 :]), whole_lines=True) for n in dividers
    )
    return Piece(rows, pairs=splits[:1], splits=splits[::-1] if len(splits) > 1 else ())


def stray_end(row: int) -> Piece:
    problem = "This REPLACE line ends a block that has no <<<<<<< SEARCH line. Complete it."
    return Piece(range(row, row + 1), problem=problem, may_be_conflict=True)


def _after_header(body: list[str]) -> int:
    """Roo Code, a fork of Cline, puts a line number and a rule above the old text."""
    count = next(n for n, line in enumerate(body) if not _ROO_HEADER.match(line))
    return count + 1 if count and body[count].startswith("-----") else 0
