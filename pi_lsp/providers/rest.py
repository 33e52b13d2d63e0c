"""What the librarian's two services share: a bounded HTTP request, retried where that may help."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pi_lsp.errors import Refusal
from pi_lsp.providers.endpoints import Endpoint, printable
from pi_lsp.providers.failures import ServiceError, is_transient, retry_after, retrying
from pi_lsp.providers.replies import dig

if TYPE_CHECKING:
    import httpx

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
class Received:
    status: int
    text: str
    json: Any
    """None unless the text is JSON."""
    wait: float | None


@dataclass(frozen=True)
class Service:
    name: str
    endpoint: Endpoint

    async def send(self, method: str, path: str, **request: Any) -> Received:
        """Any reply but a transient failure. No redirect is followed: the key would go along."""

        async def attempt() -> Received:
            received = await self._exchange(method, path, request)
            if is_transient(received.status):
                raise self.failure(received)
            return received

        return await retrying(attempt, RETRIES, patience=_PATIENCE_SECONDS)

    def failure(self, received: Received, cure: str | None = None) -> ServiceError:
        parts = (dig(received.json, field) for field in ("tag", "error", "message"))
        said = ": ".join(str(part) for part in parts if part) or received.text
        said = self.endpoint.quote(said) or "no reason given"
        return ServiceError(
            f"{self.name} answered {received.status}: {said}. {cure or self._cure(received)}",
            received.status,
            received.wait,
        )

    def unusable(self, reason: str) -> str:
        return (
            f"{self.name} at {self.endpoint.host} gave no usable reply:"
            f" {self.endpoint.quote(reason)}. Check the network and {self.endpoint.url_setting}."
        )

    def string(self, value: object, *keys: str) -> str:
        """A field of a reply as plain, masked text; "" when it is missing or of another type."""
        found = dig(value, *keys)
        return self.endpoint.mask(printable(found)).strip() if isinstance(found, str) else ""

    def url(self, value: object, *keys: str) -> str:
        """As `string`, but "" too unless it is a web address."""
        found = self.string(value, *keys)
        return found if re.fullmatch(r"(?i)https?://.+", found) else ""

    def _cure(self, received: Received) -> str:
        key = self.endpoint.key_setting
        if received.status == 401:
            return f"Set {key} to a valid key."
        if received.status == 402:
            return f"Add credit to the account behind {key}, or raise its limit."
        if received.status == 403:
            return f"Check what {key} allows."
        if is_transient(received.status):
            when = f"in {received.wait:.0f} s" if received.wait else "later"
            anonymous = received.status == 429 and not self.endpoint.key
            return f"Try again {when}{f', or set {key} for a higher limit' if anonymous else ''}."
        return f"Check the request and {self.endpoint.url_setting}."

    async def _exchange(self, method: str, path: str, request: Mapping[str, Any]) -> Received:
        """A service that is unreachable or stalls is not tried again: the others can answer."""
        client = await asyncio.to_thread(self._client)
        import httpx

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
        parsed = await asyncio.to_thread(_parsed, text)
        return Received(response.status_code, text, parsed, retry_after(response.headers))

    def _client(self) -> httpx.AsyncClient:
        import httpx

        timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
        try:
            return httpx.AsyncClient(timeout=timeout, trust_env=not self.endpoint.is_local)
        except (ImportError, OSError, ValueError) as error:
            raise Refusal(self.unusable(str(error))) from error


def rows(value: object, *keys: str) -> list[Any]:
    """A list in a reply; empty when it is missing or of another type."""
    found = dig(value, *keys)
    return found if isinstance(found, list) else []


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
