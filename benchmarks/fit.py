"""Fit the ranker's weights, and report how they do on repositories that they have not seen.

    python -m benchmarks.fit DATA TREES [--reports DIR] [--model DIR] [--keep DIR] [--write]

Unlike the other benchmarks, this reaches inside: it measures the signals once, then reweighs them.
"""

import argparse
import os
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import retrieval
from benchmarks.retrieval import DEPTH, Answer, Case, Found, Repository
from benchmarks.training import Example, Trainer, fit_logistic
from pi_lsp.explore import tier_of
from pi_lsp.explore.query.parse import parse_query
from pi_lsp.explore.ranking import meaning, relevance, weights
from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.explore.ranking.gather import Search, gather_candidates
from pi_lsp.explore.ranking.model import PASSAGES, STYLES, Fitted, Weights, score
from pi_lsp.explore.ranking.signals import measure
from pi_lsp.explore.ranking.sources import Sources
from pi_lsp.index import Index
from pi_lsp.providers import LocalEmbedder
from pi_lsp.search import Array
from pi_lsp.text import RelPath
from pi_lsp.workspace import Buffers, Workspace

WEIGHTS_FILE = Path(__file__).parent.parent / "pi_lsp/explore/ranking/weights.py"
SHOWN = 15
STEPS = 8
FOLD_STEPS = 3
CAUTION = {"plain": 2.0, "lite": 1.3, "multi": 1.3}
"""What a wrong hit counts for in the hardest sets, so that "high" holds on other repositories."""


class Fit(NamedTuple):
    fitted: Fitted
    """On all the examples."""
    unseen: dict[str, Weights]
    """For each repository, the weights that the others give."""
    answers: dict[Case, Answer]
    """By those weights."""


class Embeddings:
    """The local model, with its vectors kept in memory."""

    hide = None

    def __init__(self, folder: Path) -> None:
        embedder = LocalEmbedder(folder, tokens=meaning.TOKENS)
        self._vector = cache(lambda text: embedder.vectors([text])[0])

    def vectors(self, query: str, texts: Sequence[str], paths: Sequence[RelPath]) -> Array:
        return np.array([self._vector(text) for text in (query, *texts)])


def examples_of(repository: Repository, similarity: meaning.Similarity | None) -> Iterator[Example]:
    """All but "who uses X", which has no fitted weights."""
    for cases in repository.trees():
        workspace = Workspace(repository.root, Buffers())
        index, snapshot = Index(workspace), workspace.snapshot()
        index.build()
        view = index.view(snapshot)
        index.close()
        for case in (case for case in cases if case.set != "uses"):
            if example := asked(case, Sources(view, snapshot), similarity):
                yield example


def asked(case: Case, sources: Sources, similarity: meaning.Similarity | None) -> Example | None:
    """None if nothing matches. The shipped weights choose the passages that the model compares."""
    search = Search.of(parse_query(case.query), sources.view, case.directory)
    if (candidates := gather_candidates(sources, search)) is None:
        return None
    example = example_of(case, candidates)
    if similarity is None:
        return example
    scores = score(example.measured, weights.WORDS.signals)
    return example._replace(closeness=meaning.closeness(similarity, sources, candidates, scores))


def example_of(case: Case, candidates: Candidates) -> Example:
    """A definition is judged by the line of its name, and a window by its middle."""
    records, paths = candidates.passages.records, candidates.files.paths
    lines = np.where(
        records["symbol"] >= 0, records["line"], (records["first"] + records["last"]) // 2
    )
    for pointer, _, passage in reversed(candidates.targets):
        if passage >= 0 and pointer.is_firm:
            lines[passage] = pointer.line
    places = zip(candidates.passages.files.tolist(), lines.tolist(), strict=True)
    return Example(
        case,
        measure(candidates),
        paths,
        lines,
        np.array([path in case.relevant for path in paths]),
        np.array(
            [
                paths[file] in case.relevant and case.is_answered_at(paths[file], line)
                for file, line in places
            ]
        ),
        relevance.support(candidates),
    )


def with_meaning(examples: Sequence[Example]) -> list[Example]:
    return [
        example._replace(measured=meaning.with_closeness(example.measured, example.closeness))
        for example in examples
        if example.closeness is not None
    ]


def _shown(example: Example, signals: Weights) -> list[tuple[dict[str, Array], Array, Array]]:
    """The evidence, labels and counts of the files shown, then of any labelled places."""
    case, scores, levels = example.case, score(example.measured, signals), []
    rights = (example.right_files, example.right_passages)
    for level in range(bool(case.relevant) + bool(case.definitions)):
        shown = np.argsort(-scores[level], kind="stable")[:SHOWN]
        coverage, right = example.supports[level].coverage[shown], rights[level][shown]
        evidence = relevance.evidence(scores[level][shown], coverage, example.measured.styles)
        levels.append((evidence, right, np.where(right, 1.0, CAUTION.get(case.set, 1.0))))
    return levels


