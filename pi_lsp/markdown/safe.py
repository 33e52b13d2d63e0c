"""Untrusted Markdown made safe to preview: it loads nothing remote and runs no editor command."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

import markdown_it  # noqa: F401 - before its submodules, or two threads' imports can deadlock
from markdown_it.common.html_re import open_tag

from pi_lsp.markdown.blocks import Layout, Parser, lay_out
from pi_lsp.markdown.fences import may_have_tag_or_link
from pi_lsp.markdown.links import find_links
from pi_lsp.markdown.masks import without_code
from pi_lsp.text import Replace, Span

_PASSES = 3  # dropping one thing can join its neighbours into another
_DEEPEST_BRACKET = 12  # the renderer's work on a character grows with the brackets open around it

_BRACKET = re.compile(r"[\[\]]")
_COMMAND = r"(?:command|javascript|vbscript|vscode[\w-]*):"
_REMOTE = re.compile(r"(?!data:image/)[a-z][a-z0-9+.-]*:|[/\\]{2}")
_AUTOLINK = re.compile(rf"<({_COMMAND}[^<>\s]*+)>", re.IGNORECASE)
_TAG = re.compile(rf"(?is:<(style|script)\b[^<]*+</\1\s*>)|{open_tag}")
_RENDERED_TAG = re.compile(r"""<[a-zA-Z](?:[^>=]|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+>?""")
_PLAIN_ANCHOR = re.compile(r"""<ahref=("[^"]*"|'[^']*')(?:(?:title|target|rel)="[^"]*")*>""")
_PLAIN_IMAGE = re.compile(r'<imgsrc="([^"]*)"(?:(?:alt|title)="[^"]*")*/?>')
_LOADS = re.compile(rf"\\|//|https?:|url\(|{_COMMAND}")


def make_safe(text: str) -> str:
    """Drops remote images and `command:` links, keeping their text. Code stays as it is.

    Each result is rendered and checked. Markup that is built to survive the dropping is escaped
    instead, and only then may code be touched.
    """
    if not may_have_tag_or_link(text):
        return text
    text = _escape_deep_brackets(text)
    for _ in range(_PASSES):
        if _renders_safely(text):
            return text
        text = _drop_unsafe(text)
    mask = without_code(text, lay_out(text).blocks)
    text = re.sub("<", lambda match: "&lt;" if mask[match.start()] == "<" else "<", text)
    return text if _renders_safely(text) else text.replace("<", "&lt;").replace("[", "&#91;")


def _escape_deep_brackets(text: str) -> str:
    if next(_deep_brackets(text, Span(0, len(text))), None) is None:
        return text
    blocks = lay_out(text).blocks
    mask = without_code(text, blocks)
    live = (block.span for block in blocks if block.kind in ("prose", "heading"))
    cuts = [0, *(at for span in live for at in _deep_brackets(mask, span)), len(text)]
    return "\\".join(text[start:end] for start, end in pairwise(cuts))


def _deep_brackets(text: str, span: Span) -> Iterator[int]:
    depth = 0
    for bracket in _BRACKET.finditer(text, *span):
        depth = depth + 1 if bracket[0] == "[" else max(depth - 1, 0)
        if depth > _DEEPEST_BRACKET and bracket[0] == "[":
            yield bracket.start()


def _renders_safely(text: str) -> bool:
    return not any(_is_unsafe_tag(tag) for tag in _RENDERED_TAG.findall(Parser().render(text)))


def _as_browsers_read(markup: str) -> str:
    return re.sub(r"[\0- ]", "", html.unescape(markup)).lower()


def _is_command(url: str) -> bool:
    return re.match(_COMMAND, _as_browsers_read(url)) is not None


def _is_unsafe_tag(tag: str) -> bool:
    squeezed = re.sub(r"\s", "", tag.lower())
    if anchor := _PLAIN_ANCHOR.fullmatch(squeezed):
        return _is_command(anchor[1][1:-1])
    if image := _PLAIN_IMAGE.fullmatch(squeezed):
        return _REMOTE.match(_as_browsers_read(image[1])) is not None
    attributes = _as_browsers_read(tag).partition("=")[2]
    return squeezed.startswith(("<style", "<script")) or _LOADS.search(attributes) is not None


def _drop_unsafe(text: str) -> str:
    layout = lay_out(text)
    mask = without_code(text, layout.blocks)
    changes = [
        *_unsafe_links(text, mask, layout),
        *(Replace(Span(*link.span()), link[1]) for link in _AUTOLINK.finditer(mask)),
        *(
            Replace(Span(*tag.span()), "")
            for tag in _TAG.finditer(mask)
            if _is_unsafe_tag(text[tag.start() : tag.end()])
        ),
    ]
    pieces, position = [], 0
    for change in sorted(changes):
        if change.span.start >= position:
            pieces += [text[position : change.span.start], change.text]
            position = change.span.end
    return "".join([*pieces, text[position:]])


def _unsafe_links(text: str, mask: str, layout: Layout) -> Iterator[Replace]:
    """Removes the markup around the text of each, and definitions that only they used."""
    dropped, kept = set(), set()
    for link in find_links(text, mask, layout):
        remote = link.image and _REMOTE.match(_as_browsers_read(link.destination))
        if remote or _is_command(link.destination):
            dropped.add(link.label)
            yield Replace(Span(link.span.start, link.text.start), "")
            yield Replace(Span(link.text.end, link.span.end), "")
        else:
            kept.add(link.label)
    unused = dropped - kept
    for block in layout.blocks:
        if block.kind == "definition" and block.name in unused:
            yield Replace(block.span, "")
