"""Parsing and querying under a deadline. Use it only inside a `Worker`: grammars can segfault."""

import time
from collections.abc import Callable
from functools import cache, lru_cache
from typing import cast

import tree_sitter
from tree_sitter import Node, Parser, Query, QueryCursor, Tree
from tree_sitter_language_pack import SupportedLanguage, get_language

from pi_lsp.syntax.failures import BadQuery, ParseTimeout
from pi_lsp.syntax.languages import Language

DEADLINE_SECONDS = 2.0
"""Of processor time, so a busy machine gives the same results. A sane megabyte needs under 1 s."""

_CHUNK_BYTES = 4096


def parse(language: Language, data: bytes, seconds: float = DEADLINE_SECONDS) -> Tree:
    """The tree of UTF-8 `data`, syntax errors and all. Raises `ParseTimeout`."""
    parser = _parser(language.name)
    overdue = _deadline(seconds)
    try:
        # The progress callback is ignored unless the text, too, comes from a callback.
        return parser.parse(
            lambda offset, _: data[offset : offset + _CHUNK_BYTES], progress_callback=overdue
        )
    except ValueError as error:
        parser.reset()  # or the next parse would resume this one
        raise ParseTimeout(f"Parsing as {language.name} took over {seconds:g} s.") from error


@lru_cache(maxsize=1024)
def compile_query(language: Language, source: str) -> Query:
    """Raises `BadQuery`."""
    try:
        return Query(_grammar(language.name), source)
    except tree_sitter.QueryError as error:
        raise BadQuery(str(error)) from error


def captures(query: Query, node: Node, seconds: float = DEADLINE_SECONDS) -> dict[str, list[Node]]:
    """The captured nodes by capture name, in no set order. Raises `ParseTimeout`."""
    overdue = _deadline(seconds)
    found = QueryCursor(query).captures(node, progress_callback=overdue)
    if overdue():
        raise ParseTimeout(f"A query took over {seconds:g} s.")
    return found


@cache
def _grammar(name: str) -> tree_sitter.Language:
    return get_language(cast(SupportedLanguage, name))


@cache
def _parser(name: str) -> Parser:
    return Parser(_grammar(name))


def _deadline(seconds: float) -> Callable[..., bool]:
    # The wall clock is far cheaper to read, and never behind the processor's.
    wall, processor = time.monotonic() + seconds, time.thread_time() + seconds
    return lambda *_: time.monotonic() > wall and time.thread_time() > processor
