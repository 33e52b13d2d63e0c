"""Asking the sources. Whatever they return is recorded as evidence."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pi_lsp.commands import Context
from pi_lsp.errors import Refusal
from pi_lsp.librarian.records import SourceKind
from pi_lsp.librarian.sources.context7 import Documentation
from pi_lsp.librarian.sources.evidence import SourceLog
from pi_lsp.librarian.sources.installed import InstalledSource
from pi_lsp.librarian.versions.pins import AskedLibrary
from pi_lsp.packages import open_package
from pi_lsp.providers import (
    Docs,
    Exa,
    FetchedPages,
    Library,
    Passage,
    context7_for,
    exa_for,
    keys_in,
)
from pi_lsp.usage import Meter
from pi_lsp.wiki import wiki_of


class ResearchSources:
    """The sources of one run. A failure is warned of, then raised.

    `installed`, `docs`, `exa` and `wiki` are None when they are not set up.
    """

    def __init__(self, ctx: Context, subject: AskedLibrary, evidence: SourceLog) -> None:
        """Blocks while an installed package is first indexed."""
        self.settings = settings = ctx.settings
        self.meter = ctx.meter
        self.evidence = evidence
        self.search_meter = Meter(ctx.meter)
        self.warnings: list[str] = []
        context7 = context7_for(settings)
        self.docs = Documentation(context7, subject.pin_of, self.warn) if context7 else None
        self.exa = exa_for(settings)
        wiki = wiki_of(ctx.app)
        self.wiki = wiki if wiki.exists() else None
        self.installed: InstalledSource | None = None
        if subject.copy:
            library = open_package(ctx.project, subject.copy)
            self.installed = InstalledSource(library, ctx.project.root, keys_in(settings))
        if self.exa is None:
            self.warn("The web was not searched: Exa is not configured. Set EXA_API_KEY.")
        if self.wiki is None:
            self.warn(
                f"The wiki was not searched: {settings.wiki} does not exist."
                " Create it, or set PI_LSP_WIKI."
            )

    def warn(self, *warnings: str) -> None:
        self.warnings[:] = dict.fromkeys([*self.warnings, *warnings])

    async def record(self, kind: SourceKind, passages: Sequence[Passage]) -> None:
        await asyncio.to_thread(self.evidence.add, kind, passages)

    async def find_libraries(self, docs: Documentation, name: str, query: str) -> list[Library]:
        with self.reported():
            return await docs.search(name, query)

    async def read_docs(self, docs: Documentation, library_id: str, query: str) -> Docs:
        with self.reported():
            read = await docs.read(library_id, query)
        await self.record("context7", read.passages)
        return read

    async def search_web(self, exa: Exa, query: str) -> list[Passage]:
        with self.reported():
            pages = await exa.search(query, self.search_meter)
        await self.record("web", pages)
        return pages

    async def fetch(self, exa: Exa, urls: Sequence[str]) -> FetchedPages:
        """A URL that neither the user nor a source supplied is never sent."""
        allowed = [*dict.fromkeys(filter(None, map(self.evidence.supplied, urls)))]
        refused = [url for url in urls if self.evidence.supplied(url) is None]
        if refused:
            self.warn("The model asked for a URL that no source supplied. It was not fetched.")
        failures = dict.fromkeys(
            refused, "refused, since neither the user nor a source supplied it. Search first"
        )
        if not allowed:
            return FetchedPages([], failures)
        with self.reported():
            fetched = await exa.fetch(allowed, self.search_meter)
        await self.record("web", fetched.pages)
        self.warn(*(f"Exa could not read {url}: {why}." for url, why in fetched.failures.items()))
        return FetchedPages(fetched.pages, fetched.failures | failures)

    @contextmanager
    def reported(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.warn(str(refusal))
            raise
