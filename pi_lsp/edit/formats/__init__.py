"""Reads patches out of any text, ignoring the prose around them. Knows no file.

To add a format, write a module that defines its `PatchFormat`, and list that in `FORMATS`.
"""

from dataclasses import replace

from pi_lsp.edit.formats.envelope import ENVELOPE
from pi_lsp.edit.formats.file_patch import (
    FilePatch as FilePatch,
    Label as Label,
    PartsRead,
    fence_of,
)
from pi_lsp.edit.formats.labels import labels_above as labels_above
from pi_lsp.edit.formats.placeholders import (
    inline_placeholder as inline_placeholder,
    is_ellipsis as is_ellipsis,
    is_placeholder as is_placeholder,
)
from pi_lsp.edit.formats.search_replace import SEARCH_REPLACE, choose_split as choose_split
from pi_lsp.edit.formats.unified import UNIFIED
from pi_lsp.text import with_line_ending

FORMATS = (SEARCH_REPLACE, UNIFIED, ENVELOPE)
FORMAT_NAMES = f"{', '.join(format.name for format in FORMATS[:-1])} or {FORMATS[-1].name}"

_PROSE_LINES = 12


def may_hold_patch(text: str) -> bool:
    """Quick enough for every keystroke."""
    lowered = text.lower()
    return any(marker in lowered for format in FORMATS for marker in format.markers)


def parse(text: str, in_source: bool = False) -> list[FilePatch]:
    """With `in_source`, what surrounds the patches is a file's own code rather than prose."""
    lines = with_line_ending(text.removeprefix("\ufeff")).removesuffix("\n").split("\n")
    parts: list[FilePatch] = []
    row = 0
    while row < len(lines):
        read, stop = _read(lines, row, in_source)
        for part in read:
            floor = parts[-1].rows.stop if parts else 0
            labels = () if part.path else labels_above(lines, part.rows.start, floor)
            above = lines[max(floor, part.rows.start - _PROSE_LINES) : part.rows.start]
            parts.append(replace(part, labels=labels, prose="" if in_source else "\n".join(above)))
        row = stop
    if len(parts) > 1:  # a reply's opening speaks of all its parts
        parts[0] = replace(parts[0], prose="")
    return parts


def wraps(above: str, below: str) -> bool:
    """Whether two lines are a fence, or a format's own wrapping, around what lies between them."""
    closing = fence_of(below)
    if closing and not closing.info:
        return fence_of(above) is not None
    return any(format.wraps(above, below) for format in FORMATS)


def _read(lines: list[str], row: int, in_source: bool) -> PartsRead:
    if first := lines[row].lstrip()[:1]:
        for format in FORMATS:
            if first in format.first_characters and (reading := format.read(lines, row, in_source)):
                return reading
    return [], row + 1
