"""Running a sentence model on ONNX Runtime."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

_CHARS_A_TOKEN = 20  # at most; the rest of a long text is not worth tokenising


class OnnxModel:
    """A tokenizer and an encoder. Safe to use from any thread.

    Both libraries raise plain `Exception`s.
    """

    def __init__(self, folder: Path, weights: Path, tokens: int) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts are short, so it pays more to run several at once
        options.log_severity_level = 4  # its errors are raised too
        self._session = onnxruntime.InferenceSession(
            weights, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [it.name for it in self._session.get_inputs()]
        self._tokenizer = load_tokenizer((folder / "tokenizer.json").read_bytes(), tokens)
        self._pools_first = _pools_first_token(folder)

    def vectors(self, texts: Sequence[str], tokens: int, threads: int) -> NDArray[np.float32]:
        """A row of length 1 for each text, from its first `tokens` tokens."""
        # No batches: padding costs more than it saves, and int8 results depend on the batch.
        vector = partial(self._vector, tokens=tokens)
        if threads > 1 and len(texts) > 1:
            with ThreadPoolExecutor(threads, "embed") as pool:
                rows = np.array([*pool.map(vector, texts)], np.float32)
        else:
            rows = np.array([*map(vector, texts)], np.float32)
        with np.errstate(all="ignore"):
            rows /= np.linalg.norm(rows, axis=-1, keepdims=True)
        if not np.isfinite(rows).all():
            raise ValueError("its vectors are not numbers")
        return rows

    def _vector(self, text: str, tokens: int) -> Any:
        start = text[: tokens * _CHARS_A_TOKEN].encode(errors="replace").decode()
        encoded = list(self._tokenizer.encode(start).ids)
        del encoded[tokens - 1 : -1]  # the last one marks the end
        ids = np.array([encoded], np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        if output.ndim == 1:
            return output
        return output[0] if self._pools_first else output.mean(axis=0)


def load_tokenizer(definition: bytes, tokens: int) -> Any:
    """A tokenizer that pads nothing, and cuts input at `tokens`.

    The methods for that differ between tokenizers 0.x and 1.x, so the JSON is changed instead.
    """
    cut = {"max_length": tokens, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    changed = json.loads(definition) | {"padding": None, "truncation": cut}
    tokenizer = Tokenizer.from_str(json.dumps(changed))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # 1.x must compile


def _pools_first_token(folder: Path) -> bool:
    """As sentence-transformers records it. Otherwise the tokens' vectors are averaged."""
    pooling = folder / "1_Pooling/config.json"
    return pooling.exists() and bool(json.loads(pooling.read_bytes()).get("pooling_mode_cls_token"))
