"""A connection to an OpenAI-compatible server, through the openai SDK."""

import asyncio
import re
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from functools import cache
from typing import Any

import httpx2
import openai

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.providers.endpoints import OPENAI, Endpoint, Model, same_origin
from pi_lsp.providers.failures import ServiceError
from pi_lsp.providers.replies import END_OF_STREAM, parse_json

CONNECT_SECONDS = 10.0
GET_SECONDS = 2.0
FIRST_BYTE_SECONDS = 180.0
"""A server of the user's own gets as long as its caller allows: it is slow, not lost."""
SILENCE_SECONDS = 120.0
"""The longest gap in a stream that has begun."""

_ERROR_BYTES = 65_536
_STREAM_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry)?:")
_LONGEST_FIELD = len("retry:")
_TRANSPORT_ERRORS = (openai.APIError, httpx2.HTTPError)
_RAW = openai.AsyncAPIResponse[bytes]
_UNREAD: openai.RequestOptions = {"headers": {"X-Stainless-Raw-Response": "stream"}}
"""What the SDK's `with_streaming_response` sets: the body is left for the caller to read."""
_HEADERS = {
    "accept",
    "accept-encoding",
    "authorization",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
    "x-stainless-raw-response",
}


class ApiClient:
    """A connection to one server. Making one reads certificates, so `connect` does it.

    The SDK's typed methods would walk a whole conversation on the event loop, and its readers
    take a reply of any size. So requests go through its plain `post`, and replies are read here.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._sdk = _sdk_client(endpoint)

    async def close(self) -> None:
        await self._sdk.close()

    async def post(
        self, model: Model, path: str, body: Mapping[str, object]
    ) -> tuple[Any, Mapping[str, str]]:
        """The JSON and headers of a 2xx reply, which may still hold an error."""
        async with self.stream(model, path, body) as (values, headers):
            return await anext(values, None), headers

    @asynccontextmanager
    async def stream(
        self, model: Model, path: str, body: Mapping[str, object]
    ) -> AsyncIterator[tuple[AsyncIterator[Any], Mapping[str, str]]]:
        """A 2xx reply's events as they come, or else its one JSON value, and its headers.

        Leaving the block hangs up.
        """
        timeout = None if self._endpoint.is_self_hosted else FIRST_BYTE_SECONDS
        try:
            async with asyncio.timeout(timeout):
                request = {"model": model.name, **body}
                reply = await self._sdk.post(path, body=request, cast_to=_RAW, options=_UNREAD)
            async with aclosing(reply.http_response), aclosing(_values(reply, timeout)) as values:
                yield values, reply.headers
        except _Refused as refused:
            raise model.failure(refused.status, refused.body, refused.headers) from None
        except TimeoutError as error:
            raise model.no_reply("it fell silent") from error
        except _TooLong as error:
            message = f"{model.name} sent over {limits.REPLY_BYTES:,} bytes at once, the limit."
            raise ServiceError(f"{message} Check {model.setting}.", 200) from error
        except _TRANSPORT_ERRORS as error:
            reason = str(error.__cause__ or "") or str(error) or "the connection broke"
            raise model.no_reply(reason) from error
        except _NotJson as error:
            raise model.no_reply("it is not JSON") from error

    async def get(self, url: str) -> Any:
        """The JSON at a URL of this server; None if it is not to be had quickly."""
        with suppress(_Refused, _NotJson, _TooLong, TimeoutError, *_TRANSPORT_ERRORS):
            async with asyncio.timeout(GET_SECONDS):
                reply = await self._sdk.get(url, cast_to=_RAW, options=_UNREAD)
                async with aclosing(reply.http_response), aclosing(_values(reply, None)) as values:
                    return await anext(values, None)
        return None


class _TooLong(Exception):
    """A reply, or one of its events, is past the limit."""


class _NotJson(Exception):
    """A reply, or one of its events, cannot be read."""


class _Refused(openai.OpenAIError):
    """A reply that is not 2xx."""

    def __init__(self, status: int, body: object, headers: Mapping[str, str]) -> None:
        self.status, self.body, self.headers = status, body, headers


async def _values(
    reply: openai.AsyncAPIResponse[bytes], timeout: float | None
) -> AsyncGenerator[Any, None]:
    """Servers label streams carelessly, so the first bytes decide whether this is one."""
    pending = bytearray()
    is_stream = None
    async with aclosing(reply.http_response.aiter_bytes()) as chunks:
        while True:
            async with asyncio.timeout(timeout):
                chunk = await anext(chunks, b"")
            pending += chunk
            if len(pending) > limits.REPLY_BYTES:
                raise _TooLong
            if is_stream is None and (len(pending.lstrip()) >= _LONGEST_FIELD or not chunk):
                is_stream = bool(_STREAM_START.match(pending))
            if is_stream and (b"\n" in chunk or not chunk):
                *lines, pending = pending.split(b"\n") if chunk else (pending, bytearray())
                for line in lines:
                    if line.startswith(b"data:") and (data := line[5:].strip()):
                        timeout = SILENCE_SECONDS
                        yield END_OF_STREAM if data == b"[DONE]" else _parsed(data)
            if not chunk:
                break
    if not is_stream:
        yield await asyncio.to_thread(_parsed, pending)


def _parsed(data: bytearray) -> Any:
    if (value := parse_json(data.decode("utf-8-sig", "replace"))) is None:
        raise _NotJson
    return value


async def _raise_for_status(response: httpx2.Response) -> None:
    """The SDK would read an error of any size."""
    if not response.is_success:
        body = b""
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > _ERROR_BYTES:
                break
        text = body.decode(errors="replace").strip()
        raise _Refused(response.status_code, parse_json(text) or text, response.headers)


def _sdk_client(endpoint: Endpoint) -> openai.AsyncOpenAI:
    hooks = [] if same_origin(endpoint.url, OPENAI) else [_drop_inherited_headers]
    try:
        return openai.AsyncOpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key,
            default_headers={"Authorization": f"Bearer {endpoint.key}"},
            max_retries=0,
            timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                verify=_certificates(trust_env=not endpoint.is_local),
                trust_env=not endpoint.is_local,
                event_hooks={"request": hooks, "response": [_raise_for_status]},
            ),
        )
    except (ImportError, OSError, ValueError) as error:
        raise Refusal(
            f"Cannot connect to {endpoint.host}: {endpoint.quote(str(error))}."
            f" Check {endpoint.url_setting}, and any proxy or certificate variables."
        ) from error


@cache
def _certificates(*, trust_env: bool) -> ssl.SSLContext:
    """Reading them takes longer than a local model needs for its first words."""
    return httpx2.create_ssl_context(trust_env=trust_env)


async def _drop_inherited_headers(request: Any) -> None:
    """The SDK adds OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and more, whatever the server."""
    for name in set(request.headers) - _HEADERS:
        del request.headers[name]
