"""What new lines mean where they stand, in so far as their indentation decides it.

A reading of the request is weighed by this, without a parse: how its lines nest, whether the
language allows that, and whether anybody would write it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.edit.indent.levels import Site, opens_block, width
from pi_lsp.edit.indent.lexing import YAML_ENTRY, LineSyntax, scan
from pi_lsp.edit.normalise import depth_of, indent_of, is_blank

_PYTHONS = ("python", "starlark")
_OFFSIDE = (*_PYTHONS, "yaml", "markdown", "make", "haskell", "")
"""Indentation decides nesting in these, and may in a language that is not known."""

_KEYWORD = re.compile(r"(?:async\s+)?(@|\w+\b(?!\s*=[^=])|)")
_METHOD = re.compile(r"(?:async\s+)?def\s+\w+\(\s*(?:(self|cls)\b|[\w)*])")
_LOOP = re.compile(r"(?:async )?for (\w+) in ")
_FOLLOWS = {
    "elif": ("if", "elif"),
    "else": ("if", "elif", "for", "while", "except"),
    "except": ("try", "except"),
    "finally": ("try", "except", "else"),
}
_PRECEDES = {"try": ("except", "finally"), "@": ("@", "def", "class")}
_JUMPS = ("return", "raise", "continue", "break")
_MAKE_LINE = re.compile(r".*[:=]|-?include |(?:if|else|endif|define|endef|export|\$\()")
_FIXED_MARGIN = re.compile(r"[|>][-+]?\d[-+]?\s*(?:#.*)?$")
_LONGEST_HEADER = 200
_WIDEST_STEP = 4
_FIRST_LOOK = 8
_FARTHEST_LOOK = 2_000


@dataclass
class Structure:
    """Two readings mean the same if their `depths` and `strings` are equal."""

    depths: list[int] = field(default_factory=list)
    """Of the new statements, and of those after them that they could move."""
    strings: list[str] = field(default_factory=list)
    """The lines whose indentation is part of a value."""
    faults: int = 0
    """What the language does not allow."""
    oddities: int = 0
    """What it allows and few would write."""
    is_senseless: bool = False
    """One of those settles that this is not what was meant, as code after a `return` does."""

    def means_the_same(self, other: "Structure") -> bool:
        return (self.depths, self.strings) == (other.depths, other.strings)


class _Statement(NamedTuple):
    indent: int
    text: str
    """Its first line, without the indentation."""
    opens_block: bool = False
    blanks_above: int = 0
    is_new: bool = False
    is_decorated: bool = False


def has_offside_rule(language: str) -> bool:
    return language in _OFFSIDE


def syntax_of(site: Site, new: Sequence[str]) -> list[LineSyntax]:
    """Of `new`, standing in place of the old lines."""
    above = site.lines[_statement_start(site) : site.row]
    below = site.lines[site.row + len(site.old) :][:_FIRST_LOOK]
    return scan(site.language, [*above, *new, *below])[len(above) : len(above) + len(new)]


def structure_of(site: Site, new: Sequence[str]) -> Structure:
    """Of the file, with `new` in place of the old lines."""
    first = _statement_start(site)
    lines = [*site.lines[first : site.row], *new]
    syntax, followers = _look_ahead(site, lines)
    structure = Structure()
    _add_strings(site.language, lines, syntax, structure)
    if site.syntax[site.row].quote:
        structure.oddities += _oddities_in_string(site, new, syntax[site.row - first :])
    if has_offside_rule(site.language):
        statements = list(_statements(site, lines, syntax))
        nest = {"yaml": _nest_yaml, **dict.fromkeys(_PYTHONS, _nest_python)}
        context = [*_ancestors(site, first), *statements, *followers]
        nest.get(site.language, _nest_plainly)(context, structure)
        if site.language == "make":
            unindented = (it.text for it in statements if not it.indent)
            structure.faults += sum(not _MAKE_LINE.match(text) for text in unindented)
    return structure


def _statement_start(site: Site) -> int:
    """The row at which the string or the statement begins that the old text begins in."""
    row, in_brackets_too = site.row, has_offside_rule(site.language)
    while row and (site.syntax[row].quote or (in_brackets_too and site.syntax[row].bracket)):
        row -= 1
    return row


def _look_ahead(site: Site, lines: list[str]) -> tuple[list[LineSyntax], list[_Statement]]:
    """Extends `lines` to the end of their last statement. Gives their syntax, and what follows.

    What follows is the next statement and each shallower one that the new lines could adopt. The
    file's own syntax does not serve, since an edit may open or close a string or a bracket.
    """
    stop, count = site.row + len(site.old), _FIRST_LOOK
    while True:
        window = [*lines, *site.lines[stop : stop + count]]
        syntax = scan(site.language, window)
        starts = [n for n, line in enumerate(window) if _starts_statement(site, line, syntax[n])]
        floor = min([site.floor, *(depth_of(window[n]) for n in starts if n < len(lines))])
        later = [n for n in starts if n >= len(lines)]
        followers: list[_Statement] = []
        for statement in (_Statement(depth_of(window[n]), window[n].strip()) for n in later):
            is_wanted = not followers or followers[-1].indent > floor
            if is_wanted and (not followers or _rank(statement) < _rank(followers[-1])):
                followers.append(statement)
        if followers and (followers[-1].indent <= floor or not has_offside_rule(site.language)):
            break
        if stop + count >= len(site.lines):
            followers.append(_Statement(0, ""))
            break
        if count >= _FARTHEST_LOOK:
            break
        count *= 4
    lines += window[len(lines) : later[0] if later else None]
    return syntax[: len(lines)], followers


def _add_strings(
    language: str, lines: Sequence[str], syntax: Sequence[LineSyntax], structure: Structure
) -> None:
    """A YAML block's lines count from its first one, unless its header fixes their margin."""
    margin = None
    for line, place in zip(lines, syntax, strict=True):
        if not place.is_data:
            margin = "" if _FIXED_MARGIN.search(line[-_LONGEST_HEADER:]) else None
        elif not is_blank(line):
            if margin is None:
                margin = indent_of(line) if language == "yaml" else ""
            structure.strings.append(line.removeprefix(margin))
            structure.faults += not line.startswith(margin) and not line.lstrip().startswith("#")


