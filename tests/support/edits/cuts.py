"""Cuts lines out of a real file, and asks for them back as a model that slips in indentation would.

The old text is the line or two above the cut, and the new text is those with the cut. The right
result is the file as it was, so any other must at least have the same syntax tree.
"""

import ast
import os
import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import yaml

from pi_lsp.edit import Pair
from pi_lsp.edit.matching import match_pairs
from pi_lsp.edit.syntax_worker import find_breakage
from pi_lsp.errors import Refusal
from pi_lsp.syntax import language_of, parse
from pi_lsp.text import File

SLIPS = ("first line bare", "dedented", "another width")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Cut:
    slip: str
    file: File
    """Without the lines that were cut."""
    pair: Pair
    whole: str


def cuts(path, text, rng, tries):
    """Up to `tries` cuts of 1 to 12 lines, whose old text stands in one place only."""
    lines = text.split("\n")
    unit = _unit(lines)
    counts = Counter(line.strip() for line in lines)
    starts = [n for n, line in enumerate(lines[:-2]) if line.strip() and counts[line.strip()] == 1]
    for _ in range(tries if unit and starts else 0):
        start = rng.choice(starts)
        kept = start + rng.choice([1, 1, 1, 2, 3])
        stop = min(kept + rng.randint(1, 12), len(lines) - 1)
        if kept >= stop or not lines[stop - 1].strip() or not lines[kept - 1].strip():
            continue
        slip = rng.choice(SLIPS)
        asked = _slipped(slip, lines[start:stop], unit, rng)
        rest = "\n".join(lines[:kept] + lines[stop:])
        if asked != lines[start:stop] and rest.count(lines[start].strip()) == 1:
            pair = Pair("\n".join(asked[: kept - start]), "\n".join(asked))
            yield Cut(slip, File(path, rest), pair, text)


def verdict(cut):
    """One of "right", "refused", "warned", "changed" and "invalid"; None if the file has no tree.

    Old text that stands exactly as whole lines shows no slip. Its new text may be "as given".
    """
    try:
        patch = match_pairs(cut.file, [cut.pair])
    except Refusal:
        return "refused"
    result = patch.edits[0].after
    if result == cut.whole:
        return "right"
    wanted, actual = meaning(cut.file.path, cut.whole), meaning(cut.file.path, result)
    if wanted is None or actual == wanted:
        return wanted and "right"
    if actual is None:
        given = patch.as_given.get(cut.file.path)
        breakage = find_breakage(language_of(cut.file.path), cut.file.text, result, given)
        return "invalid" if not breakage else "refused" if breakage.by_reshaping else "warned"
    is_exact = f"\n{cut.pair.old}\n" in f"\n{cut.file.text}"
    is_literal = result == cut.file.text.replace(cut.pair.old, cut.pair.new, 1)
    return "as given" if is_exact and is_literal else "changed"


def _indent(line):
    return line[: len(line) - len(line.lstrip(" \t"))]


def _unit(lines):
    indents = [_indent(line) for line in lines if line.strip()]
    steps = Counter(b[len(a) :] for a, b in pairwise(indents) if b.startswith(a) and a != b)
    return next((step for step, _ in steps.most_common() if step in ("\t", "  ", "    ")), None)


def _slipped(slip, lines, unit, rng):
    if slip == "first line bare":
        return [lines[0].lstrip(), *lines[1:]]
    if slip == "dedented":
        margin = os.path.commonprefix([_indent(line) for line in lines if line.strip()])  # noqa: RUF071
        return [line.removeprefix(margin) for line in lines]
    other = rng.choice([width for width in ("  ", "    ") if width != unit])
    slipped = []
    for line in lines:
        levels = 0
        while line.startswith(unit):
            levels, line = levels + 1, line[len(unit) :]
        if line.startswith(other):
            return lines  # what is left over would pass for a level, so the slip loses facts
        slipped.append(other * levels + line)
    return slipped


def meaning(path, text):
    """The syntax tree, or None if there is none. Docstrings and comments count by their words."""
    language = language_of(path)
    try:
        if language.name == "python":
            return _python_tree(text)
        if language.name == "yaml":
            return [
                (type(event), getattr(event, "value", None))
                for event in yaml.parse(text, Loader=_LOADER)
            ]
    except (SyntaxError, yaml.YAMLError):
        return None
    root = parse(language, text.encode()).root_node
    return None if root.has_error else list(_nodes(root))


def _python_tree(text):
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str):
            node.value.value = " ".join(node.value.value.split())
    return ast.dump(tree)


def _nodes(root):
    pending = [root]
    while pending:
        node = pending.pop()
        pending += node.children
        if node.type in ("comment", "jsx_text"):
            yield node.text.split()
        else:
            yield node.type, node.child_count or node.text