def answer(example: Example, fitted: Fitted) -> Answer:
    scores = score(example.measured, fitted.signals)
    files, passages = relevance.judge(scores, example.supports, example.measured.styles, fitted)
    paths, owners = example.paths, example.measured.owners
    return Answer(
        [Found(paths[file], 0, tier_of(chance)) for file, chance in files.best(SHOWN)],
        [
            Found(paths[owners[passage]], example.lines[passage], tier_of(chance))
            for passage, chance in passages.best(DEPTH)
        ],
    )


def fit(examples: Sequence[Example], words: Fit | None = None, without: Sequence[str] = ()) -> Fit:
    """Given a fit by `words` alone, this one stays close to its weights."""
    trainer, known = Trainer(examples, without), words.fitted.signals if words else None
    signals = trainer.fit(known or weights.WORDS.signals, STEPS, known=known)
    unseen = {
        repo: trainer.fit(signals, FOLD_STEPS, repo, words.unseen[repo] if words else None)
        for repo in dict.fromkeys(example.case.repo for example in examples)
    }
    return judged(examples, signals, unseen)


def judged(examples: Sequence[Example], signals: Weights, unseen: dict[str, Weights]) -> Fit:
    """Relevance is fitted on scores from weights that left each example's repository out."""
    shown = [(it.case.repo, _shown(it, unseen[it.case.repo])) for it in examples]

    def calibrated(own: Weights, leave_out: str) -> Fitted:
        levels = [
            [rows[level] for repo, rows in shown if repo != leave_out and level < len(rows)]
            for level in (0, 1)
        ]
        return Fitted(own, *(fit_logistic(*zip(*rows, strict=True)) for rows in levels))

    by_repo = {repo: calibrated(own, repo) for repo, own in unseen.items()}
    answers = {it.case: answer(it, by_repo[it.case.repo]) for it in examples}
    return Fit(calibrated(signals, ""), unseen, answers)


def write_weights(words: Fitted, with_model: Fitted) -> None:
    lines = [
        '"""Written by `python -m benchmarks.fit --write`.',
        f'\nA signal has a value for each style: {", ".join(STYLES)}.\n"""',
        "\nfrom pi_lsp.explore.ranking.model import Fitted",
    ]
    for name, fitted in (("WORDS", words), ("WITH_MEANING", with_model)):
        lines.append(f"\n{name} = Fitted(")
        for field, values in fitted._asdict().items():
            entries = (f'        "{key}": {value},' for key, value in values.items())
            lines += [f"    {field}={{", *entries, "    },"]
        lines.append(")")
    WEIGHTS_FILE.write_text("\n".join(lines) + "\n", encoding="utf-8")


def report(cases: Sequence[Case], examples: Sequence[Example], ablate: bool, write: bool) -> None:
    unanswered = {case: Answer() for case in cases if case.set != "uses"}
    words, with_model = fit(examples), weights.WITH_MEANING
    columns = {"Words only": unanswered | words.answers}
    if compared := with_meaning(examples):
        with_model, _, answers = fit(compared, words)
        columns["With the local model"] = unanswered | words.answers | answers
    print(retrieval.score_table(columns))
    for name, column in columns.items():
        print(f"{name}\n\n{retrieval.calibration_table(column)}")
    if write:
        write_weights(words.fitted, with_model)
    for name in words.fitted.signals if ablate else ():
        if name != PASSAGES:
            lacking = unanswered | fit(examples, without=[name]).answers
            print(f"Without {name}", *(it.of(lacking) for it in retrieval.FIGURES), sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    retrieval.add_arguments(parser)
    parser.add_argument("--model", type=Path, help="also fit with this folder's ONNX embedder")
    parser.add_argument(
        "--keep", type=Path, help="keep the signals here; empty it when they change"
    )
    parser.add_argument("--ablate", action="store_true", help="refit without each signal in turn")
    parser.add_argument("--write", action="store_true", help="replace the ranker's weights.py")
    args = parser.parse_args()
    repositories = retrieval.load(args.data, args.trees, args.reports)
    examples: list[Example] = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        similarity = Embeddings(args.model) if args.model else None
        kept = args.keep or Path(scratch)
        kept.mkdir(parents=True, exist_ok=True)
        for repository in repositories:
            file = kept / f"{repository.root.name}.pickle"
            if not file.exists():
                file.write_bytes(pickle.dumps(list(examples_of(repository, similarity))))
            examples += pickle.loads(file.read_bytes())
    report([case for it in repositories for case in it.cases], examples, args.ablate, args.write)


if __name__ == "__main__":
    main()
