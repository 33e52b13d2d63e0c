"""Running a language's query files. `docs/languages.md` says what their captures mean."""

import re
import time
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from tree_sitter import Node, Query, Tree

from pi_lsp.index.outline.symbols import NAME_CHARS
from pi_lsp.syntax import DEADLINE_SECONDS, Language, compile_query, matches, outline_query, parse

_EMBEDDING_DEPTH = 3
_HEAD_BYTES = 300
_ANNOTATIONS = {"import", "export", "base", "decorator", "doc", "docstring", "data", "embedded"}
_CLAUSES = {"function", "method", "variable"}
_WITH_BODY = {"function", "method", "class", "struct", "enum", "interface", "trait", "module"}
_QUALIFIER = re.compile(r"::|[.:\\]")
_TYPE_ARGUMENTS = re.compile(r"<.*>|\[.*\]")
_BASE = re.compile(r"[:\\]*([\w$]+(?:(?:::|[.\\])[\w$]+)*)")
_BLANKS = re.compile(r"[\s\0]+")


class Mark(NamedTuple):
    """Something that a query captured. `start` and `end` are the bytes that it covers."""

    start: int
    end: int
    kind: str
    name: str
    container: str = ""
    line: int = 0
    end_line: int = 0
    public: bool = False
    start_line: int = 0
    column: int = 0
    """Of `start`."""
    body: int = 0
    """The byte at which a definition's body starts, if the grammar tells."""


class _ParsedText(NamedTuple):
    """A file, or code embedded in one at that byte, row and depth."""

    data: bytes
    tree: Tree
    offset: int = 0
    row: int = 0
    depth: int = 0

    def of(self, node: Node) -> bytes:
        """Empty if it is too long for a name."""
        start, end = node.byte_range
        return self.data[start:end] if end - start <= NAME_CHARS else b""


class _CompiledQuery(NamedTuple):
    """A language's compiled query, and what the comments in its files ask for."""

    query: Query
    exported: re.Pattern[bytes] | None
    options: list[str]
    containers: list[str | None]
    """For each pattern, the container that it sets."""


def options_of(language: Language) -> list[str]:
    """The words after `; options:` in its query files."""
    return _load(language).options


def find_marks(language: Language, data: bytes, tree: Tree) -> list[Mark]:
    """In the order of the text, each before those that it encloses."""
    _load(language)  # compiling is not this file's time
    deadline = time.thread_time() + DEADLINE_SECONDS
    marks = _scan(language, _ParsedText(data, tree), deadline)
    ordered = sorted(marks, key=lambda mark: (mark.start, -mark.end))
    return _merge_clauses(ordered) if "merged-clauses" in options_of(language) else ordered


def _merge_clauses(marks: list[Mark]) -> list[Mark]:
    """One definition for a function's type signature and all its equations."""
    merged: list[Mark] = []
    for mark in marks:
        last = merged[-1] if merged else None
        if last and last.name == mark.name and {last.kind, mark.kind} <= _CLAUSES:
            merged[-1] = last._replace(end=mark.end, end_line=mark.end_line)
        else:
            merged.append(mark)
    return merged


def _scan(language: Language, text: _ParsedText, deadline: float) -> list[Mark]:
    compiled = _load(language)
    marks: list[Mark] = []
    named: set[int] = set()
    matched = matches(compiled.query, text.tree.root_node, deadline - time.thread_time())
    for pattern, captures in sorted(matched, key=itemgetter(0)):
        whole = captures.pop("definition", None)
        owner = captures.pop("container", None)
        body = captures.pop("body", None)
        for kind, nodes in captures.items():
            node = nodes[0]
            if kind in _ANNOTATIONS:
                marks += _annotations(language, text, kind, node, deadline)
            elif whole and kind[0] != "_" and node.start_byte not in named:
                named.add(node.start_byte)  # the first pattern to name it wins
                inside = body[0] if body else None
                if mark := _definition(text, kind, node, whole[0], inside, compiled):
                    preset = compiled.containers[pattern]
                    container = _split(text.of(owner[0]))[1] if owner else preset
                    marks.append(mark if container is None else mark._replace(container=container))
    return marks


