"""Ranking for "who uses X": callers, then the definition, then files further off.

The import graph says who can reach X, and the text says who does.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pi_lsp.explore.definitions import find_definition
from pi_lsp.explore.hints import files_named, neighbours
from pi_lsp.explore.hits import Hit
from pi_lsp.explore.mentions import Kind, Mention, first_import, strongest_mention
from pi_lsp.explore.names import module_of
from pi_lsp.explore.query_terms import whole_of
from pi_lsp.explore.ranker import Question, rank
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index import View
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

CALLER = 0.9
"""Has the name in its code, and imports its file or shares its package."""
UNLINKED_CALLER = 0.68
CALLING_DEFINITION = 0.58
DEFINITION = 0.45
IMPORTER = 0.35
"""Imports the name or its file, and does no more with it."""
TWO_HOPS = 0.2
PROSE = 0.15
FREQUENT_USE = 0.06
NEAR_SEED = 0.03

_ROLE_FACTORS = {Role.CODE: 1.0, Role.TEST: 0.62, Role.EXAMPLE: 0.62, Role.CONFIG: 0.5}
_OTHER_ROLE_FACTOR = 0.25
_FOLLOWED = 8
"""How many definitions, and how many of their users, have their importers looked up."""
_PACKAGE_SUFFIXES = (".go", ".java", ".kt", ".scala", ".cs", ".swift", ".php")
"""Languages in which a file sees its folder's other files without an import."""
_CONFIDENT = 0.3


class _Target(NamedTuple):
    """A name and the lines that define it, or whole files if the name is None."""

    name: str | None
    homes: dict[RelPath, int]


class _Use(NamedTuple):
    relevance: float
    line: int | None
    why: list[str]
    symbols: list[str]
    through: RelPath | None = None
    """The imported file, whose import is the line to show if there is no other."""


def rank_users(
    view: View, snapshot: Snapshot, question: Question, asks_for: tuple[Role, ...]
) -> list[Hit]:
    """`question` holds the subject alone. Empty if that cannot be found."""
    search = _Search(view, snapshot, question, asks_for)
    for target in _targets(view, snapshot, question):
        search.follow(target)
    return search.hits()


def _targets(view: View, snapshot: Snapshot, question: Question) -> list[_Target]:
    plan = question.plan
    docs = [doc for path in plan.paths for doc in files_named(view, path)]
    if docs:
        return [_Target(None, _main_ones({view.paths[doc]: 1 for doc in docs}))]
    modules = [tuple(path.split("/")) for path in plan.paths if "/" in path]
    if names := plan.names or modules or [(word,) for word in plan.words if len(plan.words) == 1]:
        return [_named_target(view, name) for name in names[:_FOLLOWED]]
    best = rank(view, snapshot, question._replace(directory="", limit=1))
    return [_Target(None, {hit.path: hit.line}) for hit in best if hit.relevance >= _CONFIDENT]


def _named_target(view: View, name: tuple[str, ...]) -> _Target:
    """The surest definitions of a name, else the modules so named, else a name from elsewhere."""
    definitions = {}
    for doc in sorted(view.defining(name[-1]).tolist())[:200]:
        path = view.paths[doc]
        if found := find_definition(name, path, view.outline(doc).symbols):
            definitions[path] = found
    surest = max((found.sureness for found in definitions.values()), default=0.0)
    modules = _modules(view, name)
    if modules and surest < 1:
        return _Target(None, _main_ones(dict.fromkeys(modules, 1)))
    symbols = {
        path: found.symbol for path, found in definitions.items() if found.sureness == surest
    }
    spelled = next((symbol.name for symbol in symbols.values()), name[-1])
    return _Target(spelled, _main_ones({path: symbol.line for path, symbol in symbols.items()}))


def _modules(view: View, name: tuple[str, ...]) -> list[RelPath]:
    """The source files that a dotted name may mean."""
    term, ending = whole_of(name[-1]), "/" + "/".join(name)
    docs = {
        doc for field in ("name", "folders") for doc in view.postings(field, term).docs.tolist()
    }
    paths = (view.paths[doc] for doc in sorted(docs))
    return [
        path for path in paths if module_of(path).endswith(ending) and role_of(path) is Role.CODE
    ]


def _main_ones(homes: dict[RelPath, int]) -> dict[RelPath, int]:
    """A test's stand-in is not the thing itself."""
    return {path: line for path, line in homes.items() if role_of(path) is Role.CODE} or homes


