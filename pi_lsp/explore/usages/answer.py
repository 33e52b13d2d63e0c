"""Answering a question about uses: which places to list, in what order, and what to warn of."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import Literal, NamedTuple

from pi_lsp.explore.hits import Hit, Place, Ranking, tier_of
from pi_lsp.explore.query.parse import ParsedQuery, parse_query
from pi_lsp.explore.ranking.names import module_of
from pi_lsp.explore.ranking.pointers import neighbours
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.explore.usages.codebase import Codebase, FileSymbol
from pi_lsp.explore.usages.occurrences import likely_line, lines_with
from pi_lsp.explore.usages.question import Relation, UsageQuestion
from pi_lsp.explore.usages.receivers import Receivers
from pi_lsp.explore.usages.subtypes import find_subtypes
from pi_lsp.explore.usages.targets import UsageTarget, find_targets, target_of
from pi_lsp.explore.usages.uses import Use, UseFinder, Verdict
from pi_lsp.index import FUNCTION_KINDS, TYPE_KINDS, View
from pi_lsp.text import RelPath, counted
from pi_lsp.workspace import Snapshot

MOST_PLACES = 2_000
FURTHER_CALLER = 0.58
FILE_IMPORTER = 0.25
TWO_HOPS = 0.2
NEAR_SEED = 0.05

_FILE_FACTORS = {Role.CODE: 1.0, Role.TEST: 0.63, Role.EXAMPLE: 0.63, Role.CONFIG: 0.5}
_OTHER_FILE_FACTOR = 0.3
_HIGH = (Verdict.SURE, Verdict.LIKELY)
_OWN_FILE_CEILING = 0.65
"""Who asks for the users of something wants those in other files first."""
_FEWEST_FILES = 15
_FEWEST_MENTIONS = 24
_MOST_FILES_A_PLACE = 4
_MOST_USES_A_PLACE = 8
"""Where few uses are sure, the search ends after this many files, or uses of any kind, a place."""
_FOLLOWED = 8
"""How many definitions or callers are followed at each step further off."""
_RENAMINGS = 2
"""How often in a row a name may be changed by re-exports."""
_TEST_STEPS = 3
_WINDOW_REACH = 3
_VERBS = {
    **dict.fromkeys(_HIGH, "uses"),
    Verdict.POSSIBLE: "may use",
    Verdict.UNCERTAIN: "may use",
    Verdict.DEFINITION: "defines",
    Verdict.OVERRIDE: "defines a related",
    Verdict.IMPORT: "imports or declares",
    Verdict.PROSE: "mentions",
}

_Group = Literal["direct", "further", "tests", "file"]


class _Entry(NamedTuple):
    """A line of the answer."""

    path: RelPath
    line: int
    relevance: float
    name: str
    why: str
    group: _Group = "direct"
    """Each group has its share of the places. A `file` entry has no place."""


def answer_usages(
    view: View,
    snapshot: Snapshot,
    question: UsageQuestion,
    parsed: ParsedQuery,
    best_file: Callable[[str], list[Hit]],
    *,
    directory: str,
    seeds: Sequence[RelPath],
    limit: int,
) -> Ranking | None:
    """None if there is nothing to list. `best_file` finds what a description means."""
    codebase, subject = Codebase(view, snapshot), parse_query(question.subject)
    targets, files = find_targets(codebase, question.subject, subject, seeds)
    if question.relation is Relation.SUBTYPES:
        files = []
    elif not (targets or files):
        files = [hit.path for hit in best_file(question.subject) if hit.tier == "high"]
    tests_first = Role.TEST in parsed.asks_for
    limit = min(limit, MOST_PLACES)
    collector = _Collector(codebase, directory, neighbours(view, seeds), tests_first, limit)
    collector.add_files(files, question.relation)
    for target in targets:
        collector.add_target(target, question.relation)
    if not collector.entries:
        return None
    hits, places = collector.ranked()
    warnings = collector.warnings
    return Ranking(parsed.intent, subject.entities, hits, warnings, places, lists_uses=True)


@dataclass
class _Collector:
    """The entries gathered so far, and the options that order them."""

    codebase: Codebase
    directory: str
    near: dict[RelPath, str]
    tests_first: bool
    limit: int
    entries: list[_Entry] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    homes: set[RelPath] = field(default_factory=set)
    """The files that define what was asked about."""
    is_cut: bool = False
    """Whether there may be more than was read."""

    def __post_init__(self) -> None:
        self._receivers = Receivers(self.codebase)

    def add_files(self, files: Sequence[RelPath], relation: Relation) -> None:
        for path in files:
            self._add(_Entry(path, 1, Verdict.DEFINITION.value, "", "the file asked about", "file"))
        users = self._add_importers(files, Verdict.SURE.value, "", "direct")
        if relation is Relation.IMPACT:
            self._add_importers(users, FURTHER_CALLER, ", which uses it", "further")
        elif self._has_room():
            self._add_importers(users, TWO_HOPS, ", which uses it", "file")

    def add_target(self, target: UsageTarget, relation: Relation) -> None:
        if relation is Relation.SUBTYPES:
            self._add_subtypes(target)
            return
        self.homes.update(definition.path for definition in target.definitions)
        uses, unread = self._uses(target)
        for path, line, verdict in uses:
            group: _Group = "file" if verdict is Verdict.PROSE else "direct"
            why = f"{_VERBS[verdict]} {target.name}"
            self._add(_Entry(path, line, verdict.value, target.name, why, group))
        self._add_unread(target, unread)
        self._warn_of_doubt(target, uses)
        if relation is Relation.IMPACT:
            self._add_further_callers(target, uses)
        elif self._has_room():
            homes = [definition.path for definition in target.definitions]
            self._add_importers(homes, FILE_IMPORTER, "", "file")
            users = [use.path for use in uses if use.verdict in _HIGH and use.path not in homes]
            if self._has_room():
                self._add_importers(users, TWO_HOPS, f", which uses {target.name}", "file")

    def ranked(self) -> tuple[list[Hit], list[Place]]:
        """Places go by how sure they are, and then by their files' role. Files go by both."""
        strongest = sorted(self.entries, key=lambda entry: -entry.relevance)
        entries = list({(it.path, it.line): it for it in reversed(strongest)}.values())
        entries.sort(key=lambda it: (-self._relevance(it), self._rank(it.path), it.path, it.line))
        listed = [entry for entry in entries if entry.group != "file"]
        shown = self._shares(listed)
        if len(shown) < len(listed) or self.is_cut:
            total = "the" if self.is_cut else f"{len(listed):,}"
            cure = "Raise `limit`" if self.limit < MOST_PLACES else "Give a `directory`"
            self.warnings.append(
                f"Only {len(shown):,} of {total} places are listed. {cure} for more."
            )
        by_file: dict[RelPath, list[_Entry]] = {}
        for entry in entries:
            by_file.setdefault(entry.path, []).append(entry)
        hits = sorted(map(self._hit, by_file.values()), key=lambda hit: (-hit.relevance, hit.path))
        return hits[: self.limit], [self._place(entry) for entry in shown]

    def _uses(
        self, target: UsageTarget, known: Sequence[str] = ()
    ) -> tuple[list[Use], list[RelPath]]:
        """Reads the likeliest files until they hold enough sure uses. Also gives those left."""
        finder = UseFinder(self.codebase, self._receivers, target)
        counts = finder.candidates()
        unread = self._in_reading_order(target, counts)
        places = max(self.limit, _FEWEST_FILES)
        most_files, most_uses = _MOST_FILES_A_PLACE * places, _MOST_USES_A_PLACE * places
        mentions = max(self.limit + self.limit // 2, _FEWEST_MENTIONS)
        uses: list[Use] = []
        read = 0
        while unread and read < most_files and len(uses) < most_uses:
            # A further round is for a name that mostly means something else, so it reads more.
            totals = accumulate(counts[path] for path in unread[: most_files - read - 1])
            size = 1 + sum(total < mentions for total in totals)
            uses += finder.uses_in(unread[:size], mentions)
            unread, read, mentions = unread[size:], read + size, mentions + mentions // 2
            if _count_high(uses) >= self.limit:
                break
        self.is_cut |= bool(unread) or finder.is_cut
        known = [*known, target.name]
        for name in sorted(finder.renamings.difference(known))[:_FOLLOWED]:
            if len(known) <= _RENAMINGS and _count_high(uses) < self.limit:
                renamed, _ = self._uses(target._replace(name=name), known)
                uses += [it for it in renamed if it.verdict in (Verdict.SURE, Verdict.IMPORT)]
        return uses, unread

    def _in_reading_order(self, target: UsageTarget, counts: dict[RelPath, int]) -> list[RelPath]:
        paths = [path for path in counts if self._is_in_scope(path)]
        code = [path for path in paths if role_of(path) not in (Role.DOCS, Role.HISTORY)]
        paths = code if len(code) > _FEWEST_FILES else paths  # documents only fill a short list
        homes = list(dict.fromkeys(it.path for it in (*target.definitions, *target.owners)))
        linked = set(homes)
        if len(paths) > _FEWEST_FILES and len(self.codebase.definers(target.name)) > len(homes):
            linked.update(it for home in homes[:_FOLLOWED] for it in self.codebase.importers(home))
        return sorted(
            paths,
            key=lambda it: (it not in self.near, self._rank(it), it not in linked, -counts[it], it),
        )

    def _add_unread(self, target: UsageTarget, paths: Sequence[RelPath]) -> None:
        """Fills the list of files. These have no places, so the look of their lines will do."""
        room = self.limit - len({entry.path for entry in self.entries})
        why = f"{_VERBS[Verdict.POSSIBLE]} {target.name}"
        for path in paths[: max(room, 0)]:
            if line := likely_line(self.codebase.text(path), target.name, is_import=False):
                self._add(_Entry(path, line, Verdict.POSSIBLE.value, target.name, why, "file"))

    def _add_subtypes(self, target: UsageTarget) -> None:
        subtypes = (it for it in find_subtypes(self.codebase, target) if self._is_in_scope(it.path))
        for path, line, relevance, why, _ in islice(subtypes, self.limit):
            self._add(_Entry(path, line, relevance, target.name, why))
        self.is_cut |= any(True for _ in subtypes)
        if not self.entries and any(it.symbol.kind in TYPE_KINDS for it in target.definitions):
            self.warnings.append(f"No type in the workspace derives from {target.name}.")
            for path, symbol in target.definitions:
                why = f"defines {target.name}"
                self._add(_Entry(path, symbol.line, Verdict.DEFINITION.value, target.name, why))

    def _add_further_callers(self, target: UsageTarget, uses: Sequence[Use]) -> None:
        """The callers' callers, and the tests that reach the target in a few more steps."""
        seen, is_cut = set(target.definitions), self.is_cut
        chains = [(use, f"uses {target.name}") for use in uses]
        for step in range(_TEST_STEPS):
            callers: dict[FileSymbol, str] = {}
            for use, chain in chains:
                caller = self._caller(use)
                if caller and caller not in seen and len(callers) < max(_FOLLOWED, self.limit // 8):
                    seen.add(caller)
                    callers[caller] = f"uses {caller.symbol.qualified}, which {chain}"
            chains = [
                (use, chain)
                for caller, chain in callers.items()
                for use in self._uses(target_of(self.codebase, [caller]))[0]
                if use.verdict in _HIGH
            ]
            for (path, line, _), chain in chains:
                is_test = role_of(path) is Role.TEST
                if is_test or not step:
                    group: _Group = "tests" if is_test else "further"
                    self._add(_Entry(path, line, FURTHER_CALLER - 0.1 * step, "", chain, group))
        self.is_cut = is_cut
        self.entries = [
            it._replace(group="tests")
            if it.group == "direct" and role_of(it.path) is Role.TEST
            else it
            for it in self.entries
        ]

    def _caller(self, use: Use) -> FileSymbol | None:
        """The definition that holds a use, if others could use that in turn."""
        if use.verdict not in _HIGH or role_of(use.path) is not Role.CODE:
            return None
        around = self.codebase.around(use.path, use.line)
        functions = [symbol for symbol in around if symbol.kind in FUNCTION_KINDS]
        return FileSymbol(use.path, functions[0] if functions else around[-1]) if around else None

    def _add_importers(
        self, paths: Iterable[RelPath], relevance: float, note: str, group: _Group
    ) -> list[RelPath]:
        followed = sorted(dict.fromkeys(paths), key=lambda path: role_of(path) is not Role.CODE)
        links: dict[RelPath, RelPath] = {}
        for path in followed[:_FOLLOWED]:
            if group != "file" or len(links) < self.limit:  # those only fill the list
                links = dict.fromkeys(self.codebase.importers(path), path) | links
        importers = [path for path in links if self._is_in_scope(path) and path not in followed]
        importers.sort(key=lambda path: (path not in self.near, -self._factor(path), path))
        self.is_cut |= group == "direct" and len(importers) > self.limit
        known = {entry.path for entry in self.entries}
        above = {it.path for it in self.entries if it.relevance >= relevance and group == "file"}
        for path in [it for it in importers if it not in known][: max(self.limit - len(above), 0)]:
            line = _import_line(self.codebase.text(path), module_of(links[path]))
            self._add(_Entry(path, line, relevance, "", f"imports {links[path]}{note}", group))
        return importers

    def _warn_of_doubt(self, target: UsageTarget, uses: Sequence[Use]) -> None:
        names = list(dict.fromkeys(it.symbol.qualified for it in target.definitions))
        if len(names) > 1:
            self.warnings.append(
                f"{target.name} has {len(names)} definitions, and the uses of all are listed."
                f" Ask for one, as in {max(names, key=lambda name: '.' in name)}."
            )
        if doubtful := sum(use.verdict in (Verdict.POSSIBLE, Verdict.UNCERTAIN) for use in uses):
            self.warnings.append(
                f"Uncertain: {counted(doubtful, 'line')} may mean another {target.name}, as no"
                " import or receiver's type tells. They come after the high tier."
            )

    def _shares(self, entries: list[_Entry]) -> list[_Entry]:
        """The first `limit`, but the further callers and the tests may each claim a quarter."""
        chosen = {
            entry
            for group in ("further", "tests")
            for entry in islice((it for it in entries if it.group == group), self.limit // 4)
        }
        chosen.update(islice((it for it in entries if it not in chosen), self.limit - len(chosen)))
        return [entry for entry in entries if entry in chosen]

    def _hit(self, entries: Sequence[_Entry]) -> Hit:
        best = entries[0]
        alike = [entry for entry in entries[:4] if entry.relevance == best.relevance]
        placed = (entry for entry in alike if entry.group != "file")
        inside = (it.name for at in placed for it in self.codebase.around(at.path, at.line)[-1:])
        symbols = list(dict.fromkeys(filter(None, [best.name, *inside])))
        why = list(dict.fromkeys(filter(None, [best.why, self.near.get(best.path)])))
        relevance = self._relevance(best) + 0.01 * (len(alike) - 1)
        if best.path in self.homes:
            relevance = min(relevance - 0.01, _OWN_FILE_CEILING)
        return Hit.of(best.path, best.line, relevance * self._factor(best.path), symbols, why)

    def _place(self, entry: _Entry) -> Place:
        path, line, relevance = entry.path, entry.line, round(self._relevance(entry), 3)
        tier = tier_of(relevance)
        if around := self.codebase.around(path, line):
            it = around[-1]
            first, last, name = it.first_line, it.end_line, it.qualified
            return Place(
                path, line, first, last, name, it.kind, it.signature, None, relevance, tier
            )
        view = self.codebase.view
        last = max(line, min(line + _WINDOW_REACH, int(view.line_counts[view.doc(path)])))
        first = max(1, line - _WINDOW_REACH)
        return Place(path, line, first, last, None, None, None, None, relevance, tier)

    def _add(self, entry: _Entry) -> None:
        if self._is_in_scope(entry.path):
            self.entries.append(entry)

    def _has_room(self) -> bool:
        """Whether so few files are listed that those further off are worth adding."""
        paths = {entry.path for entry in self.entries if entry.relevance > TWO_HOPS}
        return len(paths) < min(self.limit, _FEWEST_FILES)

    def _is_in_scope(self, path: RelPath) -> bool:
        return not self.directory or f"{path}/".startswith(f"{self.directory}/")

    def _relevance(self, entry: _Entry) -> float:
        """Being near a given file reorders the sure uses, and makes no other one sure."""
        is_lifted = entry.path in self.near and not 0.5 < entry.relevance < 0.6
        return entry.relevance + NEAR_SEED if is_lifted else entry.relevance

    def _rank(self, path: RelPath) -> tuple[float, bool]:
        return -self._factor(path), path in self.homes

    def _factor(self, path: RelPath) -> float:
        role = role_of(path)
        if self.tests_first and role in (Role.TEST, Role.CODE):
            role = Role.CODE if role is Role.TEST else Role.TEST
        return _FILE_FACTORS.get(role, _OTHER_FILE_FACTOR)


def _count_high(uses: Sequence[Use]) -> int:
    return sum(use.verdict in _HIGH for use in uses)


def _import_line(text: str, module: str) -> int:
    """The line that most likely imports `module`, a path without its suffix."""
    for name in reversed(module.split("/")[-2:]):
        if line := likely_line(text, name, is_import=True) or next(lines_with(text, name), None):
            return line
    return 1
