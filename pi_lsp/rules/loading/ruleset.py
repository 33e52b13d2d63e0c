"""The rules as one snapshot sees them. A folder's are read when a path below it is asked about."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from pi_lsp import limits
from pi_lsp.globs import Subject
from pi_lsp.rules.loading.files import Loaded, TooManyRules, load_home_rules, load_project_rules
from pi_lsp.rules.records import Governing, Rule
from pi_lsp.text import File, RelPath, cite
from pi_lsp.workspace import Snapshot


class RuleSet:
    """The rules of one snapshot. Its methods raise `TooManyRules` past the limit."""

    def __init__(
        self,
        snapshot: Snapshot,
        open_files: Mapping[RelPath, File],
        watch: Callable[[Iterable[Path]], None],
    ) -> None:
        self.snapshot = snapshot
        self._open_files = open_files
        self._watch = watch
        self._by_folder: dict[str | None, Loaded] = {}

    @property
    def not_loaded(self) -> dict[Path, str]:
        """Why any of the rule files met so far was not loaded."""
        return {
            at: why for loaded in self._by_folder.values() for at, why in loaded.not_loaded.items()
        }

    @property
    def loaded(self) -> list[Rule]:
        """Every rule that has been loaded so far."""
        return _once_each(rule for loaded in self._by_folder.values() for rule in loaded.rules)

    @property
    def warnings(self) -> list[str]:
        """Of the files met so far, those that were not loaded or that lost a glob or a check."""
        return [*self.not_loaded.values()] + [
            f"{cite(rule.source.file, rule.link(finding.span.start).line)}: {finding.message}"
            for rule in self.loaded
            for finding in (problem.finding for problem in rule.problems)
            if finding.severity == "error"
        ]

    def load_all(self) -> list[Rule]:
        """The rules of every folder that holds a listed file."""
        folders = {path[: path.rfind("/") + 1] for path in self.snapshot.paths()}
        for folder in sorted({"", *folders}):
            self.above(folder)
        return self.loaded

    def governing(self, path: str) -> list[Governing]:
        """In rising precedence: the user's own, the root's, then those of nearer folders."""
        governing = []
        subjects: dict[str, Subject] = {}
        for rule in self.above(path):
            folder = rule.source.folder
            if rule.scope.everything:
                governing.append(Governing(rule, None))
                continue
            if folder not in subjects:
                subjects[folder] = Subject(path.removeprefix(folder))
            if (glob := rule.scope.match(subjects[folder])) is not None:
                governing.append(Governing(rule, glob))
        return governing

    def above(self, path: str) -> list[Rule]:
        """The rules that could govern `path`: the user's own and those of the folders above it."""
        folders = [None, "", *(path[: at + 1] for at, char in enumerate(path) if char == "/")]
        rules = _once_each(rule for folder in folders for rule in self._load(folder).rules)
        if len(rules) > limits.RULES:
            raise TooManyRules(path or "The workspace")
        return rules

    def rule_at(self, location: Path) -> Rule | None:
        """The rule that the file at `location` holds, if any."""
        root = self.snapshot.root
        path = location.relative_to(root).as_posix() if location.is_relative_to(root) else ""
        return next((rule for rule in self.above(path) if rule.source.location == location), None)

    def _load(self, folder: str | None) -> Loaded:
        if folder not in self._by_folder:
            if folder is None:
                loaded = load_home_rules(self._open_files)
            else:
                loaded = load_project_rules(self.snapshot, folder)
            self._by_folder[folder] = loaded
            if loaded.watch:
                self._watch(loaded.watch)
        return self._by_folder[folder]


def _once_each(rules: Iterable[Rule]) -> list[Rule]:
    """One file may be reached twice, as when a project's rule links to a user's, or the reverse."""
    first: dict[tuple[str, Path], Rule] = {}
    for rule in rules:
        first.setdefault((rule.source.folder, rule.source.location), rule)
    return list(first.values())
