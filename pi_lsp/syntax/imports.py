"""Reading import statements and `go.mod` from their text. Light enough for every cursor move."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.syntax.languages import Ecosystem, Language
from pi_lsp.text import LineIndex, Span

IMPORT_LINE = re.compile(
    r"\s*(?:import\b|from \S+ import\b|export .* from ['\"]|#\s*include\b|autoload\b"
    r"|require\w*[ (]+['\"]"
    r"|(?:pub(?:\(\w+\))? )?use \S+[;{,]|using [\w.]+;|package \S+$"
    r"|(?:local|const|let|var) [^=]*= *require\b)"
)
"""Matches a line that looks like an import in any language."""

_LINE_CHARS = 1_000
_STATEMENT_LINES = 60
_PATH_PARTS = 100

_PYTHON_NOISE = re.compile(r"#.*|;[\s\S]*|[()\\]")
_PYTHON = re.compile(r"\s*+(?:from\b([\w.\s]*?)\bimport\b|import\b)(.*)", re.DOTALL)
_LISTED = re.compile(
    r"\s*+(?:type\s++(?!as\b))?([\w$.]++|\*)(?:(?:\s++as\s|\s*+:)\s*+([\w$]++))?\s*+"
)
_SLASH_COMMENT = re.compile(r"(?<!\S)//.*|/\*[^*]*+\*/")
_SCRIPT_STATIC = re.compile(
    r"""\s*+(?:import\s*+|(?:import|export|(?=\}))([^'"`;]*?)\bfrom\s*+)["']([^"']++)["']"""
)
_SCRIPT_CALL = re.compile(
    r"""(?:\b(?:const|let|var|import)\s++(\{[^{}]*+\}|[\w$]++)\s*+=\s*+(?:await\s++)?|(?<![\w.]))"""
    r"""(?:require|import) *+\( *+["']([^"']++)["']"""
)
_RUST_USE = re.compile(r"\s*+(?:pub(?:\([^)]*+\))?\s++)?(?:use|extern\s++crate)\b([^;]*+)")
_RUST_TOKEN = re.compile(r"\bas\s+\w+|\w+|[{},*]")
_GO_SPEC = re.compile(r"""\s*+(?:import\s*+\(?\s*+)?(?:([\w.]++)\s++)?["`]([\w.~/-]++)["`]""")
_GO_DECLARATION = re.compile(r"\)|(import|var|const|func|type)\b")
_OPEN_LIST = re.compile(
    r"\s*+(?:from \S++ import *+\([^)]*+|(?:import|export(?: type)? *+(?=\{)|(?:pub\S*+ )?use)"
    r"[^'\"`;{]*+\{[^;'\"]*+(?<!\}))\Z"
)
_STATEMENTS: dict[Ecosystem, re.Pattern[str]] = {
    "python": re.compile(
        r"[ \t]*+(?:from [\w. ]+?import *+\((?:[^)#]++|#.*)*+|(?:from|import) (?:\\\n|.)*+)"
    ),
    "npm": re.compile(
        r"""[ \t]*+(?:(?:import\b|export(?: type)? *+(?:\*|\{[^{}]*+\} *+from))"""
        r"""[^'"`;=(]{0,9999}+['"].*"""
        r"""|(?:const|let|var|import) (?:\{[^{}]*+\}|[\w$]++) *+= *+(?:require|await import)\(.*)"""
    ),
    "cargo": re.compile(r"[ \t]*+(?:pub\S*+ )?(?:use|extern crate) [^;]{0,9999}+"),
    "go": re.compile(r"""(?:import |[ \t]++)(?:[\w.]++ )?"[\w.~/-]++"(?= *+(?:\n|//))"""),
}
_KEYWORDS: dict[Ecosystem, tuple[str, ...]] = {
    "python": ("import",),
    "npm": ("import", "export", "require("),
    "cargo": ("use ", "extern crate "),
    "go": ('"\n', '" //'),
}
"""One of these is on a statement's first line. Looking for them is far quicker than a pattern."""


class Import(NamedTuple):
    """One thing that a statement brings in."""

    module: str
    """In the language's own spelling: `..models`, `./util`, `crate::sync`."""
    name: str = ""
    """What is taken from the module: empty for the module itself, and `*` for all of it."""
    alias: str = ""


def read_imports(language: Language, statement: str) -> list[Import]:
    """Empty if it is no import, or the language has no `ecosystem`."""
    read = _recall if len(statement) <= _LINE_CHARS else _read
    return list(read(language.ecosystem, statement)) if language.ecosystem else []


def _read(ecosystem: Ecosystem, statement: str) -> tuple[Import, ...]:
    return tuple(_READERS[ecosystem](statement))


_recall = lru_cache(1_024)(_read)
"""A project's files share most of their imports."""


def import_statements(language: Language, text: str) -> list[Span]:
    """Where a text with LF endings seems to import, by the look of its lines."""
    if not language.ecosystem:
        return []
    starts = set()
    for keyword in _KEYWORDS[language.ecosystem]:
        at = text.find(keyword)
        while at >= 0:
            starts.add(text.rfind("\n", 0, at) + 1)
            line_end = text.find("\n", at + 1)
            at = text.find(keyword, line_end) if line_end >= 0 else -1
    matches = (_STATEMENTS[language.ecosystem].match(text, start) for start in sorted(starts))
    return [Span(*match.span()) for match in matches if match]


def imports_at(language: Language, lines: LineIndex, line: int) -> list[Import]:
    """What the statement that begins on a line imports."""
    statement = lines.text(line)
    if len(statement) > _LINE_CHARS:
        return []
    for following in range(line + 1, min(line + _STATEMENT_LINES, len(lines)) + 1):
        if not _OPEN_LIST.match(statement):
            break
        statement += "\n" + lines.text(following)[:_LINE_CHARS]
    imports = read_imports(language, statement)
    if imports and language.name == "go":  # a bare string is an import only in an import's list
        upwards = (
            _GO_DECLARATION.match(lines.text(above).lstrip()) for above in range(line, 0, -1)
        )
        declaration = next(filter(None, upwards), None)
        return imports if declaration and declaration[1] == "import" else []
    return imports


def _python(statement: str) -> Iterator[Import]:
    if not (match := _PYTHON.match(_PYTHON_NOISE.sub(" ", statement))):
        return
    names = list(_listed(match[2]))
    for name, alias in names:
        if match[1] is None:
            yield Import(name, "", alias)
        else:
            yield Import("".join(match[1].split()), name, alias)
    if match[1] and not names:  # its names are still to be typed
        yield Import("".join(match[1].split()))


def _script(statement: str) -> Iterator[Import]:
    """A default import has the name `default`."""
    code = _SLASH_COMMENT.sub(" ", statement)
    static = _SCRIPT_STATIC.match(code)
    match = static or _SCRIPT_CALL.search(code)
    if not match or code.lstrip().startswith(("*", "/*")):
        return
    module = match[2]
    outside, _, braced = (match[1] or "").partition("{")
    imports = [Import(module, name, alias) for name, alias in _listed(braced.partition("}")[0])]
    for name, alias in _listed(outside):
        if name == "*":
            imports.append(Import(module, "" if alias else "*", alias))
        elif name != "type":
            imports.append(Import(module, "default" if static else "", name))
    yield from imports or [Import(module)]


def _listed(names: str) -> Iterator[tuple[str, str]]:
    """The name and the alias of each item of `a, b as c`."""
    items = map(_LISTED.fullmatch, names.split(","))
    return ((item[1], item[2] or "") for item in items if item)


def _rust(statement: str) -> Iterator[Import]:
    """`use a::{self, b::{c, d}}` gives `a`, and `c` and `d` from `a::b`."""
    if not (use := _RUST_USE.match(_SLASH_COMMENT.sub(" ", statement).replace("r#", ""))):
        return
    path: list[str] = []
    groups = [0]
    alias, is_pending = "", False
    for token in [*_RUST_TOKEN.findall(use[1]), ","]:
        if token == "{":
            groups.append(len(path))
            is_pending = False
        elif token in ",}":
            if is_pending and len(path) < _PATH_PARTS:
                *module, name = path
                yield Import("::".join(module), name, alias) if module else Import(name, "", alias)
            if token == "}" and len(groups) > 1:
                groups.pop()
            del path[groups[-1] :]
            alias, is_pending = "", False
        elif len(words := token.split()) == 2:
            alias = words[1]
        else:
            if token != "self" or not path:
                path.append(token)
            is_pending = True


def _go(statement: str) -> Iterator[Import]:
    if spec := _GO_SPEC.match(statement):
        yield Import(spec[2], "*") if spec[1] == "." else Import(spec[2], "", spec[1] or "")


_READERS: dict[Ecosystem, Callable[[str], Iterator[Import]]] = {
    "python": _python,
    "npm": _script,
    "cargo": _rust,
    "go": _go,
}


class GoRequirement(NamedTuple):
    """A `require` line."""

    path: str
    version: str
    indirect: bool


class GoReplacement(NamedTuple):
    """A `replace` line. One that names a folder has no `new_version`."""

    path: str
    version: str | None
    new_path: str
    new_version: str | None


class GoMod(NamedTuple):
    """A `go.mod` as it is written. `module` is empty if it has no such line."""

    module: str
    requires: list[GoRequirement]
    replaces: list[GoReplacement]


def read_go_mod(text: str) -> GoMod:
    module, requires, replaces = "", [], []
    for words, comment in _go_directives(text):
        match words:
            case ["module", path]:
                module = module or path
            case ["require", path, version]:
                requires.append(GoRequirement(path, version, "indirect" in comment))
            case ["replace", path, "=>", new_path, *new]:
                replaces.append(GoReplacement(path, None, new_path, new[0] if new else None))
            case ["replace", path, version, "=>", new_path, *new]:
                replaces.append(GoReplacement(path, version, new_path, new[0] if new else None))
    return GoMod(module, requires, replaces)


def _go_directives(text: str) -> Iterator[tuple[list[str], str]]:
    """Each line's words, after the verb of the block that it is in, and its comment."""
    block: list[str] = []
    for line in re.split(r"[\r\n\ufeff]+", text):
        code, _, comment = line.partition("//")
        words = re.findall(r'[()]|[^\s()"`]+', code)
        if words[-1:] == ["("]:
            block = words[:1]
        elif words == [")"]:
            block = []
        else:
            yield block + words, comment
