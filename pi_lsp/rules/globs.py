"""picomatch's globs, dotfiles included, matched without backtracking.

A glob compiles to steps. Each maps the set of positions reached so far in a path, held as the bits
of an integer, to the next set, so `*a*a*a*b` costs one pass. A backtracking regex can take years
over that, and RE2 cannot express `!(...)`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import prod
from typing import NamedTuple

import re2

from pi_lsp import limits
from pi_lsp.rules.regexes import options

MAX_CHARS = 4_000
MAX_NESTING = 10
_FUEL = 10_000  # turns of `!(...)`, `*(...)` and `+(...)`, which multiply when they are nested

_CLASS = re.compile(r"\[([!^]?)(\]?(?:\[:[a-z]{1,6}:\]|\\.|[^\]\\])*+)\]")
_RANGE = re.compile(r"\{(?:(-?\d{1,9})\.\.(-?\d{1,9})|([a-zA-Z])\.\.([a-zA-Z]))\}", re.ASCII)
_REPEATED = re.compile(r"(?<!\\)[\]})]\+(?!\()")
_PLAIN = re.compile(r"[^\\*?\[\]{}()|,/!@+]+|\\?.", re.DOTALL)


class BadGlob(ValueError):
    """The message completes "This glob ..."."""


class TooCostly(Exception):
    """Nested groups have used up a Subject's fuel."""


class Subject:
    """A path prepared for matching. Bit `i` of a mask stands for the place before character `i`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.masks: dict[str, int] = {}
        for index, char in enumerate(path):
            self.masks[char] = self.masks.get(char, 0) | 1 << index
        self.end = 1 << len(path)
        self.slashes = self.masks.get("/", 0)
        self.name_starts = self.slashes << 1 | 1
        self.in_names = (self.end - 1) & ~self.slashes
        self.refuel()

    def refuel(self) -> None:
        self._fuel = _FUEL

    def burn(self, amount: int) -> None:
        self._fuel -= amount
        if self._fuel < 0:
            raise TooCostly


_Step = Callable[[Subject, int], int]


class _Part(NamedTuple):
    step: _Step
    patterns: int = 1
    """How many patterns it would be with its braces expanded."""


class Glob:
    """Where picomatch defeats the author, this follows the author: `[!_]` negates, `{01..12}`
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

    def candidates(self, paths: Iterable[str]) -> Iterator[str]:
        """Leaves out, at far less cost than matching, most of the paths that cannot match."""
        return (path for path in paths if self._literal in path)

    def matches(self, subject: Subject) -> bool:
        return bool(self._step(subject, 1) & subject.end)


def split_negation(pattern: str) -> tuple[bool, str]:
    """Whether leading `!`s negate the pattern, and the rest of it. `!(` opens a group instead."""
    count = len(pattern) - len(pattern.lstrip("!"))
    count -= count > 0 and pattern[count:].startswith("(")
    return count % 2 == 1, pattern[count:]


def _check_patterns(count: int) -> None:
    if count > limits.BRACE_PATTERNS:
        raise BadGlob(f"expands to more than {limits.BRACE_PATTERNS:,} patterns, the limit")


class _Parser:
    def __init__(self, pattern: str) -> None:
        self._text = pattern
        self._groups = _find_groups(pattern)

    def sequence(self, at: int, end: int, depth: int) -> _Part:
        if depth > MAX_NESTING:
            raise BadGlob(f"nests its groups more than {MAX_NESTING} deep, the limit")
        parts = []
        while at < end:
            part, after = self._part(at, end, depth)
            if _REPEATED.match(self._text, after - 1, end):
                part, after = _Part(partial(_repeat, part.step, after - at)), after + 1
            parts.append(part)
            at = after
        steps = [part.step for part in parts]
        return _Part(partial(_in_turn, steps), prod(part.patterns for part in parts))

    def _part(self, at: int, end: int, depth: int) -> tuple[_Part, int]:
        text, char = self._text, self._text[at]
        if char in "?*+@!" and text.startswith("(", at + 1) and at + 1 in self._groups:
            return self._extended(char, at + 1, depth)
        if at in self._groups:
            return self._group(at, depth)
        if text[at:end] == "/**" and text[at - 1 : at] != "*":
            return _Part(partial(_any_of, [_nothing, _below])), end
        if char == "*":
            return self._stars(at, end)
        if char == "?":
            return _Part(_one_character), at + 1
        if found := _CLASS.match(text, at, end):
            return _Part(_bracket(found)), found.end()
        plain = _PLAIN.match(text, at, end)
        assert plain
        return _Part(partial(_word, plain[0].removeprefix("\\") or "\\")), plain.end()

    def _stars(self, at: int, end: int) -> tuple[_Part, int]:
        text = self._text
        after = end - len(text[at:end].lstrip("*"))
        after -= after in self._groups and text[after] == "(" and after > at + 1
        if after - at == 2 and text[at - 1 : at] in "/{,(|":
            if text[after : min(after + 1, end)] == "/":
                return _Part(_folders), after + 1
            if after == end or text[after] in "{@":
                return _Part(_anything), after
        return _Part(_star), after

    def _choices(self, at: int, depth: int) -> _Part:
        marks = self._groups[at]
        parts = [
            self.sequence(start + 1, end, depth + 1)
            for start, end in zip([at, *marks], marks, strict=False)
        ]
        counts = [part.patterns for part in parts]
        patterns = sum(counts) if self._text[at] == "{" else max(counts)
        return _Part(partial(_any_of, [part.step for part in parts]), patterns)

    def _group(self, at: int, depth: int) -> tuple[_Part, int]:
        text, after = self._text, self._groups[at][-1] + 1
        if found := _RANGE.fullmatch(text, at, after):
            words = _count_out(found)
            return _Part(partial(_any_word, words), len(words)), after
        inner = self._choices(at, depth)
        if len(self._groups[at]) == 1:
            around: list[_Step] = [
                partial(_word, text[at]),
                inner.step,
                partial(_word, text[after - 1]),
            ]
            return _Part(partial(_in_turn, around), inner.patterns), after
        return inner, after

    def _extended(self, kind: str, at: int, depth: int) -> tuple[_Part, int]:
        step, patterns = self._choices(at, depth)
        after = self._groups[at][-1] + 1
        if kind == "!":
            if self._text.startswith("*", after):  # `!(a)*` means "does not start with a"
                step = partial(_in_turn, [step, _star])
                return _Part(partial(_unless_ahead, step, after - at), patterns), after
            step = partial(_other_than, step, after - at)
        if kind in "*+":
            step = partial(_repeat, step, after - at)
        if kind in "*?":
            step = partial(_any_of, [_nothing, step])
        return _Part(step, patterns), after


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


