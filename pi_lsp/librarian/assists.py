"""The code action "Look up the docs", on a line that imports an outside library."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pi_lsp.assists import Action, Document, Run
from pi_lsp.errors import Refusal
from pi_lsp.librarian.versions.names import PYTHON_PACKAGES
from pi_lsp.syntax import language_of
from pi_lsp.text import File, RelPath, Span

_TOOL_CALLS = 20

_LINE_CHARS = 1_000
_STATEMENT_LINES = 60
_NAMES = 5

_NAMESPACES = {"google": 3, "azure": 3, "opentelemetry": 2, "zope": 2, "ruamel": 2, "jaraco": 2}
"""Python's shared top-level names, and how many parts name a package under each."""
_NODE = re.compile(
    "assert|async_hooks|buffer|child_process|cluster|console|constants|crypto|dgram"
    "|diagnostics_channel|dns|domain|events|fs|http|http2|https|inspector|module|net|os|path"
    "|perf_hooks|process|punycode|querystring|readline|repl|stream|string_decoder|timers|tls"
    "|trace_events|tty|url|util|v8|vm|wasi|worker_threads|zlib"
)
_RUST = ("std", "core", "alloc", "proc_macro", "test", "crate", "self", "super")

_PYTHON_FROM = re.compile(r"\s*+from ++([^\W\d][\w.]*+) ++import\b(.*)")
_PYTHON_IMPORT = re.compile(r"\s*+import ++([^\W\d][\w.]*+)(?: ++as ++\w++)? *+(?:[,;#]|$)")
_SCRIPT_STATIC = re.compile(
    r"""\s*+(?:import *+|(?:(?:import|export)\b|\})([^'"`;]*?)\bfrom *+)["']([^"']++)["']"""
)
_SCRIPT_CALL = re.compile(r"""(?<![\w.])(?:require|import) *+\( *+["']([^"']++)["']""")
_NPM_PACKAGE = re.compile(r"(?:npm:)?((?:@\w[\w.-]*+/)?\w[\w.-]*+)(?:[/@]|$)")
_RUST_USE = re.compile(
    r"\s*+(?:pub(?:\([^)]*+\))? ++)?(?:use ++(?:::)?|extern ++crate ++)([a-z_]\w*+)([^;]*+)"
)
_GO_SPEC = re.compile(r"""\s*+(import\s*+\(?\s*+)?(?:[\w.]++\s++)?["`]([\w.~/-]++)["`]""")


def actions(document: Document, selection: Span) -> Iterator[Action]:
    file = document.file
    known = language_of(file.path, file.text[:200])
    language = known.name if known else document.language.removesuffix("react")
    found = import_at(file, file.lines.line_at(selection.start), language)
    if found is None or document.is_report:
        return
    arguments: dict[str, object] = {"library": found.library, "maxToolCalls": _TOOL_CALLS}
    if document.inside:
        if _is_own(document, found, language):
            return
        arguments["path"] = file.path
    # Of a file that is not the project's public code, only the library's name may leave.
    public = document.inside and document.snapshot.is_public(file.path)
    what = f"{', '.join(found.names)} from {found.module}" if found.names else found.module
    arguments["query"] = f"How do I use {what if public else found.library}?"
    yield Action("Look up the docs", Run("pi.librarian", arguments))


def _is_own(document: Document, found: Import, language: str) -> bool:
    """Whether the import is plainly of the project's own code, judged from the folders above."""
    snapshot, top = document.snapshot, found.module.partition(".")[0]
    for folder in _folders(document.file.path):
        if language == "go":
            with suppress(Refusal):
                text = snapshot.read_public(f"{folder}go.mod").text
                module = re.search(r'^\s*module\s+"?([^\s"]+)', text, re.MULTILINE)
                return bool(module and f"{found.module}/".startswith(f"{module[1]}/"))
        # Inside a package, `celery.py` does not hide the library of that name.
        elif language == "python" and not snapshot.exists(RelPath(f"{folder}__init__.py")):
            leaf = f"{found.module.replace('.', '/')}.py"
            places = (f"{top}.py", f"{top}/__init__.py", f"src/{top}/__init__.py", leaf)
            if any(snapshot.exists(RelPath(folder + place)) for place in places):
                return True
    return False


def _folders(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield f"{path}/"
    yield ""


class Import(NamedTuple):
    library: str
    module: str
    """As the line has it."""
    names: list[str]


def import_at(file: File, line: int, language: str) -> Import | None:
    """None for any other line, and for a relative import or one of the standard library."""
    reader = _READERS.get(language)
    text = file.lines.text(line)
    return reader(text, file, line) if reader and len(text) <= _LINE_CHARS else None


def _python(text: str, file: File, line: int) -> Import | None:
    match = _PYTHON_FROM.match(text)
    names = _names(match[2].partition("#")[0]) if match else []
    if (match := match or _PYTHON_IMPORT.match(text)) is None:
        return None
    parts = match[1].split(".")
    if parts[0] in sys.stdlib_module_names or parts[0] == "__main__":
        return None
    if parts[0] in _NAMESPACES:
        parts += [name for name in names[:1] if name.islower()]
    for length in (2, 1):
        if package := PYTHON_PACKAGES.get(".".join(parts[:length])):
            return Import(package, match[1], names)
    return Import(".".join(parts[: _NAMESPACES.get(parts[0], 1)]), match[1], names)


def _script(text: str, file: File, line: int) -> Import | None:
    if re.match(r"\s*+import\b[^'\"`;}]*\{[^}]*$", text):
        last = min(line + _STATEMENT_LINES, len(file.lines))
        text = " ".join(file.lines.text(n)[:_LINE_CHARS] for n in range(line, last + 1))
    if static := _SCRIPT_STATIC.match(text):
        braces = re.search(r"\{([^}]*+)", static[1] or "")
        module, names = static[2], _names(braces[1]) if braces else []
    elif (call := _SCRIPT_CALL.search(text)) and not text.lstrip().startswith(("//", "*", "/*")):
        module, names = call[1], []
    else:
        return None
    package = _NPM_PACKAGE.match(module)
    return (
        Import(package[1], module, names) if package and not _NODE.fullmatch(package[1]) else None
    )


def _rust(text: str, file: File, line: int) -> Import | None:
    match = _RUST_USE.match(text)
    if match is None or match[1] in _RUST or re.search(rf"mod {match[1]} *[;{{]", file.text):
        return None
    items = re.findall(r"(\w++)(?!::)", re.sub(r"\bas ++\w++", "", match[2]))
    return Import(match[1], match[1], _names(",".join(items)))


def _go(text: str, file: File, line: int) -> Import | None:
    """The standard library's paths are those without a dot in their first part."""
    match = _GO_SPEC.match(text)
    if match is None or "." not in match[2].partition("/")[0].strip("."):
        return None
    above = (file.lines.text(n) for n in range(line - 1, 0, -1))
    opener = next((it for it in above if re.match(r"\)|(import|var|const|func|type)\b", it)), "")
    return Import(match[2], match[2], []) if match[1] or re.match(r"import *\(", opener) else None


def _names(listed: str) -> list[str]:
    """The first word of each item: `b` in `b as c`, and in `type b`."""
    found = re.findall(r"(?:^|,)[\s(]*+(?:type ++)?([^\W\d][\w$]*+)", listed)
    return [name for name in found if name not in ("self", "default")][:_NAMES]


_READERS: dict[str, Callable[[str, File, int], Import | None]] = {
    "python": _python,
    "rust": _rust,
    "go": _go,
    **dict.fromkeys(("javascript", "typescript", "tsx", "vue", "svelte", "astro"), _script),
}
