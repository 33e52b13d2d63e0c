"""Speed and memory beside ctags, ripgrep, semble and a bare pygls server, in one run.

python -m benchmarks.speed --django DIR --linux DIR [--semble PROGRAM]
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median

import psutil

import pi_lsp
from benchmarks.measure import (
    MB,
    Row,
    at_most,
    bug_reports,
    family,
    percentile,
    print_table,
    questions,
    ratio,
    resident_bytes,
    run,
    source_files,
    timed,
)
from tests.support.server import PI_LSP, Server

BARE_SERVER = "from pygls.lsp.server import LanguageServer as S; S('bare', '1').start_io()"
TAGS_QUERY = """
    (class_definition name: (identifier) @class)
    (function_definition name: (identifier) @function)
    [(import_statement) (import_from_statement)] @import
"""
LEAST_ONE_SHOT = """
import os, subprocess
os.environ["OPENBLAS_NUM_THREADS"] = "1"
listing, ignored = (
    subprocess.Popen(["git", "ls-files", which, "--exclude-standard"], stdout=subprocess.PIPE)
    for which in ("-zco", "-zci")
)
import asyncio, click, dataclasses, json, numpy, tomllib
for path in listing.communicate()[0].split(b"\\0")[:-1]:
    os.path.lexists(path)
ignored.communicate()
"""
"""What a one-shot must do before any of pi-lsp is loaded.

