"""A definition's surroundings: its decorators, its comment and its signature."""

import re
from collections.abc import Sequence
from functools import cache

from pi_lsp.index.outline.symbols import SIGNATURE_CHARS, Symbol
from pi_lsp.index.outline.worker.comments import comment_text, is_legal
from pi_lsp.index.outline.worker.query import Mark, options_of
from pi_lsp.syntax import Language

_COMMENT_LINES = 500
_DOCSTRING_LINES = 40
_HEAD_BYTES = 2_000
_MODIFIER_BYTES = 120
_MODIFIERS = re.compile(rb"[\w \t$?@]*+(?:<[^;{}]*>[\w \t?]*+)?")
"""What may stand before a definition on its own line, such as `export const`."""
_DOCSTRING = re.compile(rb"""\s*[rRuU]?(\"\"\"|'''|"|')(.*?)(?:\1|\Z)""", re.DOTALL)
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_LIST_PADDING = re.compile(r"(?<=[(\[<])\n\s*|,?\s*\n\s*(?=[)\]>])")
_BODY_OPENERS = ("{", ";", ",", ":", "=", ">", "do", "where")
_BODY_OPENER = re.compile(r"(?:\s*(?:[{;,]|(?<!:):|(?<=\s)(?:=>?|do|where)))+$")
_CALLABLE = {"function", "method", "declaration", "macro"}


