"""Asking each source once, for when no model is there to ask them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.librarian.records import Pin, Question
from pi_lsp.librarian.sources.context7 import Documentation
from pi_lsp.librarian.sources.evidence import typed_urls
from pi_lsp.librarian.sources.session import ResearchSources
from pi_lsp.librarian.sources.tools import URLS
from pi_lsp.markdown import split_frontmatter
from pi_lsp.providers import Passage, ServiceError, keys_in, mask
from pi_lsp.wiki import READ_CHARS, Wiki, read_page, search_wiki

_LIBRARIES = 2
_WIKI_PAGES = 3


async def gather(
    question: Question,
    pin: Pin | None,
    sources: ResearchSources,
    seconds: float,
    progress: Callable[[str], None],
) -> None:
    """Fills the evidence. A source that fails or is late costs only its own part."""
    query = " ".join(filter(None, [question.query, (question.focus or "").replace("-", " ")]))
    about = [question.library or "", pin.version if pin else ""]
    in_full = " ".join([*(part for part in about if part.lower() not in query.lower()), query])
    jobs: dict[str, Awaitable[object]] = {}
    if sources.docs:
        jobs["Context7"] = _docs(sources, sources.docs, question.library, query)
    if sources.exa:
        jobs["Exa"] = sources.search_web(sources.exa, in_full)
        if urls := typed_urls(question.query)[:URLS]:
            jobs["the question's links"] = sources.fetch(sources.exa, urls)
    if sources.wiki:
        words = f"{question.library or ''} {question.query}"[: limits.QUERY_CHARS]
        jobs["the wiki"] = _wiki(sources, sources.wiki, words)
    if not jobs:
        sources.warn("Context7 was not asked: PI_LSP_CONTEXT7_URL is off.")
        return
    progress(f"Asking {', '.join(jobs)}")

    async def bounded(name: str, job: Awaitable[object]) -> None:
        try:
            with suppress(Refusal):  # the sources have warned of it
                await asyncio.wait_for(job, seconds)
        except TimeoutError:
            sources.warn(f"Nothing came from {name} within the timeout of {seconds:g} s.")

    await asyncio.gather(*(bounded(name, job) for name, job in jobs.items()))


async def _docs(
    sources: ResearchSources, context7: Documentation, library: str | None, query: str
) -> None:
    if library and library.startswith("/"):
        await sources.read_docs(context7, library, query)
        return
    libraries = await sources.find_libraries(context7, library or query, query)
    if library and not any(it.ready for it in libraries):
        sources.warn(f"Context7 has no documentation ready for {library}.")
    for candidate in [it for it in libraries if it.ready][:_LIBRARIES]:
        try:
            docs = await sources.read_docs(context7, candidate.id, query)
        except ServiceError as error:
            if error.status not in (202, 404, 422):  # only these concern the one library
                raise
            continue
        if docs.passages and library is None:
            sources.warn(f"Context7 guessed that {candidate.id} is meant. If not, give `library`.")
        return


async def _wiki(sources: ResearchSources, wiki: Wiki, query: str) -> None:
    def text_of(path: str) -> str:
        text = read_page(wiki.vault(), path).text
        body = text[split_frontmatter(text).body_start :]
        return mask(body, keys_in(sources.settings))[:READ_CHARS]

    with sources.reported():
        results = await search_wiki(wiki, sources.settings, sources.meter, query, _WIKI_PAGES)
        sources.warn(*results.warnings)
        for hit in results.pages:
            text = await asyncio.to_thread(text_of, hit.path)
            await sources.record("wiki", [Passage(hit.title, hit.path, text)])
