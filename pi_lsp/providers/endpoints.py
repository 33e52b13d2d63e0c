"""Where a request goes, which key goes with it, and which setting to fix when it fails."""

import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers.masking import keys_in, mask

OPENROUTER = "https://openrouter.ai/api/v1"
OPENAI = "https://api.openai.com/v1"
COHERE = "https://api.cohere.com/v2"

NO_KEY = "none"
"""Given no key, the SDKs would send their vendor's from the environment to any URL."""


@dataclass(frozen=True)
class Endpoint:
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

    def mask(self, text: str) -> str:
        return mask(text, self.secrets)

    def quote(self, reply: str) -> str:
        """What the service said, fit for a message: one short line with no key and no markup."""
        said = self.mask(printable(reply[:4000]))
        return " ".join(re.sub(r"<[^<>]*>", " ", said).split())[:300].rstrip(".")


def printable(reply: str) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\0-\x08\x0e-\x1f\x7f-\x9f]", "", reply)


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
