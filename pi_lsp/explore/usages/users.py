"""Ranking for "who uses X": callers, then the definition, then files further off.

The import graph says who can reach X, and the text says who does.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pi_lsp.explore.hits import Hit
from pi_lsp.explore.query.terms import whole_of
from pi_lsp.explore.ranking.candidates import POOL, best_of
from pi_lsp.explore.ranking.hints import neighbours
from pi_lsp.explore.ranking.names import module_of
from pi_lsp.explore.ranking.ranker import Search
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.explore.usages.mentions import Kind, Mention, first_import, strongest_mention
from pi_lsp.explore.usages.targets import Target, targets_of
from pi_lsp.index import View
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

CALLER = 0.9
"""Has the name in its code, and imports it or its file, or shares its package."""
UNLINKED_CALLER = 0.68
CALLING_DEFINITION = 0.55
DEFINITION = 0.45
NAME_IMPORTER = 0.35
"""Imports, passes on or declares the name, and does no more with it."""
FILE_IMPORTER = 0.25
TWO_HOPS = 0.2
PROSE = 0.15
EACH_FURTHER_USE = 0.01
NEAR_SEED = 0.05

_ROLE_FACTORS = {Role.CODE: 1.0, Role.TEST: 0.63, Role.EXAMPLE: 0.63, Role.CONFIG: 0.5}
_OTHER_ROLE_FACTOR = 0.3
_FOLLOWED = 8
"""How many definitions, and how many of their users, have their importers looked up."""
_FEWEST_READ = 15
_SPARE_READS = 6
"""More files are read than shown, since some turn out only to talk of the name."""
_PACKAGE_SUFFIXES = (".go", ".java", ".kt", ".scala", ".cs", ".swift", ".php")
"""Languages in which a file sees its folder's other files without an import."""


class _Use(NamedTuple):
    relevance: float
    place: int | RelPath
    """A line, or the file whose import is the line to show."""
    why: list[str]
    symbols: list[str]


def rank_users(view: View, snapshot: Snapshot, question: Search, *, tests: bool) -> list[Hit]:
    """`question` holds X alone, and `tests` puts tests first. Empty if X cannot be found."""
    search = _UserSearch(view, snapshot, question, tests, neighbours(view, question.seeds))
    for target in targets_of(view, snapshot, question):
        search.follow(target)
    return search.hits()


