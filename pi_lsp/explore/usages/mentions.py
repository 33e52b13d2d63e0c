"""Telling a name's uses from its imports, its definitions and talk of it, by the look of a line."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import islice
from typing import NamedTuple

from pi_lsp.explore.ranking.places import IMPORT_LINE, text_of
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index import Symbol
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

_MOST_USES = 4
"""A file is read until this many are found, or `_MOST_MENTIONS` of any kind."""
_MOST_MENTIONS = 60
_REACH = 2_000
"""How many characters before a mention can tell what it is."""

_COMMENT = re.compile(
    r"^\s*(?:\*(?:\s|$)|--|#(?!\[|\s*(?:define|if)))|(?:^|\s)(?://|#\s|--\s)|/\*(?!.*\*/)"
)
_BOUND = re.compile(r"\s*:?=(?![=>~])")
_CLOSED_STRING = re.compile(r"\"[^\"]*\"|'[^']*'")
_OPEN_PLAIN_STRING = re.compile(r"(?:\"|(?<![\w&<])')[^{$]*$")
_IMPORT_LIST = re.compile(
    r"(?m)^(?:import|export|from \S+ import|(?:pub )?use)\b[^\n(){}=]*[({][\w\s,]*\Z"
)


class Kind(Enum):
    """From the strongest down."""

    USE = "uses"
    IMPORT = "imports"
    DEFINITION = "declares"
    PROSE = "mentions"


class Mention(NamedTuple):
    kind: Kind
    lines: list[int]
    inside: list[str]
    """The symbols in which it is used."""
    is_imported: bool


class _Occurrence(NamedTuple):
    line: int
    offset: int
    before: str
    after: str
    """The rest of its line, on each side."""
    in_docstring: bool


def strongest_mention(
    snapshot: Snapshot, path: RelPath, name: str, symbols: Sequence[Symbol]
) -> Mention | None:
    """None if the file has only other forms of the word."""
    text = text_of(snapshot, path)
    defined = {symbol.line for symbol in symbols if symbol.name == name}
    is_prose = role_of(path) in (Role.DOCS, Role.HISTORY)
    found: dict[Kind, list[int]] = {kind: [] for kind in Kind}
    for place in _occurrences(text, name):
        kind = Kind.DEFINITION if place.line in defined else _kind(text, place)
        found[Kind.PROSE if is_prose else kind].append(place.line)
        if len(found[Kind.USE]) == _MOST_USES:
            break
    for kind, lines in found.items():
        if lines:
            inside = _enclosing(symbols, found[Kind.USE])
            return Mention(kind, lines, inside, bool(found[Kind.IMPORT]))
    return None


def first_import(snapshot: Snapshot, path: RelPath, module: str) -> int:
    """The line that most likely imports `module`, a path without its suffix."""
    text = text_of(snapshot, path)
    for name in filter(None, reversed(module.split("/")[-2:])):
        if places := list(islice(_occurrences(text, name), 8)):
            return next((p for p in places if _is_import(text, p)), places[0]).line
    return 1


def _occurrences(text: str, name: str) -> Iterator[_Occurrence]:
    # With the name first, the pattern is searched for as fast as a plain string.
    whole = re.compile(rf"{re.escape(name)}(?!\w)(?<!\w.{{{len(name)}}})")
    line, quotes, seen = 1, 0, 0
    for match in islice(whole.finditer(text), _MOST_MENTIONS):
        start, end = match.span()
        line += text.count("\n", seen, start)
        quotes += text.count('"""', seen, start)
        seen = start
        before = text[max(0, start - 300) : start].rpartition("\n")[2]
        yield _Occurrence(
            line, start, before, text[end : end + 300].partition("\n")[0], quotes % 2 == 1
        )


def _kind(text: str, place: _Occurrence) -> Kind:
    if place.in_docstring:
        return Kind.PROSE
    if not place.after.startswith("(") and _is_import(text, place):
        is_passed_on = place.before.startswith(("export", "pub"))
        return Kind.USE if place.after.startswith(" as ") and not is_passed_on else Kind.IMPORT
    if _BOUND.match(place.after) and not place.before.endswith((".", "->", ": ")):
        return Kind.DEFINITION
    code = _CLOSED_STRING.sub("", place.before)
    return Kind.PROSE if _COMMENT.search(code) or _OPEN_PLAIN_STRING.search(code) else Kind.USE


def _is_import(text: str, place: _Occurrence) -> bool:
    """On an import's line, or in its list of names."""
    if IMPORT_LINE.match(f"{place.before}_{place.after}"):
        return True
    is_listed = not place.after or place.after.startswith((",", " as ", " }"))
    start = max(0, place.offset - _REACH)
    return is_listed and bool(_IMPORT_LIST.search(text, start, place.offset))


def _enclosing(symbols: Sequence[Symbol], lines: list[int]) -> list[str]:
    """The innermost symbol around each line."""
    around = ([s.name for s in symbols if s.line <= line <= s.end_line] for line in lines)
    return list(dict.fromkeys(names[-1] for names in around if names))
