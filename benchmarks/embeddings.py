"""What the local embedding model costs a server on Django: time against `rg`, and memory.

python -m benchmarks.embeddings --django DIR [--model FOLDER]

The model defaults to the one that `pi-lsp setup embeddings` downloads. Each uncached question is
asked of an empty vector cache, so only passages that an earlier question embedded are known.
"""

import argparse
import shutil
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks.measure import (
    MB,
    duration,
    family,
    percentile,
    questions,
    resident_bytes,
    run,
    timed,
)
from pi_lsp.providers.local_embed import model_folder
from tests.support.server import Server, keyless

QUESTIONS = 40
SETTLE_SECONDS = 3
BACKGROUND_SECONDS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--django", type=Path, required=True)
    parser.add_argument("--model", type=Path, default=model_folder())
    options = parser.parse_args()
    first, *asked = islice(questions(options.django), QUESTIONS + 1)
    rg = median(timed(run, ["rg", "-c", "request", "."], options.django) for _ in range(9))
    with tempfile.TemporaryDirectory() as cache:
        env = keyless(Path(cache)) | {
            "XDG_CACHE_HOME": cache,
            "PI_LSP_CODE_EMBED_MODEL": str(options.model.resolve()),
        }
        with Server(options.django, env) as server:

            def ask(query: str) -> float:
                started = time.perf_counter()
                warnings = server.command("pi.explore", {"query": query})["warnings"]
                assert not any("words alone" in warning for warning in warnings), warnings
                return time.perf_counter() - started

            server.wait_for_index()
            time.sleep(SETTLE_SECONDS)
            loading, uncached, peak = ask(first), [], 0
            for query in asked:
                shutil.rmtree(Path(cache, "pi-lsp/vectors"), ignore_errors=True)
                uncached.append(ask(query))
                peak = max(peak, resident_bytes(family(server.process.pid)))
            for query in asked:  # so that the cache on disk has them all
                ask(query)
            cached = [ask(query) for query in asked]
            time.sleep(BACKGROUND_SECONDS)
            peak = max(peak, resident_bytes(family(server.process.pid)))

    print("| Django, over LSP, with the local model | Measured |\n|---|---|")
    for name, times in (("cached", cached), ("not cached", uncached)):
        p95 = percentile(times, 0.95)
        print(
            f"| A question whose vectors are {name}, p95, against `rg` |"
            f" {p95 / rg:.2f}× ({duration(p95)} against {duration(rg)}) |"
        )
    print(f"| The first question, which loads the model | {duration(loading)} |")
    print(f"| Memory, workers included, at its peak | {peak / MB:.0f} MB |")


if __name__ == "__main__":
    main()
