"""Input far past each limit of `docs/limits.md`, under a cap on memory and on processor time.

python -m benchmarks.limits [REGEX]

Each case is one run of the real program in a new repository. It must end by itself, and say what
the page promises. REGEX picks cases by their title.
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from random import Random

from benchmarks.measure import MB, Row, duration, print_table
from tests.support.repo import Repo
from tests.support.server import PI_LSP, keyless
from tests.support.services import Response, Services, Stream, call, calls, chunk, held, says

MEMORY_BYTES = 1 << 30
SECONDS = 20
"""Both caps hold for each process. Starting the program counts."""


@dataclass(frozen=True)
class Case:
    title: str
    command: str | Sequence[str]
    expected: str
    """A regex, for what the program prints and then for what its model is last sent."""
    files: Mapping[str, str] = field(default_factory=dict)
    stdin: str = ""
    model: Sequence[Response | Stream] = ()
    reranks: bool = False


def rule(frontmatter: str = "paths: '*.py'", prose: str = "Be brief.") -> dict[str, str]:
    return {".claude/rules/rule.md": f"---\n{frontmatter}\n---\n{prose}\n"}


def forbidding(*patterns: str) -> dict[str, str]:
    return rule(f"checks: {json.dumps([{'forbid': pattern} for pattern in patterns])}")


def modules(number: int, text: str = "needle = 1\n") -> dict[str, str]:
    return {f"src/module_{at}.py": text for at in range(number)}


def searches() -> Iterator[Case]:
    yield Case("Explore's query", "explore", "limit is 100,000", stdin="word " * 700_000)
    yield Case("Standard input", "explore", "limit of 4,000,000", stdin="word " * 20_000_000)
    yield Case("A name to read", ["read", "a" * 100_000], "limit is 4,000")
    yield Case("Places", "explore needle --limit 1000000000", "best 500", modules(2_000))
    uses = {"a.py": "def needle(): ...\n"} | modules(20, "from a import *\n" + "needle()\n" * 1000)
    yield Case("Uses", "explore who uses needle --limit 1000000000", "Only 2,000 of", uses)
    keys = {"a.json": json.dumps({f"k{at}": 0 for at in range(4_000)}, indent=0)}
    yield Case("A settings file's keys", "read a.json", r"(?s)\bk499\b(?!.*\bk500\b)", keys)
    deep = {"a.json": "".join(f'{{"k{at}":\n' for at in range(5_000)) + "0" + "}" * 5_000}
    yield Case("A settings file's depth", "read a.json", r"(?s)\bk3\b(?!.*\bk4\b)", deep)
    large = {"a.json": json.dumps({f"k{at}": 0 for at in range(60_000)}, indent=0)}
    yield Case("A settings file's size", "explore k59999", r"a\.json:60001", large)
    fences = "```python\ndef needle():\n    return 2\n```\n" * 50_000
    yield Case("Fences to infer", "edit --infer", "over 200 fences", modules(1), fences)


def rules() -> Iterator[Case]:
    def checking(title: str, expected: str, files: dict[str, str]) -> Case:
        return Case(title, "rules check", expected, modules(1) | files)

    yield checking("A rule file", "262,144", rule(prose="word " * 10_000_000))
    yield checking("Frontmatter", "64,000", rule("a: " + "[" * 250_000))
    chain = {f"notes/{at}.md": f"Note {at}. @{at + 1}.md\n" for at in range(1, 500)}
    chain["CLAUDE.md"] = "@notes/1.md\n"
    yield Case("Imports", "rules list a.py", r"(?s)Note 5\.(?!.*Note 6\.)", chain)
    yield checking("A glob's length", "limit is 4,000", rule(f"paths: '{'*a' * 30_000}'"))
    yield checking("A glob's depth", "10 deep", rule(f"paths: '{'{a,' * 900}b{'}' * 900}'"))
    yield checking(
        "Checks in a rule", "may have 200 checks", forbidding(*(f"a{at}" for at in range(2_500)))
    )
    yield checking("A regex's length", "10,000", forbidding("(a|b)" * 12_000))
    letters = {"a.txt": "".join(Random(0).choices("ab", k=300_000))}
    yield checking("Regex time", "too slow", letters | forbidding("a" + "[ab]{999}" * 4 + "[cd]"))
    huge = modules(1, "needle = 1\n" * 700_000)
    yield checking("A file to parse", "too large to parse", huge | forbidding("needle = 2|^n"))
    many = modules(1, "needle = 1\n" * 50_000)
    yield checking("Findings", "Only 100", many | forbidding("needle"))


def reviews() -> Iterator[Case]:
    review, nothing = "rules review src", [says('{"findings": [], "checks": []}')]
    yield Case(
        "Files to review", review, "50 files at most", modules(2_000) | rule(), model=nothing
    )
    large = modules(1, "needle = 1\n" * 700_000)
    yield Case("A file to review", review, "400,000", large | rule(), model=nothing)
    long = {f".claude/rules/{at}.md": f"Rule {at}. " + "word " * 5_000 for at in range(100)}
    yield Case(
        "Rules for a model", review, "50,000 characters of rules", modules(1) | long, model=nothing
    )
    draft = "rules draft rule"
    yield Case(
        "Prose to draft", draft, "100,000", modules(1) | rule(prose="word " * 50_000), model=nothing
    )
    check = {"sentence": "Be brief.", "kind": "max-lines", "message": "No", "file": "a.py"}
    checks = [check | {"value": at, "bad": f"{at + 1}", "good": f"{at}"} for at in range(1, 2_000)]
    flood = [says(json.dumps({"checks": checks}))]
    twenty = r"(?s)not say 20\b(?!.*not say 21\b)"
    yield Case("Drafted checks", draft, twenty, modules(1) | rule(), model=flood)


def models() -> Iterator[Case]:
    def asking(title: str, expected: str, *model: Response | Stream, **more: str) -> Case:
        return Case(title, "explore needle", expected, modules(1) | more, model=model)

    done = says("Done.")
    yield asking("A streamed reply", "cut off", Stream(repeat(chunk("word " * 8_000))))
    yield asking("A reply in one piece", "16,777,216", Response("x" * 200_000_000))
    yield asking("One event", "16,777,216", Stream(repeat(b"data: " + b"x" * 1_000_000)))
    yield asking(
        "Tool calls", "budget of 80 tool calls", calls(*(call("ls") for _ in range(2_000))), done
    )
    wide = {"a.txt": ("word " * 10_000 + "\n") * 150}
    yield asking(
        "The model's read", "Go on at offset", calls(call("read", path="a.txt")), done, **wide
    )
    many = {"a.txt": "needle\n" * 140_000}
    grep = calls(call("grep", pattern="^needle$"))
    yield asking("Its grep", r":100: needle\n\[More", grep, done, **many)
    find = calls(call("find", pattern="*.py"))
    yield asking("Its find", "1,700 more", find, done, **modules(2_000))
    page = {"wiki/page.md": "# Needle\n" + "word\n" * 1_500_000}
    read = [calls(call("wiki_read", path="page")), done]
    yield Case("A wiki page for a model", "librarian needle", "Cut short", page, model=read)
    yield Case("A silent reranker", "explore needle", r"\b4 s", modules(5), reranks=True)


def plans() -> Iterator[Case]:
    steps, long = "- [ ] Do it\n" * 650_000, "word " * 25_000
    yield Case("A plan", "plan show big", "1,048,576", {".pi/plans/big.md": steps})
    yield Case("The todo list", "todo list", "1,048,576", {".pi/todo.md": steps})
    yield Case("A goal", ["plan", "start", long], "limit is 20,000")
    yield Case("A text to clarify", ["clarify", long], "limit is 20,000")
    yield Case("A todo", ["todo", "add", long], "limit is 4,000")
    yield Case("A label", ["kickoff", "set", long], "limit is 200")


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def attempt(case: Case, scratch: Path, services: Services) -> Row:
    repo = Repo.create(scratch / "repo")
    repo.write(case.files)
    (scratch / "stdin").write_text(case.stdin, encoding="utf-8")
    env = os.environ | keyless(scratch) | {"HOME": str(scratch), "PI_LSP_CONTEXT7_URL": "off"}
    env |= {"PI_LSP_WIKI": str(repo.root), "EXA_API_KEY": ""}
    env |= {f"XDG_{name}_HOME": str(scratch / name) for name in ("CACHE", "STATE")}
    if case.model:
        services.chat(*case.model)
        env |= services.env()
    if case.reranks:
        services.rerank(held())
        env |= services.rerank_env()
    words = case.command.split() if isinstance(case.command, str) else case.command
    # GNU time reads the peak. A child of this process would inherit the inputs' memory as its own.
    timed = ["time", "-q", "-o", str(scratch / "usage"), "-f", "%U %S %M", PI_LSP, *words]
    with (scratch / "stdin").open("rb") as stdin:
        done = subprocess.run(
            timed, cwd=repo.root, env=env, stdin=stdin, capture_output=True, preexec_fn=cap
        )
    user, system, kilobytes = map(float, (scratch / "usage").read_text().split())
    sent = [result for chat in services.chats[-1:] for result in chat.tool_results]
    said = "\n".join([(done.stdout + done.stderr).decode(), *sent])
    ended = done.returncode in (0, 1, 2) and not re.search("Traceback|MemoryError|is a bug", said)
    is_right = ended and re.search(case.expected, said) is not None
    measured = f"{duration(user + system)}, {kilobytes * 1024 / MB:.0f} MB"
    return Row(case.title, f"`{case.expected}`, not: {said[-400:]}", measured, is_right)


def rows(wanted: str) -> Iterator[Row]:
    for cases in (searches, rules, reviews, models, plans):
        for case in cases():
            if re.search(wanted, case.title):
                with tempfile.TemporaryDirectory() as scratch, closing(Services()) as services:
                    yield attempt(case, Path(scratch), services)


if __name__ == "__main__":
    sys.exit(not print_table(rows("".join(sys.argv[1:]))))
