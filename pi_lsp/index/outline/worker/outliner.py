"""Choosing how to read a file, and nesting what its query marks into an outline."""

import re
from collections.abc import Iterable
from operator import attrgetter

from tree_sitter import Tree

from pi_lsp.index.outline.symbols import Outline, Symbol
from pi_lsp.index.outline.worker.comments import leading_description, main_description
from pi_lsp.index.outline.worker.definitions import Source
from pi_lsp.index.outline.worker.headings import outline_markdown
from pi_lsp.index.outline.worker.query import Mark, find_marks
from pi_lsp.index.outline.worker.skeleton import c_skeleton, python_skeleton, tame_macros
from pi_lsp.index.outline.worker.specifiers import specifiers
from pi_lsp.syntax import LANGUAGES, Language, language_of, parse

_FUNCTIONS = {"function", "method"}
_TYPES = {"class", "struct", "enum", "interface", "trait", "scope"}
_MEMBER_KINDS = {"function": "method", "variable": "property"}
_VALUES = {"variable", "constant", "property", "declaration"}

_SCRIPT = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<script\b((?:"[^"]{0,500}"|[^>"]){0,500})>(.*?)(?:</script|\Z)""",
    re.DOTALL | re.IGNORECASE,
)
_LOOKS_LIKE_CPP = re.compile(rb"\n(?:namespace[ \w:]*+\s*\{|template ?<|class \w)")


def outline_of(path: str, data: bytes) -> Outline:
    """Empty for a language without outlines. Raises `ParseTimeout`."""
    language = language_of(path, data[:200].decode(errors="replace"))
    if language is None:
        return Outline()
    if not data.isascii():  # a query's predicates fail on bytes that are not UTF-8
        data = data.decode("utf-8-sig", "replace").encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if language.name == "markdown":
        return outline_markdown(data.decode(errors="replace"))
    if language.name in ("vue", "svelte"):
        return _outline_component(path, language, data)
    if language.name == "c" and _LOOKS_LIKE_CPP.search(data):
        language = LANGUAGES["cpp"]  # the two share `.h`
    return _outline_code(path, language, data) if language.outline else Outline()


def _outline_code(path: str, language: Language, data: bytes) -> Outline:
    symbols: dict[Mark, Symbol] = {}
    listed: list[str] = []
    imports: list[str] = []
    outermost: list[Mark] = []
    around: list[Mark] = []
    parsed, tree = _parse(language, data)
    marks = find_marks(language, parsed, tree)
    source = Source(language, data, parsed, marks)
    for mark in marks:
        if mark.kind in ("decorator", "doc"):
            continue
        while around and (around[-1].end <= mark.start or around[-1].start == mark.start):
            around.pop()
        outer = around[-1] if around else None
        if mark.kind == "export":
            listed.append(mark.name)
        elif mark.kind == "import":
            modules = [module.name for module in around if module.kind == "module"]
            imports += specifiers(language, mark.name, modules)
        elif mark.kind == "docstring":
            if outer in symbols:
                symbols[outer] = symbols[outer]._replace(comment=source.text_of(mark))
        elif not (outer and mark.kind in _VALUES and outer.kind in _FUNCTIONS):
            if mark.kind != "scope":
                container = mark.container or (outer.name if outer else "")
                symbols[mark] = source.symbol(mark, _kind(mark, outer), container)
                if not outer or outer.kind == "module":
                    outermost.append(mark)
            if mark.kind != "type":  # a typedef does not contain its struct
                around.append(mark)
    public = [mark.name for mark in outermost if mark.public]
    description = leading_description(language, data) or main_description(
        path, language, parsed, outermost
    )
    ordered = tuple(sorted(symbols.values(), key=attrgetter("line")))
    return Outline(ordered, _unique(listed or public), _unique(imports), description)


def _parse(language: Language, data: bytes) -> tuple[bytes, Tree]:
    """As little of the file as gives the same outline, and its tree."""
    if language.name == "python":
        skeleton = python_skeleton(data)
        tree = parse(language, skeleton)
        if not tree.root_node.has_error or skeleton == data:
            return skeleton, tree
    elif language.name in ("c", "cpp"):
        data = tame_macros(c_skeleton(data))
    return data, parse(language, data)


def _kind(mark: Mark, outer: Mark | None) -> str:
    is_member = outer is not None and outer.kind in _TYPES
    if mark.kind == "variable" and mark.name.isupper():
        return "constant"
    return _MEMBER_KINDS.get(mark.kind, mark.kind) if is_member else mark.kind


def _outline_component(path: str, language: Language, data: bytes) -> Outline:
    """The scripts' outline, after the component itself, which takes the file's name."""
    code, position, grammar = [], 0, "typescript"
    for script in _SCRIPT.finditer(data):
        if script[2]:
            code += [b"\n" * data.count(b"\n", position, script.start(2)), script[2]]
            position = script.end(2)
            grammar = "tsx" if b"sx" in script[1] else grammar
    outline = _outline_code(path, LANGUAGES[grammar], b"".join(code))
    name = " ".join(path.rpartition("/")[2].rpartition(".")[0].split())
    description = leading_description(language, data) or outline.description
    last = data.rstrip().count(b"\n") + 1
    component = [Symbol(name, "class", 1, last, "", 1, 1, 1, f"<{name}>", description)]
    return outline._replace(
        symbols=(*component, *outline.symbols) if name else outline.symbols,
        exports=_unique([name, *outline.exports]),
        description=description,
    )


def _unique(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))
