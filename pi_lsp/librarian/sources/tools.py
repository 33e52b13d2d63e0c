"""The librarian's tools. Those of a source that is not set up are left out."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated

from pi_lsp import limits
from pi_lsp.agent import Tool, tool
from pi_lsp.errors import Refusal
from pi_lsp.librarian.sources.context7 import Documentation
from pi_lsp.librarian.sources.session import ResearchSources
from pi_lsp.providers import SITE, Exa, Library, Passage
from pi_lsp.wiki import WikiTools

URLS = 5

_LIBRARIES = 8
_VERSIONS = 8
_DESCRIPTION_CHARS = 300


def tools_for(sources: ResearchSources) -> list[Tool]:
    tools: list[Tool] = []
    if sources.docs:
        docs = _DocsTools(sources, sources.docs)
        tools = [tool(docs.context7_search), tool(docs.context7_docs)]
    if sources.exa:
        web = _WebTools(sources, sources.exa)
        tools = [tool(web.web_search), tool(web.web_fetch), *tools]
    if sources.wiki:
        wiki = WikiTools(sources.wiki, sources.settings, sources.meter)
        tools += [_recorded(it, wiki, sources) for it in wiki.tools()]
    if sources.installed:
        tools += sources.installed.tools()
    return tools


@dataclass(frozen=True)
class _WebTools:
    sources: ResearchSources
    exa: Exa

    async def web_search(self, query: str) -> str:
        """Search the web. Gives each page's title, URL and the parts that match."""
        pages = await self.sources.search_web(self.exa, _required("query", query))
        return _listed(pages) or "No results. Try other words."

    async def web_fetch(self, urls: Annotated[list[str], "One to five URLs."]) -> str:
        """Read web pages. Only URLs from the user's question or a tool's result are fetched."""
        if not 1 <= len(urls) <= URLS:
            raise Refusal(f"urls has {len(urls)} items. Give 1 to {URLS} at a time.")
        fetched = await self.sources.fetch(self.exa, urls)
        failures = (f"Error: {url} was not read: {why}." for url, why in fetched.failures.items())
        return "\n\n".join([*failures, _listed(fetched.pages)]).strip() or "The pages are empty."


@dataclass(frozen=True)
class _DocsTools:
    sources: ResearchSources
    docs: Documentation

    async def context7_search(
        self,
        libraryName: Annotated[str, "The library's name, without a version."],
        query: Annotated[str, "What you want to know, which ranks the results."],
    ) -> str:
        """Find a library in Context7's index of documentation. Gives ids for context7_docs."""
        name = _required("libraryName", libraryName)
        libraries = await self.sources.find_libraries(self.docs, name, query)
        for library in libraries:
            self.sources.evidence.note(f"{SITE}{library.id} {library.description}")
        listed = "\n\n".join(map(self._describe, libraries[:_LIBRARIES]))
        return listed or "No libraries found. Try another name or another source."

    async def context7_docs(
        self,
        libraryId: Annotated[str, "From context7_search: /owner/repo, or /owner/repo/version."],
        query: Annotated[str, "One specific question, in at most 500 characters."],
    ) -> str:
        """Read the parts of a library's documentation that answer a question, with examples."""
        docs = await self.sources.read_docs(self.docs, _required("libraryId", libraryId), query)
        if not docs.passages:
            return "No documentation found. Try other words or another source."
        return f"Documentation of {docs.library_id}\n\n{_listed(docs.passages)}"

    def _describe(self, library: Library) -> str:
        lines = [f"{library.id}: {library.title}", library.description[:_DESCRIPTION_CHARS]]
        lines.append(f"Snippets: {library.snippets}. Trust: {library.trust:g}/10.")
        if library.versions:
            lines.append(f"Versions: {', '.join(library.versions[:_VERSIONS])}")
        if (pinned := self.docs.id_to_ask(library.id)) != library.id:
            lines.append(f"context7_docs will read {pinned}, the nearest to the version in use.")
        if not library.ready:
            lines.append("Not usable: it is not finalized yet.")
        return "\n".join(filter(None, lines))


def _recorded(inner: Tool, wiki: WikiTools, sources: ResearchSources) -> Tool:
    """A wiki tool whose pages become evidence."""

    async def call(**arguments: object) -> str:
        output = await inner.call(arguments)
        sources.warn(*wiki.warnings)
        await asyncio.to_thread(sources.evidence.note, output)
        pages = [Passage(title, path, "") for path, title in dict(wiki.returned).items()]
        await sources.record("wiki", pages)
        return output

    return replace(inner, function=call)


def _required(name: str, value: str) -> str:
    if not value.strip():
        raise Refusal(f"{name} is empty. Give some text.")
    limits.check_length(name, value, limits.QUERY_CHARS)
    return value.strip()


def _listed(passages: Iterable[Passage]) -> str:
    return "\n\n".join(f"## {it.title}\nURL: {it.url}\n{it.text}" for it in passages)
