"""The rules as one snapshot sees them. A folder's are read when a path below it is asked about."""

import posixpath
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from pi_lsp import limits, system
from pi_lsp.errors import Refusal
from pi_lsp.globs import Subject
from pi_lsp.rules.loading.files import (
    FolderRules,
    TooManyRules,
    load_home_rules,
    load_project_rules,
)
from pi_lsp.rules.records import Governing, Rule
from pi_lsp.text import File, RelPath, cite, shorten
from pi_lsp.workspace import Snapshot

_KEPT_FOLDERS = 500


class RuleSet:
    """The rules of one snapshot. Its methods raise `TooManyRules` past the limit.

    A file that is reached twice, by a link or an import, counts once. One that only points to
    other rules does not count.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        open_files: Mapping[RelPath, File],
        watch: Callable[[Iterable[Path]], None],
        earlier: dict[str | None, FolderRules],
    ) -> None:
        """`earlier` holds each folder's rules as they were last loaded, and is kept up to date."""
        self.snapshot = snapshot
        self._open_files = open_files
        self._watch = watch
        self._earlier = earlier
        self._by_folder: dict[str | None, FolderRules] = {}

    @property
    def not_loaded(self) -> dict[Path, str]:
        """Why any of the rule files met so far was not loaded."""
        return {at: why for it in self._by_folder.values() for at, why in it.not_loaded.items()}

    @property
    def files(self) -> list[Rule]:
        """Every rule file that has been read so far, mere pointers too."""
        return _once_each(rule for loaded in self._by_folder.values() for rule in loaded.rules)

    @property
    def loaded(self) -> list[Rule]:
        """Every rule that has been loaded so far."""
        return _distinct([rule for loaded in self._by_folder.values() for rule in loaded.rules])

    @property
    def warnings(self) -> list[str]:
        """Of the files met so far, those that were not loaded or that lost a glob or a check."""
        return [*self.not_loaded.values()] + [
            f"{cite(rule.source.file, rule.link(finding.span.start).line)}: {finding.message}"
            for rule in self.files
            for finding in (problem.finding for problem in rule.problems)
            if finding.severity == "error"
        ]

    def load_all(self) -> list[Rule]:
        """The rules of every folder that holds a listed file."""
        folders = {path[: path.rfind("/") + 1] for path in self.snapshot.paths()}
        for folder in sorted({"", *folders}):
            self._read_above(folder)
        return self.loaded

    def governing(self, path: str) -> list[Governing]:
        """In rising precedence: the user's own, the root's, then those of nearer folders."""
        return list(_governing(self._read_above(path), path))

    def above(self, path: str) -> list[Rule]:
        """The rules that could govern `path`: the user's own and those of the folders above it."""
        return _distinct(self._read_above(path))

    def rule_at(self, location: Path) -> Rule | None:
        """The rule that the file at `location` holds, if any."""
        root = self.snapshot.root
        path = location.relative_to(root).as_posix() if location.is_relative_to(root) else ""
        here = [rule for rule in self._read_above(path) if rule.source.location == location]
        return next(iter(_once_each(here)), None)

    def named(self, wanted: str) -> Rule:
        """The rule with this name or at this path. Refuses unless there is exactly one."""
        rules = self.load_all()
        root = self.snapshot.root
        is_path = not system.is_unsafe_spelling(wanted, root)
        location = system.real_path(root / wanted) if is_path else root
        by_path = [rule for rule in rules if rule.source.location == location]
        matching = by_path or [rule for rule in rules if rule.name.lower() == wanted.lower()]
        if len(matching) == 1:
            return matching[0]
        if matching:
            files = ", ".join(rule.source.file for rule in matching)
            raise Refusal(f"Several rules are named {wanted}. Give one of their paths: {files}.")
        if reason := self.not_loaded.get(location):
            raise Refusal(reason)
        names = shorten(", ".join(rule.name for rule in rules), 300)
        known = f"The rules are {names}" if rules else "Write one in AGENTS.md or .claude/rules/"
        raise Refusal(f"No rule has the name or path {shorten(wanted, 100)}. {known}.")

    def _read_above(self, path: str) -> tuple[Rule, ...]:
        folders = [None, "", *(path[: at + 1] for at, char in enumerate(path) if char == "/")]
        rules = tuple(rule for folder in folders for rule in self._load(folder).rules)
        if len(rules) > limits.RULES and len(_once_each(rules)) > limits.RULES:
            raise TooManyRules(path or "The workspace")
        return rules

    def _load(self, folder: str | None) -> FolderRules:
        if folder not in self._by_folder:
            earlier = self._earlier.get(folder)
            if folder is None:
                loaded = load_home_rules(self._open_files, earlier)
            else:
                loaded = load_project_rules(self.snapshot, folder, earlier)
            if len(self._earlier) > _KEPT_FOLDERS:
                self._earlier.clear()
            self._by_folder[folder] = self._earlier[folder] = loaded
            if loaded.watch:
                self._watch(loaded.watch)
        return self._by_folder[folder]


@lru_cache(maxsize=16)  # every keystroke asks again
def _governing(rules: tuple[Rule, ...], path: str) -> tuple[Governing, ...]:
    globs: dict[Rule, str | None] = {}
    subjects: dict[str, Subject] = {}
    for rule in rules:
        folder = rule.source.folder
        if rule.scope.everything:
            globs[rule] = None
            continue
        if folder not in subjects:
            subjects[folder] = Subject(path.removeprefix(folder))
        if (glob := rule.scope.match(subjects[folder])) is not None:
            globs[rule] = glob
    return tuple(Governing(rule, globs[rule]) for rule in _distinct(globs))


def _once_each(rules: Iterable[Rule]) -> list[Rule]:
    """One rule for each file: the first, unless that is a link and a later one is not."""
    chosen: dict[Path, Rule] = {}
    for rule in rules:
        first = chosen.setdefault(rule.source.location, rule)
        if first.source.is_link and not rule.source.is_link:
            chosen[rule.source.location] = rule
    return list(chosen.values())


def _distinct(rules: Collection[Rule]) -> list[Rule]:
    """One rule for each file, less each that only names others of `rules`."""
    files = {rule.source.file for rule in rules}

    def names_another(rule: Rule, path: str) -> bool:
        starts = (posixpath.dirname(rule.source.file), rule.source.folder)
        meant = {posixpath.normpath(posixpath.join(start, path.lstrip("/"))) for start in starts}
        return not files.isdisjoint(meant - {rule.source.file})

    return [
        rule
        for rule in _once_each(rules)
        if not (rule.points_to and all(names_another(rule, path) for path in rule.points_to))
    ]
