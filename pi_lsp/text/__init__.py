"""Spans, lines, files, edits and findings as plain values.

Offsets count code points and lines count from 1. Nothing here touches a disk or knows a protocol.
"""

from pi_lsp.text.diff import (
    differences as differences,
    shared_ends as shared_ends,
    shared_lines as shared_lines,
    shared_start as shared_start,
)
from pi_lsp.text.edits import File, FileDiff, FileEdit, RelPath, Replace
from pi_lsp.text.findings import Finding, Link, Severity
from pi_lsp.text.lines import (
    LineIndex,
    Span,
    line_ending,
    split_lines,
    with_line_ending as with_line_ending,
)
from pi_lsp.text.locations import Location, cite, find_locations
from pi_lsp.text.prose import (
    counted as counted,
    join_surrogates as join_surrogates,
    one_line as one_line,
    shorten as shorten,
    without_controls as without_controls,
)

__all__ = [
    "File",
    "FileDiff",
    "FileEdit",
    "Finding",
    "LineIndex",
    "Link",
    "Location",
    "RelPath",
    "Replace",
    "Severity",
    "Span",
    "cite",
    "find_locations",
    "line_ending",
    "split_lines",
]
