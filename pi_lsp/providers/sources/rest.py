"""What the librarian's two services share: a bounded HTTP request, retried where that may help."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import httpx

from pi_lsp.errors import Refusal
from pi_lsp.providers.endpoints import Endpoint
from pi_lsp.providers.failures import ServiceError, is_transient, retry_after, retrying
from pi_lsp.providers.replies import dig, parse_json, printable

REPLY_BYTES = 8 * 1024 * 1024
RETRIES = 2

_SECONDS = 60
_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Passage:
    """Text that a source returned, and where it is from."""

    title: str
    url: str
    text: str


@dataclass(frozen=True)
class HttpReply:
    """An HTTP reply. `wait` is its Retry-After."""

    status: int
    text: str
    json: Any
    """None unless the text is JSON."""
    wait: float | None


@dataclass(frozen=True)
class Service:
    """A JSON service, by the name that messages give it."""

    name: str
    endpoint: Endpoint

    async def send(self, method: str, path: str, **request: Any) -> HttpReply:
        """Any reply but a transient failure. No redirect is followed: the key would go along."""

        async def attempt() -> HttpReply:
            reply = await self._exchange(method, path, request)
            if is_transient(reply.status):
                raise self.failure(reply)
            return reply

        return await retrying(attempt, RETRIES, patience=_PATIENCE_SECONDS)

    def failure(self, reply: HttpReply, cure: str | None = None) -> ServiceError:
        parts = (dig(reply.json, field) for field in ("tag", "error", "message"))
        said = ": ".join(str(part) for part in parts if part) or reply.text
        said = self.endpoint.quote(said) or "no reason given"
        cure = cure or self.endpoint.cure(reply.status, reply.wait)
        return ServiceError(
            f"{self.name} answered {reply.status}: {said}. {cure}",
            reply.status,
            reply.wait,
        )

    def unusable(self, reason: str) -> str:
        return self.endpoint.unusable(self.name, reason)

    def string(self, value: object, *keys: str) -> str:
        """A field of a reply as plain, masked text; "" when it is missing or of another type."""
        field = dig(value, *keys)
        return self.endpoint.mask(printable(field)).strip() if isinstance(field, str) else ""

    def url(self, value: object, *keys: str) -> str:
        """As `string`, but "" too unless it is a web address."""
        field = self.string(value, *keys)
        return field if re.fullmatch(r"(?i)https?://.+", field) else ""

    async def _exchange(self, method: str, path: str, request: Mapping[str, Any]) -> HttpReply:
        """A service that is unreachable or stalls is not tried again: the others can answer."""
        client = await asyncio.to_thread(self._client)
        body = bytearray()
        try:
            async with (
                client,
                asyncio.timeout(_SECONDS),
                client.stream(method, self.endpoint.url + path, **request) as response,
            ):
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > REPLY_BYTES:
                        raise Refusal(self.unusable(f"it is longer than {REPLY_BYTES:,} bytes"))
        except (TimeoutError, httpx.TimeoutException) as error:
            raise Refusal(self.unusable("it timed out")) from error
        except (httpx.ConnectError, httpx.InvalidURL, UnicodeError) as error:
            raise Refusal(self.unusable(str(error))) from error
        except httpx.HTTPError as error:
            raise ServiceError(self.unusable(str(error) or "the connection broke")) from error
        text = body.decode("utf-8-sig", "replace")
        parsed = await asyncio.to_thread(parse_json, text)
        return HttpReply(response.status_code, text, parsed, retry_after(response.headers))

    def _client(self) -> httpx.AsyncClient:
        timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
        try:
            return httpx.AsyncClient(timeout=timeout, trust_env=not self.endpoint.is_local)
        except (ImportError, OSError, ValueError) as error:
            raise Refusal(self.unusable(str(error))) from error