It never answers from a stale index, nor from a file that is tracked but ignored.
"""
IDLE_SECONDS = 45

DJANGO = {
    "builds": 3,
    "settle_seconds": 1,
    "build_ratio": 4.5,
    "query_ratio": 0.2,
    "one_shot_ratio": 3,
    "server_mb": 180,
    "build_mb": 400,
}
LINUX = {
    "builds": 1,
    "settle_seconds": 4,
    "build_ratio": 1.5,
    "query_ratio": 0.03,
    "one_shot_ratio": 0.8,
    "server_mb": 450,
    "build_mb": 2000,
}


@dataclass
class Corpus:
    """A repository, the most that each figure may be on it, and what its build measured."""

    name: str
    root: Path
    builds: int
    build_ratio: float
    query_ratio: float
    one_shot_ratio: float
    server_mb: int
    build_mb: int
    settle_seconds: float
    """Long enough for the watcher to start."""
    cache: Path = Path()
    text_bytes: int = 0
    build_seconds: float = 0
    build_peak: int = 0

    @property
    def env(self) -> dict[str, str]:
        return {"XDG_CACHE_HOME": str(self.cache)}


def cold_build(corpus: Corpus, semble: str | None) -> Iterator[Row]:
    listed = run(["rg", "--hidden", "--glob=!.git", "-l0", "^", "."], corpus.root).split(b"\0")
    corpus.text_bytes = sum((corpus.root / os.fsdecode(p)).stat().st_size for p in listed[:-1])
    ctags, builds, sembles = [], [], []
    for _ in range(corpus.builds):
        with tempfile.TemporaryDirectory() as scratch:
            ctags.append(timed(run, ["ctags", "-R", "-f", f"{scratch}/tags"], corpus.root))
            if semble:
                env = {"XDG_CACHE_HOME": scratch, "SEMBLE_CACHE_LOCATION": scratch}
                sembles.append(timed(run, [semble, "search", "request"], corpus.root, env))
        shutil.rmtree(corpus.cache)
        builds.append(timed(build, corpus))
    corpus.build_seconds = median(builds)
    yield ratio(
        f"{corpus.name}: cold index, against ctags",
        median(builds),
        median(ctags),
        corpus.build_ratio,
    )
    if semble:
        yield ratio(
            f"{corpus.name}: cold index, against semble", median(builds), median(sembles), 1
        )
    yield at_most(f"{corpus.name}: build peak", corpus.build_peak / MB, corpus.build_mb, " MB")
    cached = sum(path.stat().st_size for path in corpus.cache.rglob("*"))
    detail = f"{cached / MB:.1f} of {corpus.text_bytes / MB:,.1f} MB of text"
    yield at_most(f"{corpus.name}: cache", 100 * cached / corpus.text_bytes, 50, "%", detail)


def build(corpus: Corpus) -> None:
    process = subprocess.Popen(
        [PI_LSP, "index"], cwd=corpus.root, env=os.environ | corpus.env, stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            processes = family(process.pid)
            for _ in range(10):
                corpus.build_peak = max(corpus.build_peak, resident_bytes(processes))
                if process.poll() is None:
                    time.sleep(0.02)
    assert process.returncode == 0


def warm(corpus: Corpus) -> Iterator[Row]:
    name, asked = corpus.name, questions(corpus.root)
    greps, shots, floors = [], [], []
    for question in islice(asked, 13):
        greps.append(timed(run, ["rg", "-c", "request", "."], corpus.root))
        shots.append(timed(run, [PI_LSP, "explore", question, "--json"], corpus.root, corpus.env))
        floors.append(timed(run, [sys.executable, "-c", LEAST_ONE_SHOT], corpus.root))
    rg = median(greps)
    yield ratio(f"{name}: one-shot query, against rg", median(shots), rg, corpus.one_shot_ratio)
    figure = f"{name}: Python, its libraries and a look at each file, against rg"
    yield ratio(figure, median(floors), rg, corpus.one_shot_ratio)

    with Server(corpus.root, corpus.env) as server:
        server.wait_for_index()
        time.sleep(corpus.settle_seconds)
        queries = list(islice(asked, 320))
        times = [timed(server.command, "pi.explore", {"query": query}) for query in queries]
        yield ratio(f"{name}: slowest of the first 20 queries, against rg", max(times[:20]), rg, 1)
        p95 = percentile(times[20:], 0.95)
        yield ratio(f"{name}: later queries, p95, against rg", p95, rg, corpus.query_ratio)
        uses = [it * ("who uses" in query) for query, it in zip(queries, times, strict=True)]
        figure = f"{name}: the same, if all but the uses took no time"
        yield ratio(figure, percentile(uses[20:], 0.95), rg, corpus.query_ratio)
        ranked = [it for query, it in zip(queries, times, strict=True) if "who uses" not in query]
        figure = f"{name}: the questions alone, without uses, p95, against rg"
        yield ratio(figure, percentile(ranked, 0.95), rg, 0.25)
        targets = list(islice(read_targets(server, asked), 120))
        p95 = percentile([timed(server.command, "pi.read", {"target": t}) for t in targets], 0.95)
        yield ratio(f"{name}: `pi.read`, p95, against rg", p95, rg, 0.1)
        reports = islice(bug_reports(corpus.root), 40)
        p95 = percentile([timed(server.command, "pi.explore", {"query": q}) for q in reports], 0.95)
        yield ratio(f"{name}: a bug report, p95, against rg", p95, rg, 2)
        yield from outside_changes(corpus, server)
        processes = family(server.process.pid)
        used = resident_bytes(processes) / MB
        yield at_most(f"{name}: server memory, worker included", used, corpus.server_mb, " MB")
        time.sleep(corpus.settle_seconds)
        before = processor_seconds(processes)
        time.sleep(IDLE_SECONDS)
        share = 100 * (processor_seconds(processes) - before) / IDLE_SECONDS
        yield at_most(f"{name}: idle server, of one core", share, 1, "%")

    os.utime(corpus.root / source_files(corpus.root)[0])
    with Server(corpus.root, corpus.env) as server:
        server.wait_for_index()
        time.sleep(1)
        [begun] = (it for it in server.progress if it.get("title", "").startswith("Indexing"))
        read = int(begun["message"].split()[-2].replace(",", ""))  # "0 of 1 files"
        yield Row(f"{name}: files read again after one changes", "1", str(read), read == 1)


def read_targets(server: Server, asked: Iterator[str]) -> Iterator[str]:
    """The name, the line and the file of each question's first definition."""
    for question in asked:
        places = server.command("pi.explore", {"query": question})["places"]
        for place in [place for place in places if place["symbol"]][:1]:
            yield from (place["symbol"], f"{place['path']}:{place['line']}", place["path"])


def outside_changes(corpus: Corpus, server: Server) -> Iterator[Row]:
    def until_found(word: str) -> None:
        while not server.command("pi.explore", {"query": word})["files"]:
            time.sleep(0.01)

    for place in ("in a known folder", "in a new folder"):
        times = []
        for letter in "abc":
            word = f"zqxjv{letter}"
            folder = corpus.root / word if "new" in place else corpus.root
            folder.mkdir(exist_ok=True)
            (folder / f"{word}.py").write_text(f"def {word}(): ...\n")
            try:
                times.append(timed(until_found, word))
            finally:
                (folder / f"{word}.py").unlink()
                if folder != corpus.root:
                    folder.rmdir()
            time.sleep(corpus.settle_seconds)
        yield at_most(f"{corpus.name}: a file {place} shows, worst of 3", max(times), 1, " s")


