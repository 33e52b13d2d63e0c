"""Fit the ranker's weights, and report how they do on repositories that they have not seen.

    python -m benchmarks.fit DATA TREES [--ablate] [--write]

Unlike the other benchmarks, this reaches inside: it measures the signals once, then reweighs them.
"""

import argparse
import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import retrieval
from benchmarks.retrieval import Case, Repository, calibration_table, set_scores, table
from pi_lsp.explore import tier_of
from pi_lsp.explore.query.parse import parse_query
from pi_lsp.explore.ranking import relevance, weights
from pi_lsp.explore.ranking.ranker import Measured, Search, measure_candidates
from pi_lsp.index import Index
from pi_lsp.search import Array
from pi_lsp.workspace import Buffers, Workspace

SET_WEIGHTS = {"questions": 1.5, "commits": 1.0, "tests": 1.0, "docs": 0.7}
SHRINKAGE = 0.1
HOPELESS = 0.01
"""An answer that is given less chance than this pulls little: some subjects name no file."""
RIGHT_HIT_WEIGHT = 2.0
"""The labels list a question's best file or two, not every file that would help."""
SHOWN = 15

Weights = dict[str, float]


@dataclass(frozen=True)
class Example:
    case: Case
    measured: Measured
    right: Array

    def scores(self, signal_weights: Weights) -> Array:
        return self.measured.scores(signal_weights)

    def order(self, signal_weights: Weights) -> Array:
        return np.argsort(-self.scores(signal_weights), kind="stable")[:SHOWN]

    def ranked(self, signal_weights: Weights) -> list[str]:
        return [self.measured.found.paths[at] for at in self.order(signal_weights)]


def examples_of(repository: Repository) -> Iterator[Example]:
    """All but "who uses X", which has no fitted weights."""
    workspace = Workspace(repository.root, Buffers())
    index, snapshot = Index(workspace), workspace.snapshot()
    index.build()
    view = index.view(snapshot)
    index.close()
    for case in repository.cases:
        question = Search.of(parse_query(case.query), view, case.directory)
        if case.set != "uses" and (measured := measure_candidates(view, snapshot, question)):
            right = np.array([path in case.relevant for path in measured.found.paths])
            yield Example(case, measured, right)


def fit_signals(examples: Sequence[Example], without: Collection[str] = ()) -> Weights:
    """Newton's method on the softmax likelihood of the right files."""
    examples = [example for example in examples if example.right.any()]
    names = [name for name in examples[0].measured.signals if name not in without]
    values = np.vstack([np.stack([e.measured.signals[n] for n in names], 1) for e in examples])
    bonuses = np.concatenate([example.measured.bonuses for example in examples])
    sizes = [len(example.right) for example in examples]
    starts = np.cumsum([0, *sizes[:-1]])
    labels = np.concatenate([e.right * SET_WEIGHTS[e.case.set] / e.right.sum() for e in examples])

    fitted = np.zeros(len(names))
    for step in range(30):
        scores = values @ fitted + bonuses
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        chances = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
        pull = labels * (chances / (chances + HOPELESS) if step >= 15 else 1)
        mass = np.add.reduceat(pull, starts)
        expected = chances * np.repeat(mass, sizes)
        means = np.add.reduceat(values * chances[:, None], starts)
        curvature = (values.T * expected) @ values - (means.T * mass) @ means
        slope = (pull - expected) @ values - SHRINKAGE * fitted
        move = np.linalg.solve(curvature + SHRINKAGE * np.eye(len(names)), slope)
        fitted += move / max(1.0, np.abs(move).max())
    return dict.fromkeys(without, 0.0) | dict(zip(names, fitted.round(2).tolist(), strict=True))


