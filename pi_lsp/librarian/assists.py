"""The code action "Look up the docs", on a line that imports an outside library."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from pi_lsp.assists import Action, Document, Run
from pi_lsp.errors import Refusal
from pi_lsp.librarian.imports import Import, import_at
from pi_lsp.syntax import language_of
from pi_lsp.text import RelPath, Span

_TOOL_CALLS = 20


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
