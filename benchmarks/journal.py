"""`kill -9` at random moments of a journal write.

The writer is the journal's own code in a loop, since a command spends too little of its life
writing for a random kill to land there. The next start is the real CLI.
"""

import os
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Row, print_table
from tests.support.kills import kill_a_writer

KILLS = 100


def main() -> None:
    kills = []
    for seed in range(KILLS):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            for name in ("STATE", "CACHE"):
                os.environ[f"XDG_{name}_HOME"] = str(root / name)
            kills.append(kill_a_writer(root, random.Random(seed)))
    faults = [fault for kill in kills for fault in kill.faults]
    cut = sum(kill.cut_a_record for kill in kills)
    measured = f"{len(faults)} ({cut} kills left a record cut short)"
    print_table([Row(f"Faults after {KILLS} kills of a journal write", "0", measured, not faults)])
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
