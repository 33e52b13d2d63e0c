"""The first search of an installed Django, against indexing Django's repository.

python -m benchmarks.packages --django DIR --project DIR

The project is any folder whose `.venv` has Django installed.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import duration, run, timed
from tests.support.server import PI_LSP, keyless

REPEATS = 2
SEARCH = [PI_LSP, "explore", "where is the session cookie signed", "--library", "django"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--django", type=Path, required=True)
    parser.add_argument("--project", type=Path, required=True)
    options = parser.parse_args()
    builds, firsts, seconds = [], [], []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as cache:
            env = keyless(Path(cache)) | {"XDG_CACHE_HOME": cache}
            builds.append(timed(run, [PI_LSP, "index"], options.django, env))
            firsts.append(timed(run, SEARCH, options.project, env))
            seconds.append(timed(run, SEARCH, options.project, env))
    build, first = median(builds), median(firsts)
    print("| Figure | Measured |\n|---|---|")
    print(
        f"| First search of the package, against indexing the repository |"
        f" {first / build:.2f}× ({duration(first)} against {duration(build)}) |"
    )
    print(f"| A later one-shot search | {duration(median(seconds))} |")


if __name__ == "__main__":
    main()
