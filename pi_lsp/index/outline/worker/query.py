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
_QUALIFIER = re.compile(r"::|[.:\\]")
_TYPE_ARGUMENTS = re.compile(r"<.*>|\[.*\]")
_BLANKS = re.compile(r"[\s\0]+")


class Mark(NamedTuple):
    """A definition, an import or an export. `start` and `end` are the bytes that it covers."""

    start: int
    end: int
    kind: str
    name: str
    container: str = ""
    line: int = 0
    end_line: int = 0
    public: bool = False


class _Text(NamedTuple):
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


def find_marks(language: Language, data: bytes, tree: Tree) -> list[Mark]:
    """In the order of the text, each before those that it encloses."""
    _load(language)  # compiling is not this file's time
    deadline = time.thread_time() + DEADLINE_SECONDS
    marks = _scan(language, _Text(data, tree), deadline)
    return sorted(marks, key=lambda mark: (mark.start, -mark.end))


def _scan(language: Language, text: _Text, deadline: float) -> Iterator[Mark]:
    query, exported = _load(language)
    named: set[int] = set()
    matched = matches(query, text.tree.root_node, deadline - time.thread_time())
    for _, captures in sorted(matched, key=itemgetter(0)):
        whole = captures.pop("definition", None)
        owner = captures.pop("container", None)
        for kind, (node, *_) in captures.items():
            start, end = node.byte_range
            if kind == "embedded" and text.depth < _EMBEDDING_DEPTH:
                inside = text.data[start + 1 : end - 1]
                tree = parse(language, inside, deadline - time.thread_time())
                place = text.offset + start + 1, text.row + node.start_point[0], text.depth + 1
                yield from _scan(language, _Text(inside, tree, *place), deadline)
            elif kind in ("import", "export"):
                written = _plain(text.data[start:end].decode(errors="replace"), kind)
                yield Mark(text.offset + start, text.offset + end, kind, written)
            elif whole and kind[0] != "_" and start not in named:
                named.add(start)  # the first pattern to name it wins
                mark = _definition(text, *_declared(kind, node), whole[0], exported)
                if mark and owner:
                    mark = mark._replace(container=_split(text.of(owner[0]))[1])
                if mark:
                    yield mark


def _definition(
    text: _Text, kind: str, node: Node, whole: Node, exported: re.Pattern[bytes] | None
) -> Mark | None:
    container, name = _split(text.of(node))
    if not name:
        return None
    (start, end), name_end = whole.byte_range, node.end_byte
    head = text.data[max(start, name_end - _HEAD_BYTES) : name_end]
    return Mark(
        text.offset + start,
        text.offset + end,
        kind,
        name,
        container,
        line=text.row + node.end_point[0] + 1,
        end_line=text.row + _last_row(whole) + 1,
        public=bool(exported and exported.search(head)),
    )


@cache
def _load(language: Language) -> tuple[Query, re.Pattern[bytes] | None]:
    source = outline_query(language)
    exported = re.search(r"^; exported: (.+)", source, re.MULTILINE)
    pattern = re.compile(exported[1].encode(), re.DOTALL) if exported else None
    return compile_query(language, source), pattern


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
    return containers[-1] if containers else "", parts[-1].strip()


def _plain(text: str, kind: str) -> str:
    """An exported name without quotes. An import keeps its lines, which may hold comments."""
    return text if kind == "import" else _BLANKS.sub(" ", text).strip("'\" ")[:NAME_CHARS]


def _last_row(node: Node) -> int:
    row, column = node.end_point
    return row if column else row - 1  # a `#define` takes its line ending with it
