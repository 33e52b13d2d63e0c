"""A page's links and anchors as Obsidian reads them, and where each link leads."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from pi_lsp.errors import Refusal
from pi_lsp.markdown import (
    BLANK,
    Block,
    Layout,
    as_obsidian_reads,
    blank,
    find_links,
    lay_out,
    split_frontmatter,
)
from pi_lsp.text import File, Finding, RelPath, Span
from pi_lsp.wiki.vault.names import NameIndex, fold, is_page
from pi_lsp.wiki.vault.pages import Vault

_EXTERNAL = r"[A-Za-z][A-Za-z0-9+.-]*:|//"
_INNER = r"(?:[^\[\]\r\n]|\[[^\[\]\r\n]*+\])*+"
# `[[1]](https://…)` is a citation, not a link to the page "1".
_WIKILINK = re.compile(rf"!?\[\[({_INNER})\]\](?!\((?:{_EXTERNAL}))")
# A property is a link only when the link is the whole of a quoted value.
_PROPERTY_LINK = re.compile(rf"""(?<![^\r\n])[ \t]*+#[^\r\n]*|(["'])\[\[({_INNER})\]\]\1""")
_BLOCK_ID = re.compile(r"(?<![\w#\[])\^([A-Za-z0-9-]++)[ \t]*+(?![^\r\n])")
_TEMPLATE = re.compile(r"\{\{|<%")
_IGNORED_IN_HEADINGS = re.compile(r"[!\"#$%&()*+,.:;<=>?@^`{|}~/\[\]\\\s]+")


@dataclass(frozen=True)
class PageLink:
    span: Span
    target: str
    """As written, without the alias."""
    file: str
    """Empty for a link within the page."""
    fragment: str
    markdown: bool = False
    """Written as `[text](file)`."""


@dataclass(frozen=True)
class PageSyntax:
    links: tuple[PageLink, ...]
    headings: tuple[tuple[int, str], ...]
    """Each with its level, in the form in which links are compared."""
    block_ids: frozenset[str]
    start: int
    """Where the content begins, after any frontmatter and comments."""
    starts_with_h1: bool

    def has_anchor(self, fragment: str) -> bool:
        """`A#B` needs a heading B that comes after A and is deeper."""
        if fragment.startswith("^"):
            return fragment[1:].strip().lower() in self.block_ids
        wanted = [key for part in fragment.split("#") if (key := _heading_key(part))]
        matched = depth = 0
        for level, heading in self.headings:
            if matched < len(wanted) and level > depth and heading == wanted[matched]:
                matched, depth = matched + 1, level
        return matched == len(wanted) or fragment.startswith("[^")


def parse_page(text: str) -> PageSyntax:
    parts = split_frontmatter(text)
    layout = lay_out(text, parts.body_start)
    mask = blank(as_obsidian_reads(text, layout.blocks), [Span(0, parts.body_start)])
    links = [*_property_links(text, parts.frontmatter), *_body_links(text, mask, layout)]
    shown = [block for block in layout.blocks if _is_shown(block, text, mask)]
    return PageSyntax(
        tuple(sorted((link for link in links if _is_real(link)), key=lambda link: link.span)),
        tuple(
            (block.level, _heading_key(name))
            for block in shown
            if block.kind == "heading"
            for name in dict.fromkeys([block.name, _BLOCK_ID.sub("", block.name)])
        ),
        frozenset(name.lower() for name in _BLOCK_ID.findall(mask)),
        start=shown[0].span.start if shown else 0,
        starts_with_h1=bool(shown) and shown[0].level == 1 and shown[0].name != "",
    )


def _heading_key(heading: str) -> str:
    return _IGNORED_IN_HEADINGS.sub(" ", fold(heading)).strip()


def _is_shown(block: Block, text: str, mask: str) -> bool:
    """False for a comment, and for whatever lies within one."""
    start, end = block.span
    if block.kind == "html":
        return not text[start:end].lstrip().startswith("<!--")
    return block.kind == "code" or mask[start:end].strip(f"{BLANK} \t\r\n") != ""


def _is_real(link: PageLink) -> bool:
    return bool(link.file or link.fragment) and not _TEMPLATE.search(link.target)


def _wikilink(span: Span, inner: str) -> PageLink:
    target = inner.partition("|")[0].removesuffix("\\").strip()  # a table needs `\|`
    file, _, fragment = target.partition("#")
    return PageLink(span, target, file.strip(), fragment)


def _property_links(text: str, frontmatter: Span | None) -> Iterator[PageLink]:
    for match in _PROPERTY_LINK.finditer(text, *frontmatter) if frontmatter else ():
        if match[1]:
            yield _wikilink(Span(match.start() + 1, match.end() - 1), match[2])


def _body_links(text: str, mask: str, layout: Layout) -> Iterator[PageLink]:
    wikilinks = [
        _wikilink(Span(*match.span()), text[match.start(1) : match.end(1)])
        for match in _WIKILINK.finditer(mask)
    ]
    yield from wikilinks
    for link in find_links(text, blank(mask, (link.span for link in wikilinks)), layout):
        if not re.match(_EXTERNAL, link.destination):
            file, _, fragment = link.destination.partition("#")
            yield PageLink(
                link.span, link.destination, unquote(file), unquote(fragment), markdown=True
            )


class LinkResolver:
    """Follows the links of one vault, and parses each page at most once."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._parsed: dict[RelPath, PageSyntax] = {}

    def syntax(self, file: File) -> PageSyntax:
        if file.path not in self._parsed:
            self._parsed[file.path] = parse_page(file.text)
        return self._parsed[file.path]

    def targets(self, source: RelPath, link: PageLink) -> Sequence[RelPath]:
        """The files that `link` may mean, likeliest first."""
        if not link.file:
            return [source]
        here, roots = posixpath.dirname(source), ["", self._vault.layout.prefix]
        if link.file.startswith("/"):
            folders = roots
        elif link.file.startswith(("./", "../")):
            folders = [here]
        else:
            folders = [here, *roots] if link.markdown else ["", here, *roots]
        listed = self._vault.names.resolve(link.file, folders)
        return listed or self._all_names.resolve(link.file, folders)

    def fault(self, source: RelPath, link: PageLink) -> str | None:
        """What is wrong with `link`, if anything."""
        targets = self.targets(source, link)
        if not targets:
            return f'No page or file is named "{link.file}".'
        if not link.fragment or any(self._has_anchor(path, link.fragment) for path in targets):
            return None
        page = self._vault.layout.shown(targets[0]) if link.file else "This page"
        kind = "block" if link.fragment.startswith("^") else "heading"
        return f'{page} has no {kind} "{link.fragment}".'

    @cached_property
    def _all_names(self) -> NameIndex:
        return self._vault.all_names()

    def _has_anchor(self, path: RelPath, fragment: str) -> bool:
        """True also where that cannot be known, as in a PDF."""
        if not is_page(path):
            return True
        try:
            syntax = self._parsed.get(path) or self.syntax(self._vault.read(path))
        except Refusal:
            return True
        return syntax.has_anchor(fragment)


def broken_links(vault: Vault, file: File) -> list[Finding]:
    """For one open page, whose path is relative to the vault's root."""
    links = LinkResolver(vault)
    return [
        Finding(link.span, fault, "warning", "broken-links")
        for link in links.syntax(file).links
        if (fault := links.fault(file.path, link))
    ]