@dataclass
class _Search:
    view: View
    snapshot: Snapshot
    question: Question
    asks_for: tuple[Role, ...]
    uses: dict[RelPath, _Use] = field(default_factory=dict)

    def follow(self, target: _Target) -> None:
        links = self._importers(target.homes)
        if target.name is None:
            users = self._add_importers(target, links, CALLER)
        else:
            users = self._add_callers(target.name, target.homes, links)
            self._add_importers(target, links, IMPORTER)
        for path, line in target.homes.items():
            names = [target.name] if target.name else []
            why = f"defines {target.name}" if target.name else "the file asked about"
            self._add(path, _Use(DEFINITION, line, [why], names))
        if sum(use.relevance > TWO_HOPS for use in self.uses.values()) < self.question.limit:
            for path, through in self._importers(users).items():
                why = f"imports {through}, which uses {target.name or 'it'}"
                self._add(path, _Use(TWO_HOPS, None, [why], [], through))

    def hits(self) -> list[Hit]:
        near = neighbours(self.view, self.question.seeds)
        for path in near.keys() & self.uses.keys():
            use = self.uses[path]
            why = list(dict.fromkeys([*use.why, near[path]]))
            self.uses[path] = use._replace(relevance=use.relevance + NEAR_SEED, why=why)
        ranked = sorted(self.uses.items(), key=lambda item: (-item[1].relevance, item[0]))
        return [
            Hit.of(
                path, use.line or self._import_line(path, use), use.relevance, use.symbols, use.why
            )
            for path, use in ranked[: self.question.limit]
        ]

    def _importers(self, paths: Iterable[RelPath]) -> dict[RelPath, RelPath]:
        """Each importer, with the first of `paths` that it imports."""
        links: dict[RelPath, RelPath] = {}
        for path in list(paths)[:_FOLLOWED]:
            for importer in self.view.graph.importers(path):
                links.setdefault(importer, path)
        return links

    def _add_importers(
        self, target: _Target, links: dict[RelPath, RelPath], relevance: float
    ) -> list[RelPath]:
        for path, home in links.items():
            self._add(path, _Use(relevance, None, [f"imports {home}"], [], home))
        return sorted(links, key=lambda path: (-self._role_factor(path), path))

    def _add_callers(
        self, name: str, homes: dict[RelPath, int], links: dict[RelPath, RelPath]
    ) -> list[RelPath]:
        """Reads the likeliest of the files that have the name. Returns those that use it."""
        packages = {_package(home) for home in homes} - {None}
        docs, counts, _ = self.view.postings("body", whole_of(name))
        scope = self.view.under(self.question.directory)
        holders = []
        for doc, count in zip(docs.tolist(), counts.tolist(), strict=True):
            if doc in scope:
                path = self.view.paths[doc]
                linked = path in links or _package(path) in packages or not homes
                holders.append(
                    (
                        -self._role_factor(path) * (CALLER if linked else UNLINKED_CALLER),
                        -count,
                        doc,
                        linked,
                    )
                )
        callers = []
        for _, _, doc, linked in sorted(holders)[: self.question.limit + 10]:
            path = self.view.paths[doc]
            mention = strongest_mention(self.snapshot, path, name, self.view.outline(doc).symbols)
            if mention is None or (path in homes and mention.kind is not Kind.USE):
                continue
            why = [f"{mention.kind.value} {name}"]
            if path in homes:
                why.append(f"defines {name}")
            elif path in links:
                why.append(f"imports {links[path]}")
            elif linked and homes:
                why.append("in the same package")
            relevance = _relevance(mention, linked, path in homes)
            self._add(path, _Use(relevance, mention.line, why, [*mention.inside, name]))
            if mention.kind is Kind.USE and path not in homes:
                callers.append(path)
        return callers

    def _add(self, path: RelPath, use: _Use) -> None:
        if self.view.doc(path) in self.view.under(self.question.directory):
            use = use._replace(relevance=use.relevance * self._role_factor(path))
            if path not in self.uses or use.relevance > self.uses[path].relevance:
                self.uses[path] = use

    def _role_factor(self, path: RelPath) -> float:
        role = role_of(path)
        if Role.TEST in self.asks_for and role in (Role.TEST, Role.CODE):
            role = Role.CODE if role is Role.TEST else Role.TEST
        return _ROLE_FACTORS.get(role, _OTHER_ROLE_FACTOR)

    def _import_line(self, path: RelPath, use: _Use) -> int:
        return first_import(self.snapshot, path, module_of(use.through or path))


def _relevance(mention: Mention, is_linked: bool, is_home: bool) -> float:
    if mention.kind is not Kind.USE:
        return PROSE if mention.kind is Kind.PROSE else IMPORTER + 0.01
    if is_home:
        return CALLING_DEFINITION
    return (CALLER if is_linked else UNLINKED_CALLER) + FREQUENT_USE * (1 - 1 / mention.count)


def _package(path: str) -> tuple[str, str] | None:
    suffix = os.path.splitext(path)[1]
    return (os.path.dirname(path), suffix) if suffix in _PACKAGE_SUFFIXES else None
