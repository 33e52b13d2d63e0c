"""Which key goes to which server."""

import pytest

from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers import chat_for, embedder_for, reranker_for

KEYS = {"openrouter_key": "router", "openai_key": "openai", "cohere_key": "cohere"}


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (None, "router"),
        ("https://OpenRouter.ai:443/api/v1", "router"),
        ("https://api.openai.com/v1", "openai"),
        ("http://api.openai.com/v1", "none"),
        ("https://api.openai.com:8443/v1", "none"),
        ("https://api.openai.com.example.invalid/v1", "none"),
        ("https://openrouter.ai@example.invalid/openrouter.ai", "none"),
    ],
)
def test_a_key_belongs_to_one_origin(url, key):
    settings = Settings(cheap_model="m", embed_model="e", model_url=url, **KEYS)
    assert chat_for(settings).model.endpoint.key == key
    assert embedder_for(settings).model.endpoint.key == key


LOCAL = {"cheap_model": "m", "model_url": "http://localhost:1/v1", "model_key": "local"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, None),
        (LOCAL, None),
        ({"cheap_model": "m", "rerank_model": "OFF"}, None),
        ({"cheap_model": "m"}, ("cohere/rerank-4-fast", "openrouter.ai", "router")),
        ({**LOCAL, "rerank_model": "cohere/x"}, ("cohere/x", "openrouter.ai", "router")),
        ({**LOCAL, "rerank_model": "rerank-v3.5"}, ("rerank-v3.5", "api.cohere.com", "cohere")),
    ],
)
def test_the_reranker_is_on_by_default_only_on_openrouter(settings, expected):
    reranker = reranker_for(Settings(**settings, **KEYS))
    model = reranker and reranker.model
    assert (model and (model.name, model.endpoint.host, model.endpoint.key)) == expected


def test_a_local_rerankers_name_is_not_sent_to_a_hosted_one():
    with pytest.raises(Refusal, match="PI_LSP_RERANK_URL"):
        reranker_for(Settings(**LOCAL, **KEYS, rerank_model="BAAI/bge-reranker"))


def test_a_missing_key_is_named_before_any_request():
    with pytest.raises(Refusal, match="OPENROUTER_API_KEY"):
        chat_for(Settings(cheap_model="m", openai_key="openai"))
