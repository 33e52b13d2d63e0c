"""How a service fails, and trying again when that may help."""

import asyncio
import math
import random
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import TypeVar

from pi_lsp.errors import Refusal
from pi_lsp.providers.replies import dig

T = TypeVar("T")

FIRST_WAIT_SECONDS = 1.0
LONGEST_BACKOFF_SECONDS = 30.0
_JITTER = 0.25

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|context (?:length|size|window)|prompt is too long"
    r"|input token count.{0,40}exceeds|maximum prompt length|reduce the length of the messages"
)
_DROPPED = "no user query found"  # Ollama's 500, once it has dropped the question
_STATED_WINDOW = re.compile(
    r"(?:n_ctx\W+|(?:context|prompt) (?:length|size|window)(?: is| of)? \(?|tokens allowed \(?"
    r"|tokens > )(\d[\d,]{2,9})"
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


class ServiceError(Refusal):
    """A service's failure.

    `status` is None when no usable reply came. `wait` is the service's Retry-After, and
    `retryable` its own word on whether to try again. `detail` is all that it said, in lower case
    and not masked: it is for matching, never for showing.
    """

    def __init__(
        self,
        message: str,
        status: int | None = None,
        wait: float | None = None,
        *,
        retryable: bool | None = None,
        detail: str = "",
    ) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait
        self.retryable = retryable
        self.detail = detail

    @property
    def transient(self) -> bool:
        return is_transient(self.status) if self.retryable is None else self.retryable


class ContextOverflow(ServiceError):
    """The conversation is too long for the model."""

    @property
    def window(self) -> int | None:
        """The model's window, if the refusal gives it."""
        stated = _STATED_WINDOW.search(self.detail)
        return int(stated[1].replace(",", "")) if stated else None

    @property
    def dropped_messages(self) -> bool:
        """Whether the server cut the conversation by itself, and then found no question in it."""
        return _DROPPED in self.detail


def is_transient(status: int | None) -> bool:
    return status is None or status in (408, 409, 429) or (status >= 500 and status != 501)


def real_status(status: int, error: object) -> int:
    """The status that an error stands for, where the HTTP status hides it."""
    code = str(dig(error, "code"))
    if status != 200 and code != "insufficient_quota":  # OpenAI's 429 that never heals
        return status
    if len(code) == 3 and code.isdecimal():
        return int(code)
    return _STATUS_OF.get(code) or _STATUS_OF.get(str(dig(error, "type")), 502)


def is_overflow(status: int, detail: str) -> bool:
    is_refused = status in (400, 422) and _OVERFLOW.search(detail) is not None
    return is_refused or status == 413 or _DROPPED in detail


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a Retry-After header asks for, whether as a number or as a date."""
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None


async def retrying(
    attempt: Callable[[], Awaitable[T]],
    retries: int,
    *,
    patience: float = 60.0,
    on_wait: Callable[[ServiceError, float], None] | None = None,
) -> T:
    """Call `attempt` again after each transient ServiceError, with backoff, jitter and Retry-After.

    A wait that would end more than `patience` seconds from now is not begun.
    """
    give_up_at = time.monotonic() + patience
    backoff = FIRST_WAIT_SECONDS
    while True:
        try:
            return await attempt()
        except ServiceError as error:
            wait = max(error.wait or 0.0, backoff * random.uniform(1 - _JITTER, 1 + _JITTER))
            if not error.transient or not retries or time.monotonic() + wait > give_up_at:
                raise
            if on_wait:
                on_wait(error, wait)
        await asyncio.sleep(wait)
        backoff = min(2 * backoff, LONGEST_BACKOFF_SECONDS)
        retries -= 1
