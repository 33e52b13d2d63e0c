"""How a server differs from the plainest form of the API, as its own refusals tell.

No model is known by its name. A refusal that names its cause adds a quirk, and the request is
sent again.
"""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from pi_lsp.providers.failures import ServiceError

_FEWEST_OUTPUT_TOKENS = 256
_MOST_OUTPUT_TOKENS = 16_384
_USUAL_OUTPUT_TOKENS = 4_096
_AFFORDABLE = re.compile(r"can only afford ([\d,]{1,12})")
_AFFORDABLE_SHARE = 0.8  # the balance falls with every turn


class Quirk(StrEnum):
    """One change to the requests for a model."""

    NO_REASONING_WITH_TOOLS = "no reasoning with tools"  # OpenAI, where it offers that
    RESPONSES_API = "the Responses API"  # OpenAI, where it does not
    NO_SCHEMA = "no JSON schema"  # DeepSeek, Anthropic; the prompt alone describes the JSON
    ALTERNATING_ROLES = "alternating roles"  # Mistral
    MAX_COMPLETION_TOKENS = "max_completion_tokens"
    NO_STREAM_OPTIONS = "no stream options"
    NO_STREAM = "no streaming"


# The field that the request must have had, and what its refusal says. The first that is new wins.
_REFUSALS = {
    Quirk.NO_REASONING_WITH_TOOLS: ("tools", r"reasoning_effort\W+(?:to|is|must be)\W+none"),
    Quirk.RESPONSES_API: ("messages", r"v1/responses|responses api|reasoning_effort"),
    Quirk.NO_SCHEMA: (
        "response_format",
        r"response.format|json.schema|structured.output|requested parameters",
    ),
    Quirk.ALTERNATING_ROLES: (
        "messages",
        r"role \W*user\W* after role|message_order|roles must alternate|expected last role",
    ),
    Quirk.MAX_COMPLETION_TOKENS: ("max_tokens", r"max_completion_tokens"),
    Quirk.NO_STREAM_OPTIONS: ("stream_options", r"stream_options|include_usage"),
    Quirk.NO_STREAM: ("stream", r"(?:to|with) stream\b|\Wstream['\"`]|streaming is (?:not|un)"),
}
_REFUSING = (400, 404, 422, 500)  # llama.cpp refuses with a 500


@dataclass
class Profile:
    """What is known of one model on one server."""

    quirks: set[Quirk] = field(default_factory=set)
    window: int | None = None
    """The tokens that a request and its reply may hold together."""
    window_is_stated: bool = False
    """Whether the server gave `window` when it was asked, during this command."""
    is_loading: bool = False
    """The server will state the window once it has loaded the model."""
    affordable_tokens: int | None = None
    """The longest reply that the user's balance pays for."""

    def adapt(self, error: ServiceError, request: dict[str, object]) -> bool:
        """Learn from the refusal of `request`. False when it teaches nothing new."""
        if error.status == 402 and "max_tokens" in error.detail:
            return self._afford(error.detail, request.get("max_tokens"))
        for quirk, (needs, says) in _REFUSALS.items():
            is_new = quirk not in self.quirks and needs in request
            if is_new and error.status in _REFUSING and re.search(says, error.detail):
                self.quirks.add(quirk)
                return True
        return False

    def _afford(self, refusal: str, asked: object) -> bool:
        """OpenRouter reserves the price of the longest reply that the request allows."""
        stated = _AFFORDABLE.search(refusal)
        tokens = _USUAL_OUTPUT_TOKENS
        if stated:
            most = int(stated[1].replace(",", "") or 0)
            tokens = min(int(most * _AFFORDABLE_SHARE), _MOST_OUTPUT_TOKENS)
        limits = [it for it in (asked, self.affordable_tokens) if isinstance(it, int)]
        if tokens < _FEWEST_OUTPUT_TOKENS or any(tokens >= limit for limit in limits):
            return False
        self.affordable_tokens = tokens
        return True
