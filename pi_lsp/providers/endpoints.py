"""Where a request goes, which key goes with it, and which setting to fix when it fails."""

from __future__ import annotations

import asyncio
import ipaddress
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pi_lsp import providers
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers.failures import (
    ContextOverflow,
    ServiceError,
    is_overflow,
    is_transient,
    real_status,
    retry_after,
)
from pi_lsp.providers.masking import keys_in, mask
from pi_lsp.providers.replies import amount, dig, parse_json, printable
from pi_lsp.text import one_line

OPENROUTER = "https://openrouter.ai/api/v1"
OPENAI = "https://api.openai.com/v1"
COHERE = "https://api.cohere.com/v2"

NO_KEY = "none"
"""Given no key, the SDKs would send their vendor's from the environment to any URL."""


@dataclass(frozen=True)
class Endpoint:
    """A server's base URL and key, the settings that gave them, and the keys to keep from it."""

    url: str
    url_setting: str
    key: str = field(repr=False)
    key_setting: str
    secrets: tuple[str, ...] = field(repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def is_local(self) -> bool:
        """Requests to this machine bypass any proxy that the environment names."""
        name = urlsplit(self.url).hostname or ""
        try:
            address = ipaddress.ip_address(name)
        except ValueError:
            return name == "localhost"
        return address.is_loopback or address.is_unspecified

    @property
    def is_self_hosted(self) -> bool:
        """On this machine, or reached without TLS, as no vendor's service is."""
        return self.is_local or urlsplit(self.url).scheme == "http"

    def mask(self, text: str) -> str:
        return mask(text, self.secrets)

    def quote(self, reply: str) -> str:
        """What the service said, fit for a message: one short line with no key and no markup."""
        said = self.mask(printable(reply[:4000]))
        return one_line(re.sub(r"<[^<>]*>", " ", said))[:300].rstrip(".")

    def cure(
        self,
        status: int,
        wait: float | None,
        model_setting: str | None = None,
        retryable: bool | None = None,
    ) -> str:
        """What the user can do about an HTTP error, for every service."""
        key = self.key_setting
        or_change = f", or change {model_setting}" if model_setting else ""
        if status == 401:
            return f"Set {key} to a valid key."
        if status == 402:
            return f"Add credit to the account behind {key}, or raise its limit."
        if status == 403:
            return f"Check what {key} allows{or_change}."
        if not (is_transient(status) if retryable is None else retryable):
            return f"Check {model_setting or 'the request'} and {self.url_setting}."
        when = f"in {wait:.0f} s" if wait else "later"
        if status == 429 and not self.key:
            return f"Try again {when}, or set {key} for a higher limit."
        return f"Try again {when}{or_change}."

    def unusable(self, name: str, reason: str) -> str:
        """The message for a broken connection, a timeout or a reply that cannot be read."""
        return (
            f"{name} at {self.host} gave no usable reply: {self.quote(reason)}."
            f" Check that it can be reached and that {self.url_setting} is right."
        )


@dataclass(frozen=True)
class Model:
    """A model, the setting that named it, and where it runs."""

    name: str
    setting: str
    endpoint: Endpoint

    def failure(self, status: int, body: object, headers: Mapping[str, str]) -> ServiceError:
        """The error for a failed reply. Inside a 200, the error's own code is the status."""
        error = dig(body, "error") or dig(body, 0, "error") or body  # Gemini's is in an array
        status, detail = real_status(status, error), str(error).lower()
        said = self.endpoint.quote(_reason(error))
        message = f"{self.name} at {self.endpoint.host} answered {status}: {said}."
        if is_overflow(status, detail):
            cure = f"Give the model a larger context, or set {self.setting} to one that has it."
            return ContextOverflow(f"{message} {cure}", status, retryable=False, detail=detail)
        wait = retry_after(headers) or amount(error, "availability", "retry_after") or None
        retryable = dig(error, "availability", "retryable")
        retryable = retryable if isinstance(retryable, bool) else None
        if status in (400, 404, 422) and "tool" in said.lower() and not retryable:
            cure = f"Set {self.setting} to a model that supports tools."
        else:
            cure = self.endpoint.cure(status, wait, self.setting, retryable)
        return ServiceError(f"{message} {cure}", status, wait, retryable=retryable, detail=detail)

    def bad_reply(self, fault: str) -> str:
        """The message for a reply that came whole, but is not what was asked for."""
        return f"{self.name} {fault}. Try again, or change {self.setting}."

    def no_reply(self, reason: str) -> ServiceError:
        """The error for a broken connection, a timeout or a reply that cannot be read."""
        return ServiceError(self.endpoint.unusable(self.name, reason))


def _reason(error: object) -> str:
    """Behind its own "Provider returned error", OpenRouter passes on what the provider said."""
    reason = str(dig(error, "message") or error or "no reason given")
    if not (raw := dig(error, "metadata", "raw")):
        return reason
    upstream = (parse_json(raw) or raw) if isinstance(raw, str) else raw
    inner = dig(upstream, "error") or dig(upstream, 0, "error") or upstream
    return f"{reason}: {dig(inner, 'message') or inner}"


def same_origin(url: str, other: str) -> bool:
    def origin(url: str) -> tuple[str, str | None, int]:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)

    return origin(url) == origin(other)


def endpoint_at(settings: Settings, url: str, key: str | None, prefix: str) -> Endpoint:
    """The endpoint that `{prefix}_URL` and `{prefix}_KEY` describe.

    Without a key of its own it gets a vendor's, but only on that vendor's origin.
    """
    key_setting = f"{prefix}_KEY"
    vendors = (
        (OPENROUTER, "OPENROUTER_API_KEY", settings.openrouter_key),
        (OPENAI, "OPENAI_API_KEY", settings.openai_key),
        (COHERE, "COHERE_API_KEY", settings.cohere_key),
    )
    for vendor_url, vendor_setting, vendor_key in vendors:
        if key is None and same_origin(url, vendor_url):
            if vendor_key is None:
                raise Refusal(
                    f"{urlsplit(url).hostname} needs a key. Set {vendor_setting},"
                    f" or set {prefix}_URL to another server."
                )
            key, key_setting = vendor_key, vendor_setting
    return Endpoint(url, f"{prefix}_URL", key or NO_KEY, key_setting, keys_in(settings))


def model_url(settings: Settings) -> str:
    return (settings.model_url or OPENROUTER).removesuffix("/chat/completions")


def model_endpoint(settings: Settings) -> Endpoint:
    return endpoint_at(settings, model_url(settings), settings.model_key, "PI_LSP_MODEL")


@asynccontextmanager
async def connect(endpoint: Endpoint) -> AsyncIterator[providers.ApiClient]:
    """Loads the openai SDK on a thread. Leaving the block, by a cancel too, hangs up."""
    client = await asyncio.to_thread(lambda: providers.ApiClient(endpoint))
    try:
        yield client
    finally:
        await client.close()
