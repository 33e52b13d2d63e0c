"""Context7: finding a library, and the parts of its documentation that bear on a question."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from pi_lsp.config import OFF, Settings
from pi_lsp.errors import Refusal
from pi_lsp.markdown import fenced
from pi_lsp.providers.endpoints import Endpoint
from pi_lsp.providers.masking import keys_in
from pi_lsp.providers.replies import amount, dig, rows
from pi_lsp.providers.sources.rest import HttpReply, Passage, Service

PARAMETER_CHARS = 500
SITE = "https://context7.com"

_REDIRECTS = 3
_EMPTY = ("no_libraries_found", "no_snippets_found")
_OTHER_SOURCE = "Use another library id or another source."
_CURES = {
    202: "It has not finished indexing that library; try later, or use another source.",
    301: _OTHER_SOURCE,
    400: "Check the library id, which has the form /owner/repo, and the query.",
    422: _OTHER_SOURCE,
}
_ID = re.compile(r"/?([^/\s]+/@?[^/@\s]+)(?:[/@](\S+?))?/?")
_SNIPPET_END = re.compile(r"^-{20,}\s*$", re.MULTILINE)
_HEADING = re.compile(r"^(?:#+|TITLE:) +(.+)", re.MULTILINE)
_SOURCE = re.compile(r"^source: +(https?://\S+)\s*", re.MULTILINE | re.IGNORECASE)


class NoSuchVersion(Refusal):
    """Context7 has the library, but not at that version."""


@dataclass(frozen=True)
class Library:
    id: str
    title: str
    description: str
    ready: bool
    snippets: int
    trust: float
    """From 0 to 10."""
    versions: list[str]


@dataclass(frozen=True)
class Docs:
    library_id: str
    """The id that answered, which after a redirect is not the one asked for."""
    passages: list[Passage]


def split_id(library_id: str) -> tuple[str, str | None]:
    """`/owner/repo` and the version after it. What is no id is left for the service to judge."""
    match = _ID.fullmatch(library_id.strip())
    return (f"/{match[1]}", match[2]) if match else (library_id.strip(), None)


@dataclass(frozen=True)
class Context7:
    service: Service

    async def search(self, name: str, query: str) -> list[Library]:
        """The libraries that may be meant, best first."""
        reply = await self._get("/v2/libs/search", libraryName=name, query=query.strip() or name)
        if _is_empty(reply):
            return []
        self._check(reply)
        if not isinstance(reply.json, dict):
            raise Refusal(self.service.unusable("it is not a JSON object"))
        return await asyncio.to_thread(list, self._libraries(reply.json))

    async def docs(self, library_id: str, query: str) -> Docs:
        query = query.strip() or "overview"
        for _ in range(1 + _REDIRECTS):
            reply = await self._get("/v2/context", libraryId=library_id, query=query, type="json")
            moved = self.service.string(reply.json, "redirectUrl").removeprefix(SITE)
            if reply.status != 301 or not _ID.fullmatch(moved) or moved == library_id:
                break
            library_id = moved
        if _is_empty(reply):
            return Docs(library_id, [])
        if reply.status == 404 and dig(reply.json, "error") == "tag_not_found":
            raise NoSuchVersion(str(self.service.failure(reply, "Leave the version out.")))
        self._check(reply)
        return Docs(library_id, await asyncio.to_thread(self._passages, reply, library_id))

    async def _get(self, path: str, **parameters: str) -> HttpReply:
        key = self.service.endpoint.key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        sent = await asyncio.to_thread(lambda: {k: self._fit(v) for k, v in parameters.items()})
        return await self.service.send("GET", path, params=sent, headers=headers)

    def _fit(self, value: str) -> str:
        """Masked, then cut. The service is written in JavaScript, where an emoji counts twice."""
        units = self.service.endpoint.mask(value).strip().encode("utf-16-le")
        return units[: 2 * PARAMETER_CHARS].decode("utf-16-le", "ignore")

    def _check(self, reply: HttpReply) -> None:
        if reply.status != 200 or dig(reply.json, "error"):
            missing = dig(reply.json, "error") == "library_not_found"
            cure = _OTHER_SOURCE if missing else _CURES.get(reply.status)
            raise self.service.failure(reply, cure)

    def _libraries(self, body: object) -> Iterator[Library]:
        string = self.service.string
        for row in rows(body, "results"):
            if library_id := string(row, "id"):
                yield Library(
                    library_id,
                    string(row, "title") or library_id,
                    string(row, "description"),
                    string(row, "state") in ("finalized", ""),
                    int(amount(row, "totalSnippets")),
                    amount(row, "trustScore"),
                    [*filter(None, map(string, rows(row, "versions")))],
                )

    def _passages(self, reply: HttpReply, library_id: str) -> list[Passage]:
        if isinstance(reply.json, dict):
            passages = self._from_json(reply.json)
        elif reply.json is not None or re.match(
            r"\s*(\{|<!doctype|<html)", reply.text, re.IGNORECASE
        ):
            raise Refusal(self.service.unusable("it is not documentation"))
        else:
            passages = _from_text(self.service.string(reply.text))
        page = SITE + quote(library_id, "/@")
        return [
            Passage(it.title or library_id, self.service.url(it.url) or page, it.text)
            for it in passages
            if it.text
        ]

    def _from_json(self, body: object) -> Iterator[Passage]:
        string = self.service.string
        for row in rows(body, "codeSnippets"):
            blocks = (
                fenced(code, re.sub(r"[^\w+#-]", "", string(block, "language")))
                for block in rows(row, "codeList")
                if (code := string(block, "code"))
            )
            text = "\n\n".join([string(row, "codeDescription"), *blocks]).strip()
            title = string(row, "codeTitle") or string(row, "pageTitle")
            yield Passage(title, string(row, "codeId"), text)
        for row in rows(body, "infoSnippets"):
            yield Passage(string(row, "breadcrumb"), string(row, "pageId"), string(row, "content"))


def _from_text(text: str) -> Iterator[Passage]:
    """The service's default form: snippets between rules, each with a heading and its source."""
    for snippet in _SNIPPET_END.split(text):
        title, source = _HEADING.search(snippet), _SOURCE.search(snippet)
        body = _SOURCE.sub("", snippet, 1).strip()
        yield Passage(title[1].strip() if title else "", source[1] if source else "", body)


def _is_empty(reply: HttpReply) -> bool:
    if reply.status == 404:
        return dig(reply.json, "error") in _EMPTY
    return reply.status == 200 and not reply.text.strip()


def context7_for(settings: Settings) -> Context7 | None:
    """It needs no key, so it is there unless it is turned off."""
    if settings.context7_url == OFF:
        return None
    key, secrets = settings.context7_key or "", keys_in(settings)
    endpoint = Endpoint(
        settings.context7_url, "PI_LSP_CONTEXT7_URL", key, "CONTEXT7_API_KEY", secrets
    )
    return Context7(Service("Context7", endpoint))
