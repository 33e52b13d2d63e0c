"""The tree-sitter queries that rules bring, with `#match?` moved onto RE2."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor, Tree

from pi_lsp.rules.checks.regexes import BadRegex, compile_regex
from pi_lsp.rules.checks.worker.trees import TreeVersion
from pi_lsp.syntax import (
    DEADLINE_SECONDS,
    BadQuery,
    Language,
    ParseTimeout,
    compile_query,
    deadline,
)

_STRING = r'"(?:\\.|[^"\\])*+"'
_TOKEN = re.compile(
    rf"{_STRING}|;[^\n]*+|@(?P<capture>[\w.-]++)|[#.](?P<predicate>[\w.-]++[?!])"
    rf"(?=\s*+@[\w.-]++\s*+(?P<operand>{_STRING})|)",
    re.DOTALL,
)
_MATCHING = ("match?", "not-match?", "any-match?", "any-not-match?")
_BUILT_IN = ("eq?", "not-eq?", "any-eq?", "any-not-eq?", "any-of?", "not-any-of?")
_ROOT = "_pi.root"
# tree-sitter starts `(_ (child))` at the child, which may lie outside the part that is walked.
_NOT_LOCAL = re.compile(r"\(\s*+_(?!\s*+\))")

_Bytes = tuple[int, int]


class _QueryMatch(NamedTuple):
    """Where one pattern of a query matched, and what it captured."""

    pattern: int
    root: _Bytes
    captured: list[_Bytes]

    def moved(self, shift: int) -> "_QueryMatch":
        root, *captured = ((a + shift, b + shift) for a, b in (self.root, *self.captured))
        return _QueryMatch(self.pattern, root, captured)


@dataclass
class _CombinedQuery:
    """Several queries as one, and what it last matched."""

    query: Query
    owners: list[str]
    """The source of each pattern."""
    is_local: bool
    """Whether each match depends only on what lies within its root node."""
    serial: int = -1
    matches: Sequence[_QueryMatch] = ()


def query_error(source: str, languages: Sequence[Language]) -> str | None:
    """Why `source` is of no use in any of `languages`, if it is not."""
    try:
        _on_re2(source)
    except BadQuery as error:
        return str(error)
    errors = []
    for language in languages:
        if not isinstance(compiled := _patterns(language, source), str):
            return None
        errors.append(f"as {language.name}: {compiled}")
    return errors[0] if errors else None


def usable(language: Language, source: str) -> bool:
    return not isinstance(_patterns(language, source), str)


def run_queries(
    language: Language, parsed: TreeVersion, sources: Sequence[str]
) -> dict[str, set[_Bytes]]:
    """The bytes that each usable query captures. Raises `ParseTimeout`.

    All share one walk, which after a keystroke covers only the part of the tree that changed.
    """
    walk = _combined(language, tuple(sources))
    if walk.is_local and walk.serial == parsed.follows:
        start, end, shift = parsed.change
        matches = [match for match in walk.matches if match.root[1] <= start]
        matches += [match.moved(shift) for match in walk.matches if match.root[0] + shift >= end]
        around = _matches_in(walk.query, parsed.tree, start, end)
        matches += [match for match in around if match.root[1] > start and match.root[0] < end]
    else:
        matches = _matches_in(walk.query, parsed.tree, 0, len(parsed.data) + 1)
    walk.serial, walk.matches = parsed.serial, matches
    captured: dict[str, set[_Bytes]] = {source: set() for source in sources}
    for match in matches:
        captured[walk.owners[match.pattern]].update(match.captured)
    return captured


def _matches_in(query: Query, tree: Tree, start: int, end: int) -> list[_QueryMatch]:
    overdue = deadline(DEADLINE_SECONDS)
    cursor = QueryCursor(query)
    cursor.set_byte_range(start, end)
    matches = cursor.matches(tree.root_node, _predicate_holds, overdue)
    if overdue():
        raise ParseTimeout(f"The queries took over {DEADLINE_SECONDS:g} s.")
    return [
        _QueryMatch(
            pattern,
            captured[_ROOT][0].byte_range if captured.get(_ROOT) else (start, end),
            [node.byte_range for name in captured if name[0] != "_" for node in captured[name]],
        )
        for pattern, captured in matches
    ]


@lru_cache(maxsize=1024)
def _patterns(language: Language, source: str) -> list[str] | str:
    """The text of each of the query's patterns, or why the query is unusable."""
    try:
        query = compile_query(language, text := _on_re2(source))
    except BadQuery as error:
        return str(error)
    patterns = [
        text.encode()[query.start_byte_for_pattern(n) : query.end_byte_for_pattern(n)].decode()
        for n in range(query.pattern_count)
    ]
    if any(re.match(r"\s*\(\s*#", pattern) for pattern in patterns):
        return "a predicate stands alone. Put it and its pattern inside one pair of parentheses"
    return patterns


@lru_cache(maxsize=32)
def _combined(language: Language, sources: tuple[str, ...]) -> _CombinedQuery:
    owners = [source for source in sources for _ in _patterns(language, source)]
    patterns = [pattern for source in sources for pattern in _patterns(language, source)]
    query = compile_query(language, "\n".join(patterns))
    rooted = all(query.is_pattern_rooted(index) for index in range(query.pattern_count))
    if not rooted or any(_NOT_LOCAL.search(pattern) for pattern in patterns):
        return _CombinedQuery(query, owners, is_local=False)
    marked = "".join(f"{pattern}\n@{_ROOT}\n" for pattern in patterns)
    return _CombinedQuery(compile_query(language, marked), owners, is_local=True)


def _on_re2(source: str) -> str:
    """Renames `#match?`, which the binding would hand to Python's backtracking `re`."""

    def renamed(token: re.Match[str]) -> str:
        name = token["predicate"]
        if name is None or name in _BUILT_IN:
            return token[0]
        if name not in _MATCHING:
            known = ", ".join(f"#{known}" for known in (*_BUILT_IN, *_MATCHING))
            raise BadQuery(f"#{name} is not known. The predicates are {known}")
        if not token["operand"]:
            raise BadQuery(f"#{name} takes a capture and a quoted regex")
        try:
            compile_regex(re.sub(r"\\([^nrt])", r"\1", token["operand"][1:-1]))
        except BadRegex as error:
            raise BadQuery(f"the regex of #{name} is invalid: {error}") from error
        return f"#re2-{name}"

    if all((token["capture"] or "_").startswith("_") for token in _TOKEN.finditer(source)):
        raise BadQuery("it captures nothing. Put `@name` after the node to report")
    return _TOKEN.sub(renamed, source)


def _predicate_holds(
    predicate: str,
    args: Sequence[tuple[str, str]],
    pattern_index: int,
    captures: dict[str, list[Node]],
) -> bool:
    regex = compile_regex(args[1][0])
    wanted = "not-" not in predicate
    verdicts = (bool(regex.search(node.text)) == wanted for node in captures.get(args[0][0], ()))
    return any(verdicts) if "any-" in predicate else all(verdicts)
