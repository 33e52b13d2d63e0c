"""What is wrong with a rule file, including what shows only against the workspace's files."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pi_lsp import system
from pi_lsp.globs import BadGlob, Subject, TooCostly
from pi_lsp.rules.checks.checker import Checker
from pi_lsp.rules.loading.frontmatter import quote
from pi_lsp.rules.loading.stale import MAX_PATH_CHARS, is_unlisted, stale_references
from pi_lsp.rules.records import MAX_FINDINGS, Fix, Rule, Violation, problem
from pi_lsp.rules.scope import RuleScope, ScopePattern, compile_pattern
from pi_lsp.syntax import Language, language_of
from pi_lsp.text import Replace
from pi_lsp.workspace import IgnoreRules, Snapshot

_SEARCH_SECONDS = 2.0
"""The processor time for one rule. A glob that is still unmatched by then is not reported."""

_TYPOS = (
    lambda glob: re.sub(r"[\[\]]", r"\\\g<0>", glob),  # app/[...rest]
    lambda glob: glob.replace("\\", "/"),
    lambda glob: re.sub(r"\{([^{},]*)\}", r"\1", glob),  # *.{py}
    lambda glob: re.sub(r", +", ",", glob),  # *.{ts, tsx}
    lambda glob: glob.replace("/**.", "/**/*."),
    lambda glob: glob.rstrip("/") + "/**" if "*" not in glob else glob,  # a folder
)
"""Corrections of a glob's spelling. They are offered even when another glob of the rule matches."""

_NEAR_MISSES = (
    lambda glob: glob.rstrip("/*") + "/**",
    lambda glob: "*" + glob if glob.startswith(".") else glob,
    lambda glob: glob.replace("/*.", "/**/*."),
    lambda glob: "**/" + glob,
    lambda glob: "**/" + glob.rstrip("/*") + "/**",
)
"""Wider forms of a glob, offered only when the whole rule matches nothing."""


class _OutOfTime(Exception):
    """The search for a file that a glob matches has used up its time."""


def lint_rule(snapshot: Snapshot, rule: Rule, checker: Checker) -> list[Violation]:
    problems = list(rule.problems)
    folder = rule.source.folder
    # The user's own rules serve many projects, so this one's files prove nothing about them.
    listed = () if rule.source.home else (*snapshot.paths(), *snapshot.listing.left_out)
    queries = [check for check in rule.checks if check.kind == "query"]
    scopes = {check: rule.check_scopes.get(check, rule.scope) for check in queries}
    languages = {scope: _languages(scope, _below(folder, listed)) for scope in {*scopes.values()}}
    for check, scope in scopes.items():
        if reason := checker.query_error(check.argument, languages[scope]):
            message = f"This query does not run: {reason.removeprefix('as ').rstrip('.')}."
            problems.append(problem(check.span, message, "error"))
    problems += _against_files(rule, snapshot.root, listed) if listed else ()
    problems.sort(key=lambda violation: violation.finding.severity != "error")
    return sorted(problems[:MAX_FINDINGS], key=lambda violation: violation.finding.span)


@lru_cache(maxsize=4)  # editors ask for code actions on each move of the cursor
def _against_files(rule: Rule, root: Path, listed: tuple[str, ...]) -> list[Violation]:
    problems = stale_references(rule, root, listed)
    with suppress(_OutOfTime):
        problems.extend(_unmatched_globs(rule, root, _below(rule.source.folder, listed)))
    return problems


def _below(folder: str, paths: Sequence[str]) -> list[str]:
    return [path.removeprefix(folder) for path in paths if path.startswith(folder)]


def _unmatched_globs(rule: Rule, root: Path, paths: Sequence[str]) -> Iterator[Violation]:
    """The globs that match no file. If another one matches, only the mistyped ones are reported."""
    give_up = time.thread_time() + _SEARCH_SECONDS

    def matches_any(pattern: ScopePattern) -> bool:
        for path in pattern.glob.candidates(paths):
            if time.thread_time() > give_up:
                raise _OutOfTime
            if pattern.matches(Subject(path)):
                return True
        return False

    wanted = [pattern for pattern in rule.scope.patterns if not pattern.negated]
    unmatched = []
    for pattern in wanted:
        try:
            if not (matches_any(pattern) or _leads_elsewhere(rule, root, pattern.written.text)):
                unmatched.append(pattern)
        except TooCostly:
            message = "This glob is too costly to match. Simplify it."
            yield problem(pattern.written.span, message, "error")
    none_match = len(unmatched) == len(wanted)
    for pattern in unmatched:
        better = None
        with suppress(TooCostly):
            corrections = (*_TYPOS, *_NEAR_MISSES) if none_match else _TYPOS
            better = next(filter(matches_any, _corrected(rule, pattern, corrections)), None)
        span, message = pattern.written.span, f"`{pattern.written.text}` matches no file."
        if better:
            text = better.written.text
            fix = _rewrite(rule, pattern, text)
            yield problem(span, f"{message} Did you mean `{text}`?", "warning", fix)
        elif none_match:
            yield problem(span, message, "warning")


def _leads_elsewhere(rule: Rule, root: Path, glob: str) -> bool:
    """Whether a glob leads where no listing looks: to another repository, or to ignored files."""
    fixed = re.split(r"[*?\[{(]", glob.removeprefix("./").lstrip("/"))[0]
    first, slash, _ = fixed.partition("/")
    if first == "~" or ".." in fixed.split("/") or system.is_unsafe_spelling(fixed, root):
        return True
    if len(fixed) > MAX_PATH_CHARS or not fixed.isprintable():
        return False
    if (
        slash
        and not os.path.lexists(root / first)
        and os.path.lexists(root.parent / first / ".git")
    ):
        return True
    path = rule.source.folder + (fixed if fixed == glob else fixed[: fixed.rfind("/") + 1])
    return bool(path) and is_unlisted(root, path, IgnoreRules(root))


def _corrected(
    rule: Rule, pattern: ScopePattern, corrections: Iterable[Callable[[str], str]]
) -> Iterator[ScopePattern]:
    for text in dict.fromkeys(correct(pattern.written.text) for correct in corrections):
        if text != pattern.written.text:
            written = pattern.written._replace(text=text)
            with suppress(BadGlob):
                yield compile_pattern(written, rule.source.folder, rule.source.format.globs)


def _rewrite(rule: Rule, pattern: ScopePattern, better: str) -> Fix:
    """One quoted value may hold several globs, and an unquoted one may be part of a value."""
    written = pattern.written
    sharing = [other.written for other in rule.scope.patterns if other.written.span == written.span]
    text = ", ".join(better if other == written else other.text for other in sharing)
    if written.quoted or (text.startswith("*") and not rule.source.format.writes_invalid_yaml):
        text = quote(text)
    return Fix(f"Change to `{better}`", (Replace(written.span, text),))


def _languages(scope: RuleScope, paths: Sequence[str]) -> list[Language]:
    """Those that the globs name, and those of the files that they take in."""
    named = (
        language_of(f"name.{extension}")
        for pattern in scope.patterns
        if not pattern.negated and "." in pattern.written.text
        for extension in re.findall(r"[\w+]+", pattern.written.text.rpartition(".")[2])
    )
    languages = dict.fromkeys(filter(None, named))
    give_up = time.thread_time() + _SEARCH_SECONDS
    for path in paths:
        language = language_of(path)
        if language and language not in languages:
            if time.thread_time() > give_up:
                return []
            if scope.includes(path):
                languages[language] = None
    return sorted(languages, key=lambda language: not language.outline)
