"""A connection to an OpenAI-compatible server, through the openai SDK."""

import json
from collections.abc import Mapping
from typing import Any

import openai

from pi_lsp.errors import Refusal
from pi_lsp.providers.endpoints import OPENAI, Endpoint, Model, same_origin

CONNECT_SECONDS = 10.0
HOSTED_REPLY_SECONDS = 180.0
"""A local server gets as long as its caller allows: it is slow, not lost."""

_HEADERS = {
    "accept",
    "accept-encoding",
    "authorization",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}


class ApiClient:
    """A connection to one server. Making one reads certificates, so `connect` does it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._sdk = _sdk_client(endpoint)

    async def close(self) -> None:
        await self._sdk.close()

    async def post(
        self, model: Model, path: str, body: Mapping[str, object]
    ) -> tuple[Any, Mapping[str, str]]:
        """The JSON and headers of a 2xx reply, which may still hold an error.

        The SDK's typed methods would walk the whole request on the event loop, checking nothing.
        """
        try:
            reply = await self._sdk.post(
                path, body={"model": model.name, **body}, cast_to=openai.AsyncAPIResponse[bytes]
            )
            return json.loads(await reply.read()), reply.headers
        except openai.APIStatusError as error:
            raise model.failure(error.status_code, error.body, error.response.headers) from error
        except openai.APIError as error:
            raise model.no_reply(str(error.__cause__ or "") or str(error)) from error
        except (ValueError, RecursionError) as error:
            raise model.no_reply("it is not JSON") from error


def _sdk_client(endpoint: Endpoint) -> openai.AsyncOpenAI:
    hooks = [] if same_origin(endpoint.url, OPENAI) else [_drop_inherited_headers]
    try:
        return openai.AsyncOpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key,
            default_headers={"Authorization": f"Bearer {endpoint.key}"},
            max_retries=0,
            timeout=openai.Timeout(
                None if endpoint.is_local else HOSTED_REPLY_SECONDS, connect=CONNECT_SECONDS
            ),
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                trust_env=not endpoint.is_local,
                event_hooks={"request": hooks},
            ),
        )
    except (ImportError, OSError, ValueError) as error:
        raise Refusal(
            f"Cannot connect to {endpoint.host}: {endpoint.quote(str(error))}."
            f" Check {endpoint.url_setting}, and any proxy or certificate variables."
        ) from error


async def _drop_inherited_headers(request: Any) -> None:
    """The SDK adds OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and more, whatever the server."""
    for name in set(request.headers) - _HEADERS:
        del request.headers[name]
