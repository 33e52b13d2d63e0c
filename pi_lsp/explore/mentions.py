"""Telling a name's uses from its imports, its definitions and talk of it, by the look of a line."""

import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from pi_lsp.explore.lines import IMPORT_LINE, lines_of
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index.outline import Symbol
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

_COMMENT_LINE = re.compile(
    r"\s*(?://|/\*|\*(?:\s|$)|#(?!\[|\s*(?:define|if|include))|--|\"\"\"|''')"
)
_PROSE_IN_CODE = re.compile(r"\"[^\"{$]*\"|'[^'{$]*'|\s(?://|#\s|--\s).*|/\*.*?\*/")
_LIST_ITEM = re.compile(r"\s*(?:\w+,\s*)*\w+,?\s*$")


class Kind(Enum):
    """From the strongest down."""

    USE = "uses"
    IMPORT = "imports"
    DEFINITION = "declares its own"
    PROSE = "mentions"


class Mention(NamedTuple):
    kind: Kind
    line: int
    count: int  # type: ignore[assignment]
    inside: list[str]
    """The symbols in which it is used."""


def strongest_mention(
    snapshot: Snapshot, path: RelPath, name: str, symbols: Sequence[Symbol]
) -> Mention | None:
    """The first line of the strongest kind. None if the file has only other forms of the word."""
    whole = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    lines = lines_of(snapshot, path)
    defined = {symbol.line for symbol in symbols if symbol.name == name}
    is_prose = role_of(path) in (Role.DOCS, Role.HISTORY)
    found: dict[Kind, list[int]] = {}
    for number, line in enumerate(lines, 1):
        if name in line and whole.search(line):
            if is_prose:
                kind = Kind.PROSE
            else:
                kind = Kind.DEFINITION if number in defined else _kind(lines, number, whole)
            found.setdefault(kind, []).append(number)
    for kind in Kind:
        if numbers := found.get(kind):
            inside = _enclosing(symbols, numbers[:4]) if kind is Kind.USE else []
            return Mention(kind, numbers[0], len(numbers), inside)
    return None


def first_import(snapshot: Snapshot, path: RelPath, module: str) -> int:
    """The line that most likely imports `module`, a path without its suffix."""
    lines = lines_of(snapshot, path)
    for name in reversed(module.split("/")[-2:]):
        whole = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        numbers = [n for n, line in enumerate(lines, 1) if name in line and whole.search(line)]
        if name and numbers:
            return next((n for n in numbers if IMPORT_LINE.match(lines[n - 1])), numbers[0])
    return 1


def _kind(lines: list[str], number: int, whole: re.Pattern[str]) -> Kind:
    line = lines[number - 1]
    if _COMMENT_LINE.match(line):
        return Kind.PROSE
    start = number - 1
    while start > max(0, number - 100) and _LIST_ITEM.match(lines[start][:200]):
        start -= 1
    if IMPORT_LINE.match(line) or (
        IMPORT_LINE.match(lines[start]) and lines[start].rstrip()[-1] in "({"
    ):
        is_renamed = re.search(rf"{whole.pattern} as \w", line)
        return Kind.USE if is_renamed else Kind.IMPORT
    return Kind.USE if whole.search(_PROSE_IN_CODE.sub("", line[:2000])) else Kind.PROSE


def _enclosing(symbols: Sequence[Symbol], lines: list[int]) -> list[str]:
    """The innermost symbol around each line."""
    around = ([s.name for s in symbols if s.line <= line <= s.end_line] for line in lines)
    return list(dict.fromkeys(names[-1] for names in around if names))
