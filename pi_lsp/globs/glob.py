"""picomatch's globs, dotfiles included, compiled to steps that never backtrack."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from math import prod
from typing import NamedTuple, TypeVar

import re2

from pi_lsp import limits
from pi_lsp.globs import matcher
from pi_lsp.globs.matcher import Step, Subject

AnyPath = TypeVar("AnyPath", bound=str)

MAX_CHARS = 4_000
MAX_NESTING = 10

_CLASS = re.compile(r"\[([!^]?)(\]?(?:\[:[a-z]{1,6}:\]|\\.|[^\]\\]){0,200}+)\]")
_RANGE = re.compile(r"\{(?:(-?\d{1,9})\.\.(-?\d{1,9})|([a-zA-Z])\.\.([a-zA-Z]))\}", re.ASCII)
_FINAL_CHOICE = re.compile(r"(\.?)\{(\w++(?:,\w++)++)\}\Z")  # as in `*.{ts,tsx}`
_REPEATED = re.compile(r"(?<!\\)[\]})]\+(?!\()")
_PLAIN = re.compile(r"[^\\*?\[\]{}()|,/!@+]+|\\?.", re.DOTALL)


class BadGlob(ValueError):
    """A glob is past a limit. The message completes the sentence "This glob ..."."""


class _GlobPart(NamedTuple):
    """A stretch of a glob, compiled."""

    step: Step
    patterns: int = 1
    """How many patterns it would be with its braces expanded."""


class Glob:
    """A compiled glob. Making one may raise `BadGlob`, and matching `TooCostly`.

    Where picomatch defeats the author, this follows the author: `[!_]` negates, `{01..12}`
    counts, a folder `(shop)` keeps its parentheses, and `!(vendor)` lets `vendored` through.
    """

    def __init__(self, pattern: str) -> None:
        if len(pattern) > MAX_CHARS:
            raise BadGlob(f"has {len(pattern):,} characters; the limit is {MAX_CHARS:,}")
        pattern = pattern.removeprefix("./")
        if pattern.startswith("**."):
            pattern = "**/" + pattern[1:]
        self._step, self.patterns = _Parser(pattern).sequence(0, len(pattern), depth=0)
        _check_patterns(self.patterns)
        outside = re.split(r"[\\\[\](){}]", pattern)
        words = re.split(r"[*?/!@+]", outside[0]) + re.split(r"[*?/!@+]", outside[-1])
        self._literal = max(words, key=len)
        tail = _FINAL_CHOICE.search(pattern)
        self._endings = [tail[1] + word for word in tail[2].split(",")] if tail else [""]

    def candidates(self, paths: Iterable[AnyPath]) -> Iterator[AnyPath]:
        """Leaves out, at far less cost than matching, most of the paths that cannot match."""
        return filter(self._may_match, paths)

    def matches(self, subject: Subject) -> bool:
        return bool(self._reach(subject) & subject.end)

    def matches_folder_of(self, subject: Subject) -> bool:
        """Whether the glob matches one of the folders above the path."""
        return bool(self._reach(subject) & subject.slashes)

    def covers(self, subject: Subject) -> bool:
        """Whether the glob matches the path or a folder above it, as in an ignore file."""
        return bool(self._reach(subject) & (subject.end | subject.slashes))

    def select(self, paths: Iterable[AnyPath]) -> Iterator[AnyPath]:
        """The paths that match."""
        return (path for path in self.candidates(paths) if self.matches(Subject(path)))

    def _reach(self, subject: Subject) -> int:
        """The places in the path at which a match can end."""
        return self._step(subject, 1) if self._may_match(subject.path) else 0

    def _may_match(self, path: str) -> bool:
        return self._literal in path and any(map(path.__contains__, self._endings))


def split_negation(pattern: str) -> tuple[bool, str]:
    """Whether leading `!`s negate the pattern, and the rest of it. `!(` opens a group instead."""
    count = len(pattern) - len(pattern.lstrip("!"))
    if count and pattern[count:].startswith("("):
        count -= 1
    return count % 2 == 1, pattern[count:]


def _check_patterns(count: int) -> None:
    if count > limits.BRACE_PATTERNS:
        raise BadGlob(f"expands to more than {limits.BRACE_PATTERNS:,} patterns, the limit")


class _Parser:
    def __init__(self, pattern: str) -> None:
        self._text = pattern
        self._groups = _find_groups(pattern)

    def sequence(self, at: int, end: int, depth: int) -> _GlobPart:
        if depth > MAX_NESTING:
            raise BadGlob(f"nests its groups more than {MAX_NESTING} deep, the limit")
        parts = []
        while at < end:
            part, after = self._part(at, end, depth)
            if _REPEATED.match(self._text, after - 1, end):
                part, after = _GlobPart(partial(matcher.repeat, part.step, after - at)), after + 1
            parts.append(part)
            at = after
        in_turn = [part.step for part in parts]
        return _GlobPart(partial(matcher.in_turn, in_turn), prod(part.patterns for part in parts))

    def _part(self, at: int, end: int, depth: int) -> tuple[_GlobPart, int]:
        text, char = self._text, self._text[at]
        if char in "?*+@!" and text.startswith("(", at + 1) and at + 1 in self._groups:
            return self._extended(char, at + 1, depth)
        if at in self._groups:
            return self._group(at, depth)
        if text[at:end] == "/**" and text[at - 1 : at] != "*":
            return _GlobPart(partial(matcher.any_of, [matcher.nothing, matcher.below])), end
        if char == "*":
            return self._stars(at, end)
        if char == "?":
            return _GlobPart(matcher.one_character), at + 1
        if match := _CLASS.match(text, at, end):
            return _GlobPart(_bracket(match)), match.end()
        plain = _PLAIN.match(text, at, end)
        assert plain
        return _GlobPart(partial(matcher.literal, plain[0].removeprefix("\\") or "\\")), plain.end()

    def _stars(self, at: int, end: int) -> tuple[_GlobPart, int]:
        text = self._text
        after = end - len(text[at:end].lstrip("*"))
        if after in self._groups and text[after] == "(" and after > at + 1:
            after -= 1  # the last star opens `*(...)`
        if after - at == 2 and text[at - 1 : at] in "/{,(|":
            if text[after : min(after + 1, end)] == "/":
                return _GlobPart(matcher.folders), after + 1
            if after == end or text[after] in "{@":
                return _GlobPart(matcher.anything), after
        return _GlobPart(matcher.star), after

    def _choices(self, at: int, depth: int) -> _GlobPart:
        marks = self._groups[at]
        parts = [
            self.sequence(start + 1, end, depth + 1)
            for start, end in zip([at, *marks], marks, strict=False)
        ]
        counts = [part.patterns for part in parts]
        patterns = sum(counts) if self._text[at] == "{" else max(counts)
        return _GlobPart(partial(matcher.any_of, [part.step for part in parts]), patterns)

    def _group(self, at: int, depth: int) -> tuple[_GlobPart, int]:
        text, after = self._text, self._groups[at][-1] + 1
        if match := _RANGE.fullmatch(text, at, after):
            words = _count_out(match)
            return _GlobPart(partial(matcher.any_word, words), len(words)), after
        inner = self._choices(at, depth)
        if len(self._groups[at]) == 1:
            around: list[Step] = [
                partial(matcher.literal, text[at]),
                inner.step,
                partial(matcher.literal, text[after - 1]),
            ]
            return _GlobPart(partial(matcher.in_turn, around), inner.patterns), after
        return inner, after

    def _extended(self, kind: str, at: int, depth: int) -> tuple[_GlobPart, int]:
        step, patterns = self._choices(at, depth)
        after = self._groups[at][-1] + 1
        if kind == "!":
            if self._text.startswith("*", after):  # `!(a)*` means "does not start with a"
                step = partial(matcher.in_turn, [step, matcher.star])
                return _GlobPart(partial(matcher.unless_ahead, step, after - at), patterns), after
            step = partial(matcher.other_than, step, after - at)
        if kind in "*+":
            step = partial(matcher.repeat, step, after - at)
        if kind in "*?":
            step = partial(matcher.any_of, [matcher.nothing, step])
        return _GlobPart(step, patterns), after


def _find_groups(pattern: str) -> dict[int, list[int]]:
    """For each `{` or `(` that is closed, where its separators and its closer stand."""
    groups: dict[int, list[int]] = {}
    opened: list[tuple[int, list[int]]] = []
    for token in re.finditer(rf"\\.|{_CLASS.pattern}|[{{}}(),|]", pattern, re.DOTALL):
        if token[0] in "{(":
            opened.append((token.start(), []))
        elif opened:
            start, marks = opened[-1]
            separator, closer = ",}" if pattern[start] == "{" else "|)"
            if token[0] in (separator, closer):
                marks.append(token.start())
            if token[0] == closer:
                groups[opened.pop()[0]] = marks
    return groups


def _count_out(match: re.Match[str]) -> list[str]:
    if match[3]:
        first, last = sorted((ord(match[3]), ord(match[4])))
        return [chr(code) for code in range(first, last + 1)]
    first, last = sorted((int(match[1]), int(match[2])))
    _check_patterns(last - first + 1)
    width = max(len(bound) if bound.startswith("0") else 0 for bound in match.group(1, 2))
    return [str(number).zfill(width) for number in range(first, last + 1)]


def _bracket(match: re.Match[str]) -> Step:
    """One of a class of characters or, for a plain name such as `[id]`, also the name itself."""
    negated, members = match.groups()
    members = re.sub(r"\\(\w)", r"\1", members)
    source = f"[^{members}]" if negated else f"[{members}]"
    options = re2.Options()
    options.log_errors = False
    with suppress(re2.error, UnicodeError):
        allowed = re2.compile(source.encode(), options)
        one = partial(matcher.one_of, allowed.fullmatch)
        if negated or re.search(r"[-*+?.^${}(|)\[\]]", members):
            return one
        return partial(matcher.any_of, [one, partial(matcher.literal, match[0])])
    return partial(matcher.literal, match[0])
