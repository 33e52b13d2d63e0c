"""A request to a reranker, through the cohere SDK."""

import asyncio
from collections.abc import Sequence
from typing import Any

import httpx
from cohere import AsyncClient, AsyncClientV2
from cohere.core.api_error import ApiError

from pi_lsp.providers.endpoints import Model


class RerankClient:
    """A connection for one request. Making one reads certificates, so do it on a thread."""

    def __init__(self, model: Model) -> None:
        self._model = model
        endpoint = model.endpoint
        base, _, version = endpoint.url.rpartition("/")
        try:
            self._http = httpx.AsyncClient(timeout=None, trust_env=not endpoint.is_local)
        except (ImportError, OSError, ValueError) as error:
            raise model.no_reply(str(error)) from error
        # Only the SDK's first client version asks for `/v1/rerank`, which OpenRouter serves.
        kind = AsyncClientV2 if version == "v2" else AsyncClient
        self._sdk: Any = kind(endpoint.key, base_url=base, max_retries=0, httpx_client=self._http)

    async def rerank_once(self, query: str, documents: Sequence[str], seconds: float) -> Any:
        """The reply's JSON, which may still hold an error. The connection is then closed."""
        model = self._model
        query, *documents = await asyncio.to_thread(
            lambda: [model.endpoint.mask(text) for text in (query, *documents)]
        )
        try:
            async with self._http, asyncio.timeout(seconds):
                reply = await self._sdk.rerank(
                    model=model.name, query=query, documents=documents, top_n=len(documents)
                )
            return reply.model_dump(warnings=False)
        except ApiError as error:
            if error.status_code in (None, 200):
                raise model.no_reply("it is not JSON") from error
            raise model.failure(error.status_code, error.body, {}) from error
        except TimeoutError as error:
            raise model.no_reply(f"it timed out after {seconds:g} s") from error
        except Exception as error:  # the SDK fails in many ways on a reply of another shape
            reason = str(error) if isinstance(error, httpx.HTTPError) else "it cannot be read"
            raise model.no_reply(reason) from error
