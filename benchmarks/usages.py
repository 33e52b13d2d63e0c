"""Every use, against a language server's references. `python -m benchmarks.usages TREE...`

pyright-langserver judges a Python tree and tsserver a TypeScript one; both must be on `PATH`
(`npm install -g pyright typescript`). The judge picks the symbols too. With `--speed NAME...` it
times the listing of all of a name's uses against one pass of ripgrep instead.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlparse

from tests.support.server import Server, keyless

SYMBOLS = 100
ALL = 2_000

_NOT_SOURCE = re.compile(r"test|spec|example|bench|docs?/|site/|script|tools?/|\.d\.ts$|config")


class Symbol(NamedTuple):
    path: str
    line: int
    column: int
    container: str
    name: str


class FolderServer(Server):
    """Names its root as a workspace folder, without which pyright sees only the open files."""

    def request(self, method: str, params: Any) -> Any:
        if method == "initialize":
            params |= {"workspaceFolders": [{"uri": self.root.as_uri(), "name": self.root.name}]}
        return super().request(method, params)


class Pyright:
    patterns = ("*.py",)

    def __init__(self, tree: Path, paths: list[str]) -> None:
        self.server = FolderServer(tree, program=["pyright-langserver", "--stdio"])

    def symbols(self, path: str) -> Iterator[Symbol]:
        """Classes, functions and constants, and the methods of classes."""
        text = (self.server.root / path).read_text()
        self.server.open(path, text)
        params = {"textDocument": self.server.document(path)}
        listed = self.server.request("textDocument/documentSymbol", params) or []
        self.server.close(path)  # or it would be checked, which takes long
        classes = {it["name"] for it in listed if it["kind"] == 5}
        for it in listed:
            container = it.get("containerName") or ""
            if (
                it["kind"] in (6,)
                if container in classes
                else not container and it["kind"] in (5, 12, 14)
            ):
                first = it["location"]["range"]["start"]["line"]
                named = re.compile(rf"(?:^|def |class )({it['name']})\b")
                for number, line in enumerate(text.split("\n")[first:], first + 1):
                    if match := named.search(line):
                        yield Symbol(path, number, match.start(1), container, it["name"])
                        break

    def references(self, symbol: Symbol) -> Iterator[tuple[str, int]]:
        params = {
            "textDocument": self.server.document(symbol.path),
            "position": {"line": symbol.line - 1, "character": symbol.column},
            "context": {"includeDeclaration": False},
        }
        for it in self.server.request("textDocument/references", params) or []:
            yield unquote(urlparse(it["uri"]).path), it["range"]["start"]["line"] + 1

    def close(self) -> None:
        self.server.process.kill()


class TypeScript:
    patterns = ("*.ts", "*.tsx", "*.mts", "*.cts")

    def __init__(self, tree: Path, paths: list[str]) -> None:
        self.tree, self.numbers = tree, count(1)
        command = ["tsserver", "--disableAutomaticTypingAcquisition"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        files = [{"fileName": str(tree / path)} for path in paths]
        options = {"target": "esnext", "module": "esnext", "moduleResolution": "bundler"}
        options |= {"jsx": "preserve", "strict": True}
        self.request("openExternalProject", projectFileName="all", rootFiles=files, options=options)

    def request(self, command: str, **arguments: object) -> Any:
        number = next(self.numbers)
        message = {"seq": number, "type": "request", "command": command, "arguments": arguments}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        replies = (json.loads(line) for line in self.process.stdout if line.startswith(b"{"))
        return next(reply for reply in replies if reply.get("request_seq") == number).get("body")

    def symbols(self, path: str) -> Iterator[Symbol]:
        """Classes, interfaces, types, functions and constants, and the methods of classes."""
        tree = self.request("navtree", file=str(self.tree / path), projectFileName="all") or {}
        for top in tree.get("childItems", []):
            members = [it for it in top.get("childItems", []) if it["kind"] == "method"]
            items = [(it, top["text"]) for it in members if top["kind"] == "class"]
            if top["kind"] in ("class", "interface", "type", "function", "const", "enum"):
                items.append((top, ""))
            for item, container in items:
                if start := item.get("nameSpan", {}).get("start"):
                    yield Symbol(path, start["line"], start["offset"] - 1, container, item["text"])

    def references(self, symbol: Symbol) -> Iterator[tuple[str, int]]:
        place = {
            "file": str(self.tree / symbol.path),
            "line": symbol.line,
            "offset": symbol.column + 1,
        }
        for it in (self.request("references", **place, projectFileName="all") or {}).get(
            "refs", []
        ):
            if not it.get("isDefinition"):
                yield it["file"], it["start"]["line"]

    def close(self) -> None:
        self.process.kill()


def judged_symbols(tree: Path, directory: str = "") -> list[tuple[Symbol, list[str]]]:
    """A seeded sample of the symbols that have references, each with those as `path:line`."""

    def listed(patterns: tuple[str, ...]) -> list[str]:
        command = ["git", "ls-files", *patterns]
        return subprocess.run(command, cwd=tree, capture_output=True, text=True).stdout.splitlines()

    kind = max(Pyright, TypeScript, key=lambda kind: len(listed(kind.patterns)))
    paths = [path for path in listed(kind.patterns) if not (tree / path).is_symlink()]
    paths = [path for path in paths if path.startswith(directory)]
    judge, sources = kind(tree, paths), [path for path in paths if not _NOT_SOURCE.search(path)]

    def referenced(symbols: list[Symbol]) -> Iterator[tuple[Symbol, list[str]]]:
        for symbol in symbols:
            # TypeScript lets a type and a value share a name, which a question then means both of.
            twins = [it for it in symbols if (it.path, *it[3:]) == (symbol.path, *symbol[3:])]
            inside = ((Path(file), n) for it in twins for file, n in judge.references(it))
            lines = {f"{it.relative_to(tree)}:{n}" for it, n in inside if it.is_relative_to(tree)}
            if lines := lines - {f"{it.path}:{it.line}" for it in twins}:
                yield symbol, sorted(lines)

    try:
        symbols = [it for path in sources for it in judge.symbols(path)]
        symbols = [it for it in symbols if re.fullmatch(r"(?!__)\w+", it.name)]
        random.Random(0).shuffle(symbols)
        return list(islice(referenced(symbols), SYMBOLS))
    finally:
        judge.close()


def score(
    server: Server, cases: list[tuple[Symbol, list[str]]], directory: str, verbose: bool
) -> Counter[str]:
    totals: Counter[str] = Counter()
    for symbol, references in cases:
        name = ".".join(filter(None, [symbol.container, symbol.name]))
        arguments = {"query": f"who uses {name}", "files": [symbol.path], "limit": ALL}
        arguments |= {"directory": directory} if directory else {}
        places = server.command("pi.explore", arguments)["places"]
        listed = {f"{it['path']}:{it['line']}" for it in places}
        high = {f"{it['path']}:{it['line']}" for it in places if it["tier"] == "high"}
        missed, wrong = sorted(set(references) - listed), sorted(high - set(references))
        totals.update(
            references=len(references), missed=len(missed), high=len(high), wrong=len(wrong)
        )
        totals["recall"] += 1 - len(missed) / len(references)
        totals["with high"] += bool(high)
        totals["precision"] += 1 - len(wrong) / len(high) if high else 0
        for label, lines in (("missed", missed), ("wrong", wrong)) if verbose else ():
            for place in lines[:3]:
                path, _, line = place.rpartition(":")
                text = (server.root / path).read_text().split("\n")[int(line) - 1].strip()
                print(f"    {name} {label} {len(lines)}: {place}: {text[:100]}")
    return totals


def time_names(server: Server, names: list[str]) -> None:
    """Nothing of one answer is kept for the next, so repeating a question is fair."""
    print("| Name | Places | Time | ripgrep | Ratio |\n|---|---|---|---|---|")
    for name in names:
        ours, theirs = [], []
        for _ in range(11):
            began = time.perf_counter()
            result = server.command("pi.explore", {"query": f"who uses {name}", "limit": ALL})
            between = time.perf_counter()
            subprocess.run(
                ["rg", "-c", name.rpartition(".")[2], "."], cwd=server.root, capture_output=True
            )
            ours.append(between - began)
            theirs.append(time.perf_counter() - between)
        our, their = statistics.median(ours) * 1000, statistics.median(theirs) * 1000
        times = f"{our:.0f} ms | {their:.0f} ms | {our / their:.2f}×"
        print(f"| {name} | {len(result['places'])} | {times} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+", type=lambda raw: Path(raw).resolve())
    parser.add_argument("--judged", type=Path, help="a folder that keeps the judges' answers")
    parser.add_argument("--directory", default="", help="if the judge can resolve only this folder")
    parser.add_argument("--misses", action="store_true", help="list some of each symbol's")
    parser.add_argument("--speed", nargs="+", metavar="NAME")
    options = parser.parse_args()
    if not options.speed:
        print("| Tree | References | Recall | High | High that are right |\n|---|---|---|---|---|")
    for tree in options.trees:
        with (
            tempfile.TemporaryDirectory() as scratch,
            Server(tree, keyless(Path(scratch))) as server,
        ):
            server.wait_for_index()
            if options.speed:
                time_names(server, options.speed)
                continue
            kept = (options.judged or Path(scratch)) / f"{tree.name}.json"
            if not kept.exists():
                kept.write_text(json.dumps(judged_symbols(tree, options.directory)))
            cases = [(Symbol(*symbol), lines) for symbol, lines in json.loads(kept.read_text())]
            it = score(server, cases, options.directory, options.misses)
        recall = f"{1 - it['missed'] / it['references']:.1%} ({it['recall'] / len(cases):.1%})"
        right = f"{1 - it['wrong'] / it['high']:.1%} ({it['precision'] / it['with high']:.1%})"
        print(
            f"| {tree.name} | {it['references']} | {recall} | {it['high']} | {right} |", flush=True
        )


if __name__ == "__main__":
    main()
