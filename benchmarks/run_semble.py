"""Answer the queries on stdin with semble. It imports nothing of pi-lsp, to run in any venv."""

import json
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from model2vec import StaticModel
from semble import ContentType, SembleIndex
from tokenizers import Tokenizer, models

CHUNKS = 50


def blank_model(folder: str) -> str:
    """semble cannot index without a model, even one whose scores it is told to ignore."""
    tokenizer = Tokenizer(models.WordLevel({"[UNK]": 0}, unk_token="[UNK]"))
    StaticModel(np.ones((1, 8), np.float32), tokenizer).save_pretrained(folder)
    return folder


def main(scratch: str) -> None:
    request = json.load(sys.stdin)
    os.environ["SEMBLE_CACHE_LOCATION"] = f"{scratch}/cache"
    model, alpha = (None, None) if request["embeddings"] else (blank_model(f"{scratch}/model"), 0)

    @cache
    def index(directory: str, everything: bool) -> SembleIndex:
        content = list(ContentType) if everything else [ContentType.CODE]
        return SembleIndex.from_path(Path(request["root"], directory), content, model_path=model)

    rankings = []
    for query, directory, everything in request["queries"]:
        results = index(directory, everything).search(query, top_k=CHUNKS, alpha=alpha)
        chunks = (result.chunk for result in results)
        rankings.append(
            [
                (Path(directory, it.file_path).as_posix(), (it.start_line + it.end_line) // 2)
                for it in chunks
            ]
        )
    json.dump(rankings, sys.stdout)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
