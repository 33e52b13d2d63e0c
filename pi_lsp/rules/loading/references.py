"""The files that a rule's prose refers to: its imports, its links and its paths in backticks."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pi_lsp import markdown
from pi_lsp.text import Span

_CODE_SPAN = re.compile(r"(?<!`)(`++)(?P<code>[^\r\n]{1,500}?)(?<!`)\1(?!`)")
_IMPORT = re.compile(r"(?<![^\s(*])@((?:[\w.~/-]|\\ ){1,300}\.(?:md|mdc|txt))(?![\w/-]|\.\w)")
_LINK_OR_NAME = re.compile(
    r"\[[^\[\]]*+\]\((?:mdc:)?([^()\s#]++)[^()]*+\)|(?<![\w./-])@?([\w./-]*\.(?:md|mdc|\w+rules))\b"
)
_POINTER_CHARS = 600
_POINTER_WORDS = frozenset(
    """a about agent agents ai all also always an and anthropic any are assistant assistants at
    before below canonical claude code codebase coding complete content context contributor
    conventions copilot cursor defined details directory doc docs documentation file files first
    folder follow for found full gemini guidance guide guidelines here important in instead
    instruction instructions is it its live lives located main maintained of on only please primary
    project provides read refer repo repository root rules s see shared single source that the there
    these this to truth use uses when with work working you""".split()  # noqa: SIM905
)


class Reference(NamedTuple):
    """A path as a rule's prose has it."""

    kind: Literal["import", "link", "code"]
    path: str
    span: Span
    """Where the path stands; for a link, the whole link."""


def find_imports(text: str, start: int) -> list[Reference]:
    """Each `@path` to a text file, outside code. This is light: it loads no Markdown parser."""
    if not _IMPORT.search(text, start):
        return []
    code = [block.span for block in markdown.find_fences(text)]
    code += [Span(*match.span()) for match in _CODE_SPAN.finditer(text)]
    in_code = {offset for span in code for offset in range(*span)}
    return [
        Reference("import", match[1].replace("\\ ", " "), Span(*match.span(1)))
        for match in _IMPORT.finditer(text, start)
        if match.start() not in in_code
    ]


def find_links_and_code(text: str, start: int) -> Iterator[Reference]:
    """Every link's destination and every code span, outside code blocks, HTML and link texts."""
    layout = markdown.lay_out(text, start)
    links = list(markdown.find_links(text, markdown.without_code(text, layout.blocks), layout))
    yield from (Reference("link", link.destination, link.span) for link in links)
    in_links = {offset for link in links for offset in range(*link.span)}
    for block in (it for it in layout.blocks if it.kind in ("prose", "heading")):
        for code in _CODE_SPAN.finditer(text, *block.span):
            if code.start() not in in_links:
                yield Reference("code", code["code"], Span(*code.span("code")))


def pointed_to(prose: str) -> tuple[str, ...]:
    """The files that `prose` sends its reader to, if it says nothing else: "See AGENTS.md"."""
    if len(prose) > _POINTER_CHARS:
        return ()
    prose = re.sub(r"(?s:<!--.*?-->)|\A\s*#+ .*|\(?claude\.ai/code\)?", " ", prose)
    words = re.findall(r"[^\W_]+", _LINK_OR_NAME.sub(" ", prose).lower())
    if not _POINTER_WORDS.issuperset(words):
        return ()
    return tuple(match[1] or match[2] for match in _LINK_OR_NAME.finditer(prose))
