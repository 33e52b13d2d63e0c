"""What the asker points at outright: files, folders, patterns, quoted text and exact names.

These are instructions rather than evidence, so their bonuses are set and not fitted. They are in
the units of the fitted score, where 1 multiplies a file's odds by e.
"""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.query.terms import parts_of
from pi_lsp.explore.ranking.candidates import Candidates, best_of
from pi_lsp.explore.ranking.names import file_name
from pi_lsp.explore.ranking.places import text_of
from pi_lsp.explore.roles import Role
from pi_lsp.index import View
from pi_lsp.search import Array
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

SEED = 2.5
UNMATCHED_SEED = -8.0
"""A neighbour with no word of the question is listed, but after the files that have one."""
SCOPE = 4.0
SOLE_WORD = 5.0
PHRASE = 6.0
NAMED_FILE = 10.0
PATTERN = 12.0
SOLE_DEFINITION = 14.0

_ADMITTED = 20
"""How many files one hint may add to the candidates."""
_PHRASE_READS = 12


class Hint(NamedTuple):
    at: int
    bonus: float
    reason: str
    line: int | None = None


def neighbours(view: View, seeds: Sequence[RelPath]) -> dict[RelPath, str]:
    """The seeds and the files next to them in the import graph, each with its reason."""
    near = dict.fromkeys(seeds, "a given file")
    for seed in seeds:
        for path in view.graph.imports(seed):
            near.setdefault(path, f"imported by {seed}")
        for path in view.graph.importers(seed):
            near.setdefault(path, f"imports {seed}")
    return near


def pointed_at(
    view: View, parsed: ParsedQuery, near: dict[RelPath, str], scores: Array, scope: range
) -> set[int]:
    """Files that are candidates whatever their place by text alone."""
    groups = [view.defining(name[-1]).tolist() for name in parsed.names]
    groups.append([doc for doc in map(view.doc, near) if doc is not None])
    for hint in parsed.paths:
        groups += [list(view.under(hint)), files_named(view, hint)]
    if parsed.patterns:
        matches = _matcher(parsed.patterns).match
        groups.append([doc for doc in scope if matches(view.paths[doc])])
    admitted: set[int] = set()
    for group in filter(None, groups):
        docs = np.sort(group)
        docs = docs[(docs >= scope.start) & (docs < scope.stop)]
        admitted.update(best_of(scores, docs, _ADMITTED).tolist())
    return admitted


def files_named(view: View, ending: str) -> list[int]:
    """The files whose path ends in `ending`, in whole names."""
    parts = file_name(ending.rpartition("/")[2])
    holders = [view.postings("name", part).docs for part in parts]
    docs = sorted(min(holders, key=len).tolist()) if holders else range(len(view))
    return [doc for doc in docs if f"/{view.paths[doc]}".endswith(f"/{ending}")]


def hints_for(found: Candidates, snapshot: Snapshot, near: dict[RelPath, str]) -> list[Hint]:
    hints = [*_places(found), *_phrases(found, snapshot)]
    if found.parsed.is_only_a_name and not any(hint.bonus == NAMED_FILE for hint in hints):
        hints += _sole_definitions(found, found.parsed.names[0])
    for at, path in enumerate(found.paths):
        if path in near:
            hints.append(Hint(at, SEED if found.scores[at] else UNMATCHED_SEED, near[path]))
    return hints


def _sole_definitions(found: Candidates, name: tuple[str, ...]) -> Iterator[Hint]:
    """A question that is only a name wants its definition.

    A plain word may be a topic too, so it earns less, and nothing outside the code proper.
    """
    is_plain = len(name) == 1 and name[0].islower() and len(parts_of(name[0])) == 1
    for at, (sureness, symbol) in found.definitions[name].items():
        if not is_plain:
            yield Hint(at, SOLE_DEFINITION * sureness**2, "", symbol.line)
        elif found.roles[at] is Role.CODE:
            yield Hint(at, SOLE_WORD * sureness**2, "", symbol.line)


def _places(found: Candidates) -> Iterator[Hint]:
    for hint in found.parsed.paths:
        for at, path in enumerate(found.paths):
            if f"/{path}".endswith(f"/{hint}"):
                yield Hint(at, NAMED_FILE, "named in the question")
            elif f"/{hint}/" in f"/{path}" or f"/{hint}." in f"/{path}":
                yield Hint(at, SCOPE, f"in {hint}")
    if patterns := found.parsed.patterns:
        matches = _matcher(patterns).match
        reason = f"matches {' or '.join(patterns)}"
        yield from (Hint(at, PATTERN, reason) for at, p in enumerate(found.paths) if matches(p))


def _matcher(patterns: list[str]) -> re.Pattern[str]:
    """A pattern may start in any folder, and `*` crosses folders."""
    globs = (glob.replace("**/", "*") for glob in patterns)
    return re.compile("|".join(fnmatch.translate(g) for glob in globs for g in (glob, f"*/{glob}")))


def _phrases(found: Candidates, snapshot: Snapshot) -> Iterator[Hint]:
    phrases = [phrase.lower() for phrase in found.parsed.phrases]
    if not phrases:
        return
    order = np.lexsort((-found.scores, -found.window_shares.max(axis=1).round(6)))
    for at in order[:_PHRASE_READS].tolist():
        text = text_of(snapshot, found.paths[at]).lower()
        if (start := next((i for i in map(text.find, phrases) if i >= 0), None)) is not None:
            yield Hint(at, PHRASE, "has the quoted text", text.count("\n", 0, start) + 1)