def _oddities_in_string(site: Site, new: Sequence[str], syntax: Sequence[LineSyntax]) -> int:
    """For new lines that leave the margin of the string around them, or leap inwards."""
    first = stop = site.row
    while site.syntax[first - 1].quote:
        first -= 1
    while stop < len(site.lines) and site.syntax[stop].quote:
        stop += 1
    margin = min(depth_of(line) for line in site.lines[first:stop] if not is_blank(line))
    count = next((n for n, place in enumerate(syntax) if not place.quote), len(new))
    inside = [line for line in new[:count] if not is_blank(line)]
    widest = max(_WIDEST_STEP, width(site.style.unit))
    return sum(
        depth_of(line) < margin
        or depth_of(line) - depth_of(above) > widest
        or (opens_block(above) and depth_of(line) < depth_of(above))
        for above, line in pairwise(inside)
    )


def _starts_statement(site: Site, line: str, syntax: LineSyntax) -> bool:
    is_comment = line.lstrip().startswith("#") and site.language != "markdown"
    goes_on = syntax.quote or (syntax.bracket and has_offside_rule(site.language))
    return not (goes_on or is_comment or is_blank(line))


def _statements(
    site: Site, lines: Sequence[str], syntax: Sequence[LineSyntax]
) -> Iterator[_Statement]:
    starts = [n for n, line in enumerate(lines) if _starts_statement(site, line, syntax[n])]
    for start, stop in pairwise([*starts, len(lines)]):
        opens = any(place.opens_block for place in syntax[start:stop])
        blanks = next((n for n in range(start) if not is_blank(lines[start - 1 - n])), 0)
        yield _Statement(depth_of(lines[start]), lines[start].strip(), opens, blanks, is_new=True)


def _ancestors(site: Site, stop: int) -> list[_Statement]:
    """The statement before row `stop` and those that it lies in, outermost first."""
    chain: list[_Statement] = []
    opens = False
    for row in range(stop - 1, -1, -1):
        line = site.lines[row]
        opens = opens or site.syntax[row].opens_block
        if not _starts_statement(site, line, site.syntax[row]):
            continue
        statement = _Statement(depth_of(line), line.strip(), opens)
        opens = False
        if not chain or _rank(statement) < _rank(chain[-1]):
            chain.append(statement)
            if _rank(statement) == (0, False):
                break
    return chain[::-1]


def _rank(statement: _Statement) -> tuple[int, bool]:
    """A YAML list may stand at its key's own depth, and lies in it all the same."""
    return statement.indent, statement.text.startswith("- ")


def _nest_python(statements: Sequence[_Statement], structure: Structure) -> None:
    open_blocks: list[_Statement] = []
    """The latest statement at each depth."""
    is_judged = False
    for statement in statements:
        is_judged = is_judged or statement.is_new or not statement.text
        faults = oddities = 0
        keyword, sibling = _keyword(statement), ""
        if open_blocks and statement.indent <= open_blocks[-1].indent:
            faults += open_blocks[-1].opens_block
            while len(open_blocks) > 1 and statement.indent <= open_blocks[-2].indent:
                last = open_blocks.pop()
                faults += last.is_new and _keyword(last) in _PRECEDES
                is_unused = _keyword(last) in ("def", "class") and _scope(open_blocks) == "def"
                oddities += last.is_new and is_unused and not last.is_decorated
            previous = open_blocks.pop()
            oddities += statement.is_new and _uses_loop_variable(statement, previous)
            faults += previous.indent != statement.indent
            sibling = _keyword(previous)
        elif open_blocks:
            faults += not open_blocks[-1].opens_block
        faults += sibling not in _FOLLOWS.get(keyword, (sibling,))
        faults += keyword not in _PRECEDES.get(sibling, (keyword,))
        oddities += sibling in _JUMPS and bool(statement.text)
        if statement.is_new:
            faults += _is_misplaced(keyword, open_blocks)
            oddities += _is_out_of_place(statement, sibling, open_blocks)
        if is_judged:
            structure.faults += faults
            structure.oddities += oddities
            structure.is_senseless |= oddities > 0
            structure.depths.append(len(open_blocks))
        open_blocks.append(statement._replace(is_decorated=sibling == "@"))


