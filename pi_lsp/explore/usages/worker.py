"""Reading each occurrence of a name off a file's syntax tree. It runs only inside a `Worker`.

It knows no grammar in particular: grammars name their comments, strings and parameters alike.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from pi_lsp import syntax

if TYPE_CHECKING:
    from tree_sitter import Node

_RECEIVER_BYTES = 200
_PROSE = re.compile(
    r"comment|string|content|fragment|heredoc|regex|haddock|text$|^template_(chars|literal)$",
    re.IGNORECASE,
)
_ACCESSORS = frozenset({".", "?.", "->", "?->", "::", "&.", "$", "optional_chain", "!."})
_SCOPE = re.compile(r"function|method|lambda|closure|comprehension|func_literal|generator_exp")
_DECLARES = re.compile(r"parameter$|_declarator$|^(let|var|const)_(declaration|spec)$")
_LISTS_BINDINGS = re.compile(
    r"parameters$|^(as_pattern_target|pattern_list|(list|array|tuple|rest)_pattern)$"
)
_ASSIGNS = frozenset({"assignment", "for_statement", "for_in_clause", "for_in_statement"})
_LABELS = re.compile(
    r"^(keyword|named|value)_argument$|^(pair|pair_pattern|field_initializer|jsx_attribute)$"
)
_SCRIPT = re.compile(rb"(?:<script\b[^>]*>|\A---\n)(.*?)(?:</script|\n---\n|\Z)", re.DOTALL)


class Form(Enum):
    """How a name stands in its line."""

    CODE = "code"
    LABEL = "a keyword argument, or a key of a literal"
    BINDING = "a parameter, or a function's own variable"
    EXPORT = "an entry in a list of exports"
    PROSE = "a comment or a string"
    UNPARSED = "in a text that no grammar reads"


class Occurrence(NamedTuple):
    """One place where a name is written."""

    name: str
    line: int
    form: Form
    receiver: str = ""
    """The expression whose member it is: `self.oven` in `self.oven.preheat()`."""
    bound_at: int = 0
    """The line of the parameter or variable of that name, if one is in scope."""


class Request(NamedTuple):
    """A file, and the names to look for in it."""

    language: str
    names: tuple[str, ...]
    text: str
    is_strict: bool = False
    """Whether a syntax error counts as a failure, as where a cut in the text may have caused it."""


def read_occurrences(requests: Sequence[Request]) -> list[list[Occurrence] | None]:
    """For each file, in the order of its text. None for a time-out, or another failure."""
    return [_read(request) for request in requests]


def _read(request: Request) -> list[Occurrence] | None:
    language = syntax.LANGUAGES[request.language]
    data = request.text.encode(errors="replace")
    try:
        if language.ecosystem == "npm" and not language.outline:
            return list(_in_component(data, request.names))
        root = syntax.parse(language, data).root_node
    except syntax.ParseTimeout:
        return None
    if root.has_error and request.is_strict:
        return None
    occurrences = [it for name in request.names for it in _in_tree(root, data, name)]
    return sorted(occurrences, key=lambda occurrence: occurrence.line)


def _in_component(data: bytes, names: Sequence[str]) -> Iterator[Occurrence]:
    """A component's scripts are parsed. In its template, all but a comment may be code."""
    scripts = bytearray(re.sub(rb"[^\n]", b" ", data))
    for script in _SCRIPT.finditer(data):
        scripts[script.start(1) : script.end(1)] = script[1]
    root = syntax.parse(syntax.LANGUAGES["typescript"], bytes(scripts)).root_node
    for name in names:
        yield from _in_tree(root, bytes(scripts), name)
        for match in _whole(name).finditer(data):
            start = match.start()
            if scripts[start] == ord(" "):
                is_comment = data.rfind(b"<!--", 0, start) > data.rfind(b"-->", 0, start)
                line = data.count(b"\n", 0, start) + 1
                yield Occurrence(name, line, Form.PROSE if is_comment else Form.CODE)


def _whole(name: str) -> re.Pattern[bytes]:
    """With the name first, the pattern is searched for as fast as a plain string."""
    word = name.encode()
    return re.compile(rb"%s(?![\w\x80-\xff])(?<![\w\x80-\xff].{%d})" % (re.escape(word), len(word)))


