"""Guessing the type of a member's receiver, from how the file declares or makes it."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from pi_lsp.explore.usages.codebase import Codebase, FileSymbol
from pi_lsp.explore.usages.occurrences import has_word
from pi_lsp.index import FUNCTION_KINDS, TYPE_KINDS, Symbol
from pi_lsp.text import RelPath

_SELVES = frozenset({"self", "this", "cls", "Self", "$this", "static", "klass", "@"})

_STEPS = 4
"""How many assignments, fields and calls one guess follows."""
_MOST_MENTIONS = 60
_SUPERS = re.compile(r"(?:super|base|parent)(?:\(.*\))?")
_LITERAL = re.compile(r"""[rbfRBF]{0,2}["'`\[{/]|\d""")
_NAME = r"[A-Za-z_$][\w$]*+(?:(?:\.|::)[A-Za-z_$#][\w$]*+)*+"
_WRAPPER = (
    r"(?:mut|dyn|impl|readonly) |(?:Optional|Final|[Tt]ype)\[|(?:Promise|Box|A?[Rr]c|Option)<"
)
_TYPE = rf"""[&*"']*+(?:{_WRAPPER}|Result<)*+["']?({_NAME})"""
_ANNOTATED = re.compile(
    rf"[?!]?: *{_TYPE}(?![(\w])(\[\])?| \*?((?:\w+\.)?[A-Z]\w*+)(?:\[.*?\])?(?:[,)]|$)",
    re.MULTILINE,
)
_ASSIGNED = re.compile(r" *:?= *(?![=>])(.{1,200})")
_BOUND_BEFORE = re.compile(r"\b(?:as |for \(?(?:(?:const|let|var) )?(?:\w+, )*)\Z")
_MANAGED = re.compile(r"\s*(?:async )?with (.+) as \Z")
_TYPED_BEFORE = re.compile(r"\b([A-Z]\w*+)(?:<[^=;()]*>)?[ *&?]++\$?\Z")
_RETURNED = re.compile(rf"\) *+(?:->|:)? *+\(?{_TYPE}(\[\])?[^()]*\)?$")
_EXPRESSION = re.compile(rf"[(&*]*+(?:(?:await|new|try) )*+({_NAME})(?:<.*?>+)?\s*+([({{])?")
_FACTORY = re.compile(r"new|create|default|of|from\w*|with\w*|build|get_?[iI]nstance")
_BUILT_IN = re.compile(
    r"str|bytes|int|float|bool|list|dict|set|tuple|frozenset|[sS]tring|number|boolean|Array|Map"
    r"|Set|Vec|HashMap|List|Dict|Mapping|Sequence|Record|RegExp|Date|URL"
)
_VAGUE = re.compile(r"(?:.*\.)?(?:any|object|unknown|union|self)", re.IGNORECASE)


class Guess(NamedTuple):
    """The types that an expression may have. Empty if nothing tells."""

    types: tuple[FileSymbol, ...] = ()
    is_foreign: bool = False
    """Whether it is a literal, or of a type from outside the workspace."""


_FOREIGN = Guess(is_foreign=True)


