"""The ranking benchmark's repositories, cases and scores.

The data folder is no part of this project. It holds `repos.json`, `queries/NAME.jsonl`,
`newcomer/NAME.jsonl` and `bug-reports.jsonl`. `cases/model-labelled.jsonl` adds three sets.
"""

import argparse
import json
import math
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

DEPTH = 10
OWN_CASES = Path(__file__).with_name("cases") / "model-labelled.jsonl"

_LITE_TEXTS = ("PaulRoewer/swe-bench-lite-api", "9406ce8")
_MULTI_TEXTS = ("kuppireddypravalika/MSWE-validation-dataset", "f378867")


class Definition(NamedTuple):
    path: str
    first: int
    last: int


@dataclass(frozen=True)
class Case:
    repo: str
    set: str
    query: str
    directory: str
    relevant: frozenset[str]
    """Empty for nonsense."""
    definitions: tuple[Definition, ...] = ()
    commit: str = ""
    """Of a bug report, which has a tree of its own."""

    def is_answered_at(self, path: str, line: int) -> bool:
        return any(it.path == path and it.first <= line <= it.last for it in self.definitions)


class Found(NamedTuple):
    """One file or place in a tool's answer."""

    path: str
    line: int = 0
    tier: str | None = None


class Answer(NamedTuple):
    files: Sequence[Found] = ()
    places: Sequence[Found] = ()


@dataclass(frozen=True)
class Repository:
    root: Path
    cases: list[Case]

    def trees(self) -> Iterator[list[Case]]:
        """Checks out each commit in turn, and yields its cases."""
        for commit, cases in groupby(self.cases, lambda case: case.commit):
            if commit:  # not `check`ed: a copy of a repository may lack its largest files
                subprocess.run(["git", "-C", self.root, "checkout", "-qf", commit], check=False)
                if _git(self.root, "rev-parse", "HEAD").strip() != commit:
                    raise SystemExit(f"{self.root} has no commit {commit}. Fetch it.")
            yield list(cases)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder with repos.json and the cases")
    parser.add_argument("trees", type=Path, help="the checkouts' folder; missing ones are cloned")
    parser.add_argument(
        "--reports",
        type=Path,
        help="also run the bug reports, in this folder of clones, whose changes are discarded",
    )


def load(data: Path, trees: Path, reports: Path | None) -> list[Repository]:
    repositories = [
        Repository(
            _pinned(trees.resolve() / repo["name"], repo["github"], repo["commit"]),
            list(_questions(data, repo["name"], repo["root"])),
        )
        for repo in json.loads((data / "repos.json").read_text())
    ]
    return repositories + (list(_bug_reports(data, reports.resolve())) if reports else [])


def _questions(data: Path, name: str, root: str) -> Iterator[Case]:
    own = [row for row in _rows(OWN_CASES.read_text()) if row["repo"] == name]
    for row in _rows((data / "queries" / f"{name}.jsonl").read_text()) + own:
        relevant = frozenset(row["relevant"] + row.get("secondary", []))
        yield Case(
            name, row["set"], row["query"], root if row["set"] == "questions" else "", relevant
        )
    for row in _rows((data / "newcomer" / f"{name}.jsonl").read_text()):
        answers = _definitions(row["answers"])
        yield Case(name, row["kind"], row["query"], "", frozenset(a.path for a in answers), answers)


def _bug_reports(data: Path, folder: Path) -> Iterator[Repository]:
    """In date order, so that an index is updated from one to the next, not rebuilt."""
    rows = _rows((data / "bug-reports.jsonl").read_text())
    rows.sort(key=lambda row: (row["repo"], row["date"], row["commit"]))
    texts = dict(_report_texts(folder, {row["id"].lower() for row in rows}))
    for github, group in groupby(rows, lambda row: row.get("fork", row["repo"])):
        name = github.partition("/")[2]
        cases = [
            Case(
                name,
                row["set"],
                texts[row["id"].lower()],
                "",
                frozenset(row["files"]),
                _definitions(row["functions"]),
                row["commit"],
            )
            for row in group
        ]
        yield Repository(_cloned(folder, github), cases)


def _report_texts(folder: Path, wanted: set[str]) -> Iterator[tuple[str, str]]:
    github, commit = _LITE_TEXTS
    file = f"{commit}:src/main/resources/swe-bench-lite.json"
    for row in json.loads(_git(_cloned(folder, github), "show", file)):
        yield row["Instance_id"].lower(), row["Problem_statement"]
    github, commit = _MULTI_TEXTS
    root, repos = _cloned(folder, github), {key.rpartition("-")[0] for key in wanted}
    for path in _git(root, "ls-tree", "-r", "--name-only", commit, "MSWE-agent/data").split("\n"):
        if (repo := Path(path).name.lower().removesuffix("_dataset.jsonl")) in repos:
            for row in _rows(_git(root, "show", f"{commit}:{path}")):
                issues = (f"{it['title']}\n{it['body'] or ''}" for it in row["resolved_issues"])
                yield f"{repo}-{row['number']}", "\n\n".join(issues)


def _definitions(rows: Iterable[Mapping[str, Any]]) -> tuple[Definition, ...]:
    return tuple(Definition(row["path"], row["first"], row["last"]) for row in rows)


