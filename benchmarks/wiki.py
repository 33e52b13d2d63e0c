"""How the wiki scales, how a warm search compares with ripgrep, and stashing under `kill -9`.

The vaults are generated: pages of about 3 KB in Zipf-distributed words, with frontmatter, headings,
code and five links each. Times are wall-clock medians, taken through a running server.
"""

import os
import random
import string
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import median

from benchmarks.client import PI_LSP, Server

SIZES = (1_000, 10_000)
REPEATS = 3
QUERIES = 50
KILLS = 100


def make_vault(folder: Path, size: int) -> list[str]:
    """Returns three-word queries that its pages answer."""
    chance = random.Random(1)
    letters = string.ascii_lowercase
    words = ["".join(chance.choices(letters, k=chance.randint(3, 10))) for _ in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def prose(count: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=count))

    for number in range(size):
        sections = (
            f"## Part {part}\n\n{prose(40)} [[page-{chance.randrange(size)}#Part {part}]].\n\n"
            f"- {prose(15)}\n- `{prose(2)}` {prose(13)}\n"
            for part in range(5)
        )
        head = f"---\ntags: [{prose(1)}]\n---\n# {prose(3)}\n\n```sh\n{prose(10)}\n```\n"
        page = folder / "wiki" / f"folder-{number % 20}" / f"page-{number}.md"
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text("\n".join([head, *sections]))
    return [prose(3) for _ in range(QUERIES)]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(scratch: Path, size: int) -> dict[str, float]:
    vault = scratch / f"vault-{size}"
    queries = make_vault(vault, size)
    (scratch / "project").mkdir(exist_ok=True)
    times: dict[str, list[float]] = {name: [] for name in ("index", "lint", "warm", "rg", "edit")}
    for repeat in range(REPEATS):
        env = {"PI_LSP_WIKI": str(vault), "XDG_CACHE_HOME": str(scratch / f"cache-{size}-{repeat}")}
        with Server(scratch / "project", env | keyless(scratch)) as server:

            def search(query: str, server: Server = server) -> None:
                assert server.command("pi.wiki.search", {"query": query})["pages"]

            # Imports would flatter the ratios, so they are paid for first, on no pages at all.
            (vault / "wiki").rename(vault / ".aside")
            server.command("pi.wiki.search", {"query": "nothing"})
            server.command("pi.wiki.lint")
            (vault / ".aside").rename(vault / "wiki")

            times["index"].append(seconds(partial(search, queries[0])))
            times["lint"].append(seconds(partial(server.command, "pi.wiki.lint")))
            for query in queries:
                rg = ["rg", "-i", "-l", query.replace(" ", "|"), str(vault)]
                times["warm"].append(seconds(partial(search, query)))
                times["rg"].append(seconds(partial(subprocess.run, rg, capture_output=True)))
            (vault / "wiki/folder-0/page-0.md").write_text(f"# Edited {'x' * (repeat + 20)}\n")
            times["edit"].append(seconds(partial(search, "x" * (repeat + 20))))
    return {name: median(values) for name, values in times.items()}


def keyless(scratch: Path) -> dict[str, str]:
    """No config file and no model, whatever the user has set."""
    names = ("CHEAP_MODEL", "PI_LSP_EMBED_MODEL", "PI_LSP_RERANK_MODEL")
    return {"XDG_CONFIG_HOME": str(scratch / "no-config"), **dict.fromkeys(names, "")}


def kill_stashes(vault: Path, runs: int) -> Counter[str]:
    """Kills stashes of a 900 KB text, and counts what each left: no page, a whole one, or damage.

    Half die at any moment of the run, and half within 3 ms of first touching the vault.
    """
    chance, tally = random.Random(1), Counter[str]()
    text = "# Same title\n\n" + "A line that must not be cut short.\n" * 25_000 + "The end.\n"
    env = {**os.environ, **keyless(vault), "PI_LSP_WIKI": str(vault)}
    command = [PI_LSP, "wiki", "stash", "--root", str(vault)]
    stash = partial(subprocess.run, command, input=text.encode(), env=env, capture_output=True)
    duration = seconds(lambda: stash().check_returncode())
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


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(Path(folder), size) for size in SIZES)
        (Path(folder) / "killed").mkdir()
        tally = kill_stashes(Path(folder) / "killed", KILLS)

    def both(name: str) -> str:
        return f"{small[name] * 1000:,.1f} ms and {large[name] * 1000:,.1f} ms"

    print("| Wiki of 1,000 and of 10,000 pages | Target | Measured |\n|---|---|---|")
    for name in ("lint", "index"):
        ratio = large[name] / small[name]
        print(f"| Time to {name} | at most 12× | {ratio:.1f}× ({both(name)}) |")
    print(f"| Warm keyword search | under one `rg` pass: {both('rg')} | {both('warm')} |")
    print(f"| Search straight after a page is saved | | {both('edit')} |")
    print(
        f"| {KILLS} stashes under `kill -9` | none damaged | {tally['damaged']} damaged,"
        f" {tally['whole page']} left a whole page, {tally['no page']} left none |"
    )


if __name__ == "__main__":
    main()
