"""Fuzzy edit: how often it is right, how its time grows, and what `kill -9` leaves of a patch.

The case table goes through the CLI. The generated cases are too many for that, and the timings
too short, so they call the functions that the command calls.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.measure import Row, at_most, duration, print_table, timed
from pi_lsp.edit import Pair, edit_file
from pi_lsp.edit.formats import may_hold_patch
from pi_lsp.errors import Refusal
from pi_lsp.text import File, RelPath
from tests.support.edits.faults import cases
from tests.support.edits.kills import FILES, kill_patches
from tests.support.edits.scoring import TABLE, outcome
from tests.support.server import PI_LSP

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


def rows(root: Path) -> Iterator[Row]:
    yield _score("The case table", TABLE, lambda case: _through_cli(root, case), 1)
    yield _score("Generated pairs of faults", cases(2, 40, seed=2), outcome, 0.98)
    yield _score("Generated triples of faults", cases(3, 8, seed=3), outcome, 0.98)
    for name, workload in WORKLOADS.items():
        small, large = _seconds(workload, LINES), _seconds(workload, GROWTH * LINES)
        detail = f"{duration(small)} at {LINES:,} lines"
        yield at_most(
            f"Time for {GROWTH}× the lines: {name}", large / small, 2 * GROWTH, "×", detail
        )
    text = _distinct(LINES)
    detection = min(timed(may_hold_patch, text) for _ in range(20))
    yield at_most(f"Looking for a paste in {LINES:,} lines", detection * 1000, 5, " ms")
    (root / "kills").mkdir()
    states = kill_patches(root / "kills", KILLS, seed=1)
    yield Row(
        f"{KILLS} kills while a patch writes {FILES} files",
        "every file whole, no clean-up",
        ", ".join(f"{count} left them {state}" for state, count in sorted(states.items())),
        states.keys() <= {"old", "new", "new and old"},
    )


def main() -> None:
    os.environ["PATH"] = f"{Path(PI_LSP).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_CACHE_HOME"] = f"{folder}/state"
        met = print_table(rows(Path(folder)))
    sys.exit(not met)


if __name__ == "__main__":
    main()
