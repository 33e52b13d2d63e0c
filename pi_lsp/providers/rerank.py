"""Relevance scores from a reranker: OpenRouter, Cohere or a local one."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass

from pi_lsp import providers
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers.endpoints import (
    COHERE,
    OPENROUTER,
    Model,
    endpoint_at,
    model_url,
    same_origin,
)
from pi_lsp.providers.replies import amount, dig
from pi_lsp.usage import Meter, Usage

DEFAULT_MODEL = "cohere/rerank-4-fast"
COHERE_MODEL = "rerank-v4.0-fast"
TIMEOUT_SECONDS = 4.0

_SETTING = "PI_LSP_RERANK_MODEL"


@dataclass(frozen=True)
class Reranker:
    model: Model

    async def scores(self, query: str, documents: Sequence[str], meter: Meter) -> list[float]:
        """A score from 0 to 1 for each document, in the order given, or a Refusal. No retries."""
        client = await asyncio.to_thread(lambda: providers.RerankClient(self.model))
        body = await client.rerank_once(query, documents, TIMEOUT_SECONDS)
        if dig(body, "error"):
            raise self.model.failure(200, body, {})
        meter.add(Usage(cost=amount(body, "usage", "cost")))
        try:
            scores = {row["index"]: float(row["relevance_score"]) for row in body["results"]}
            if not scores or not scores.keys() <= set(range(len(documents))):
                raise ValueError
            if not math.isfinite(sum(scores.values())):
                raise ValueError
        except (LookupError, TypeError, ValueError) as error:
            raise self.model.no_reply("it does not hold the documents' scores") from error
        if not all(0 <= score <= 1 for score in scores.values()):  # llama.cpp answers in logits
            scores = {n: (1 + math.tanh(score / 2)) / 2 for n, score in scores.items()}
        return [scores.get(n, 0.0) for n in range(len(documents))]


def reranker_for(settings: Settings) -> Reranker | None:
    """None when reranking is off. Raises a Refusal when it is asked for but cannot run."""
    url, key = settings.rerank_url, settings.rerank_key
    on_openrouter = same_origin(model_url(settings), OPENROUTER)
    name = settings.rerank_model or _default_model(settings, on_openrouter)
    if name is None or name.lower() == "off":
        return None

    is_cohere_model = name.startswith("rerank-")
    if url is None and not is_cohere_model:
        if not (on_openrouter or name.startswith("cohere/")):
            raise Refusal(f"{name} has no server. Set PI_LSP_RERANK_URL.")
        if on_openrouter and key is None:
            key = settings.model_key
    url = (url or (COHERE if is_cohere_model else OPENROUTER)).removesuffix("/rerank")
    if not url.endswith(("/v1", "/v2")):
        url += "/v2" if is_cohere_model else "/v1"
    return Reranker(Model(name, _SETTING, endpoint_at(settings, url, key, "PI_LSP_RERANK")))


def _default_model(settings: Settings, on_openrouter: bool) -> str | None:
    """A URL or a key alone sends nothing: the user must have named some model."""
    url, key = settings.rerank_url, settings.rerank_key
    if settings.cheap_model and url:
        is_cohere_api = same_origin(url, COHERE) or url.removesuffix("/rerank").endswith("/v2")
        return COHERE_MODEL if is_cohere_api else DEFAULT_MODEL
    if settings.cheap_model and on_openrouter:
        # Without any key, it is the chat model that reports it.
        return DEFAULT_MODEL if key or settings.model_key or settings.openrouter_key else None
    if url or key:
        raise Refusal(
            f"PI_LSP_RERANK_{'URL' if url else 'KEY'} is set, but no reranker is named."
            f" Set {_SETTING} to a model, or to `off`."
        )
    return None