class SourceText:
    """A file's text, which completes each of its marked definitions into a symbol.

    `parsed` is what the marks' bytes count in. It has the same lines as `data`, some emptied.
    """

    def __init__(
        self, language: Language, data: bytes, parsed: bytes, marks: Sequence[Mark]
    ) -> None:
        self._language = language
        self._is_indented = "indented" in options_of(language) if language.outline else False
        self._parsed = parsed
        self._lines = [b"", *data.split(b"\n")]  # so that they count from 1
        self._opener = (language.comment[0] or "//").encode()  # as JSON with comments has it
        self._block = tuple(map(str.encode, language.block_comment))
        decorators = [it for it in marks if it.kind == "decorator" and self._ends_its_line(it)]
        self._decorator_starts = {it.end_line: it.line for it in reversed(decorators)}
        self._decorator_ends = {it.line: it.end_line for it in decorators}
        self._docs = {it.end_line: it.line for it in marks if it.kind == "doc"}

    def symbol(self, mark: Mark, kind: str, container: str) -> Symbol:
        start, line, end_line = mark.start_line, mark.line, mark.end_line
        first = decorated = start
        offset = mark.start
        if not mark.column or self._owns_line(offset, mark.column):
            offset -= mark.column
            if self._decorator_starts:
                first = decorated = self._first_decorator(start)
            if self._lines[first - 1]:
                first = self._first_comment(first)
        if start < line:
            start = self._below_decorators(mark)
            for _ in range(start - mark.start_line):
                offset = self._parsed.find(b"\n", offset) + 1
        if self._is_indented and end_line > line:
            end_line = self._last_line(mark)
        head = self._head(mark, offset, start)
        comment = ""
        if mark.body and self._language.name == "python":
            comment = self._docstring(start + head.rstrip().count(b"\n") + 1)
        if not comment and first < start:
            comment = self._comment(first, start)
        signature = self._signature(head)
        return Symbol(
            mark.name, kind, line, end_line, container, first, decorated, start, signature, comment
        )

    def _owns_line(self, start: int, column: int) -> bool:
        """Whether nothing but modifiers stand before a definition."""
        is_near = column <= _MODIFIER_BYTES
        return is_near and bool(_MODIFIERS.fullmatch(self._parsed, start - column, start))

    def text_of(self, docstring: Mark) -> str:
        return comment_text(self._parsed[docstring.start : docstring.end])

    def _last_line(self, mark: Mark) -> int:
        """Where indentation ends a definition, grammars count in the comments that follow it."""
        line = mark.end_line
        while line > mark.line:
            above, text = self._comment_ending_at(line), self._lines[line]
            if not text.strip():
                line -= 1
            elif above and above > mark.line and _indent(self._lines[above]) <= mark.column:
                line = above - 1
            else:
                break
        return line

    def _ends_its_line(self, mark: Mark) -> bool:
        rest = self._parsed[mark.end : mark.end + _MODIFIER_BYTES].partition(b"\n")[0].strip()
        return not rest or rest.startswith(self._opener)

    def _below_decorators(self, mark: Mark) -> int:
        """Where a definition starts, in a grammar that counts its decorators as part of it."""
        line = mark.start_line
        while line < mark.line:
            if line in self._decorator_ends:
                line = self._decorator_ends[line] + 1
            elif line > mark.start_line and self._is_blank_or_comment(line):
                line += 1
            else:
                break
        return min(line, mark.line)

    def _first_decorator(self, line: int) -> int:
        """Blank lines and comments may stand between decorators."""
        above = line - 1
        while above > max(0, line - _COMMENT_LINES):
            if above in self._decorator_starts:
                line = above = self._decorator_starts[above]
            elif not self._is_blank_or_comment(above):
                break
            above -= 1
        return line

    def _is_blank_or_comment(self, line: int) -> bool:
        text = self._lines[line].lstrip()
        return not text or text.startswith((self._opener, b"/*", b"* ", b"*/"))

    def _first_comment(self, line: int) -> int:
        """Where the comment that ends right above a line begins. A licence is not one."""
        first = line
        while (above := self._comment_ending_at(first - 1)) is not None:
            first = above
        if first < min(line, 3):
            comment = b" ".join(self._lines[first:line]).decode(errors="replace")
            return line if is_legal(comment) else first
        return first

    def _comment_ending_at(self, line: int) -> int | None:
        if line in self._docs:
            return self._docs[line]
        text = self._lines[line].strip()
        opener, closer = self._block
        if closer and text.endswith(closer):
            unopened = 0  # Lua's `t[k[1]]` closes no comment, though one may stand above it
            for above in range(line, max(0, line - _COMMENT_LINES), -1):
                unopened += self._lines[above].count(closer) - self._lines[above].count(opener)
                if unopened <= 0:
                    return above if self._lines[above].lstrip().startswith(opener) else None
        is_the_files = text.startswith((b"#!", b"//!"))
        return line if text.startswith(self._opener) and not is_the_files else None

    def _comment(self, first: int, start: int) -> str:
        """The words of the lines above `start`, but for the decorators among them."""
        lines, line = [], first
        while line < start:
            if line in self._decorator_ends:
                line = self._decorator_ends[line]
            else:
                lines.append(self._lines[line])
            line += 1
        return comment_text(b"\n".join(lines))

    def _docstring(self, line: int) -> str:
        if line >= len(self._lines) or not _DOCSTRING.match(self._lines[line]):
            return ""
        docstring = _DOCSTRING.match(b"\n".join(self._lines[line : line + _DOCSTRING_LINES]))
        return comment_text(docstring[2]) if docstring else ""

    def _head(self, mark: Mark, offset: int, start_line: int) -> bytes:
        """Up to its body. Where that is unknown, up to the line that ends its parameters."""
        if mark.body > offset:
            return self._parsed[offset : min(mark.body, offset + _HEAD_BYTES)]
        lines = self._parsed[offset : min(mark.end, offset + _HEAD_BYTES)].split(b"\n")
        if len(lines) == 1:
            return lines[0]
        count = mark.line - start_line + 1
        if count > 3:  # as in `typedef struct { ... } name;`
            return b"%s ... %s" % (lines[0], self._lines[mark.line][:_HEAD_BYTES])
        head = b"\n".join(lines[:count])
        for line in lines[count:] if mark.kind in _CALLABLE else ():
            if head.count(b"(") <= head.count(b")"):
                break
            head += b"\n" + line
        return head

    def _signature(self, head: bytes) -> str:
        text = head.decode(errors="replace").strip()
        if self._opener in head:
            text = _trailing_comment(self._opener).sub(r"\1", text)
        if "\n" in text:
            text = _LIST_PADDING.sub("", text)
        text = " ".join(text.replace("\0", " ").split())
        if len(text) > SIGNATURE_CHARS:
            return text[: SIGNATURE_CHARS - 1] + "…"
        if not text.endswith(_BODY_OPENERS):
            return text
        return text[:-8] + _BODY_OPENER.sub("", text[-8:])


@cache
def _trailing_comment(opener: bytes) -> re.Pattern[str]:
    return re.compile(rf"({_STRING})|(?:^|\s){re.escape(opener.decode())}.*")


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())
