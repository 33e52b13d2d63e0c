"""Parsing and querying under a deadline. Use it only inside a `Worker`: grammars can segfault."""

import time
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import cast

import tree_sitter
from tree_sitter import Node, Parser, Query, QueryCursor, Tree
from tree_sitter_language_pack import SupportedLanguage, get_language

from pi_lsp.syntax.failures import BadQuery, ParseTimeout
from pi_lsp.syntax.languages import Language
from pi_lsp.text import shared_ends

DEADLINE_SECONDS = 2.0
"""Of processor time, so a busy machine gives the same results. A sane megabyte needs under 1 s."""

_CHUNK_BYTES = 4096


def parse(
    language: Language, data: bytes, seconds: float = DEADLINE_SECONDS, *, old: Tree | None = None
) -> Tree:
    """The tree of UTF-8 `data`, syntax errors and all. Raises `ParseTimeout`.

    `old` is an earlier tree, already edited to match, whose unchanged parts are reused.
    """
    parser = _parser(language.name)
    read = parser.parse if old is None else partial(parser.parse, old_tree=old)
    try:
        # The progress callback is ignored unless the text, too, comes from a callback.
        return read(
            lambda offset, _: data[offset : offset + _CHUNK_BYTES],
            progress_callback=deadline(seconds),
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


def matches(
    query: Query, node: Node, seconds: float = DEADLINE_SECONDS
) -> list[tuple[int, dict[str, list[Node]]]]:
    """Each match's pattern number and captures. Raises `ParseTimeout`."""
    overdue = deadline(seconds)
    found = QueryCursor(query).matches(node, progress_callback=overdue)
    if overdue():  # a cancelled query returns what it had, without a word
        raise ParseTimeout(f"A query took over {seconds:g} s.")
    return found


@cache
def _grammar(name: str) -> tree_sitter.Language:
    return get_language(cast(SupportedLanguage, name))


@cache
def _parser(name: str) -> Parser:
    return Parser(_grammar(name))


def deadline(seconds: float) -> Callable[..., bool]:
    """A progress callback that turns true after so much processor time."""
    # The wall clock is far cheaper to read, and never behind the processor's.
    wall, processor = time.monotonic() + seconds, time.thread_time() + seconds
    return lambda *_: time.monotonic() > wall and time.thread_time() > processor


def record_edit(tree: Tree, old: bytes, new: bytes) -> tuple[int, int]:
    """Makes the tree of `old` fit to parse `new` with. Returns the bytes of `new` that differ."""
    start, kept = shared_ends(old, new)
    old_end, new_end = len(old) - kept, len(new) - kept
    points = _point_at(old, start), _point_at(old, old_end), _point_at(new, new_end)
    tree.edit(start, old_end, new_end, *points)
    return start, new_end


def _point_at(data: bytes, offset: int) -> tuple[int, int]:
    """The row and the column in bytes."""
    return data.count(b"\n", 0, offset), offset - data.rfind(b"\n", 0, offset) - 1
