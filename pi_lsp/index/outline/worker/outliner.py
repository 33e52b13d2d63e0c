"""Choosing how to read a file, and nesting what its query marks into an outline."""

import re
from collections.abc import Iterable
from operator import attrgetter, itemgetter

from tree_sitter import Tree

from pi_lsp.index.outline.symbols import Outline, Supertype, Symbol
from pi_lsp.index.outline.worker.comments import leading_description, main_description
from pi_lsp.index.outline.worker.definitions import SourceText
from pi_lsp.index.outline.worker.headings import outline_markdown, outline_rst
from pi_lsp.index.outline.worker.query import Mark, find_marks, options_of
from pi_lsp.index.outline.worker.skeleton import c_skeleton, python_skeleton, tame_macros
from pi_lsp.index.outline.worker.specifiers import specifiers
from pi_lsp.index.outline.worker.sql import outline_sql
from pi_lsp.syntax import LANGUAGES, Language, language_of, parse

_FUNCTIONS = {"function", "method"}
_TYPES = {"class", "struct", "enum", "interface", "trait", "scope"}
_MEMBER_KINDS = {"function": "method", "variable": "property"}
_VALUES = {"variable", "constant", "property", "declaration"}

_READERS = {"markdown": outline_markdown, "rst": outline_rst, "sql": outline_sql}
"""The languages that are read without a grammar."""

_SETTINGS_BYTES = 64 << 10
"""A larger file of keys is data, and has no outline."""
_LOCK_FILE = re.compile(r"[.-]lock\.\w+$|shrinkwrap\.json$", re.IGNORECASE)
_KEY_LEVELS = 4
_MOST_KEYS = 500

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
    if read := _READERS.get(language.name):
        return read(data.decode(errors="replace"))
    if language.kind == "config" and (len(data) > _SETTINGS_BYTES or _LOCK_FILE.search(path)):
        return Outline()
    if language.name in ("vue", "svelte"):
        return _outline_component(path, language, data)
    if language.name == "c" and _LOOKS_LIKE_CPP.search(data):
        language = LANGUAGES["cpp"]  # the two share `.h`
    return _outline_code(path, language, data) if language.outline else Outline()


def _outline_code(path: str, language: Language, data: bytes) -> Outline:
    symbols: dict[Mark, Symbol] = {}
    listed: list[str] = []
    imports: list[str] = []
    supertypes: list[Supertype] = []
    outermost: list[Mark] = []
    around: list[Mark] = []
    parsed, tree = _parse(language, data)
    marks = find_marks(language, parsed, tree)
    source = SourceText(language, data, parsed, marks)
    if language.kind == "config":
        return Outline(_keys(source, marks), description=leading_description(language, data))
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
        elif mark.kind == "base":
            if outer and outer.kind not in _FUNCTIONS:
                supertypes.append(Supertype(outer.name, mark.name, outer.line))
        elif mark.kind == "docstring":
            if outer in symbols:
                symbols[outer] = symbols[outer]._replace(comment=source.text_of(mark))
        elif not (outer and _is_local(language, mark, outer)):
            if mark.kind != "scope":
                container = mark.container or (outer.name if outer else "")
                symbols[mark] = source.symbol(mark, _kind(mark, outer), container)
                if not outer or outer.kind == "module":
                    outermost.append(mark)
            if mark.kind != "type":  # a typedef does not contain its struct
                around.append(mark)
    public = [mark.name for mark in outermost if mark.public]
    description = (
        leading_description(language, data)
        or main_description(path, language, parsed, outermost)
        or next((symbols[it].comment for it in outermost[:1] if it.kind == "module"), "")
    )
    ordered = tuple(sorted(symbols.values(), key=attrgetter("line")))
    return Outline(
        ordered, _unique(listed or public), _unique(imports), description, tuple(supertypes)
    )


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


def _keys(source: SourceText, marks: list[Mark]) -> tuple[Symbol, ...]:
    """A settings file's keys outside lists, the shallowest if there are many."""
    keys: list[tuple[int, Symbol]] = []
    around: list[Mark] = []
    for mark in marks:
        while around and around[-1].end <= mark.start:
            around.pop()
        is_shallow = mark.kind == "key" and len(around) < _KEY_LEVELS
        if is_shallow and all(outer.kind == "key" for outer in around):
            path = [part for outer in around for part in (outer.container, outer.name)]
            container = ".".join(filter(None, [*path, mark.container]))
            keys.append((len(around), source.symbol(mark, "key", container)))
        around.append(mark)
    shallowest = (symbol for _, symbol in sorted(keys, key=itemgetter(0))[:_MOST_KEYS])
    return tuple(sorted(shallowest, key=attrgetter("line")))


def _is_local(language: Language, mark: Mark, outer: Mark) -> bool:
    """Whether it is a value in a function, or a variable in a value."""
    if outer.kind in _FUNCTIONS:
        is_kept = mark.kind == "property" and "local-properties" in options_of(language)
        return mark.kind in _VALUES and not is_kept
    return mark.kind == "variable" and outer.kind in _VALUES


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
            grammar = "tsx" if b"sx" in script[1] else grammar  # lang="tsx" or "jsx"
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
