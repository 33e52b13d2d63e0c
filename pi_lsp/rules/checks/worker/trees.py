"""Syntax trees that follow typing, and what kind of text lies at a place."""

import re
from collections import OrderedDict
from functools import cache
from itertools import count
from typing import NamedTuple

from tree_sitter import Node, Tree

from pi_lsp.rules.records import Zone
from pi_lsp.syntax import Language, parse, record_edit

_KEPT_TREES = 3  # a tree takes about 28 times its source

_ZONES: dict[Zone, re.Pattern[str]] = {
    "code": re.compile(
        r"(\w+_)?interpolation(_expression)?|interpolated_(expression|identifier)"
        r"|(template|command)_substitution|(simple_|variable_|arithmetic_)?expansion"
    ),
    "comments": re.compile(r"(?!keyword_)(\w+_)?comment|marginalia|haddock|pod", re.IGNORECASE),
    "strings": re.compile(
        r"(?!keyword_|unquoted_|system_lib_|key_path_)(\w+_)?string(_lit|_literal|_value|_expression)?"
        r"|(str|char|character|rune|regex)_lit(eral)?|regex|charlist|sigil|(here|now)doc(_body)?"
        r"|(single|double)_quote_scalar|quoted_(argument|attribute_value|template)"
        r"|heredoc_template|linestring|stringliteralsingle",
        re.IGNORECASE,
    ),
}


class TreeChange(NamedTuple):
    """The bytes that an edit may have changed in a tree. What follows has moved by `shift`."""

    start: int
    end: int
    shift: int


class TreeVersion(NamedTuple):
    """One version of a text, with its tree."""

    data: bytes
    tree: Tree
    serial: int
    follows: int | None = None
    change: TreeChange = TreeChange(0, 0, 0)
    """Since the tree whose serial is `follows`."""


_kept: OrderedDict[tuple[str, Language], TreeVersion] = OrderedDict()
_serials = count()


def parse_again(path: str, language: Language, data: bytes) -> TreeVersion:
    """Parses only what changed since the last call for `path`. Raises `ParseTimeout`."""
    parsed = _kept.pop((path, language), None) or TreeVersion(
        data, parse(language, data), next(_serials)
    )
    if parsed.data != data:
        start, end = record_edit(parsed.tree, parsed.data, data)
        tree = parse(language, data, old=parsed.tree)
        for changed in parsed.tree.changed_ranges(tree):
            start, end = min(start, changed.start_byte), max(end, changed.end_byte)
        change = TreeChange(max(start - 1, 0), end + 1, len(data) - len(parsed.data))
        parsed = TreeVersion(data, tree, next(_serials), parsed.serial, change)
    _kept[path, language] = parsed
    if len(_kept) > _KEPT_TREES:
        _kept.popitem(last=False)
    return parsed


def nodes_at(tree: Tree, offset: int) -> list[Node]:
    """The nodes that hold the byte at `offset`, outermost first."""
    nodes = []
    cursor = tree.walk()
    while cursor.goto_first_child_for_byte(offset) is not None:
        if cursor.node is None or cursor.node.start_byte > offset:
            break
        nodes.append(cursor.node)
    return nodes


def zone_at(tree: Tree, offset: int) -> tuple[Zone, Node | None]:
    """The kind of text at `offset`, and the node that makes it so. Interpolations are code."""
    for node in reversed(nodes_at(tree, offset)):
        if node.is_named and (zone := _zone_of(node.type)):
            return zone, node
    return "code", None


@cache
def _zone_of(node_type: str) -> Zone | None:
    return next((zone for zone, types in _ZONES.items() if types.fullmatch(node_type)), None)
