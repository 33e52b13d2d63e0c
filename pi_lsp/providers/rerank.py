"""Relevance scores from a reranker, through the cohere SDK: OpenRouter, Cohere or a local one."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers.endpoints import (
    COHERE,
    OPENROUTER,
    endpoint_at,
    model_url,
    same_origin,
)
from pi_lsp.providers.replies import Model, amount, dig
from pi_lsp.usage import Meter, Usage

if TYPE_CHECKING:
    import httpx

DEFAULT_MODEL = "cohere/rerank-4-fast"
COHERES_MODEL = "rerank-v4.0-fast"
TIMEOUT_SECONDS = 4.0

_SETTING = "PI_LSP_RERANK_MODEL"


@dataclass(frozen=True)
class Reranker:
    model: Model

    async def scores(self, query: str, documents: Sequence[str], meter: Meter) -> list[float]:
        """A score from 0 to 1 for each document, in the order given, or a Refusal. No retries."""
        http, client = await asyncio.to_thread(self._clients)
        mask = self.model.endpoint.mask
        masked = await asyncio.to_thread(lambda: [mask(text) for text in (query, *documents)])
        async with http:
            body = await self._request(client, masked[0], masked[1:])
        if dig(body, "error"):
            raise self.model.failure(200, body, {})
        meter.add(Usage(cost=amount(body, "usage", "cost")))
        try:
            found = {row["index"]: float(row["relevance_score"]) for row in body["results"]}
            if not found or not found.keys() <= set(range(len(documents))):
                raise ValueError
            if not math.isfinite(sum(found.values())):
                raise ValueError
        except (LookupError, TypeError, ValueError) as error:
            raise self.model.no_reply("it does not hold the documents' scores") from error
        if not all(0 <= score <= 1 for score in found.values()):  # llama.cpp answers in logits
            found = {n: (1 + math.tanh(score / 2)) / 2 for n, score in found.items()}
        return [found.get(n, 0.0) for n in range(len(documents))]

    async def _request(self, client: Any, query: str, documents: list[str]) -> Any:
        import httpx
        from cohere.core.api_error import ApiError

        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                reply = await client.rerank(
                    model=self.model.name, query=query, documents=documents, top_n=len(documents)
                )
            return reply.model_dump(warnings=False)
        except ApiError as error:
            if error.status_code in (None, 200):
                raise self.model.no_reply("it is not JSON") from error
            raise self.model.failure(error.status_code, error.body, {}) from error
        except TimeoutError as error:
            raise self.model.no_reply(f"it timed out after {TIMEOUT_SECONDS:g} s") from error
        except Exception as error:  # the SDK fails in many ways on a reply of another shape
            reason = str(error) if isinstance(error, httpx.HTTPError) else "it cannot be read"
            raise self.model.no_reply(reason) from error

    def _clients(self) -> tuple[httpx.AsyncClient, Any]:
        """Only the SDK's first client version asks for `/v1/rerank`, which OpenRouter serves."""
        import cohere
        import httpx

        endpoint = self.model.endpoint
        base, _, version = endpoint.url.rpartition("/")
        try:
            http = httpx.AsyncClient(timeout=None, trust_env=not endpoint.is_local)
        except (ImportError, OSError, ValueError) as error:
            raise self.model.no_reply(str(error)) from error
        kind = cohere.AsyncClientV2 if version == "v2" else cohere.AsyncClient
        return http, kind(endpoint.key, base_url=base, max_retries=0, httpx_client=http)


def reranker_for(settings: Settings) -> Reranker | None:
    """None when reranking is off. Raises a Refusal when it is asked for but cannot run."""
    url, key = settings.rerank_url, settings.rerank_key
    on_openrouter = same_origin(model_url(settings), OPENROUTER)
    name = settings.rerank_model or _default_model(settings, on_openrouter)
    if name is None or name.lower() == "off":
        return None

    coheres_own = name.startswith("rerank-")
    if url is None and not coheres_own:
        if not (on_openrouter or name.startswith("cohere/")):
            raise Refusal(f"{name} has no server. Set PI_LSP_RERANK_URL.")
        if on_openrouter and key is None:
            key = settings.model_key
    url = (url or (COHERE if coheres_own else OPENROUTER)).removesuffix("/rerank")
    if not url.endswith(("/v1", "/v2")):
        url += "/v2" if coheres_own else "/v1"
    return Reranker(Model(name, _SETTING, endpoint_at(settings, url, key, "PI_LSP_RERANK")))


def _default_model(settings: Settings, on_openrouter: bool) -> str | None:
    """A URL or a key alone sends nothing: the user must have named some model."""
    url, key = settings.rerank_url, settings.rerank_key
    if settings.cheap_model and url:
        coheres = same_origin(url, COHERE) or url.removesuffix("/rerank").endswith("/v2")
        return COHERES_MODEL if coheres else DEFAULT_MODEL
    if settings.cheap_model and on_openrouter:
        # Without any key, it is the chat model that reports it.
        return DEFAULT_MODEL if key or settings.model_key or settings.openrouter_key else None
    if url or key:
        raise Refusal(
            f"PI_LSP_RERANK_{'URL' if url else 'KEY'} is set, but no reranker is named."
            f" Set {_SETTING} to a model, or to `off`."
        )
    return None