def _count_out(found: re.Match[str]) -> list[str]:
    if found[3]:
        first, last = sorted((ord(found[3]), ord(found[4])))
        return [chr(code) for code in range(first, last + 1)]
    first, last = sorted((int(found[1]), int(found[2])))
    _check_patterns(last - first + 1)
    width = max(len(bound) if bound.startswith("0") else 0 for bound in found.group(1, 2))
    return [str(number).zfill(width) for number in range(first, last + 1)]


def _bracket(found: re.Match[str]) -> _Step:
    """One of a class of characters or, for a plain name such as `[id]`, also the name itself."""
    negated, members = found.groups()
    members = re.sub(r"\\(\w)", r"\1", members)
    with suppress(re2.error, UnicodeError):
        allowed = re2.compile(f"[{'^' * len(negated)}{members}]".encode(), options())
        one = partial(_one_of, allowed.fullmatch)
        if negated or re.search(r"[-*+?.^${}(|)\[\]]", members):
            return one
        return partial(_any_of, [one, partial(_word, found[0])])
    return partial(_word, found[0])


def _in_turn(steps: Sequence[_Step], subject: Subject, at: int) -> int:
    for step in steps:
        if not (at := step(subject, at)):
            break
    return at


def _any_of(steps: Sequence[_Step], subject: Subject, at: int) -> int:
    reached = 0
    for step in steps:
        reached |= step(subject, at)
    return reached


def _nothing(subject: Subject, at: int) -> int:
    return at


def _word(word: str, subject: Subject, at: int) -> int:
    if word not in subject.path:
        return 0
    for char in word:
        at = (at & subject.masks[char]) << 1
    return at


def _any_word(words: Sequence[str], subject: Subject, at: int) -> int:
    subject.burn(len(words) // 8)
    return _any_of([partial(_word, word) for word in words if word in subject.path], subject, at)


def _one_character(subject: Subject, at: int) -> int:
    return (at & subject.in_names) << 1


def _one_of(allows: Callable[[bytes], object], subject: Subject, at: int) -> int:
    places = _each(at & subject.in_names)
    chars = {subject.path[place.bit_length() - 1] for place in places}
    subject.burn(len(chars))
    allowed = sum(subject.masks[char] for char in chars if allows(char.encode(errors="replace")))
    return (at & allowed) << 1


def _star(subject: Subject, at: int) -> int:
    """Adding carries each position through the rest of its name."""
    return ((at & subject.in_names) + subject.in_names) ^ subject.in_names | at


def _anything(subject: Subject, at: int) -> int:
    return (subject.end << 1) - (at & -at) if at else 0


def _below(subject: Subject, at: int) -> int:
    return _anything(subject, (at & subject.slashes) << 1)


def _folders(subject: Subject, at: int) -> int:
    return at | _anything(subject, at) & subject.name_starts


def _repeat(step: _Step, size: int, subject: Subject, at: int) -> int:
    reached = 0
    while at:
        subject.burn(size)
        at = step(subject, at) & ~reached
        reached |= at
    return reached


def _other_than(step: _Step, size: int, subject: Subject, at: int) -> int:
    reached = 0
    for place in _each(at):
        subject.burn(size)
        reached |= _star(subject, place) & ~step(subject, place)
    return reached


def _unless_ahead(step: _Step, size: int, subject: Subject, at: int) -> int:
    subject.burn(size * at.bit_count())
    return sum(place for place in _each(at) if not step(subject, place))


def _each(places: int) -> Iterator[int]:
    while places:
        yield (lowest := places & -places)
        places ^= lowest
