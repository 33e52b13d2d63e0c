"""How the wiki scales, how a warm search compares with ripgrep, and stashing under `kill -9`.

The vaults are generated: pages of about 3 KB in Zipf-distributed words, with frontmatter, headings,
code and five links each. Times are wall-clock medians, taken through a running server.
"""

import random
import string
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import median

from tests.support.kills import kill_stashes
from tests.support.server import Server, keyless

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


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(Path(folder), size) for size in SIZES)
        (Path(folder) / "killed").mkdir()
        tally = kill_stashes(Path(folder) / "killed", KILLS)

    def both(name: str) -> str:
        return f"{small[name] * 1000:,.1f} ms and {large[name] * 1000:,.1f} ms"

    print("| Wiki of 1,000 and of 10,000 pages | Measured |\n|---|---|")
    for name in ("lint", "index"):
        ratio = large[name] / small[name]
        print(f"| Time to {name} | {ratio:.1f}× ({both(name)}) |")
    print(f"| Warm keyword search | {both('warm')} |")
    print(f"| One `rg` pass | {both('rg')} |")
    print(f"| Search straight after a page is saved | {both('edit')} |")
    print(
        f"| {KILLS} stashes under `kill -9` | {tally['damaged']} damaged,"
        f" {tally['whole page']} left a whole page, {tally['no page']} left none |"
    )


if __name__ == "__main__":
    main()
