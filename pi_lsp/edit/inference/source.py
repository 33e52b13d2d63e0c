"""A file or a snippet as inference sees it: lines, and the definitions that nest in them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from pi_lsp.edit.indent import IndentStyle
from pi_lsp.edit.normalise import depth_of, open_brackets
from pi_lsp.index import TYPE_KINDS
from pi_lsp.syntax import IMPORT_LINE, language_of
from pi_lsp.text import File, RelPath

if TYPE_CHECKING:
    from pi_lsp.index import Outline, Symbol

Outliner = Callable[[File], "Outline"]

WRAPPER = "PiLspWrapper"
"""The class that a snippet's members are parsed in."""
KEEP_IT = "To keep that, put an `... existing code ...` comment in its place."
KEEP_OR_DROP = f"{KEEP_IT} To drop it, quote the lines to replace."
GIVE_ANCHORS = (
    "Give it between unchanged lines, with `... existing code ...` comments for the rest."
)

_FAMILIES = {
    **dict.fromkeys(("function", "method"), "function"),
    **dict.fromkeys(("variable", "constant", "property"), "value"),
    **dict.fromkeys(TYPE_KINDS, "type"),
}
_CLOSER = re.compile(r"\s*(?:[\])}>]|end\b|(?:fi|done|esac)$|</)")
_HEADER_GOES_ON = re.compile(r"\s*(?:\{$|where\b|[)>]|(?:public|private|protected)\b[ \w]*:$)")
_COMMENT_OPENERS = ("/*", "* ", "*/", "//")
_DOCSTRING = re.compile(r"[rRuU]?(\"{3}|'{3})")
_WORD = re.compile(r"\w+")
_DEFINED = re.compile(r"(?:def|class) (\w+)")
_PYTHON_BODY = re.compile(r"(?m)^(([ \t]*)(?:async )?def .*)(?:\n++\2[ \t)].*+)++")
_PYTHON_FUNCTION = re.compile(
    r"(?m)^((?:async )?def .*+(?:(?:\n[ \t].*+)*+\n\).*+)?(?<=:))"
    r"((?:\n++[ \t].*+)++)(?=\n++[^)\]}]|\Z)"
)
_STYLE_LINES = 80


class Change(NamedTuple):
    """`lines` take the place of the rows from `first` up to `stop`, counted from 0."""

    first: int
    stop: int
    lines: Sequence[str]


@dataclass(eq=False)
class CodeDefinition:
    """A symbol of the outline, or a `scope`: a nameless block, such as Rust's `impl`, around some.

    Its comment begins on row `first`, its decorators on `decorated`, and itself on `start`.
    """

    name: str
    kind: str
    first: int
    decorated: int
    start: int
    stop: int
    signature: str = ""
    container: str = ""
    parent: CodeDefinition | None = None
    members: list[CodeDefinition] = field(default_factory=list)

    @property
    def family(self) -> str:
        """Kinds of one family can replace each other."""
        return _FAMILIES.get(self.kind, self.kind)

    @property
    def qualified(self) -> str:
        is_bare = not self.container or self.kind in ("heading", "scope")
        return self.name if is_bare else f"{self.container}.{self.name}"

    @property
    def owner(self) -> str:
        """The container that its own header names, as a Go method's does."""
        joined = (
            rf"{re.escape(self.container)}(?:<.*>|\.prototype)?(?:\.|::?|\[.){re.escape(self.name)}"
        )
        is_named = self.signature.startswith("func (") or re.search(joined, self.signature)
        return self.container if is_named else ""

    @property
    def is_nested(self) -> bool:
        return self.parent is not None and self.parent.parent is not None

    @property
    def is_container(self) -> bool:
        """Whether a snippet may give it as a mere frame around some of its members."""
        has_sections = any(member.kind in ("heading", "key") for member in self.members)
        return self.family != "function" and (has_sections or bool(self.functions()))

    @property
    def is_local(self) -> bool:
        return self.parent is not None and (
            self.parent.family == "function" or self.parent.is_local
        )

    def descendants(self) -> Iterator[CodeDefinition]:
        for member in self.members:
            yield member
            yield from member.descendants()

    def functions(self) -> list[CodeDefinition]:
        """Those that it holds, however deep, but not the ones inside them."""
        return [
            function
            for member in self.members
            for function in ([member] if member.family == "function" else member.functions())
        ]


