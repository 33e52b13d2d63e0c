"""Running a language's query files. `docs/languages.md` says what their captures mean."""

import os
import re
import time
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tree_sitter import Node, Query

from pi_lsp.index.outline import NAME_CHARS
from pi_lsp.syntax import Language
from pi_lsp.syntax.parsing import DEADLINE_SECONDS, compile_query, matches, parse

_QUERIES = os.path.join(os.path.dirname(__file__), "queries")
_EMBEDDING_DEPTH = 3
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


def find_marks(language: Language, data: bytes) -> list[Mark]:
    """In the order of the text, each before those that it encloses."""
    deadline = time.thread_time() + 2 * DEADLINE_SECONDS
    marks = list(_scan(language, data, 0, 0, deadline, _EMBEDDING_DEPTH))
    return sorted(marks, key=lambda mark: (mark.start, -mark.end))


def _scan(
    language: Language, data: bytes, offset: int, row: int, deadline: float, depth: int
) -> Iterator[Mark]:
    """The marks of `data`, which begins at byte `offset` and line `row + 1` of its file."""
    query, exported = _load(language)
    tree = parse(language, data, min(DEADLINE_SECONDS, deadline - time.thread_time()))
    named: set[int] = set()
    found = matches(query, tree.root_node, deadline - time.thread_time())
    for _, captures in sorted(found, key=lambda match: match[0]):
        whole = captures.pop("definition", None)
        owner = captures.pop("container", None)
        for kind, (node, *_) in captures.items():
            if kind[0] == "_":
                continue
            if whole:
                kind, node = _declared(kind, node)
            start, end = node.byte_range
            if kind == "embedded" and depth:
                inside, top = data[start + 1 : end - 1], row + node.start_point[0]
                yield from _scan(language, inside, offset + start + 1, top, deadline, depth - 1)
            elif kind in ("import", "export"):
                text = data[start:end].decode(errors="replace")
                yield Mark(offset + start, offset + end, kind, _plain(text, kind))
            elif whole and start not in named and 0 < end - start <= NAME_CHARS:
                named.add(start)  # the first pattern to name it wins
                container, name = _split(data[start:end])
                if owner:
                    container = _split(data[owner[0].start_byte : owner[0].end_byte][:NAME_CHARS])[
                        1
                    ]
                first, last = whole[0].byte_range
                public = bool(exported and exported.search(data[max(first, end - 300) : end]))
                lines = row + node.end_point[0] + 1, row + _last_row(whole[0]) + 1
                if name:
                    yield Mark(offset + first, offset + last, kind, name, container, *lines, public)


@cache
def _load(language: Language) -> tuple[Query, re.Pattern[bytes] | None]:
    source = ""
    for name in reversed(language.outline.split()):  # a later file's patterns win
        with open(os.path.join(_QUERIES, f"{name}.scm"), encoding="utf-8") as file:
            source += file.read()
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
