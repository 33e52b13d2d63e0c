"""How well explore ranks, asked over LSP, beside semble, plain BM25 and ripgrep.

    python -m benchmarks.quality DATA TREES [--no-embeddings] [--chart FILE]

The shipped weights were fitted on these cases. `benchmarks.fit` gives the held-out scores.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import peers, retrieval
from benchmarks.retrieval import SETS, TARGETS, Case, Repository
from tests.support.server import Server


def explore(repository: Repository) -> dict[Case, list[dict[str, Any]]]:
    """With a fresh index, and no reranker or model."""
    with tempfile.TemporaryDirectory() as home:
        env = {"XDG_CACHE_HOME": home, "XDG_CONFIG_HOME": home, "PI_LSP_RERANK_MODEL": "off"}
        with Server(repository.root, env) as server:
            server.wait_for_index()
            return {case: _ask(server, case) for case in repository.cases}


def _ask(server: Server, case: Case) -> list[dict[str, Any]]:
    scope = {"directory": case.directory} if case.directory else {}
    result = server.command("pi.explore", {"query": case.query, "answer": False, **scope})
    if not result["index"]["complete"]:
        raise SystemExit(f"The index of {case.repo} is incomplete: {result['warnings']}")
    return list(result["files"])


def draw(scores: dict[str, dict[str, float]], file: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "chart", "font.size": 9}
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    axes = figure.subplots()
    colours = ("#1f6feb", "#d29922", "#6e7781", "#afb8c1")
    for place, (tool, colour) in enumerate(zip(scores, colours, strict=True)):
        positions = [group + (place - 1.5) * 0.21 for group in range(len(SETS))]
        bars = axes.bar(positions, [scores[tool][s] for s in SETS], 0.2, color=colour, label=tool)
        axes.bar_label(bars, fmt="%.2f", padding=1, fontsize=8)
    axes.set(xticks=range(len(SETS)), xticklabels=SETS, ylim=(0, 1.08), ylabel="NDCG@10")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(scores), frameon=False)
    figure.savefig(file, metadata={"Date": None} if file.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    retrieval.add_arguments(parser)
    parser.add_argument("--semble-python", default=sys.executable, help="a Python with semble")
    parser.add_argument("--no-embeddings", action="store_true", help="run semble with alpha=0")
    parser.add_argument("--chart", type=Path, help="draw the scores into this image")
    args = parser.parse_args()
    repositories = retrieval.load(args.data, args.trees)

    hits = {case: found for repo in repositories for case, found in explore(repo).items()}
    ranked = ((case, [hit["path"] for hit in found]) for case, found in hits.items())
    scores = {"pi-lsp": retrieval.set_scores(ranked)}
    semble = partial(peers.semble, python=args.semble_python, embeddings=not args.no_embeddings)
    others: dict[str, Callable[[Repository], peers.Rankings]] = {
        f"semble ({'alpha=0' if args.no_embeddings else 'with embeddings'})": semble,
        "BM25": peers.bm25,
        "ripgrep": peers.ripgrep,
    }
    for name, peer in others.items():
        scores[name] = retrieval.set_scores(item for r in repositories for item in peer(r).items())

    rows = [["Target", *(f"{TARGETS[s]:.2f}" if s in TARGETS else "" for s in SETS)]]
    rows += [[tool, *(f"{found[s]:.3f}" for s in SETS)] for tool, found in scores.items()]
    print(retrieval.table(["NDCG@10", *SETS], rows))
    tiers = [(case, [(hit["path"], hit["tier"]) for hit in found]) for case, found in hits.items()]
    print(retrieval.calibration_table(tiers))
    if args.chart:
        draw(scores, args.chart)


if __name__ == "__main__":
    main()
