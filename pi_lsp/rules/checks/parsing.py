"""Reading `checks:`. A bad check is reported and left out, and the others still run."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import cast, get_args

from pi_lsp.rules.checks.regexes import BadRegex, compile_regex, missing_group
from pi_lsp.rules.loading.frontmatter import (
    Field,
    YamlBlock,
    list_items,
    quote,
    read_block,
    written_globs,
)
from pi_lsp.rules.records import (
    ANYWHERE,
    SEVERITIES,
    Check,
    Fix,
    Kind,
    Rule,
    Violation,
    Zone,
    advice,
    problem,
)
from pi_lsp.rules.scope import GlobStyle, RuleScope, compile_scope
from pi_lsp.text import File, Replace, Severity, Span, shorten

MAX_CHECKS = 200
MAX_PATTERN_CHARS = 10_000

_KINDS: dict[str, Kind] = {kind.replace("-", ""): kind for kind in get_args(Kind)}
_OPTIONS = ("message", "severity", "in", "replace", "paths")
_OPENS_WITH_CHECK = re.compile(rf"[-\[][\s{{]*(?:{'|'.join(_KINDS.values())}):")
_IN_CURLY_QUOTES = re.compile("[‘“].+[’”]")
_ANY_TEXT = r"\A"
_SHORT_SEVERITIES = {"warn": "warning", "info": "information"}
_DEFAULT_MESSAGES = {
    "forbid": "Forbidden: {}",
    "require": "Required, but missing: {}",
    "query": "Forbidden: {}",
    "max-lines": "The file has more than {} lines",
    "max-line-length": "The line has more than {} characters",
    "no-edits": "This file is not to be edited by hand",
}


class _Unusable(Exception):
    """A check cannot run."""

    def __init__(self, span: Span, message: str, fix: Fix | None = None) -> None:
        self.problem = problem(span, f"{message} This check does not run.", "error", fix)


def with_checks(rule: Rule, block: YamlBlock) -> Rule:
    """`rule` with the checks of its frontmatter, and with what is wrong in them."""
    file = rule.content
    checks: list[Check] = []
    scopes: dict[Check, RuleScope] = {}
    problems = list(rule.problems)
    items: list[Span] = []
    for field in block.fields:
        if field.key in _KINDS:
            message = f"`{field.name}` does nothing here. Make it an item of the list `checks:`."
            problems.append(problem(field.name_span, message, "warning"))
        elif field.key == "checks":
            items += list_items(file, field.span)
        elif _is_misspelt_checks(file, field):
            message = f"The key is `checks:`, not `{field.name}:`, so these checks do not run."
            fix = Fix(f"Rename `{field.name}` to `checks`", (Replace(field.name_span, "checks"),))
            problems.append(advice(field.name_span, message, fix))
    for item in items[:MAX_CHECKS]:
        reader = _CheckItem(file, item, problems)
        try:
            check, scope = reader.read(rule.name), reader.scope(rule.source.folder)
        except _Unusable as unusable:
            problems.append(unusable.problem)
            continue
        checks.append(check)
        if scope:
            scopes[check] = scope
    if len(items) > MAX_CHECKS:
        message = f"A rule may have {MAX_CHECKS} checks, so the rest do not run. Split the rule."
        problems.append(problem(items[MAX_CHECKS], message, "error"))
    return replace(
        rule,
        checks=tuple(checks),
        problems=tuple(problems),
        check_scopes=scopes,
        has_checks_key=any(field.key == "checks" for field in block.fields),
    )


def _is_misspelt_checks(file: File, field: Field) -> bool:
    return field.key == "check" or bool(_OPENS_WITH_CHECK.match(file.text, *field.span))


class _CheckItem:
    """One item of the list. What is amiss but leaves it usable is added to `problems`."""

    def __init__(self, file: File, span: Span, problems: list[Violation]) -> None:
        self._file = file
        self._span = span
        self._problems = problems
        self._fields = read_block(file, span).fields
        self._options = {field.key: field for field in self._fields if field.key in _OPTIONS}

    def read(self, rule: str) -> Check:
        main = self._main_field()
        kind = _KINDS[main.key]
        argument = self._argument(main, kind)
        return Check(
            rule=rule,
            kind=kind,
            argument=argument,
            message=shorten(self._message() or _DEFAULT_MESSAGES[kind].format(argument)),
            severity=self._severity(),
            zones=self._zones(kind),
            replace=self._replacement(kind, argument),
            span=main.span,
        )

    def scope(self, folder: str) -> RuleScope | None:
        """The files that the check is limited to, if it has `paths`."""
        if not (field := self._options.get("paths")):
            return None
        if not (globs := list(written_globs(self._file, field))):
            raise _Unusable(field.name_span, "`paths` is empty. Add a glob, or remove it.")
        scope, problems = compile_scope(globs, folder, GlobStyle.GITIGNORE)
        self._problems += problems
        return scope

    def _main_field(self) -> Field:
        mains = [field for field in self._fields if field.key in _KINDS]
        known = [*_KINDS.values(), *_OPTIONS]
        for field in self._fields:
            if field.key not in (*_KINDS, *_OPTIONS):
                message = f"A check has no key `{field.name}`. Its keys are {', '.join(known)}."
                fix = _nearest(field.name_span, field.name, known)
                if not mains:
                    raise _Unusable(field.name_span, message, fix)
                self._problems.append(problem(field.name_span, message, "warning", fix))
        if not mains:
            raise _Unusable(self._span, f"A check needs one of {', '.join(_KINDS.values())}.")
        if len(mains) > 1:
            message = f"Start a new item with `- {mains[1].name}:`, since a check has one kind."
            raise _Unusable(mains[1].name_span, message)
        return mains[0]

    def _argument(self, field: Field, kind: Kind) -> str:
        if kind.startswith("max"):
            return self._count(field)
        if kind == "no-edits" and (field.text or "").lower() in ("true", "yes"):
            return _ANY_TEXT
        return self._pattern(field, kind)

    def _count(self, field: Field) -> str:
        if not re.fullmatch(r"[1-9][0-9]{0,8}", field.text or ""):
            raise _Unusable(_place(field), f"`{field.name}` must be a whole number above 0.")
        return str(field.text)

    def _pattern(self, field: Field, kind: Kind) -> str:
        written = self._written(field)
        pattern = self._text(field).rstrip("\n") if written[:1] in "|>" else self._text(field)
        if not 0 < len(pattern) <= MAX_PATTERN_CHARS:
            message = f"`{field.name}` must have 1 to {MAX_PATTERN_CHARS:,} characters."
            raise _Unusable(_place(field), message)
        if "\b" in pattern and written.startswith('"'):
            pattern = pattern.replace("\b", r"\b")
            message = r"In double quotes, YAML reads `\b` as a backspace. Use single quotes."
            fix = Fix("Use single quotes", (Replace(field.span, quote(pattern)),))
            self._problems.append(problem(field.span, message, "warning", fix))
        if _IN_CURLY_QUOTES.fullmatch(written):
            message = "YAML takes curly quotes for part of the pattern. Use straight ones."
            fix = Fix("Use single quotes", (Replace(field.span, quote(written[1:-1])),))
            self._problems.append(problem(field.span, message, "warning", fix))
        if kind != "query":
            try:
                compile_regex(pattern)
            except BadRegex as error:
                literal = quote(re.sub(r"[\\.*+?^$|(){}\[\]]", r"\\\g<0>", pattern))
                fix = Fix("Match this text literally", (Replace(field.span, literal),))
                plain = not re.search(r"[\\\n{]|\(\?", pattern)
                message = f"This regex is invalid: {error}."
                raise _Unusable(field.span, message, fix if plain else None) from error
        return pattern

    def _message(self) -> str:
        if not (field := self._options.get("message")):
            return ""
        return self._written(field) if field.text is None else field.text

    def _severity(self) -> Severity:
        if not (field := self._options.get("severity")):
            return "warning"
        name = (field.text or "").lower()
        if (name := _SHORT_SEVERITIES.get(name, name)) in SEVERITIES:
            return name
        message = f"`severity` must be one of {', '.join(SEVERITIES)}. It is taken as warning."
        fix = _nearest(field.span, name, SEVERITIES)
        self._problems.append(problem(_place(field), message, "warning", fix))
        return "warning"

    def _zones(self, kind: Kind) -> frozenset[Zone]:
        if not (field := self._options.get("in")):
            return frozenset({"code"}) if kind == "forbid" else ANYWHERE
        if kind not in ("forbid", "require"):
            raise _Unusable(field.name_span, "Only `forbid` and `require` take `in`.")
        words = re.findall(r"\w+", re.sub(r"#.*", "", self._written(field)).lower())
        names = {word + "s" if word + "s" in ANYWHERE else word for word in words}
        if not names or not names <= {*ANYWHERE, "all"}:
            message = "`in` must be `all`, or any of `code`, `comments` and `strings`."
            raise _Unusable(_place(field), message)
        return ANYWHERE if "all" in names else cast(frozenset[Zone], frozenset(names))

    def _replacement(self, kind: Kind, pattern: str) -> str | None:
        if not (field := self._options.get("replace")):
            return None
        if kind != "forbid":
            message = "Only `forbid` takes `replace`, so no fix is offered."
        elif reference := missing_group(self._text(field), compile_regex(pattern)):
            message = f"The regex has no group for `{reference}`, so no fix is offered."
        else:
            return field.text
        self._problems.append(problem(_place(field), message, "warning"))
        return None

    def _text(self, field: Field) -> str:
        if field.text is None:
            written = self._written(field)
            fix = Fix("Quote the value", (Replace(field.span, quote(written)),))
            message = f"`{field.name}` takes one text, but YAML reads this as a list or a mapping."
            raise _Unusable(field.span, message, None if re.search("[\r\n]", written) else fix)
        return field.text

    def _written(self, field: Field) -> str:
        return self._file.text[field.span.start : field.span.end]


def _place(field: Field) -> Span:
    return field.span if field.span.start < field.span.end else field.name_span


def _nearest(span: Span, word: str, known: Iterable[str]) -> Fix | None:
    close = difflib.get_close_matches(word.lower()[:50], list(known), n=1)
    return Fix(f"Change to `{close[0]}`", (Replace(span, close[0]),)) if close else None