def ndcg(case: Case, answer: Answer) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(DEPTH)]
    ranked = zip(gains, answer.files, strict=False)
    gained = sum(gain for gain, file in ranked if file.path in case.relevant)
    return gained / sum(gains[: len(case.relevant)])


def files_hit(case: Case, answer: Answer, depth: int, *, every: bool = False) -> bool:
    """Whether the first files hold an answer. With `every`: all answers, or `depth` of them."""
    held = case.relevant.intersection(file.path for file in answer.files[:depth])
    return len(held) >= (min(len(case.relevant), depth) if every else 1)


def functions_hit(case: Case, answer: Answer, depth: int, *, every: bool = False) -> bool:
    held = [
        it
        for it in case.definitions
        if any(p.path == it.path and it.first <= p.line <= it.last for p in answer.places[:depth])
    ]
    return len(held) >= (min(len(case.definitions), depth) if every else 1)


class Figure(NamedTuple):
    """One or more scores of a set, which are shown together."""

    label: str
    set: str
    score: Callable[..., float]
    depths: tuple[int, ...] = ()
    """None for NDCG, which is averaged within each repository first."""

    def of(self, answers: Mapping[Case, Answer]) -> str:
        judged = [(case, answer) for case, answer in answers.items() if case.set == self.set]
        if "function" in self.label:
            judged = [(case, answer) for case, answer in judged if case.definitions]
            judged = judged if any(answer.places for _, answer in judged) else []
        if not judged:
            return ""
        if self.depths:
            shares = (fmean(self.score(*it, depth) for it in judged) for depth in self.depths)
            return " / ".join(f"{100 * share:.0f}" for share in shares)
        by_repo: dict[str, list[float]] = {}
        for case, answer in judged:
            by_repo.setdefault(case.repo, []).append(self.score(case, answer))
        return f"{fmean(map(fmean, by_repo.values())):.3f}"


_EVERY_FILE, _EVERY_FUNCTION = partial(files_hit, every=True), partial(functions_hit, every=True)
FIGURES = [
    Figure("Newcomer: file first / in five", "plain", files_hit, (1, 5)),
    Figure("Newcomer: function first / in five", "plain", functions_hit, (1, 5)),
    Figure("Errors: function first", "error", functions_hit, (1,)),
    Figure("Traces: function first", "trace", functions_hit, (1,)),
    Figure("SWE-bench Lite: files @1 / 3 / 5", "lite", _EVERY_FILE, (1, 3, 5)),
    Figure("SWE-bench Lite: functions @5 / 10", "lite", _EVERY_FUNCTION, (5, 10)),
    Figure("Multi-SWE-bench: files @1 / 5", "multi", _EVERY_FILE, (1, 5)),
    *(
        Figure(f"{name.title()}: NDCG@10", name, ndcg)
        for name in ("questions", "commits", "tests", "docs", "uses")
    ),
]


def score_table(tools: Mapping[str, Mapping[Case, Answer]]) -> str:
    rows = [[figure.label, *map(figure.of, tools.values())] for figure in FIGURES]
    return table(["", *tools], [row for row in rows if any(row[1:])])


def calibration_table(answers: Mapping[Case, Answer]) -> str:
    """The share of each tier's files that are right, and of the places that say "high"."""

    def share(right: list[bool]) -> str:
        return f"{fmean(right):.0%} of {len(right)}" if right else "none"

    rows = []
    for name in dict.fromkeys(case.set for case in answers):
        chosen = [(case, answer) for case, answer in answers.items() if case.set == name]
        files = [
            (file.tier, file.path in case.relevant) for case, it in chosen for file in it.files
        ]
        places = [
            case.is_answered_at(place.path, place.line)
            for case, answer in chosen
            for place in answer.places
            if case.definitions and place.tier == "high"
        ]
        tiers = ("high", "probable", "mentioned")
        by_tier = [share([right for own, right in files if own == tier]) for tier in tiers]
        has_places = any(case.definitions for case, _ in chosen)
        rows.append([name, str(len(chosen)), *by_tier, share(places) if has_places else ""])
    return table(["Set", "Queries", "High", "Probable", "Mentioned", "High places"], rows)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _rows(text: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def _git(root: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", root, *arguments]).decode()


def _cloned(folder: Path, github: str) -> Path:
    root = folder / github.partition("/")[2]
    if not root.exists():
        folder.mkdir(parents=True, exist_ok=True)
        _git(folder, "clone", "-q", "--no-checkout", f"https://github.com/{github}.git")
    return root


def _pinned(root: Path, github: str, commit: str) -> Path:
    if not root.exists() or not any(entry.name != ".git" for entry in root.iterdir()):
        root.mkdir(parents=True, exist_ok=True)
        _git(root, "init", "-q")
        _git(root, "fetch", "-q", "--depth=1", f"https://github.com/{github}.git", commit)
        _git(root, "checkout", "-q", commit)
    if (root / ".git").exists() and _git(root, "rev-parse", "HEAD").strip() != commit:
        raise SystemExit(f"{root} is not at {commit}. Check that commit out, or remove the folder.")
    return root
