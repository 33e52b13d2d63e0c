"""The code action "Look up the docs", on a line that imports an outside library."""

import posixpath
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from pi_lsp.assists import Action, Document, Run
from pi_lsp.errors import Refusal
from pi_lsp.packages import PYTHON_PACKAGES
from pi_lsp.syntax import LANGUAGES, Ecosystem, Import, imports_at, language_of, read_go_mod
from pi_lsp.text import File, RelPath, Span

_TOOL_CALLS = 20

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
_NPM_PACKAGE = re.compile(r"(?:npm:)?((?:@\w[\w.-]*+/)?\w[\w.-]*+)(?:[/@]|$)")


def actions(document: Document, selection: Span) -> Iterator[Action]:
    file = document.file
    language = language_of(file.path, file.text)
    language = language or LANGUAGES.get(document.language.removesuffix("react"))
    if language is None or language.ecosystem is None or document.is_report:
        return
    imports = imports_at(language, file.lines, file.lines.line_at(selection.start))
    library = _LIBRARY_OF[language.ecosystem](imports[0], file) if imports else None
    if library is None:
        return
    arguments: dict[str, object] = {"library": library, "maxToolCalls": _TOOL_CALLS}
    if document.inside:
        if _is_own(document, imports[0].module, language.ecosystem):
            return
        arguments["path"] = file.path
    # Of a file that is not the project's public code, only the library's name may leave.
    public = document.inside and document.snapshot.is_public(file.path)
    arguments["query"] = f"How do I use {_describe(imports) if public else library}?"
    yield Action("Look up the docs", Run("pi.librarian", arguments))


def _describe(imports: list[Import]) -> str:
    names = [it.name for it in imports if it.name not in ("", "*", "default")][:_NAMES]
    module = imports[0].module.partition("::")[0]
    return f"{', '.join(names)} from {module}" if names else module


def _is_own(document: Document, module: str, ecosystem: Ecosystem) -> bool:
    """Whether the import is plainly of the project's own code, judged from the folders above."""
    snapshot, top = document.snapshot, module.partition(".")[0]
    for folder in _folders(document.file.path):
        if ecosystem == "go":
            with suppress(Refusal):
                own = read_go_mod(snapshot.read_public(f"{folder}go.mod").text).module
                return f"{module}/".startswith(f"{own}/")
        # Inside a package, `celery.py` does not hide the library of that name.
        elif ecosystem == "python" and not snapshot.exists(RelPath(f"{folder}__init__.py")):
            leaf = f"{module.replace('.', '/')}.py"
            places = (f"{top}.py", f"{top}/__init__.py", f"src/{top}/__init__.py", leaf)
            if any(snapshot.exists(RelPath(folder + place)) for place in places):
                return True
    return False


def _folders(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield f"{path}/"
    yield ""


def _python_package(imported: Import, file: File) -> str | None:
    parts = imported.module.split(".")
    if parts[0] in ("", "__main__") or parts[0] in sys.stdlib_module_names:
        return None
    if parts[0] in _NAMESPACES and imported.name.islower():
        parts.append(imported.name)
    known = PYTHON_PACKAGES.get(".".join(parts[:2])) or PYTHON_PACKAGES.get(parts[0])
    return known or ".".join(parts[: _NAMESPACES.get(parts[0], 1)])


def _npm_package(imported: Import, file: File) -> str | None:
    package = _NPM_PACKAGE.match(imported.module)
    return package[1] if package and not _NODE.fullmatch(package[1]) else None


def _crate(imported: Import, file: File) -> str | None:
    name = imported.module.partition("::")[0]
    is_module = name in _RUST or re.search(rf"mod {re.escape(name)} *[;{{]", file.text)
    return name if name.islower() and not is_module else None


def _go_package(imported: Import, file: File) -> str | None:
    """The standard library's paths are those without a dot in their first part."""
    return imported.module if "." in imported.module.partition("/")[0].strip(".") else None


_LIBRARY_OF: dict[Ecosystem, Callable[[Import, File], str | None]] = {
    "python": _python_package,
    "npm": _npm_package,
    "cargo": _crate,
    "go": _go_package,
}
"""Each gives None for a relative import, and for one of the standard library."""
