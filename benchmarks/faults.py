"""`kill -9` at random moments of an index build, and bit flips at random places in its cache.

python -m benchmarks.faults DIR [--rounds 100]
"""

import argparse
import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.measure import Row, family, print_table, questions, run, source_files, timed
from tests.support.server import PI_LSP


class Trial:
    def __init__(self, root: Path, cache: Path) -> None:
        self.root, self.cache = root, cache
        self.env = {"XDG_CACHE_HOME": str(cache)}
        self.chance = random.Random(0)
        self.questions = list(islice(questions(root), 10))
        self.build_seconds = timed(self.command, "index")
        self.expected = [self.command("explore", question) for question in self.questions]

    def command(self, *arguments: str) -> object:
        return json.loads(run([PI_LSP, *arguments, "--json"], self.root, self.env))

    def recovers(self) -> bool:
        """Whether the next start answers as if nothing had happened."""
        self.command("index")
        at = self.chance.randrange(len(self.questions))
        return self.command("explore", self.questions[at]) == self.expected[at]

    def kill_a_build(self) -> int:
        """Half are cold, and half must merge with what is cached. Gives the surviving workers."""
        if self.chance.random() < 0.5:
            shutil.rmtree(self.cache)
        else:
            paths = source_files(self.root)
            for path in self.chance.sample(paths, len(paths) * 3 // 4):
                os.utime(self.root / path)
        with subprocess.Popen(
            [PI_LSP, "index"], cwd=self.root, env=os.environ | self.env, stdout=subprocess.DEVNULL
        ) as process:
            # Saving is a sliver of a build, so half of the kills wait for it to begin.
            if self.chance.random() < 0.5:
                time.sleep(self.chance.uniform(0, self.build_seconds))
            else:
                while process.poll() is None and not any(self.cache.rglob("*-tmp")):
                    pass
                time.sleep(self.chance.uniform(0, 0.01))
            processes = []
            with suppress(psutil.NoSuchProcess):
                processes = family(process.pid)
            process.kill()
        deadline = time.monotonic() + 5
        while (alive := list(filter(is_running, processes))) and time.monotonic() < deadline:
            time.sleep(0.02)
        return len(alive)

    def flip_a_bit(self) -> None:
        """The modification time is put back, as it would be after a fault of the disk."""
        path = self.chance.choice(sorted(self.cache.rglob("*.segment")))
        before, data = path.stat(), bytearray(path.read_bytes())
        data[self.chance.randrange(len(data))] ^= 1 << self.chance.randrange(8)
        path.write_bytes(data)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def digest(self) -> bytes:
        files = (path for path in sorted(self.root.rglob("*")) if path.is_file())
        return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()


def is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def faults(trial: Trial, rounds: int) -> Iterator[Row]:
    def row(figure: str, count: int) -> Row:
        return Row(figure, "0", str(count), not count)

    before = trial.digest()
    survivors = wrong = 0
    for _ in range(rounds):
        survivors += trial.kill_a_build()
        wrong += not trial.recovers()
    yield row(f"Wrong answers after {rounds} killed builds", wrong)
    yield row("Workers that outlived them", survivors)
    wrong = 0
    for _ in range(rounds // 4):
        trial.flip_a_bit()
        wrong += not trial.recovers()
    yield row(f"Wrong answers after {rounds // 4} flipped bits", wrong)
    yield row("Temporary files left in the cache", len(list(trial.cache.rglob("*-tmp"))))
    yield row("Changes to the repository", int(trial.digest() != before))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of Python or C, which is copied")
    parser.add_argument("--rounds", type=int, default=100)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(args.folder, Path(scratch, "copy"), symlinks=True)
        run(["git", "init"], root)
        sys.exit(not print_table(faults(Trial(root, Path(scratch, "cache")), args.rounds)))


if __name__ == "__main__":
    main()
