from contextlib import closing

import pytest

from pi_lsp.app import Project
from pi_lsp.rules.checks.checker import Checker
from pi_lsp.rules.checks.run import CheckRun
from pi_lsp.rules.checks.selection import Selection
from pi_lsp.rules.loading.lint import lint_rule
from pi_lsp.text import File, FileEdit
from pi_lsp.workspace import Buffers

RULE = ".claude/rules/style.md"


class Rules:
    """Case tables go through the calls that the commands and the editor's sources make."""

    def __init__(self, repo, checker):
        self.repo = repo
        self.project = Project(repo.root, Buffers())
        self.project.rules.checker = checker

    @property
    def rule_set(self):
        return self.project.rules.rule_set(self.project.workspace.snapshot())

    def write(self, frontmatter):
        self.repo.write({RULE: f"---\n{frontmatter}\n---\nKeep it tidy.\n"})

    def governing(self, path):
        return [rule.name for rule, _ in self.rule_set.governing(path)]

    def violations(self, path, text):
        return self.project.rules.findings(self.project.workspace.snapshot(), File(path, text))

    def marked(self, path, text):
        return [text[slice(*it.finding.span)] for it in self.violations(path, text)]

    def problems(self, path=RULE):
        rule_set = self.rule_set
        return lint_rule(
            rule_set.snapshot, rule_set.rule_at(self.repo.root / path), self.project.rules.checker
        )

    def check(self, *given, **options):
        """As `rules check` does it."""
        selection = Selection(self.project.workspace.snapshot(), given, **options)
        run = CheckRun(self.project.rules, selection)
        run.check(run.paths)
        run.finish()
        return run

    def fix(self, violation, path=RULE):
        file = File(path, self.repo.read(path))
        self.repo.write({path: FileEdit.change(file, *violation.fix.changes).after})


@pytest.fixture(scope="session")
def checker():
    """One worker for all the cases."""
    with closing(Checker()) as shared:
        yield shared


@pytest.fixture
def rules(repo, checker):
    return Rules(repo, checker)
