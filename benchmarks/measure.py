"""What the speed, soak and fault benchmarks share: timing, memory, questions and the table."""

import os
import random
import re
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import psutil

MB = 1e6

_IDENTIFIER = re.compile(r"\b[A-Za-z][a-z]{2,}(?:_[a-z]{2,}|[A-Z][a-z]{2,})+\b")
_WORD = re.compile(r"(?<= )[a-z]{4,12}(?= )")
_QUESTIONS = (
    "where is the {0} {1} checked",
    "how does {0} {1} work with a {2} {3}",
    "fix the {0} of {name} when the {1} is {2}",
    "who uses {name}",
    "{name}",
    "tests for {0} {1}",
)


class Row(NamedTuple):
    figure: str
    target: str
    measured: str
    met: bool


def at_most(figure: str, value: float, limit: float, unit: str, detail: str = "") -> Row:
    measured = f"{value:,.{0 if value >= 20 else 2}f}{unit}"
    if detail:
        measured += f" ({detail})"
    return Row(figure, f"≤ {limit:,g}{unit}", measured, value <= limit)


def ratio(figure: str, ours: float, theirs: float, limit: float) -> Row:
    detail = f"{duration(ours)} against {duration(theirs)}"
    return at_most(figure, ours / theirs, limit, "×", detail)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def print_table(rows: Iterable[Row]) -> bool:
    """Prints each row as it is measured, then the targets missed. True if there are none."""
    print("| Figure | Measured |\n|---|---|")
    missed = []
    for row in rows:
        print(f"| {row.figure} | {row.measured} |", flush=True)
        if not row.met:
            missed.append(row)
    for row in missed:
        print(f"\nMissed: {row.figure} should be {row.target}.")
    return not missed


def timed(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def percentile(values: Iterable[float], share: float) -> float:
    ordered = sorted(values)
    return ordered[min(int(share * len(ordered)), len(ordered) - 1)]


def run(command: Sequence[str], folder: Path, env: Mapping[str, str] | None = None) -> bytes:
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr.decode(errors='replace')}")
    return done.stdout


def family(pid: int) -> list[psutil.Process]:
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def resident_bytes(processes: Iterable[psutil.Process]) -> int:
    """Summed, so pages that the processes share count once for each."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def source_files(root: Path) -> list[str]:
    """The Python and C files, sorted."""
    listed = run(["git", "ls-files", "-zco", "--exclude-standard", "*.py", "*.c"], root)
    return sorted(os.fsdecode(listed).split("\0")[:-1])


def questions(root: Path, seed: int = 0) -> Iterator[str]:
    """Endless, each in the words of one random file, so common words come up most."""
    chance, paths = random.Random(seed), source_files(root)
    while True:
        text = (root / chance.choice(paths)).read_text(errors="replace")
        names, words = _IDENTIFIER.findall(text), _WORD.findall(text)
        if names and len(words) >= 4:
            template = chance.choice(_QUESTIONS)
            yield template.format(*chance.sample(words, 4), name=chance.choice(names))


def bug_reports(root: Path) -> Iterator[str]:
    """Endless, each with a title, eight sentences, 25 lines of code, a frame and an error."""
    chance, paths, asked = random.Random(1), source_files(root), questions(root, seed=1)
    while True:
        path = chance.choice(paths)
        lines = (root / path).read_text(encoding="utf-8", errors="replace").splitlines()
        title, error, *sentences = islice(asked, 10)
        start = chance.randrange(len(lines) + 1)
        code = "\n".join(lines[start : start + 25])
        trace = f'  File "/srv/{path}", line {start + 1}\nValueError: {error}'
        yield f"{title}\n{'. '.join(sentences)}\n```\n{code}\n```\n{trace}"
