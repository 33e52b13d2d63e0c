"""Additions that a stashed page proposes to other pages, and the edits that accept them.

Each stands in the stashed page as a callout, so it lasts until the user has looked at it:

    > [!todo] Add to [[fern]]
    > Ferns brown in dry air.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pi_lsp.markdown import lay_out, without_code
from pi_lsp.text import File, FileEdit, RelPath, Replace, Span, line_ending, split_lines
from pi_lsp.wiki.vault.names import stem
from pi_lsp.wiki.vault.pages import Vault

_CALLOUT = re.compile(
    r"(?<![^\r\n])> ?\[!todo\] Add to \[\[([^\[\]|#\r\n]++)[^\[\]\r\n]*+\]\][ \t]*+"
    r"((?:(?:\r\n?|\n)>(?! ?\[!todo\])[^\r\n]*+)++)(?:\r\n?|\n){0,2}",
    re.IGNORECASE,
)
_RELATED = re.compile(r"(?<![^\r\n])#{2,3} (?:related|see also)[ \t]*+(?![^\r\n])", re.IGNORECASE)


@dataclass(frozen=True)
class Addition:
    span: Span
    """The callout, with the blank line after it."""
    target: RelPath
    lines: tuple[str, ...]


def find_additions(vault: Vault, page: File) -> Iterator[Addition]:
    if "[!todo]" not in page.text.lower():
        return
    mask = without_code(page.text, lay_out(page.text).blocks)
    for match in _CALLOUT.finditer(page.text):
        targets = vault.names.resolve(match[1].strip(), [vault.layout.prefix])
        others = [path for path in targets if vault.has_page(path) and path != page.path]
        quoted = split_lines(match[2].strip())
        lines = tuple(line[1:].removeprefix(" ").rstrip() for line in quoted)
        if mask[match.start()] == ">" and len(others) == 1 and any(lines):
            yield Addition(Span(*match.span()), others[0], lines)


def edit_to_add(target: File, addition: Addition, source: RelPath) -> FileEdit:
    """Puts the text, with a link to its source, above the Related list or else at the end."""
    newline = line_ending(target.text)
    related = _RELATED.search(without_code(target.text, lay_out(target.text).blocks))
    at = len(target.text[: related.start() if related else None].rstrip("\r\n"))
    lines = [*addition.lines, "", f"From [[{stem(source)}]]."]
    text = newline.join(["", "", *lines] if at else [*lines, "", ""])
    return FileEdit.change(target, Replace(Span(at, at), text))
