"""A month of typing and asking in minutes: does the server end as it stood after warming up?

python -m benchmarks.soak DIR [--queries 10000]
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.measure import (
    MB,
    Row,
    family,
    percentile,
    print_table,
    questions,
    resident_bytes,
    source_files,
    timed,
)
from tests.support.server import Server

EDITS_PER_QUERY = 10
OPEN_FILES = 8
STAGES = 10


class Standing(NamedTuple):
    megabytes: float
    descriptors: int
    threads: int
    p95_ms: float


def stage(server: Server, paths: list[str], asked: list[str], serial: int) -> Standing:
    """Each stage types new words into the same files in the same order, so they compare."""
    chance, buffers, times = random.Random(0), dict[str, str](), []
    for number, question in enumerate(asked):
        if number % 25 == 0:
            path = chance.choice(paths)
            if path not in buffers:
                buffers[path] = (server.root / path).read_text()
                server.open(path, buffers[path])
            if len(buffers) > OPEN_FILES:
                server.close(oldest := next(iter(buffers)))
                del buffers[oldest]
        for edit in range(EDITS_PER_QUERY):
            text = f"{buffers[path]}\ndef typed_{serial}_{number}_{edit}(): ...\n"
            server.change(path, text)
        if number % 25 == 24:
            (server.root / path).write_text(text)
            server.notify("textDocument/didSave", {"textDocument": server.document(path)})
        times.append(timed(server.command, "pi.explore", {"query": question}))
    time.sleep(2)
    processes = family(server.process.pid)
    standing = Standing(
        resident_bytes(processes) / MB,
        sum(process.num_fds() for process in processes),
        sum(process.num_threads() for process in processes),
        percentile(times, 0.95) * 1000,
    )
    for path in buffers:
        server.close(path)
    return standing


def soak(root: Path, cache: Path, queries: int) -> Iterator[Row]:
    paths, source = source_files(root), questions(root)
    asked = [next(source) for _ in range(queries // STAGES)]
    with Server(root, {"XDG_CACHE_HOME": str(cache)}) as server:
        server.wait_for_index()
        standings = []
        for serial in range(1 + STAGES):
            standings.append(stage(server, paths, asked, serial))
            print(standings[-1], file=sys.stderr)
        processes = family(server.process.pid)
    for name, first, last in zip(
        ("Memory, MB", "Descriptors", "Threads", "Edit to answer, p95, ms"),
        standings[0],
        standings[-1],
        strict=True,
    ):
        measured = f"{last / first - 1:+.1%} ({first:.0f} to {last:.0f})"
        yield Row(name, "≤ +10%", measured, last <= 1.1 * first)
    _, alive = psutil.wait_procs(processes, timeout=5)
    yield Row("Processes that outlive the server", "0", str(len(alive)), not alive)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a repository of Python, which is copied")
    parser.add_argument("--queries", type=int, default=10_000, help="each after ten edits")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(args.folder, Path(scratch, "copy"), symlinks=True)
        sys.exit(not print_table(soak(root, Path(scratch, "cache"), args.queries)))


if __name__ == "__main__":
    main()