def _keyword(statement: _Statement) -> str:
    match = _KEYWORD.match(statement.text)
    return match[1] if match else ""


def _scope(blocks: Sequence[_Statement]) -> str:
    """ "def", "class", or "" for the module."""
    return next((word for word in map(_keyword, reversed(blocks)) if word in ("def", "class")), "")


def _uses_loop_variable(statement: _Statement, above: _Statement) -> bool:
    """Whether it begins with the variable of a loop that has just ended."""
    loop = _LOOP.match(above.text)
    return loop is not None and statement.text.startswith((f"{loop[1]}.", f"{loop[1]}["))


def _is_misplaced(keyword: str, blocks: Sequence[_Statement]) -> bool:
    if keyword in ("return", "yield"):
        return _scope(blocks) != "def"
    if keyword in ("break", "continue"):
        return not any(_keyword(block) in ("for", "while") for block in blocks)
    return False


def _is_out_of_place(statement: _Statement, sibling: str, blocks: Sequence[_Statement]) -> bool:
    """Whether custom puts such a statement at another depth."""
    keyword, scope = _keyword(statement), _scope(blocks)
    if keyword in ("def", "class", "@") and statement.blanks_above > 1 and blocks:
        return True
    if (method := _METHOD.match(statement.text)) and sibling != "@":
        return scope == "" if method[1] else scope == "class"
    return statement.text.startswith("self.") and scope != "def"


class _Node(NamedTuple):
    """One level that a line of YAML opens: a list's dash, a key, or a scalar."""

    column: int
    kind: str
    takes_children: bool


def _nest_yaml(statements: Sequence[_Statement], structure: Structure) -> None:
    path: list[_Node] = []
    is_judged = False
    for statement in statements:
        is_judged = is_judged or statement.is_new
        if statement.text.startswith(("---", "...", "%")) or not statement.text:
            path.clear()
            continue
        first, *rest = _yaml_nodes(statement)
        fault = oddity = False
        if path and _lies_under(first, path[-1]):
            goes_on = first.kind != "key" and not path[-1].takes_children
            oddity = goes_on  # a plain scalar, folded over several lines
            fault = not goes_on and not path[-1].takes_children
        elif path:
            while len(path) > 1 and not _lies_under(first, path[-2]):
                path.pop()
            sibling = path.pop()
            is_sibling = (sibling.column, sibling.kind) == (first.column, first.kind)
            fault = not is_sibling and not (first.kind == sibling.kind == "scalar")
        if is_judged:
            structure.faults += fault
            structure.oddities += oddity
            structure.depths.append(len(path))
        path += [first, *rest]


def _yaml_nodes(statement: _Statement) -> list[_Node]:
    entry = YAML_ENTRY.match(statement.text)
    dashes, key, value = entry.group("dashes", "key", "value") if entry else ("", None, "")
    has_value = bool(value) and not value.startswith("#")
    columns = [statement.indent + n for n, sign in enumerate(dashes) if sign != " "]
    nodes = [_Node(column, "item", takes_children=True) for column in columns]
    if key:
        return [*nodes, _Node(statement.indent + len(dashes), "key", not has_value)]
    if nodes:
        return [*nodes[:-1], nodes[-1]._replace(takes_children=not has_value)]
    return [_Node(statement.indent, "scalar", takes_children=not has_value)]


def _lies_under(node: _Node, parent: _Node) -> bool:
    is_flush_list = node.kind == "item" and parent.kind == "key" and parent.takes_children
    return node.column > parent.column or (node.column == parent.column and is_flush_list)


def _nest_plainly(statements: Sequence[_Statement], structure: Structure) -> None:
    """For text of which only this is known: a deeper line belongs to the one above it."""
    indents: list[int] = []
    is_judged = False
    for above, statement in pairwise([_Statement(0, ""), *statements]):
        is_judged = is_judged or statement.is_new
        while indents and indents[-1] >= statement.indent:
            indents.pop()
        if is_judged:
            structure.depths.append(len(indents))
            is_unannounced = statement.indent > above.indent and not opens_block(above.text)
            structure.oddities += above.is_new and is_unannounced
            structure.is_senseless |= above.is_new and is_unannounced and not statement.is_new
        indents.append(statement.indent)
