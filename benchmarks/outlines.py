"""Does a name lead to its definition's line? `python -m benchmarks.outlines TREES [LANGUAGE...]`

`TREES` holds the repositories, and missing ones are cloned. The names and their lines come from
Universal Ctags, or from a plain pattern where it knows a language badly or not at all.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tests.support.server import PI_LSP, Server, keyless

NAMES = 100


class Subject(NamedTuple):
    repositories: str
    """Each as `owner/name@commit`, between spaces."""
    suffix: str
    ctags: str = ""
    """Ctags's name for the language, and the kinds that are asked for."""
    pattern: str = ""


SUBJECTS = {
    "zig": Subject("zigtools/zls@113f79a1 karlseguin/http.zig@86a44b6", ".zig",
                   pattern=r"\bfn (\w+)\(|\bconst (\w+) = (?:\w+ )?(?:struct|enum|union)\b"),
    "elixir": Subject("elixir-plug/plug@a898c454 wojtekmach/req@a9d6ac2", ".ex",
                      "Elixir protocol module function delegate guard macro callback type"),
    "nix": Subject("LnL7/nix-darwin@53d0f0e nix-community/disko@878ec37", ".nix",
                   pattern=r"^ *(?:[\w.-]+\.)?([\w-]+) = (?:(?:lib\.)?mk\w*Option\b|\w+: )"),
    "terraform": Subject("terraform-aws-modules/terraform-aws-eks@bef29c4d"
                         " terraform-google-modules/terraform-google-network@3012d98", ".tf",
                         pattern=r'^(?:variable|output|module|(?:resource|data) "\w+") "([\w-]+)"'),
    "haskell": Subject("koalaman/shellcheck@764802b pcapriotti/optparse-applicative@c3d0807", ".hs",
                       pattern=r"^(\w+) ::|^(?:data|newtype|type) (\w+)|^([a-z]\w*) [^=]*= "),
    "ocaml": Subject("ocsigen/lwt@a735b669c mirage/alcotest@b26e58f", ".ml",
                     pattern=r"^(?:let|and|external|exception|class|module(?: type)?) "
                     r"(?:rec )?(\w+)|^type (?:\S*'.*? )?(\w+)|^  let (?:rec )?(\w+) [^=]+=$"),
    "scala": Subject("com-lihaoyi/os-lib@e237000 typelevel/cats-parse@e04c061", ".scala",
                     pattern=r"^[\w \[\]]*?\b(?:def|class|trait|object) (\w+)"),
    "dart": Subject("dart-lang/shelf@fb3f931 cfug/dio@6ad2f90a", ".dart",
                    pattern=r"^(?:\w+ )*(?:class|mixin|enum) (\w+)"
                    r"|^(?:  )?(?!return|await|throw|Function)(?:\w[\w<>?, ]*? get (\w+)"
                    r"|\w[\w<>?, ]*? (?!Function)(\w+)\(|(?:\w+ )?[A-Z]\w+\.(\w+)\((?=.*this\.))"),
    "julia": Subject("JuliaWeb/HTTP.jl@444b92b5 JuliaCollections/DataStructures.jl@80de06b", ".jl",
                     "Julia constant function macro struct type"),
    "r": Subject("r-lib/httr2@bdfff989 r-lib/withr@d82e4bc", ".R",
                 pattern=r"^([\w.]+) <- "),
    "protobuf": Subject("temporalio/api@f53963d4 open-telemetry/opentelemetry-proto@ac2c4b5",
                        ".proto", "Protobuf message enum enumerator service rpc"),
    "sql": Subject("pgpartman/pg_partman@83c22e3 jOOQ/sakila@e089a5b", ".sql",
                   pattern=r"(?i)^create (?:or replace |unique |unlogged )?"
                   r"(?:table|function|procedure|view|type|index) (?:if not exists )?"
                   r"(?:\S+\.)?(?!on\b)(\w+)"),
}  # fmt: skip


class Definition(NamedTuple):
    name: str
    path: str
    line: int
    is_asked_for: bool = True


def by_ctags(tree: Path, paths: list[str], subject: Subject) -> Iterator[Definition]:
    language, *kinds = subject.ctags.split()
    options = [f"--language-force={language}", "--output-format=json", "--fields=NFnK", "-L-"]
    done = subprocess.run(
        ["ctags", *options], input="\n".join(paths), cwd=tree, capture_output=True, text=True
    )
    for tag in map(json.loads, done.stdout.splitlines()):
        yield Definition(tag["name"], tag["path"], tag["line"], tag["kind"] in kinds)


def by_pattern(tree: Path, paths: list[str], subject: Subject) -> Iterator[Definition]:
    for path in paths:
        for number, line in enumerate((tree / path).read_text(errors="replace").split("\n"), 1):
            if match := re.search(subject.pattern, line):
                yield Definition(match[match.lastindex or 0], path, number)


def checkout(trees: Path, repository: str, commit: str) -> Path:
    owner, name = repository.split("/")
    for tree in (trees / f"{owner}-{name}", trees / name):
        if tree.exists():
            return tree
    subprocess.run(["git", "clone", f"https://github.com/{repository}", tree], check=True)
    subprocess.run(["git", "checkout", commit], cwd=tree, check=True)
    return tree


def measure(tree: Path, subject: Subject, server: Server, seed: int) -> tuple[int, list[str]]:
    """How many names were asked for, and a line for each that led elsewhere."""
    listing = ["rg", "--files", "--hidden", "--path-separator=/"]  # all but the ignored ones
    files = subprocess.run(listing, cwd=tree, capture_output=True, text=True).stdout.splitlines()
    paths = sorted(path for path in files if path.endswith(subject.suffix))
    definitions = list((by_ctags if subject.ctags else by_pattern)(tree, paths, subject))
    places = defaultdict(list)
    for definition in definitions:
        places[definition.name].append(f"{definition.path}:{definition.line}")
    names = sorted({it.name for it in definitions if it.is_asked_for and it.name[0].isalpha()})
    asked = random.Random(seed).sample(names, min(NAMES, len(names)))
    misses = []
    for name in asked:
        hits = server.command("pi.explore", {"query": name, "limit": 1})["files"]
        first = f"{hits[0]['path']}:{hits[0]['line']}" if hits else "nothing"
        if first not in places[name]:
            misses.append(f"{name}: {first}, not {places[name][0]}")
    return len(asked), misses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", type=Path)
    parser.add_argument("languages", nargs="*", default=list(SUBJECTS))
    parser.add_argument("--misses", action="store_true", help="list them")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--program", default=PI_LSP, help="another pi-lsp to measure")
    options = parser.parse_args()
    print("| Language | Repository | Judge | Names | Right |\n|---|---|---|---|---|")
    for language in options.languages:
        subject = SUBJECTS[language]
        for repository, commit in (it.split("@") for it in subject.repositories.split()):
            tree = checkout(options.trees, repository, commit)
            with tempfile.TemporaryDirectory() as scratch:
                env = keyless(Path(scratch)) | {"XDG_CACHE_HOME": scratch}
                with Server(tree, env, [options.program, "serve"]) as server:
                    server.wait_for_index()
                    asked, misses = measure(tree, subject, server, options.seed)
            judge, right = "ctags" if subject.ctags else "pattern", 1 - len(misses) / asked
            print(f"| {language} | {repository} | {judge} | {asked} | {right:.0%} |", flush=True)
            if options.misses:
                print("".join(f"    {miss}\n" for miss in misses), end="")


if __name__ == "__main__":
    main()
