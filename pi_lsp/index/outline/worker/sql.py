"""What SQL's `CREATE` statements define, read by pattern: no grammar knows enough dialects."""

import re
from collections.abc import Iterator

from pi_lsp.index.outline.symbols import NAME_CHARS, Outline
from pi_lsp.index.outline.worker.comments import leading_description
from pi_lsp.index.outline.worker.definitions import SourceText
from pi_lsp.index.outline.worker.query import Mark
from pi_lsp.syntax import LANGUAGES

_KINDS = {
    **dict.fromkeys(("table", "view"), "struct"),
    **dict.fromkeys(("function", "procedure", "proc", "trigger", "aggregate", "macro"), "function"),
    **dict.fromkeys(("type", "domain"), "type"),
    **dict.fromkeys(("index", "sequence", "policy"), "variable"),
    **dict.fromkeys(("schema", "package"), "module"),
}
_NOT_CODE = re.compile(
    rb"--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*+'?|(?<!\w)(\$\w{0,60}\$).*?(?:\1|\Z)|(\"[^\"\n]*\")",
    re.DOTALL,
)
_NAME = r"""(?:"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|[\w@#$\x80-\xff]++)"""
_CREATE = re.compile(
    (
        r"(?:^|(?<=;))[ \t]*+(?P<create>create)\s++(?:(?!(?:for|on|as)\b)[\w=@`%.]++\s++){0,8}?"
        rf"(?P<kind>{'|'.join(_KINDS)})\s++(?:(?:concurrently|body|if\s+not\s+exists)\s++)*+"
        rf"(?!on\b)(?:(?P<owner>{_NAME})\.)*(?P<name>{_NAME})"
    ).encode(),
    re.IGNORECASE | re.MULTILINE,
)
_STEP = re.compile(
    rb"\b(?:begin(?!\s*+(?:;|tran|work\b))|case|end(?:\s++(?:if|loop|while|repeat|case)\b)?)\b",
    re.IGNORECASE,
)
_BATCH_END = re.compile(rb"^[ \t]*+(?:go|/|delimiter\b.*)[ \t]*$", re.IGNORECASE | re.MULTILINE)
_DOLLAR_DELIMITER = re.compile(rb"^delimiter +\$", re.IGNORECASE | re.MULTILINE)
_ROUTINE_BYTES = 100_000
_BODY = re.compile(rb"\b(?:as|is|begin|language)\b", re.IGNORECASE)
_COLUMN = re.compile(
    (
        r"\s*+(?!(?:constraint|primary|foreign|unique|check|exclude|like|key|index|fulltext)\b)"
        rf"({_NAME})"
    ).encode(),
    re.IGNORECASE,
)
_BLANKED = bytes(byte if byte == ord("\n") else ord("\t") for byte in range(256))


class _LineCounter:
    """Numbers the lines of offsets, quickly if each is near the one before."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._offset, self._line = 0, 1

    def at(self, offset: int) -> int:
        self._line += self._data.count(b"\n", self._offset, offset)
        self._line -= self._data.count(b"\n", offset, self._offset)
        self._offset = offset
        return self._line


def outline_sql(text: str) -> Outline:
    language, data = LANGUAGES["sql"], text.encode()
    source = SourceText(language, data, data, [])
    symbols = tuple(source.symbol(mark, mark.kind, mark.container) for mark in _marks(data))
    return Outline(symbols, description=leading_description(language, data))


def _marks(data: bytes) -> Iterator[Mark]:
    # MySQL's `$$` ends a statement, where PostgreSQL's quotes a body.
    plain = data.replace(b"$$", b"  ") if _DOLLAR_DELIMITER.search(data) else data
    code = _NOT_CODE.sub(lambda quoted: quoted[2] or quoted[0].translate(_BLANKED), plain)
    lines = _LineCounter(data)

    def mark(kind: str, name: re.Match[bytes], start: int, end: int, container: str) -> Mark:
        group = name.lastindex or 0
        first, line = lines.at(start), lines.at(name.start(group))
        column = start - data.rfind(b"\n", max(0, start - NAME_CHARS), start) - 1
        words = _unquoted(name[group])
        return Mark(
            start, end, kind, words, container, line, lines.at(end - 1), False, first, column
        )

    statements = list(_CREATE.finditer(code))
    end = 0
    for number, create in enumerate(statements, 1):
        start, kind = create.start("create"), create["kind"].decode().lower()
        if start < end or not _unquoted(create["name"]):
            continue  # within a procedure
        following = statements[number].start() if number < len(statements) else len(code)
        end = _statement_end(code, create.end(), following, _KINDS[kind] == "function")
        owner = _unquoted(create["owner"] or b"")
        whole = mark(_KINDS[kind], create, start, end, owner if owner.isidentifier() else "")
        if kind == "table":
            yield whole
            for column, column_end in _columns(code, create.end(), end):
                yield mark("property", column, column.start(1), column_end, whole.name)
        else:
            body = _BODY.search(code, create.end(), end)
            yield whole._replace(body=body.start()) if body else whole


def _statement_end(code: bytes, start: int, following: int, is_routine: bool) -> int:
    """After its semicolon, or a routine's last `END`, or else before the `following` statement."""
    if batch_end := _BATCH_END.search(code, start, following):
        following = batch_end.start()
    if is_routine and (end := _blocks_end(code, start, following)):
        return end
    semicolon = -1 if is_routine and batch_end else code.find(b";", start, following)
    return semicolon + 1 if semicolon >= 0 else start + len(code[start:following].rstrip())


def _blocks_end(code: bytes, start: int, following: int) -> int | None:
    """Where a `BEGIN` that comes before `following` is closed."""
    depth = 0
    for step in _STEP.finditer(code, start, start + _ROUTINE_BYTES):
        word = b" ".join(step[0].lower().split())
        if not depth and step.start() >= following:
            break
        if word == b"begin" or (depth and word == b"case"):
            depth += 1
        elif depth and word in (b"end", b"end case"):
            depth -= 1
            if not depth:
                return step.end()
    return None


def _columns(code: bytes, start: int, end: int) -> Iterator[tuple[re.Match[bytes], int]]:
    """Each column's name and end, if a bracket follows the table's name."""
    if not code[start:end].lstrip().startswith(b"("):
        return
    depth = 0
    for bracket in re.compile(rb"[(),]").finditer(code, start, end):
        if depth == 1 and bracket[0] != b"(":
            name = _COLUMN.match(code, start, bracket.start())
            if name and _unquoted(name[1]):
                yield name, start + len(code[start : bracket.start()].rstrip())
        depth += {b"(": 1, b")": -1}.get(bracket[0], 0)
        if depth == 0:
            return
        if depth == 1 and bracket[0] != b")":
            start = bracket.end()


def _unquoted(name: bytes) -> str:
    words = name[:NAME_CHARS].decode(errors="replace").strip('"`[]').replace("\0", " ").split()
    return " ".join(words)
