"""Running a language's query files. `docs/languages.md` says what their captures mean."""

import re
import time
from collections.abc import Iterator
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from tree_sitter import Node, Query, Tree

from pi_lsp.index.outline.symbols import NAME_CHARS
from pi_lsp.syntax import DEADLINE_SECONDS, Language, compile_query, matches, outline_query, parse

_EMBEDDING_DEPTH = 3
_HEAD_BYTES = 300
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


def _scan(language: Language, text: _ParsedText, deadline: float) -> Iterator[Mark]:
    program = _load(language)
    named: set[int] = set()
    matched = matches(program.query, text.tree.root_node, deadline - time.thread_time())
    for pattern, captures in sorted(matched, key=itemgetter(0)):
        whole = captures.pop("definition", None)
        owner = captures.pop("container", None)
        body = captures.pop("body", None)
        for kind, (node, *_) in captures.items():
            start, end = node.byte_range
            if kind == "embedded" and text.depth < _EMBEDDING_DEPTH:
                inside = text.data[start + 1 : end - 1]
                tree = parse(language, inside, deadline - time.thread_time())
                place = text.offset + start + 1, text.row + node.start_point[0], text.depth + 1
                yield from _scan(language, _ParsedText(inside, tree, *place), deadline)
            elif kind in ("import", "export"):
                written = _plain(text.data[start:end].decode(errors="replace"), kind)
                yield Mark(text.offset + start, text.offset + end, kind, written)
            elif kind == "base":
                if base := _BASE.match(text.data[start:end][:NAME_CHARS].decode(errors="replace")):
                    yield _annotation(text, kind, node)._replace(name=_QUALIFIER.sub(".", base[1]))
            elif kind in ("decorator", "doc", "docstring", "data"):
                yield _annotation(text, kind, node)
            elif whole and kind[0] != "_" and start not in named:
                named.add(start)  # the first pattern to name it wins
                kind, node = _declared(kind, node)
                mark = _definition(text, kind, node, whole[0], body[0] if body else None, program)
                if mark and owner:
                    mark = mark._replace(container=_split(text.of(owner[0]))[1])
                elif mark and (fixed := program.query.pattern_settings(pattern).get("container")):
                    mark = mark._replace(container=fixed)
                if mark:
                    yield mark


def _definition(
    text: _ParsedText,
    kind: str,
    node: Node,
    whole: Node,
    body: Node | None,
    program: _CompiledQuery,
) -> Mark | None:
    if kind == "key":
        container, name = _split_key(node, text)
    elif "whole-names" in program.options:
        container, name = "", _unquoted(text.of(node).decode(errors="replace"))
    else:
        container, name = _split(text.of(node))
    if not name:
        return None
    head = text.data[max(whole.start_byte, node.end_byte - _HEAD_BYTES) : node.end_byte]
    last = body if body and body.end_byte > whole.end_byte else whole
    body = body or (_body_of(whole) if kind in _WITH_BODY else None)
    return Mark(
        text.offset + whole.start_byte,
        text.offset + last.end_byte,
        kind,
        name,
        container,
        text.row + _last_row(node) + 1,
        text.row + _last_row(last) + 1,
        bool(program.exported and program.exported.search(head)),
        text.row + whole.start_point[0] + 1,
        whole.start_point[1],
        text.offset + body.start_byte if body else 0,
    )


def _annotation(text: _ParsedText, kind: str, node: Node) -> Mark:
    """Something that defines no name, such as a decorator."""
    start, end = (text.offset + offset for offset in node.byte_range)
    first, last = text.row + node.start_point[0] + 1, text.row + _last_row(node) + 1
    return Mark(start, end, kind, "", line=first, end_line=last, start_line=first)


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
    return _CompiledQuery(compile_query(language, source), pattern, options)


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


def _plain(text: str, kind: str) -> str:
    """An exported name without quotes. An import keeps its lines, which may hold comments."""
    return text if kind == "import" else _BLANKS.sub(" ", text).strip("'\" ")[:NAME_CHARS]


def _last_row(node: Node) -> int:
    row, column = node.end_point
    return (
        row if column else max(row - 1, node.start_point[0])
    )  # a `#define` takes its line ending with it
