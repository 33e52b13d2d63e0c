"""A page's links and anchors as Obsidian reads them, and where each link leads."""

import os
import posixpath
import re
import unicodedata
from collections import Counter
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
    plain_text,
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
_HTML_ID = re.compile(r"""<\w[^<>]{0,200}?\s(?:id|name)=["']([^"'<>]++)""")
_HEADING_ID = re.compile(r"\{#([\w-]++)\}")
_HEADING_CHARS = 500
_IGNORED_IN_HEADINGS = re.compile(r"[!\"#$%&()*+,.:;<=>?@^`{|}~/\[\]\\\s]+")


@dataclass(frozen=True)
class PageLink:
    """A link or an embed, of either form."""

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
    """The links that leave a page, and the anchors that links can name."""

    links: tuple[PageLink, ...]
    headings: tuple[tuple[int, str], ...]
    """The level and the text of each."""
    block_ids: frozenset[str]
    html_ids: frozenset[str]
    start: int
    """Where the content begins, after any frontmatter and comments."""
    starts_with_h1: bool

    def has_anchor(self, fragment: str) -> bool:
        """By Obsidian's rules. `A#B` needs a heading B that comes after A and is deeper."""
        if fragment.startswith("^"):
            return fragment[1:].strip().lower() in self.block_ids
        wanted = [key for part in fragment.split("#") if (key := _heading_key(part))]
        matched = depth = 0
        for level, keys in self._heading_keys:
            if matched < len(wanted) and level > depth and wanted[matched] in keys:
                matched, depth = matched + 1, level
        return matched == len(wanted) or fragment.startswith("[^")

    @cached_property
    def slugs(self) -> dict[str, str]:
        """Each heading by the anchor that GitHub gives it. A repeated one gets a number."""
        slugs: dict[str, str] = {}
        repeats: Counter[str] = Counter()
        for _, heading in self.headings:
            slug = base = _github_slug(heading)
            while slug in slugs:
                repeats[base] += 1
                slug = f"{base}-{repeats[base]}"
            slugs[slug] = heading
        return slugs

    @cached_property
    def _heading_keys(self) -> list[tuple[int, set[str]]]:
        return [
            (level, {_heading_key(heading), _heading_key(_BLOCK_ID.sub("", heading))})
            for level, heading in self.headings
        ]


def parse_page(text: str) -> PageSyntax:
    parts = split_frontmatter(text)
    layout = lay_out(text, parts.body_start)
    mask = blank(as_obsidian_reads(text, layout.blocks), [Span(0, parts.body_start)])
    links = [*_property_links(text, parts.frontmatter), *_body_links(text, mask, layout)]
    shown = [block for block in layout.blocks if _is_shown(block, text, mask)]
    return PageSyntax(
        tuple(sorted((link for link in links if _is_real(link)), key=lambda link: link.span)),
        tuple((block.level, block.name) for block in shown if block.kind == "heading"),
        frozenset(name.lower() for name in _BLOCK_ID.findall(mask)),
        frozenset(map(fold, _HTML_ID.findall(text) + _HEADING_ID.findall(mask))),
        start=shown[0].span.start if shown else 0,
        starts_with_h1=bool(shown) and shown[0].level == 1 and shown[0].name != "",
    )


def _heading_key(heading: str) -> str:
    return _IGNORED_IN_HEADINGS.sub(" ", fold(heading)).strip()


def _github_slug(heading: str) -> str:
    words = fold(plain_text(heading[:_HEADING_CHARS]))
    kept = (it for it in words if it in " -_" or unicodedata.category(it)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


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
        if not link.fragment:
            return None
        pages = [self._syntax_at(path) for path in targets]
        if any(it is None or self._has_anchor(it, link.fragment) for it in pages):
            return None
        page = self._vault.layout.shown(targets[0]) if link.file else "This page"
        kind = "block" if link.fragment.startswith("^") else "heading"
        fault = f'{page} has no {kind} "{link.fragment}".'
        if pages[0] and (meant := pages[0].slugs.get(fold(link.fragment))):
            return f'{fault} Obsidian needs the heading as it is written: "{meant}".'
        return fault

    @cached_property
    def _all_names(self) -> NameIndex:
        return self._vault.all_names()

    @cached_property
    def _is_obsidian(self) -> bool:
        folder = self._vault.layout.folder
        return any(os.path.isdir(it / ".obsidian") for it in (folder, *folder.parents))

    def _has_anchor(self, page: PageSyntax, fragment: str) -> bool:
        """Foam, GitHub and the like also take slugs, and the ids of HTML."""
        if page.has_anchor(fragment):
            return True
        name = fold(fragment)
        return not self._is_obsidian and (name in page.slugs or name in page.html_ids)

    def _syntax_at(self, path: RelPath) -> PageSyntax | None:
        """None where the anchors cannot be known, as in a PDF."""
        if not is_page(path):
            return None
        try:
            return self._parsed.get(path) or self.syntax(self._vault.read(path))
        except Refusal:
            return None


def broken_links(vault: Vault, file: File) -> list[Finding]:
    """For one open page, whose path is relative to the vault's root."""
    links = LinkResolver(vault)
    return [
        Finding(link.span, fault, "warning", "broken-links")
        for link in links.syntax(file).links
        if (fault := links.fault(file.path, link))
    ]
