"""What is wrong with a rule file, including what shows only against the workspace's files."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from pi_lsp.globs import BadGlob, Glob, Subject, TooCostly
from pi_lsp.rules.checks.checker import Checker
from pi_lsp.rules.loading.frontmatter import quote
from pi_lsp.rules.records import MAX_FINDINGS, Fix, Rule, Violation, problem
from pi_lsp.rules.scope import ScopePattern, compile_pattern
from pi_lsp.syntax import Language, language_of
from pi_lsp.text import Replace
from pi_lsp.workspace import Snapshot

_SEARCH_SECONDS = 2.0
"""Of processor time for one rule. A glob that is still unmatched by then is not reported."""

_GUESSES = (
    lambda glob: glob.rstrip("/*") + "/**",  # a folder
    lambda glob: re.sub(r"[\[\]]", r"\\\g<0>", glob),  # app/[...rest]
    lambda glob: glob.replace("\\", "/"),
    lambda glob: re.sub(r"\{([^{},]*)\}", r"\1", glob),  # *.{py}
    lambda glob: re.sub(r", +", ",", glob),  # *.{ts, tsx}
    lambda glob: glob.replace("/**.", "/**/*."),
    lambda glob: "*" + glob if glob.startswith(".") else glob,
    lambda glob: glob.replace("/*.", "/**/*."),
    lambda glob: "**/" + glob,
    lambda glob: "**/" + glob.rstrip("/*") + "/**",
)


class _OutOfTime(Exception):
    pass


def lint_rule(snapshot: Snapshot, rule: Rule, checker: Checker) -> list[Violation]:
    problems = list(rule.problems)
    folder = rule.source.folder
    # The user's own rules serve many projects, so this one's files prove nothing about them.
    listed = [] if rule.source.home else snapshot.paths()
    paths = [path.removeprefix(folder) for path in listed if path.startswith(folder)]
    queries = [check for check in rule.checks if check.kind == "query"]
    languages = _languages(rule, paths) if queries else []
    for check in queries:
        if reason := checker.query_error(check.argument, languages):
            message = f"This query does not run: {reason.removeprefix('as ').rstrip('.')}."
            problems.append(problem(check.span, message, "error"))
    problems += _glob_problems(rule, tuple(paths)) if paths else ()
    problems.sort(key=lambda violation: violation.finding.severity != "error")
    return sorted(problems[:MAX_FINDINGS], key=lambda violation: violation.finding.span)


@lru_cache(maxsize=4)  # editors ask for code actions on each move of the cursor
def _glob_problems(rule: Rule, paths: tuple[str, ...]) -> list[Violation]:
    problems: list[Violation] = []
    with suppress(_OutOfTime):
        problems.extend(_idle_globs(rule, paths))
    return problems


def _idle_globs(rule: Rule, paths: Sequence[str]) -> Iterator[Violation]:
    give_up = time.thread_time() + _SEARCH_SECONDS

    def matches_any(glob: Glob) -> bool:
        for path in glob.candidates(paths):
            if time.thread_time() > give_up:
                raise _OutOfTime
            if glob.matches(Subject(path)):
                return True
        return False

    for pattern in rule.scope.patterns:
        written = pattern.written
        try:
            if pattern.negated or matches_any(pattern.glob):
                continue
            guesses = _guesses(pattern, rule.source.folder)
            better = next((guess for guess in guesses if matches_any(guess.glob)), None)
        except TooCostly:
            yield problem(written.span, "This glob is too costly to match. Simplify it.", "error")
            continue
        hint = f" Did you mean `{better.written.text}`?" if better else ""
        fix = _rewrite(rule, pattern, better.written.text) if better else None
        yield problem(written.span, f"`{written.text}` matches no file.{hint}", "warning", fix)


def _guesses(pattern: ScopePattern, folder: str) -> Iterator[ScopePattern]:
    for text in dict.fromkeys(guess(pattern.written.text) for guess in _GUESSES):
        if text != pattern.written.text:
            with suppress(BadGlob):
                yield compile_pattern(pattern.written._replace(text=text), folder)


def _rewrite(rule: Rule, pattern: ScopePattern, better: str) -> Fix:
    """One quoted value may hold several globs, and an unquoted one may be part of a value."""
    written = pattern.written
    sharing = [other.written for other in rule.scope.patterns if other.written.span == written.span]
    text = ", ".join(better if other == written else other.text for other in sharing)
    if written.quoted or (text.startswith("*") and not rule.source.format.writes_invalid_yaml):
        text = quote(text)
    return Fix(f"Change to `{better}`", (Replace(written.span, text),))


def _languages(rule: Rule, paths: Sequence[str]) -> list[Language]:
    """Those that the globs name, and those of the files that the rule governs."""
    named = (
        language_of(f"name.{extension}")
        for pattern in rule.scope.patterns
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
            if rule.scope.everything or rule.scope.match(Subject(path)) is not None:
                languages[language] = None
    return sorted(languages, key=lambda language: not language.outline)
