"""The tree-sitter queries that rules bring, with `#match?` moved onto RE2. For workers only."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tree_sitter import Node, Query, QueryCursor, Tree

from pi_lsp.rules.regexes import BadRegex, compile_regex
from pi_lsp.syntax import BadQuery, Language, ParseTimeout
from pi_lsp.syntax.parsing import DEADLINE_SECONDS, compile_query, deadline

_STRING = r'"(?:\\.|[^"\\])*+"'
_TOKEN = re.compile(
    rf"{_STRING}|;[^\n]*+|@(?P<capture>[\w.-]++)|[#.](?P<predicate>[\w.-]++[?!])"
    rf"(?=\s*+@[\w.-]++\s*+(?P<operand>{_STRING})|)",
    re.DOTALL,
)
_MATCHING = ("match?", "not-match?", "any-match?", "any-not-match?")
_BUILT_IN = ("eq?", "not-eq?", "any-eq?", "any-not-eq?", "any-of?", "not-any-of?")


def query_error(source: str, languages: Sequence[Language]) -> str | None:
    """Why `source` is of no use in any of `languages`, if it is not."""
    try:
        _on_re2(source)
    except BadQuery as error:
        return str(error)
    errors = []
    for language in languages:
        if not isinstance(compiled := _compile(language, source), str):
            return None
        errors.append(f"as {language.name}: {compiled}")
    return errors[0] if errors else None


def usable(language: Language, source: str) -> bool:
    return not isinstance(_compile(language, source), str)


def run_queries(
    language: Language, tree: Tree, sources: Sequence[str]
) -> dict[str, set[tuple[int, int]]]:
    """The bytes that each usable query captures, from one walk. Raises `ParseTimeout`."""
    query, owners = _together(language, tuple(sources))
    overdue = deadline(DEADLINE_SECONDS)
    matches = QueryCursor(query).matches(tree.root_node, _matches, overdue)
    if overdue():
        raise ParseTimeout(f"The queries took over {DEADLINE_SECONDS:g} s.")
    found: dict[str, set[tuple[int, int]]] = {source: set() for source in sources}
    for pattern, captured in matches:
        for name, nodes in captured.items():
            if not name.startswith("_"):
                found[owners[pattern]].update(node.byte_range for node in nodes)
    return found


@lru_cache(maxsize=1024)
def _compile(language: Language, source: str) -> Query | str:
    try:
        return compile_query(language, _on_re2(source))
    except BadQuery as error:
        return str(error)


@lru_cache(maxsize=32)
def _together(language: Language, sources: tuple[str, ...]) -> tuple[Query, list[str]]:
    parts = [_on_re2(source) for source in sources]
    owners = [
        source
        for source, part in zip(sources, parts, strict=True)
        for _ in range(compile_query(language, part).pattern_count)
    ]
    return compile_query(language, "\n".join(parts)), owners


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


def _matches(
    predicate: str,
    args: Sequence[tuple[str, str]],
    pattern_index: int,
    captures: dict[str, list[Node]],
) -> bool:
    regex = compile_regex(args[1][0])
    wanted = "not-" not in predicate
    verdicts = (bool(regex.search(node.text)) == wanted for node in captures.get(args[0][0], ()))
    return any(verdicts) if "any-" in predicate else all(verdicts)
