"""Reads patches out of any text, ignoring the prose around them. Knows no file."""

import re
from dataclasses import replace

from pi_lsp.edit.formats.blocks import REPLACE, SEARCH, read_block, stray_end
from pi_lsp.edit.formats.envelope import BEGIN, read_envelope
from pi_lsp.edit.formats.labels import labels_above
from pi_lsp.edit.formats.piece import Label, Piece
from pi_lsp.edit.formats.unified import read_diff, starts_diff
from pi_lsp.edit.target import with_lf

__all__ = ["Label", "Piece", "may_hold_patch", "parse"]

_MARKERS = ("<search", "< search", "-search", "- search", "begin patch", "@@", "+++ ", "diff --git")
_FIRST_CHARACTER = re.compile(r"\s*[-<>+*@d]")


def may_hold_patch(text: str) -> bool:
    """Quick enough for every keystroke."""
    lowered = text.lower()
    return any(marker in lowered for marker in _MARKERS)


def parse(text: str, in_source: bool = False) -> list[Piece]:
    """With `in_source`, what surrounds the patches is a file's own code rather than prose."""
    lines = with_lf(text.removeprefix("\ufeff")).removesuffix("\n").split("\n")
    pieces: list[Piece] = []
    row = 0
    while row < len(lines):
        found, stop = _read(lines, row, in_source)
        for piece in found:
            floor = pieces[-1].rows.stop if pieces else 0
            labels = () if piece.path else labels_above(lines, row, floor)
            pieces.append(replace(piece, labels=labels))
        row = stop
    return pieces


def _read(lines: list[str], row: int, in_source: bool) -> tuple[list[Piece], int]:
    """Whatever begins at `row`, and the row at which to go on."""
    line, piece = lines[row], None
    if not _FIRST_CHARACTER.match(line):
        return [], row + 1
    if BEGIN.match(line):
        return read_envelope(lines, row)
    if SEARCH.match(line):
        piece = read_block(lines, row)
    elif REPLACE.match(line):
        piece = stray_end(row)
    elif starts_diff(lines, row):
        return read_diff(lines, row, in_source)
    return ([piece], piece.rows.stop) if piece else ([], row + 1)