def processor_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def initialize(corpus: Corpus) -> Row:
    times: dict[tuple[str, ...], list[float]] = {
        (PI_LSP, "serve"): [],
        (sys.executable, "-c", BARE_SERVER): [],
    }
    for _ in range(15):
        for program, seconds in times.items():
            started = time.perf_counter()
            with Server(corpus.root, corpus.env, program):
                seconds.append(time.perf_counter() - started)
    ours, bare = map(median, times.values())
    return ratio("`initialize`, against a bare pygls server", ours, bare, 1.3)


def keystroke(corpus: Corpus) -> Row:
    from tree_sitter import Query, QueryCursor
    from tree_sitter_language_pack import get_language, get_parser

    texts = {path: (corpus.root / path).read_text() for path in source_files(corpus.root)}
    path = min(texts, key=lambda path: abs(texts[path].count("\n") - 5000))
    parser, query = get_parser("python"), Query(get_language("python"), TAGS_QUERY)

    def parse(text: str) -> None:
        QueryCursor(query).captures(parser.parse(text.encode()).root_node)

    def answer(text: str, name: str) -> None:
        server.change(path, text)
        assert server.command("pi.explore", {"query": name})["files"][0]["path"] == path

    with Server(corpus.root, corpus.env) as server:
        server.wait_for_index()
        server.open(path, texts[path])
        answers, parses = [], []
        for number in range(30):
            name = f"freshly_typed_{number}"
            text = f"{texts[path]}\ndef {name}(): ...\n"
            answers.append(timed(answer, text, name))
            time.sleep(0.3)
            parses.append(timed(parse, text))
    figure = f"Keystroke to answer in {text.count(chr(10)):,} lines, against one parse"
    return ratio(figure, median(answers), median(parses), 3)


def while_indexing(corpus: Corpus) -> Row:
    shutil.rmtree(corpus.cache)
    path = source_files(corpus.root)[0]
    with Server(corpus.root, corpus.env) as server:
        server.open(path, (corpus.root / path).read_text())
        start = {"line": 0, "character": 0}
        params = {
            "textDocument": server.document(path),
            "range": {"start": start, "end": start},
            "context": {"diagnostics": []},
        }
        actions, statuses = [], []
        complete = False
        while not complete:
            actions.append(timed(server.request, "textDocument/codeAction", params))
            started = time.perf_counter()
            complete = server.command("pi.status")["index"]["complete"]
            statuses.append(time.perf_counter() - started)
            time.sleep(0.05)
    times = actions + statuses
    figure = f"{corpus.name}: code actions and status while it is indexed, p99"
    detail = f"of {len(times):,}; the slowest {max(times) * 1000:,.0f} ms"
    return at_most(figure, percentile(times, 0.99) * 1000, 100, " ms", detail)


def growth(small: Corpus, large: Corpus) -> Iterator[Row]:
    factor = large.text_bytes / small.text_bytes
    for what, grown in (
        ("time", large.build_seconds / small.build_seconds),
        ("memory", large.build_peak / small.build_peak),
    ):
        yield at_most(f"Growth of build {what}, against the text's", grown, round(factor), "×")


def measure(django: Corpus | None, linux: Corpus | None, semble: str | None) -> Iterator[Row]:
    if django:
        yield from cold_build(django, semble)
        yield from warm(django)
        yield initialize(django)
        yield keystroke(django)
    if linux:
        yield from cold_build(linux, None)
        yield from warm(linux)
        yield while_indexing(linux)
    if django and linux:
        yield from growth(django, linux)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--django", type=Path, help="Django 5.2's sdist, after `git init`")
    parser.add_argument("--linux", type=Path, help="Linux 6.1's source, after `git init`")
    parser.add_argument("--semble", default=shutil.which("semble"), help="semble 0.7.0's program")
    args = parser.parse_args()
    # As pip does, except for an editable install.
    compileall.compile_dir(pi_lsp.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        django = args.django and Corpus("Django", args.django.resolve(), **DJANGO)
        linux = args.linux and Corpus("Linux", args.linux.resolve(), **LINUX)
        for corpus in filter(None, (django, linux)):
            corpus.cache = Path(scratch, corpus.name)
            corpus.cache.mkdir()
        sys.exit(not print_table(measure(django, linux, args.semble)))


if __name__ == "__main__":
    main()
