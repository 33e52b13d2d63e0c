"""What the sources really returned in one run, and which links in an answer they did not."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from pi_lsp.explore import UNVERIFIED
from pi_lsp.librarian.records import Source, SourceKind
from pi_lsp.markdown import blank, find_links, lay_out, without_code
from pi_lsp.providers import Passage
from pi_lsp.text import Span, shorten
from pi_lsp.wiki import fold

_TITLE_CHARS = 200

_WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n\0]++)[^\[\]\n]*+\]\](?!\()")
_QUOTED = re.compile(r"`(https?://[^\s`]++)`")
_PLACEHOLDER = re.compile(r"(?:localhost|[\d.]+|(?:[\w-]+\.)*example\.\w+)(?:[:/]|$)")

_REST = r"""(?:[^\s<>"`\\|()\[\]\0。，、；（）]++|\([^\s()<>\0]*+\))"""
_URL = re.compile(rf"(?:https?://|(?<![\w./-])www\.){_REST}++", re.IGNORECASE)
_TYPED = re.compile(rf"(?<![\w./@:-])(?:[a-z0-9-]++\.)++[a-z]{{2,}}+/{_REST}*+", re.IGNORECASE)
_PUNCTUATION = ".,;:!?*_~'’”"


class SourceLog:
    """The passages and URLs that the user and the sources supplied in one run.

    Nothing that a model wrote may be added, not even as the echo in an error.
    """

    def __init__(self, user_text: str) -> None:
        self.passages: list[tuple[SourceKind, Passage]] = []
        self._supplied: dict[str, str] = {}
        self._supply(typed_urls(user_text))

    def add(self, kind: SourceKind, passages: Iterable[Passage]) -> None:
        for passage in passages:
            title = shorten(passage.title, _TITLE_CHARS)
            self.passages.append((kind, replace(passage, title=title)))
            if kind in ("context7", "web"):
                self._supply([passage.url])
            self.note(passage.text)

    def note(self, text: str) -> None:
        """Record the URLs in a source's text."""
        self._supply(urls_in(text))

    def supplied(self, url: str) -> str | None:
        """The URL as it was supplied. Sending this form lets a model add nothing to it."""
        return self._supplied.get(page_key(url))

    def sources(self, answer: str) -> list[Source]:
        """Each page once, in the order found, but those that `answer` names first."""
        linked = set(map(page_key, urls_in(answer)))
        by_page: dict[str, Source] = {}
        for kind, passage in [*self.passages]:
            if kind == "wiki":
                key = passage.url
                cited = key in answer or f"[[{key.removesuffix('.md')}" in answer
            elif kind == "installed":
                key = passage.url
                cited = re.search(rf"{re.escape(key)}(?!\d)", answer) is not None
            else:
                key = page_key(passage.url)
                cited = key in linked
            by_page.setdefault(key, Source(kind, passage.title, passage.url, cited))
        return sorted(by_page.values(), key=lambda source: not source.cited)

    def saved(self) -> dict[str, Any]:
        """What a follow-up needs of it, as JSON: which pages and URLs, but not their text."""
        pages = [[source.kind, source.title, source.url] for source in self.sources("")]
        return {"pages": pages, "urls": list(self._supplied.values())}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._supply(saved["urls"])
        self.passages += [(kind, Passage(title, url, "")) for kind, title, url in saved["pages"]]

    def _supply(self, urls: Iterable[str]) -> None:
        for url in urls:
            self._supplied.setdefault(page_key(url), url if "://" in url else f"https://{url}")


def mark_invented(
    answer: str, evidence: SourceLog, is_location: Callable[[str], bool] = lambda target: False
) -> tuple[str, int]:
    """The answer with a mark after each such link, and their number.

    Code is left alone, and so is a link to a location, which the caller checks.
    """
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

    invented = {
        end: target
        for end, target in _links(answer)
        if not (is_known(target) or is_location(target))
    }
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


def find_urls(text: str) -> Iterator[Span]:
    """Without the punctuation of the sentence around each."""
    for match in _URL.finditer(text):
        yield Span(match.start(), match.start() + len(match[0].rstrip(_PUNCTUATION)))


def urls_in(text: str) -> list[str]:
    return [text[start:end] for start, end in find_urls(text)]


def typed_urls(text: str) -> list[str]:
    """Also those that a user typed without a scheme, such as `docs.python.org/3/`."""
    bare = (f"https://{url.rstrip(_PUNCTUATION)}" for url in _TYPED.findall(text))
    return list({page_key(url): url for url in (*urls_in(text), *bare)}.values())


def page_key(url: str) -> str:
    """The scheme, `www.`, the host's case, a last slash and the fragment make no difference."""
    address = re.sub(r"(?i)^(https?://)?(www\.)?", "", url.strip().partition("#")[0])
    host, slash, rest = address.partition("/")
    return f"{host.lower()}{slash}{unquote(rest)}".rstrip(f"/{_PUNCTUATION}")
