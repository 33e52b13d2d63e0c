"""Vectors from a server, and the local model's tokenizer."""

import json

import pytest

from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers import embedder_for
from pi_lsp.providers.onnx_model import load_tokenizer
from pi_lsp.usage import Meter
from tests.support.services import Response, embeds, fails


@pytest.fixture
def embedder(services):
    return embedder_for(Settings(embed_model="test/embed", embed_url=f"{services.url}/v1"))


async def test_embeddings_come_in_batches_and_in_order(embedder, services):
    services.embeddings(embeds(lambda text: [float(text), 1.0]))
    vectors = await embedder.embed([str(n) for n in range(70)], Meter())
    assert vectors == [[n, 1] for n in range(70)]
    assert [len(request.json["input"]) for request in services.requests] == [64, 6]


@pytest.mark.parametrize(
    "refusal",
    [
        Response({"message": "batch size 64 > maximum allowed batch size 32", "code": 413}, 413),
        Response({"message": "batch size 64 > maximum allowed batch size 32", "code": 422}, 422),
        Response("Failed to buffer the request body: length limit exceeded", 413),
    ],
)
async def test_text_embeddings_inference_gets_the_batches_that_it_takes(
    embedder, services, refusal
):
    step = embeds(lambda text: [float(text), 1.0])
    services.embeddings(lambda request: refusal if request.json["input"][32:] else step(request))
    for _ in range(2):
        vectors = await embedder.embed([str(n) for n in range(70)], Meter())
        assert vectors == [[n, 1] for n in range(70)]
    assert [len(it.json["input"]) for it in services.requests] == [64, *[32, 32, 6] * 2]


@pytest.mark.parametrize(
    "reply",
    [
        fails(401, inside_200=True),
        Response({"data": [{"embedding": "AAAA"}]}),
        Response(": a stream that holds only this comment\n"),
        fails(501),
    ],
)
async def test_a_reply_without_vectors_is_refused(embedder, services, monkeypatch, reply):
    monkeypatch.setattr("pi_lsp.providers.failures.FIRST_WAIT_SECONDS", 0.01)
    services.embeddings(reply)
    with pytest.raises(Refusal, match="PI_LSP_EMBED_"):
        await embedder.embed(["text"], Meter())


def test_the_local_tokenizer_cuts_and_does_not_pad_in_any_release():
    vocabulary = {"[UNK]": 0, "[PAD]": 1, "a": 2}
    padding = {"strategy": {"Fixed": 128}, "direction": "Right", "pad_to_multiple_of": None}
    saved = {
        "version": "1.0",
        "added_tokens": [],
        "padding": padding | {"pad_id": 1, "pad_type_id": 0, "pad_token": "[PAD]"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    tokenizer = load_tokenizer(json.dumps(saved).encode(), 256)
    assert [len(tokenizer.encode("a " * words).ids) for words in (3, 999)] == [3, 256]
