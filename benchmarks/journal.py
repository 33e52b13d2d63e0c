"""`kill -9` at random moments of a journal write, and what a long journal costs to open.

The writer is the journal's own code in a loop, since a command spends too little of its life
writing for a random kill to land there. The next start is the real CLI.
"""

import json
import os
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import MB, Row, duration, print_table, run, timed
from pi_lsp.agent.journal import Journal, RunRecord
from tests.support.kills import kill_a_writer
from tests.support.server import PI_LSP

KILLS = 100
LONG_JOURNAL_RUNS = 500


def _cli(root: Path, *arguments: str) -> dict:
    return json.loads(run([str(PI_LSP), "kickoff", *arguments, "--root", ".", "--json"], root))


def _seconds_to_list(root: Path) -> float:
    journal = Journal(root)
    journal.add(
        RunRecord("explore", None, "a run", [{"role": "tool", "content": "x = 1\n" * 300}] * 50)
    )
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
