"""Code actions that ask about a selection: "Explain this" and "Who uses this"."""

import re
from collections.abc import Iterator

from pi_lsp import providers
from pi_lsp.assists import Action, Document, Run
from pi_lsp.text import Span

_EXPLAIN_CALLS = 20
_SCANNED_CHARS = 2_000
_NAME = r"[^\W\d]\w{1,99}"
_KEYWORDS = (
    "def|class|function|func|fn|fun|struct|enum|interface|trait|type|module|object|protocol"
    "|record|define|const|let|var|val|local"
)
_DEFINED = re.compile(
    rf"\b(?:(?:{_KEYWORDS}) +)+(?:mut |\([^()\n]*\) *)?(?:\w+[.:])*({_NAME})"
    rf"|\b(?!(?:if|for|while|switch|catch|return|func|function)\b)({_NAME})(?=\(| =[^=])"
)


def actions(document: Document, selection: Span) -> Iterator[Action]:
    """Helix's cursor selects one character, which is not a selection."""
    file = document.file
    selected = file.text[selection.start : selection.end]
    if len(selected.strip()) < 2 or document.is_report or not document.inside:
        return
    if not document.snapshot.is_public(file.path):
        return

    # A part of a token can look like a name, and would then escape the mask.
    name = _subject(providers.mask(selected[:_SCANNED_CHARS]).replace(providers.MASK, ""))
    first, last = file.lines.line_at(selection.start), file.lines.line_at(selection.end - 1)
    place = f"`{file.path}:{first}-{last}`" if last > first else f"`{file.path}:{first}`"
    query = f"Explain `{name}` at {place}" if name else f"Explain {place}"
    explain = {"query": query, "files": [file.path], "maxToolCalls": _EXPLAIN_CALLS}
    yield Action("Explain this", Run("pi.explore", explain))
    if name:
        uses = {"query": f"Who uses `{name}`", "answer": False}
        yield Action("Who uses this", Run("pi.explore", uses))


def _subject(selected: str) -> str | None:
    """The first name that the selection defines, calls or assigns; failing that, its longest."""
    if match := _DEFINED.search(selected):
        return match[1] or match[2]
    if re.fullmatch(r"[\w.:]+", selected.strip()):
        return next(reversed(re.findall(_NAME, selected)), None)
    return max(re.findall(_NAME, selected), key=len, default=None)
