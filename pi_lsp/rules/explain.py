"""Which rules govern a path and why, in words."""

from pi_lsp.globs import Subject
from pi_lsp.rules.book import is_public
from pi_lsp.rules.records import Listed, Rule
from pi_lsp.rules.shelf import Shelf
from pi_lsp.text import cite


def rules_for(shelf: Shelf, path: str) -> tuple[list[Listed], list[Listed]]:
    """The rules that govern `path`, and the others of the folders above it."""
    governing = dict(shelf.governing(path))
    rules = [
        _listed(rule, glob, f"matches `{glob}`{_within(rule)}" if glob else _reach(rule))
        for rule, glob in governing.items()
    ]
    others = (rule for rule in shelf.above(path) if rule not in governing)
    return rules, [_listed(rule, None, _why_not(rule, path)) for rule in others]


def every_rule(shelf: Shelf) -> list[Listed]:
    folders = {path[: path.rfind("/") + 1] for path in shelf.snapshot.paths()}
    for folder in sorted({"", *folders}):
        shelf.above(folder)
    return [_listed(rule, None, _reach(rule)) for rule in shelf.met]


def ignored_files(shelf: Shelf) -> set[str]:
    """The rule files met so far that no model may read."""
    return {rule.source.file for rule in shelf.met if not is_public(shelf.snapshot, rule)}


def loading_warnings(shelf: Shelf) -> list[str]:
    """The rule files that were not loaded, and those that lost a glob or a check."""
    return [*shelf.refused.values()] + [
        f"{cite(rule.source.file, rule.link(finding.span.start).line)}: {finding.message}"
        for rule in shelf.met
        for finding in (problem.finding for problem in rule.problems)
        if finding.severity == "error"
    ]


def _listed(rule: Rule, glob: str | None, why: str) -> Listed:
    return Listed(rule.name, rule.source.file, rule.text, glob, why)


def _reach(rule: Rule) -> str:
    if rule.scope.everything:
        return f"governs every file{_within(rule)}"
    if not rule.scope.patterns:
        return "has no usable glob, so it governs nothing"
    globs = ", ".join(f"`{pattern.written.text}`" for pattern in rule.scope.patterns)
    return f"governs {globs}{_within(rule)}"


def _why_not(rule: Rule, path: str) -> str:
    excluding = rule.scope.excluding(Subject(path.removeprefix(rule.source.folder)))
    return (
        f"`{excluding}` excludes it"
        if excluding
        else _reach(rule).replace("governs `", "governs only `", 1)
    )


def _within(rule: Rule) -> str:
    return f" in {rule.source.folder}" if rule.source.folder else ""