class ParsedCode:
    """Some lines in the language of `path`. The outline is made when it is first needed.

    With a `reply`, the outline skips the bodies of Python functions that the reply does not name.
    """

    def __init__(
        self, path: str, lines: Sequence[str], outliner: Outliner, reply: str = ""
    ) -> None:
        self._reply = reply
        self._units: dict[int, str] = {}
        self.path = path
        self.lines = lines
        self.outliner = outliner
        self.language = language_of(path, lines[0] if lines else "")
        self.language_name = self.language.name if self.language else ""

    @cached_property
    def keys(self) -> list[str]:
        """Each line without its blanks, so empty for a blank line."""
        return ["".join(line.split()) for line in self.lines]

    @cached_property
    def rows(self) -> list[int]:
        """Those that are not blank."""
        return self.filled(range(len(self.lines)))

    @cached_property
    def key_set(self) -> frozenset[str]:
        return frozenset(self.keys)

    @cached_property
    def root(self) -> CodeDefinition:
        """Holds the outermost definitions."""
        root = CodeDefinition("", "file", 0, 0, 0, len(self.lines))
        around = [root]
        for definition in sorted(self._definitions(), key=lambda it: (it.start, -it.stop)):
            while around[-1].stop <= definition.start:
                around.pop()
            parent = around[-1]
            shares_a_line = parent is not root and definition.start == parent.start
            if not shares_a_line and definition.stop <= parent.stop:
                around += self._adopt(parent, definition)
        return root

    def depth(self, row: int) -> int:
        return depth_of(self.lines[row])

    def filled(self, rows: Iterable[int]) -> list[int]:
        return [row for row in rows if self.keys[row]]

    def text_of(self, definition: CodeDefinition) -> list[str]:
        """Its keys, without its comment and decorators."""
        return list(filter(None, self.keys[definition.start : definition.stop]))

    def is_comment(self, row: int) -> bool:
        line = self.lines[row].lstrip()
        opener = self.language.comment[0] if self.language else "#"
        openers = _COMMENT_OPENERS if opener in ("//", "/*", "<!--") else ()
        return line == "*" or line.startswith((opener or "//", *openers))

    def is_closer(self, row: int) -> bool:
        return _CLOSER.match(self.lines[row]) is not None

    def is_equation(self, row: int, name: str) -> bool:
        """Whether it begins one of a Haskell function's equations."""
        return re.match(rf"\s*{re.escape(name)}\b(?!\s*::)", self.lines[row]) is not None

    def is_closed(self, definition: CodeDefinition) -> bool:
        """Whether a line of its own ends it, as `}` or `end` does."""
        last = definition.stop - 1
        is_level = last > definition.start and self.depth(last) == self.depth(definition.start)
        return is_level and self.is_closer(last)

    def header(self, definition: CodeDefinition) -> range:
        """Its rows up to the one that opens its body."""
        limit = min((it.first for it in definition.members), default=definition.stop)
        rows = takewhile(self.keys.__getitem__, range(definition.start, limit))
        opening = (row for row in rows if self.keys[row].endswith(("{", ":")))
        return range(definition.start, next(opening, definition.start) + 1)

    def signature(self, definition: CodeDefinition) -> range:
        """A function's rows up to the end of its parameters, or to a brace that ends a line."""
        depth = 0
        for row in range(definition.start, definition.stop):
            depth += open_brackets(self.keys[row], "([")
            if depth <= 0 or self.keys[row].endswith("{"):
                return range(definition.start, row + 1)
        return range(definition.start, definition.start + 1)

    def docstring(self, definition: CodeDefinition) -> range:
        """The rows of a Python definition's docstring, if it has one."""
        body = range(self.signature(definition).stop, definition.stop)
        first = next((row for row in body if self.keys[row] and not self.is_comment(row)), None)
        opening = _DOCSTRING.match(self.keys[first]) if first is not None else None
        if first is None or not opening or self.language_name != "python":
            return range(0)
        ends = (n for n in range(first, body.stop) if self.keys[n].count(opening[1]) > (n == first))
        return range(first, next(ends, first) + 1)

    def unit_near(self, row: int) -> str:
        """One level of indentation there, or "" if no line shows it."""
        stretch = row // _STYLE_LINES
        if stretch not in self._units:
            near = self.lines[max(0, stretch - 1) * _STYLE_LINES : (stretch + 2) * _STYLE_LINES]
            unit = IndentStyle.of(self.path, near).unit
            self._units[stretch] = unit or IndentStyle.of(self.path, self.lines).unit
        return self._units[stretch]

    def block_stop(self, row: int, limit: int) -> int:
        """The row after the block that `row` opens, by indentation, with its closing line."""
        stop, depth = row + 1, self.depth(row)
        for below in range(row + 1, limit):
            if not self.keys[below] or (self._is_aside(below) and self.depth(below) <= depth):
                continue
            if self.depth(below) <= depth and not _HEADER_GOES_ON.match(self.lines[below]):
                return below + 1 if self.depth(below) == depth and self.is_closer(below) else stop
            stop = below + 1
        return stop

    def _is_aside(self, row: int) -> bool:
        """Whether it is a comment or a directive, which may stand at any depth."""
        return self.keys[row].startswith("#") or self.is_comment(row)

    def _definitions(self) -> list[CodeDefinition]:
        if self.language_name != "python" or not self._reply:
            return self._outlined(self.lines)
        # The outline parses each body that defines anything, and in tests that is most of them.
        wanted = set(_DEFINED.findall(_PYTHON_BODY.sub(r"\1", self._reply)))

        def emptied(function: re.Match[str]) -> str:
            head, body = function.groups()
            is_cut_off = body.count('"""') % 2 or body.count("'''") % 2
            if is_cut_off or not wanted.isdisjoint(_DEFINED.findall(function[0])):
                return function[0]
            return head + "\n" * body.count("\n") + " pass"

        return self._outlined(_PYTHON_FUNCTION.sub(emptied, "\n".join(self.lines)).split("\n"))

    def _outlined(self, lines: Sequence[str], above: int = 0) -> list[CodeDefinition]:
        """The first `above` of `lines` are not its own."""
        outline = self.outliner(File(RelPath(self.path), "\n".join(lines) + "\n"))
        is_component = self.language_name in ("vue", "svelte")  # its first symbol is the file
        symbols = outline.symbols[1:] if is_component else outline.symbols
        return [self._definition(it, above) for it in symbols if it.start_line > above]

    def _definition(self, symbol: Symbol, above: int) -> CodeDefinition:
        lines = symbol.first_line, symbol.decorated_line, symbol.start_line
        first, decorated, start = (max(0, line - 1 - above) for line in lines)
        stop = min(symbol.end_line - above, len(self.lines))
        while stop > start + 1 and not self.keys[stop - 1]:
            stop -= 1
        if self.language_name == "haskell":  # its type signature is kept as a decorator is
            equations = (n for n in range(start, stop) if self.is_equation(n, symbol.name))
            start = next(equations, start)
        container = "" if symbol.container == WRAPPER else symbol.container
        return CodeDefinition(
            symbol.name, symbol.kind, first, decorated, start, stop, symbol.signature, container
        )

    def _adopt(self, parent: CodeDefinition, definition: CodeDefinition) -> list[CodeDefinition]:
        """Puts it under `parent`, inside the scopes that open between them. Returns all these."""
        chain = [definition]
        floor = parent.members[-1].stop if parent.members else parent.start + bool(parent.parent)
        definition.first = max(definition.first, min(floor, definition.start))
        definition.decorated = max(definition.decorated, definition.first)
        if parent.family != "function":
            least = self.depth(parent.start) + 1 if parent.parent else 0
            for row in range(definition.first - 1, floor - 1, -1):
                if self.depth(chain[0].start) <= least:
                    break
                if self._opens(row, chain[0], least):
                    stop = self.block_stop(row, parent.stop)
                    if stop >= chain[0].stop:
                        chain.insert(0, self._scope(row, stop, floor))
        for member in chain:
            member.parent = parent
            parent.members.append(member)
            parent = member
        return chain

    def _opens(self, row: int, inner: CodeDefinition, least: int) -> bool:
        if not self.keys[row] or not least <= self.depth(row) < self.depth(inner.start):
            return False
        line = self.lines[row]
        is_statement = line.rstrip().endswith(";") or IMPORT_LINE.match(line) or self.is_closer(row)
        return not (is_statement or self._is_aside(row) or _HEADER_GOES_ON.match(line))

    def _scope(self, row: int, stop: int, floor: int) -> CodeDefinition:
        first = row
        while first > floor and self.keys[first - 1] and self._is_aside(first - 1):
            first -= 1
        decorated = next(above for above in range(first, row + 1) if not self.is_comment(above))
        name = " ".join(self.lines[row].split()).removesuffix("{").strip()
        return CodeDefinition(name, "scope", first, decorated, row, stop, name)


def resemblance(one: Iterable[str], other: Iterable[str]) -> float:
    """The share of their words that two texts have in common, from 0 to 1."""
    return overlap(words_of(one), words_of(other))


def words_of(lines: Iterable[str]) -> frozenset[str]:
    return frozenset(_WORD.findall(" ".join(lines)))


@lru_cache(maxsize=1024)
def words_in(line: str) -> frozenset[str]:
    return frozenset(_WORD.findall(line))


def overlap(words: frozenset[str], others: frozenset[str]) -> float:
    return 2 * len(words & others) / (len(words) + len(others) or 1)


def may_drop(rows: Sequence[int], file: ParsedCode) -> str:
    """Why a snippet that lacks these rows, and has no placeholder for them, is refused."""
    return (
        f"The snippet may drop lines {rows[0] + 1}-{rows[-1] + 1} of {file.path}, or only leave"
        f" them out. {KEEP_IT}"
    )