def _definition(
    text: _ParsedText,
    kind: str,
    node: Node,
    whole: Node,
    body: Node | None,
    compiled: _CompiledQuery,
) -> Mark | None:
    if node.type.endswith("_declarator"):
        kind, node = _declared(kind, node)
    if kind == "key":
        container, name = _split_key(node, text)
    elif "whole-names" in compiled.options:
        container, name = "", _unquoted(text.of(node).decode(errors="replace"))
    else:
        container, name = _split(text.of(node))
    if not name:
        return None
    data, _, offset, row, _ = text
    start, name_end, (start_row, column) = whole.start_byte, node.end_byte, whole.start_point
    head = data[max(start, name_end - _HEAD_BYTES) : name_end]
    last = body if body and body.end_byte > whole.end_byte else whole
    body = body or (_body_of(whole) if kind in _WITH_BODY else None)
    return Mark(
        offset + start,
        offset + last.end_byte,
        kind,
        name,
        container,
        row + _last_row(node) + 1,
        row + _last_row(last) + 1,
        bool(compiled.exported and compiled.exported.search(head)),
        row + start_row + 1,
        column,
        offset + body.start_byte if body else 0,
    )


def _annotations(
    language: Language, text: _ParsedText, kind: str, node: Node, deadline: float
) -> list[Mark]:
    """For a capture that defines no name, such as a decorator or an import."""
    start, end = node.byte_range
    first, name = text.row + node.start_point[0], ""
    if kind == "embedded":
        if text.depth == _EMBEDDING_DEPTH:
            return []
        inside = text.data[start + 1 : end - 1]
        tree = parse(language, inside, deadline - time.thread_time())
        embedded = _ParsedText(inside, tree, text.offset + start + 1, first, text.depth + 1)
        return _scan(language, embedded, deadline)
    if kind == "import":  # with its lines, which may hold comments
        name = text.data[start:end].decode(errors="replace")
    elif kind == "export":
        written = _BLANKS.sub(" ", text.data[start:end].decode(errors="replace"))
        name = written.strip("'\" ")[:NAME_CHARS]
    elif kind == "base":
        if not (base := _BASE.match(text.data[start:end][:NAME_CHARS].decode(errors="replace"))):
            return []
        name = _QUALIFIER.sub(".", base[1])
    last = text.row + _last_row(node)
    return [Mark(text.offset + start, text.offset + end, kind, name, "", first + 1, last + 1)]


def _body_of(definition: Node) -> Node | None:
    """Its own, or that of the function or class that it is given, as in `f = () => {}`."""
    field = definition.child_by_field_name
    if body := field("body"):
        return body
    value = field("value") or field("right")
    return value.child_by_field_name("body") if value else None


@cache
def _load(language: Language) -> _CompiledQuery:
    source = outline_query(language)
    exported = re.search(r"^; exported: (.+)", source, re.MULTILINE)
    pattern = re.compile(exported[1].encode(), re.DOTALL) if exported else None
    options = " ".join(re.findall(r"^; options: (.+)", source, re.MULTILINE)).split()
    query = compile_query(language, source)
    containers = [query.pattern_settings(it).get("container") for it in range(query.pattern_count)]
    return _CompiledQuery(query, pattern, options, containers)


def _declared(kind: str, node: Node) -> tuple[str, Node]:
    """The name at the heart of a C declarator such as `*(*table[4])(int)`."""
    innermost = ""
    while node.type.endswith("_declarator") and node.named_child_count:
        innermost = node.type
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    is_prototype = kind == "variable" and innermost == "function_declarator"
    return "declaration" if is_prototype else kind, node


def _split(written: bytes) -> tuple[str, str]:
    """The container and the bare name of `a::Stack<T>::push` or `Stack.prototype.push`."""
    name = written.decode(errors="replace")
    if name.isidentifier():
        return "", name
    name, keyword, operator = _BLANKS.sub(" ", name).partition("::operator")
    if keyword:
        return _split(name.encode())[1], "operator" + operator
    if not name.startswith("operator") and any(map(str.isalpha, name)):
        name = _TYPE_ARGUMENTS.sub("", name)
    parts = [part.strip(" *&'\"`") or part for part in _QUALIFIER.split(name)]
    containers = [part for part in parts[:-1] if part not in ("prototype", "exports", "module")]
    return containers[-1] if containers else "", _unquoted(parts[-1].strip())


def _split_key(node: Node, text: _ParsedText) -> tuple[str, str]:
    """A dot divides TOML's `a.b`, and is part of the name in `"editor.tabSize"`."""
    parts: list[Node] = []
    while node.type == "dotted_key" and node.named_child_count > 1:
        parts.append(node.named_children[-1])
        node = node.named_children[0]
    *above, name = (_unquoted(text.of(it).decode(errors="replace")) for it in [node, *parts[::-1]])
    return ".".join(above), name


def _unquoted(name: str) -> str:
    """Without the quotes of a string, or the brackets around an operator."""
    if len(name) > 1 and name[0] + name[-1] in ('""', "''", "``", "()"):
        name = name[1:-1]
    return _BLANKS.sub(" ", name).strip()


def _last_row(node: Node) -> int:
    """A `#define` takes its line ending with it, and that is no line more."""
    row, column = node.end_point
    return row if column else max(row - 1, node.start_point[0])
