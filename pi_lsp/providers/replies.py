"""Reading what a model service sent back, which nothing has validated."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pi_lsp.providers.endpoints import Endpoint
from pi_lsp.providers.failures import ContextOverflow, ServiceError, is_transient, retry_after
from pi_lsp.usage import Usage

_OVERFLOW = (
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context size",
    "context window",
    "prompt is too long",
)
# An error inside a 200 may carry a name in place of a status.
_STATUS_OF = {
    "invalid_api_key": 401,
    "authentication_error": 401,
    "insufficient_quota": 402,
    "model_not_found": 404,
    "invalid_request_error": 400,
    "context_length_exceeded": 400,
}


@dataclass(frozen=True)
class Model:
    """A model, the setting that named it, and where it runs."""

    name: str
    setting: str
    endpoint: Endpoint

    def failure(self, status: int, body: object, headers: Mapping[str, str]) -> ServiceError:
        """The error for a failed reply. Inside a 200, the error's own code is the status."""
        error = dig(body, "error") or body
        code = dig(error, "code")
        if status == 200 or code == "insufficient_quota":  # OpenAI's 429 that never heals
            named = _STATUS_OF.get(str(code)) or _STATUS_OF.get(str(dig(error, "type")), 502)
            status = int(code) if len(str(code)) == 3 and str(code).isdecimal() else named
        said = self.endpoint.quote(str(dig(error, "message") or error or "no reason given"))
        message = f"{self.name} at {self.endpoint.host} answered {status}: {said}."
        if status == 413 or (status == 400 and any(s in str(error).lower() for s in _OVERFLOW)):
            cure = f"Give the model a larger context, or set {self.setting} to one that has it."
            return ContextOverflow(f"{message} {cure}", status)
        return ServiceError(f"{message} {self._cure(status, said)}", status, retry_after(headers))

    def no_reply(self, reason: str) -> ServiceError:
        """The error for a broken connection, a timeout or a reply that cannot be read."""
        return ServiceError(
            f"{self.name} at {self.endpoint.host} gave no usable reply:"
            f" {self.endpoint.quote(reason)}."
            f" Check that the server is running and that {self.endpoint.url_setting} is right."
        )

    def _cure(self, status: int, said: str) -> str:
        key, url = self.endpoint.key_setting, self.endpoint.url_setting
        if status == 401:
            return f"Set {key} to a valid key."
        if status == 402:
            return f"Add credit to the account behind {key}."
        if status == 403:
            return f"Check what {key} allows, or change {self.setting}."
        if is_transient(status):
            return f"Try again later, or change {self.setting}."
        if "tool" in said.lower():
            return f"Set {self.setting} to a model that supports tools."
        return f"Check {self.setting} and {url}."


def dig(value: Any, *keys: str | int) -> Any:
    """`value[key][key]…`, or None where the reply has another shape."""
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def amount(value: Any, *keys: str) -> float:
    """A count or a price; 0 where there is none."""
    found = dig(value, *keys)
    return found if isinstance(found, int | float) and 0 < found < math.inf else 0


def chat_usage(body: object) -> Usage:
    usage = dig(body, "usage")
    sent, written = int(amount(usage, "prompt_tokens")), int(amount(usage, "completion_tokens"))
    cached = amount(usage, "prompt_tokens_details", "cached_tokens")
    cached = cached or amount(usage, "cached_tokens")
    return Usage(sent, written, int(cached), sent + written, float(amount(usage, "cost")))
