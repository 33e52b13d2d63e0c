"""all-MiniLM-L6-v2 on ONNX Runtime. Only `download` uses the network."""

import asyncio
import importlib.util
import json
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from pi_lsp.config import cache_dir
from pi_lsp.errors import Refusal
from pi_lsp.usage import Meter

REPOSITORY = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model.onnx"
_TOKENS = 256  # the longest input that the model was made for
_AGAIN = "Run pi.wiki.download (`pi-lsp wiki download`)."

_lock = threading.Lock()
_loaded: dict[Path, tuple[Any, Any]] = {}


def model_folder() -> Path:
    return cache_dir() / "models" / "all-MiniLM-L6-v2"


def download() -> Path:
    """Fetch the model from Hugging Face, unless a copy that loads is here."""
    _check_extra()
    from huggingface_hub import hf_hub_download

    try:
        _load()
    except Refusal:
        try:
            for name in (_TOKENIZER, _WEIGHTS):
                hf_hub_download(REPOSITORY, name, local_dir=model_folder(), force_download=True)
        except Exception as error:  # the client raises its own, its transport's and the disk's
            raise Refusal(f"{REPOSITORY} could not be downloaded: {error}") from error
        _load()
    return model_folder()


class LocalEmbedder:
    identity = f"{REPOSITORY}@local"

    async def embed(self, texts: Sequence[str], meter: Meter) -> list[list[float]]:
        """As a served embedder does it, but it costs nothing."""
        return await asyncio.to_thread(_embed, texts)


def _embed(texts: Sequence[str]) -> list[list[float]]:
    """For each text, the mean of its tokens' vectors."""
    tokenizer, session = _load()
    rows = []
    for text in texts:  # one at a time: on a CPU, padding a batch costs more than it saves
        ids = np.array([tokenizer.encode(text.encode(errors="replace").decode()).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        rows.append(session.run(None, inputs)[0][0].mean(axis=0).tolist())
    return rows


def _check_extra() -> None:
    if not all(map(importlib.util.find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise Refusal("The local embedder is not installed. Install pi-lsp's `embeddings` extra.")


def _load() -> tuple[Any, Any]:
    folder = model_folder()
    with _lock:
        if folder not in _loaded:
            _check_extra()
            if not all((folder / name).is_file() for name in (_TOKENIZER, _WEIGHTS)):
                raise Refusal(f"The local embedding model is not downloaded. {_AGAIN}")
            _loaded[folder] = _open(folder)
        return _loaded[folder]


def _open(folder: Path) -> tuple[Any, Any]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Threads that spin while they wait take the cores from the editor, and from each other.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        tokenizer = load_tokenizer((folder / _TOKENIZER).read_bytes())
        session = onnxruntime.InferenceSession(
            folder / _WEIGHTS, options, providers=["CPUExecutionProvider"]
        )
    except Exception as error:  # neither library has a narrower base class
        raise Refusal(f"The model in {folder} is damaged. {_AGAIN}") from error
    return tokenizer, session


def load_tokenizer(definition: bytes) -> Any:
    """A tokenizer that pads nothing, and cuts input at the model's length.

    The methods for that differ between tokenizers 0.x and 1.x, so the JSON is changed instead.
    """
    cut = {"max_length": _TOKENS, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    changed = json.loads(definition) | {"padding": None, "truncation": cut}
    tokenizer = Tokenizer.from_str(json.dumps(changed))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # 1.x must compile
