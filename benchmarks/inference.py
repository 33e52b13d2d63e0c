"""Inferred edits against real commits, and how long a proposal and the look for one take.

Each reply goes through what `pi.edit` calls with `infer`, the syntax check included.
"""

import argparse
import ast
import os
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks.commits import FORMS, SUFFIXES, Commit, commits, is_import
from benchmarks.measure import duration, timed
from pi_lsp import syntax
from pi_lsp.app import App, Project
from pi_lsp.assists import Document
from pi_lsp.edit.checks import check_patch
from pi_lsp.edit.files import PatchFiles
from pi_lsp.edit.inference import latest_paste, offers_in_source
from pi_lsp.edit.reply import read_reply
from pi_lsp.errors import Refusal
from pi_lsp.markdown import fenced
from pi_lsp.text import File, RelPath

TUNED_ON = ("aiohttp", "gin", "gson", "rack")
HELD_OUT = ("libuv", "telescope.nvim", "tokio", "vitest")
COMMITS = 260
LINES = 5_000
VERDICTS = ("exact", "other layout", "refused", "wrong")


def propose(project: Project, path: str, text: str, reply: str) -> str | None:
    """The file's text afterwards, or None for a refusal."""
    location = project.root / path
    location.parent.mkdir(parents=True, exist_ok=True)
    location.write_bytes(text.encode())
    snapshot = project.workspace.snapshot()
    files = PatchFiles.of(project, snapshot)
    try:
        patch = read_reply(project, files, reply, None, infer=True)
        check_patch(project, snapshot, patch)
    except Refusal:
        return None
    return patch.edits[0].after


def verdict(commit: Commit, result: str | None) -> str:
    """Another layout is other blank lines, order of imports, or indentation that means nothing."""
    if result is None or result == commit.after:
        return "refused" if result is None else "exact"
    is_alike = _content(commit.path, result) == _content(commit.path, commit.after)
    return "other layout" if is_alike else "wrong"


def _content(path: str, text: str) -> object:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    imports = {line.strip() for line in text.split("\n") if is_import(line)}
    content = sorted(it for it in lines if it in imports), [it for it in lines if it not in imports]
    if not path.endswith(".py"):
        return content
    statements = (it for it in ast.walk(ast.parse(text)) if isinstance(it, ast.stmt))
    return content, [(type(it), len(getattr(it, "body", ()))) for it in statements if it.col_offset]


def score(project: Project, tree: Path, skip: int) -> Counter[tuple[str, str]]:
    tally: Counter[tuple[str, str]] = Counter()
    for commit in islice(commits(tree), skip, skip + COMMITS):
        for form, write in FORMS.items():
            if reply := write(commit, random.Random(commit.id + form)):
                outcome = verdict(commit, propose(project, commit.path, commit.before, reply))
                tally[form, outcome] += 1
                if outcome == "wrong":
                    print(f"<!-- wrong: {tree.name} {commit.id}, {form} -->", flush=True)
    return tally


def accuracy(project: Project, trees: Sequence[Path], label: str, skip: int) -> Iterator[str]:
    tally = sum((score(project, tree, skip) for tree in trees), Counter())
    for form in FORMS:
        counts = [tally[form, it] for it in VERDICTS]
        right = sum(counts[:2]) / sum(counts)
        cells = [form.capitalize(), label, f"{sum(counts):,}", f"{right:.1%}", *map(str, counts)]
        yield f"| {' | '.join(cells)} |"


def speed(app: App, project: Project, trees: Path) -> Iterator[str]:
    """In the first repository's longest source file, cut to 5,000 lines."""
    sources = (it for it in (trees / TUNED_ON[0]).rglob("*") if it.suffix in SUFFIXES)
    longest = max(sources, key=lambda it: it.stat().st_size)
    path, text = RelPath(f"long{longest.suffix}"), longest.read_text("utf-8")
    file = File(path, text)
    last = next(it for it in project.index.outline(file).symbols if it.end_line >= LINES)
    lines = text.split("\n")[: last.end_line]
    text = "\n".join(lines) + "\n"
    body = [*lines[last.start_line - 1 : -1], "    changed = 1", lines[-1]]
    replies = {"A definition": body, "A lazy snippet": ["# ...", *body[-12:], "# ..."]}
    language = syntax.language_of(path)
    parse = min(timed(syntax.parse, language, text.encode()) for _ in range(9))
    for name, code in replies.items():
        reply = f"In `{path}`:\n" + fenced("\n".join(code))
        texts = [f"# {n}\n{text}" for n in range(9)]  # each is new to every cache
        assert propose(project, path, text, reply)
        seconds = min(timed(propose, project, path, it, reply) for it in texts)
        measured = f"{seconds / parse:.1f} parses ({duration(seconds)})"
        yield f"| {name} in {len(lines):,} lines | {measured} |"

    def keystroke(n: int) -> None:
        typed = File(path, f"{text}# {n}\n")
        snapshot, location = project.workspace.snapshot(), project.root / path
        document = Document(app, project, snapshot, typed, True, location, "", False, "off")
        assert not latest_paste(typed.text, [(text[:-200], text)])
        assert not list(offers_in_source(document, len(text) - 5))

    seconds = median(timed(keystroke, n) for n in range(50))
    yield f"| Looking for one on a keystroke | {duration(seconds)} |"


def report(trees: Path, only: str | None = None, skip: int = 0) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_CACHE_HOME"] = f"{folder}/state"
        (root := Path(folder).resolve() / "project").mkdir()
        with closing(App()) as app:
            project = app.project(root)
            if only != "speed":
                print(f"| Form | Repositories | Replies | Right | {' | '.join(VERDICTS)} |")
                print("|---" * (4 + len(VERDICTS)) + "|")
            for label, names in {"held out": HELD_OUT, "tuned on": TUNED_ON}.items():
                if only in (None, label):
                    rows = accuracy(project, [trees / name for name in names], label, skip)
                    print(*rows, sep="\n", flush=True)
            if only in (None, "speed"):
                print("\n| Figure | Measured |\n|---|---|", *speed(app, project, trees), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", type=Path, help="the eight checkouts, each with its history")
    parser.add_argument("--only", choices=["held out", "tuned on", "speed"])
    parser.add_argument("--skip", type=int, default=0, help="so many of the newest commits")
    arguments = parser.parse_args()
    report(arguments.trees, arguments.only, arguments.skip)


if __name__ == "__main__":
    main()
