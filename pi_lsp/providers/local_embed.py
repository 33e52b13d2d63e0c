"""Embedding on this machine: where a model is, and fetching the default one.

Only `download` uses the network. ONNX Runtime is loaded only once there is a model to run.
"""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from pi_lsp import providers, system
from pi_lsp.errors import Refusal
from pi_lsp.text import shorten
from pi_lsp.usage import Meter

REPOSITORY = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER = "tokenizer.json"
_INT8 = "onnx/model_quantized.onnx"
_WEIGHTS = (_INT8, "model_quantized.onnx", "onnx/model.onnx", "model.onnx", "*.onnx", "onnx/*.onnx")
_MOST_TOKENS = 256  # the longest input that the default model was made for

_loading = threading.Lock()


def model_folder() -> Path:
    return system.cache_dir() / "models" / "all-MiniLM-L6-v2"


@dataclass(frozen=True)
class LocalEmbedder:
    """The ONNX model in `folder`, or else the downloaded one. Every fault of it is a Refusal."""

    folder: Path | None = None
    tokens: int = _MOST_TOKENS
    threads: int = min(system.processors(), 4)

    def identify(self) -> str:
        """Vectors are comparable only under the same identity."""
        return f"{self._weights()} {self.tokens}"

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row of length 1 for each text."""
        weights = self._weights()
        try:
            with _loading:
                model = _load(self.folder or model_folder(), weights)
            return model.vectors(texts, self.tokens, self.threads)
        except ImportError as error:
            raise Refusal(f"ONNX Runtime does not load: {error}. Reinstall pi-lsp.") from error
        except Exception as error:  # neither library has a narrower base class
            raise self._unusable(f"is damaged ({shorten(str(error), 150)})") from error

    async def embed(self, texts: Sequence[str], meter: Meter) -> list[list[float]]:
        """As a served embedder does it, but it costs nothing."""
        return [row.tolist() for row in await asyncio.to_thread(self.vectors, texts)]

    def _weights(self) -> _Weights:
        folder = self.folder or model_folder()
        with suppress(OSError):
            for file in (it for pattern in _WEIGHTS for it in sorted(folder.glob(pattern))):
                if (folder / _TOKENIZER).is_file():
                    status = file.stat()
                    return file, status.st_size, status.st_mtime_ns
        raise self._unusable("is missing" if self.folder else "is not downloaded")

    def _unusable(self, fault: str) -> Refusal:
        if self.folder:
            return Refusal(
                f"The embedding model in {self.folder} {fault}. Set PI_LSP_CODE_EMBED_MODEL to a"
                " folder that holds tokenizer.json and model.onnx, or to `local`."
            )
        return Refusal(f"The local embedding model {fault}. Run `pi-lsp setup embeddings`.")


_Weights = tuple[Path, int, int]
"""The file, with its size and time, so that a new download counts as another model."""


@lru_cache(2)
def _load(folder: Path, weights: _Weights) -> providers.OnnxModel:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    model = providers.OnnxModel(folder, weights[0], _MOST_TOKENS)
    system.return_freed_memory()
    return model


def download(progress: Callable[[int, int], None] | None = None) -> Path:
    """Fetch the int8 model from Hugging Face, unless a copy that works is here.

    `progress` hears how many bytes of the weights have come, and their total. If the download
    fails, the larger copy that an earlier release fetched will do.
    """
    folder = model_folder()
    if os.path.exists(folder / _INT8) and _works():
        return folder
    try:
        for name, listener in ((_TOKENIZER, None), (_INT8, progress)):
            bar: Any = partial(_Bar, listener)
            huggingface_hub.hf_hub_download(
                REPOSITORY, name, local_dir=folder, force_download=True, tqdm_class=bar
            )
    except Exception as error:  # the client raises its own, its transport's and the disk's
        if not _works():
            raise Refusal(
                f"{REPOSITORY} could not be downloaded: {shorten(str(error.__cause__ or error))}"
                " Check the network, or name a mirror in HF_ENDPOINT."
            ) from error
    LocalEmbedder().vectors(["test"])
    return folder


def _works() -> bool:
    try:
        LocalEmbedder().vectors(["test"])
    except Refusal:
        return False
    return True


class _Bar(tqdm):  # type: ignore[misc]
    """A progress bar that draws nothing, and tells `listener` instead."""

    def __init__(self, listener: Callable[[int, int], None] | None, **options: Any) -> None:
        super().__init__(
            total=options.get("total"), initial=options.get("initial", 0), disable=True
        )
        self._listener = listener

    def update(self, n: float = 1) -> None:
        self.n += n
        if self._listener and self.total:
            self._listener(int(self.n), int(self.total))
