"""Exa: searching the web, and reading pages through it. This machine never fetches one itself."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers.endpoints import Endpoint
from pi_lsp.providers.masking import keys_in
from pi_lsp.providers.replies import amount, dig, rows
from pi_lsp.providers.sources.rest import Passage, Service
from pi_lsp.usage import Meter, Usage

RESULTS = 8
HIGHLIGHT_CHARS = 2_000
PAGE_CHARS = 9_000
"""Five pages fit in one tool's output."""


@dataclass(frozen=True)
class FetchedPages:
    pages: list[Passage]
    failures: dict[str, str]
    """Why each of the other URLs could not be read."""


@dataclass(frozen=True)
class Exa:
    service: Service

    async def search(self, query: str, meter: Meter, count: int = RESULTS) -> list[Passage]:
        """Pages with the parts that bear on `query`, best first."""
        request = {
            "query": await asyncio.to_thread(self.service.endpoint.mask, query),
            "type": "auto",
            "numResults": count,
            "contents": {"highlights": {"maxCharacters": HIGHLIGHT_CHARS}},
        }
        body = await self._post("/search", request, meter)
        return await asyncio.to_thread(self._pages, body, HIGHLIGHT_CHARS)

    async def fetch(self, urls: Sequence[str], meter: Meter) -> FetchedPages:
        sent = await asyncio.to_thread(lambda: [*map(self.service.endpoint.mask, urls)])
        request = {"urls": sent, "text": {"maxCharacters": PAGE_CHARS}}
        body = await self._post("/contents", request, meter)
        pages = await asyncio.to_thread(self._pages, body, PAGE_CHARS)
        return FetchedPages(pages, await asyncio.to_thread(self._failures, body, sent))

    async def _post(self, path: str, request: Mapping[str, object], meter: Meter) -> Any:
        headers = {"x-api-key": self.service.endpoint.key}
        reply = await self.service.send("POST", path, json=request, headers=headers)
        body = reply.json
        meter.add(Usage(cost=amount(body, "costDollars", "total")))
        if reply.status != 200 or dig(body, "error"):
            raise self.service.failure(reply)
        if not isinstance(body, dict):
            raise Refusal(self.service.unusable("it is not a JSON object"))
        return body

    def _pages(self, body: object, chars: int) -> list[Passage]:
        string = self.service.string
        pages = []
        for row in rows(body, "results"):
            if url := self.service.url(row, "url") or self.service.url(row, "id"):
                highlights = "\n\n".join(filter(None, map(string, rows(row, "highlights"))))
                parts = (highlights, string(row, "text"), string(row, "summary"))
                text = "\n\n".join(part[:chars] for part in parts if part)
                if date := string(row, "publishedDate")[:10]:
                    text = f"Published {date}.\n{text}"
                pages.append(Passage(string(row, "title") or url, url, text))
        return pages

    def _failures(self, body: object, urls: Sequence[str]) -> dict[str, str]:
        """A URL that failed is missing from the results, and may have no status either."""
        string = self.service.string
        results = rows(body, "results")
        statuses = {string(row, "id"): row for row in rows(body, "statuses")}
        read = {string(row, field) for row in results for field in ("id", "url")}
        failures = {}
        for url in urls:
            if dig(statuses, url, "status") == "error":
                code = amount(statuses, url, "error", "httpStatusCode")
                tag = self.service.endpoint.quote(string(statuses, url, "error", "tag"))
                failures[url] = f"{tag or 'no reason given'}{f', HTTP {code}' if code else ''}"
            elif url not in read and url not in statuses and len(results) < len(urls):
                failures[url] = "nothing came back for it"
        return failures


def exa_for(settings: Settings) -> Exa | None:
    """None without a key."""
    if settings.exa_key is None:
        return None
    endpoint = Endpoint(
        settings.exa_url, "PI_LSP_EXA_URL", settings.exa_key, "EXA_API_KEY", keys_in(settings)
    )
    return Exa(Service("Exa", endpoint))