class Receivers:
    """Guesses types for the length of one question."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._lines = codebase.lines
        self._of_member = cache(self._guess_member)
        self._in_lines = cache(self._read_lines)
        self._by_line = cache(self._read_line)

    def guess(self, path: RelPath, line: int, expression: str, steps: int = _STEPS) -> Guess:
        expression = re.sub(r"\s*(?:[?!]?\.|->|::)\s*", ".", expression.rstrip("!?"))
        if _LITERAL.match(expression) and not re.search(r"[\w)\]]\.\w", expression):
            return _FOREIGN
        if expression in _SELVES:
            return Guess(self.enclosing_type(path, line))
        if _SUPERS.fullmatch(expression):
            own = self.enclosing_type(path, line)
            return Guess(tuple(it for each in own for it in self._codebase.lineage(each)[1:]))
        match = _EXPRESSION.match(expression)
        if not steps or not match or not _is_one_term(expression, match.end()):
            return Guess()
        written, is_call = match[1], bool(match[2])
        meaning = self._codebase.meaning(path, written)
        holder, _, name = written.rpartition(".")
        if not (holder or is_call) and (local := self._declared(path, line, name, steps)):
            return local
        if meaning.definitions:
            return self._of_definitions(meaning.definitions, is_call, steps)
        if meaning.is_foreign or (is_call and _BUILT_IN.fullmatch(written)):
            return _FOREIGN if name[0].isupper() or not is_call or not holder else Guess()
        if holder:
            return self._of_member(self.guess(path, line, holder, steps - 1), name, is_call, steps)
        if types := self._codebase.types(path, name):
            return Guess(tuple(types))
        every_line = range(1, len(self._lines(path)) + 1)
        return self._in_lines(path, every_line, name, steps) or Guess()

    def enclosing_type(self, path: RelPath, line: int) -> tuple[FileSymbol, ...]:
        for symbol in reversed(self._codebase.around(path, line)):
            if symbol.kind in TYPE_KINDS:
                return (FileSymbol(path, symbol),)
            if symbol.kind == "method" and symbol.container:
                return tuple(self._codebase.owners(FileSymbol(path, symbol)))
        return ()

    def _declared(self, path: RelPath, line: int, name: str, steps: int) -> Guess | None:
        """By the nearest declaration above, within the function. None if there is none."""
        around = self._codebase.around(path, line)
        functions = [symbol for symbol in around if symbol.kind in FUNCTION_KINDS]
        first = functions[0].start_line if functions else 1
        guess = self._in_lines(path, range(line, first - 1, -1), name, steps)
        is_parameter = any(
            re.search(rf"[(, ]{re.escape(name)}[,)]", it.signature) for it in functions
        )
        return Guess() if guess is None and is_parameter else guess

    def _of_definitions(
        self, definitions: Sequence[FileSymbol], is_call: bool, steps: int
    ) -> Guess:
        if types := tuple(it for it in definitions if it.symbol.kind in TYPE_KINDS):
            return Guess(types)
        path, symbol = definitions[0]
        if symbol.kind in FUNCTION_KINDS or symbol.kind == "declaration":
            return self._returned(path, symbol)
        lines = range(symbol.line, symbol.line + 1)
        guess = None if is_call else self._in_lines(path, lines, symbol.name, steps)
        return guess or Guess()

    def _returned(self, path: RelPath, function: Symbol) -> Guess:
        before = _TYPED_BEFORE.search(function.signature.partition(f"{function.name}(")[0])
        match = _RETURNED.search(function.signature) or before
        if match and match[1] in _SELVES:
            return Guess(self.enclosing_type(path, function.line))
        if match and match.lastindex == 2:
            return _FOREIGN
        if not match and _FACTORY.fullmatch(function.name):
            return Guess(self.enclosing_type(path, function.line))
        return self._of_type(path, match[1]) if match else Guess()

    def _guess_member(self, holder: Guess, name: str, is_call: bool, steps: int) -> Guess:
        for owner in (it for each in holder.types[:1] for it in self._codebase.lineage(each)):
            members = self._codebase.members(owner, name)
            if members and any(guess := self._of_definitions(members, is_call, steps - 1)):
                return guess
            if is_call:
                continue
            lines = range(owner.symbol.line, owner.symbol.end_line + 1)
            field = self._in_lines(owner.path, lines, name, steps - 1, as_field=True)
            if field and any(field):
                return field
        return Guess(holder.types) if is_call and _FACTORY.fullmatch(name) else Guess()

    def _read_lines(
        self, path: RelPath, numbers: range, name: str, steps: int, *, as_field: bool = False
    ) -> Guess | None:
        """By the first of these lines that gives `name` a type or a value.

        With `as_field`, the name may follow a dot, as in `self.oven = Oven()`.
        """
        lines = self._lines(path)
        numbered = (n for n in numbers if n <= len(lines) and name in lines[n - 1])
        holding = (n for n in numbered if has_word(lines[n - 1], name))
        for number in islice(holding, _MOST_MENTIONS):
            if guess := self._by_line(path, number, name, steps, as_field):
                return guess
        return None

    def _read_line(
        self, path: RelPath, number: int, name: str, steps: int, as_field: bool
    ) -> Guess | None:
        """None if the line gives `name` no type and no value."""
        text = self._lines(path)[number - 1][:500]
        start = text.find(name)
        before, end = text[start - 1 : start] if start > 0 else " ", start + len(name)
        is_part = before.isalnum() or before == "_" or (before == "." and not as_field)
        if start < 0 or is_part or re.match(r"\w", text[end : end + 1]):
            return None
        if _BOUND_BEFORE.search(text, 0, start):
            managed = _MANAGED.match(text, 0, start)
            return self.guess(path, number, managed[1], steps - 1) if managed and steps else Guess()
        if annotated := _ANNOTATED.match(text, end):
            return _FOREIGN if annotated[2] else self._of_type(path, annotated[1] or annotated[3])
        if (typed := _TYPED_BEFORE.search(text, 0, start)) and not text.startswith("(", end):
            return self._of_type(path, typed[1])
        assigned = _ASSIGNED.match(text, end)
        is_keyword = text.startswith("=", end) and text[:start].rstrip()[-1:] in ("", "(", ",")
        if assigned and not is_keyword and assigned[1] not in ("None", "null", "nil"):
            return self.guess(path, number, assigned[1], steps - 1) if steps else Guess()
        return None

    def _of_type(self, path: RelPath, written: str) -> Guess:
        written = written.replace("::", ".")
        if types := self._codebase.types(path, written):
            return Guess(tuple(types))
        is_foreign = (
            _BUILT_IN.fullmatch(written) or self._codebase.meaning(path, written).is_foreign
        )
        return _FOREIGN if is_foreign and not _VAGUE.fullmatch(written) else Guess()


def _is_one_term(expression: str, after_name: int) -> bool:
    """Whether nothing follows the name but its one pair of brackets, which may be left open."""
    if expression[after_name - 1] not in "({":
        return not expression[after_name:].strip(" ;,)")
    depth = 1
    for at, character in enumerate(expression[after_name:], after_name + 1):
        depth += (character in "({") - (character in ")}")
        if not depth:
            return not expression[at:].strip(" ;,)?")
    return True
