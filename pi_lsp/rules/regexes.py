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
    """The message says what RE2 objects to."""


def options(megabytes: int = 1) -> Any:
    """The memory also bounds the time that compiling takes, during which the GIL is held."""
    chosen = re2.Options()
    chosen.log_errors = False
    chosen.max_mem = megabytes * _MEGABYTE
    return chosen


@lru_cache(maxsize=1024)
def compile_regex(pattern: str) -> Regex:
    try:
        return re2.compile(_source(pattern), options())
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
            reason += " (RE2 has no lookaround and no backreferences)"
        raise BadRegex(reason) from error


def present(patterns: Sequence[str], data: bytes) -> set[str]:
    """Those of `patterns` that may occur in `data`, found in one pass where RE2 can manage that."""
    together = _together(tuple(patterns))
    found = together and together.Match(data)
    return {patterns[index] for index in found if index < len(patterns)} if found else {*patterns}


def missing_group(template: str, regex: Regex) -> str | None:
    """The first reference in a replacement to a group that `regex` does not have."""
    known = {*range(regex.groups + 1), *regex.groupindex}
    references = (found for found in _REFERENCE.finditer(template) if not found[3])
    return next((found[0] for found in references if _group(found) not in known), None)


def expand(template: str, match: Match) -> str:
    def value(found: re.Match[str]) -> str:
        if found[3]:
            return _ESCAPES[found[3]]
        return (match[_group(found)] or b"").decode(errors="replace")

    return _REFERENCE.sub(value, template)


def _group(reference: re.Match[str]) -> int | bytes:
    name = reference[1] or reference[2]
    return int(name) if name.isdecimal() else name.encode()


def _source(pattern: str) -> bytes:
    return b"(?m)" + pattern.encode(errors="replace")


@lru_cache(maxsize=8)
def _together(patterns: tuple[str, ...]) -> Any:
    together = re2.Set.SearchSet(options(megabytes=16))
    try:
        for pattern in patterns:
            together.Add(_source(pattern))
        together.Add(rb"\z")  # always matches, so an empty answer means that RE2 gave up
        together.Compile()
    except re2.error:
        return None
    return together
