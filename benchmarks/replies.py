"""Real replies of chat models, from aider's published transcripts, and what aider made of them.

The cases' file is no part of this project. Each case names a commit and splices to its files.
"""

import json
import lzma
import subprocess
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.measure import Row
from pi_lsp.app import Project
from pi_lsp.edit.checks import check_syntax
from pi_lsp.edit.patch import read_patch
from pi_lsp.errors import Refusal
from pi_lsp.text import split_lines
from tests.support.edits.scoring import files_of

_FIRST_MATCH = "it takes the first match, not the one in the definition that the reply names"
AIDER_IS_WRONG = {
    "swe/mwaskom__seaborn-3190/0/2": _FIRST_MATCH,
    "swe/pytest-dev__pytest-8906/1/3": _FIRST_MATCH,
    "swe/sphinx-doc__sphinx-8506/0/5": _FIRST_MATCH,
    "swe/pytest-dev__pytest-5495/0/4": "it adds lines that are there already",
    "swe/pytest-dev__pytest-7168/2/2": "it puts both blocks at the first of two places",
    "swe/pytest-dev__pytest-7168/2/4": "it puts both blocks at the first of two places",
    "swe/pytest-dev__pytest-7168/4/2": "it puts both blocks at the first of two places",
    "swe/pytest-dev__pytest-7168/2/5": "it applies a repeated block to the first one's result",
    "swe/pytest-dev__pytest-8906/1/4": "it applies the second block to the first one's result",
    "swe/sphinx-doc__sphinx-7686/5/3": "it adds lines that are there already",
    "swe/sphinx-doc__sphinx-8595/5/3": "it drops a new file's first line, a comment",
}
"""Model-labelled, by reading each reply whose result differs in more than blank lines."""


@dataclass(frozen=True)
class RealReply:
    """A model's reply, the files that it is for, and aider's result if it changed any."""

    id: str
    text: str
    files: dict[str, str]
    result: dict[str, str] | None


def load_replies(cases: Path, clones: Path) -> Iterator[RealReply]:
    """`clones` has a folder for each repository, under its name; missing ones are cloned."""
    with lzma.open(cases, "rt", encoding="utf-8") as lines:
        for case in map(json.loads, lines):
            files = {
                path: _spliced(_text_at(clones, case["repo"], case["commit"], path), splices)
                for path, splices in case["files"].items()
            }
            result = files | {
                path: _spliced(files.get(path, ""), splices)
                for path, splices in (case.get("expected") or {}).items()
            }
            yield RealReply(case["id"], case["patch"], files, None if result == files else result)


@cache
def _text_at(clones: Path, repo: str, commit: str, path: str) -> str:
    """Empty for a file that an earlier reply made."""
    clone = clones / repo.partition("/")[2]
    if not clone.exists():
        url = f"https://github.com/{repo}"
        subprocess.run(["git", "clone", "-q", "--bare", url, clone], check=True)
    command = ["git", "cat-file", "blob", f"{commit}:{path}"]
    return subprocess.run(command, cwd=clone, capture_output=True).stdout.decode()


def _spliced(text: str, splices: list[tuple[int, int, str]]) -> str:
    lines = split_lines(text)
    for first, stop, new in sorted(splices, reverse=True):
        lines[first:stop] = [new]
    return "".join(lines)


def reply_rows(project: Project, cases: Path, clones: Path) -> Iterator[Row]:
    counts: Counter[str] = Counter()
    unexplained = []
    for reply in load_replies(cases, clones):
        counts["changed"] += reply.result is not None
        try:
            patch = read_patch(files_of(project.root, reply.files), reply.text)
            told = check_syntax(project, patch.edits, patch.as_given)
        except Refusal as refusal:
            reason = next((word for word in ("applied", "ambiguous") if word in str(refusal)), "")
            counts[reason] += reply.result is not None
            continue
        if patch.inferences:
            counts[""] += reply.result is not None
            continue
        for edit in patch.edits:
            if edit.path.endswith(".py") and _compiles(edit.before) and not _compiles(edit.after):
                counts["warned" if any(edit.path in text for text in told) else "silent"] += 1
        if reply.result is None:
            continue
        counts["landed"] += 1
        ours = reply.files | {edit.path: edit.after for edit in patch.edits}
        if _filled_lines(ours) != _filled_lines(reply.result):
            counts["differs"] += 1
            unexplained += [] if reply.id in AIDER_IS_WRONG else [reply.id]
    yield Row(
        f"Real replies that land, of the {counts['changed']} that aider applied with a change",
        "≥ 535",
        f"{counts['landed']} (refused: {counts['applied']} already applied,"
        f" {counts['ambiguous']} ambiguous, {counts['']} other)",
        counts["landed"] >= 535,
    )
    yield Row(
        "Of those, unlike aider's result in more than blank lines: aider is wrong / other",
        "no other",
        f"{counts['differs'] - len(unexplained)} / {', '.join(unexplained) or 0}",
        not unexplained,
    )
    yield Row(
        "Python files that a real reply breaks: with a warning / without",
        "none without",
        f"{counts['warned']} / {counts['silent']}",
        not counts["silent"],
    )


def _compiles(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<reply>", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return True


def _filled_lines(files: dict[str, str]) -> dict[str, list[str]]:
    return {
        path: [line for line in split_lines(text) if line.strip()] for path, text in files.items()
    }