def _in_tree(root: Node, data: bytes, name: str) -> list[Occurrence]:
    placed: list[tuple[int, Occurrence]] = []
    scopes: list[tuple[int, int, int]] = []  # the bytes in which a binding holds, and its line
    line, seen = 1, 0
    for match in _whole(name).finditer(data):
        start, end = match.span()
        line, seen = line + data.count(b"\n", seen, start), start
        node = root.descendant_for_byte_range(start, end) or root
        parent = node.parent or root
        if _is_prose(node.type):
            form, receiver = _form_in_string(node, parent), ""
        elif node.child_count == 0 and _is_longer_word(node, data, start, end):
            continue
        elif receiver := _receiver(node, parent, data, start):
            form = Form.CODE
        else:
            form = _form_in_code(node, parent)
        if form is Form.BINDING:
            if scope := _scope_of(parent):
                scopes.append((*scope.byte_range, line))
            else:
                form = Form.CODE
        placed.append((start, Occurrence(name, line, form, receiver)))
    if not scopes:
        return [occurrence for _, occurrence in placed]
    scopes.sort(key=lambda scope: -scope[0])  # the innermost first
    return [
        it._replace(bound_at=next((at for first, last, at in scopes if first <= start < last), 0))
        for start, it in placed
    ]


@cache
def _is_prose(node_type: str) -> bool:
    return bool(_PROSE.search(node_type))


def _is_longer_word(node: Node, data: bytes, start: int, end: int) -> bool:
    """As `name-2`, `name?` or `$name` is in some languages. A symbol's colon does not count."""
    first, last = node.byte_range
    is_longer = (first, last) != (start, end) and data[first:start] not in (b":", b"@")
    return is_longer and bool(re.search("identifier|name|word|variable", node.type))


def _form_in_string(node: Node, parent: Node) -> Form:
    """Python names things by strings in `__all__` and in annotations."""
    holder = parent.parent if node.type == "string_content" else None
    if holder and holder.type in ("list", "tuple") and holder.parent:
        target = holder.parent.child_by_field_name("left")
        return Form.EXPORT if target and target.text == b"__all__" else Form.PROSE
    return Form.CODE if holder and holder.type == "type" else Form.PROSE


def _receiver(node: Node, parent: Node, data: bytes, start: int) -> str:
    if data[start - 1 : start] not in (b".", b">", b":", b"$"):
        return ""
    if node.start_byte < start:  # a dotted name that is one token, such as Elixir's `A.B`
        return data[node.start_byte : start].decode(errors="replace").rstrip(".:")
    accessor = node.prev_sibling or parent.prev_sibling
    if not accessor or accessor.end_byte != start:
        return ""
    if accessor.type not in _ACCESSORS and parent.type != "method_index_expression":
        return ""
    # Some grammars give `.name` a node of its own, after the receiver's.
    holder = accessor.parent
    while holder and holder.start_byte == accessor.start_byte:
        holder = holder.parent
    if holder is None:
        return ""
    first = max(holder.start_byte, accessor.start_byte - _RECEIVER_BYTES)
    return data[first : accessor.start_byte].decode(errors="replace").strip() or "?"


def _form_in_code(node: Node, parent: Node) -> Form:
    kind = parent.type
    if kind == "export_specifier":
        return Form.EXPORT
    if node.type == "shorthand_property_identifier_pattern" or _LISTS_BINDINGS.search(kind):
        return Form.BINDING
    if _LABELS.search(kind):
        is_first = node.start_byte == parent.start_byte and node.end_byte < parent.end_byte
        is_evaluated = kind == "pair" and node.type == "identifier"  # as Python's keys are
        return Form.LABEL if is_first and not is_evaluated else Form.CODE
    if node.type == "property_identifier":
        return Form.LABEL
    if kind in _ASSIGNS or kind == "arrow_function" or _DECLARES.search(kind):
        fields = map(
            parent.child_by_field_name, ("name", "left", "pattern", "declarator", "parameter")
        )
        is_bound = node in fields or (kind == "typed_parameter" and parent.child(0) == node)
        return Form.BINDING if is_bound and kind != "function_declarator" else Form.CODE
    return Form.CODE


def _scope_of(node: Node | None) -> Node | None:
    """What a binding holds in. None at the level of a module or a class."""
    if node and node.type == "type_parameter" and node.parent:
        return node.parent.parent
    while node and not (_SCOPE.search(node.type) and node.type != "function_declarator"):
        if node.type in ("class_definition", "class_body"):
            return None
        node = node.parent
    return node
