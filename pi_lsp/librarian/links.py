"""Marking the links in a model's answer that no source returned."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

from pi_lsp.explore import UNVERIFIED
from pi_lsp.librarian.evidence import Evidence
from pi_lsp.librarian.urls import find_urls, page_key
from pi_lsp.markdown import blank, find_links, lay_out, without_code
from pi_lsp.text import Span
from pi_lsp.wiki import fold

_WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n\0]++)[^\[\]\n]*+\]\](?!\()")
_QUOTED = re.compile(r"`(https?://[^\s`]++)`")
_PLACEHOLDER = re.compile(r"(?:localhost|[\d.]+|(?:[\w-]+\.)*example\.\w+)(?:[:/]|$)")


def mark_invented(answer: str, evidence: Evidence) -> tuple[str, int]:
    """The answer with a mark after each such link, and their number. Code is left alone."""
    pages = {
        fold(name)
        for source in evidence.sources("")
        if source.kind == "wiki"
        for path in [source.url.removesuffix(".md")]
        for name in (path, path.rpartition("/")[2], source.title)
    }

    def is_known(target: str) -> bool:
        page = fold(unquote(target.partition("#")[0]).strip().removesuffix(".md"))
        return not page or page in pages or evidence.supplied(target) is not None

    invented = {end: target for end, target in _links(answer) if not is_known(target)}
    cuts = [0, *sorted(invented), len(answer)]
    marked = UNVERIFIED.join(answer[start:end] for start, end in pairwise(cuts))
    return marked, len(set(invented.values()))


def _links(text: str) -> Iterator[tuple[int, str]]:
    """Where each link ends, and its target."""
    layout = lay_out(text)
    mask = without_code(text, layout.blocks)
    links = [link for link in find_links(text, mask, layout) if not link.image]
    yield from ((link.span.end, link.destination) for link in links)
    yield from ((link.end(), link[1]) for link in _WIKI_LINK.finditer(mask))
    tails = sorted(Span(link.text.end, link.span.end) for link in links)
    shown = {(link.text.end, page_key(link.destination)) for link in links}
    for start, end in find_urls(blank(mask, tails)):
        if (end, page_key(text[start:end])) not in shown:
            yield end + text.startswith(">", end), text[start:end]
    prose = blank(text, (block.span for block in layout.blocks if block.kind == "code"))
    for quoted in _QUOTED.finditer(prose):
        if not _PLACEHOLDER.match(page_key(quoted[1])):
            yield quoted.end(), quoted[1]
