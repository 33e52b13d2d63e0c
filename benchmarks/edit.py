"""Edits: how often they are right, how their time grows, and what `kill -9` leaves of a patch.

The case table and the patches of many files go through the CLI. The other cases are too many for
that, and the timings too short, so they call the functions that the command calls.
"""

import argparse
import ast
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path

from benchmarks import inference
from benchmarks.measure import Row, at_most, duration, print_table, ratio, timed
from benchmarks.replies import reply_rows
from pi_lsp.app import Project
from pi_lsp.edit import Pair, edit_file
from pi_lsp.edit.formats import may_hold_patch
from pi_lsp.edit.syntax_worker import find_breakage
from pi_lsp.errors import Refusal
from pi_lsp.syntax import LANGUAGES, parse
from pi_lsp.text import File, RelPath
from pi_lsp.workspace import Buffers
from tests.support.edits.cuts import cuts, verdict
from tests.support.edits.faults import cases
from tests.support.edits.kills import FILES, kill_patches
from tests.support.edits.scoring import TABLE, outcome
from tests.support.server import PI_LSP

PARTS = ("cases", "replies", "cuts", "time", "kills")
CUT_SUFFIXES = {
    "Python": (".py",),
    "YAML": (".yml", ".yaml"),
    "Go": (".go",),
    "TypeScript": (".ts",),
}
CUTS = 3_000
"""For each language."""
KILLS = 100
LINES = 10_000
GROWTH = 8
"""Linear time grows by this factor too, and quadratic time by its square."""

Workload = Callable[[int], tuple[str, list[Pair]]]


