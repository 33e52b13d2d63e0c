"""The ranking benchmark's repositories, cases and score.

The data folder holds `repos.json` and `queries/NAME.jsonl`, and is no part of this project.
`cases/model-labelled.jsonl` adds three sets for the same repositories.
"""

import argparse
import json
import math
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

DEPTH = 10
TARGETS = {"questions": 0.87, "commits": 0.79, "tests": 0.70}
SETS = (*TARGETS, "docs", "uses")
OWN_CASES = Path(__file__).with_name("cases") / "model-labelled.jsonl"


@dataclass(frozen=True)
class Case:
    repo: str
    set: str
    query: str
    directory: str
    relevant: frozenset[str]
    """Empty for nonsense."""


@dataclass(frozen=True)
class Repository:
    root: Path
    cases: list[Case]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder with repos.json and queries/")
    parser.add_argument("trees", type=Path, help="the checkouts' folder; missing ones are cloned")


def load(data: Path, trees: Path) -> list[Repository]:
    own = _rows(OWN_CASES)
    repositories = []
    for repo in json.loads((data / "repos.json").read_text()):
        name = repo["name"]
        rows = _rows(data / "queries" / f"{name}.jsonl") + [r for r in own if r["repo"] == name]
        cases = [
            Case(
                name,
                row["set"],
                row["query"],
                repo["root"] if row["set"] == "questions" else "",
                frozenset(row["relevant"] + row.get("secondary", [])),
            )
            for row in rows
        ]
        root = _checkout(trees.resolve() / name, repo["github"], repo["commit"])
        repositories.append(Repository(root, cases))
    return repositories


def ndcg(case: Case, ranked: Sequence[str]) -> float:
    gains = [1 / math.log2(place + 2) for place in range(DEPTH)]
    found = sum(gain for gain, path in zip(gains, ranked, strict=False) if path in case.relevant)
    return found / sum(gains[: len(case.relevant)])


def set_scores(rankings: Iterable[tuple[Case, Sequence[str]]]) -> dict[str, float]:
    """NDCG@10 for each set, averaged within each repository and then across them."""
    scores: dict[str, dict[str, list[float]]] = {name: {} for name in SETS}
    for case, ranked in rankings:
        if case.relevant:
            scores[case.set].setdefault(case.repo, []).append(ndcg(case, ranked))
    return {name: fmean(map(fmean, repos.values())) for name, repos in scores.items() if repos}


def calibration_table(judged: Sequence[tuple[Case, Sequence[tuple[str, str | None]]]]) -> str:
    """From each case's paths and tiers."""
    rows = []
    for name in dict.fromkeys(case.set for case, _ in judged):
        chosen = [(case, hits) for case, hits in judged if case.set == name]
        row = [name, str(len(chosen))]
        for tier in ("high", "probable", "mentioned"):
            right = [p in case.relevant for case, hits in chosen for p, t in hits if t == tier]
            row.append(f"{fmean(right):.0%} of {len(right)}" if right else "none")
        row.append(f"{fmean(any(t == 'high' for _, t in hits) for _, hits in chosen):.0%}")
        row.append(f"{fmean(any(t for _, t in hits) for _, hits in chosen):.0%}")
        rows.append(row)
    right_by_tier = ["High: right", "Probable: right", "Mentioned: right"]
    return table(["Set", "Queries", *right_by_tier, "Has a high hit", "Has any tier"], rows)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _rows(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text().splitlines() if line.strip()]


def _checkout(root: Path, github: str, commit: str) -> Path:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", root, *arguments], text=True).strip()

    if not root.exists() or not any(entry.name != ".git" for entry in root.iterdir()):
        root.mkdir(parents=True, exist_ok=True)
        git("init", "-q")
        git("fetch", "-q", "--depth=1", f"https://github.com/{github}.git", commit)
        git("checkout", "-q", commit)
    if (root / ".git").exists() and git("rev-parse", "HEAD") != commit:
        raise SystemExit(f"{root} is not at {commit}. Check that commit out, or remove the folder.")
    return root
