"""The outline of a snippet, which may have placeholders and members without their class."""

import re
from collections.abc import Sequence
from itertools import pairwise

from pi_lsp.edit.indent import scan
from pi_lsp.edit.inference.imports import is_file_heading
from pi_lsp.edit.inference.snippets import says_to_add
from pi_lsp.edit.inference.source import WRAPPER, CodeDefinition, ParsedCode
from pi_lsp.edit.normalise import margin, open_brackets
from pi_lsp.syntax import IMPORT_LINE

_CLASS = (f"class {WRAPPER} {{", "}")
_OBJECT = ("({", "})")
_SCRIPT = (_CLASS, _OBJECT, (f"interface {WRAPPER} {{", "}"))
_WRAPPERS = {
    **dict.fromkeys(("javascript", "typescript", "tsx"), _SCRIPT),
    **dict.fromkeys(("java", "csharp", "cpp", "kotlin", "swift", "dart", "scala"), (_CLASS,)),
    **dict.fromkeys(
        ("vue", "svelte"),
        (("<script>", "</script>"), ("<script>({", "})</script>")),
    ),
    "php": (("<?php", ""), (f"<?php {_CLASS[0]}", "}")),
    **dict.fromkeys(("nix", "json"), (("{", "}"),)),
    "lua": (("return {", "}"),),
}
"""What a member needs around it to parse on its own, where it needs anything."""

_MOST_PARTS = 30
_KEYWORDS = frozenset(
    {"if", "for", "while", "switch", "case", "catch", "return", "break", "function", "async"}
)
_CALL = re.compile(r"""[\w.]+\((?:["'`]|(?:async)?\(.*=>\{$|.*\)\(["'`])""")


class SnippetSource(ParsedCode):
    """A snippet, whose members may lack their container.

    `gaps` are the rows of its placeholders, and `prose` is what the reply says above it.
    """

    def __init__(
        self, file: ParsedCode, lines: Sequence[str], gaps: frozenset[int], prose: str = ""
    ) -> None:
        super().__init__(file.path, lines, file.outliner)
        self.language, self.language_name = file.language, file.language_name
        self.gaps, self.prose = gaps, prose
        self.is_said_to_add = says_to_add(prose)
        self._file = file

    def gaps_in(self, above: int, below: int) -> bool:
        """Whether a placeholder stands between two rows."""
        return any(above < gap < below for gap in self.gaps)

    def first_row(self, definition: CodeDefinition) -> int:
        """Where its comment begins. A placeholder above it is no part of that."""
        return max([definition.first, *(gap + 1 for gap in self.gaps if gap < definition.start)])

    def _is_aside(self, row: int) -> bool:
        return row in self.gaps or super()._is_aside(row)

    def _definitions(self) -> list[CodeDefinition]:
        """A method beside a function parses in no one wrapper, so each is then read by itself."""
        definitions, is_all = self._read(range(len(self.lines)))
        if not is_all and self.language_name in _WRAPPERS:
            syntax = scan(self.language_name, self.lines)
            breaks = [
                n for n, it in enumerate(syntax) if not (self.keys[n] or it.bracket or it.quote)
            ]
            parts = [range(*it) for it in pairwise([0, *breaks, len(self.lines)])]
            parts = [rows for rows in parts if self.filled(rows)]
            if 1 < len(parts) <= _MOST_PARTS:
                definitions = [it for rows in parts for it in self._read(rows)[0]]
        for definition in definitions:
            self._extend_over_gaps(definition)
            self._end_before_stray_method(definition, definitions)
        return definitions

    def _read(self, rows: range) -> tuple[list[CodeDefinition], bool]:
        """Bare or in a wrapper, whichever covers more of their code, and whether that is all."""
        lines = [self._parsable(row) if row in rows else "" for row in range(rows.stop)]
        code = {row for row in self.filled(rows) if not (self._is_aside(row) or self._imports(row))}
        # Recovery from an import inside a wrapper would swallow the members below it.
        members = ["" if IMPORT_LINE.match(it) and not open_brackets(it) else it for it in lines]
        best: list[CodeDefinition] = []
        covered = -1
        for head, tail in (("", ""), *_WRAPPERS.get(self.language_name, ())):
            wrapped = self._outlined([head, *members, tail], 1) if head else self._outlined(lines)
            definitions = [it for it in wrapped if WRAPPER not in head or self._is_member(it)]
            inside = code & {row for it in definitions for row in range(it.decorated, it.stop)}
            if len(inside) > covered:
                best, covered = definitions, len(inside)
            if inside == code:
                return best, True
        return best, False

    def _is_member(self, definition: CodeDefinition) -> bool:
        """In a wrapper, a call or an `if` reads as a method, and `x = 1` as a field."""
        row = definition.start
        if definition.family == "value":
            is_statement = re.match(r"\w+ *=", self.lines[row]) is not None
        else:
            is_statement = _CALL.match(self.keys[row]) is not None
        return definition.name not in _KEYWORDS and not is_statement and not self._imports(row)

    def _imports(self, row: int) -> bool:
        return is_file_heading(self.lines[row]) or IMPORT_LINE.match(self.lines[row]) is not None

    def _parsable(self, row: int) -> str:
        """The line, without a placeholder. In Python a block must then hold something else."""
        if row not in self.gaps:
            return self.lines[row]
        above = next((n for n in range(row - 1, -1, -1) if self.keys[n]), row)
        below = next((n for n in self.rows if n > row and not self._is_aside(n)), above)
        is_empty = self.keys[above].endswith(":") and self.depth(below) <= self.depth(above)
        is_python = self.language_name == "python"
        return f"{margin(self.lines[above])} pass" if is_python and is_empty else ""

    def _end_before_stray_method(
        self, definition: CodeDefinition, others: Sequence[CodeDefinition]
    ) -> None:
        """An indented method below a function that no line closes only seems to be inside it."""
        inner = [it for it in others if definition.start < it.start < definition.stop]
        if definition.family != "function" or not inner or inner[-1].stop != definition.stop:
            return
        outside = {it.name for it in self._file.root.descendants() if not it.is_local}
        local = {it.name for it in self._file.root.descendants() if it.is_local}
        stray = next((it for it in inner if it.name in outside - local), None)
        if stray and not self.is_closed(definition):
            definition.stop = self.filled(range(definition.start, stray.first))[-1] + 1

    def _extend_over_gaps(self, definition: CodeDefinition) -> None:
        """With no closing line, a definition ends before the placeholder that ends its body."""
        for row in range(definition.stop, len(self.lines)):
            if self.keys[row]:
                if row not in self.gaps or self.depth(row) <= self.depth(definition.start):
                    return
                definition.stop = row + 1
