"""Offsets and paths to and from the protocol's UTF-16 positions and URIs."""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from lsprotocol import types as lsp

from pi_lsp.text import File, Span


def to_location(uri: str) -> Path | None:
    """The resolved path of a `file:` URI. Neovim sends a bare `file://` for an unnamed buffer."""
    parts = urlsplit(uri)
    path = os.fsdecode(unquote_to_bytes(parts.path))
    if parts.scheme != "file" or not path or "\0" in path:
        return None
    return Path(os.path.realpath(path))


def line_range(line: int) -> lsp.Range:
    start = lsp.Position(line=max(line - 1, 0), character=0)
    return lsp.Range(start=start, end=start)


def to_range(file: File, span: Span) -> lsp.Range:
    return lsp.Range(start=_to_position(file, span.start), end=_to_position(file, span.end))


def to_span(file: File, range_: lsp.Range) -> Span:
    return Span(*sorted((to_offset(file, range_.start), to_offset(file, range_.end))))


def to_offset(file: File, position: lsp.Position) -> int:
    """A position past the end of its line, or of the file, means that end."""
    line = position.line + 1
    if line > len(file.lines):
        return len(file.text)
    units = max(position.character - _bom_width(file, line), 0)
    before = _utf16(file.lines.text(line))[: 2 * units].decode("utf-16-le", "surrogatepass")
    return file.lines.span(line).start + len(before)


def _to_position(file: File, offset: int) -> lsp.Position:
    line = file.lines.line_at(offset)
    before = file.text[file.lines.full_span(line).start : offset]
    return lsp.Position(line=line - 1, character=len(_utf16(before)) // 2 + _bom_width(file, line))


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _bom_width(file: File, line: int) -> int:
    """Editors hide the BOM of a file on disk; one that a client sent in a buffer is a column."""
    return int(line == 1 and file.bom and file.version is not None)