@dataclass
class _UserSearch:
    view: View
    snapshot: Snapshot
    question: Search
    tests_first: bool
    near: dict[RelPath, str]
    uses: dict[RelPath, _Use] = field(default_factory=dict)

    def follow(self, target: Target) -> None:
        name, homes, headers = target
        links = self._importers([*homes, *headers])
        for path, line in homes.items():
            why = f"defines {name}" if name else "the file asked about"
            self._add(path, _Use(DEFINITION, line, [why], [name] if name else []))
        importers = {path: home for path, home in links.items() if path not in homes}
        users = self._add_callers(name, target, links) if name else list(importers)
        self._add_importers(importers, FILE_IMPORTER if name else CALLER, "")
        if sum(use.relevance > TWO_HOPS for use in self.uses.values()) < self.question.limit:
            users.sort(key=lambda path: role_of(path) is not Role.CODE)
            self._add_importers(self._importers(users), TWO_HOPS, f", which uses {name or 'it'}")

    def hits(self) -> list[Hit]:
        for path, reason in self.near.items():
            if use := self.uses.get(path):
                why = list(dict.fromkeys([*use.why, reason]))
                self.uses[path] = use._replace(relevance=use.relevance + NEAR_SEED, why=why)
        ranked = sorted(self.uses, key=lambda path: (-self.uses[path].relevance, path))
        return [self._hit(path) for path in ranked[: self.question.limit]]

    def _hit(self, path: RelPath) -> Hit:
        relevance, place, why, symbols = self.uses[path]
        if not isinstance(place, int):
            place = first_import(self.snapshot, path, module_of(place))
        return Hit.of(path, place, relevance, symbols, why)

    def _importers(self, paths: Iterable[RelPath]) -> dict[RelPath, RelPath]:
        """Each importer, with the first of `paths` that it imports."""
        links: dict[RelPath, RelPath] = {}
        for path in list(paths)[:_FOLLOWED]:
            for importer in self.view.graph.importers(path):
                links.setdefault(importer, path)
        return links

    def _add_importers(self, links: dict[RelPath, RelPath], relevance: float, note: str) -> None:
        """Equals go by path, so once enough have full marks, only a seed's neighbour can rise."""
        room = self.question.limit
        for path in sorted(links):
            if (room or path in self.near) and self._is_in_scope(path):
                why = f"imports {links[path]}{note}"
                self._add(path, _Use(relevance, links[path], [why], []))
                room -= room > 0 and self._role_factor(path) == 1

    def _add_callers(
        self, name: str, target: Target, links: dict[RelPath, RelPath]
    ) -> list[RelPath]:
        """Reads the likeliest of the files that have the name. Returns those that use it."""
        packages = {_package(home) for home in target.homes} - {None}

        def tie_of(path: RelPath) -> str | None:
            if path in target.homes:
                return f"defines {name}"
            if path in links:
                return f"imports {links[path]}"
            return "in the same package" if packages and _package(path) in packages else None

        def promise(doc: int) -> tuple[float, int, int]:
            path = self.view.paths[doc]
            best = CALLER if tie_of(path) else UNLINKED_CALLER
            return -best * self._role_factor(path), -counts[doc], doc

        counts = self._holders(name, [*links, *target.homes])
        likeliest = sorted(counts, key=promise)
        callers = []
        for doc in likeliest[: max(self.question.limit, _FEWEST_READ) + _SPARE_READS]:
            path = self.view.paths[doc]
            if mention := strongest_mention(
                self.snapshot, path, name, self.view.outline(doc).symbols
            ):
                tie = tie_of(path)
                relevance = _relevance(
                    mention, bool(tie) or mention.is_imported, path in target.homes
                )
                why = [f"{mention.kind.value} {name}", *filter(None, [tie])]
                symbols = list(dict.fromkeys([name, *mention.inside]))
                self._add(path, _Use(relevance, mention.lines[0], why, symbols))
                if relevance >= UNLINKED_CALLER:
                    callers.append(path)
        return callers

    def _holders(self, name: str, linked: list[RelPath]) -> dict[int, int]:
        """How often files have the name: those that have it most, of all and of the linked."""
        postings = self.view.postings("body", whole_of(name))
        counts = np.zeros(len(self.view), np.int16)
        counts[postings.docs] = postings.counts
        scope = self.view.under(self.question.directory)
        holders = np.flatnonzero(counts[scope.start : scope.stop]) + scope.start
        size = max(POOL, self.question.limit)
        if len(holders) > size:
            near = np.intersect1d(holders, [self.view.doc(path) or 0 for path in linked]).astype(
                int
            )
            holders = np.union1d(best_of(counts, holders, size), best_of(counts, near, size))
        return dict(zip(holders.tolist(), counts[holders].tolist(), strict=True))

    def _is_in_scope(self, path: RelPath) -> bool:
        directory = self.question.directory
        return not directory or f"{path}/".startswith(f"{directory}/")

    def _add(self, path: RelPath, use: _Use) -> None:
        """Keeps a file's strongest use."""
        if self._is_in_scope(path):
            use = use._replace(relevance=use.relevance * self._role_factor(path))
            if path not in self.uses or use.relevance > self.uses[path].relevance:
                self.uses[path] = use

    def _role_factor(self, path: RelPath) -> float:
        role = role_of(path)
        if self.tests_first and role in (Role.TEST, Role.CODE):
            role = Role.CODE if role is Role.TEST else Role.TEST
        return _ROLE_FACTORS.get(role, _OTHER_ROLE_FACTOR)


def _relevance(mention: Mention, is_linked: bool, is_home: bool) -> float:
    if mention.kind is not Kind.USE:
        return PROSE if mention.kind is Kind.PROSE else NAME_IMPORTER
    if is_home:
        return CALLING_DEFINITION
    return (CALLER if is_linked else UNLINKED_CALLER) + EACH_FURTHER_USE * (len(mention.lines) - 1)


def _package(path: str) -> tuple[str, str] | None:
    if not path.endswith(_PACKAGE_SUFFIXES):
        return None
    return path.rpartition("/")[0], os.path.splitext(path)[1]
