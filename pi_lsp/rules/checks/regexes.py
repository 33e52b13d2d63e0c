"""The regexes that rules bring. They run on RE2, over UTF-8, with `^` and `$` at each line."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import re2

Regex = Any
Match = Any

_MEGABYTE = 1 << 20
_REFERENCE = re.compile(r"\\(?:(\d\d?)|g<(\w{1,99})>|([nt\\]))", re.ASCII)
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}


class BadRegex(ValueError):
    """RE2 rejects a regex. The message says why."""


def _options(megabytes: int = 1) -> Any:
    """The memory also bounds the time that compiling takes, during which the GIL is held."""
    chosen = re2.Options()
    chosen.log_errors = False
    chosen.max_mem = megabytes * _MEGABYTE
    return chosen


@lru_cache(maxsize=1024)
def compile_regex(pattern: str) -> Regex:
    try:
        return re2.compile(_source(pattern), _options())
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
            reason += " (RE2 has no lookaround and no backreferences)"
        raise BadRegex(reason) from error


def present(patterns: Sequence[str], data: bytes) -> set[str]:
    """Those of `patterns` that may occur in `data`, found in one pass where RE2 can manage that."""
    together = _regex_set(tuple(patterns))
    indexes = together and together.Match(data)
    return (
        {patterns[index] for index in indexes if index < len(patterns)} if indexes else {*patterns}
    )


def missing_group(template: str, regex: Regex) -> str | None:
    """The first reference in a replacement to a group that `regex` does not have."""
    known = {*range(regex.groups + 1), *regex.groupindex}
    references = (reference for reference in _REFERENCE.finditer(template) if not reference[3])
    return next((reference[0] for reference in references if _group(reference) not in known), None)


def expand(template: str, match: Match) -> str:
    def value(reference: re.Match[str]) -> str:
        if reference[3]:
            return _ESCAPES[reference[3]]
        return (match[_group(reference)] or b"").decode(errors="replace")

    return _REFERENCE.sub(value, template)


def _group(reference: re.Match[str]) -> int | bytes:
    name = reference[1] or reference[2]
    return int(name) if name.isdecimal() else name.encode()


def _source(pattern: str) -> bytes:
    return b"(?m)" + pattern.encode(errors="replace")


@lru_cache(maxsize=8)
def _regex_set(patterns: tuple[str, ...]) -> Any:
    together = re2.Set.SearchSet(_options(megabytes=16))
    try:
        for pattern in patterns:
            together.Add(_source(pattern))
        together.Add(rb"\z")  # always matches, so an empty answer means that RE2 gave up
        together.Compile()
    except re2.error:
        return None
    return together
