"""What the sources really returned in one run, and which URLs the user or a source supplied."""

from collections.abc import Iterable
from dataclasses import replace

from pi_lsp.librarian.records import Kind, Source
from pi_lsp.librarian.urls import page_key, typed_urls, urls_in
from pi_lsp.providers import Passage

_TITLE_CHARS = 200


class Evidence:
    """Nothing that a model wrote may be added, not even as the echo in an error."""

    def __init__(self, user_text: str) -> None:
        self.passages: list[tuple[Kind, Passage]] = []
        self._supplied: dict[str, str] = {}
        self._supply(typed_urls(user_text))

    def add(self, kind: Kind, passages: Iterable[Passage]) -> None:
        for passage in passages:
            title = " ".join(passage.title.split())[:_TITLE_CHARS]
            self.passages.append((kind, replace(passage, title=title)))
            if kind != "wiki":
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
        found: dict[str, Source] = {}
        for kind, passage in [*self.passages]:
            if kind == "wiki":
                key = passage.url
                cited = key in answer or f"[[{key.removesuffix('.md')}" in answer
            else:
                key = page_key(passage.url)
                cited = key in linked
            found.setdefault(key, Source(kind, passage.title, passage.url, cited))
        return sorted(found.values(), key=lambda source: not source.cited)

    def _supply(self, urls: Iterable[str]) -> None:
        for url in urls:
            self._supplied.setdefault(page_key(url), url if "://" in url else f"https://{url}")