def _distinct(lines: int) -> str:
    return "".join(f"def f{n}(a):\n\treturn a + {n}\n" for n in range(lines // 2))


def _alike(lines: int) -> str:
    half = "\ttotal += 1\n" * (lines // 2)
    return f"\tfirst = 0\n{half}\tmiddle = 0\n{half}\tlast = 0\n"


def _asked(lines: int, end: str = "") -> str:
    return "    total += 1\n" * lines + end


WORKLOADS: dict[str, Workload] = {
    "distinct lines, matched": lambda n: (
        _distinct(n),
        [Pair("def f4000(a):\n  return a + 4000\n", "def f4000(a):\n  return 0\n")],
    ),
    "distinct lines, refused": lambda n: (
        _distinct(n),
        [Pair("def f4000(a):\n  return a - 4000\n", "pass\n")],
    ),
    "near-identical lines, two edits far apart": lambda n: (
        _alike(n),
        [Pair("    first = 0\n" + _asked(3), _asked(1)), Pair(_asked(3, "    last = 0\n"), "")],
    ),
    "near-identical lines, a quarter of them matched": lambda n: (
        _alike(n),
        [Pair(_asked(n // 4, "    middle = 0\n"), _asked(n // 4, "    middle = 1\n"))],
    ),
    "near-identical lines, a quarter of them missed": lambda n: (
        _alike(n),
        [Pair(_asked(n // 4, "    middle = 2\n"), "pass\n")],
    ),
    "near-identical lines, three ambiguous": lambda n: (_alike(n), [Pair(_asked(3), "pass\n")]),
    "near-identical lines, a quarter ambiguous": lambda n: (
        _alike(n),
        [Pair(_asked(n // 4), "pass\n")],
    ),
}


def _seconds(workload: Workload, lines: int) -> float:
    text, pairs = workload(lines)

    def run() -> None:
        with suppress(Refusal):
            edit_file(File(RelPath("a.py"), text), pairs).diff()

    return min(timed(run) for _ in range(3))


def _through_cli(root: Path, case: dict) -> str | None:
    location = root / case["path"]
    location.write_bytes(case["text"].encode())
    edits = json.dumps([{"old": case["old"], "new": case["new"]}])
    command = [PI_LSP, "edit", case["path"], "--edits", edits]
    refused = subprocess.run(command, cwd=root, capture_output=True).returncode == 1
    after = location.read_bytes().decode()
    return None if refused and after == case["text"] else after


def _score(name: str, made: Iterable[dict], run: Callable[[dict], str | None], share: float) -> Row:
    verdicts: Counter[str] = Counter()
    for case in made:
        result = run(case)
        verdicts[
            "right" if result == case["expect"] else "refused" if result is None else "wrong"
        ] += 1
    measured = f"{verdicts['right']:,} / {verdicts['refused']} / {verdicts['wrong']}"
    met = verdicts["right"] >= share * verdicts.total() and not verdicts["wrong"]
    figure = f"{name}: right / wrongly refused / wrong write"
    return Row(figure, f"≥ {share:.0%} right, no wrong write", measured, met)


def case_rows(root: Path) -> Iterator[Row]:
    yield _score("The case table", TABLE, lambda case: _through_cli(root, case), 1)
    yield _score("Generated pairs of faults", cases(2, 40, seed=2), outcome, 0.98)
    yield _score("Generated triples of faults", cases(3, 8, seed=3), outcome, 0.98)


def cut_rows(folders: Sequence[Path], seed: int) -> Iterator[Row]:
    sources = sorted(
        path
        for folder in folders
        for suffix in chain(*CUT_SUFFIXES.values())
        for path in folder.rglob(f"*{suffix}")
        if path.is_file() and 600 < path.stat().st_size < 30_000
    )
    for language, suffixes in CUT_SUFFIXES.items():
        paths = [path for path in sources if path.suffix in suffixes]
        chance, verdicts = random.Random(seed), Counter[str]()
        while paths and verdicts.total() < CUTS:
            path = chance.choice(paths)
            text = path.read_text("utf-8", "replace")
            verdicts.update(filter(None, map(verdict, cuts(path.name, text, chance, tries=20))))
        kinds = ("right", "as given", "refused", "warned", "changed", "invalid")
        yield Row(
            f"Cuts from {language} files: {' / '.join(kinds)}",
            "none changed or invalid",
            " / ".join(f"{verdicts[kind]:,}" for kind in kinds),
            bool(paths) and not verdicts["changed"] and not verdicts["invalid"],
        )


def _patch_seconds(root: Path, files: int) -> float:
    block = "<<<<<<< SEARCH\n    return 1\n=======\n    return 2\n>>>>>>> REPLACE\n"
    patch = "".join(f"f{n}.py\n{block}" for n in range(files)).encode()
    with tempfile.TemporaryDirectory(dir=root) as folder:
        for n in range(files):
            Path(folder, f"f{n}.py").write_text(f"def f{n}():\n    return 1\n", "utf-8")
        started = time.perf_counter()
        subprocess.run([PI_LSP, "edit"], cwd=folder, input=patch, check=True, capture_output=True)
        return time.perf_counter() - started


def _syntax_rows() -> Iterator[Row]:
    functions = {
        "python": "def f{0}(a):\n    return g(a, {0})\n",
        "typescript": "function f{0}(a: number) {{\n  return g(a, {0}); }}\n",
    }
    for name, function in functions.items():
        language, text = LANGUAGES[name], "".join(map(function.format, range(2_500)))
        parser = ast.parse if name == "python" else partial(parse, language)
        one = min(timed(parser, text.encode()) for _ in range(5))
        for result, new in (("sound", "g(a, -1)"), ("broken", "g(a, -)")):
            after = text.replace("g(a, 1200)", new)
            ours = min(timed(find_breakage, language, text, after, None) for _ in range(5))
            yield ratio(
                f"Checking 5,000 lines of {name}, {result}, against a parse", ours, one, 1.5
            )


def time_rows(root: Path) -> Iterator[Row]:
    for name, workload in WORKLOADS.items():
        small, large = _seconds(workload, LINES), _seconds(workload, GROWTH * LINES)
        detail = f"{duration(small)} at {LINES:,} lines"
        yield at_most(
            f"Time for {GROWTH}× the lines: {name}", large / small, 2 * GROWTH, "×", detail
        )
    text = _distinct(LINES)
    detection = min(timed(may_hold_patch, text) for _ in range(20))
    yield at_most(f"Looking for a paste in {LINES:,} lines", detection * 1000, 5, " ms")
    few, many = (min(_patch_seconds(root, files) for _ in range(3)) for files in (200, 1_000))
    yield ratio("A patch of 1,000 files against one of 200", many, few, 6)
    yield from _syntax_rows()


def kill_rows(root: Path) -> Iterator[Row]:
    (root / "kills").mkdir()
    states = kill_patches(root / "kills", KILLS, seed=1)
    yield Row(
        f"{KILLS} kills while a patch writes {FILES} files",
        "every file whole, no clean-up",
        ", ".join(f"{count} left them {state}" for state, count in sorted(states.items())),
        states.keys() <= {"old", "new", "new and old"},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--replies",
        nargs=2,
        type=Path,
        metavar=("CASES", "CLONES"),
        help="edits-real.jsonl.xz, and a folder for its repositories",
    )
    parser.add_argument("--cuts", nargs="+", type=Path, help="folders of real code to cut from")
    parser.add_argument("--seed", type=int, default=0, help="for the cuts")
    parser.add_argument("--commits", type=Path, help="the eight checkouts, to infer edits in")
    args = parser.parse_args()
    os.environ["PATH"] = f"{Path(PI_LSP).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_CACHE_HOME"] = f"{folder}/state"
        root = Path(folder, "files").resolve()
        root.mkdir()
        with (
            tempfile.TemporaryDirectory() as empty,
            closing(Project(Path(empty).resolve(), Buffers())) as project,
        ):
            parts = {
                "cases": case_rows(root),
                "replies": reply_rows(project, *args.replies) if args.replies else (),
                "cuts": cut_rows(args.cuts, args.seed) if args.cuts else (),
                "time": time_rows(root),
                "kills": kill_rows(root),
            }
            met = print_table(chain.from_iterable(parts[name] for name in args.only))
        if args.commits:
            inference.report(args.commits)
    sys.exit(not met)


if __name__ == "__main__":
    main()
