"""How well explore ranks, asked over LSP, beside semble, plain BM25 and ripgrep.

    python -m benchmarks.quality DATA TREES [--reports DIR] [--model DIR] [--peers NAME...]

The shipped weights were fitted on these cases. `benchmarks.fit` gives the held-out scores.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from benchmarks import peers, retrieval
from benchmarks.peers import Answers
from benchmarks.retrieval import Answer, Case, Found
from tests.support.server import Server, keyless


def explore(root: Path, cases: list[Case], env: Mapping[str, str]) -> Answers:
    with Server(root, env) as server:
        server.wait_for_index()
        return {case: _ask(server, case) for case in cases}


def _ask(server: Server, case: Case) -> Answer:
    scope = {"directory": case.directory} if case.directory else {}
    result = server.command("pi.explore", {"query": case.query, "answer": False, **scope})
    if not result["index"]["complete"]:
        raise SystemExit(f"The index of {case.repo} is incomplete: {result['warnings']}")
    files, places = (
        [Found(it["path"], it["line"], it["tier"]) for it in result[field]]
        for field in ("files", "places")
    )
    return Answer(files, places)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    retrieval.add_arguments(parser)
    names = ["semble", "BM25", "ripgrep"]
    parser.add_argument("--peers", nargs="*", choices=names, default=names, help="which to run")
    parser.add_argument("--model", type=Path, help="also ask with this folder's ONNX embedder")
    parser.add_argument("--semble-python", default=sys.executable, help="a Python with semble")
    parser.add_argument("--no-embeddings", action="store_true", help="run semble with alpha=0")
    args = parser.parse_args()

    answers: defaultdict[str, Answers] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as cache:
        env = {**keyless(Path(cache)), "XDG_CACHE_HOME": cache, "PI_LSP_CODE_EMBED_MODEL": ""}
        tools: dict[str, Callable[[Path, list[Case]], Answers]] = {
            "pi-lsp": partial(explore, env=env)
        }
        if args.model:
            with_model = env | {"PI_LSP_CODE_EMBED_MODEL": str(args.model.resolve())}
            tools["pi-lsp, with the model"] = partial(explore, env=with_model)
        semble = partial(peers.semble, python=args.semble_python, embeddings=not args.no_embeddings)
        others = {"semble": semble, "BM25": peers.bm25, "ripgrep": peers.ripgrep}
        tools |= {name: others[name] for name in args.peers}
        for repository in retrieval.load(args.data, args.trees, args.reports):
            for cases in repository.trees():
                for name, tool in tools.items():
                    answers[name] |= tool(repository.root, cases)
    print(retrieval.score_table(answers))
    print(retrieval.calibration_table(answers["pi-lsp"]))


if __name__ == "__main__":
    main()
