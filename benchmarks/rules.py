"""What 100 rules add to a keystroke in a 5,000-line file, and what hostile rules cost.

The file is the start of the standard library's `_pydecimal.py`. A keystroke's time is all that the
server does for rules: reading the rule files again, matching globs, checking, and the notice.
With `--django DIR`, also a commit hook's time beside a one-shot explore, in a clone of DIR.
"""

import argparse
import importlib.util
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.measure import (
    Row,
    at_most,
    duration,
    percentile,
    print_table,
    ratio,
    run,
    source_files,
    timed,
)
from pi_lsp.app import App
from pi_lsp.assists import Document
from pi_lsp.rules.assists import findings
from pi_lsp.syntax import LANGUAGES
from pi_lsp.syntax.parsing import parse
from pi_lsp.text import File, RelPath
from tests.support.server import Server

PATH = RelPath("src/numbers.py")
TYPED = "total = round(sum(values), 2)"
PLACES = 8

# Most of these occur in the file's comments, strings or code, so the tree is always needed.
COMMON = [r"\bprint\(", r"\bassert\b", r"\bXXX\b", r"\bglobal\b", r"except\s*:", r"\bisinstance\(s"]
QUERIES = [
    "(default_parameter value: [(list) (dictionary)] @it)",
    "(wildcard_import) @it",
    "(global_statement) @it",
    "(lambda) @it",
    '(call function: (identifier) @it (#eq? @it "eval"))',
    '(class_definition name: (identifier) @it (#match? @it "^[a-z]"))',
    "(delete_statement) @it",
    "(while_statement alternative: (_) @it)",
    "(try_statement (finally_clause) @it)",
    "(named_expression) @it",
]
HOSTILE = {
    "backtracking regex": ("'*.txt'", "(a|b|ab)+(a+)+c$"),
    "regex that crawls even on RE2": ("'*.txt'", "a" + "[ab]{999}" * 4 + "[cd]"),
    "brace bomb": ("'" + "{a,b}" * 500 + "'", "c"),
    "backtracking glob": ("'" + "*a" * 500 + "b'", "c"),
}


def source() -> list[str]:
    spec = importlib.util.find_spec("_pydecimal")
    assert spec and spec.origin
    return Path(spec.origin).read_text().splitlines(keepends=True)[:5000]


def hundred_checks(queries: list[str]) -> list[dict[str, object]]:
    checks: list[dict[str, object]] = [{"forbid": pattern} for pattern in COMMON]
    checks += [{"query": query} for query in queries]
    checks += [{"max-lines": 4000}, {"max-line-length": 100}, {"require": "Copyright"}]
    return checks + [{"forbid": rf"\bold_api_{n}\s*\("} for n in range(100 - len(checks))]


def write_rule(root: Path, name: str, paths: str, check: dict[str, object]) -> None:
    (root / ".claude/rules").mkdir(parents=True, exist_ok=True)
    text = f"---\npaths: {paths}\nchecks: [{json.dumps(check)}]\n---\nA rule.\n"
    (root / f".claude/rules/{name}.md").write_text(text)


def versions(lines: list[str]) -> Iterator[str]:
    """The file after each key, as one statement is typed in several functions."""
    starts = [n for n, line in enumerate(lines) if line.startswith("        return ")]
    for at in Random(0).sample(starts, PLACES):
        for length in range(1, len(TYPED) + 1):
            yield "".join([*lines[:at], f"        {TYPED[:length]}\n", *lines[at:]])


def keystrokes(title: str, queries: list[str]) -> Row:
    with tempfile.TemporaryDirectory() as folder, closing(App()) as app:
        root = Path(folder).resolve()
        for number, check in enumerate(hundred_checks(queries)):
            write_rule(root, f"rule-{number}", "src/**/*.{py,pyi}", check)
        project = app.project(root)

        def press(text: str) -> None:
            snapshot, file = project.workspace.snapshot(), File(PATH, text)
            view = Document(app, project, snapshot, file, True, root / PATH, "", False, "hint")
            assert len(list(findings(view))) > 2

        lines = source()
        press("".join(lines))
        ours, parses = [], []
        for text in versions(lines):
            ours.append(timed(press, text))
            parses.append(timed(parse, LANGUAGES["python"], text.encode()))
    row = ratio(f"{title}: median keystroke against one parse", median(ours), median(parses), 1)
    return row._replace(measured=f"{row.measured}; p95 {duration(percentile(ours, 0.95))}")


def hostile(title: str, paths: str, pattern: str) -> Row:
    """How long other requests wait while the server first meets the rule."""
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        write_rule(server.root, "hostile", paths, {"forbid": pattern})
        server.command("pi.status")
        server.open("a" * 200 + ".txt", "".join(Random(0).choices("ab", k=300_000)))
        waits, end = [], time.monotonic() + 3
        while time.monotonic() < end:
            waits.append(timed(server.command, "pi.status"))
            time.sleep(0.01)
    return at_most(f"Longest wait for a request beside a {title}", max(waits) * 1000, 250, " ms")


def staged(django: Path) -> Row:
    """Ten files gain a finding each. The two commands take turns, on an index that is built."""
    with tempfile.TemporaryDirectory() as folder:
        root, env = Path(folder, "django"), {"XDG_CACHE_HOME": f"{folder}/cache"}
        run(["git", "clone", "-q", "--shared", str(django), str(root)], Path.cwd())
        for number, check in enumerate(hundred_checks(QUERIES)[:20]):
            write_rule(root, f"rule-{number}", "'*.py'", check | {"severity": "information"})
        modules = [path for path in source_files(root) if path.startswith("django/db/")]
        for path in (chosen := Random(0).sample(modules, 10)):
            with (root / path).open("a") as module:
                module.write("print(1)\n")
        run(["git", "add", *chosen], root)
        program = str(Path(sys.executable).with_name("pi-lsp"))
        check_staged = [program, "rules", "check", "--staged"]
        explore = [program, "explore", "how are migrations ordered"]
        run([program, "index"], root, env)
        assert run(check_staged, root, env).startswith(b"10 findings; 10 files")
        turns = [[timed(run, it, root, env) for it in (check_staged, explore)] for _ in range(7)]
    ours, theirs = map(median, zip(*turns, strict=True))
    return ratio("`--staged` on ten files of Django against a one-shot explore", ours, theirs, 1)


def rows(django: Path | None) -> Iterator[Row]:
    if django:
        yield staged(django)
    yield keystrokes("100 rules, no queries", [])
    yield keystrokes("100 rules, 10 of them queries", QUERIES)
    for title, (paths, pattern) in HOSTILE.items():
        yield hostile(title, paths, pattern)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--django", type=Path)
    sys.exit(not print_table(rows(parser.parse_args().django)))
