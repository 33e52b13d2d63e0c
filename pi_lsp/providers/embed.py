"""Vectors from an OpenAI-compatible `/embeddings` endpoint."""

from __future__ import annotations

import asyncio
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pi_lsp import providers
from pi_lsp.config import Settings
from pi_lsp.providers.endpoints import Model, connect, endpoint_at, model_endpoint, model_url
from pi_lsp.providers.failures import ServiceError, retrying
from pi_lsp.providers.replies import amount, dig
from pi_lsp.usage import Meter, Usage

BATCH = 64
BATCH_SECONDS = 60.0
_RETRIES = 1
_BATCH_LIMIT = re.compile(r"maximum allowed batch size (\d{1,9})")

_batch_sizes: dict[str, int] = {}
"""By URL, for the servers that refused `BATCH`. Text Embeddings Inference takes 32 by default."""


@dataclass(frozen=True)
class Embedder:
    model: Model

    @property
    def identity(self) -> str:
        """Vectors are comparable only under the same identity."""
        return f"{self.model.name}@{self.model.endpoint.host}"

    async def embed(self, texts: Sequence[str], meter: Meter) -> list[list[float]]:
        """One vector for each text, in order, or a Refusal."""
        vectors: list[list[float]] = []
        url = self.model.endpoint.url
        async with connect(self.model.endpoint) as client:
            while batch := texts[len(vectors) : len(vectors) + _batch_sizes.get(url, BATCH)]:
                try:
                    attempt = partial(self._batch, client, batch, meter)
                    vectors += await retrying(attempt, _RETRIES, patience=10)
                except ServiceError as error:
                    if not (smaller := _smaller_batch(error, len(batch))):
                        raise
                    _batch_sizes[url] = smaller
        if len({len(vector) for vector in vectors}) > 1:
            raise self.model.no_reply("its vectors differ in length")
        return vectors

    async def _batch(
        self, client: providers.ApiClient, texts: Sequence[str], meter: Meter
    ) -> list[list[float]]:
        masked = await asyncio.to_thread(lambda: [self.model.endpoint.mask(it) for it in texts])
        request = {"input": masked, "encoding_format": "float"}
        try:
            async with asyncio.timeout(BATCH_SECONDS):
                body, headers = await client.post(self.model, "/embeddings", request)
        except TimeoutError as error:
            raise self.model.no_reply(f"none came in {BATCH_SECONDS:g} s") from error
        tokens, cost = amount(body, "usage", "prompt_tokens"), amount(body, "usage", "cost")
        meter.add(Usage(input_tokens=int(tokens), cost=cost))
        if dig(body, "error"):
            raise self.model.failure(200, body, headers)
        try:
            by_index = {row.get("index", n): row["embedding"] for n, row in enumerate(body["data"])}
            vectors = [by_index[n] for n in range(len(texts))]
            if not all(vector and math.isfinite(sum(vector)) for vector in vectors):
                raise ValueError
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise self.model.no_reply("it does not hold a vector for each text") from error
        return vectors


def _smaller_batch(error: ServiceError, size: int) -> int:
    """The size to try after a batch was refused; 0 if its size was not the cause."""
    if stated := _BATCH_LIMIT.search(error.detail):
        return min(int(stated[1]), size - 1)
    return size // 2 if error.status == 413 and "tokens" not in error.detail else 0


def embedder_for(settings: Settings) -> Embedder | None:
    """None unless a served model is named. Raises a Refusal when its key is missing."""
    if settings.embed_model is None or settings.embed_model.lower() == "local":
        return None
    return _served(settings, settings.embed_model, "PI_LSP_EMBED_MODEL")


def local_code_embedder(settings: Settings) -> providers.LocalEmbedder | None:
    """None unless the code's embedder is `local` or a folder, whether or not that exists."""
    name = settings.code_embed_model or ""
    if os.path.isabs(name):
        return providers.LocalEmbedder(Path(name))
    return providers.LocalEmbedder() if name.lower() == "local" else None


def served_code_embedder(settings: Settings) -> Embedder:
    """For a code embedder that is named and not local. Raises a Refusal when its key is missing."""
    assert settings.code_embed_model and not local_code_embedder(settings)
    return _served(settings, settings.code_embed_model, "PI_LSP_CODE_EMBED_MODEL")


def _served(settings: Settings, name: str, setting: str) -> Embedder:
    if settings.embed_url is None and settings.embed_key is None:
        endpoint = model_endpoint(settings)
    else:
        url = (settings.embed_url or model_url(settings)).removesuffix("/embeddings")
        endpoint = endpoint_at(settings, url, settings.embed_key, "PI_LSP_EMBED")
    return Embedder(Model(name, setting, endpoint))
