"""Writers killed at random moments. The tests kill a few, and the benchmarks a hundred."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pi_lsp.agent.journal import Journal
from tests.support.server import PI_LSP, keyless

_WRITER = """
import itertools, pathlib, sys
from pi_lsp.agent.journal import Journal, RunRecord
journal = Journal(pathlib.Path(sys.argv[1]))
for number in itertools.count():
    text = "x" * (8_000_000 if number >= int(sys.argv[2]) else 1_000)
    messages = [{"role": "user", "content": text}]
    assert not journal.add(RunRecord("explore", None, str(number), messages))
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
    label = [PI_LSP, "kickoff", "set", "after", "--root", ".", "--json"]
    tree = json.loads(subprocess.check_output(label, cwd=root, stdin=subprocess.DEVNULL))["tree"]
    summaries = [point["summary"] for point in tree]
    if summaries not in (finished, [*finished, str(len(finished))]):
        faults.append(f"{finished} were finished, but the journal holds {summaries}")
    if "after" not in Journal(root).read().labels:
        faults.append("a record written after the kill was lost")
    return Kill(cut, faults)


def kill_stashes(vault: Path, runs: int) -> Counter[str]:
    """Kills stashes of a 900 KB text, and counts what each left: no page, a whole one, or damage.

    Half die at any moment of the run, and half within 3 ms of first touching the vault.
    """
    chance, tally = random.Random(1), Counter[str]()
    text = "# Same title\n\n" + "A line that must not be cut short.\n" * 25_000 + "The end.\n"
    env = {**os.environ, **keyless(vault), "PI_LSP_WIKI": str(vault)}
    command = [PI_LSP, "wiki", "stash", "--root", str(vault)]
    stash = partial(subprocess.run, command, input=text.encode(), env=env, capture_output=True)
    started = time.perf_counter()
    stash().check_returncode()
    duration = time.perf_counter() - started
    for run in range(runs):
        names, before = set(os.listdir(vault)), _pages(vault)
        with tempfile.TemporaryFile("w+") as source:
            source.write(text)
            source.seek(0)
            process = subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL, env=env)
        while run % 2 and process.poll() is None and names >= set(os.listdir(vault)):
            time.sleep(0.0002)
        time.sleep(chance.uniform(0, 0.003 if run % 2 else duration))
        process.kill()
        process.wait()
        after = _pages(vault)
        new = [after[name] for name in after.keys() - before.keys()]
        sound = before.items() <= after.items() and all(page.endswith(text) for page in new)
        tally["damaged" if not sound else "whole page" if new else "no page"] += 1
    stash().check_returncode()
    tally["damaged"] += len(os.listdir(vault)) - len(_pages(vault))  # what nothing cleaned up
    return tally


def _pages(vault: Path) -> dict[str, str]:
    return {page.name: page.read_text() for page in vault.glob("*.md")}
