"""`kill -9` at random moments of a journal write, and what a long journal costs to open.

The writer is the journal's own code in a loop, since a command spends too little of its life
writing for a random kill to land there. The next start is the real CLI.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.client import PI_LSP
from benchmarks.measure import MB, Row, duration, print_table, run, timed
from pi_lsp.plans.journal import Journal, Run

KILLS = 100
LONG_JOURNAL_RUNS = 500

_WRITER = """
import itertools, pathlib, sys
from pi_lsp.plans.journal import Journal, Run
journal = Journal(pathlib.Path(sys.argv[1]))
for number in itertools.count():
    text = "x" * (8_000_000 if number >= int(sys.argv[2]) else 1_000)
    assert not journal.add(Run("explore", None, str(number), [{"role": "user", "content": text}]))
    print(number, flush=True)
"""


@dataclass(frozen=True)
class Kill:
    cut_a_record: bool
    faults: list[str]


def kill_a_writer(root: Path, chance: random.Random) -> Kill:
    """A few small records come first. The kill follows the first bytes of a large one."""
    location, small = Journal(root).location, chance.randint(1, 5)
    command = [sys.executable, "-c", _WRITER, str(root), str(small)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
        assert writer.stdout
        finished = [writer.stdout.readline().strip() for _ in range(small)]
        while location.stat().st_size < 100_000 and writer.poll() is None:
            time.sleep(0.0002)
        time.sleep(chance.uniform(0, 0.006))
        writer.kill()
        finished += writer.stdout.read().split()
    cut = not location.read_bytes().endswith(b"\n")

    faults = []
    summaries = [point["summary"] for point in _cli(root, "set", "after")["tree"]]
    if summaries not in (finished, [*finished, str(len(finished))]):
        faults.append(f"{finished} were finished, but the journal holds {summaries}")
    if "after" not in Journal(root).read().labels:
        faults.append("a record written after the kill was lost")
    return Kill(cut, faults)


def _cli(root: Path, *arguments: str) -> dict:
    return json.loads(run([str(PI_LSP), "kickoff", *arguments, "--root", ".", "--json"], root))


def _seconds_to_list(root: Path) -> float:
    journal = Journal(root)
    journal.add(Run("explore", None, "a run", [{"role": "tool", "content": "x = 1\n" * 300}] * 50))
    record = json.loads(journal.location.read_bytes())
    lines = (json.dumps(record | {"id": n + 1}) + "\n" for n in range(LONG_JOURNAL_RUNS))
    journal.location.write_text("".join(lines))
    return timed(_cli, root, "list")


def main() -> None:
    kills = []
    for seed in range(KILLS + 1):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            os.environ["XDG_STATE_HOME"] = str(root / "state")
            if seed < KILLS:
                kills.append(kill_a_writer(root, random.Random(seed)))
            else:
                seconds = _seconds_to_list(root)
                megabytes = Journal(root).location.stat().st_size / MB
    faults = [fault for kill in kills for fault in kill.faults]
    cut = sum(kill.cut_a_record for kill in kills)
    listing = f"`pi-lsp kickoff list` on {LONG_JOURNAL_RUNS} runs ({megabytes:.0f} MB)"
    print_table(
        [
            Row(
                f"Faults after {KILLS} kills of a journal write",
                "0",
                f"{len(faults)} ({cut} kills left a record cut short)",
                not faults,
            ),
            Row(listing, "none", duration(seconds), True),
        ]
    )
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