def fit_relevance(examples: Sequence[Example], signal_weights: Weights) -> Weights:
    """Logistic regression on the hits that would be shown."""
    rows, labels = [], []
    for example in (example for example in examples if example.case.relevant):
        order = example.order(signal_weights)
        covered = relevance.coverage(example.measured.found)
        evidence = relevance.evidence(example.scores(signal_weights), covered)
        rows.append(np.stack(list(evidence.values()), 1)[order])
        labels.append(example.right[order])
    values, right = np.concatenate(rows), np.concatenate(labels)
    count = np.where(right, RIGHT_HIT_WEIGHT, 1.0)
    fitted = np.zeros(len(evidence))
    for _ in range(20):
        chances = 1 / (1 + np.exp(-values @ fitted))
        curvature = (values.T * count * chances * (1 - chances)) @ values
        slope = (count * (right - chances)) @ values - SHRINKAGE * fitted
        fitted += np.linalg.solve(curvature + SHRINKAGE * np.eye(len(fitted)), slope)
    return dict(zip(evidence, fitted.round(2).tolist(), strict=True))


def folds(examples: Sequence[Example]) -> Iterator[tuple[list[Example], list[Example]]]:
    """For each repository: the others' examples, and its own."""
    for repo in dict.fromkeys(example.case.repo for example in examples):
        own = [example for example in examples if example.case.repo == repo]
        yield [example for example in examples if example.case.repo != repo], own


def held_out(examples: Sequence[Example], without: Collection[str] = ()) -> dict[Case, list[str]]:
    rankings = {}
    for others, own in folds(examples):
        fitted = fit_signals(others, without)
        rankings |= {example.case: example.ranked(fitted) for example in own}
    return rankings


def held_out_tiers(examples: Sequence[Example]) -> dict[Case, list[tuple[str, str | None]]]:
    judged = {}
    for others, own in folds(examples):
        fitted = fit_signals(others)
        calibration = fit_relevance(others, fitted)
        for example in own:
            found, scores = example.measured.found, example.scores(fitted)
            chances = relevance.chances(found, scores, example.order(fitted), calibration)
            judged[example.case] = list(
                zip(example.ranked(fitted), map(tier_of, chances), strict=True)
            )
    return judged


def write_weights(signal_weights: Weights, calibration: Weights) -> None:
    text = '"""Written by `python -m benchmarks.fit --write`."""\n'
    for name, fitted in (("SIGNALS", signal_weights), ("RELEVANCE", calibration)):
        entries = "".join(f'    "{key}": {value},\n' for key, value in fitted.items())
        text += f"\n{name} = {{\n{entries}}}\n"
    Path(weights.__file__).write_text(text)


def report(cases: Sequence[Case], examples: Sequence[Example], ablate: bool) -> None:
    def row(label: str, rankings: dict[Case, list[str]], repo: str | None = None) -> list[str]:
        chosen = (case for case in cases if repo in (None, case.repo))
        scores = set_scores((case, rankings.get(case, [])) for case in chosen)
        return [label, *(f"{scores[name]:.3f}" if name in scores else "" for name in SET_WEIGHTS)]

    fitted, unseen = fit_signals(examples), held_out(examples)
    rows = [
        ["Target", *(f"{target:.2f}" for target in retrieval.TARGETS.values()), ""],
        row("Fitted on all", {example.case: example.ranked(fitted) for example in examples}),
        row("Leave one repository out", unseen),
        *(row(f"- {repo}", unseen, repo) for repo in dict.fromkeys(case.repo for case in cases)),
    ]
    if ablate:
        groups = {name: [name] for name in fitted if not name.startswith("role_")}
        groups["roles"] = [name for name in fitted if name not in groups]
        rows += [row(f"Without `{name}`", held_out(examples, g)) for name, g in groups.items()]
    print(table(["NDCG@10", *SET_WEIGHTS], rows))
    tiers = held_out_tiers(examples)
    print(calibration_table([(case, tiers.get(case, [])) for case in cases if case.set != "uses"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    retrieval.add_arguments(parser)
    parser.add_argument("--ablate", action="store_true", help="refit without each signal in turn")
    parser.add_argument(
        "--write", action="store_true", help="replace pi_lsp/explore/ranking/weights.py"
    )
    args = parser.parse_args()
    repositories = retrieval.load(args.data, args.trees)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        examples = [example for repository in repositories for example in examples_of(repository)]
        report([case for r in repositories for case in r.cases], examples, args.ablate)
        if args.write:
            fitted = fit_signals(examples)
            write_weights(fitted, fit_relevance(examples, fitted))


if __name__ == "__main__":
    main()
