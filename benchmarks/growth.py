"""Whether processor time and memory grow faster than the input, at ten times its usual size.

python -m benchmarks.growth DIR

Each command runs in this process once it is warm, on new input every time. Its time includes the
workers'. Its memory is the peak of what Python and numpy allocate here, taken in a run of its own.
"""

import argparse
import asyncio
import importlib.util
import json
import os
import shutil
import sys
import tempfile
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import count, islice, pairwise
from pathlib import Path
from random import Random
from statistics import median
from typing import Any, NamedTuple

import psutil

from benchmarks.measure import MB, Row, bug_reports, duration, print_table, source_files
from pi_lsp.app import App
from pi_lsp.commands import Caller, Context, parse_arguments
from pi_lsp.features import find_command
from tests.support.repo import Repo
from tests.support.server import keyless

FACTOR = 10
LEEWAY = 1.2
"""For noise, and for sorting."""
PROJECT_FILES = 100


class Request(NamedTuple):
    size: int
    """Of the input, in characters."""
    command: str
    arguments: dict[str, object]
    succeeded: Callable[[Any], object]


class Inputs:
    """Makes inputs of a given scale in `repo`, from the files of `source`."""

    def __init__(self, repo: Repo, source: Path) -> None:
        self._repo, self._source = repo, source
        self._chance, self._serials = Random(0), count()
        self._paths = [it for it in source_files(source) if (source / it).stat().st_size > 1000]
        self._copy(PROJECT_FILES, repo.root)
        self._reports = bug_reports(repo.root)

    def report(self, scale: int) -> Request:
        text = "\n\n".join(islice(self._reports, 10 * scale))[: 10_000 * scale]
        return Request(len(text), "pi.explore", {"query": text}, lambda result: result.places)

    def lazy_snippet(self, scale: int) -> Request:
        """Both the file and the snippet grow."""
        lines = _methods_of_decimal(300 * scale)
        pairs = list(pairwise(map(str.strip, lines)))
        counts = Counter(pairs)
        places = [
            at
            for at in range(2, len(lines) - 2)
            if lines[at].startswith("        if ")
            and counts[pairs[at - 2]] == counts[pairs[at]] == 1
        ]
        parts = [
            "".join([*lines[at - 2 : at], f"        note({at})\n", *lines[at : at + 2]])
            for at in places[:: len(places) // (2 * scale)][: 2 * scale]
        ]
        marker = "        # ... existing code ...\n"
        path, text = f"numbers_{next(self._serials)}.py", "".join(lines)
        self._repo.write({path: f"{text}# {path}\n"})
        patch = f"{path}\n```python\n{marker.join(['', *parts, ''])}```\n"
        return Request(
            len(text) + len(patch),
            "pi.edit",
            {"patch": patch, "infer": True, "dryRun": True},
            lambda result: result.files[0].diff.count("+        note(") == len(parts),
        )

    def package(self, scale: int) -> Request:
        """The first search, which indexes it."""
        name, site = f"package{next(self._serials)}", ".venv/lib/python3.11/site-packages"
        paths = self._copy(50 * scale, self._repo.root / site / name)
        self._repo.write(
            {
                f"{site}/{name}-1.0.dist-info/METADATA": f"Name: {name}\nVersion: 1.0\n",
                f"{site}/{name}-1.0.dist-info/RECORD": "".join(f"{name}/{it},,\n" for it in paths),
            }
        )
        return Request(
            sum((self._source / path).stat().st_size for path in paths),
            "pi.explore",
            {"query": "where is the value checked", "library": name},
            lambda result: result.places and not result.warnings,
        )

    def rules(self, scale: int) -> Request:
        """Each has a glob, a check and prose that names a file. The whole project is checked."""
        shutil.rmtree(self._repo.root / ".claude", ignore_errors=True)
        files, paths = {}, source_files(self._repo.root)
        for number in islice(self._serials, 50 * scale):
            check = json.dumps({"forbid": rf"\bold_api_{number}\s*\("})
            files[f".claude/rules/rule-{number}.md"] = (
                f"---\npaths: '**/*.{{py,x{number}}}'\nchecks: [{check}]\n---\n"
                f"Do as `{self._chance.choice(paths)}` does.\n"
            )
        self._repo.write({**files, "old.py": f"old_api_{number}()\n"})
        size = sum(map(len, files.values()))
        return Request(size, "pi.rules.check", {}, lambda result: len(result.findings) == 1)

    def _copy(self, number: int, folder: Path) -> list[str]:
        paths = self._chance.sample(self._paths, number)
        Repo(folder).write({path: (self._source / path).read_bytes() for path in paths})
        return paths


def _methods_of_decimal(about: int) -> list[str]:
    """About so many lines of the standard library's class, in whole methods."""
    spec = importlib.util.find_spec("_pydecimal")
    assert spec and spec.origin
    lines = Path(spec.origin).read_text(encoding="utf-8").splitlines(keepends=True)
    start = next(at for at, line in enumerate(lines) if line.startswith("    def _isnan("))
    ends = range(start + about, len(lines))
    end = next(at for at in ends if lines[at].startswith(("    def ", "    @")))
    return ["class Decimal:\n", *lines[start:end]]


def processor_seconds() -> float:
    """Of this process, and of its children, living or not."""
    living = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return time.process_time() + living + sum(os.times()[2:4])


def perform(app: App, root: Path, request: Request) -> float:
    command = find_command(request.command)
    args = parse_arguments(command.args, request.arguments)
    started = processor_seconds()
    result = asyncio.run(command.run(Context(app, app.project(root), Caller()), args))
    seconds = processor_seconds() - started
    assert request.succeeded(result), result
    return seconds


def peak_bytes(app: App, root: Path, request: Request) -> float:
    tracemalloc.start()
    try:
        perform(app, root, request)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def growth(
    app: App, root: Path, title: str, make: Callable[[int], Request], runs: int
) -> Iterator[Row]:
    perform(app, root, make(1))
    for figure, measure, repeats, shown in (
        ("time", perform, runs, duration),
        ("memory", peak_bytes, 1, lambda peak: f"{peak / MB:.1f} MB"),
    ):
        costs = []
        for scale in (1, FACTOR):
            requests = (make(scale) for _ in range(repeats))
            taken = [(measure(app, root, request), request.size) for request in requests]
            costs.append([median(column) for column in zip(*taken, strict=True)])
        (usual, usual_size), (large, large_size) = costs
        factor = large_size / usual_size
        yield Row(
            f"{title}, {factor:.1f} times the size: {figure}",
            f"≤ {LEEWAY * factor:.1f}×",
            f"{large / usual:.1f}× ({shown(usual)} to {shown(large)})",
            large / usual <= LEEWAY * factor,
        )


def rows(app: App, repo: Repo, source: Path) -> Iterator[Row]:
    inputs = Inputs(repo, source)
    app.project(repo.root).index.build(None)
    yield from growth(app, repo.root, "A pasted report", inputs.report, 5)
    yield from growth(app, repo.root, "A rule set", inputs.rules, 1)
    shutil.rmtree(repo.root / ".claude")
    yield from growth(app, repo.root, "A lazy snippet and its file", inputs.lazy_snippet, 5)
    yield from growth(app, repo.root, "A package", inputs.package, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a repository of 500 Python files or more")
    source = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(keyless(Path(scratch)), XDG_CACHE_HOME=scratch, XDG_STATE_HOME=scratch)
        repo = Repo.create(Path(scratch, "project"))
        repo.write({".gitignore": ".venv/\n", ".venv/pyvenv.cfg": ""})
        with closing(App()) as app:
            sys.exit(not print_table(rows(app, repo, source)))


if __name__ == "__main__":
    main()
